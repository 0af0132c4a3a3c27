//! Taking vectors to unit norm and results back, without overflow on the way.

use crate::kernels::Kernels;

/// 2^300. Two such steps bring any finite vector to where its squares can be summed.
const STEP: f64 = f64::from_bits((1023 + 300) << 52);

/// The norm `size * STEP^(2 * shift)`, which need not fit in an `f64`.
#[derive(Clone, Copy)]
pub struct Scale {
    size: f64,
    shift: i32,
}

impl Scale {
    pub const ONE: Self = Self { size: 1.0, shift: 0 };

    /// Scales `values` to unit norm, unless all are zero. `None` if one is not finite.
    pub fn normalize(kernels: Kernels, values: &mut [f64]) -> Option<Self> {
        let mut scale = Self { size: kernels.norm(values), shift: 0 };
        if !(1e-100..1e100).contains(&scale.size) {
            scale.shift = if scale.size < 1.0 { -1 } else { 1 };
            multiply(values, STEP.powi(-2 * scale.shift));
            scale.size = kernels.norm(values);
        }
        if scale.size > 0.0 {
            multiply(values, scale.size.recip());
        }
        scale.size.is_finite().then_some(scale)
    }

    /// `value * self / unit`.
    pub fn restore(self, value: f64, unit: Self) -> f64 {
        let value = value * (self.size / unit.size);
        if self.shift == unit.shift {
            return value;
        }
        let half = STEP.powi(self.shift - unit.shift);
        value * half * half
    }
}

fn multiply(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}
