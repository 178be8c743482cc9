//! Seeded simulations that check the stopping rule's stated error rates.

use super::limits::Limits;
use super::statistics::get_t_quantile;
use super::stopping_rule::{Batch, StoppingRule};
use super::time_test::{InterimAnalysis, MISS_RATE, TimeAnalysis, TimeTest};
use super::timing_data::{MetricSamples, TimingData};
use crate::schema::{Outcome, Sides, Statistic, TimeMetric, get_frame_medians};
use crate::settings::Settings;
use fastrand::Rng;
use rayon::prelude::*;

const BATCH_SIZE: usize = 3;
/// On a noisy runner, and on a GPU, whose batches are shorter.
const MAX_BATCH_COUNTS: [u32; 2] = [4, 10];

/// A paired test of one case, with the default limits for `tolerance`.
pub(super) fn build_test(tolerance: f64) -> TimeTest {
    let limits = Limits {
        tolerance,
        hitch_tolerance: 5.0 * tolerance,
        ..Limits::from_settings(&Settings::default())
    };
    TimeTest { limits, case_count: 1, is_paired: true, has_same_host: true, drift: 0.0 }
}

/// Frame times with no raw samples.
pub(super) fn build_data(medians: Vec<Vec<f64>>) -> TimingData {
    TimingData {
        metrics: [(TimeMetric::Frame, MetricSamples { medians, raw: Vec::new() })].into(),
        ..Default::default()
    }
}

/// Each kind is far larger than the tolerance that it is judged at, except for `Quiet`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Noise {
    /// The machine's speed varies from one pair to the next.
    Drift,
    /// A process is either fast or slow.
    Bimodal,
    /// Any sample may take several times as long.
    HeavyTails,
    /// A sample's noise persists over the next frames.
    Correlated,
    /// A dedicated GPU, with a rare stall.
    Quiet,
}

const NOISY: [Noise; 4] = [Noise::Drift, Noise::Bimodal, Noise::HeavyTails, Noise::Correlated];

/// The path, the machine and the candidate's regressions.
#[derive(Clone, Copy)]
struct Scenario {
    noise: Noise,
    is_paired: bool,
    frame_count: u32,
    iteration_count: u32,
    slowdown: f64,
    /// The slowdown of frame 5 alone.
    hitch: f64,
    /// The probability that a frame takes twice as long.
    stall_rate: f64,
    cpu_slowdown: f64,
}

impl Scenario {
    fn new(noise: Noise, is_paired: bool) -> Self {
        let (frame_count, iteration_count) = if noise == Noise::Quiet { (120, 4) } else { (6, 1) };
        Self {
            noise,
            is_paired,
            frame_count,
            iteration_count,
            slowdown: 0.0,
            hitch: 0.0,
            stall_rate: 0.0,
            cpu_slowdown: 0.0,
        }
    }

    /// One process's samples, on a machine whose times have the logarithm `machine`.
    fn sample_process(self, machine: f64, random: &mut Rng) -> TimingData {
        let deviation = if self.noise == Noise::Quiet { 0.003 } else { 0.01 };
        let bias = if self.noise == Noise::Bimodal && random.bool() {
            0.1
        } else {
            deviation * draw_normal(random)
        };
        let cpu_ms = (1.0 + self.cpu_slowdown) * (0.04 * draw_normal(random)).exp();
        let mut persistent = draw_normal(random);
        let sample_frame = |position: u32| {
            let frame = position % self.frame_count;
            persistent = 0.9 * persistent + 0.44 * draw_normal(random);
            let jitter = match self.noise {
                Noise::HeavyTails => (0.02 * (1.0 - random.f64()).powf(-1.0 / 1.2)).ln_1p(),
                Noise::Correlated => 0.1 * persistent,
                _ => 0.01 * draw_normal(random),
            };
            let stall = if random.f64() < self.stall_rate + 0.0005 { 2.0 } else { 1.0 };
            let factor =
                (1.0 + self.slowdown) * if frame == 5 { 1.0 + self.hitch } else { 1.0 } * stall;
            (frame, factor * (1.0 + f64::from(frame % 8) / 4.0) * (machine + bias + jitter).exp())
        };
        let raw: Vec<_> = (0..self.frame_count * self.iteration_count).map(sample_frame).collect();
        let medians = vec![get_frame_medians(raw.iter().copied(), self.frame_count)];
        let cpu = MetricSamples { medians: vec![vec![cpu_ms]], raw: Vec::new() };
        let metrics = [
            (TimeMetric::Frame, MetricSamples { medians, raw: vec![raw] }),
            (TimeMetric::Cpu, cpu),
        ];
        TimingData { metrics: metrics.into(), ..Default::default() }
    }

    /// Samples one case as the gate does, and returns each interim analysis.
    fn run_gate(self, test: &TimeTest, seed: u64) -> Vec<TimeAnalysis> {
        let (random, unchanged) =
            (&mut Rng::with_seed(seed), Self::new(self.noise, self.is_paired));
        let mut test = TimeTest { is_paired: self.is_paired, ..test.clone() };
        let (mut machine, mut stored) = (0.0, TimingData::default());
        if !self.is_paired {
            (0..2 * BATCH_SIZE).for_each(|_| stored.append(unchanged.sample_process(0.0, random)));
            // Unpaired sides differ by a drift that `calibrate` has measured.
            if self.noise == Noise::Drift {
                (machine, test.drift) = (0.01 * draw_normal(random), 0.04);
            }
        }
        let max_batch_count = MAX_BATCH_COUNTS[usize::from(self.noise == Noise::Quiet)];
        let mut rule = StoppingRule::new(Some(test), stored, max_batch_count.into());
        let mut analyses = Vec::new();
        while !rule.is_finished() {
            let mut data = Sides::<TimingData>::default();
            for _ in 0..BATCH_SIZE {
                if self.is_paired {
                    machine += if self.noise == Noise::Drift {
                        0.1 + 0.2 * draw_normal(random)
                    } else {
                        0.0
                    };
                    data.baseline.append(unchanged.sample_process(machine, random));
                }
                data.candidate.append(self.sample_process(machine, random));
            }
            rule.add_samples(Batch { data, seconds: 1.0, is_disturbed: false });
            analyses.extend(rule.get_analysis().cloned());
        }
        analyses
    }

    fn has_regressed(self, test: &TimeTest, seed: u64) -> bool {
        let last = self.run_gate(test, seed).pop();
        last.is_some_and(|last| last.comparisons.iter().any(|c| c.outcome == Outcome::Regressed))
    }

    fn has_passed(self, test: &TimeTest, seed: u64) -> bool {
        self.run_gate(test, seed).pop().is_some_and(|last| last.outcome == Outcome::Pass)
    }
}

fn draw_normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// For each of `noises`, paired and stored, the share of `trial_count` seeds for which `predicate` holds.
fn measure_rates(
    noises: &[Noise],
    trial_count: u64,
    predicate: impl Fn(Scenario, u64) -> bool + Sync,
) -> Vec<f64> {
    let measure_rate = |scenario| {
        (0..trial_count).into_par_iter().filter(|&seed| predicate(scenario, seed)).count() as f64
            / trial_count as f64
    };
    noises
        .iter()
        .flat_map(|&noise| {
            [true, false].map(|is_paired| measure_rate(Scenario::new(noise, is_paired)))
        })
        .collect()
}

#[test]
fn under_one_suite_in_200_of_unchanged_cases_fails() {
    const CASE_COUNT: u64 = 2;
    // With no tolerance at all, only the significance level prevents false alarms.
    let mut test = TimeTest { case_count: CASE_COUNT as usize, ..build_test(0.0) };
    test.limits.cpu_tolerance = 0.0;
    let rates = measure_rates(&NOISY, 500, |scenario, suite| {
        (0..CASE_COUNT).any(|case| scenario.has_regressed(&test, suite * CASE_COUNT + case))
    });
    assert!(rates.iter().all(|&rate| rate < 0.005), "{rates:?}");
}

#[test]
fn intervals_cover_the_truth_at_every_analysis_19_times_in_20() {
    let test = TimeTest { case_count: 1000, ..build_test(0.0) };
    let rates = measure_rates(&NOISY, 400, |scenario, seed| {
        Scenario { slowdown: 0.03, ..scenario }.run_gate(&test, seed).iter().all(|analysis| {
            let mean = analysis.find_comparison(TimeMetric::Frame, Statistic::Mean).unwrap().change;
            mean.low < 0.03 && 0.03 < mean.high
        })
    });
    assert!(rates.iter().all(|&rate| rate >= 0.95), "{rates:?}");
}

#[test]
fn a_slowdown_at_the_tolerance_seldom_passes() {
    let rates = measure_rates(&NOISY, 200, |scenario, seed| {
        Scenario { slowdown: 0.1, ..scenario }.has_passed(&build_test(0.1), seed)
    });
    assert!(rates.iter().all(|&rate| rate <= 0.025), "{rates:?}");
}

#[test]
fn a_clear_slowdown_is_detected_and_unchanged_code_passes() {
    let test = TimeTest { case_count: 5, ..build_test(0.4) };
    let rates = measure_rates(&NOISY, 100, |scenario, seed| {
        Scenario { slowdown: 1.0, ..scenario }.has_regressed(&test, seed)
            && scenario.has_passed(&test, seed)
    });
    // With heavy tails, a long stall among so few samples leaves some unchanged cases inconclusive.
    assert!(rates.iter().all(|&rate| rate >= 0.85), "{rates:?}");
}

#[test]
fn a_hitch_random_stalls_and_cpu_time_are_detected_on_a_quiet_gpu() {
    let test = build_test(0.02);
    let rates = measure_rates(&[Noise::Quiet], 20, |scenario, seed| {
        let cpu_slowdown = if scenario.is_paired { 0.25 } else { 1.0 };
        let regressions = [
            Scenario { hitch: 0.2, ..scenario },
            Scenario { stall_rate: 0.02, ..scenario },
            Scenario { cpu_slowdown, ..scenario },
        ];
        regressions.iter().all(|regression| regression.has_regressed(&test, seed))
            && scenario.has_passed(&test, seed)
    });
    // A stored gate stops sampling once the baseline's few replicates limit its precision.
    assert!(rates[0] >= 0.95 && rates[1] >= 0.85, "{rates:?}");
}

#[test]
fn over_100_analyses_an_interval_misses_no_more_often_than_stated() {
    let rates = [[4, 4], [4, 2], [2, 2]].map(measure_miss_rate);
    assert!(
        rates.iter().all(|rate| (1.6 * MISS_RATE..2.0 * MISS_RATE).contains(rate)),
        "{rates:?}"
    );
}

/// For a first batch, and later ones, of so many replicates.
fn measure_miss_rate([first_size, later_size]: [u32; 2]) -> f64 {
    const SERIES_COUNT: usize = 20_000;
    let plan_analysis = |number: u32| {
        let degrees_of_freedom = f64::from(first_size + later_size * (number - 1) - 1);
        let risk = MISS_RATE * InterimAnalysis::Next { number, new_count: 0 }.get_miss_share();
        (
            if number == 1 { first_size } else { later_size },
            get_t_quantile(degrees_of_freedom, risk),
        )
    };
    let analyses: Vec<_> = (1..=100).map(plan_analysis).collect();
    let random = &mut Rng::with_seed(1);
    let misses = |_: &usize| {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        analyses.iter().any(|&(batch_size, quantile)| {
            for value in (0..batch_size).map(|_| draw_normal(random)) {
                (count, sum, squares) = (count + 1.0, sum + value, squares + value * value);
            }
            let variance: f64 = (squares - sum * sum / count) / (count - 1.0);
            (sum / count).abs() > quantile * (variance / count).sqrt()
        })
    };
    (0..SERIES_COUNT).filter(misses).count() as f64 / SERIES_COUNT as f64
}
