//! What happens to a series before any warping, in place, on one channel after another.

use std::ops::Add;

use crate::error::{Flaw, Position};

/// No sum of squared differences of such values can overflow, so the kernels need not care.
const LARGEST_VALUE: f64 = 1e140;
/// The same limit, for costs that the caller gives.
pub const LARGEST_COST: f64 = LARGEST_VALUE * LARGEST_VALUE;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    #[default]
    Raise,
    Drop,
    Interpolate,
}

/// The steps, in the order in which they apply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preparation {
    pub missing: Missing,
    pub z_normalize: bool,
    pub derivative: bool,
    pub unit_vectors: bool,
}

impl Preparation {
    /// Prepares a series of `len` points and returns its new length.
    pub(crate) fn apply(&self, values: &mut [f64], len: usize) -> Result<usize, Flaw> {
        // One pass without branches clears ordinary input. NaN fails the comparison too.
        if !values.iter().fold(true, |fine, value| fine & (value.abs() <= LARGEST_VALUE)) {
            self.refuse_flaws(values, len)?;
            match self.missing {
                Missing::Raise => {}
                Missing::Drop => return self.drop_missing(values, len),
                Missing::Interpolate => values.chunks_mut(len).try_for_each(interpolate)?,
            }
        }
        self.transform(values, len)
    }

    /// As `apply`, for values that are known to be sound.
    pub(crate) fn transform(&self, values: &mut [f64], mut len: usize) -> Result<usize, Flaw> {
        if self.z_normalize {
            values.chunks_mut(len).for_each(z_normalize);
        }
        if self.derivative {
            len = differentiate(values, len)?;
        }
        if self.unit_vectors {
            let channels = values.len() / (len + 2 * usize::from(self.derivative));
            (0..len).for_each(|time| make_unit(&mut values[time..len * channels], len));
        }
        Ok(len)
    }

    fn refuse_flaws(&self, values: &[f64], len: usize) -> Result<(), Flaw> {
        for (index, value) in values.iter().enumerate() {
            let at = || Position {
                time: index % len,
                channel: (values.len() > len).then_some(index / len),
            };
            match value {
                _ if value.is_nan() && self.missing == Missing::Raise => {
                    return Err(Flaw::Missing(at()));
                }
                _ if value.is_infinite() => return Err(Flaw::Infinite(at())),
                _ if value.abs() > LARGEST_VALUE => return Err(Flaw::TooLarge(at())),
                _ => {}
            }
        }
        Ok(())
    }

    /// Drops each point at which any channel is missing, and prepares what is left.
    fn drop_missing(&self, values: &mut [f64], len: usize) -> Result<usize, Flaw> {
        let channels = values.len() / len;
        for time in 0..len {
            if values[time..].iter().step_by(len).any(|value| value.is_nan()) {
                values[time..].iter_mut().step_by(len).for_each(|value| *value = f64::NAN);
            }
        }
        let mut kept = 0;
        for index in 0..values.len() {
            values[kept] = values[index];
            kept += usize::from(!values[index].is_nan());
        }
        if kept == 0 {
            Err(Flaw::AllMissing)
        } else {
            self.apply(&mut values[..kept], kept / channels)
        }
    }
}

/// Joins the known values by straight lines, and holds the first and the last out to the ends.
fn interpolate(channel: &mut [f64]) -> Result<(), Flaw> {
    let mut known = channel.iter().position(|value| !value.is_nan()).ok_or(Flaw::AllMissing)?;
    let first = channel[known];
    channel[..known].fill(first);
    for next in known + 1..channel.len() {
        if !channel[next].is_nan() {
            let slope = (channel[next] - channel[known]) / (next - known) as f64;
            for gap in known + 1..next {
                channel[gap] = slope * (gap - known) as f64 + channel[known];
            }
            known = next;
        }
    }
    let last = channel[known];
    channel[known..].fill(last);
    Ok(())
}

/// A power of two that brings `magnitude` near 1. Multiplying by it changes no digit, and keeps
/// squares from underflowing.
pub(crate) fn exact_scale(magnitude: f64) -> f64 {
    let exponent = (magnitude.to_bits() >> 52) & 0x7ff;
    f64::from_bits((2046 - exponent.min(2045)) << 52)
}

/// Folds the values as eight strands, which vectorises, and then the strands.
fn fold(
    values: &[f64],
    first: f64,
    term: impl Fn(f64) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (mut strands, (rows, rest)) = ([first; 8], values.as_chunks::<8>());
    for row in rows {
        strands
            .iter_mut()
            .zip(row)
            .for_each(|(strand, &value)| *strand = join(*strand, term(value)));
    }
    strands.into_iter().chain(rest.iter().map(|&value| term(value))).fold(first, join)
}

fn z_normalize(channel: &mut [f64]) {
    // Measuring from the first value keeps a large offset out of the sums.
    let (origin, count) = (channel[0], channel.len() as f64);
    let spread =
        fold(channel, 0.0, |value| (value - origin).abs(), |a, b| if a > b { a } else { b });
    if spread == 0.0 {
        return channel.fill(0.0);
    }
    let scale = exact_scale(spread);
    let mean = fold(channel, 0.0, |value| (value - origin) * scale, f64::add) / count;
    let centred = |value: f64| (value - origin) * scale - mean;
    let deviation =
        (fold(channel, 0.0, |value| centred(value) * centred(value), f64::add) / count).sqrt();
    channel.iter_mut().for_each(|value| *value = centred(*value) / deviation);
}

/// Keogh and Pazzani's slope at each interior point.
fn differentiate(values: &mut [f64], len: usize) -> Result<usize, Flaw> {
    if len < 3 {
        return Err(Flaw::TooShort(len));
    }
    for channel in 0..values.len() / len {
        for time in 0..len - 2 {
            let [before, here, after] = [0, 1, 2].map(|step| values[channel * len + time + step]);
            values[channel * (len - 2) + time] = ((here - before) + (after - before) / 2.0) / 2.0;
        }
    }
    Ok(len - 2)
}

/// Scales every `pitch`-th value so that together they have length 1, unless all are zero.
fn make_unit(values: &mut [f64], pitch: usize) {
    let point = || values.iter().step_by(pitch);
    let scale = exact_scale(point().fold(0.0, |most, value| value.abs().max(most)));
    let norm = point().map(|value| (value * scale) * (value * scale)).sum::<f64>().sqrt();
    if norm > 0.0 {
        values.iter_mut().step_by(pitch).for_each(|value| *value = *value * scale / norm);
    }
}
