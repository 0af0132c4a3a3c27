//! One query's best neighbours so far, which several tasks may improve.

use std::cmp::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A distance and an index.
pub type Neighbour = (f64, usize);
/// What stands for a neighbour when too few are within the maximum distance.
pub const NOBODY: Neighbour = (f64::INFINITY, usize::MAX);

/// Nearest first, with ties at the lowest index.
pub(crate) fn in_order(a: &Neighbour, b: &Neighbour) -> Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

pub(crate) struct Best<'a, 'heap> {
    /// A binary heap with the worst on top. It lives in the result, so it takes no memory.
    heap: &'a Mutex<&'heap mut [Neighbour]>,
    pub k: usize,
    /// No distance above this is of interest.
    pub limit: f64,
}

impl<'a, 'heap> Best<'a, 'heap> {
    pub fn new(heap: &'a Mutex<&'heap mut [Neighbour]>, limit: f64) -> Self {
        let known = lock(heap);
        Self { heap, k: known.len(), limit: limit.min(known[0].0) }
    }

    pub fn offer(&mut self, distances: &[f64], members: impl Iterator<Item = usize>) {
        if distances.iter().all(|distance| distance.is_infinite()) {
            return;
        }
        let mut heap = lock(self.heap);
        for found in distances.iter().copied().zip(members) {
            if found.0.is_finite() && in_order(&found, &heap[0]).is_lt() {
                replace_worst(&mut heap, found);
            }
        }
        self.limit = self.limit.min(heap[0].0);
    }
}

fn replace_worst(heap: &mut [Neighbour], new: Neighbour) {
    let mut hole = 0;
    loop {
        let children = 2 * hole + 1..heap.len().min(2 * hole + 3);
        match children.max_by(|&a, &b| in_order(&heap[a], &heap[b])) {
            Some(worse) if in_order(&new, &heap[worse]).is_lt() => {
                heap[hole] = heap[worse];
                hole = worse;
            }
            _ => return heap[hole] = new,
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
