//! Anchors, which show the total of a series of accepted losses.

use super::comparison::{CaseComparison, CaseInput, Policy};
use super::counters::get_loss;
use super::limits::Limits;
use crate::schema::words::{format_percent, shorten_hash};
use crate::schema::{Anchor, Baseline, Finding, Metric, Role, Sides, Status};

/// The metrics that an anchor tracks, each with its mean. Time comes first.
fn list_tracked_means(CaseInput { measurement, device, .. }: &CaseInput) -> Vec<(Metric, f64)> {
    let tolerance = Limits::from_settings(&measurement.settings).tolerance;
    let time = (
        Metric::new("frame_ms", "ms", "").judged(Role::Judged, tolerance),
        measurement.frame_ms.mean,
    );
    let counters =
        measurement.counter_metrics.iter().filter(|metric| metric.role == Role::StandsInForTime);
    let counters = counters
        .filter_map(|metric| Some((metric.clone(), measurement.counters.get(&*metric.name)?.mean)));
    (!device.software).then_some(time).into_iter().chain(counters).collect()
}

/// The losses of `input` since `anchor`, each with its metric.
fn list_losses(anchor: &Anchor, input: &CaseInput) -> Vec<(Metric, f64)> {
    let compare = |(metric, candidate): (Metric, f64)| {
        let loss =
            get_loss(&metric, Sides { baseline: *anchor.means.get(&*metric.name)?, candidate });
        Some((metric, loss))
    };
    list_tracked_means(input).into_iter().filter_map(compare).collect()
}

/// The anchor for a baseline made of `candidate`. It moves only for a clear gain, or when the
/// `previous` baseline measured something else.
pub fn get_next_anchor(previous: Option<&Baseline>, candidate: &CaseInput) -> Anchor {
    let still_applies = |previous: &&Baseline| {
        let (sides, policy) = (
            Sides { baseline: (*previous).into(), candidate: candidate.clone() },
            Policy::default(),
        );
        let comparison = CaseComparison::new(sides, &policy);
        let has_same_method =
            comparison.find_time_obstacle().is_none_or(|obstacle| obstacle.status == Status::Pass);
        let has_gained = list_losses(&previous.anchor, candidate)
            .first()
            .is_none_or(|(metric, loss)| *loss < -metric.tolerance);
        comparison.find_mismatch().is_none() && has_same_method && !has_gained
    };
    previous.filter(still_applies).map(|previous| previous.anchor.clone()).unwrap_or_else(|| {
        Anchor {
            date: candidate.provenance.started.clone(),
            commit: candidate.provenance.commit.clone(),
            means: list_tracked_means(candidate)
                .into_iter()
                .map(|(metric, mean)| (metric.name.into(), mean))
                .collect(),
        }
    })
}

/// The loss of `input` since `anchor`, if it exceeds what one change may lose.
pub fn find_creep(anchor: &Anchor, input: &CaseInput) -> Option<Finding> {
    let (metric, loss) =
        list_losses(anchor, input).into_iter().find(|(metric, loss)| *loss > metric.tolerance)?;
    let day = anchor.date.split('T').next().unwrap_or_default();
    let commit = anchor
        .commit
        .as_deref()
        .map(|commit| format!(" ({})", shorten_hash(commit)))
        .unwrap_or_default();
    let loss = format_percent(loss).replace('+', "");
    let message =
        format!("accepted losses add up: {} is {loss} worse than on {day}{commit}", metric.name);
    Some(Finding::new(Status::Pass, "creep", message))
}
