//! What every long computation needs: threads, a way to stop, progress, and memory that may be
//! refused. This is the only crate that knows about rayon.

mod crew;
mod job;
mod level;
mod memory;
mod pool;

pub use job::{Job, Pulse, Watcher};
pub use level::{VectorLevel, set_vector_level, vector_level};
pub use memory::{Aligned, collected, filled, require_memory, reserve, zeros};
pub use pool::thread_count;

/// Why a job ended early.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the job was cancelled")]
    Cancelled,
    #[error("the job did not finish within its timeout")]
    TimedOut,
    #[error("this needs {bytes} bytes ({:.1} GB) of memory, which is not available", *bytes as f64 / 1e9)]
    OutOfMemory { bytes: u128 },
}
