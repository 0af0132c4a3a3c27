//! Deals a batch of signals to the threads, in blocks whose first correlations are one product.

use std::ops::Range;
use std::sync::OnceLock;

use warpmatch_runtime::{Aligned, Job};

use crate::fit::{Fit, zeros};
use crate::kernels::Kernels;
use crate::pursuit::{Pursuit, Reason};
use crate::scale::Scale;
use crate::{Dictionary, Error, Settings};

const SIGNAL: &str = "X's signal";
const MOST_IN_A_BLOCK: usize = 48;
/// The most correlations that a thread holds, unless one signal has more.
const MOST_CORRELATIONS: usize = 1 << 21;

/// A signal whose code is in `pursuit`.
pub struct Solved<'a> {
    pub index: usize,
    pub scale: Scale,
    pub reason: Reason,
    pub pursuit: &'a Pursuit<'a>,
}

pub struct Batch<'a> {
    dictionary: &'a Dictionary,
    signals: &'a [f64],
    settings: &'a Settings,
    job: &'a Job<'a>,
}

struct Scratch<'a> {
    pursuit: Pursuit<'a>,
    signals: Aligned<f64>,
    scales: Vec<Scale>,
    correlations: Aligned<f64>,
}

impl<'a> Batch<'a> {
    pub fn new(
        dictionary: &'a Dictionary,
        signals: &'a [f64],
        settings: &'a Settings,
        job: &'a Job<'a>,
    ) -> Result<Self, Error> {
        if !signals.len().is_multiple_of(dictionary.features()) {
            return Err(Error::Shape("the signals must have as many features as the atoms"));
        }
        // `load` checks its own copies too. This fails before any work, and names the first fault.
        let mut pulse = job.pulse();
        for (index, signal) in signals.chunks(dictionary.features()).enumerate() {
            pulse.beat(signal.len() as u64)?;
            if !signal.iter().fold(true, |finite, value| finite & value.is_finite()) {
                return Err(Error::not_finite(SIGNAL, index, signal));
            }
        }
        Ok(Self { dictionary, signals, settings, job })
    }

    pub fn len(&self) -> usize {
        self.signals.len() / self.dictionary.features()
    }

    /// Codes every signal and hands it to `gather`, which fills one part for each block.
    pub fn solve<P: Default + Send + Sync>(
        &self,
        gather: impl Fn(&mut P, Solved<'_>) -> Result<(), Error> + Sync,
    ) -> Result<Vec<P>, Error> {
        let (dictionary, cache, count) = (self.dictionary, &self.dictionary.gram, self.len());
        self.job.expect(count as u64);
        let (mut parts, mut done, passes_before) = (Vec::new(), 0, cache.passes());
        // How many passes a signal takes depends on the data. So while the Gram matrix might pay,
        // growing samples are coded without it. Their sizes do not depend on the threads.
        while done < count {
            let left = (count - done) as f64;
            let each = (cache.passes() - passes_before) as f64 / done.max(1) as f64;
            cache.consider(dictionary, left * each.max(1.0), self.job)?;
            let at_most = 2.0 * left * self.settings.sparsity(dictionary) as f64;
            let end =
                if cache.would_pay(dictionary, at_most) { count.min(16 * done + 1) } else { count };
            self.solve_range(done..end, &gather, &mut parts)?;
            done = end;
        }
        Ok(parts)
    }

    fn solve_range<P: Default + Send + Sync>(
        &self,
        range: Range<usize>,
        gather: &(impl Fn(&mut P, Solved<'_>) -> Result<(), Error> + Sync),
        parts: &mut Vec<P>,
    ) -> Result<(), Error> {
        let (dictionary, job) = (self.dictionary, self.job);
        let (kernels, gram) = (Kernels::current(), dictionary.gram.get());
        let (depth, width) = (dictionary.depth(), dictionary.width());
        let effort = dictionary.effort(range.len(), self.settings);
        let fair_share = range.len().div_ceil(4 * job.threads_for(effort) - 3);
        let block = fair_share.min(MOST_CORRELATIONS / width).clamp(1, MOST_IN_A_BLOCK);
        let slots: Vec<_> = range.clone().step_by(block).map(|_| OnceLock::new()).collect();
        let scratch = || {
            Ok(Scratch {
                pursuit: Pursuit::new(
                    Fit::new(dictionary, gram, self.settings.dependent, kernels, job.pulse())?,
                    self.settings,
                )?,
                signals: zeros(block * depth)?,
                scales: Vec::new(),
                correlations: zeros(block * width)?,
            })
        };
        job.for_each(slots.len(), effort, scratch, |scratch, task| {
            let first = range.start + task * block;
            self.load(first..range.end.min(first + block), scratch)?;
            let Scratch { pursuit, signals, scales, correlations } = scratch;
            let mut part = P::default();
            for (at, &scale) in scales.iter().enumerate() {
                pursuit
                    .fit
                    .load(&signals[at * depth..][..depth], &correlations[at * width..][..width]);
                let reason = pursuit.solve()?;
                gather(&mut part, Solved { index: first + at, scale, reason, pursuit })?;
            }
            job.advance(scales.len() as u64);
            dictionary.gram.count_passes(std::mem::take(&mut pursuit.fit.passes));
            slots[task].get_or_init(|| part);
            Ok::<_, Error>(())
        })?;
        parts.extend(slots.into_iter().filter_map(OnceLock::into_inner));
        Ok(())
    }

    /// Copies a block of signals at unit norm, and correlates them with the atoms.
    fn load(&self, block: Range<usize>, scratch: &mut Scratch<'_>) -> Result<(), Error> {
        let Scratch { pursuit: Pursuit { fit, .. }, signals, scales, correlations } = scratch;
        let (features, depth) = (self.dictionary.features(), self.dictionary.depth());
        let signals = &mut signals[..block.len() * depth];
        scales.clear();
        for (index, copy) in block.zip(signals.chunks_mut(depth)) {
            let signal = &self.signals[index * features..][..features];
            copy[..features].copy_from_slice(signal);
            let not_finite = || Error::not_finite(SIGNAL, index, signal);
            scales.push(Scale::normalize(fit.kernels, copy).ok_or_else(not_finite)?);
        }
        Ok(self.dictionary.correlate(fit.kernels, signals, correlations, &mut fit.pulse)?)
    }
}

impl Dictionary {
    /// Roughly the arithmetic steps of coding this many signals.
    fn effort(&self, signals: usize, settings: &Settings) -> u64 {
        let sparsity = settings.sparsity(self) as f64;
        let rows = if self.has_gram() { sparsity / 2.0 } else { self.features() as f64 };
        let each =
            self.width() as f64 * (self.features() as f64 + sparsity * rows) + 4096.0 * sparsity;
        (signals as f64 * each / 4.0) as u64
    }
}
