//! What differs between two baselines of a case.

use crate::analysis::{CaseComparison, Policy, find_creep};
use crate::schema::words::{format_growth, pluralize_count};
use crate::schema::{Baseline, Role, Sides};

/// A line for each difference.
pub(super) fn describe_changes(baselines: Sides<&Baseline>) -> Vec<String> {
    let policy = Policy::default();
    let comparison = CaseComparison::new(baselines.map(Into::into), &policy);
    let Sides { baseline: before, candidate: after } = comparison.get_measurements();
    let time = (!baselines.candidate.device.software).then_some((
        "frame_ms",
        before.frame_ms.mean,
        after.frame_ms.mean,
    ));
    let counters =
        after.counter_metrics.iter().filter(|metric| metric.role != Role::Explains).filter_map(
            |metric| {
                Some((
                    &*metric.name,
                    before.counters.get(&*metric.name)?.mean,
                    after.counters.get(&*metric.name)?.mean,
                ))
            },
        );
    let figures =
        after.figures.iter().filter(|figure| figure.metric.role != Role::Explains).filter_map(
            |figure| {
                let previous =
                    before.figures.iter().find(|other| other.metric.name == figure.metric.name)?;
                Some((&*figure.metric.name, previous.value, figure.value))
            },
        );
    let changed = time
        .into_iter()
        .chain(counters)
        .chain(figures)
        .filter(|(_, before, after)| before != after);
    let frame_count = comparison.list_changed_frames().len();
    (comparison.find_mismatch().map(|finding| finding.reason.replace('-', " ")).into_iter())
        .chain(
            changed.map(|(name, before, after)| format!("{name} {}", format_growth(before, after))),
        )
        .chain(
            (frame_count > 0)
                .then(|| format!("the image changes in {}", pluralize_count(frame_count, "frame"))),
        )
        .chain(
            find_creep(&baselines.candidate.anchor, &comparison.sides.candidate)
                .map(|finding| finding.message),
        )
        .chain(comparison.list_environment_changes())
        .collect()
}

/// Whether every gate would judge alike against either of `baselines`. A GPU's times always differ, and a
/// software adapter's are never judged.
pub(super) fn are_equivalent(baselines: Sides<&Baseline>) -> bool {
    let judged = baselines.map(
        |Baseline { device, provenance, driver_fingerprint, anchor, measurement: m, .. }| {
            let figures: Vec<_> =
                m.figures.iter().filter(|figure| figure.metric.role != Role::Explains).collect();
            let inputs = (
                &m.source,
                &m.settings,
                &m.chosen,
                &m.budgets,
                &m.camera_hash,
                &m.camera_fit,
                &m.geometry_hash,
            );
            let outputs =
                (&m.image_hash, &m.per_frame.counters, &m.counter_metrics, &m.objects, figures);
            (
                device,
                driver_fingerprint,
                &provenance.shader_hash,
                &provenance.workload,
                anchor,
                inputs,
                outputs,
            )
        },
    );
    baselines.candidate.device.software && judged.are_equal()
}
