//! The one function that turns two sides of a case into a verdict.

use super::anchor::find_creep;
use super::attribution::find_asset_changes;
use super::budgets::judge_budgets;
use super::comparison::{Aspect, CaseComparison, CaseInput, Policy};
use super::counters::{find_blank_frames, judge_work};
use super::limits::Limits;
use super::reproduce::build_reproduce_commands;
use super::time_test::TimeAnalysis;
use crate::error::Result;
use crate::schema::{
    Anchor, Finding, FrameDifference, Outcome, Role, Sides, Statistic, Status, Verdict,
};

/// Above this tolerance, time cannot vouch for a growth in work.
const MAX_VOUCHING_TOLERANCE: f64 = 0.05;
/// The number of findings that a summary cites, besides the changed assets.
const MAX_CITED_COUNT: usize = 2;
/// The reasons that an approval overrides. Time is judged against the approved limits instead.
const APPROVABLE_REASONS: [&str; 7] = [
    "picture-changed",
    "changed-between-key-frames",
    "frames-not-compared",
    "more-work",
    "metric-vanished",
    "cameras-changed",
    "other-size",
];

/// What is known of a comparison, beyond its two measurements.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The last conclusion on time.
    pub time: Option<TimeAnalysis>,
    /// The changed frames of which both sides have an image, in order.
    pub frame_differences: Vec<FrameDifference>,
    /// The baseline's anchor, if it is a stored one.
    pub anchor: Option<Anchor>,
    /// Findings on the circumstances, such as why there is no baseline.
    pub findings: Vec<Finding>,
    /// A shell command that the reproduce commands run in place of `gate`.
    pub gate_command: Option<String>,
    /// Whether the cameras were fitted to the baseline's scene, and not to the candidate's own.
    pub is_refitted: bool,
    /// Whether sampling ended before time was decided, because the case had already failed.
    pub stopped_early: bool,
}

/// Judges `candidate`. Without a `baseline`, only its self-check and its absolute budgets are judged.
pub fn compare_case(
    baseline: Option<CaseInput>,
    candidate: &CaseInput,
    policy: &Policy,
    evidence: &Evidence,
) -> Result<Verdict> {
    let measurement = candidate.measurement;
    let mut verdict = Verdict {
        tolerance: Limits::from_settings(&measurement.settings.overlaid(&policy.overrides))
            .tolerance,
        ..Verdict::default()
    };
    if let Some(failure) = measurement.self_check.failures.first() {
        verdict.findings.push(Finding::new(
            Status::Regressed,
            "self-check",
            format!("self-check: {failure}"),
        ));
    }
    let comparison = baseline.map(|baseline| {
        CaseComparison::new(Sides { baseline, candidate: candidate.clone() }, policy)
    });
    let frame =
        comparison.as_ref().and_then(|comparison| comparison.judge_aspects(evidence, &mut verdict));
    let budgets = match &comparison {
        Some(comparison) => comparison.judge_budgets()?,
        None => judge_budgets(measurement, &[], None, false)?,
    };
    verdict.budget = add_aspect(&mut verdict.findings, budgets);
    verdict.findings.extend(
        find_blank_frames(measurement).into_iter().chain(evidence.findings.iter().cloned()),
    );
    if !measurement.self_check.failures.is_empty() {
        verdict.image = Outcome::Regressed;
    }
    if Finding::get_worst_status(&verdict.findings) == Status::Pass {
        verdict
            .findings
            .extend(evidence.anchor.iter().flat_map(|anchor| find_creep(anchor, candidate)));
    }
    verdict.findings.sort_by_key(|finding| std::cmp::Reverse(finding.status));
    // Every path leaves a finding, so none at all means that nothing was judged.
    verdict.status = verdict.findings.first().map_or(Status::Failed, |finding| finding.status);
    verdict.summary = summarize_findings(&measurement.id, &mut verdict.findings, verdict.status);
    verdict.reproduce = build_reproduce_commands(
        candidate,
        frame,
        evidence.is_refitted,
        evidence.gate_command.as_deref(),
    );
    Ok(verdict)
}

fn add_aspect(findings: &mut Vec<Finding>, aspect: Aspect) -> Outcome {
    findings.extend(aspect.findings);
    aspect.outcome
}

impl CaseComparison<'_> {
    /// Fills in images, time and work, and returns the frame that shows a failure best.
    fn judge_aspects(&self, evidence: &Evidence, verdict: &mut Verdict) -> Option<u32> {
        let measurements = self.get_measurements();
        verdict.tolerance = self.limits.tolerance;
        verdict.environment = self.list_environment_changes();
        verdict.findings.extend(find_asset_changes(measurements));
        verdict.findings.extend(self.limit_findings.iter().cloned());
        if let Some(mismatch) = self.find_mismatch() {
            // Memory and meshlet quality do not depend on the cameras.
            let roles = [Role::Quality, Role::Judged];
            let roles = if mismatch.reason == "cameras-changed" { &roles[..] } else { &roles[..1] };
            let work = judge_work(measurements, roles, false);
            verdict.work = add_aspect(&mut verdict.findings, self.apply_approval(work));
            verdict
                .findings
                .extend(self.apply_approval(Aspect::new(Outcome::NotJudged, mismatch)).findings);
            return None;
        }
        let (images, mut frame) = self.judge_images(&evidence.frame_differences);
        verdict.image = add_aspect(&mut verdict.findings, self.apply_approval(images));
        verdict.frame_differences.clone_from(&evidence.frame_differences);
        verdict.image_limit = Some(self.get_image_limit());

        let (time, explanation) = self.judge_time(evidence.time.as_ref(), evidence.stopped_early);
        verdict.time = add_aspect(&mut verdict.findings, self.apply_approval(time));
        let analysis = evidence.time.as_ref().filter(|_| verdict.time != Outcome::NotJudged);
        verdict.cpu_time = add_aspect(&mut verdict.findings, self.judge_cpu_time(analysis));
        if let Some(analysis) = analysis {
            let get_change =
                |statistic| analysis.find_comparison(analysis.metric, statistic).map(|c| c.change);
            (verdict.mean_change, verdict.p95_change) =
                (get_change(Statistic::Mean), get_change(Statistic::P95));
            (verdict.time_metric, verdict.comparisons) =
                (analysis.metric, analysis.comparisons.clone());
        }
        if let Some(explanation) = explanation {
            frame = frame.or(explanation.range.map(|[first, last]| (first + last).div_ceil(2)));
            (verdict.stage, verdict.stretch) = (explanation.stage, explanation.range);
            verdict.hitch_frames = explanation.hitch_frames;
        }

        let time_vouches = verdict.time != Outcome::NotJudged
            && !self.sides.candidate.device.software
            && self.limits.tolerance <= MAX_VOUCHING_TOLERANCE;
        let roles = [Role::Judged, Role::Quality, Role::StandsInForTime];
        let work = judge_work(measurements, &roles[..if time_vouches { 2 } else { 3 }], true);
        verdict.work = add_aspect(&mut verdict.findings, self.apply_approval(work));
        frame
    }

    fn judge_budgets(&self) -> Result<Aspect> {
        let Sides { baseline, candidate } = self.get_measurements();
        if self.policy.approval.is_some() {
            return judge_budgets(candidate, &[], None, false);
        }
        let comparable = self.find_mismatch().is_none().then_some(baseline);
        judge_budgets(candidate, &baseline.budgets, comparable, self.find_time_obstacle().is_none())
    }

    /// Turns the findings of `aspect` that the approval covers into passes.
    fn apply_approval(&self, mut aspect: Aspect) -> Aspect {
        let is_covered = |finding: &&mut Finding| {
            self.policy.approval.is_some() && APPROVABLE_REASONS.contains(&&*finding.reason)
        };
        for finding in aspect.findings.iter_mut().filter(is_covered) {
            *finding =
                Finding::new(Status::Pass, "approved", format!("approved: {}", finding.message));
            if aspect.outcome != Outcome::NotJudged {
                aspect.outcome = Outcome::Pass;
            }
        }
        aspect
    }
}

/// One line that cites the strongest of `findings`. A failure leads with the assets that changed, which
/// also become the first finding.
fn summarize_findings(id: &str, findings: &mut [Finding], status: Status) -> String {
    let assets = findings
        .iter()
        .position(|finding| finding.reason == "assets-changed")
        .filter(|_| status > Status::Pass);
    let mut worst = findings.iter().filter(|finding| finding.status == status);
    let cited = assets
        .map(|index| &findings[index])
        .into_iter()
        .chain(worst.by_ref().take(MAX_CITED_COUNT));
    let mut text = cited.map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; ");
    if let count @ 1.. = worst.count() {
        text += &format!("; and {count} more");
    }
    assets.inspect(|&index| findings[..=index].rotate_right(1));
    let colon = if text.starts_with(['+', '-']) { "" } else { ":" };
    format!("{id}{colon} {text}")
}
