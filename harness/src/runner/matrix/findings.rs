//! The findings on a matrix as a whole.

use super::agreement::add_agreements;
use crate::runner::suite_checks::{
    UNCOMPILED_REASON, describe_missing_gpu, find_uncompiled_shaders,
};
use crate::schema::words::pluralize_count;
use crate::schema::{Finding, Matrix, Status};
use crate::store::BaselineStore;
use std::collections::BTreeMap;
use std::path::Path;

const UNGATED_REASON: &str = "cells-without-baseline";

/// Adds what needs every cell: the comparison across devices, with `image_tolerance`, and the findings.
pub fn conclude_matrix(matrix: &mut Matrix, image_tolerance: f64, directory: &Path) {
    add_agreements(matrix, image_tolerance, directory);
    // A merged or a resumed matrix has these from fewer cells.
    matrix
        .findings
        .retain(|finding| ![UNCOMPILED_REASON, UNGATED_REASON].contains(&&*finding.reason));
    let results = matrix.cells.iter().filter_map(|cell| cell.result.as_ref());
    if matrix.part.is_none() {
        matrix.findings.extend(find_uncompiled_shaders(
            results.clone().map(|result| &result.uncompiled_shaders),
        ));
    }
    if let count @ 1.. = results.filter(|result| result.verdict.is_none()).count() {
        let message = format!(
            "{} had no baseline, so only budgets and the self-check apply",
            pluralize_count(count, "cell")
        );
        matrix.findings.push(Finding::new(Status::Pass, UNGATED_REASON, message));
    }
}

/// Reports the devices that have a baseline under `baselines` for a case of `matrix`, but were not found:
/// each of them if baselines `are_required`, and otherwise a GPU if only software adapters were found.
pub(super) fn find_missing_devices(
    matrix: &Matrix,
    baselines: &Path,
    are_required: bool,
) -> Vec<Finding> {
    let relevant = BaselineStore::list_all_devices(baselines)
        .filter(|each| matrix.plan.cases.contains(&each.measurement.id));
    let mut missing: BTreeMap<_, _> =
        relevant.map(|baseline| (baseline.device.get_label(), baseline.device)).collect();
    missing.retain(|label, _| !matrix.plan.devices.contains(label));
    if are_required {
        let describe = |label| {
            Finding::new(
                Status::NotComparable,
                "device-missing",
                format!("{label} has baselines, but was not found"),
            )
        };
        return missing.keys().map(describe).collect();
    }
    let software =
        matrix.devices.values().next().filter(|_| {
            matrix.part.is_none() && matrix.devices.values().all(|device| device.software)
        });
    Vec::from_iter(
        missing
            .values()
            .find(|device| !device.software)
            .zip(software)
            .map(|(gpu, software)| describe_missing_gpu(gpu, software)),
    )
}
