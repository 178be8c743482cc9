//! Counters and scalar metrics, compared with the baseline's.

use super::comparison::Aspect;
use crate::schema::words::{format_count, format_growth_factor, format_quantity};
use crate::schema::{Better, Finding, Measurement, Metric, Outcome, Role, Sides, Status};
use crate::settings::Ratio;

/// Valid meshes differ in meshlet quality too, so new geometry gets this multiple of those tolerances.
const NEW_GEOMETRY_FACTOR: f64 = 5.0;

/// How much worse the candidate is, as a share of the baseline; negative if it is better.
pub(super) fn get_loss(metric: &Metric, values: Sides<f64>) -> f64 {
    let Sides { baseline, candidate } = values;
    let growth = if values.are_equal() { 0.0 } else { (candidate - baseline) / baseline.abs() };
    if metric.better == Better::Lower { growth } else { -growth }
}

/// Such as `14% more meshlets passed the cone test`.
pub(super) fn describe_counter_change(
    metric: &Metric,
    Sides { baseline, candidate }: Sides<f64>,
) -> String {
    let percentage = ((candidate - baseline) / baseline).abs() * 100.0;
    let is_plural = metric.phrase.split(' ').take(2).any(|word| word.ends_with('s'));
    let direction = match (candidate > baseline, is_plural) {
        (true, _) => "more",
        (false, true) => "fewer",
        (false, false) => "less",
    };
    match percentage {
        f64::INFINITY => format!("{direction} {}", metric.phrase),
        10.0.. => format!("{percentage:.0}% {direction} {}", metric.phrase),
        _ => format!("{percentage:.1}% {direction} {}", metric.phrase),
    }
}

/// Each counter's mean and p95, and each scalar metric's value twice.
pub(super) fn list_values(measurement: &Measurement) -> impl Iterator<Item = (&Metric, [f64; 2])> {
    let counters = measurement.counter_metrics.iter().filter_map(|metric| {
        measurement.counters.get(&*metric.name).map(|stats| (metric, [stats.mean, stats.p95]))
    });
    counters.chain(measurement.figures.iter().map(|figure| (&figure.metric, [figure.value; 2])))
}

/// Judges the scalar metrics, and if `with_counters` the counters, that have one of `roles`. The
/// findings come largest change first.
pub(super) fn judge_work(
    sides: Sides<&Measurement>,
    roles: &[Role],
    with_counters: bool,
) -> Aspect {
    let has_new_geometry = !sides.map(|side| &side.geometry_hash).are_equal();
    let mut findings: Vec<(f64, Finding)> = Vec::new();
    let mut is_judged = false;
    // The baseline's declarations apply, so that a change cannot loosen its own limits.
    let is_selected = |metric: &Metric| {
        roles.contains(&metric.role)
            && (with_counters || !sides.baseline.counters.contains_key(&*metric.name))
    };
    for (metric, baseline) in list_values(sides.baseline).filter(|(metric, _)| is_selected(metric))
    {
        let Some((_, candidate)) =
            list_values(sides.candidate).find(|(m, _)| m.name == metric.name)
        else {
            let message = format!("`{}` is no longer recorded", metric.name);
            findings.push((0.0, Finding::new(Status::NotComparable, "metric-vanished", message)));
            continue;
        };
        is_judged = true;
        let is_widened = has_new_geometry && metric.role == Role::Quality;
        let limit = metric.tolerance * if is_widened { NEW_GEOMETRY_FACTOR } else { 1.0 };
        let [mean, p95] = [0, 1].map(|i| Sides { baseline: baseline[i], candidate: candidate[i] });
        let (status, reason, label, values) =
            match [mean, p95].map(|values| get_loss(metric, values)) {
                [loss, _] if loss > limit => (Status::Regressed, "more-work", "", mean),
                [_, loss] if loss > limit => (Status::Regressed, "more-work", " p95", p95),
                [loss, _] if loss < -limit => (Status::Pass, "less-work", "", mean),
                _ => continue,
            };
        // The name already says what is counted.
        let is_count = metric.unit != "bytes" && metric.name.contains(&*metric.unit);
        let Sides { baseline, candidate } = values.map(|value| {
            if is_count { format_count(value) } else { format_quantity(value, &metric.unit) }
        });
        let growth = format_growth_factor(values.baseline, values.candidate);
        let message = format!(
            "{}{label} {growth} ({baseline} to {candidate}; limit {})",
            metric.name,
            Ratio(limit)
        );
        findings.push((get_loss(metric, values).abs(), Finding::new(status, reason, message)));
    }
    findings.sort_by(|a, b| b.0.total_cmp(&a.0));
    let findings: Vec<Finding> = findings.into_iter().map(|(_, finding)| finding).collect();
    let outcome = match findings.iter().map(|finding| finding.status).max() {
        Some(Status::Regressed) => Outcome::Regressed,
        Some(Status::Pass) => Outcome::Improved,
        None if is_judged => Outcome::Pass,
        _ => Outcome::NotJudged,
    };
    Aspect { outcome, findings }
}

/// A case that shows nothing would pass whatever happened to the renderer.
pub fn find_blank_frames(measurement: &Measurement) -> Option<Finding> {
    let mut work = list_values(measurement)
        .filter(|(metric, _)| metric.role == Role::StandsInForTime)
        .peekable();
    let cause = if work.peek().is_some() && work.all(|(_, [mean, _])| mean == 0.0) {
        "nothing is drawn in any frame"
    } else if measurement.is_blank {
        "every frame is of one colour"
    } else {
        return None;
    };
    let advice = "check the camera's position, its units, and its near and far planes";
    Some(Finding::new(
        Status::Inconclusive,
        "sees-nothing",
        format!("{cause}, so nothing is guarded; {advice}"),
    ))
}
