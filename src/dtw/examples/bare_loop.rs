//! The yardstick for matrices: the inner loop and nothing else, on data that stay in the cache.
//!
//! It prints one sum of squares, for the benchmark to check, and the best seconds for each pair.

use std::hint::black_box;
use std::time::Instant;

use fearless_simd::{Level, dispatch, prelude::*};

const N: usize = 144;
const ROWS: usize = 4;
const REPEATS: usize = 200;

#[inline(always)]
fn table<S: Simd>(simd: S, x: &[f64; N], y: &[S::f64s; N]) -> f64 {
    let far = S::f64s::splat(simd, f64::INFINITY);
    let (mut row, mut start) = ([far; N], S::f64s::splat(simd, 0.0));
    for points in x.as_chunks::<ROWS>().0 {
        let (mut corner, mut edge) = (std::mem::replace(&mut start, far), [far; ROWS]);
        for (cell, &y) in row.iter_mut().zip(y) {
            let (mut up, mut diagonal) = (*cell, std::mem::replace(&mut corner, *cell));
            for (left, &x) in edge.iter_mut().zip(points) {
                let early = diagonal.min(up);
                let least = match S::f64s::LEN {
                    8 => S::f64s::from_bits(early.to_bits().min(left.to_bits())),
                    _ => early.min(*left),
                };
                up = (y - x) * (y - x) + least;
                diagonal = std::mem::replace(left, up);
            }
            *cell = up;
        }
    }
    black_box(row[N - 1])[0]
}

#[inline(always)]
fn time<S: Simd>(simd: S) {
    let x = std::array::from_fn(|i| (i * 7 % 13) as f64);
    let y = std::array::from_fn(|j| S::f64s::splat(simd, (j * 5 % 11) as f64));
    let (mut sum, mut best) = (0.0, f64::INFINITY);
    for _ in 0..500 {
        let start = Instant::now();
        for _ in 0..REPEATS {
            sum = table(simd, black_box(&x), black_box(&y));
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{sum} {}", best / (REPEATS * S::f64s::LEN) as f64);
}

fn main() {
    dispatch!(Level::new(), simd => time(simd));
}
