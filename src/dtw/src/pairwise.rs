//! Distance matrices: which pairs they need, and where each distance goes.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use warpmatch_runtime::Job;

use crate::collection::Collection;
use crate::error::Result;
use crate::kernel::Real;
use crate::measure::Measure;
use crate::single::Narrowing;
use crate::tiles::{Operand, Tiles};

/// A place for one distance, which any thread may fill.
pub trait Slot: Sync {
    fn put(&self, distance: f64) -> Result<()>;
}

impl Slot for AtomicU64 {
    #[inline]
    fn put(&self, distance: f64) -> Result<()> {
        self.store(distance.to_bits(), Relaxed);
        Ok(())
    }
}

impl Slot for AtomicU32 {
    #[inline]
    fn put(&self, distance: f64) -> Result<()> {
        if distance.is_finite() && (distance as f32).is_infinite() {
            return Err(crate::Error::Invalid(format!(
                "a distance of {distance:e} overflows float32; store it as float64"
            )));
        }
        self.store((distance as f32).to_bits(), Relaxed);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Double,
    Single,
}

#[derive(Clone)]
pub enum Layout<'a> {
    /// A row for each series, and a column for each of these.
    Against(&'a Collection),
    Square,
    /// These rows of the upper triangle, one after another, as SciPy stores them.
    Condensed(Range<usize>),
}

pub struct Matrix<'a> {
    pub measure: &'a Measure,
    pub series: &'a Collection,
    pub layout: Layout<'a>,
    pub precision: Precision,
}

/// The entries of a condensed matrix of `count` series that come before `row`.
fn condensed_start(count: usize, row: usize) -> usize {
    row * (2 * count - row).saturating_sub(1) / 2
}

impl Matrix<'_> {
    fn others(&self) -> &Collection {
        if let Layout::Against(others) = self.layout { others } else { self.series }
    }

    pub fn entries(&self) -> usize {
        let count = self.series.len();
        match &self.layout {
            Layout::Condensed(rows) => {
                condensed_start(count, rows.end) - condensed_start(count, rows.start)
            }
            _ => count * self.others().len(),
        }
    }

    pub fn effort(&self) -> u64 {
        let (n, m) = (self.series.length_range().1, self.others().length_range().1);
        self.measure.effort(n, m, self.series.channels()).saturating_mul(self.entries() as u64)
    }

    pub fn fill<S: Slot>(&self, job: &Job<'_>, out: &[S]) -> Result<()> {
        if self.entries() == 0 {
            return Ok(());
        }
        self.measure.refuse_extreme_lengths(self.series, self.others())?;
        let sets = [self.series, self.others()];
        let sets = &sets[..if matches!(self.layout, Layout::Against(_)) { 2 } else { 1 }];
        if self.precision == Precision::Double || !Narrowing::suits(self.measure, sets) {
            let (xs, ys) = ((self.series, None), (self.others(), None));
            return self.fill_from(self.measure, xs, ys, job, out);
        }
        let narrowing = Narrowing::new(self.measure, sets);
        let narrowed = sets.iter().map(|set| narrowing.apply(set)).collect::<Result<Vec<_>>>()?;
        let [xs, ys] = [0, sets.len() - 1].map(|set| (&narrowed[set].0, Some(&narrowed[set].1)));
        self.fill_from(&narrowing.measure, xs, ys, job, out)
    }

    fn fill_from<T: Real, S: Slot>(
        &self,
        measure: &Measure,
        xs: Operand<'_, T>,
        ys: Operand<'_, T>,
        job: &Job<'_>,
        out: &[S],
    ) -> Result<()> {
        let tiles = |rows, columns| Tiles::new(measure, job, (xs, rows), (ys, columns));
        let (count, width) = (xs.0.len(), ys.0.len());
        match self.layout.clone() {
            Layout::Square if measure.symmetric => {
                let zero_diagonal = measure.is_prunable();
                job.expect(
                    (condensed_start(count, count) + if zero_diagonal { 0 } else { count }) as u64,
                );
                if zero_diagonal {
                    out.iter().step_by(count + 1).try_for_each(|slot| slot.put(0.0))?;
                }
                tiles(0..count, 0..count)?.run(
                    Some(usize::from(zero_diagonal)),
                    &|i, js, distances| {
                        js.iter().zip(distances).try_for_each(|(&j, &d)| {
                            out[i * count + j].put(d).and_then(|()| out[j * count + i].put(d))
                        })
                    },
                )
            }
            Layout::Condensed(rows) => {
                job.expect(self.entries() as u64);
                let first = condensed_start(count, rows.start);
                let store = |i: usize, js: &[usize], distances: &[f64]| {
                    js.iter().zip(distances).try_for_each(|(&j, &distance)| {
                        let (low, high) = (i.min(j), i.max(j));
                        out[condensed_start(count, low) - first + high - low - 1].put(distance)
                    })
                };
                tiles(rows.clone(), rows.clone())?.run(Some(1), &store)?;
                tiles(rows.clone(), rows.end..count)?.run(None, &store)
            }
            _ => {
                job.expect(self.entries() as u64);
                tiles(0..count, 0..width)?.run_either_way(
                    &|i, js, distances| {
                        js.iter().zip(distances).try_for_each(|(&j, &d)| out[i * width + j].put(d))
                    },
                    &|j, is, distances| {
                        is.iter().zip(distances).try_for_each(|(&i, &d)| out[i * width + j].put(d))
                    },
                )
            }
        }
    }
}
