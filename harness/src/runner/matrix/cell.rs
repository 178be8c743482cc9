//! Measures one cell, as a suite of one case with workers of its own.

use crate::error::{Error, Result};
use crate::runner::progress::Progress;
use crate::runner::suite::{Suite, SuiteResult, run_suite};
use crate::schema::{Baseline, Cell, CellId, CellResult, CellStatus};
use crate::settings::gate::changes_workload;
use crate::store::{RecordKind, RunDirectory};
use std::path::Path;

/// Leaves an ordinary run in the cell's directory under `directory`. Any error is the cell's result.
/// `baselines` are those of the cell's device.
pub(super) fn measure_cell(
    id: CellId,
    suite: &Suite,
    baselines: &[Baseline],
    directory: &Path,
    progress: &mut Progress,
) -> Cell {
    let requested = suite.overrides.overlaid(&suite.variant).only(|key, _| changes_workload(key));
    let has_baseline = baselines
        .iter()
        .any(|each| each.measurement.id == id.case && each.measurement.has_settings(&requested));
    let run_directory = id.get_directory();
    let (status, reason) = match run_cell(suite, &directory.join(&run_directory), progress) {
        Ok(SuiteResult { run, mut uncompiled_shaders }) => {
            let case = &run.cases[0];
            let reason =
                case.self_check.failures.first().map(|failure| format!("self-check: {failure}"));
            let status = if reason.is_some() { CellStatus::Failed } else { CellStatus::Ok };
            let result = CellResult {
                uncompiled_shaders: uncompiled_shaders.remove(0),
                ..CellResult::from_case(case)
            };
            return Cell {
                run: Some(run_directory),
                result: Some(result),
                ..Cell::without_result(id, status, reason)
            };
        }
        Err(Error::Unsupported(cause)) if has_baseline => {
            (CellStatus::Failed, format!("it has a baseline, but no longer runs: {cause}"))
        }
        Err(Error::Unsupported(cause)) => (CellStatus::Skipped, cause),
        Err(error) => (CellStatus::Failed, error.to_string()),
    };
    Cell::without_result(id, status, Some(reason))
}

fn run_cell(suite: &Suite, directory: &Path, progress: &mut Progress) -> Result<SuiteResult> {
    let mut directory = RunDirectory::create(RecordKind::Run, Some(directory))?;
    directory.begin_writing()?;
    progress.is_nested = true;
    let result = run_suite(suite, &mut directory, progress);
    progress.is_nested = false;
    result
}
