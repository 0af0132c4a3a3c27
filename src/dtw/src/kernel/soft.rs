//! Soft-DTW's minimum. The standard library has no vector `exp` or `ln`, and the narrow ranges
//! needed here make both short.

use std::f64::consts::{LN_2, LOG2_E};

use super::lanes::{Lanes, Real};

/// `-gamma * ln(sum(exp(-v / gamma)))`, which is the same for `b` and `c` in either order.
#[inline(always)]
pub(super) fn soft_minimum<V: Lanes>(gamma: f64, a: V, b: V, c: V) -> V {
    let token = a.token();
    let (low, high) = (b.lesser(c), b.greater(c));
    let (least, other) = (a.lesser(low), a.greater(low));
    // Infinity less infinity would be NaN.
    let finite = least.lesser(V::constant(token, V::Real::LARGEST));
    let rate = V::constant(token, LOG2_E / gamma);
    let others = exp2((finite - other) * rate) + exp2((finite - high) * rate);
    least - V::constant(token, gamma) * ln_1p(others)
}

/// Twelve terms by Estrin's scheme, or the first eight in single precision. Each cell waits for
/// the last, so a shallow tree beats Horner's chain.
#[inline(always)]
fn polynomial<V: Lanes>(x: V, coefficients: &[f64; 12]) -> V {
    let (x2, mut quads) = (x * x, [x; 3]);
    for (quad, terms) in quads.iter_mut().zip(coefficients.as_chunks::<4>().0) {
        let low = V::constant(x.token(), terms[0]) + V::constant(x.token(), terms[1]) * x;
        *quad =
            low + (V::constant(x.token(), terms[2]) + V::constant(x.token(), terms[3]) * x) * x2;
    }
    let (x4, double) = (x2 * x2, V::Real::MANTISSA_BITS > 23);
    if double {
        (quads[0] + quads[1] * x4) + quads[2] * (x4 * x4)
    } else {
        quads[0] + quads[1] * x4
    }
}

/// `2^x` for `x <= 0`, and 0 where that would vanish beside 1.
#[inline(always)]
fn exp2<V: Lanes>(x: V) -> V {
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut k) = ([1.0; 12], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] * LN_2 / k as f64;
            k += 1;
        }
        terms
    };
    let token = x.token();
    let floor = V::constant(token, -64.0);
    let x = x.greater(floor);
    // Adding this rounds to a whole number, and leaves that number's exponent in the low bits.
    let rounder = (3u64 << (V::Real::MANTISSA_BITS - 1)) as f64 + f64::from(V::Real::EXPONENT_BIAS);
    let rounded = x + V::constant(token, rounder);
    let fraction = x - (rounded - V::constant(token, rounder));
    let power = polynomial(fraction, &TAYLOR) * rounded.mantissa_as_exponent();
    V::select(floor.below(x), power, V::constant(token, 0.0))
}

/// `ln(1 + x)` for `x` from 0 to 2, as `2 atanh(z)`. Halving `1 + x` above 1.5 keeps `|z| <= 0.2`.
#[inline(always)]
fn ln_1p<V: Lanes>(x: V) -> V {
    const ATANH: [f64; 12] = {
        let (mut terms, mut k) = ([0.0; 12], 0);
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let token = x.token();
    let halved = V::select(
        V::constant(token, 0.5).below(x),
        V::constant(token, 1.0),
        V::constant(token, 0.0),
    );
    let z = (x - halved) / (x + halved + V::constant(token, 2.0));
    z * polynomial(z * z, &ATANH) + halved * V::constant(token, LN_2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        for step in 0..4000 {
            let (b, c) = (f64::from(step) * 0.01, f64::from(step % 61) * 0.07);
            let exact = -0.5 * (1.0 + (-b / 0.5).exp() + (-c / 0.5).exp()).ln();
            assert!((soft_minimum(0.5, 0.0, b, c) - exact).abs() < 5e-15);
            assert!((f64::from(soft_minimum(0.5, 0.0, b as f32, c as f32)) - exact).abs() < 5e-7);
        }
    }

    #[test]
    fn unreachable_cells_add_nothing() {
        let far = f64::INFINITY;
        assert_eq!(soft_minimum(1.0, far, 0.0, far), 0.0);
        assert_eq!(soft_minimum(1.0, far, far, far), far);
    }
}
