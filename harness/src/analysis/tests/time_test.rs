//! The outcome of single analyses.

use crate::analysis::simulations::{build_data, build_test};
use crate::analysis::time_test::{InconclusiveReason, InterimAnalysis, TimeAnalysis, TimeTest};
use crate::analysis::timing_data::TimingData;
use crate::schema::{Outcome, Sides, TimeMetric};

const FIRST: InterimAnalysis = InterimAnalysis::Next { number: 1, new_count: 3 };
const SECOND: InterimAnalysis = InterimAnalysis::Next { number: 2, new_count: 3 };

fn build_side(slowdowns: &[f64], control_ms: f64) -> TimingData {
    let data = build_data(slowdowns.iter().map(|slowdown| vec![1.0 + slowdown; 4]).collect());
    TimingData { control_ms: [(TimeMetric::Frame, vec![control_ms])].into(), ..data }
}

fn analyze_paired(test: &TimeTest, slowdowns: &[f64], interim: InterimAnalysis) -> TimeAnalysis {
    let (baseline, candidate) =
        (&build_side(&vec![0.0; slowdowns.len()], 1.0), &build_side(slowdowns, 1.0));
    test.analyze(Sides { baseline, candidate }, interim).unwrap()
}

/// Against an exact baseline, on a machine whose control workload slowed by `control_change`.
fn analyze_stored(tolerance: f64, control_change: f64, slowdowns: &[f64]) -> TimeAnalysis {
    let (baseline, candidate) =
        (&build_side(&[0.0; 200], 1.0), &build_side(slowdowns, 1.0 + control_change));
    TimeTest { is_paired: false, ..build_test(tolerance) }
        .analyze(Sides { baseline, candidate }, SECOND)
        .unwrap()
}

#[test]
fn a_failure_needs_new_samples() {
    let (test, unconfirmed) = (build_test(0.02), Some(InconclusiveReason::Unconfirmed));
    assert_eq!(analyze_paired(&test, &[0.5; 3], FIRST).inconclusive_reason, unconfirmed);
    assert_eq!(analyze_paired(&test, &[0.5; 6], SECOND).outcome, Outcome::Regressed);
    let (faded, tenth) = (
        [vec![0.5; 27], vec![0.0; 3]].concat(),
        InterimAnalysis::Next { number: 10, new_count: 3 },
    );
    assert_eq!(analyze_paired(&test, &faded, tenth).inconclusive_reason, unconfirmed);
}

#[test]
fn clear_samples_pass_at_the_first_analysis() {
    let test = TimeTest { case_count: 100, ..build_test(0.02) };
    assert_eq!(analyze_paired(&test, &[0.001, -0.001, 0.0], FIRST).outcome, Outcome::Pass);
    assert_eq!(analyze_paired(&test, &[-0.101, -0.1, -0.099], FIRST).outcome, Outcome::Improved);
}

#[test]
fn a_noisy_runner_is_given_a_tolerance_at_which_it_passes() {
    let noise = [0.03, -0.04, 0.02, -0.01, 0.05, -0.03];
    let analysis = analyze_paired(&build_test(0.02), &noise, SECOND);
    assert_eq!(analysis.inconclusive_reason, Some(InconclusiveReason::Noise));
    assert_eq!(
        analyze_paired(&build_test(analysis.required_tolerance), &noise, SECOND).outcome,
        Outcome::Pass
    );
}

#[test]
fn sampling_cannot_compensate_for_an_imprecise_baseline() {
    let is_limited = |pair_count| {
        let [baseline, candidate] =
            &[2, pair_count].map(|count| build_side(&[0.01, -0.01].repeat(count), 1.0));
        let test = TimeTest { is_paired: false, ..build_test(0.005) };
        test.analyze(Sides { baseline, candidate }, SECOND).unwrap().is_limited_by_baseline
    };
    assert_eq!([4, 8].map(is_limited), [false, true]);
}

#[test]
fn processor_time_ignores_a_busy_machine_but_hides_no_loss_of_parallelism() {
    let analyze = |processor: [f64; 6], elapsed: [f64; 6]| {
        let [baseline, candidate] =
            &[[[0.0; 6]; 2], [processor, elapsed]].map(|[processor, elapsed]| {
                let (mut data, mut processor) =
                    (build_side(&elapsed, 1.0), build_side(&processor, 1.0));
                data.metrics.insert(
                    TimeMetric::Processor,
                    processor.metrics.remove(&TimeMetric::Frame).unwrap(),
                );
                data
            });
        let analysis = build_test(0.1).analyze(Sides { baseline, candidate }, SECOND).unwrap();
        (analysis.outcome, analysis.metric)
    };
    let busy = [0.9, -0.4, 0.4, 0.0, -0.3, 0.6];
    assert_eq!(analyze([0.0; 6], busy), (Outcome::Pass, TimeMetric::Processor));
    assert_eq!(analyze([0.25; 6], busy), (Outcome::Regressed, TimeMetric::Processor));
    assert_eq!(analyze([0.0; 6], [0.8; 6]), (Outcome::Regressed, TimeMetric::Frame));
    assert_eq!(analyze([-1.0; 6], [0.0; 6]), (Outcome::Pass, TimeMetric::Frame));
}

#[test]
fn a_change_of_machine_speed_is_neither_blamed_nor_credited() {
    let machine = Some(InconclusiveReason::Machine);
    assert_eq!(analyze_stored(0.02, 0.1, &[0.1; 6]).inconclusive_reason, machine);
    assert_eq!(analyze_stored(0.02, -0.1, &[0.0; 6]).inconclusive_reason, machine);
    assert_eq!(analyze_stored(0.02, 0.1, &[0.3; 6]).outcome, Outcome::Regressed);
}

#[test]
fn a_changed_machine_ends_the_sampling_only_where_more_samples_could_not_decide() {
    let analyze = |mean: f64, pair_count| {
        analyze_stored(0.005, 0.006, &[mean - 0.002, mean + 0.002].repeat(pair_count))
    };
    assert_eq!(analyze(0.010, 4).inconclusive_reason, Some(InconclusiveReason::Machine));
    assert_eq!(analyze(0.0125, 4).inconclusive_reason, Some(InconclusiveReason::NearLimit));
    assert_eq!(analyze(0.0125, 12).outcome, Outcome::Regressed);
}

#[test]
fn an_approval_raises_the_limit_by_the_approved_change_alone() {
    let mut test = build_test(0.02);
    for statistic in ["mean", "p95", "each-frame"] {
        test.limits.approved_changes.insert(format!("frame_ms.{statistic}"), 0.3);
    }
    let outcomes =
        [0.3, 0.35].map(|slowdown| analyze_paired(&test, &[slowdown; 6], SECOND).outcome);
    assert_eq!(outcomes, [Outcome::Pass, Outcome::Regressed]);
}
