//! The directory that a command writes its record, images and reports to.

use super::files::{open_lock_file, read_document};
use super::json::write_json;
use super::retention;
use crate::atomic::{remove_partial_files, write_atomic};
use crate::error::{Error, Result};
use crate::schema::Run;
use serde::de::IgnoredAny;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The parent of the run directories that are made without `--out`.
pub(super) const RUNS_DIRECTORY: &str = "reports/runs";
/// In [`RUNS_DIRECTORY`]. Its first line is the path of the latest run, or empty if the latest command
/// made none; the path of the run before that command then follows.
const LATEST_FILE: &str = "latest";
/// In a run directory: locked while the record is being written.
const LOCK_FILE: &str = ".lock";
/// In a run directory: the cases that an unfinished `run.json` lacks, one on each line.
pub(super) const JOURNAL_FILE: &str = "cases.jsonl";
/// The files that are derived from a record, each with text that occurs near its start.
pub(super) const REPORT_FILES: [(&str, &str); 2] =
    [("report.html", "meshgate</title>"), ("run.csv", "time,commit,device,backend,driver,case,")];

/// The document that a directory is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum RecordKind {
    Sweep,
    Matrix,
    History,
    Run,
}

impl RecordKind {
    pub fn get_file_name(self) -> String {
        format!("{self}.json")
    }
}

/// A directory that only this process is writing to. Its earlier contents stay until
/// [`RunDirectory::begin_writing`], so that invalid input loses nothing.
#[derive(Debug)]
pub struct RunDirectory {
    path: PathBuf,
    kind: RecordKind,
    _lock: File,
    /// The parent directory, if this one was created in it and is subject to retention.
    runs_directory: Option<PathBuf>,
    /// The file that is to name this directory as the latest run.
    latest_file: Option<PathBuf>,
    has_begun: bool,
}

impl RunDirectory {
    /// Claims `out`, or else a new directory in `reports/runs/`, for a record of `kind`.
    pub fn create(kind: RecordKind, out: Option<&Path>) -> Result<Self> {
        Self::create_in(Path::new(RUNS_DIRECTORY), kind, out)
    }

    /// The same, for a record that is made from the directories `inputs`, which it must not overwrite.
    pub fn create_apart_from(
        kind: RecordKind,
        out: Option<&Path>,
        inputs: &[&Path],
    ) -> Result<Self> {
        let canonicalize = |directory: &Path| directory.join(".").canonicalize().ok();
        if let Some(out) =
            out.filter(|out| inputs.iter().any(|input| canonicalize(input) == canonicalize(out)))
        {
            return Err(Error::in_file(out, "is one of the inputs; give another --out"));
        }
        // Retention spares a directory whose lock is held.
        let lock_input = |input: &&Path| {
            File::open(input.join(LOCK_FILE)).ok().inspect(|lock| drop(lock.try_lock_shared()))
        };
        let _locks: Vec<_> = inputs.iter().filter_map(lock_input).collect();
        let mut directory = Self::create(kind, out)?;
        directory.begin_writing().map(|()| directory)
    }

    /// Makes this the run that `accept` and `report` take by default, once writing begins.
    #[must_use]
    pub fn into_latest(mut self) -> Self {
        self.latest_file = Some(Path::new(RUNS_DIRECTORY).join(LATEST_FILE));
        self
    }

    fn create_in(runs_directory: &Path, kind: RecordKind, out: Option<&Path>) -> Result<Self> {
        if let Some(out) = out {
            return Self::lock(out.to_owned(), kind).inspect(|_| retention::unmark(out));
        }
        let path = create_timestamped_directory(runs_directory)
            .map_err(|e| Error::writing(runs_directory, e))?;
        let mut directory = Self::lock(path, kind)?;
        directory.runs_directory = Some(runs_directory.to_owned());
        Ok(directory)
    }

    fn lock(path: PathBuf, kind: RecordKind) -> Result<Self> {
        check_ownership(&path, kind)?;
        fs::create_dir_all(&path).map_err(|cause| match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Error::writing(&path, cause),
            _ => Error::in_file(&path, cause),
        })?;
        let lock =
            open_lock_file(&path.join(LOCK_FILE)).map_err(|cause| Error::writing(&path, cause))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::in_file(
                &path,
                "another run is writing here; give each its own --out",
            ));
        }
        remove_partial_files(&path, Duration::ZERO);
        Ok(Self {
            path,
            kind,
            _lock: lock,
            runs_directory: None,
            latest_file: None,
            has_begun: false,
        })
    }

    /// Removes the directory's earlier record and reports, so that they cannot pass for the result of a
    /// command that dies. Call it before anything is written there.
    pub fn begin_writing(&mut self) -> Result<()> {
        if self.has_begun {
            return Ok(());
        }
        self.begin_updating()?;
        let record = self.kind.get_file_name();
        if !self.path.join(&record).exists() {
            return Ok(());
        }
        let derived = if self.kind == RecordKind::Run {
            &[REPORT_FILES[0].0, REPORT_FILES[1].0, JOURNAL_FILE][..]
        } else {
            &[REPORT_FILES[0].0]
        };
        let files =
            derived.iter().chain(&[&*record]).map(|name| self.path.join(name)).collect::<Vec<_>>();
        files
            .iter()
            .filter(|file| file.exists())
            .try_for_each(|file| fs::remove_file(file).map_err(|e| Error::writing(file, e)))
    }

    /// The same, but keeps the earlier record until it is replaced.
    pub fn begin_updating(&mut self) -> Result<()> {
        self.has_begun = true;
        if let Some(runs_directory) = &self.runs_directory {
            // On a full disk, pruning may be what makes room for the marker.
            let marked = retention::mark(&self.path);
            let latest = fs::read_to_string(runs_directory.join(LATEST_FILE)).unwrap_or_default();
            let is_in_use = |path: &Path| Path::new(latest.trim()) == path || is_locked(path);
            retention::prune_runs(runs_directory, retention::DEFAULT_BOUND, is_in_use);
            marked
                .or_else(|_| retention::mark(&self.path))
                .inspect_err(|_| drop(fs::remove_dir_all(&self.path)))?;
        }
        // With `--out`, the working directory need not be writable; the file then names no run.
        if let Some(latest_file) = self.latest_file.take() {
            let _ = write_atomic(&latest_file, self.path.to_string_lossy().as_bytes());
        }
        Ok(())
    }

    /// Returns `result`. If the device or the tool failed, no earlier run is left to pass for this one.
    pub fn begin_on_failure<T>(&mut self, result: Result<T>) -> Result<T> {
        if matches!(result, Err(Error::Failed(_))) {
            let _ = self.begin_writing();
        }
        result
    }

    /// The directory, to which the files that a record names are relative.
    pub fn get_path(&self) -> &Path {
        &self.path
    }

    /// Writes the directory's record.
    pub fn write_record(&self, record: &impl serde::Serialize) -> Result<()> {
        write_json(&self.path.join(self.kind.get_file_name()), record)?;
        if self.kind == RecordKind::Run {
            let _ = fs::remove_file(self.path.join(JOURNAL_FILE));
        }
        Ok(())
    }

    /// Saves the last case of the unfinished `run`, without rewriting the earlier ones.
    pub fn append_case(&self, run: &Run) -> Result<()> {
        let [_, .., case] = &run.cases[..] else { return self.write_record(run) };
        let path = self.path.join(JOURNAL_FILE);
        let append = || {
            let mut file = File::options().append(true).create(true).open(&path)?;
            file.write_all((serde_json::to_string(case)? + "\n").as_bytes())?;
            file.sync_data()
        };
        append().map_err(|cause| Error::writing(&path, cause))
    }
}

impl Drop for RunDirectory {
    fn drop(&mut self) {
        match &self.runs_directory {
            Some(runs_directory) if !self.has_begun => {
                let _ = fs::remove_dir_all(&self.path);
                // Only empty directories are removed.
                let _ = runs_directory.ancestors().take(2).try_for_each(fs::remove_dir);
            }
            _ => retention::seal(&self.path),
        }
    }
}

/// Refuses a directory in which writing a record of `kind` would replace a file that meshgate did not write.
fn check_ownership(directory: &Path, kind: RecordKind) -> Result<()> {
    let has_signature = |file: &Path, signature: &str| {
        let mut start = Vec::new();
        let _ = File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start));
        String::from_utf8_lossy(&start).contains(signature)
    };
    let record = directory.join(kind.get_file_name());
    let is_record = || read_document::<IgnoredAny>(&record, "record", u32::MAX).is_ok();
    let reports = REPORT_FILES.iter().take(if kind == RecordKind::Run { 2 } else { 1 });
    let mut reports = reports.map(|(name, signature)| (directory.join(name), signature));
    let foreign =
        reports.find(|(file, signature)| file.is_file() && !has_signature(file, signature));
    let journal = directory.join(JOURNAL_FILE);
    let foreign = (foreign.map(|(file, _)| file))
        .or_else(|| (record.is_file() && !is_record()).then(|| record.clone()))
        .or_else(|| {
            (kind == RecordKind::Run && journal.exists() && !record.exists()).then_some(journal)
        });
    foreign.map_or(Ok(()), |file| {
        Err(Error::in_file(&file, "was not written by meshgate; move it, or give another --out"))
    })
}

fn is_locked(directory: &Path) -> bool {
    File::open(directory.join(LOCK_FILE))
        .is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Records that a newer command has started, so that the latest run is no longer taken by default.
pub fn supersede_latest_run() {
    let file = Path::new(RUNS_DIRECTORY).join(LATEST_FILE);
    if let Ok(text) = fs::read_to_string(&file)
        && write_atomic(&file, format!("\n{}", text.trim()).as_bytes()).is_err()
    {
        // Removing needs no free space.
        let _ = fs::remove_file(file);
    }
}

/// The directory of the run that was started last from the working directory.
pub(super) fn find_latest_run() -> Result<PathBuf> {
    let text = fs::read_to_string(Path::new(RUNS_DIRECTORY).join(LATEST_FILE));
    let text = text.map_err(|_| {
        Error::Input("no run was made from this directory; make one with `run`, or name one".into())
    })?;
    let (latest, previous) = text.split_once('\n').unwrap_or((&text, ""));
    let path = Path::new(latest);
    if latest.is_empty() || path.is_dir() && !path.join(RecordKind::Run.get_file_name()).exists() {
        let example = if previous.is_empty() {
            String::new()
        } else {
            format!(", such as the earlier {previous}")
        };
        return Err(Error::Input(format!(
            "the latest command left no run; run it again, or name a run{example}"
        )));
    }
    Ok(path.into())
}

/// Creates a directory whose name sorts by time.
fn create_timestamped_directory(parent: &Path) -> std::io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let time = jiff::Timestamp::now().strftime("%Y-%m-%d-%H%M%S-").to_string();
    let mut builder = tempfile::Builder::new();
    builder.prefix(&time).rand_bytes(3).disable_cleanup(true);
    Ok(builder
        .make_in(parent, |path| fs::create_dir_all(parent).and_then(|()| fs::create_dir(path)))?
        .path()
        .to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn begin_run(runs_directory: &Path, out: Option<&Path>) -> RunDirectory {
        let mut directory = RunDirectory::create_in(runs_directory, RecordKind::Run, out).unwrap();
        directory.begin_writing().unwrap();
        directory
    }

    #[test]
    fn retention_spares_the_latest_run_a_locked_one_and_one_that_out_has_named() {
        let runs = tempfile::tempdir().unwrap();
        let old = ["10", "11", "12", "13"].map(|name| runs.path().join(name));
        old.iter().try_for_each(|directory| retention::mark(directory)).unwrap();
        fs::write(runs.path().join(LATEST_FILE), format!("\n{}", old[0].display())).unwrap();
        let _locked = RunDirectory::lock(old[1].clone(), RecordKind::Run).unwrap();
        begin_run(runs.path(), Some(&old[2]));
        (0..retention::DEFAULT_BOUND.run_count).for_each(|_| drop(begin_run(runs.path(), None)));
        assert_eq!(old.map(|directory| directory.exists()), [true, true, true, false]);
    }

    #[test]
    fn an_earlier_record_outlasts_invalid_input_but_not_a_failure() {
        let root = tempfile::tempdir().unwrap();
        let (out, record) = (root.path().join("out"), root.path().join("out/run.json"));
        write_atomic(&record, br#"{"schema": 1}"#).unwrap();
        let mut directory =
            RunDirectory::create_in(root.path(), RecordKind::Run, Some(&out)).unwrap();
        for (error, is_kept) in
            [(Error::Input(String::new()), true), (Error::Failed(String::new()), false)]
        {
            directory.begin_on_failure::<()>(Err(error)).unwrap_err();
            assert_eq!(record.exists(), is_kept);
        }
        let second = RunDirectory::create_in(root.path(), RecordKind::Run, Some(&out));
        assert!(second.unwrap_err().to_string().contains("another run is writing"));
    }
}
