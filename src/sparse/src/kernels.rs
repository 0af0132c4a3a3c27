//! The vector loops. Every slice is padded with zeros to whole lanes, so none has a remainder.

use std::array::from_fn;
use std::ops::Neg;

use fearless_simd::{Level, SimdFloatElement, dispatch, f32x16, f64x8, prelude::*};
use warpmatch_runtime::vector_level;

pub const LANE: usize = 8;
/// The atoms that `product` takes at once.
pub const PANEL: usize = 2 * LANE;

type Lane = [f64; LANE];

pub fn padded(len: usize) -> usize {
    len.next_multiple_of(LANE)
}

/// A type of number, and a cache line of them.
pub trait Float: SimdFloatElement + Default + Neg<Output = Self> {
    type Lane: AsRef<[Self]> + AsMut<[Self]>;
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    fn lanes(values: &[Self]) -> &[Self::Lane];
    fn lanes_mut(values: &mut [Self]) -> &mut [Self::Lane];
}

macro_rules! float {
    ($float:ty, $len:expr, $vector:ident) => {
        impl Float for $float {
            type Lane = [Self; $len];
            type Vector<S: Simd> = $vector<S>;

            #[inline(always)]
            fn lanes(values: &[Self]) -> &[Self::Lane] {
                values.as_chunks().0
            }

            #[inline(always)]
            fn lanes_mut(values: &mut [Self]) -> &mut [Self::Lane] {
                values.as_chunks_mut().0
            }
        }
    };
}

float!(f64, LANE, f64x8);
float!(f32, PANEL, f32x16);

#[inline(always)]
fn load<S: Simd>(simd: S, lane: &Lane) -> f64x8<S> {
    f64x8::load_array_ref(simd, lane)
}

#[derive(Clone, Copy)]
pub struct Kernels(Level);

impl Kernels {
    pub fn current() -> Self {
        Self(vector_level().simd.unwrap_or(Level::baseline()))
    }

    #[inline]
    pub fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        dispatch!(self.0, simd => {
            let mut sum = f64x8::splat(simd, 0.0);
            for (a, b) in f64::lanes(a).iter().zip(f64::lanes(b)) {
                sum = load(simd, a).mul_add(load(simd, b), sum);
            }
            sum.reduce_sum()
        })
    }

    #[inline]
    pub fn norm(self, values: &[f64]) -> f64 {
        self.dot(values, values).sqrt()
    }

    /// `out = from - sum(weights[i] * row(i))`, where no `from` means `out` itself. Returns the
    /// peak of the result. Several rows go to each pass over `out`.
    #[inline]
    pub fn subtract<'a, T: Float + 'a>(
        self,
        out: &mut [T],
        mut from: Option<&[T]>,
        weights: &[T],
        row: impl Fn(usize) -> &'a [T],
    ) -> T {
        dispatch!(self.0, simd => {
            let (groups, mut peak) = (weights.len() / 8, T::Vector::splat(simd, T::default()));
            for group in 0..groups {
                // A support grows by one between calls. Turning round each time starts on the
                // rows that the last call left in the cache.
                let group = if weights.len() % 2 == 1 { groups - 1 - group } else { group };
                peak = subtract_rows::<_, _, 8>(simd, out, from.take(), weights, &row, group * 8);
            }
            let mut first = groups * 8;
            if weights.len() - first >= 4 {
                peak = subtract_rows::<_, _, 4>(simd, out, from.take(), weights, &row, first);
                first += 4;
            }
            match weights.len() - first {
                0 if first > 0 => peak,
                0 => subtract_rows::<_, _, 0>(simd, out, from, weights, &row, first),
                1 => subtract_rows::<_, _, 1>(simd, out, from, weights, &row, first),
                2 => subtract_rows::<_, _, 2>(simd, out, from, weights, &row, first),
                _ => subtract_rows::<_, _, 3>(simd, out, from, weights, &row, first),
            }
            .reduce_max()
        })
    }

    /// The products of each row with the atoms of one panel, whose `panel[feature * PANEL + atom]`
    /// they stream through. Each is summed in the order of the features, so its bits do not depend
    /// on which rows came with it.
    pub fn product(self, rows: &[f64], panel: &[f64], out: &mut [f64], out_stride: usize) {
        dispatch!(self.0, simd => product(simd, rows, panel, out, out_stride))
    }

    /// For the lower triangle `T`, sets `out` to `T' T input` and returns `|T input|^2`.
    /// `T` comes in bands of `LANE` rows, each band one lane wider than the last.
    #[inline]
    pub fn project(self, triangle: &[f64], input: &[f64], out: &mut [f64]) -> f64 {
        dispatch!(self.0, simd => project(simd, f64::lanes(triangle), f64::lanes(input), f64::lanes_mut(out)))
    }

    /// Sets `scaled` to `scale * values`, and adds `weight * values` to `sum`.
    #[inline]
    pub fn spread(
        self,
        values: &[f64],
        scale: f64,
        scaled: &mut [f64],
        weight: f64,
        sum: &mut [f64],
    ) {
        dispatch!(self.0, simd => {
            let outputs = f64::lanes_mut(scaled).iter_mut().zip(f64::lanes_mut(sum));
            for (values, (scaled, sum)) in f64::lanes(values).iter().zip(outputs) {
                (load(simd, values) * scale).store_array(scaled);
                load(simd, values).mul_add(weight, load(simd, sum)).store_array(sum);
            }
        })
    }

    /// Replaces `(a, b)` with `(cos a - sin b, sin a + cos b)`.
    pub fn rotate(self, a: &mut [f64], b: &mut [f64], cos: f64, sin: f64) {
        dispatch!(self.0, simd => {
            for (a, b) in f64::lanes_mut(a).iter_mut().zip(f64::lanes_mut(b)) {
                let (x, y) = (load(simd, a), load(simd, b));
                (x * cos - y * sin).store_array(a);
                (x * sin + y * cos).store_array(b);
            }
        })
    }

    /// Rounds the values to single precision.
    pub fn narrow(self, values: &[f64], out: &mut [f32]) {
        dispatch!(self.0, _simd => out.iter_mut().zip(values).for_each(|(out, &value)| *out = value as f32))
    }

    /// The largest size among the values.
    #[inline]
    pub fn peak(self, values: &[f64]) -> f64 {
        dispatch!(self.0, simd => {
            let mut peak = f64x8::splat(simd, 0.0);
            for lane in f64::lanes(values) {
                peak = peak.max(load(simd, lane).abs());
            }
            peak.reduce_max()
        })
    }

    /// Deals the values round the buckets, and raises each bucket to the largest size it is dealt.
    pub fn bucket_peaks(self, values: &[f64], buckets: &mut [f64]) {
        dispatch!(self.0, simd => {
            for round in values.chunks(buckets.len()) {
                for (bucket, lane) in f64::lanes_mut(buckets).iter_mut().zip(f64::lanes(round)) {
                    load(simd, bucket).max(load(simd, lane).abs()).store_array(bucket);
                }
            }
        })
    }

    /// Appends the indices of the values whose size is at least `least`.
    #[inline]
    pub fn find<T: Float>(self, values: &[T], least: T, found: &mut Vec<usize>) {
        dispatch!(self.0, simd => {
            let least = T::Vector::splat(simd, least);
            for (run, values) in values.chunks(64).enumerate() {
                let mut hits = 0;
                for (at, lane) in T::lanes(values).iter().enumerate() {
                    let sizes = T::Vector::from_slice(simd, lane.as_ref()).abs();
                    hits |= sizes.simd_ge(least).to_bitmask() << (at * lane.as_ref().len());
                }
                while hits != 0 {
                    found.push(run * 64 + hits.trailing_zeros() as usize);
                    hits &= hits - 1;
                }
            }
        })
    }

    /// For each line `intercept + t * slope`, the `t` in `(0, level]` where its size reaches `t`.
    /// It is 0 for a line whose intercept is no larger than `noise`.
    pub fn crossings(
        self,
        intercepts: &[f64],
        slopes: &[f64],
        level: f64,
        noise: f64,
        out: &mut [f64],
    ) {
        dispatch!(self.0, simd => {
            let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
            let lines = f64::lanes(intercepts).iter().zip(f64::lanes(slopes));
            for (out, (intercept, slope)) in f64::lanes_mut(out).iter_mut().zip(lines) {
                let intercept = load(simd, intercept);
                let closing = one - one.copysign(intercept) * load(simd, slope);
                let crossing = (intercept.abs() / closing.max(f64::MIN_POSITIVE)).min(level);
                intercept.abs().simd_gt(noise).select(crossing, zero).store_array(out);
            }
        })
    }
}

#[inline(always)]
fn subtract_rows<'a, S: Simd, T: Float + 'a, const ROWS: usize>(
    simd: S,
    out: &mut [T],
    from: Option<&[T]>,
    weights: &[T],
    row: &impl Fn(usize) -> &'a [T],
    first: usize,
) -> T::Vector<S> {
    let out = T::lanes_mut(out);
    let from = from.map(|from| &T::lanes(from)[..out.len()]);
    let mut peak = T::Vector::splat(simd, T::default());
    let mut rows: [&[T::Lane]; ROWS] = [&[]; ROWS];
    let mut factors = [peak; ROWS];
    for i in 0..ROWS {
        rows[i] = &T::lanes(row(first + i))[..out.len()];
        factors[i] = T::Vector::splat(simd, -weights[first + i]);
    }
    for at in 0..out.len() {
        let mut sum = T::Vector::from_slice(simd, from.map_or(&out[at], |from| &from[at]).as_ref());
        for i in 0..ROWS {
            sum = T::Vector::from_slice(simd, rows[i][at].as_ref()).mul_add(factors[i], sum);
        }
        sum.store_slice(out[at].as_mut());
        peak = peak.max(sum.abs());
    }
    peak
}

#[inline(always)]
fn product<S: Simd>(simd: S, rows: &[f64], panel: &[f64], out: &mut [f64], stride: usize) {
    let panel = panel.as_chunks().0;
    let len = padded(panel.len());
    let count = rows.len() / len;
    let mut done = 0;
    while done < count {
        let (rows, out) = (&rows[done * len..], &mut out[done * stride..]);
        // The tallest tile whose sums stay in the registers. A lone row takes the whole panel at
        // once, to have enough sums under way.
        done += match count - done {
            8.. if S::f64s::LEN == LANE => tile::<S, S::f64s, 8>(simd, rows, panel, out, stride),
            6.. => tile::<S, S::f64s, 6>(simd, rows, panel, out, stride),
            _ => tile::<S, f64x8<S>, 1>(simd, rows, panel, out, stride),
        };
    }
}

/// Multiplies the first `ROWS` rows by the panel, two vectors of atoms at a time.
#[inline(always)]
fn tile<S: Simd, V: SimdFloat<S, Element = f64>, const ROWS: usize>(
    simd: S,
    rows: &[f64],
    panel: &[[f64; PANEL]],
    out: &mut [f64],
    stride: usize,
) -> usize {
    let rows: [&[f64]; ROWS] = from_fn(|i| &rows[i * padded(panel.len())..][..panel.len()]);
    for strip in 0..PANEL / (2 * V::LEN) {
        let starts = [2 * strip * V::LEN, (2 * strip + 1) * V::LEN];
        let mut sums = [[V::splat(simd, 0.0); 2]; ROWS];
        for (feature, atoms) in panel.iter().enumerate() {
            let left = V::from_slice(simd, &atoms[starts[0]..][..V::LEN]);
            let right = V::from_slice(simd, &atoms[starts[1]..][..V::LEN]);
            for (sum, row) in sums.iter_mut().zip(rows) {
                let value = V::splat(simd, row[feature]);
                *sum = [left.mul_add(value, sum[0]), right.mul_add(value, sum[1])];
            }
        }
        for (i, [left, right]) in sums.into_iter().enumerate() {
            left.store_slice(&mut out[i * stride + starts[0]..][..V::LEN]);
            right.store_slice(&mut out[i * stride + starts[1]..][..V::LEN]);
        }
    }
    ROWS
}

#[inline(always)]
fn project<S: Simd>(simd: S, mut triangle: &[Lane], input: &[Lane], out: &mut [Lane]) -> f64 {
    let mut energy = 0.0;
    for width in 1..=input.len() {
        let mut rows: [&[Lane]; LANE] = [&[]; LANE];
        for row in &mut rows {
            (*row, triangle) = triangle.split_at(width);
        }
        let mut sums = [f64x8::splat(simd, 0.0); LANE];
        for (at, input) in input[..width].iter().enumerate() {
            for i in 0..LANE {
                sums[i] = load(simd, &rows[i][at]).mul_add(load(simd, input), sums[i]);
            }
        }
        for sum in &mut sums {
            let total = sum.reduce_sum();
            energy += total * total;
            *sum = f64x8::splat(simd, total);
        }
        out[width - 1] = [0.0; LANE];
        for (at, out) in out[..width].iter_mut().enumerate() {
            let mut total = load(simd, out);
            for i in 0..LANE {
                total = load(simd, &rows[i][at]).mul_add(sums[i], total);
            }
            total.store_array(out);
        }
    }
    energy
}
