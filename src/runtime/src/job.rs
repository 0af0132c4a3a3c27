//! One call's threads, deadline, progress and cancel flag.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Stop, crew, thread_count};

/// Told `(done, total)` on the calling thread a few times a second. False cancels the job.
pub type Watcher<'a> = &'a (dyn Fn(u64, u64) -> bool + Sync);

const WATCH_EVERY: Duration = Duration::from_millis(80);
/// Effort is counted in rough arithmetic steps, such as table cells. This much takes some tens
/// of microseconds: enough to repay waking a thread, or looking at the clock.
const EFFORT_QUANTUM: u64 = 1 << 20;

enum Threads {
    Jobs(isize),
    Exactly(usize),
}

pub struct Job<'a> {
    threads: Threads,
    deadline: Option<Instant>,
    watcher: Option<(Watcher<'a>, ThreadId)>,
    last_watched: Mutex<Option<Instant>>,
    done: AtomicU64,
    total: AtomicU64,
    stopped: OnceLock<Stop>,
}

impl<'a> Job<'a> {
    /// A job on the threads that `n_jobs` stands for; see [`thread_count`].
    pub fn new(n_jobs: isize) -> Self {
        Self {
            threads: Threads::Jobs(n_jobs),
            deadline: None,
            watcher: None,
            last_watched: Mutex::new(None),
            done: AtomicU64::new(0),
            total: AtomicU64::new(0),
            stopped: OnceLock::new(),
        }
    }

    /// A job on this many threads, however few CPUs there are.
    pub fn on_threads(threads: usize) -> Self {
        Self { threads: Threads::Exactly(threads), ..Self::new(1) }
    }

    pub fn with_timeout(self, timeout: Option<Duration>) -> Self {
        Self { deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)), ..self }
    }

    /// The watcher is only ever called on the thread that calls this.
    pub fn with_watcher(self, watcher: Watcher<'a>) -> Self {
        Self { watcher: Some((watcher, thread::current().id())), ..self }
    }

    /// The threads that work of this effort deserves.
    pub fn threads_for(&self, effort: u64) -> usize {
        let deserved = usize::try_from(effort / EFFORT_QUANTUM).unwrap_or(usize::MAX);
        match self.threads {
            _ if deserved < 2 => 1,
            Threads::Jobs(n_jobs) => thread_count(n_jobs).min(deserved),
            Threads::Exactly(threads) => threads.min(deserved),
        }
    }

    /// Adds to the total that progress counts up to, in units that mean something to the user.
    pub fn expect(&self, units: u64) {
        self.total.fetch_add(units, Relaxed);
    }

    pub fn advance(&self, units: u64) {
        self.done.fetch_add(units, Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.total.load(Relaxed)
    }

    /// Fails once the job should end. Hot loops go through a [`Pulse`].
    pub fn check(&self) -> Result<(), Stop> {
        if let Some(&stop) = self.stopped.get() {
            return Err(stop);
        }
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(self.stop(Stop::TimedOut));
        }
        match self.watcher {
            Some((watcher, caller)) if caller == thread::current().id() => self.watch(watcher, now),
            _ => Ok(()),
        }
    }

    fn watch(&self, watcher: Watcher<'_>, now: Instant) -> Result<(), Stop> {
        let mut last = self.last_watched.lock().unwrap_or_else(PoisonError::into_inner);
        if now - *last.get_or_insert(now) < WATCH_EVERY {
            return Ok(());
        }
        let go_on = watcher(self.done.load(Relaxed).min(self.total()), self.total());
        *last = Some(Instant::now());
        if go_on { Ok(()) } else { Err(self.stop(Stop::Cancelled)) }
    }

    fn stop(&self, reason: Stop) -> Stop {
        *self.stopped.get_or_init(|| reason)
    }

    pub fn pulse(&self) -> Pulse<'_> {
        Pulse { job: self, effort: 0 }
    }

    /// Runs `task(scratch, index)` for each index below `tasks`, on as many threads as `effort`
    /// (that of all the tasks) deserves. Each thread makes its own scratch. Tasks start in order,
    /// so one may wait for an earlier one. The first error ends the job.
    pub fn for_each<S, E: From<Stop> + Send>(
        &self,
        tasks: usize,
        effort: u64,
        scratch: impl Fn() -> Result<S, E> + Sync,
        task: impl Fn(&mut S, usize) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let next = AtomicUsize::new(0);
        let effort_each = effort / tasks.max(1) as u64;
        let drain = || {
            let (mut scratch, mut pulse) = (scratch()?, self.pulse());
            loop {
                let index = next.fetch_add(1, Relaxed);
                if index >= tasks {
                    return Ok(());
                }
                pulse.beat(effort_each)?;
                task(&mut scratch, index)?;
            }
        };
        let threads = self.threads_for(effort).min(tasks);
        if threads <= 1 {
            return drain();
        }
        let failure = Mutex::new(None);
        let work = || {
            let _unwinding = CancelOnPanic(self);
            if let Err(error) = drain() {
                failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
                self.stop(Stop::Cancelled);
            }
        };
        // A stop that is noticed while waiting reaches the helpers through the flag.
        crew::share(threads - 1, &work, &|| _ = self.check());
        let failure = failure.into_inner().unwrap_or_else(PoisonError::into_inner);
        failure.or_else(|| self.stopped.get().map(|&stop| stop.into())).map_or(Ok(()), Err)
    }

    /// As `for_each`, for tasks that own something, such as a part of a buffer, and cannot fail.
    pub fn for_each_item<T>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        effort: u64,
        task: impl Fn(T) + Sync,
    ) -> Result<(), Stop> {
        let (count, items) = (items.len(), Mutex::new(items));
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        self.for_each(
            count,
            effort,
            || Ok(()),
            |(), _| {
                next().map(&task);
                Ok(())
            },
        )
    }
}

/// Keeps the other threads from waiting for a task that will never finish.
struct CancelOnPanic<'a>(&'a Job<'a>);

impl Drop for CancelOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop(Stop::Cancelled);
        }
    }
}

/// One thread's count of effort, which checks the job only after enough of it.
pub struct Pulse<'a> {
    job: &'a Job<'a>,
    effort: u64,
}

impl Pulse<'_> {
    #[inline]
    pub fn beat(&mut self, effort: u64) -> Result<(), Stop> {
        self.effort = self.effort.saturating_add(effort);
        if self.effort < EFFORT_QUANTUM {
            return Ok(());
        }
        self.effort = 0;
        self.job.check()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUGE: u64 = u64::MAX;

    fn until_stopped(job: &Job<'_>) -> Result<(), Stop> {
        job.for_each(
            4,
            HUGE,
            || Ok(()),
            |(), _| loop {
                job.check()?
            },
        )
    }

    #[test]
    fn every_task_runs_once() {
        let runs: Vec<_> = (0..1000).map(|_| AtomicU64::new(0)).collect();
        let count = |(): &mut (), index: usize| {
            runs[index].fetch_add(1, Relaxed);
            Ok::<_, Stop>(())
        };
        Job::on_threads(5).for_each(runs.len(), HUGE, || Ok(()), count).unwrap();
        assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
    }

    #[test]
    fn the_first_error_ends_the_other_tasks_and_is_the_one_returned() {
        let (job, error) = (Job::on_threads(3), Stop::OutOfMemory { bytes: 1 });
        let task = |(): &mut (), index| {
            if index == 0 {
                Err(error)
            } else {
                loop {
                    job.check()?
                }
            }
        };
        assert_eq!(job.for_each(3, HUGE, || Ok(()), task), Err(error));
    }

    #[test]
    fn a_deadline_or_a_watcher_stops_endless_tasks() {
        let hurried = Job::on_threads(3).with_timeout(Some(Duration::from_millis(5)));
        assert_eq!(until_stopped(&hurried), Err(Stop::TimedOut));
        assert_eq!(
            until_stopped(&Job::on_threads(3).with_watcher(&|_, _| false)),
            Err(Stop::Cancelled)
        );
    }

    #[test]
    fn a_job_finishes_while_another_holds_the_pool() {
        let hog = Job::on_threads(64);
        thread::scope(|scope| {
            let endless = scope.spawn(|| {
                hog.for_each(
                    64,
                    HUGE,
                    || Ok(()),
                    |(), _| loop {
                        hog.check()?;
                        thread::yield_now()
                    },
                )
            });
            thread::sleep(Duration::from_millis(50));
            assert_eq!(
                Job::on_threads(2).for_each(8, HUGE, || Ok::<_, Stop>(()), |(), _| Ok(())),
                Ok(())
            );
            hog.stop(Stop::Cancelled);
            assert_eq!(endless.join().unwrap(), Err(Stop::Cancelled));
        });
    }
}
