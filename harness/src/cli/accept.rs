//! `meshgate accept`.

use super::Context;
use crate::error::{Error, Result};
use crate::runner::accept::{AcceptOptions, Action, Part, Update, accept_run};
use crate::schema::Status;
use crate::schema::words::{escape_line, pluralize_count};
use crate::store::SavedRun;
use std::path::PathBuf;

/// Make a run the baseline, or approve the change that a paired gate found
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate accept
  meshgate accept ~/Downloads/meshgate-run --case city --only pictures --dry-run")]
pub struct Args {
    /// A run directory or its run.json [default: the latest run]
    #[arg(value_name = "RUN")]
    run: Option<PathBuf>,
    /// Take only this case or scene; repeat for more
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    /// Take only the images, or only the times and counters
    #[arg(long, value_name = "PART", value_parser = ["pictures", "times"])]
    only: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take a noisy or debug run, a failed self-check, or another file of the same name
    #[arg(long)]
    force: bool,
    /// Count accepted losses from this run on
    #[arg(long)]
    new_anchor: bool,
    /// Accept the removal of the cases that the gate found to have vanished
    #[arg(long)]
    prune: bool,
}

/// The changes to a device's baselines, or to the approvals.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Accepted {
    #[serde(rename = "folder")]
    directory: String,
    /// False for a dry run.
    written: bool,
    cases: Vec<Update>,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let Args { run, case: cases, only, dry_run, force, new_anchor, prune } = args;
    if !context.flags.set.is_empty() {
        return Err(Error::Input(
            "`accept` takes a run as it was made; give --set to `run`".into(),
        ));
    }
    let saved = run.as_deref().map_or_else(SavedRun::open_latest, SavedRun::open)?;
    let only = only.map(|part| if part == "times" { Part::Times } else { Part::Images });
    let paths = context.flags.path.clone();
    let options = AcceptOptions { cases, paths, only, force, new_anchor, prune, dry_run };
    let (directory, updates) = accept_run(&saved, context.get_baselines(), &options)?;
    let mut lines: Vec<String> = updates.iter().flat_map(describe_update).collect();
    if !prune {
        let describe_kept = |id| format!("kept      {id}, which has vanished; --prune removes it");
        lines.extend(saved.run.vanished.iter().map(describe_kept));
    }
    let (directory, changed_count) = (
        directory.display().to_string(),
        updates.iter().filter(|u| u.action != Action::Unchanged).count(),
    );
    lines.push(format!(
        "{} {} in {directory}, from {}",
        if dry_run { "Would change" } else { "Changed" },
        pluralize_count(changed_count, if saved.run.is_paired() { "approval" } else { "baseline" }),
        saved.directory.display(),
    ));
    let accepted = Accepted { directory, written: !dry_run, cases: updates };
    context
        .print_result(&accepted, || lines.iter().map(|line| escape_line(line) + "\n").collect())?;
    Ok(Status::Pass)
}

fn describe_update(Update { id, action, changes }: &Update) -> impl Iterator<Item = String> {
    let details = changes.iter().map(|change| format!("            {change}"));
    [format!("{action:9} {id}")].into_iter().chain(details)
}
