//! `meshgate report`.

use super::{Context, print, print_raw};
use crate::error::{Error, Result};
use crate::report::{self, Document, Format};
use crate::runner::Progress;
use crate::schema::{SCHEMA, Status};
use crate::settings::common::REPORT_PICTURES;
use crate::store::{SavedRun, read_document, write_atomic};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Write a saved run, sweep, matrix or history to standard output, in another format
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate report --format markdown
  meshgate report nightly --format junit > junit.xml
  meshgate report nightly --format bencher-v1 --out testbeds    # a file for each device
  meshgate report nightly/run.json --format html --no-pictures > shareable.html")]
pub struct Args {
    /// A run folder, or the JSON file in it [default: the latest run]
    #[arg(value_name = "RUN")]
    record: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Leave the pictures out of the page, for confidential assets
    #[arg(long)]
    no_pictures: bool,
}

/// Each kind of record, with a key that only it has.
const KINDS: [(&str, &str); 4] =
    [("sweep", "variants"), ("matrix", "cells"), ("history", "series"), ("run", "cases")];

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let hidden = args.no_pictures || !context.overrides.get::<bool>(&REPORT_PICTURES);
    let write = |document: Document, folder: &Path| {
        if let Some(directory) = &context.flags.out {
            if args.format == Format::BencherV1 {
                return write_testbeds(document, directory);
            }
            Progress::new(0)
                .print_warning("`report` writes this format to standard output, and not to --out");
        }
        if !document.is_complete()
            && matches!(args.format, Format::Csv | Format::CsvFrames | Format::Trace)
        {
            Progress::new(0)
                .print_warning("measuring did not finish, so these results are partial");
        }
        if context.flags.json && args.format == Format::Text {
            return context.print_document(document);
        }
        let text = report::render(document, args.format, (!hidden).then_some(folder))?;
        if args.format == Format::Text { print(&text) } else { print_raw(&text) }
    };
    let Some(path) = &args.record else {
        let saved = SavedRun::open_latest()?;
        return write(Document::Run(&saved.run), &saved.directory).map(|()| Status::Pass);
    };
    let file = if path.is_dir() { newest_record(path)? } else { path.clone() };
    let folder = file.parent().unwrap_or(Path::new(""));
    match kind_of(&file)? {
        kind @ "sweep" => write(Document::Sweep(&read(&file, kind)?), folder),
        kind @ "matrix" => write(Document::Matrix(&read(&file, kind)?), folder),
        kind @ "history" => write(Document::History(&read(&file, kind)?), folder),
        _ => write(Document::Run(&SavedRun::open(&file)?.run), folder),
    }?;
    Ok(Status::Pass)
}

/// Writes `TESTBED.bmf.json` into `directory` for each device, and prints the testbeds' names.
fn write_testbeds(document: Document, directory: &Path) -> Result<()> {
    for (testbed, payload) in report::render_bencher_testbeds(document)? {
        write_atomic(&directory.join(format!("{testbed}.bmf.json")), payload.as_bytes())?;
        print_raw(&(testbed + "\n"))?;
    }
    Ok(())
}

fn read<T: DeserializeOwned>(file: &Path, kind: &str) -> Result<T> {
    read_document(file, kind, SCHEMA)
}

/// A folder that served as `--out` twice may hold two kinds of record.
fn newest_record(folder: &Path) -> Result<PathBuf> {
    let files = KINDS.iter().map(|(kind, _)| folder.join(format!("{kind}.json")));
    let dated = files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file)));
    let none = "holds no run.json, sweep.json, matrix.json or history.json";
    Ok(dated.max().ok_or_else(|| Error::in_file(folder, none))?.1)
}

/// By the file's name if it has its usual one, which spares reading it twice.
fn kind_of(file: &Path) -> Result<&'static str> {
    if let Some((kind, _)) = KINDS.iter().find(|(kind, _)| file.ends_with(format!("{kind}.json"))) {
        return Ok(kind);
    }
    let keys: BTreeMap<String, IgnoredAny> = read(file, "record")?;
    let kind = KINDS.iter().find(|(_, key)| keys.contains_key(*key)).map(|(kind, _)| *kind);
    kind.ok_or_else(|| Error::in_file(file, "is not a run, a sweep, a matrix or a history"))
}
