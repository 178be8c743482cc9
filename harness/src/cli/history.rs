//! `meshgate history`.

use super::Context;
use crate::analysis::trends::analyze_history;
use crate::error::{Error, Result};
use crate::report::Document;
use crate::runner::Progress;
use crate::schema::{HistoryEntry, Status};
use crate::settings::{Ratio, Settings};
use crate::store::{
    RecordKind, RunDirectory, SavedMatrix, SavedRun, add_history_entry, read_history_entries,
    write_atomic,
};
use std::path::{Path, PathBuf};

/// Add results to the history, and find the commits at which each series changed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate history nightly                  add a run or a matrix, and analyse
  meshgate history --store /srv/history --metric stages --since 2026-01-01")]
pub struct Args {
    /// Runs and matrices to add first
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The directory that holds the history
    #[arg(long, value_name = "DIR", default_value = "history")]
    store: PathBuf,
    /// frame_ms, frame_ms.p95, stages, stages.NAME or a counter; repeat for more
    /// [default: frame_ms and the counters that the gate judges]
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
    /// Leave out the results before this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<jiff::civil::Date>,
    /// The smallest step that is reported
    #[arg(long = "least", value_name = "PERCENT", default_value = "1%", value_parser = super::parse_percentage)]
    min_step: Ratio,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let defaults = Settings::defaults(&context.declared);
    let new =
        args.runs.iter().map(|path| read_entry(path, &defaults)).collect::<Result<Vec<_>>>()?;
    new.iter().try_for_each(|entry| add_history_entry(&args.store, entry))?;
    if !args.store.exists() {
        return Err(Error::in_file(
            &args.store,
            "there is no history here; begin one with `history RUN`",
        ));
    }
    let mut entries = read_history_entries(&args.store)?;
    let since = args.since.map(|day| day.to_string()).unwrap_or_default();
    entries.retain(|entry| entry.time >= since);
    let history = analyze_history(&entries, &args.metric, args.min_step.0)?;
    let directory =
        RunDirectory::create_apart_from(RecordKind::History, context.flags.out.as_deref(), &[])?;
    // A year's points would double in size if they were indented.
    let save = || {
        let file = directory.get_path().join(RecordKind::History.get_file_name());
        write_atomic(&file, &serde_json::to_vec(&history).map_err(|e| Error::writing(&file, e))?)
    };
    let (saved, shown) = rayon::join(save, || {
        context.publish_document(Document::History(&history), directory.get_path())
    });
    saved.and(shown).map(|()| Status::Pass)
}

fn read_entry(path: &Path, defaults: &Settings) -> Result<HistoryEntry> {
    let entry = if SavedMatrix::exists_at(path) {
        if path.join("run.json").exists() {
            return Err(Error::in_file(
                path,
                "holds a run.json and a matrix.json; name one of them",
            ));
        }
        let matrix = SavedMatrix::open(path)?.matrix;
        if !matrix.complete {
            return Err(Error::in_file(path, "this matrix is unfinished; finish it with --resume"));
        } else if matrix.part.is_some() {
            return Err(Error::in_file(
                path,
                "this is part of a matrix; add what `merge` makes of the parts",
            ));
        }
        HistoryEntry::from_matrix(&matrix, defaults)
    } else {
        let saved = SavedRun::open(path)?;
        saved.check_complete()?;
        for case in saved.run.cases.iter().filter(|case| !case.self_check.failures.is_empty()) {
            Progress::new(0)
                .print_warning(&format!("{} is not stored, as it failed its self-check", case.id));
        }
        HistoryEntry::from_run(&saved.run, defaults)
    };
    entry
        .time
        .parse::<jiff::Timestamp>()
        .map_err(|e| Error::in_file(path, format!("its start time: {e}")))?;
    Ok(entry)
}
