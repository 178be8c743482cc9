//! Runs read from disk.

use super::files::{check_measurement, read_document};
use super::matrices::SavedMatrix;
use super::run_directory::{JOURNAL_FILE, RecordKind, find_latest_run};
use crate::error::{Error, Result};
use crate::schema::{Case, Run, SCHEMA};
use std::path::{Path, PathBuf};

/// A run, with the directory to which the files that it names are relative.
#[derive(Clone, Debug)]
pub struct SavedRun {
    pub directory: PathBuf,
    pub run: Run,
}

impl SavedRun {
    /// Reads a run directory or its `run.json`.
    pub fn open(path: &Path) -> Result<Self> {
        let record = path.join(RecordKind::Run.get_file_name());
        if SavedMatrix::exists_at(path) && !record.exists() {
            return Err(Error::in_file(
                path,
                "is a matrix; name one of its runs, in cells/DEVICE/CASE",
            ));
        }
        let file = if path.is_dir() { &record } else { path };
        let mut run: Run = read_document(file, "run", SCHEMA)?;
        let directory = file.parent().unwrap_or(Path::new("")).to_owned();
        if !run.complete {
            // A killed process may have left its last line unfinished.
            let journal = std::fs::read(directory.join(JOURNAL_FILE)).unwrap_or_default();
            let cases = serde_json::Deserializer::from_slice(&journal)
                .into_iter::<Case>()
                .map_while(Result::ok);
            let missing: Vec<Case> =
                cases.filter(|case| run.cases.iter().all(|known| known.id != case.id)).collect();
            run.cases.extend(missing);
        }
        Ok(Self { directory, run })
    }

    /// Reads the run that was started last from the working directory.
    pub fn open_latest() -> Result<Self> {
        Self::open(&find_latest_run()?.join(RecordKind::Run.get_file_name()))
            .map_err(|e| e.about("the latest run"))
    }

    /// Refuses a run that cannot be judged or accepted.
    pub fn check_complete(&self) -> Result<()> {
        let file = self.directory.join(RecordKind::Run.get_file_name());
        if !self.run.complete {
            return Err(Error::in_file(
                &file,
                "this run stopped before its last case; run it again",
            ));
        } else if self.run.cases.is_empty() {
            return Err(Error::in_file(&file, "this run has no cases"));
        }
        self.run.cases.iter().try_for_each(|case| check_measurement(&file, case))
    }
}
