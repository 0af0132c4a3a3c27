//! One round of DTW barycenter averaging (Petitjean, Ketterlin and Gançarski).

use std::sync::OnceLock;

use warpmatch_runtime::{Job, filled, vector_level};

use crate::collection::{Collection, Series};
use crate::error::Result;
use crate::measure::Measure;
use crate::pair::{Share, between};

/// The series are added up in this many fixed groups, so that no sum depends on the threads.
const GROUPS: usize = 64;

/// What was matched with each point of the centre, one channel after another.
struct Matched {
    sums: Vec<f64>,
    weights: Vec<f64>,
    cost: f64,
}

impl Matched {
    fn new(values: usize) -> Result<Self> {
        Ok(Self { sums: filled(0.0, values)?, weights: filled(0.0, values)?, cost: 0.0 })
    }
}

/// Moves each point of `centre` to the mean of the points that the members match with it. Returns
/// the new centre's values, and the old centre's total cost. The measure must take no root.
pub fn improve_centre(
    measure: &Measure,
    centre: Series<'_>,
    series: &Collection,
    members: &[usize],
    job: &Job<'_>,
) -> Result<(Vec<f64>, f64)> {
    let (m, level) = (centre.len, vector_level());
    let values = m * centre.channels;
    let groups: Vec<_> = members
        .chunks(members.len().div_ceil(GROUPS).max(4))
        .map(|group| (group, OnceLock::new()))
        .collect();
    let effort = measure
        .effort(series.mean_length(), m, centre.channels)
        .saturating_mul(4 * members.len() as u64);
    job.expect(members.len() as u64);
    job.for_each(
        groups.len(),
        effort,
        || Ok(job.pulse()),
        |pulse, index| {
            let (group, result) = &groups[index];
            let mut matched = Matched::new(values)?;
            for x in group.iter().map(|&member| series.get(member)) {
                for (part, (x, y)) in
                    x.parts(measure.independent).zip(centre.parts(measure.independent)).enumerate()
                {
                    let alignment = between(measure, level, x, y)
                        .align_with(job, Share::among(groups.len()))?;
                    matched.cost += alignment.distance;
                    for [i, j] in alignment.path {
                        let weight = measure.phase_weight.map_or(1.0, |steepness| {
                            Measure::weight(steepness, i.abs_diff(j), x.len, m)
                        });
                        for channel in 0..x.channels {
                            // Differences keep a large offset out of the sums.
                            let at = (part + channel) * m + j;
                            matched.sums[at] +=
                                weight * (x.channel(channel)[i] - centre.values[at]);
                            matched.weights[at] += weight;
                        }
                    }
                }
                pulse.beat(effort / members.len() as u64)?;
                job.advance(1);
            }
            result.get_or_init(|| matched);
            Ok::<_, crate::Error>(())
        },
    )?;

    let mut all = Matched::new(values)?;
    for matched in groups.iter().filter_map(|(_, result)| result.get()) {
        all.cost += matched.cost;
        all.sums.iter_mut().zip(&matched.sums).for_each(|(all, sum)| *all += sum);
        all.weights.iter_mut().zip(&matched.weights).for_each(|(all, weight)| *all += weight);
    }
    for ((sum, &weight), old) in all.sums.iter_mut().zip(&all.weights).zip(centre.values) {
        *sum = old + if weight > 0.0 { *sum / weight } else { 0.0 };
    }
    Ok((all.sums, all.cost))
}
