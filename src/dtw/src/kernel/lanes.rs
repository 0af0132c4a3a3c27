//! The few vector operations that the kernels need. A plain float is a vector of one lane.
//!
//! Everything between [`dispatch`] and these operations must be inlined, closures too, or it is
//! compiled without the wider instructions.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use fearless_simd::{Level, Select, Simd, SimdBase, SimdFloat, SimdFloatElement, SimdMask};
use warpmatch_runtime::VectorLevel;

pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Real: Real;
    /// Proof that the processor has these instructions.
    type Token: Copy;
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask>;
    const LEN: usize;

    fn token(self) -> Self::Token;
    fn splat(token: Self::Token, value: Self::Real) -> Self;
    fn load(token: Self::Token, values: &[Self::Real], at: usize) -> Self;
    fn store(self, values: &mut [Self::Real], at: usize);
    /// The minimum in one instruction, which need not handle NaN.
    fn lesser(self, other: Self) -> Self;
    /// The same for values from +0 up, which are in the order of their bits as integers.
    fn lesser_magnitude(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    fn abs(self) -> Self;
    /// The sum of the lanes, in any order.
    fn total(self) -> Self::Real;
    fn sqrt(self) -> Self;
    fn below(self, other: Self) -> Self::Mask;
    fn at_most(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn bits(mask: Self::Mask) -> u64;
    /// Moves every lane up one place, and fills the first with the last of `before`.
    fn shifted_after(self, before: Self) -> Self;
    /// Moves the lowest bits of the mantissa into the exponent.
    fn mantissa_as_exponent(self) -> Self;

    #[inline(always)]
    fn constant(token: Self::Token, value: f64) -> Self {
        Self::splat(token, Self::Real::from_f64(value))
    }

    /// An aligned run of values as whole vectors, which one bounds check can index.
    #[inline(always)]
    fn vectors(_: Self::Token, values: &[Self::Real]) -> &[Self] {
        // SAFETY: a vector is `LEN` floats and a token of no size, which the caller has shown.
        let (misaligned, vectors, _) = unsafe { values.align_to() };
        assert!(misaligned.is_empty() && size_of::<Self>() == Self::LEN * size_of::<Self::Real>());
        vectors
    }

    #[inline(always)]
    fn vectors_mut(token: Self::Token, values: &mut [Self::Real]) -> &mut [Self] {
        let len = Self::vectors(token, values).len();
        // SAFETY: `vectors` has just found this many vectors at the start, and any bits are floats.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len) }
    }
}

pub(crate) trait Real:
    Lanes<Real = Self, Token = (), Mask = bool> + SimdFloatElement + Send + Sync + 'static
{
    const ZERO: Self;
    const INFINITY: Self;
    const LARGEST: f64;
    const MANTISSA_BITS: u32;
    const EXPONENT_BIAS: u32;

    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;

    #[inline(always)]
    fn count(count: usize) -> Self {
        Self::from_f64(count as i64 as f64)
    }
}

macro_rules! scalar {
    ($real:ident) => {
        impl Real for $real {
            const ZERO: Self = 0.0;
            const INFINITY: Self = $real::INFINITY;
            const LARGEST: f64 = $real::MAX as f64;
            const MANTISSA_BITS: u32 = $real::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: u32 = $real::MAX_EXP as u32 - 1;

            inlined! {
                fn from_f64(value: f64) -> Self { value as Self }
                fn to_f64(self) -> f64 { self as f64 }
            }
        }

        impl Lanes for $real {
            type Real = Self;
            type Token = ();
            type Mask = bool;
            const LEN: usize = 1;

            inlined! {
                fn token(self) {}
                fn splat((): (), value: Self) -> Self { value }
                fn load((): (), values: &[Self], at: usize) -> Self { values[at] }
                fn store(self, values: &mut [Self], at: usize) { values[at] = self }
                fn lesser(self, other: Self) -> Self { if self < other { self } else { other } }
                fn lesser_magnitude(self, other: Self) -> Self { self.lesser(other) }
                fn greater(self, other: Self) -> Self { if self > other { self } else { other } }
                fn abs(self) -> Self { $real::abs(self) }
                fn total(self) -> Self { self }
                fn sqrt(self) -> Self { $real::sqrt(self) }
                fn below(self, other: Self) -> bool { self < other }
                fn at_most(self, other: Self) -> bool { self <= other }
                fn equals(self, other: Self) -> bool { self == other }
                fn select(mask: bool, yes: Self, no: Self) -> Self { if mask { yes } else { no } }
                fn bits(mask: bool) -> u64 { mask.into() }
                fn shifted_after(self, before: Self) -> Self { before }
                fn mantissa_as_exponent(self) -> Self { Self::from_bits(self.to_bits() << Self::MANTISSA_BITS) }
            }
        }
    };
}

macro_rules! inlined {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

scalar!(f64);
scalar!(f32);

/// The processor's own width of vector.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Vector<S, F>(F, PhantomData<S>);

#[inline(always)]
fn vector<S, F>(native: F) -> Vector<S, F> {
    Vector(native, PhantomData)
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd, F: SimdFloat<S>> $name for Vector<S, F> {
            type Output = Self;
            inlined! { fn $method(self, other: Self) -> Self { vector(self.0.$method(other.0)) } }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, T: Real, F: SimdFloat<S, Element = T>> Lanes for Vector<S, F> {
    type Real = T;
    type Token = S;
    type Mask = F::Mask;
    const LEN: usize = F::LEN;

    inlined! {
        fn token(self) -> S { self.0.token() }
        fn splat(token: S, value: T) -> Self { vector(F::splat(token, value)) }
        fn load(token: S, values: &[T], at: usize) -> Self { vector(F::from_slice(token, &values[at..at + F::LEN])) }
        fn store(self, values: &mut [T], at: usize) { self.0.store_slice(&mut values[at..at + F::LEN]) }
        fn lesser(self, other: Self) -> Self { vector(self.0.min(other.0)) }
        fn lesser_magnitude(self, other: Self) -> Self {
            // Only AVX-512 has a 64-bit integer minimum. It relieves the floating-point adders.
            if size_of::<F>() < 64 {
                return self.lesser(other);
            }
            vector(F::from_bits(self.0.to_bits().min(other.0.to_bits())))
        }
        fn greater(self, other: Self) -> Self { vector(self.0.max(other.0)) }
        fn abs(self) -> Self { vector(self.0.abs()) }
        fn total(self) -> T { self.0.reduce_sum() }
        fn sqrt(self) -> Self { vector(self.0.sqrt()) }
        fn below(self, other: Self) -> F::Mask { self.0.simd_lt(other.0) }
        fn at_most(self, other: Self) -> F::Mask { self.0.simd_le(other.0) }
        fn equals(self, other: Self) -> F::Mask { self.0.simd_eq(other.0) }
        fn select(mask: F::Mask, yes: Self, no: Self) -> Self { vector(mask.select(yes.0, no.0)) }
        fn bits(mask: F::Mask) -> u64 { mask.to_bitmask() }
        fn mantissa_as_exponent(self) -> Self { vector(F::from_bits(self.0.to_bits() << T::MANTISSA_BITS)) }
        fn shifted_after(self, before: Self) -> Self {
            vector(match F::LEN {
                2 => before.0.slide::<1>(self.0),
                4 => before.0.slide::<3>(self.0),
                8 => before.0.slide::<7>(self.0),
                _ => before.0.slide::<15>(self.0),
            })
        }
    }
}

/// Work that can run at any vector width.
pub(crate) trait Kernel<T> {
    type Output;

    fn run<V: Lanes<Real = T>>(self, token: V::Token) -> Self::Output;
}

#[inline]
pub(crate) fn dispatch<T: Real, K: Kernel<T>>(level: VectorLevel, kernel: K) -> K::Output {
    #[inline(never)]
    fn with<S: Simd, T: Real, K: Kernel<T>>(simd: S, kernel: K) -> K::Output {
        simd.vectorize(
            #[inline(always)]
            || kernel.run::<Vector<S, T::Native<S>>>(simd),
        )
    }
    #[inline(never)]
    fn scalar<T: Real, K: Kernel<T>>(kernel: K) -> K::Output {
        kernel.run::<T>(())
    }
    match level.simd {
        #[cfg(target_arch = "x86_64")]
        Some(Level::Avx512(simd)) => with(simd, kernel),
        #[cfg(target_arch = "x86_64")]
        Some(Level::Avx2(simd)) => with(simd, kernel),
        #[cfg(target_arch = "x86_64")]
        Some(Level::Sse2(simd)) => with(simd, kernel),
        #[cfg(target_arch = "aarch64")]
        Some(Level::Neon(simd)) => with(simd, kernel),
        _ => scalar(kernel),
    }
}

pub(crate) fn lane_count<T: Real>(level: VectorLevel) -> usize {
    struct Count;
    impl<T> Kernel<T> for Count {
        type Output = usize;

        fn run<V: Lanes<Real = T>>(self, _: V::Token) -> usize {
            V::LEN
        }
    }
    dispatch::<T, _>(level, Count)
}
