//! Runs one closure on the calling thread and on whichever pool threads come free in time.
//!
//! A rayon scope would wait for helpers that are still queued behind another caller's job.
//! Here a helper that arrives late finds the work gone, so no call is stuck behind another.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::pool::pool;

type Work<'a> = &'a (dyn Fn() + Sync);

struct Shift {
    work: Option<Work<'static>>,
    working: usize,
    panic: Option<Box<dyn Any + Send>>,
}

struct Crew {
    shift: Mutex<Shift>,
    helper_left: Condvar,
}

impl Crew {
    fn shift(&self) -> MutexGuard<'_, Shift> {
        self.shift.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn help(&self) {
        let mut shift = self.shift();
        let Some(work) = shift.work else { return };
        shift.working += 1;
        drop(shift);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let mut shift = self.shift();
        shift.working -= 1;
        shift.panic = shift.panic.take().or(outcome.err());
        self.helper_left.notify_one();
    }

    /// Admits no more helpers and waits for those at work, calling `waiting` now and then.
    fn dismiss(&self, waiting: &dyn Fn()) {
        self.shift().work = None;
        loop {
            let wait = self.helper_left.wait_timeout_while(
                self.shift(),
                Duration::from_millis(10),
                |shift| shift.working > 0,
            );
            if wait.unwrap_or_else(PoisonError::into_inner).0.working == 0 {
                return;
            }
            waiting();
        }
    }
}

struct DismissOnDrop<'a>(&'a Crew);

impl Drop for DismissOnDrop<'_> {
    fn drop(&mut self) {
        self.0.dismiss(&|| ());
    }
}

pub(crate) fn share(helpers: usize, work: Work<'_>, waiting: &dyn Fn()) {
    // SAFETY: helpers call `work` only while counted in `working`. `DismissOnDrop` withdraws it
    // and waits for that count to reach zero before this function returns or unwinds.
    let lent = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
    let shift = Mutex::new(Shift { work: Some(lent), working: 0, panic: None });
    let crew = Arc::new(Crew { shift, helper_left: Condvar::new() });
    let _guard = DismissOnDrop(&crew);
    if let Some(pool) = pool(helpers) {
        for _ in 0..helpers {
            let crew = Arc::clone(&crew);
            pool.spawn(move || crew.help());
        }
    }
    work();
    crew.dismiss(waiting);
    let panic = crew.shift().panic.take();
    if let Some(panic) = panic {
        resume_unwind(panic);
    }
}
