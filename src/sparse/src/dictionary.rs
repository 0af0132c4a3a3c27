//! The atoms at unit norm, laid out for the two things done with them: sums and correlations.

use warpmatch_runtime::{Aligned, Job, Pulse, Stop, require_memory, reserve};

use crate::Error;
use crate::gram::{GramCache, GramPolicy};
use crate::kernels::{Kernels, PANEL, padded};
use crate::scale::Scale;

pub struct Dictionary {
    features: usize,
    scales: Vec<Scale>,
    rows: Aligned<f64>,
    /// The same atoms, transposed `PANEL` at a time.
    panels: Aligned<f64>,
    /// A one amid zeros, whose windows are the rows of the identity. Empty without occlusion.
    spike: Vec<f64>,
    pub(crate) gram: GramCache,
}

impl Dictionary {
    /// From rows of `features` values. With `occlusion`, the identity's rows follow as more atoms.
    pub fn new(
        atoms: &[f64],
        features: usize,
        occlusion: bool,
        policy: GramPolicy,
        job: &Job<'_>,
    ) -> Result<Self, Error> {
        let count = atoms.len().checked_div(features).unwrap_or(0);
        if count == 0 || count * features != atoms.len() {
            return Err(Error::Shape("the dictionary must hold one or more whole atoms"));
        }
        let (kernels, mut pulse, depth) = (Kernels::current(), job.pulse(), padded(features));
        let (rows_len, panels_len) = (count * depth, count.next_multiple_of(PANEL) * features);
        require_memory(8 * (rows_len as u128 + panels_len as u128))?;
        let (mut scales, mut rows, mut panels) =
            (Vec::new(), Aligned::default(), Aligned::default());
        reserve(&mut scales, count)?;
        rows.reset(0.0, rows_len)?;
        pulse.beat(rows_len as u64)?;
        panels.reset(0.0, panels_len)?;
        for (index, (atom, row)) in atoms.chunks(features).zip(rows.chunks_mut(depth)).enumerate() {
            pulse.beat(8 * features as u64)?;
            row[..features].copy_from_slice(atom);
            let not_finite = || Error::not_finite("the dictionary's atom", index, atom);
            scales.push(Scale::normalize(kernels, row).ok_or_else(not_finite)?);
            let panel = &mut panels[index / PANEL * PANEL * features..][..PANEL * features];
            for (slots, &value) in panel.chunks_exact_mut(PANEL).zip(&*row) {
                slots[index % PANEL] = value;
            }
        }
        let spike_len = if occlusion { 2 * depth } else { 0 };
        let spike = (0..spike_len).map(|at| f64::from(at == depth)).collect();
        let dictionary =
            Self { features, scales, rows, panels, spike, gram: GramCache::new(policy) };
        dictionary.gram.prepare(&dictionary, job)?;
        Ok(dictionary)
    }

    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of atoms, with the identity's.
    pub fn atoms(&self) -> usize {
        self.given_atoms() + if self.spike.is_empty() { 0 } else { self.features }
    }

    pub fn has_gram(&self) -> bool {
        self.gram.get().is_some()
    }

    pub(crate) fn given_atoms(&self) -> usize {
        self.scales.len()
    }

    /// The most atoms that can be independent.
    pub(crate) fn rank_bound(&self) -> usize {
        self.features.min(self.atoms())
    }

    /// The padded length of an atom or a signal.
    pub(crate) fn depth(&self) -> usize {
        padded(self.features)
    }

    /// The padded length of a row of correlations. It is never whole pages, or the rows of the
    /// Gram matrix would contend for the same cache sets.
    pub(crate) fn width(&self) -> usize {
        let width = self.atoms().next_multiple_of(PANEL);
        if width.is_multiple_of(512) { width + PANEL } else { width }
    }

    #[inline]
    pub(crate) fn atom(&self, index: usize) -> &[f64] {
        let depth = self.depth();
        match index.checked_sub(self.given_atoms()) {
            None => &self.rows[index * depth..][..depth],
            Some(feature) => &self.spike[depth - feature..][..depth],
        }
    }

    pub(crate) fn scale(&self, index: usize) -> Scale {
        self.scales.get(index).copied().unwrap_or(Scale::ONE)
    }

    /// Writes each signal's correlations with all the atoms to a row of `out`.
    pub(crate) fn correlate(
        &self,
        kernels: Kernels,
        signals: &[f64],
        out: &mut [f64],
        pulse: &mut Pulse<'_>,
    ) -> Result<(), Stop> {
        self.correlate_from(0, kernels, signals, out, pulse)
    }

    /// The same, but it may leave out the atoms before `first`.
    pub(crate) fn correlate_from(
        &self,
        first: usize,
        kernels: Kernels,
        signals: &[f64],
        out: &mut [f64],
        pulse: &mut Pulse<'_>,
    ) -> Result<(), Stop> {
        for (index, panel) in
            self.panels.chunks(PANEL * self.features).enumerate().skip(first / PANEL)
        {
            pulse.beat((PANEL * signals.len()) as u64)?;
            kernels.product(signals, panel, &mut out[index * PANEL..], self.width());
        }
        if !self.spike.is_empty() {
            for (signal, out) in signals.chunks(self.depth()).zip(out.chunks_mut(self.width())) {
                out[self.given_atoms()..self.atoms()].copy_from_slice(&signal[..self.features]);
            }
        }
        Ok(())
    }
}
