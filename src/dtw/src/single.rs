//! Single precision. Its few digits and narrow range are spent where the data are: the series are
//! centred and scaled by a power of two while they are still `f64`.

use crate::collection::Collection;
use crate::error::{Error, Flaw, Result};
use crate::measure::{Cost, Measure};
use crate::prepare::exact_scale;

/// Columns and path lengths must be exact in `f32`.
const LONGEST: usize = 8_000_000;
/// The largest value after scaling. Sums of its squares fit, with room to spare at both ends.
const TOP: f64 = (1u64 << 36) as f64;
const SAMPLE: usize = 1024;

pub(crate) struct Narrowing {
    centres: Vec<f64>,
    scale: f64,
    /// The measure that gives the narrowed series their true distances.
    pub measure: Measure,
}

impl Narrowing {
    pub fn new(measure: &Measure, sets: &[&Collection]) -> Result<Self> {
        let all = || sets.iter().flat_map(|set| set.iter());
        if let Some(series) = all().find(|series| series.len > LONGEST) {
            let flaw = Flaw::TooLong { found: series.len, limit: LONGEST };
            return Err(Error::BadSeries {
                series: "with precision=\"single\", a series".into(),
                flaw,
            });
        }
        let stride = sets.iter().map(|set| set.points()).sum::<usize>().div_ceil(SAMPLE).max(1);
        let values = |channel| all().flat_map(move |series| series.channel(channel));
        // A median, because one outlier would drag a mean away from everything else.
        let median = |channel| {
            let mut sample: Vec<f64> = values(channel).step_by(stride).copied().collect();
            let middle = sample.len() / 2;
            *sample.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let centres: Vec<f64> = (0..sets[0].channels()).map(median).collect();
        let degree = if measure.cost == Cost::SquaredEuclidean { 2 } else { 1 };
        let charges =
            measure.penalty.max(measure.soft.unwrap_or(0.0)).powf(1.0 / f64::from(degree));
        let spreads = centres.iter().enumerate().map(|(channel, centre)| {
            values(channel).fold(0.0, |most, value| {
                if (value - centre).abs() > most { (value - centre).abs() } else { most }
            })
        });
        let scale = exact_scale(spreads.fold(charges.max(1e-140), f64::max)) * TOP;
        Ok(Self {
            centres,
            scale,
            measure: Measure { unit: measure.unit / scale.powi(degree), ..measure.clone() },
        })
    }

    pub fn apply(&self, set: &Collection) -> Result<Collection<f32>> {
        set.narrow(|channel, value| ((value - self.centres[channel]) * self.scale) as f32)
    }
}
