//! The best matches of a query in a long recording that do not overlap.
//!
//! Matches are taken greedily: the best of all, then the best that overlaps none taken, and so on.
//! The recording is read a chunk at a time and never copied whole.

mod elastic;
mod norms;
mod sliding;
mod taken;

use std::cmp::Ordering;
use std::ops::Range;

use ndarray::ArrayViewMut2;
use warpmatch_runtime::{Job, filled, vector_level};

use crate::collection::Series;
use crate::error::{Error, Result};
use crate::measure::Measure;
use crate::prepare::Preparation;

/// Copies points of the recording, from this one on, into a `(time, channels)` array.
pub type Read<'a> = &'a (dyn Fn(usize, ArrayViewMut2<'_, f64>) + Sync);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    pub distance: f64,
    pub start: usize,
    pub stop: usize,
}

impl Eq for Match {}

/// Nearest first; then the one that ends first.
impl Ord for Match {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance
            .total_cmp(&other.distance)
            .then(self.stop.cmp(&other.stop))
            .then(other.start.cmp(&self.start))
    }
}

impl PartialOrd for Match {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub struct Search<'a> {
    pub measure: &'a Measure,
    /// Already prepared.
    pub query: Series<'a>,
    pub read: Read<'a>,
    /// The points in the recording.
    pub len: usize,
    /// The most matches wanted.
    pub k: usize,
}

impl Search<'_> {
    /// With both ends open a match may have any length; otherwise it has the query's.
    pub fn run(&self, job: &Job<'_>) -> Result<Vec<Match>> {
        let search = if self.measure.open_begin { elastic::search } else { sliding::search };
        search(self, vector_level(), job)
    }

    /// The points in the query before it was prepared.
    fn query_points(&self) -> usize {
        self.query.len + 2 * usize::from(self.measure.preparation.derivative)
    }

    /// A checked copy of some of the recording, in `buffer`.
    fn chunk<'b>(
        &self,
        points: Range<usize>,
        preparation: &Preparation,
        buffer: &'b mut Vec<f64>,
    ) -> Result<Series<'b>> {
        let (len, channels) = (points.len(), self.query.channels);
        if buffer.len() < len * channels {
            *buffer = filled(0.0, len * channels)?;
        }
        let values = &mut buffer[..len * channels];
        let by_channel =
            ArrayViewMut2::from_shape((channels, len), values).expect("it was cut to size");
        (self.read)(points.start, by_channel.reversed_axes());
        let flawed = |flaw: crate::error::Flaw| Error::BadSeries {
            series: "series".into(),
            flaw: flaw.later_by(points.start),
        };
        let len = preparation.apply(&mut buffer[..len * channels], len).map_err(flawed)?;
        Ok(Series::new(&buffer[..len * channels], channels))
    }
}
