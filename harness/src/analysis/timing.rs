//! Whether a case's time can be judged, and the findings on it.

use super::comparison::{Aspect, CaseComparison};
use super::explanation::{Explanation, explain_hitch, explain_slowdown, explain_stalls};
use super::time_test::{InconclusiveReason, InterimAnalysis, TimeAnalysis, TimeTest};
use super::timing_data::TimingData;
use crate::schema::words::{format_number, format_percent};
use crate::schema::{Change, Comparison, Finding, Outcome, Sides, Statistic, Status, TimeMetric};
use crate::settings::{Ratio, common::SHADER_CHECKS};

impl CaseComparison<'_> {
    /// The tests on time, unless no samples could decide it.
    pub fn get_time_test(&self) -> Option<TimeTest> {
        (self.find_mismatch().is_none() && self.find_time_obstacle().is_none()).then(|| TimeTest {
            limits: self.limits.clone(),
            case_count: self.policy.case_count,
            is_paired: self.policy.is_paired,
            has_same_host: self.sides.as_ref().map(|side| &side.provenance.cpu).are_equal(),
            drift: self.policy.drift,
        })
    }

    /// Analyzes the samples that the measurements hold, when no more can be taken.
    pub fn analyze_time(&self) -> Option<TimeAnalysis> {
        let data = self.get_measurements().map(TimingData::from);
        self.get_time_test()?.analyze(data.as_ref(), InterimAnalysis::Only)
    }

    /// Why no samples could decide time, if so.
    pub(super) fn find_time_obstacle(&self) -> Option<Finding> {
        let (sides, measurements) = (self.sides.as_ref(), self.get_measurements());
        let drivers = sides.map(|side| &side.device.driver);
        let methods = measurements.map(|side| (side.timing_method, side.samples.is_empty()));
        let (reason, cause) = if !self.policy.is_paired && sides.candidate.device.software {
            let message = "time is not judged on a software adapter, unless paired with --against";
            return Some(Finding::new(Status::Pass, "software-adapter", message));
        } else if !drivers.are_equal() {
            (
                "driver-changed",
                format!("the driver changed from {} to {}", drivers.baseline, drivers.candidate),
            )
        } else if !measurements.map(|side| side.clock).are_equal() {
            ("clock-changed", "only one side has GPU timestamps".into())
        } else if !methods.are_equal() {
            ("method-changed", "the sides were timed by different methods".into())
        } else if !sides.map(|side| side.provenance.debug_build).are_equal() {
            ("build-changed", "only one side is a debug build".into())
        } else {
            return None;
        };
        let remedy = match self.policy.is_paired {
            true => "run both sides alike",
            false => "gate against the baseline's build with --against, or accept a new baseline",
        };
        Some(Finding::new(
            Status::Inconclusive,
            reason,
            format!("time is not judged, because {cause}; {remedy}"),
        ))
    }

    /// Shader checks only ever cost time, so some outcomes stand although the checks differ.
    fn find_checks_obstacle(&self, outcome: Outcome) -> Option<Finding> {
        let checks =
            self.get_measurements().filter_map(|side| side.get_setting(&SHADER_CHECKS.key))?;
        let Sides { baseline, candidate } = checks;
        let stands = match candidate {
            "true" => matches!(outcome, Outcome::Pass | Outcome::Improved),
            _ => outcome == Outcome::Regressed,
        };
        let message = format!(
            "time is not judged, because shaders.checks was {baseline} and is now {candidate}; add \
             --set shaders.checks={baseline}, or pair the sides with --against-set shaders.checks={candidate}"
        );
        // Paired sides differ in their checks only if the user is measuring those.
        (baseline != candidate && !stands && !self.policy.is_paired)
            .then(|| Finding::new(Status::Inconclusive, "checks-changed", message))
    }

    /// The conclusion on frame time, and the cause of a regression.
    pub(super) fn judge_time(
        &self,
        analysis: Option<&TimeAnalysis>,
        stopped_early: bool,
    ) -> (Aspect, Option<Explanation>) {
        let measurements = self.get_measurements();
        let obstacle =
            self.find_time_obstacle().or_else(|| self.find_checks_obstacle(analysis?.outcome));
        if let Some(obstacle) = obstacle {
            return (Aspect::new(Outcome::NotJudged, obstacle), None);
        }
        let disturbances = measurements.map(|side| side.conditions.persistent_disturbance.as_ref());
        let disturbance = disturbances.candidate.or(disturbances.baseline);
        let Some(analysis) = analysis.filter(|_| disturbance.is_none()) else {
            let (reason, message) = match disturbance {
                Some(cause) => ("disturbed", format!("times are unreliable: {cause}")),
                None => {
                    ("too-few-samples", "too few processes were timed; each side needs 2".into())
                }
            };
            return (
                Aspect::new(
                    Outcome::Inconclusive,
                    Finding::new(Status::Inconclusive, reason, message),
                ),
                None,
            );
        };
        if analysis.outcome == Outcome::Regressed {
            return self.describe_regression(analysis);
        }
        let mut undecided = analysis.get_deciding().filter(|c| c.outcome == Outcome::Inconclusive);
        let cited = undecided.next().or(analysis.get_deciding().next());
        let change = cited.map(|cited| describe_comparison(cited, analysis)).unwrap_or_default();
        let finding = match analysis.inconclusive_reason {
            Some(_) if stopped_early => {
                let cause = if analysis.is_suspect {
                    format!("; {}", explain_slowdown(measurements, analysis.metric).text)
                } else {
                    String::new()
                };
                Finding::new(
                    Status::Inconclusive,
                    "unconfirmed",
                    format!("{change} in the first batch, after which the case had failed{cause}"),
                )
            }
            Some(reason) => {
                let (code, advice) = self.describe_inconclusive(reason, analysis);
                Finding::new(Status::Inconclusive, code, format!("{change}; {advice}"))
            }
            None if analysis.outcome == Outcome::Improved => {
                Finding::new(Status::Pass, "faster", change)
            }
            None => Finding::new(Status::Pass, "within-tolerance", change),
        };
        (Aspect::new(analysis.outcome, finding), None)
    }

    /// A finding for the slowdown, the hitch and the stalls, unless one of them explains another.
    fn describe_regression(&self, analysis: &TimeAnalysis) -> (Aspect, Option<Explanation>) {
        let measurements = self.get_measurements();
        let find_regressed = |statistic| {
            analysis
                .find_comparison(analysis.metric, statistic)
                .filter(|c| c.outcome == Outcome::Regressed)
        };
        let slower = find_regressed(Statistic::Mean).or(find_regressed(Statistic::P95));
        let is_local = |hitch: &&Comparison| {
            slower.is_none() || hitch.frames.len() * 20 <= measurements.candidate.frames as usize
        };
        let hitch = find_regressed(Statistic::EachFrame).filter(is_local);
        let explained = [
            hitch.map(|c| ("hitch", c, explain_hitch(measurements, &c.frames))),
            slower.map(|c| ("slower", c, explain_slowdown(measurements, analysis.metric))),
            find_regressed(Statistic::OutlierRate).map(|c| {
                ("stalls", c, explain_stalls(measurements.candidate, self.limits.hitch_tolerance))
            }),
        ];
        let (findings, explanations): (Vec<_>, Vec<_>) = (explained.into_iter().flatten())
            .map(|(reason, comparison, explanation)| {
                let message =
                    format!("{}; {}", describe_comparison(comparison, analysis), explanation.text);
                (Finding::new(Status::Regressed, reason, message), explanation)
            })
            .unzip();
        (Aspect { outcome: Outcome::Regressed, findings }, explanations.into_iter().next())
    }

    /// The conclusion on CPU time, which has a finding only if it has regressed.
    pub(super) fn judge_cpu_time(&self, analysis: Option<&TimeAnalysis>) -> Aspect {
        let comparison = analysis.and_then(|a| a.find_comparison(TimeMetric::Cpu, Statistic::Mean));
        let Some(comparison) = comparison else { return Aspect::default() };
        let means =
            self.get_measurements().map(|side| format_number(side.cpu_ms.unwrap_or_default().mean));
        let message = format!(
            "cpu_ms {} ({} to {} ms; limit {})",
            format_interval(comparison.change),
            means.baseline,
            means.candidate,
            Ratio::rounded_up(comparison.limit)
        );
        let finding = Finding::new(Status::Regressed, "more-cpu-time", message);
        let findings =
            Vec::from_iter((comparison.outcome == Outcome::Regressed).then_some(finding));
        Aspect { outcome: comparison.outcome, findings }
    }

    fn describe_inconclusive(
        &self,
        reason: InconclusiveReason,
        analysis: &TimeAnalysis,
    ) -> (&'static str, String) {
        let remedy = "accept a run taken with this tolerance and more time.workers, or pair the sides with --against";
        let required =
            format!("gate.tolerance={} or more", Ratio::rounded_up(analysis.required_tolerance));
        match (reason, analysis.is_limited_by_baseline) {
            (InconclusiveReason::Noise, true) => {
                ("too-noisy", format!("this runner and its baseline need {required}; {remedy}"))
            }
            (InconclusiveReason::Noise, false) => {
                ("too-noisy", format!("this runner needs {required}"))
            }
            (InconclusiveReason::NearLimit, true) => {
                ("near-tolerance", format!("too near the limit for this baseline; {remedy}"))
            }
            (InconclusiveReason::NearLimit, false) => {
                ("near-tolerance", "too near the limit to decide; raise gate.seconds".into())
            }
            (InconclusiveReason::Unconfirmed, _) => {
                ("unconfirmed", "it looks slower, but needs more samples to confirm".into())
            }
            (InconclusiveReason::Machine, _) => {
                let control =
                    self.get_measurements().map(|side| side.conditions.control_ms.unwrap_or(1.0));
                let change = format_percent(control.candidate / control.baseline - 1.0);
                let cause = format!("the control workload's time changed by {change}");
                ("machine-changed", cause + "; pair the sides with --against")
            }
        }
    }
}

/// Such as `+9.1% [7.8, 10.4]` for the mean, or `p95 +20.0% [18.1, 22.0], mean +1.4%`.
fn describe_comparison(comparison: &Comparison, analysis: &TimeAnalysis) -> String {
    let (change, limit) = (format_interval(comparison.change), Ratio::rounded_up(comparison.limit));
    let mean = analysis.find_comparison(comparison.metric, Statistic::Mean);
    let mean = format_percent(mean.map_or(0.0, |mean| mean.change.estimate));
    let text = match comparison.statistic {
        Statistic::Mean => change,
        Statistic::P95 => format!("p95 {change}, mean {mean}"),
        Statistic::EachFrame => format!("worst frame {change} (limit {limit}), mean {mean}"),
        Statistic::OutlierRate => format!("share of stalled frames {change} (limit {limit})"),
    };
    text + if comparison.metric == TimeMetric::Processor { " in processor time" } else { "" }
}

fn format_interval(Change { estimate, low, high }: Change) -> String {
    format!("{} [{:.1}, {:.1}]", format_percent(estimate), low * 100.0, high * 100.0)
}
