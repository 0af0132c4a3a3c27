//! One thread pool for the process, started on first use and started again after `fork`.

use std::num::NonZero;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Process {
    id: u32,
    cpus: usize,
    default_threads: usize,
    pool: Mutex<Option<Arc<ThreadPool>>>,
}

/// A forked child inherits the parent's record but not its threads, and perhaps a held lock.
/// So records are found without a lock, and a stale one is abandoned, never dropped.
fn process() -> &'static Process {
    static CURRENT: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());
    let id = std::process::id();
    loop {
        let seen = CURRENT.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from `Box::into_raw` below, and is never freed.
        if let Some(process) = unsafe { seen.as_ref() }.filter(|process| process.id == id) {
            return process;
        }
        let cpus = std::thread::available_parallelism().map_or(1, NonZero::get);
        let default_threads = environment_cap().map_or(cpus, |cap| cpus.min(cap.get()));
        let fresh = Box::new(Process { id, cpus, default_threads, pool: Mutex::new(None) });
        // If another thread got there first, the next turn of the loop finds its record.
        let _ = CURRENT.compare_exchange(
            seen,
            Box::into_raw(fresh),
            Ordering::AcqRel,
            Ordering::Acquire,
        );
    }
}

fn environment_cap() -> Option<NonZero<usize>> {
    // OpenMP allows a list, with one count for each level of nesting.
    let read = |name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok();
    read("WARPMATCH_NUM_THREADS").or_else(|| read("OMP_NUM_THREADS"))
}

/// The threads that `n_jobs` stands for: -1 is the default budget, -2 one fewer, and so on.
pub fn thread_count(n_jobs: isize) -> usize {
    let process = process();
    let threads = match n_jobs {
        1.. => process.cpus.min(n_jobs.unsigned_abs()),
        _ => (process.default_threads + 1).saturating_sub(n_jobs.unsigned_abs()),
    };
    threads.max(1)
}

/// The shared pool, with at least `helpers` threads if the system will start them.
pub(crate) fn pool(helpers: usize) -> Option<Arc<ThreadPool>> {
    let process = process();
    let mut pool = process.pool.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.as_ref().is_none_or(|pool| pool.current_num_threads() < helpers) {
        let builder = ThreadPoolBuilder::new()
            .num_threads(helpers.max(process.default_threads - 1))
            .thread_name(|index| format!("warpmatch-{index}"));
        if let Ok(larger) = builder.build() {
            *pool = Some(Arc::new(larger));
        }
    }
    pool.clone()
}
