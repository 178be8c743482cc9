//! Turns the cases of a paired gate into approvals.

use super::{AcceptOptions, Action, SelectedCases, Update};
use crate::analysis::approval::build_approval;
use crate::error::{Error, Result};
use crate::runner::suite_checks::{ALL_NEW_REASON, UNCOMPILED_REASON};
use crate::schema::{Approval, Case, Run, Status};
use crate::store::ApprovalStore;
use std::path::{Path, PathBuf};

/// Writes an approval for each selected case that needs one, and removes the run's stale approvals.
pub(super) fn approve_cases(
    run: &Run,
    selected: &SelectedCases,
    root: &Path,
    options: &AcceptOptions,
) -> Result<(PathBuf, Vec<Update>)> {
    if options.only.is_some() {
        return Err(Error::Input(
            "a paired gate's change is approved as a whole; drop --only".into(),
        ));
    }
    let has_failed_as_whole = run
        .findings
        .iter()
        .any(|finding| [UNCOMPILED_REASON, ALL_NEW_REASON].contains(&&*finding.reason));
    let needs_approval = |case: &&&Case| {
        let mut findings = case.verdict.iter().flat_map(|verdict| &verdict.findings);
        has_failed_as_whole || findings.any(|finding| finding.status > Status::Pass)
    };
    let changed = selected
        .measured
        .iter()
        .filter(needs_approval)
        .map(|case| build_approval(run, &case.id, Some(case)));
    let approvals: Vec<Approval> =
        changed.chain(selected.vanished.iter().map(|id| build_approval(run, id, None))).collect();
    let store = ApprovalStore::new(root);
    let is_selected = |id: &String| {
        options.cases.is_empty() && options.paths.is_empty()
            || selected.measured.iter().any(|case| case.id == *id)
    };
    let existing = store.read_approvals()?.into_iter();
    let mut stale = Vec::from_iter(
        existing
            .filter(|(name, each)| run.stale_approvals.contains(name) && is_selected(&each.case))
            .map(|(name, _)| name),
    );
    stale.retain(|name| {
        approvals.iter().all(|approval| ApprovalStore::get_file_name(approval) != *name)
    });
    if !options.dry_run {
        approvals.iter().try_for_each(|approval| store.save_approval(approval))?;
        stale.iter().try_for_each(|name| store.remove_approval(name))?;
    }
    let approved = approvals.into_iter().map(|each| Update {
        id: each.case,
        action: Action::Approved,
        changes: each.findings,
    });
    let removed =
        stale.into_iter().map(|id| Update { id, action: Action::Removed, changes: Vec::new() });
    Ok((store.get_directory().into(), approved.chain(removed).collect()))
}
