//! The points that the matches so far cover.

use std::ops::Range;

use warpmatch_runtime::zeros;

use crate::error::Result;

const BITS: usize = u64::BITS as usize;

/// One bit for each point. Pages that hold no match are never touched, and so cost nothing.
pub(super) struct Taken(Vec<u64>);

/// The words that a stretch touches, each with the stretch's bits in it.
fn words(stretch: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (stretch.start / BITS..stretch.end.div_ceil(BITS)).map(move |word| {
        let from = |point: usize| {
            u64::MAX.unbounded_shl(point.saturating_sub(word * BITS).min(BITS) as u32)
        };
        (word, from(stretch.start) & !from(stretch.end))
    })
}

impl Taken {
    pub fn new(points: usize) -> Result<Self> {
        Ok(Self(zeros(points.div_ceil(BITS))?))
    }

    /// Takes a stretch unless it overlaps one that is taken.
    pub fn take(&mut self, stretch: Range<usize>) -> bool {
        let free = self.after_last(stretch.clone(), true).is_none();
        if free {
            words(stretch).for_each(|(word, bits)| self.0[word] |= bits);
        }
        free
    }

    pub fn release(&mut self, stretch: Range<usize>) {
        words(stretch).for_each(|(word, bits)| self.0[word] &= !bits);
    }

    /// The point after the last in a stretch that is `taken`, or that is not.
    pub fn after_last(&self, stretch: Range<usize>, taken: bool) -> Option<usize> {
        words(stretch).rev().find_map(|(word, bits)| {
            let found = bits & if taken { self.0[word] } else { !self.0[word] };
            found.checked_ilog2().map(|bit| word * BITS + bit as usize + 1)
        })
    }

    /// The free parts of a stretch, from last to first.
    pub fn gaps(&self, mut stretch: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let end = self.after_last(stretch.clone(), false)?;
            stretch.end = self.after_last(stretch.start..end, true).unwrap_or(stretch.start);
            Some(stretch.end..end)
        })
    }
}
