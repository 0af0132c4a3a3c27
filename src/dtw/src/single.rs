//! Single precision. Its few digits and narrow range are spent where the data are: the series are
//! centred and scaled by a power of two while they are still `f64`. A distance so small that the
//! rounding of the values could spoil it is computed again in double precision.

use warpmatch_runtime::{Job, VectorLevel, collected};

use crate::batch::{Batch, Block, MOST_LANES};
use crate::collection::{Collection, Series};
use crate::error::Result;
use crate::measure::{Cost, End, Measure};
use crate::prepare::exact_scale;
use crate::tiles::Store;

/// Longer sums lose too many digits.
const LONGEST: usize = 1 << 14;
/// The largest value after scaling. Sums of its squares fit, with room to spare at both ends.
const TOP: f64 = (1u64 << 36) as f64;
/// After scaling, the squares of differences much below this underflow.
const BOTTOM: f64 = 1.0 / TOP;
/// A difference below this share of a value keeps fewer than four digits.
const RESOLUTION: f64 = 1e4 * f32::EPSILON as f64;
const SAMPLE: usize = 1024;

pub(crate) struct Narrowing<'a> {
    centres: Vec<f64>,
    scale: f64,
    longest: usize,
    exact: &'a Measure,
    /// The measure that gives the narrowed series their true distances.
    pub measure: Measure,
}

impl<'a> Narrowing<'a> {
    /// Rounding can change a path's length, and extreme weights leave the range of `f32`.
    pub fn suits(measure: &Measure, sets: &[&Collection]) -> bool {
        let mut cells = measure.steps().moves.iter().flat_map(|step| &step.cells);
        sets.iter().all(|set| set.length_range().1 <= LONGEST)
            && !measure.counts_steps()
            && measure.phase_weight.is_none()
            && cells.all(|cell| cell.2 == 0.0 || (0.1..=10.0).contains(&cell.2))
    }

    pub fn new(exact: &'a Measure, sets: &[&Collection]) -> Self {
        let all = || sets.iter().flat_map(|set| set.iter());
        let stride = sets.iter().map(|set| set.points()).sum::<usize>().div_ceil(SAMPLE).max(1);
        // A median, because one outlier would drag a mean away from everything else.
        let median = |channel| {
            let values = all().flat_map(|series| series.channel(channel));
            let mut sample: Vec<f64> = values.step_by(stride).copied().collect();
            let middle = sample.len() / 2;
            *sample.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let centres: Vec<f64> = (0..sets[0].channels()).map(median).collect();
        let degree = degree(exact);
        let charges = exact.penalty.max(exact.soft.unwrap_or(0.0)).powf(1.0 / f64::from(degree));
        let sizes = all().map(|series| size(series, &centres));
        let scale = exact_scale(sizes.fold(charges.max(1e-140), f64::max)) * TOP;
        let measure = Measure { unit: exact.unit / scale.powi(degree), ..exact.clone() };
        let longest = all().map(|series| series.len).max().unwrap_or(0);
        Self { centres, scale, longest, exact, measure }
    }

    pub fn apply(&self, set: &'a Collection) -> Result<(Collection<f32>, Original<'a>)> {
        let narrowed =
            set.narrow(|channel, value| ((value - self.centres[channel]) * self.scale) as f32)?;
        let floors = collected(set.iter().map(|series| self.floor(series)))?;
        Ok((narrowed, Original { measure: self.exact, series: set, floors }))
    }

    /// The least distance from a series, to one no larger, that rounding cannot spoil.
    fn floor(&self, series: Series<'_>) -> f64 {
        let measure = self.exact;
        let difference = (RESOLUTION * size(series, &self.centres)).max(BOTTOM / self.scale);
        let cell = difference.powi(degree(measure)) + RESOLUTION * measure.soft.unwrap_or(0.0);
        let (n, m) = (series.len, self.longest);
        let end = End { column: m - 1, sum: cell * ((n + m) * series.channels) as f64, steps: 1.0 };
        measure.distance(end, n, m, f64::INFINITY).unwrap_or(f64::INFINITY)
    }
}

fn degree(measure: &Measure) -> i32 {
    if measure.cost == Cost::SquaredEuclidean { 2 } else { 1 }
}

/// How far a series strays from the centres.
fn size(series: Series<'_>, centres: &[f64]) -> f64 {
    let of_channel = |(channel, centre): (usize, &f64)| {
        let offsets = series.channel(channel).iter().map(|value| (value - centre).abs());
        // Magnitudes are ordered as their bits are, and a maximum of integers vectorises.
        offsets.map(f64::to_bits).max().unwrap_or(0)
    };
    f64::from_bits(centres.iter().enumerate().map(of_channel).max().unwrap_or(0))
}

/// A collection as it was before narrowing.
pub(crate) struct Original<'a> {
    measure: &'a Measure,
    series: &'a Collection,
    floors: Vec<f64>,
}

/// One thread's scratch space for computing doubtful distances again.
pub(crate) struct Mender<'a> {
    xs: &'a Original<'a>,
    ys: &'a Original<'a>,
    batch: Batch<'a, f64>,
    block: Block<f64>,
}

impl<'a> Mender<'a> {
    pub fn new(
        (xs, ys): (&'a Original<'a>, &'a Original<'a>),
        level: VectorLevel,
        job: &'a Job<'a>,
    ) -> Self {
        Self { xs, ys, batch: Batch::new(xs.measure, level, job.pulse()), block: Block::default() }
    }

    /// Stores the true distances from `i` to those of `js` whose `distances` are in doubt.
    pub fn mend(
        &mut self,
        i: usize,
        js: &[usize],
        distances: &[f64],
        store: Store<'_>,
    ) -> Result<()> {
        let Self { xs, ys, batch, block } = self;
        let (limit, mut doubtful, mut count) = (xs.measure.max_distance, [0; MOST_LANES], 0);
        for (&j, distance) in js.iter().zip(distances) {
            doubtful[count] = j;
            count += usize::from(distance.min(limit).abs() < xs.floors[i].max(ys.floors[j]));
        }
        doubtful[..count].chunks(batch.lanes).try_for_each(|js| {
            block.pack(batch.lanes, js.len(), |lane| ys.series.get(js[lane]))?;
            store(i, js, batch.distances(xs.series.get(i), block, limit)?)
        })
    }
}
