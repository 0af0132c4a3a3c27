//! The atoms' products with one another, and when they are worth having.
//!
//! With them, correlating a residual reads one row for each atom of the support. Without, it takes
//! a pass over the whole dictionary.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use warpmatch_runtime::{Aligned, Job, Stop, require_memory};

use crate::Dictionary;
use crate::kernels::Kernels;

/// Rows are allocated and computed this many at a time, so that both are shared and interruptible.
const BAND: usize = 48;
/// A matrix of up to this many atoms takes 32 MiB and some milliseconds.
const SMALL: usize = 2048;
/// One of this many takes 2 GiB.
const LARGEST: usize = 16384;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GramPolicy {
    Never,
    /// Once the work done and in hand would repay it.
    WhenItPays,
    /// At once if it is small, else when it pays.
    Prepared,
    Always,
}

/// Told how many more rows are done.
type Done<'a> = &'a (dyn Fn(u64) + Sync);

pub struct Gram {
    bands: Vec<Aligned<f64>>,
    width: usize,
}

impl Gram {
    fn new(dictionary: &Dictionary, job: &Job<'_>, done: Done<'_>) -> Result<Self, Stop> {
        let (atoms, depth, width) = (dictionary.atoms(), dictionary.depth(), dictionary.width());
        require_memory(Self::bytes(dictionary))?;
        let kernels = Kernels::current();
        let bands: Vec<_> = (0..atoms.div_ceil(BAND)).map(|_| OnceLock::new()).collect();
        let fill = |rows: &mut Aligned<f64>, index: usize| {
            let count = BAND.min(atoms - index * BAND);
            rows.reset(0.0, count * depth)?;
            for (at, row) in rows.chunks_mut(depth).enumerate() {
                row.copy_from_slice(dictionary.atom(index * BAND + at));
            }
            let mut band = Aligned::default();
            band.reset(0.0, count * width)?;
            dictionary.correlate_from(index * BAND, kernels, rows, &mut band, &mut job.pulse())?;
            bands[index].get_or_init(|| band);
            done(count as u64);
            Ok::<_, Stop>(())
        };
        let effort = ((atoms * width) as u64).saturating_mul(depth as u64) / 8;
        job.for_each(bands.len(), effort, || Ok(Aligned::default()), fill)?;
        let mut gram =
            Self { bands: bands.into_iter().filter_map(OnceLock::into_inner).collect(), width };
        gram.mirror(job)?;
        Ok(gram)
    }

    /// Fills each band's columns to the left of its diagonal block from the bands above it.
    fn mirror(&mut self, job: &Job<'_>) -> Result<(), Stop> {
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        for (index, band) in self.bands.iter_mut().enumerate() {
            let halves = band.chunks_mut(self.width).map(|row| row.split_at_mut(index * BAND));
            let (left, right): (Vec<_>, Vec<_>) = halves.unzip();
            lefts.push(Mutex::new(left));
            rights.push(right);
        }
        let fill = |(): &mut (), index: usize| {
            let mut left = lefts[index].lock().unwrap_or_else(PoisonError::into_inner);
            for (above, sources) in rights[..index].iter().enumerate() {
                for (at, row) in left.iter_mut().enumerate() {
                    for (slot, source) in row[above * BAND..].iter_mut().zip(sources) {
                        *slot = source[(index - above) * BAND + at];
                    }
                }
            }
            Ok(())
        };
        job.for_each(lefts.len(), (self.width as u64).pow(2), || Ok(()), fill)
    }

    fn bytes(dictionary: &Dictionary) -> u128 {
        8 * dictionary.atoms() as u128 * dictionary.width() as u128
    }

    #[inline]
    pub fn row(&self, atom: usize) -> &[f64] {
        &self.bands[atom / BAND][atom % BAND * self.width..][..self.width]
    }
}

pub struct GramCache {
    policy: GramPolicy,
    gram: OnceLock<Gram>,
    /// Passes over the dictionary that the matrix would have saved so far.
    passes: AtomicU64,
    building: AtomicBool,
}

impl GramCache {
    pub fn new(policy: GramPolicy) -> Self {
        Self { policy, gram: OnceLock::new(), passes: 0.into(), building: false.into() }
    }

    pub fn get(&self) -> Option<&Gram> {
        self.gram.get()
    }

    /// Builds the matrix if the policy is not to wait. Progress counts atoms.
    pub fn prepare(&self, dictionary: &Dictionary, job: &Job<'_>) -> Result<(), Stop> {
        let small = self.policy == GramPolicy::Prepared && dictionary.atoms() <= SMALL;
        if self.policy != GramPolicy::WhenItPays {
            job.expect(dictionary.atoms() as u64);
        }
        if small || self.policy == GramPolicy::Always {
            self.build(dictionary, job, &|atoms| job.advance(atoms))?;
        }
        Ok(())
    }

    pub fn passes(&self) -> u64 {
        self.passes.load(Relaxed)
    }

    pub fn count_passes(&self, passes: u64) {
        self.passes.fetch_add(passes, Relaxed);
    }

    /// Whether the matrix is yet to be built, and costs less than the passes made and expected.
    pub fn would_pay(&self, dictionary: &Dictionary, expected: f64) -> bool {
        // A pass waits on memory, so a row of the matrix takes about a tenth as long. Fresh pages
        // for the row cost as much as two hundred more features.
        let (atoms, given) = (dictionary.atoms() as f64, dictionary.given_atoms() as f64);
        let cost = atoms / 10.0 * (1.0 + 200.0 * atoms / (given * dictionary.features() as f64));
        let allowed = self.policy != GramPolicy::Never && dictionary.atoms() <= LARGEST;
        allowed && self.get().is_none() && self.passes() as f64 + expected >= cost
    }

    /// Builds the matrix if it would pay, and fits twice over.
    pub fn consider(
        &self,
        dictionary: &Dictionary,
        expected: f64,
        job: &Job<'_>,
    ) -> Result<(), Stop> {
        if self.would_pay(dictionary, expected)
            && require_memory(2 * Gram::bytes(dictionary)).is_ok()
        {
            self.build(dictionary, job, &|_| ())?;
        }
        Ok(())
    }

    /// A caller that finds another one building goes on without the matrix: waiting could not be
    /// interrupted, and would never end in a forked child.
    fn build(&self, dictionary: &Dictionary, job: &Job<'_>, done: Done<'_>) -> Result<(), Stop> {
        if !self.building.swap(true, Relaxed) {
            let gram = Gram::new(dictionary, job, done)
                .inspect_err(|_| self.building.store(false, Relaxed))?;
            self.gram.get_or_init(|| gram);
        }
        Ok(())
    }
}
