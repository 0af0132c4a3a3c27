//! One signal's search for a code: the steps that the solvers are written in.

use warpmatch_runtime::Stop;

use crate::Settings;
use crate::fit::{EXACT, Fit, Halt};
use crate::ranking::{Ranking, by_size};

/// A coefficient this small is rounding error, as is a correlation this far below the residual.
pub const NOISE: f64 = 1e-13;
/// The share by which a residual must shrink to count as falling.
const FALL: f64 = 1e-12;

/// Why a solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Tolerance,
    Sparsity,
    /// No atom helps, or the residual has stopped falling.
    Stalled,
    Iterations,
}

pub type Outcome = Result<Reason, Halt>;

/// The state after one iteration.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    pub support_size: usize,
    /// The sparsity that the solver worked to.
    pub sparsity: usize,
    pub residual_norm: f64,
}

#[derive(Default)]
pub struct Code {
    pub atoms: Vec<usize>,
    pub weights: Vec<f64>,
    pub residual_norm: f64,
}

impl Code {
    pub fn assign(&mut self, terms: impl Iterator<Item = (usize, f64)>) {
        self.atoms.clear();
        self.weights.clear();
        terms.for_each(|(atom, weight)| {
            self.atoms.push(atom);
            self.weights.push(weight);
        });
    }
}

pub struct Pursuit<'a> {
    pub fit: Fit<'a>,
    pub ranking: Ranking,
    /// The best code so far. Solvers that only add atoms keep just its residual up to date.
    pub code: Code,
    pub trial: Code,
    pub rtol: f64,
    pub iterations: usize,
    pub trace: Vec<Iteration>,
    settings: &'a Settings,
    max_iter: usize,
    positions: Vec<usize>,
}

impl<'a> Pursuit<'a> {
    pub fn new(fit: Fit<'a>, settings: &'a Settings) -> Result<Self, Stop> {
        Ok(Self {
            ranking: Ranking::new(fit.kernels, fit.dictionary.width())?,
            code: Code::default(),
            trial: Code::default(),
            rtol: settings.rtol().max(EXACT),
            iterations: 0,
            trace: Vec::new(),
            settings,
            max_iter: settings.max_iter(fit.dictionary),
            positions: Vec::new(),
            fit,
        })
    }

    /// Codes the signal that the fit holds. The result is in `code`, in the order of the atoms.
    pub fn solve(&mut self) -> Result<Reason, Stop> {
        let outcome = match self.attempt(false) {
            Err(Halt::IllConditioned) => self.attempt(true),
            outcome => outcome,
        };
        let reason = match outcome {
            Ok(reason) => reason,
            Err(Halt::Stop(stop)) => return Err(stop),
            Err(Halt::IllConditioned) => unreachable!("the QR takes any support"),
        };
        let Code { atoms, weights, .. } = &self.code;
        self.positions.clear();
        self.positions.extend((0..atoms.len()).filter(|&at| weights[at].abs() > NOISE));
        self.positions.sort_unstable_by_key(|&at| atoms[at]);
        self.trial.assign(self.positions.iter().map(|&at| (atoms[at], weights[at])));
        self.measure_trial();
        self.accept_trial();
        // Huge coefficients can lose, when they are rounded, a tolerance that the fit had met.
        let missed = self.code.residual_norm > 1.001 * self.rtol + 10.0 * NOISE;
        Ok(if reason == Reason::Tolerance && missed { Reason::Stalled } else { reason })
    }

    fn attempt(&mut self, stable: bool) -> Outcome {
        self.fit.restart(stable);
        self.take_fit();
        self.code.residual_norm = self.fit.residual_norm();
        self.iterations = 0;
        self.trace.clear();
        self.settings.run(self)
    }

    /// The reason to stop that any solver may have.
    pub fn finished(&self) -> Option<Reason> {
        if self.code.residual_norm <= self.rtol {
            return Some(Reason::Tolerance);
        }
        (self.iterations >= self.max_iter).then_some(Reason::Iterations)
    }

    pub fn is_last_iteration(&self) -> bool {
        self.iterations + 1 >= self.max_iter
    }

    /// Counts an iteration.
    pub fn record(&mut self, support_size: usize, sparsity: usize) {
        self.iterations += 1;
        if self.settings.trace {
            let residual_norm = self.code.residual_norm;
            self.trace.push(Iteration { support_size, sparsity, residual_norm });
        }
    }

    pub fn support_size(&self) -> usize {
        self.fit.support().len()
    }

    /// Scores each atom by its correlation with the fit's residual.
    pub fn correlate(&mut self) -> Result<(), Stop> {
        self.ranking.peak = self.fit.correlate(&mut self.ranking.scores)?;
        self.ranking.least = NOISE * self.code.residual_norm;
        Ok(())
    }

    /// Offers atoms to `take` from the best score down, until it has taken `count`.
    pub fn offer_top(
        &mut self,
        count: usize,
        mut take: impl FnMut(&mut Fit<'a>, usize) -> Result<bool, Halt>,
    ) -> Result<usize, Halt> {
        let (mut taken, mut offered) = (0, 0);
        while taken < count {
            let wanted = 2 * offered + count - taken;
            self.ranking.rank(wanted);
            for &atom in self.ranking.order.iter().skip(offered) {
                taken += usize::from(take(&mut self.fit, atom)?);
                if taken == count {
                    break;
                }
            }
            offered = self.ranking.order.len();
            if offered < wanted {
                break;
            }
        }
        Ok(taken)
    }

    /// Adds the `count` best atoms that are independent of the support, and says how many it found.
    pub fn add_top(&mut self, count: usize) -> Result<usize, Halt> {
        let room = self.fit.dictionary.rank_bound() - self.support_size();
        self.offer_top(count.min(room), Fit::add)
    }

    /// Adds the atom most correlated with the residual, and says whether there was one.
    pub fn add_most_correlated(&mut self) -> Result<usize, Halt> {
        if let Some(atom) = self.fit.screen(self.code.residual_norm)?
            && self.fit.add(atom)?
        {
            return Ok(1);
        }
        self.correlate()?;
        self.add_top(1)
    }

    /// Adds the atoms whose scores reach `least`, best first, until there are `cap` in all.
    pub fn add_above(&mut self, least: f64, cap: usize) -> Result<usize, Halt> {
        self.ranking.least = self.ranking.least.max(least);
        self.add_top(cap - self.support_size())
    }

    /// The loop of the solvers that only add atoms. `select` adds some, and says how many.
    pub fn grow(
        &mut self,
        sparsity: usize,
        full: impl Fn(&Self) -> bool,
        mut select: impl FnMut(&mut Self) -> Result<usize, Halt>,
    ) -> Outcome {
        let reason = loop {
            match self.finished() {
                Some(Reason::Tolerance) => break Reason::Tolerance,
                _ if full(self) => break Reason::Sparsity,
                Some(reason) => break reason,
                None => {}
            }
            if select(self)? == 0 {
                break Reason::Stalled;
            }
            self.code.residual_norm = self.fit.residual_norm();
            self.record(self.support_size(), sparsity);
        };
        self.take_fit();
        Ok(reason)
    }

    /// Makes the fit's atoms and coefficients the code.
    pub fn take_fit(&mut self) {
        self.fit.polish();
        self.code.assign(self.fit.terms());
    }

    /// Makes the fit's `count` largest coefficients the trial, in the order of the support.
    pub fn try_largest(&mut self, count: usize) {
        self.fit.polish();
        let (atoms, weights) = (self.fit.support(), self.fit.coefficients());
        let key = |at: usize| (by_size(weights[at]), atoms[at]);
        if count >= atoms.len() {
            return self.trial.assign(self.fit.terms());
        }
        self.positions.clear();
        self.positions.extend(0..atoms.len());
        let cut = key(*self.positions.select_nth_unstable_by_key(count, |&at| key(at)).1);
        self.trial.assign(self.fit.terms().filter(|&(atom, weight)| (by_size(weight), atom) < cut));
    }

    pub fn measure_trial(&mut self) {
        self.trial.residual_norm =
            self.fit.residual_norm_of(&self.trial.atoms, &self.trial.weights);
    }

    pub fn trial_is_better(&self) -> bool {
        self.trial.residual_norm < (1.0 - FALL) * self.code.residual_norm
    }

    pub fn accept_trial(&mut self) {
        std::mem::swap(&mut self.code, &mut self.trial);
    }
}
