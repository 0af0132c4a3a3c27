//! Least squares of one signal on a support that changes.
//!
//! A signal is first tried with the Cholesky factor, which squares the condition number. If a
//! support is too ill-conditioned for that, the fit halts, and the signal starts again with the QR.

use warpmatch_runtime::{Aligned, Pulse, Stop};

use crate::Dictionary;
use crate::cholesky::Cholesky;
use crate::gram::Gram;
use crate::kernels::Kernels;
use crate::qr::{Qr, depends};
use crate::screen::{Fitted, Screen};

/// A residual this small is rounding error.
pub const EXACT: f64 = 1e-14;
/// Residuals and correlations below this have lost half their digits by cancellation.
pub const FAINT: f64 = 1e-7;
/// Up to this growth of errors, the Cholesky solution needs no refinement.
const HARMLESS_GROWTH: f64 = 1e3;

pub enum Halt {
    Stop(Stop),
    IllConditioned,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub fn zeros(len: usize) -> Result<Aligned<f64>, Stop> {
    let mut buffer = Aligned::default();
    buffer.reset(0.0, len)?;
    Ok(buffer)
}

/// How well the residual of the present support is known.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Residual {
    Unknown,
    Computed,
    /// Orthogonal to the support to within rounding of its own size.
    Refined,
}

pub struct Fit<'a> {
    pub dictionary: &'a Dictionary,
    pub kernels: Kernels,
    pub pulse: Pulse<'a>,
    /// Passes over the dictionary that a Gram matrix would have saved.
    pub passes: u64,
    gram: Option<&'a Gram>,
    dependent: f64,
    signal: Aligned<f64>,
    signal_norm: f64,
    signal_correlations: Aligned<f64>,
    support: Vec<usize>,
    cholesky: Cholesky,
    /// Takes the place of `cholesky` when present.
    qr: Option<Qr>,
    residual: Aligned<f64>,
    residual_norm: f64,
    known: Residual,
    spare: Aligned<f64>,
    screen: Screen,
}

impl<'a> Fit<'a> {
    pub fn new(
        dictionary: &'a Dictionary,
        gram: Option<&'a Gram>,
        dependent: f64,
        kernels: Kernels,
        pulse: Pulse<'a>,
    ) -> Result<Self, Stop> {
        Ok(Self {
            dictionary,
            kernels,
            pulse,
            passes: 0,
            gram,
            dependent,
            signal: zeros(dictionary.depth())?,
            signal_norm: 0.0,
            signal_correlations: zeros(dictionary.width())?,
            support: Vec::new(),
            cholesky: Cholesky::new(kernels),
            qr: None,
            residual: zeros(dictionary.depth())?,
            residual_norm: 0.0,
            known: Residual::Unknown,
            spare: zeros(dictionary.depth())?,
            screen: Screen::default(),
        })
    }

    /// Turns to a signal of norm one or zero. `restart` must follow.
    pub fn load(&mut self, signal: &[f64], correlations: &[f64]) {
        self.signal.copy_from_slice(signal);
        self.signal_correlations.copy_from_slice(correlations);
        self.signal_norm = f64::from(signal.iter().any(|&value| value != 0.0));
    }

    /// Empties the support. From here on the fit uses the QR if `stable`.
    pub fn restart(&mut self, stable: bool) {
        self.support.clear();
        self.screen.forget();
        self.cholesky.truncate(0);
        self.qr = stable.then(|| Qr::new(&self.signal));
        self.known = Residual::Unknown;
    }

    pub fn signal(&self) -> &[f64] {
        &self.signal
    }

    pub fn support(&self) -> &[usize] {
        &self.support
    }

    pub fn coefficients(&self) -> &[f64] {
        self.qr.as_ref().map_or_else(|| self.cholesky.solution(), Qr::solution)
    }

    /// Each atom of the support with its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.support.iter().copied().zip(self.coefficients().iter().copied())
    }

    pub fn is_stable(&self) -> bool {
        self.qr.is_some()
    }

    /// Adds an atom to the support, unless it depends on those there.
    pub fn add(&mut self, atom: usize) -> Result<bool, Halt> {
        self.add_beyond(atom, self.dependent)
    }

    fn add_beyond(&mut self, atom: usize, near: f64) -> Result<bool, Halt> {
        let (dictionary, kernels) = (self.dictionary, self.kernels);
        self.pulse.beat((2 * (self.support.len() + 1) * dictionary.depth()) as u64)?;
        let (support, target) = (self.support.iter(), self.signal_correlations[atom]);
        let added = match (&mut self.qr, self.gram) {
            _ if support.len() == dictionary.rank_bound() => return Ok(false),
            (Some(qr), _) => qr.append(dictionary.atom(atom), near),
            (None, Some(gram)) => {
                let row = gram.row(atom);
                self.cholesky.append(support.map(|&other| row[other]), target, near)?
            }
            (None, None) => {
                let product = |&other| kernels.dot(dictionary.atom(atom), dictionary.atom(other));
                self.cholesky.append(support.map(product), target, near)?
            }
        };
        if added {
            self.support.push(atom);
            self.known = Residual::Unknown;
        } else if !self.is_stable() {
            // Products cannot tell a dependent atom from one that is nearly so. Its remainder can.
            kernels.subtract(
                &mut self.spare,
                Some(dictionary.atom(atom)),
                self.cholesky.solved(),
                |at| dictionary.atom(self.support[at]),
            );
            if !depends(kernels.norm(&self.spare), self.cholesky.solved(), near) {
                return Err(Halt::IllConditioned);
            }
        }
        Ok(added)
    }

    /// Makes `atoms` the support. They are part of an earlier one, in its order, so none can be
    /// dependent. The work on those that already lead the support is kept.
    pub fn refit(&mut self, atoms: &[usize]) -> Result<(), Halt> {
        let shared = self.support.iter().zip(atoms).take_while(|(old, new)| old == new).count();
        if shared < self.support.len() {
            if self.is_stable() {
                self.restart(true);
            } else {
                self.support.truncate(shared);
                self.screen.forget();
                self.cholesky.truncate(shared);
                self.known = Residual::Unknown;
            }
        }
        atoms[self.support.len()..]
            .iter()
            .try_for_each(|&atom| self.add_beyond(atom, 0.0).map(drop))
    }

    pub fn remove(&mut self, position: usize) -> Result<(), Halt> {
        if self.is_stable() {
            return self
                .refit(&[&self.support[..position], &self.support[position + 1..]].concat());
        }
        self.support.remove(position);
        self.screen.forget();
        self.cholesky.remove(position);
        self.known = Residual::Unknown;
        Ok(())
    }

    /// The residual's norm, to eight digits or better and usually without forming the residual.
    pub fn residual_norm(&mut self) -> f64 {
        let energy = self.signal_norm - self.cholesky.explained();
        let trusted = !self.is_stable() && energy > FAINT * self.cholesky.growth();
        if trusted { energy.sqrt() } else { self.precise_residual_norm() }
    }

    pub fn precise_residual_norm(&mut self) -> f64 {
        self.compute_residual();
        if (EXACT..FAINT).contains(&self.residual_norm) {
            self.refine();
        }
        self.polish();
        self.residual_norm
    }

    /// Wins back the digits that the coefficients lost to an ill-conditioned support, if any.
    pub fn polish(&mut self) {
        if self.cholesky.growth() > HARMLESS_GROWTH {
            self.refine();
        }
    }

    fn compute_residual(&mut self) {
        if self.known > Residual::Unknown {
            return;
        }
        if let Some(qr) = &mut self.qr {
            (self.residual_norm, self.known) = (qr.residual(&mut self.residual), Residual::Refined);
            return;
        }
        let atom = |at: usize| self.dictionary.atom(self.support[at]);
        self.kernels.subtract(
            &mut self.residual,
            Some(&self.signal),
            self.cholesky.solution(),
            atom,
        );
        (self.residual_norm, self.known) = (self.kernels.norm(&self.residual), Residual::Computed);
    }

    /// Iterative refinement: fits the residual itself, and adds that to the coefficients.
    fn refine(&mut self) {
        self.compute_residual();
        if self.known == Residual::Refined {
            return;
        }
        let (kernels, atom) = (self.kernels, |at: usize| self.dictionary.atom(self.support[at]));
        for _ in 0..if self.cholesky.growth() > HARMLESS_GROWTH.powi(2) { 2 } else { 1 } {
            let products = (0..self.support.len()).map(|at| kernels.dot(atom(at), &self.residual));
            self.cholesky.solve(products);
            self.cholesky.correct();
            kernels.subtract(&mut self.residual, None, self.cholesky.solved(), atom);
        }
        (self.residual_norm, self.known) = (kernels.norm(&self.residual), Residual::Refined);
    }

    /// The norm of what any code leaves of the signal.
    pub fn residual_norm_of(&mut self, atoms: &[usize], weights: &[f64]) -> f64 {
        self.kernels.subtract(&mut self.spare, Some(&self.signal), weights, |at| {
            self.dictionary.atom(atoms[at])
        });
        self.kernels.norm(&self.spare)
    }

    /// Writes the correlations of the residual, with zeros on the support, and returns their peak.
    pub fn correlate(&mut self, out: &mut [f64]) -> Result<f64, Stop> {
        if !self.is_stable() {
            let (support, weights) = (&self.support, self.cholesky.solution());
            let peak = if let Some(gram) = self.gram {
                self.pulse.beat((support.len() * out.len()) as u64)?;
                let from = Some(&*self.signal_correlations);
                self.kernels.subtract(out, from, weights, |at| gram.row(support[at]))
            } else if support.is_empty() {
                out.copy_from_slice(&self.signal_correlations);
                self.kernels.peak(out)
            } else {
                self.passes += 1;
                self.compute_residual();
                self.correlate_residual(out)?
            };
            let peak = self.clear_support(out, peak);
            if peak > FAINT {
                return Ok(peak);
            }
        }
        self.refine();
        let peak = self.correlate_residual(out)?;
        Ok(self.clear_support(out, peak))
    }

    /// The atom that `correlate` would score highest, if there is a quicker way to it.
    pub fn screen(&mut self, residual_norm: f64) -> Result<Option<usize>, Stop> {
        let Some(gram) = self.gram.filter(|_| !self.is_stable()) else { return Ok(None) };
        let (correlations, support) = (&*self.signal_correlations, &*self.support);
        self.pulse.beat((support.len() * correlations.len()) as u64)?;
        let weights = self.cholesky.solution();
        self.screen.best(
            self.kernels,
            gram,
            Fitted { correlations, support, weights, residual_norm },
        )
    }

    fn correlate_residual(&mut self, out: &mut [f64]) -> Result<f64, Stop> {
        self.dictionary.correlate(self.kernels, &self.residual, out, &mut self.pulse)?;
        Ok(self.kernels.peak(out))
    }

    /// Zeroes the support's correlations, which are rounding error, and returns the peak after.
    pub fn clear_support(&self, correlations: &mut [f64], peak: f64) -> f64 {
        let mut held_peak = false;
        for &atom in &self.support {
            held_peak |= std::mem::take(&mut correlations[atom]).abs() >= peak;
        }
        if held_peak { self.kernels.peak(correlations) } else { peak }
    }

    /// Writes the correlations of what any weights on the support leave of the signal.
    pub fn correlate_with(&mut self, weights: &[f64], out: &mut [f64]) -> Result<(), Stop> {
        self.spare.copy_from_slice(&self.signal);
        out.copy_from_slice(&self.signal_correlations);
        self.correlate_less(weights, out)
    }

    /// Finds the combination of the support whose products with it are `signs`. Writes its weights
    /// and its correlations, and returns its squared norm.
    pub fn equiangular(
        &mut self,
        signs: &[f64],
        weights: &mut Vec<f64>,
        out: &mut [f64],
    ) -> Result<f64, Stop> {
        if let Some(qr) = &self.qr {
            let image;
            (*weights, image) = qr.solve(signs);
            self.spare.iter_mut().zip(&image).for_each(|(slot, &value)| *slot = value);
            self.dictionary.correlate(self.kernels, &self.spare, out, &mut self.pulse)?;
            return Ok(image.dot(&image));
        }
        let energy = self.cholesky.solve(signs.iter().map(|sign| -sign));
        weights.clear();
        weights.extend(self.cholesky.solved());
        self.spare.fill(0.0);
        out.fill(0.0);
        self.correlate_less(weights, out)?;
        weights.iter_mut().for_each(|weight| *weight = -*weight);
        Ok(energy)
    }

    /// Given the correlations of `spare`, makes them those of `spare` less the weighted support.
    fn correlate_less(&mut self, weights: &[f64], out: &mut [f64]) -> Result<(), Stop> {
        let support = &self.support;
        if let Some(gram) = self.gram {
            self.kernels.subtract(out, None, weights, |at| gram.row(support[at]));
            return self.pulse.beat((support.len() * out.len()) as u64);
        }
        if support.is_empty() {
            return Ok(());
        }
        self.passes += 1;
        self.kernels
            .subtract(&mut self.spare, None, weights, |at| self.dictionary.atom(support[at]));
        self.dictionary.correlate(self.kernels, &self.spare, out, &mut self.pulse)
    }
}
