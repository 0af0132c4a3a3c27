use std::fmt;

use warpmatch_runtime::Stop;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Stop(#[from] Stop),
    #[error("{series} {flaw}")]
    BadSeries { series: String, flaw: Flaw },
    #[error("no warping path joins series of lengths {n} and {m}: {remedy}")]
    NoPath { n: usize, m: usize, remedy: String },
    #[error("the distance overflows; scale the costs, the weights or the penalty down")]
    Overflow,
    #[error("{0}")]
    Invalid(String),
}

/// What is wrong with one series.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("is empty")]
    Empty,
    #[error("has a missing value (NaN) at {0}; pass missing=\"drop\" or missing=\"interpolate\"")]
    Missing(Position),
    #[error("has only missing values (NaN)")]
    AllMissing,
    #[error("has an infinite value at {0}")]
    Infinite(Position),
    #[error("has a value beyond ±1e140 at {0}, where costs could overflow; scale the data down")]
    TooLarge(Position),
    #[error(
        "has {found} channels where {expected} are expected (for (channels, time) series, pass time_axis=1)"
    )]
    Channels { found: usize, expected: usize },
    #[error("has {0} points, and derivative=True needs at least 3")]
    TooShort(usize),
    #[error("has {found} points, above the limit of {limit}")]
    TooLong { found: usize, limit: usize },
}

impl Flaw {
    /// The same flaw, if the points that were checked began this far into their series.
    pub(crate) fn later_by(mut self, points: usize) -> Self {
        if let Self::Missing(at) | Self::Infinite(at) | Self::TooLarge(at) = &mut self {
            at.time += points;
        }
        self
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Position {
    pub time: usize,
    pub channel: Option<usize>,
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "position {}", self.time)?;
        self.channel.map_or(Ok(()), |channel| write!(out, ", channel {channel}"))
    }
}
