//! The mean and the deviation of every window, in constant time each.
//!
//! A running sum remembers every spike and every offset that it has passed. Here the starts are
//! cut into runs as long as a window, so that all the windows of a run hold the run's last point.
//! Sums go outwards from that point and are measured from its value. So a window's sums hold only
//! its own points, and their relative error depends on its length alone.

use warpmatch_runtime::reserve;

use crate::error::Result;
use crate::kernel::bound::Norms;

/// How far a value normalised by these norms can be from one normalised in the ordinary way.
pub(super) fn rounding_error(n: usize) -> f64 {
    8.0 * f64::EPSILON * (n as f64 + 4.0).powf(2.5)
}

#[derive(Clone, Copy, Default)]
struct Sums {
    plain: f64,
    squares: f64,
    varies: bool,
}

impl Sums {
    fn add(&mut self, difference: f64) -> Self {
        *self = Self {
            plain: self.plain + difference,
            squares: self.squares + difference * difference,
            varies: self.varies | (difference != 0.0),
        };
        *self
    }
}

/// The norms that leave `count` windows as they are.
pub(super) fn fit_identity(norms: &mut Norms, count: usize) -> Result<()> {
    for (plane, value) in
        [(&mut norms.origins, 0.0), (&mut norms.means, 0.0), (&mut norms.scales, 1.0)]
    {
        reserve(plane, count.saturating_sub(plane.len()))?;
        plane.resize(count, value);
    }
    Ok(())
}

/// The norms that z-normalise each window of `n` values.
pub(super) fn fit(norms: &mut Norms, values: &[f64], n: usize) -> Result<()> {
    let count = values.len() + 1 - n;
    fit_identity(norms, count)?;
    let mut before = warpmatch_runtime::filled(Sums::default(), n)?;
    let share = 1.0 / n as f64;
    for first in (0..count).step_by(n) {
        let (run, after) = values[first..].split_at(n);
        let (origin, starts) = (run[n - 1], first..count.min(first + n));
        let mut sums = Sums::default();
        before
            .iter_mut()
            .zip(run)
            .rev()
            .for_each(|(before, value)| *before = sums.add(value - origin));
        norms.origins[starts.clone()].fill(origin);
        let mut sums = Sums::default();
        let windows =
            norms.means[starts.clone()].iter_mut().zip(&mut norms.scales[starts]).zip(&before);
        for (((mean, variance), before), value) in windows.zip([origin].iter().chain(after)) {
            let after = sums.add(value - origin);
            *mean = (before.plain + after.plain) * share;
            let found = (before.squares + after.squares) * share - *mean * *mean;
            // A flat window becomes zeros. Squares that underflowed tell nothing.
            *variance = if found > 1e-280 {
                found
            } else if before.varies | after.varies {
                f64::NAN
            } else {
                f64::INFINITY
            };
        }
    }
    norms.scales.iter_mut().for_each(|variance| *variance = 1.0 / variance.sqrt());
    Ok(())
}
