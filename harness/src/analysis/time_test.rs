//! The hypothesis tests on time: when a change passes, fails, or needs more samples.

use super::limits::{HITCH_FACTOR, Limits};
use super::machine::MachineEffect;
use super::statistics::{
    Estimate, estimate_change, estimate_outlier_rate, get_t_quantile, summarize_mean, summarize_p95,
};
use super::timing_data::{MetricSamples, TimingData};
use crate::schema::{Change, Comparison, Outcome, Sides, Statistic, TimeMetric, get_median};

/// The probability that a suite of unchanged cases fails, however noisy the runner.
const FALSE_ALARM_RATE: f64 = 0.005;
/// The probability that one end of an interval is ever on the wrong side of the truth, over all analyses.
pub(super) const MISS_RATE: f64 = 0.025;
/// With this multiple of a baseline's replicates, infinitely many more would cut the error by only a tenth.
const MAX_USEFUL_REPLICATE_RATIO: usize = 4;
/// The assumed difference between two runs of the same code, unless `calibrate` measured more.
pub const MIN_DRIFT: f64 = 0.001;
/// The same for CPU time, which follows the host's load and clock.
const CPU_DRIFT: f64 = 0.25;
/// The growth of the outlier rate that passes, as a multiple of `gate.tolerance`. Stalls that double
/// a frame then cost less than the tolerance.
const OUTLIER_RATE_FACTOR: f64 = 0.5;

/// The declaration of a judged statistic.
#[derive(Clone, Copy)]
struct Check {
    /// [`TimeMetric::Frame`] also stands for processor time, where both sides have it.
    metric: TimeMetric,
    statistic: Statistic,
    get_limit: fn(&Limits) -> f64,
    /// The limit's default multiple of `gate.tolerance`.
    tolerance_factor: f64,
}

impl Check {
    const fn new(
        metric: TimeMetric,
        statistic: Statistic,
        get_limit: fn(&Limits) -> f64,
        tolerance_factor: f64,
    ) -> Self {
        Self { metric, statistic, get_limit, tolerance_factor }
    }
}

/// Every judged statistic. They share the false-alarm rate equally.
const CHECKS: [Check; 5] = [
    Check::new(TimeMetric::Frame, Statistic::Mean, |limits| limits.tolerance, 1.0),
    Check::new(TimeMetric::Frame, Statistic::P95, |limits| limits.tolerance, 1.0),
    Check::new(
        TimeMetric::Frame,
        Statistic::EachFrame,
        |limits| limits.hitch_tolerance,
        HITCH_FACTOR,
    ),
    Check::new(
        TimeMetric::Frame,
        Statistic::OutlierRate,
        |limits| OUTLIER_RATE_FACTOR * limits.tolerance,
        OUTLIER_RATE_FACTOR,
    ),
    Check::new(TimeMetric::Cpu, Statistic::Mean, |limits| limits.cpu_tolerance, 1.0),
];

/// The position of an analysis in a sequential test.
#[derive(Clone, Copy, Debug)]
pub enum InterimAnalysis {
    /// No more samples can be taken.
    Only,
    /// The `number`th analysis, from 1. The last `new_count` replicates were added since the previous one.
    Next { number: u32, new_count: usize },
}

impl InterimAnalysis {
    /// Its share of [`MISS_RATE`]. The shares need not add up to 1, since analyses share their samples
    /// and mostly miss together; a simulation checks their total.
    pub(super) fn get_miss_share(self) -> f64 {
        if let Self::Next { number, .. } = self { 0.4 / f64::from(number) } else { 1.0 }
    }

    /// Its share of [`FALSE_ALARM_RATE`]. An infinite series of them adds up to under 1.
    fn get_false_alarm_share(self) -> f64 {
        if let Self::Next { number, .. } = self { 0.6 / f64::from(number).powi(2) } else { 1.0 }
    }
}

/// Why time is undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InconclusiveReason {
    /// The interval is too wide for the limit.
    Noise,
    /// The interval is narrow, and the limit lies inside it.
    NearLimit,
    /// It looks slower, but new samples have not confirmed it.
    Unconfirmed,
    /// The machine's speed has changed by enough to decide the outcome.
    Machine,
}

/// The conclusion on time.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeAnalysis {
    pub outcome: Outcome,
    /// The metric that decided `outcome`.
    pub metric: TimeMetric,
    pub comparisons: Vec<Comparison>,
    /// Present when the outcome is inconclusive.
    pub inconclusive_reason: Option<InconclusiveReason>,
    /// The smallest `gate.tolerance` at which unchanged code would pass on samples like these.
    pub required_tolerance: f64,
    /// Whether it is undecided because of the baseline's few replicates, so that more samples would not help.
    pub is_limited_by_baseline: bool,
    /// Whether an undecided estimate exceeds its limit.
    pub is_suspect: bool,
}

impl TimeAnalysis {
    /// The comparisons of the deciding metric.
    pub(super) fn get_deciding(&self) -> impl Iterator<Item = &Comparison> {
        self.comparisons.iter().filter(|comparison| comparison.metric == self.metric)
    }

    pub(super) fn find_comparison(
        &self,
        metric: TimeMetric,
        statistic: Statistic,
    ) -> Option<&Comparison> {
        self.comparisons.iter().find(|c| (c.metric, c.statistic) == (metric, statistic))
    }
}

/// The tests for one case.
#[derive(Clone, Debug)]
pub struct TimeTest {
    pub limits: Limits,
    /// The number of cases that share the suite's false-alarm rate.
    pub case_count: usize,
    /// Whether the sides ran alternately, so that the machine's drift is common to them.
    pub is_paired: bool,
    /// Whether one model of processor ran both sides, without which CPU time is not compared.
    pub has_same_host: bool,
    /// The difference between two unpaired runs of the same code. More samples do not reduce it.
    pub drift: f64,
}

/// A [`Comparison`], with what the stopping rule needs of it.
struct CheckResult {
    comparison: Comparison,
    /// The interval that infinitely many samples would give.
    exact: Change,
    required_tolerance: f64,
}

/// Turns estimates into intervals that allow for the machine.
#[derive(Clone, Copy, Default)]
struct Correction {
    drift: f64,
    machine: MachineEffect,
}

impl Correction {
    /// The change whose logarithm the samples put between `value - below` and `value + above`.
    fn get_change(self, value: f64, [below, above]: [f64; 2]) -> Change {
        // The cap keeps the ends finite, as JSON requires.
        let widen = |margin: f64| margin.hypot(self.drift).min(10.0);
        let subtract = |effect: f64, value: f64| (value - effect.ln_1p()).exp_m1();
        Change {
            estimate: subtract(self.machine.get_certain_part(), value),
            low: subtract(self.machine.max, value - widen(below)),
            high: subtract(self.machine.min, value + widen(above)),
        }
    }
}

impl TimeTest {
    /// Runs every check for which both sides have samples. Returns `None` if they hold no usable frame times.
    pub fn analyze(
        &self,
        data: Sides<&TimingData>,
        interim: InterimAnalysis,
    ) -> Option<TimeAnalysis> {
        let results = self.run_checks(data, interim, true);
        let metric = select_deciding_metric(&results)?;
        let deciding: Vec<_> = results.iter().filter(|r| r.comparison.metric == metric).collect();
        let outcome = combine_outcomes(deciding.iter().map(|result| result.comparison.outcome));
        let undecided: Vec<_> =
            deciding.iter().filter(|r| r.comparison.outcome == Outcome::Inconclusive).collect();
        let required_tolerance = deciding.iter().map(|r| r.required_tolerance).fold(0.0, f64::max);
        // The samples would suffice on a stable machine, while on this one no number of them would.
        let depends_on_machine = || {
            let stable = self.run_checks(data, interim, false);
            let outcomes = stable
                .iter()
                .filter(|r| r.comparison.metric == metric)
                .map(|r| r.comparison.outcome);
            undecided.iter().all(|r| r.exact.low <= r.comparison.limit)
                && undecided.iter().any(|r| r.exact.high >= r.comparison.limit)
                && combine_outcomes(outcomes) != Outcome::Inconclusive
        };
        let inconclusive_reason = (outcome == Outcome::Inconclusive).then(|| {
            if undecided.iter().any(|r| r.comparison.change.low > r.comparison.limit) {
                InconclusiveReason::Unconfirmed
            } else if !self.is_paired && depends_on_machine() {
                InconclusiveReason::Machine
            } else if required_tolerance > self.limits.tolerance {
                InconclusiveReason::Noise
            } else {
                InconclusiveReason::NearLimit
            }
        });
        let is_suspect = |CheckResult { comparison, exact, .. }: &CheckResult| {
            // An undecided CPU time passes, so only one that could still fail is worth more samples.
            let value =
                if comparison.metric == TimeMetric::Cpu { exact.low } else { exact.estimate };
            [metric, TimeMetric::Cpu].contains(&comparison.metric)
                && comparison.outcome == Outcome::Inconclusive
                && value > comparison.limit
        };
        let counts = data.map(TimingData::count_replicates);
        Some(TimeAnalysis {
            outcome,
            metric,
            inconclusive_reason,
            required_tolerance,
            is_limited_by_baseline: counts.candidate
                >= MAX_USEFUL_REPLICATE_RATIO * counts.baseline
                && inconclusive_reason != Some(InconclusiveReason::Unconfirmed),
            is_suspect: results.iter().any(is_suspect),
            comparisons: results.into_iter().map(|result| result.comparison).collect(),
        })
    }

    fn run_checks(
        &self,
        data: Sides<&TimingData>,
        interim: InterimAnalysis,
        allows_for_machine: bool,
    ) -> Vec<CheckResult> {
        let in_processor_time =
            CHECKS.iter().filter(|check| self.is_paired && check.metric == TimeMetric::Frame);
        let in_processor_time =
            in_processor_time.map(|&check| Check { metric: TimeMetric::Processor, ..check });
        let checks: Vec<_> = (CHECKS.into_iter().chain(in_processor_time))
            .filter(|check| self.has_same_host || check.metric != TimeMetric::Cpu)
            .filter_map(|check| {
                Some((check, data.filter_map(|side| side.metrics.get(&check.metric))?))
            })
            .collect();
        let test_count = (checks.len() * self.case_count.max(1)) as f64;
        let false_alarm_risk = FALSE_ALARM_RATE * interim.get_false_alarm_share() / test_count;
        let run_check = |(check, samples): (Check, Sides<&MetricSamples>)| {
            let mut correction = Correction::default();
            if !self.is_paired && check.statistic != Statistic::OutlierRate {
                correction.drift =
                    if check.metric == TimeMetric::Cpu { CPU_DRIFT } else { self.drift };
                if allows_for_machine {
                    // The host's noise in the control is not covered by the drift.
                    let covered = if check.metric == TimeMetric::Cpu { 0.0 } else { self.drift };
                    correction.machine = MachineEffect::from_runs(data, check.metric, covered);
                }
            }
            self.run_check(check, samples, correction, interim, false_alarm_risk)
        };
        checks.into_iter().filter_map(run_check).collect()
    }

    /// One estimate, or one for each frame.
    fn estimate_statistic(
        &self,
        statistic: Statistic,
        samples: Sides<&MetricSamples>,
    ) -> Option<Vec<Estimate>> {
        let medians = samples.map(|side| &side.medians[..]);
        match statistic {
            Statistic::Mean => estimate_change(medians, self.is_paired, summarize_mean),
            Statistic::P95 => estimate_change(medians, self.is_paired, summarize_p95),
            Statistic::EachFrame => {
                let mut frames = estimate_change(medians, self.is_paired, <[f64]>::to_vec)?;
                // Among many frames, some have a tiny error by chance.
                let floor =
                    get_median(&frames.iter().map(|f| f.standard_error).collect::<Vec<_>>());
                frames
                    .iter_mut()
                    .for_each(|frame| frame.standard_error = frame.standard_error.max(floor));
                Some(frames)
            }
            Statistic::OutlierRate => {
                let raw = samples.map(|side| &side.raw[..]);
                Some(vec![estimate_outlier_rate(raw, self.is_paired, self.limits.hitch_tolerance)?])
            }
        }
    }

    fn run_check(
        &self,
        check: Check,
        samples: Sides<&MetricSamples>,
        correction: Correction,
        interim: InterimAnalysis,
        false_alarm_risk: f64,
    ) -> Option<CheckResult> {
        let Check { metric, statistic, get_limit, tolerance_factor } = check;
        let estimates = self.estimate_statistic(statistic, samples)?;
        let approved =
            self.limits.approved_changes.get(&format!("{metric}.{statistic}")).unwrap_or(&0.0);
        let limit = get_limit(&self.limits) * (1.0 + approved) + approved;
        // One frame over its limit fails the case, so the lower end's risk is split over the frames.
        // A pass needs every frame to be under it, which needs no such correction.
        let (miss_risk, count) = (MISS_RATE * interim.get_miss_share(), estimates.len() as f64);
        let [below, above, strict] = [miss_risk / count, miss_risk, false_alarm_risk / count]
            .map(|risk| get_t_quantile(estimates[0].degrees_of_freedom, risk));
        let get_interval = |estimate: &Estimate, quantiles: [f64; 2]| {
            correction.get_change(estimate.value, quantiles.map(|t| t * estimate.standard_error))
        };
        let changes: Vec<Change> =
            estimates.iter().map(|e| get_interval(e, [below, above])).collect();
        let mut ranking: Vec<usize> = (0..changes.len()).collect();
        ranking.sort_by(|&a, &b| changes[b].estimate.total_cmp(&changes[a].estimate));
        let is_significant = |&i: &usize| {
            changes[i].low > limit && get_interval(&estimates[i], [strict; 2]).low > 0.0
        };
        let mut significant = ranking.iter().copied().filter(is_significant).peekable();
        let parts =
            significant.peek().and_then(|_| self.estimate_parts(statistic, samples, interim));
        let regressed = parts.and_then(|parts| {
            let exceeds =
                |part: &Vec<Estimate>, i: usize| get_interval(&part[i], [0.0; 2]).estimate > limit;
            significant.find(|&i| parts.iter().all(|part| exceeds(part, i)))
        });
        let undecided = ranking.iter().copied().find(|&i| changes[i].high >= limit);
        let index = regressed.or(undecided).unwrap_or(ranking[0]);
        let outcome = match (regressed, undecided) {
            (Some(_), _) => Outcome::Regressed,
            (None, Some(_)) => Outcome::Inconclusive,
            _ if statistic == Statistic::Mean && changes[index].high < -limit => Outcome::Improved,
            _ => Outcome::Pass,
        };
        ranking.retain(|&i| statistic == Statistic::EachFrame && changes[i].estimate > limit);
        let frames = ranking.into_iter().map(|i| i as u32).collect();
        // Unchanged code varies too, so the limit must exceed the margin with some reserve.
        let max_margin =
            changes.iter().map(|change| change.high - change.estimate).fold(0.0, f64::max);
        Some(CheckResult {
            comparison: Comparison {
                metric,
                statistic,
                change: changes[index],
                limit,
                outcome,
                frames,
            },
            exact: get_interval(&estimates[index], [0.0; 2]),
            required_tolerance: 1.5 * max_margin / tolerance_factor,
        })
    }

    /// The estimates from the earlier replicates and from the new ones, each of which must show a
    /// slowdown on its own. Returns `None` if either part has too few replicates.
    fn estimate_parts(
        &self,
        statistic: Statistic,
        samples: Sides<&MetricSamples>,
        interim: InterimAnalysis,
    ) -> Option<Vec<Vec<Estimate>>> {
        let InterimAnalysis::Next { new_count, .. } = interim else { return Some(Vec::new()) };
        let count = samples.candidate.medians.len();
        let split = count.saturating_sub(new_count);
        let estimate_part = |range: std::ops::Range<usize>| {
            let part = samples.map(|side| side.slice_replicates(range.clone()));
            let baseline = if self.is_paired { &part.baseline } else { samples.baseline };
            self.estimate_statistic(statistic, Sides { baseline, candidate: &part.candidate })
        };
        [0..split, split..count].into_iter().map(estimate_part).collect()
    }
}

/// Processor time shows a software adapter's work even on a busy machine. Work that no longer spreads
/// over the cores shows only in elapsed time, so that decides wherever it looks slower.
fn select_deciding_metric(results: &[CheckResult]) -> Option<TimeMetric> {
    let has_any = |metric, predicate: fn(&Comparison) -> bool| {
        let mut comparisons = results.iter().map(|result| &result.comparison);
        comparisons.any(|c| c.metric == metric && predicate(c)).then_some(metric)
    };
    let is_mean = |c: &Comparison| c.statistic == Statistic::Mean;
    has_any(TimeMetric::Processor, |c| c.outcome == Outcome::Regressed)
        .or_else(|| {
            has_any(TimeMetric::Frame, |c| c.change.low > 0.0 && c.change.estimate > c.limit)
        })
        .or_else(|| has_any(TimeMetric::Processor, is_mean))
        .or_else(|| has_any(TimeMetric::Frame, is_mean))
}

fn combine_outcomes(outcomes: impl Iterator<Item = Outcome>) -> Outcome {
    let order = [Outcome::Pass, Outcome::Improved, Outcome::Inconclusive, Outcome::Regressed];
    outcomes.max_by_key(|outcome| order.iter().position(|each| each == outcome)).unwrap_or_default()
}
