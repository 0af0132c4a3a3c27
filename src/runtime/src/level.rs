//! The vector instructions in use: the best that the processor has, unless a test lowers them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;

/// An instruction set by name. `simd` is `None` for plain scalar code.
#[derive(Clone, Copy, Debug)]
pub struct VectorLevel {
    pub name: &'static str,
    pub simd: Option<Level>,
}

impl VectorLevel {
    /// The levels that this processor can run, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let best = Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", best.as_avx512().map(Level::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", best.as_avx2().map(Level::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse2", best.as_sse2().map(Level::Sse2)),
            #[cfg(target_arch = "aarch64")]
            ("neon", best.as_neon().map(Level::Neon)),
        ];
        let vector = levels.into_iter().filter(|(_, simd)| simd.is_some());
        vector.map(|(name, simd)| Self { name, simd }).chain([Self::SCALAR])
    }

    pub const SCALAR: Self = Self { name: "scalar", simd: None };
}

static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// The level for a new job. A job reads it once, because its data layout depends on it.
pub fn vector_level() -> VectorLevel {
    VectorLevel::available().nth(CHOSEN.load(Relaxed)).unwrap_or(VectorLevel::SCALAR)
}

/// Makes later jobs use the named level. False if the processor lacks it.
pub fn set_vector_level(name: &str) -> bool {
    let found = VectorLevel::available().position(|level| level.name == name);
    found.inspect(|&index| CHOSEN.store(index, Relaxed)).is_some()
}
