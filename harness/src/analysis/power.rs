//! The gate's error rates on a runner, from replaying its samples of unchanged code.

use super::limits::Limits;
use super::statistics::{estimate_change, get_relative_error, summarize_mean};
use super::stopping_rule::{Batch, StoppingRule};
use super::time_test::{MIN_DRIFT, TimeTest};
use super::timing_data::TimingData;
use crate::schema::{Outcome, Sides, TimeMetric};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use std::ops::Range;

/// The share of replays that must pass, or detect the slowdown.
const REQUIRED_SHARE: f64 = 0.95;
/// Tolerances and slowdowns are searched for in this range.
const SEARCH_RANGE: Range<f64> = 0.0005..4.0;

/// The gate's results on one case in one mode.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Power {
    pub trials: usize,
    pub false_alarms: usize,
    pub inconclusive: usize,
    /// The smallest tolerance at which unchanged code passes 19 times in 20.
    #[serde(rename = "holds")]
    pub min_tolerance: Option<f64>,
    /// The smallest slowdown that is detected 19 times in 20, at the case's tolerance.
    #[serde(rename = "detects")]
    pub min_slowdown: Option<f64>,
}

/// Replays the stopping rule from each of `batches`, over up to half of them. Both sides of each batch
/// ran the same code.
pub fn estimate_power(batches: &[Batch], test: &TimeTest, timeout_seconds: f64) -> Power {
    let trials = batches.len();
    let count_outcomes = |test: &TimeTest, slowdown: f64, expected: &[Outcome]| {
        let get_outcome = |start| {
            let sequence = batches.iter().cycle().skip(start).take(1 + trials / 2);
            replay_batches(sequence, test, timeout_seconds, slowdown)
        };
        (0..trials).into_par_iter().filter(|&start| expected.contains(&get_outcome(start))).count()
    };
    let is_enough = |count: usize| count as f64 >= REQUIRED_SHARE * trials as f64;
    let passes_at = |tolerance: f64| {
        let hitch_tolerance =
            test.limits.hitch_tolerance * tolerance / test.limits.tolerance.max(SEARCH_RANGE.start);
        let limits = Limits {
            tolerance,
            hitch_tolerance: hitch_tolerance.max(tolerance),
            ..test.limits.clone()
        };
        is_enough(count_outcomes(
            &TimeTest { limits, ..*test },
            0.0,
            &[Outcome::Pass, Outcome::Improved],
        ))
    };
    Power {
        trials,
        false_alarms: count_outcomes(test, 0.0, &[Outcome::Regressed]),
        inconclusive: count_outcomes(test, 0.0, &[Outcome::Inconclusive]),
        min_tolerance: find_minimum(passes_at),
        min_slowdown: find_minimum(|slowdown| {
            is_enough(count_outcomes(test, slowdown, &[Outcome::Regressed]))
        }),
    }
}

/// The first of `batches` is the stored baseline, unless the test is paired.
fn replay_batches<'a>(
    mut batches: impl Iterator<Item = &'a Batch>,
    test: &TimeTest,
    timeout_seconds: f64,
    slowdown: f64,
) -> Outcome {
    let stored =
        batches.next().filter(|_| !test.is_paired).map(|batch| batch.data.baseline.clone());
    let mut rule =
        StoppingRule::new(Some(test.clone()), stored.unwrap_or_default(), timeout_seconds);
    while let Some(batch) = batches.next().filter(|_| !rule.is_finished()) {
        let baseline =
            if test.is_paired { batch.data.baseline.clone() } else { TimingData::default() };
        let candidate = apply_slowdown(batch.data.candidate.clone(), slowdown);
        rule.add_samples(Batch { data: Sides { baseline, candidate }, ..*batch });
    }
    let Some(analysis) = rule.get_analysis() else { return Outcome::Inconclusive };
    let has_regressed = analysis.comparisons.iter().any(|c| c.outcome == Outcome::Regressed);
    if has_regressed { Outcome::Regressed } else { analysis.outcome }
}

fn apply_slowdown(mut data: TimingData, slowdown: f64) -> TimingData {
    for (_, samples) in data.metrics.iter_mut().filter(|(metric, _)| **metric != TimeMetric::Cpu) {
        let raw = samples.raw.iter_mut().flatten().map(|sample| &mut sample.1);
        samples.medians.iter_mut().flatten().chain(raw).for_each(|ms| *ms *= 1.0 + slowdown);
    }
    data.stage_ms.values_mut().flatten().for_each(|ms| *ms *= 1.0 + slowdown);
    data
}

/// The smallest value in [`SEARCH_RANGE`] that `is_enough`, to within about 2%.
fn find_minimum(is_enough: impl Fn(f64) -> bool) -> Option<f64> {
    let Range { start: mut low, end: mut high } = SEARCH_RANGE;
    is_enough(high).then(|| {
        while high > low * 1.02 {
            let middle = (low * high).sqrt();
            *if is_enough(middle) { &mut high } else { &mut low } = middle;
        }
        high
    })
}

/// Three standard deviations of the difference between two runs, beyond the variation of their processes.
pub fn estimate_drift(batches: &[Batch]) -> f64 {
    let get_excess_variance = |pair: Sides<&Batch>| {
        let times = pair.map(|batch| batch.data.candidate.get_frame_times());
        let errors = times.filter_map(get_relative_error)?;
        let difference = estimate_change(times, false, summarize_mean)?[0].value;
        Some(difference.powi(2) - errors.baseline.powi(2) - errors.candidate.powi(2))
    };
    let pairs = batches.iter().enumerate().flat_map(|(index, baseline)| {
        batches[..index].iter().map(move |candidate| Sides { baseline, candidate })
    });
    let excesses: Vec<f64> = pairs.filter_map(get_excess_variance).collect();
    let variance = excesses.iter().sum::<f64>() / excesses.len().max(1) as f64;
    (3.0 * variance.max(0.0).sqrt()).max(MIN_DRIFT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::simulations::{build_data, build_test};

    /// Ten batches, in which processes and whole batches lie within these distances of 1 ms.
    fn build_batches(process_noise: f64, batch_noise: f64) -> Vec<Batch> {
        let mut random = fastrand::Rng::with_seed(3);
        let mut draw_offset = |distance: f64| distance * (2.0 * random.f64() - 1.0);
        let build_batch = |_| {
            let level = 1.0 + draw_offset(batch_noise);
            let data = Sides::<()>::default().map(|()| {
                build_data((0..4).map(|_| vec![level + draw_offset(process_noise); 3]).collect())
            });
            Batch { data, seconds: 1.0, is_disturbed: false }
        };
        (0..10).map(build_batch).collect()
    }

    #[test]
    fn a_noisier_runner_needs_a_larger_tolerance_and_slowdown() {
        let [quiet, noisy] = [0.001, 0.1]
            .map(|noise| estimate_power(&build_batches(noise, 0.0), &build_test(0.02), 3.0));
        assert_eq!((quiet.false_alarms, quiet.inconclusive, noisy.false_alarms), (0, 0, 0));
        assert!(
            quiet.min_tolerance.unwrap() < 0.005
                && (0.02..0.025).contains(&quiet.min_slowdown.unwrap())
        );
        assert!(
            noisy.inconclusive > 5
                && noisy.min_tolerance > Some(0.05)
                && noisy.min_slowdown > Some(0.1)
        );
    }

    #[test]
    fn drift_is_separated_from_the_variation_of_processes() {
        assert_eq!(estimate_drift(&build_batches(0.002, 0.0)), MIN_DRIFT);
        let drifting = build_batches(0.002, 0.05);
        let count_alarms = |drift| {
            estimate_power(
                &drifting,
                &TimeTest { drift, is_paired: false, ..build_test(0.02) },
                3.0,
            )
            .false_alarms
        };
        assert!(count_alarms(MIN_DRIFT) > 0 && count_alarms(estimate_drift(&drifting)) == 0);
    }
}
