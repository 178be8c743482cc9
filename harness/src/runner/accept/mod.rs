//! Accepts a run: a paired gate's becomes approvals, and any other becomes baselines.

mod approvals;
mod baselines;
mod changes;

use crate::analysis::find_blank_frames;
use crate::error::{Error, Result, suggest};
use crate::schema::{Case, Run};
use crate::store::SavedRun;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// A part of a baseline that can be accepted alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Images,
    /// With the counters and figures.
    Times,
}

/// What to take from a run.
#[derive(Clone, Debug, Default)]
pub struct AcceptOptions {
    /// Names of cases or of scenes; none means all.
    pub cases: Vec<String>,
    /// Names of camera paths; none means all.
    pub paths: Vec<String>,
    pub only: Option<Part>,
    /// Whether to take results that are unreliable.
    pub force: bool,
    pub new_anchor: bool,
    /// Whether to accept the removal of the cases that the run found to have vanished.
    pub prune: bool,
    pub dry_run: bool,
}

/// What accepting does to one case's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    New,
    Replaced,
    /// The stored baseline already holds these results, and is not rewritten.
    Unchanged,
    /// An approval is written.
    Approved,
    Removed,
}

/// One case's action, and what differs.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Update {
    /// The case's id, or the file name of a stale approval.
    pub id: String,
    pub action: Action,
    pub changes: Vec<String>,
}

/// The cases of a run that the options select.
struct SelectedCases<'a> {
    measured: Vec<&'a Case>,
    /// Empty without `--prune`.
    vanished: Vec<&'a str>,
}

/// Accepts all of the selected cases, or refuses and changes nothing under `root`. Returns the directory
/// that is written to, and the updates.
pub fn accept_run(
    saved: &SavedRun,
    root: &Path,
    options: &AcceptOptions,
) -> Result<(PathBuf, Vec<Update>)> {
    saved.check_complete()?;
    let selected = select_cases(&saved.run, options)?;
    for case in &selected.measured {
        let self_check = case
            .self_check
            .failures
            .first()
            .map(|failure| format!("it fails its self-check: {failure}"));
        refuse_unless_forced(
            case,
            self_check.or(find_blank_frames(case).map(|finding| finding.message)),
            options,
        )?;
    }
    if saved.run.is_paired() {
        approvals::approve_cases(&saved.run, &selected, root, options)
    } else {
        baselines::store_baselines(saved, &selected, root, options)
    }
}

fn refuse_unless_forced(
    case: &Case,
    objection: Option<String>,
    options: &AcceptOptions,
) -> Result<()> {
    match objection.filter(|_| !options.force) {
        Some(cause) => Err(Error::Input(format!(
            "{} is not accepted, because {cause}. --force accepts it anyway",
            case.id
        ))),
        None => Ok(()),
    }
}

fn select_cases<'a>(run: &'a Run, options: &AcceptOptions) -> Result<SelectedCases<'a>> {
    let has_name = |id: &str, name: &str| {
        id == name || id.rsplit_once('/').is_some_and(|(scene, _)| scene == name)
    };
    let has_path = |id: &str, name: &str| id.rsplit_once('/').is_some_and(|(_, path)| path == name);
    let is_selected = |id: &&str| {
        (options.cases.is_empty() || options.cases.iter().any(|name| has_name(id, name)))
            && (options.paths.is_empty() || options.paths.iter().any(|name| has_path(id, name)))
    };
    let vanished = run.vanished.iter().map(String::as_str).filter(|_| options.prune);
    let ids = run.cases.iter().map(|case| case.id.as_str()).chain(vanished.clone());
    let is_unused = |name: &&String| {
        !ids.clone().filter(is_selected).any(|id| has_name(id, name) || has_path(id, name))
    };
    if let Some(name) = options.cases.iter().chain(&options.paths).find(is_unused) {
        return Err(Error::Input(format!(
            "`{name}` selects no case of this run; {}",
            suggest(name, ids)
        )));
    }
    Ok(SelectedCases {
        measured: run.cases.iter().filter(|case| is_selected(&case.id.as_str())).collect(),
        vanished: vanished.filter(is_selected).collect(),
    })
}
