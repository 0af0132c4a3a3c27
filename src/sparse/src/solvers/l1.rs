//! The least l1 norm within the tolerance, by following the lasso's path as its penalty falls.
//!
//! While the support and its signs hold, the path is a straight line that ends at the support's
//! least squares `x`, whose residual is `r`. At penalty `t`, with `d` the equiangular weights:
//!
//! - the code is `x - t d`;
//! - the correlations are `A' r + t A' A d`, which is `t` times the sign on the support;
//! - the squared residual is `|r|^2 + t^2 |A d|^2`.
//!
//! So each event has a closed form, and the code gathers no error from one segment to the next.

use std::mem::swap;

use warpmatch_runtime::{Aligned, Stop};

use crate::fit::{FAINT, Halt, zeros};
use crate::pursuit::{NOISE, Outcome, Pursuit, Reason};

/// A code this near the end of its segment is moved there, which zeroes the atoms that vanish.
const NEAR_THE_END: f64 = 1e-9;

struct Segment {
    penalty: f64,
    signs: Vec<f64>,
    direction: Vec<f64>,
    /// `|A d|^2`.
    energy: f64,
    /// `|r|`.
    least_residual: f64,
    intercepts: Aligned<f64>,
    /// Intercepts up to this size are rounding error.
    noise: f64,
    slopes: Aligned<f64>,
    last_slopes: Aligned<f64>,
}

pub fn solve(pursuit: &mut Pursuit<'_>, cap: usize) -> Outcome {
    if let Some(reason) = pursuit.finished() {
        return Ok(reason);
    }
    let mut segment = Segment::first(pursuit)?;
    pursuit.ranking.scores.copy_from_slice(&segment.intercepts);
    (pursuit.ranking.peak, pursuit.ranking.least) = (segment.penalty, NOISE);
    if pursuit.add_top(1)? == 0 {
        return Ok(Reason::Stalled);
    }
    let reason = loop {
        segment.turn(pursuit)?;
        let size = pursuit.support_size();
        // Supports near singular can throw the path off course, so there each step is checked.
        let checked = pursuit.fit.is_stable();
        if checked {
            pursuit.trial.assign(pursuit.fit.terms());
        }
        let stop = segment.advance(pursuit, cap)?;
        if checked {
            segment.shrink(&mut pursuit.trial.weights);
            pursuit.measure_trial();
            if pursuit.trial.residual_norm > (1.0 + FAINT) * pursuit.code.residual_norm + NOISE {
                return Ok(Reason::Stalled);
            }
            pursuit.accept_trial();
        } else {
            pursuit.code.residual_norm = segment.residual_norm();
        }
        pursuit.record(size, cap);
        if let Some(reason) = stop {
            break reason;
        }
    };
    if !pursuit.fit.is_stable() {
        pursuit.take_fit();
        segment.shrink(&mut pursuit.code.weights);
    }
    Ok(reason)
}

impl Segment {
    fn first(pursuit: &mut Pursuit<'_>) -> Result<Self, Stop> {
        let width = pursuit.fit.dictionary.width();
        let mut intercepts = zeros(width)?;
        Ok(Self {
            penalty: pursuit.fit.correlate(&mut intercepts)?,
            signs: Vec::new(),
            direction: Vec::new(),
            energy: 0.0,
            least_residual: 1.0,
            intercepts,
            noise: NOISE,
            slopes: zeros(width)?,
            last_slopes: zeros(width)?,
        })
    }

    fn residual_norm(&self) -> f64 {
        (self.least_residual.powi(2) + self.penalty.powi(2) * self.energy).sqrt()
    }

    /// Turns the support's least squares into the code at the present penalty.
    fn shrink(&self, weights: &mut [f64]) {
        if self.direction.iter().any(|direction| self.penalty * direction.abs() > NEAR_THE_END) {
            let pairs = weights.iter_mut().zip(&self.direction);
            pairs.for_each(|(weight, direction)| *weight -= self.penalty * direction);
        }
    }

    /// Finds the line of a support that has just gained or lost an atom.
    fn turn(&mut self, pursuit: &mut Pursuit<'_>) -> Result<(), Stop> {
        let fit = &mut pursuit.fit;
        if let Some(&joined) = fit.support().get(self.signs.len()) {
            self.signs.push(self.intercepts[joined].signum());
        }
        swap(&mut self.slopes, &mut self.last_slopes);
        self.energy = fit.equiangular(&self.signs, &mut self.direction, &mut self.slopes)?;
        self.least_residual = fit.residual_norm();
        if self.least_residual <= NOISE {
            self.intercepts.fill(0.0);
            return Ok(());
        }
        // The correlations are continuous at the turn, which gives the new intercepts cheaply.
        let lines = [&self.slopes, &self.last_slopes];
        let peak = fit.kernels.subtract(
            &mut self.intercepts,
            None,
            &[self.penalty, -self.penalty],
            |at| lines[at],
        );
        self.noise = NOISE;
        if fit.clear_support(&mut self.intercepts, peak) < 10.0 * FAINT || fit.is_stable() {
            fit.correlate(&mut self.intercepts)?;
            self.noise *= self.least_residual;
        }
        Ok(())
    }

    /// Lowers the penalty to the next event. That changes the support, or is a reason to stop.
    fn advance(&mut self, pursuit: &mut Pursuit<'_>, cap: usize) -> Result<Option<Reason>, Halt> {
        let slack = pursuit.rtol.powi(2) - self.least_residual.powi(2);
        let goal = (slack.max(0.0) / self.energy).sqrt().min(self.penalty);
        let leaving = self.first_to_leave(pursuit.fit.coefficients()).filter(|&(_, at)| at > goal);
        let floor = leaving.map_or(goal, |(_, penalty)| penalty);

        let Pursuit { fit, ranking, .. } = pursuit;
        fit.kernels.crossings(
            &self.intercepts,
            &self.slopes,
            self.penalty,
            self.noise,
            &mut ranking.scores,
        );
        (ranking.peak, ranking.least) = (fit.kernels.peak(&ranking.scores), floor.next_up());
        let last = pursuit.is_last_iteration().then_some(Reason::Iterations);
        let size = pursuit.support_size();
        if pursuit.ranking.peak > floor && pursuit.add_top(1)? == 1 {
            self.penalty = pursuit.ranking.scores[pursuit.fit.support()[size]];
            let stop = if size == cap { Some(Reason::Sparsity) } else { last };
            if stop.is_some() {
                pursuit.fit.remove(size)?;
            }
            return Ok(stop);
        }
        self.penalty = floor;
        let Some((position, _)) = leaving else {
            return Ok(Some(if slack >= 0.0 { Reason::Tolerance } else { Reason::Stalled }));
        };
        if last.is_none() {
            self.signs.remove(position);
            pursuit.fit.remove(position)?;
        }
        Ok(last)
    }

    /// The position of the coefficient that reaches zero first, and the penalty at which it does.
    fn first_to_leave(&self, ends: &[f64]) -> Option<(usize, f64)> {
        if ends.len() == 1 {
            return None;
        }
        let crossing = (0..ends.len()).filter(|&at| ends[at] * self.signs[at] < -NOISE);
        let penalty = |at: usize| {
            let closing = (-self.direction[at] * self.signs[at]).max(f64::MIN_POSITIVE);
            (ends[at].abs() / closing).min(self.penalty)
        };
        crossing.map(|at| (at, penalty(at))).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
