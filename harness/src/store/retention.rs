//! The bound on old runs. Only a directory that meshgate named, and that nobody has changed, is removed.

use super::files::list_entries;
use super::run_directory::{JOURNAL_FILE, REPORT_FILES, RecordKind};
use crate::atomic::write_atomic;
use crate::error::Result;
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use strum::VariantArray;

/// In a run directory: its name, and once its run has ended, a line with each file's name and size.
const MARKER_FILE: &str = ".disposable";

/// The most that old runs may occupy.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub run_count: usize,
    pub bytes: u64,
}

pub(super) const DEFAULT_BOUND: Bound = Bound { run_count: 50, bytes: 2 << 30 };

/// Marks a new directory as disposable.
pub(super) fn mark(directory: &Path) -> Result<()> {
    write_atomic(&directory.join(MARKER_FILE), get_name(directory).as_bytes())
}

/// Records the files of a marked directory, so that a later addition or edit is known to be the user's.
pub(super) fn seal(directory: &Path) {
    if directory.join(MARKER_FILE).exists() {
        let lines = list_files(directory)
            .into_iter()
            .map(|(name, metadata)| format!("{name}\t{}\n", metadata.len()));
        let text = format!("{}\n{}", get_name(directory), lines.collect::<String>());
        let _ = write_atomic(&directory.join(MARKER_FILE), text.as_bytes());
    }
}

/// Exempts a directory from retention.
pub(super) fn unmark(directory: &Path) {
    let _ = fs::remove_file(directory.join(MARKER_FILE));
}

/// Removes the oldest disposable directories beyond `bound`, unless one `is_in_use`.
pub(super) fn prune_runs(runs_directory: &Path, bound: Bound, is_in_use: impl Fn(&Path) -> bool) {
    let measure = |directory: PathBuf| Some((get_size_if_disposable(&directory)?, directory));
    let mut disposable: Vec<_> = list_entries(runs_directory).filter_map(measure).collect();
    disposable.sort_by(|a, b| b.1.cmp(&a.1));
    let mut total_bytes = 0;
    for (age, (size, directory)) in disposable.into_iter().enumerate() {
        total_bytes += size;
        // The run before this one always stays, so that the two can be compared.
        if (age >= bound.run_count || total_bytes > bound.bytes && age > 1)
            && !is_in_use(&directory)
        {
            remove_run(&directory);
        }
    }
}

/// The marker goes last, so that an interrupted removal is resumed.
fn remove_run(directory: &Path) {
    for entry in list_entries(directory).filter(|entry| !entry.ends_with(MARKER_FILE)) {
        let _ = fs::remove_file(&entry).or_else(|_| fs::remove_dir_all(&entry));
    }
    if list_entries(directory).count() == 1 {
        let _ = fs::remove_dir_all(directory);
    }
}

fn get_size_if_disposable(directory: &Path) -> Option<u64> {
    let marker_path = directory.join(MARKER_FILE);
    let (marker, sealed_at) =
        (fs::read_to_string(&marker_path).ok()?, marker_path.metadata().ok()?.modified().ok());
    let mut lines = marker.lines();
    if lines.next()? != get_name(directory) || directory.is_symlink() {
        return None;
    }
    let (recorded, files) = (lines.collect::<HashSet<_>>(), list_files(directory));
    let is_unchanged = |(name, metadata): &(String, Metadata)| match marker.contains('\n') {
        true => {
            recorded.contains(&*format!("{name}\t{}", metadata.len()))
                && metadata.modified().ok() <= sealed_at
        }
        // A killed run has no list.
        false => is_generated_name(name),
    };
    files.iter().all(is_unchanged).then(|| files.iter().map(|(_, metadata)| metadata.len()).sum())
}

/// Whether the relative `path` is one that meshgate writes.
fn is_generated_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let label = name
        .strip_suffix(".png")
        .map(|stem| stem.trim_end_matches("-drawn").trim_end_matches("-reference"));
    let is_frame = label
        .and_then(|stem| stem.rsplit_once('-'))
        .is_some_and(|(_, frame)| frame.parse::<u32>().is_ok());
    is_frame && name != path
        || name == JOURNAL_FILE
        || REPORT_FILES.iter().any(|report| report.0 == name)
        || RecordKind::VARIANTS.iter().any(|kind| kind.get_file_name() == name)
}

fn get_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Each file's relative path and metadata, except the hidden ones that file managers leave.
fn list_files(directory: &Path) -> Vec<(String, Metadata)> {
    let mut files = Vec::new();
    for (name, entry) in list_entries(directory).map(|entry| (get_name(&entry), entry)) {
        match entry.symlink_metadata() {
            _ if name.starts_with('.') => {}
            Ok(metadata) if metadata.is_dir() => {
                files.extend(
                    list_files(&entry)
                        .into_iter()
                        .map(|(path, metadata)| (format!("{name}/{path}"), metadata)),
                );
            }
            metadata => files.extend(metadata.map(|metadata| (name, metadata))),
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Finished runs of ten bytes each, named by the characters of `names`.
    fn create_runs(names: &str) -> tempfile::TempDir {
        let runs = tempfile::tempdir().unwrap();
        for directory in names.chars().map(|name| runs.path().join(name.to_string())) {
            mark(&directory).unwrap();
            write_atomic(&directory.join("frames/a-0.png"), &[0; 10]).unwrap();
            seal(&directory);
        }
        runs
    }

    fn list_remaining(runs: &Path) -> String {
        let mut names: Vec<_> = list_entries(runs).map(|directory| get_name(&directory)).collect();
        names.sort();
        names.concat()
    }

    #[test]
    fn the_oldest_runs_beyond_either_bound_are_removed_unless_in_use() {
        let runs = create_runs("123456");
        let is_in_use = |directory: &Path| directory.ends_with("1");
        prune_runs(runs.path(), Bound { run_count: 4, ..DEFAULT_BOUND }, is_in_use);
        assert_eq!(list_remaining(runs.path()), "13456");
        prune_runs(runs.path(), Bound { bytes: 5, ..DEFAULT_BOUND }, is_in_use);
        assert_eq!(list_remaining(runs.path()), "156");
    }

    #[test]
    fn a_run_that_was_renamed_added_to_edited_or_named_is_kept() {
        let runs = create_runs("12345678");
        let get_path = |name: &str| runs.path().join(name);
        fs::rename(get_path("1"), get_path("0")).unwrap();
        fs::write(get_path("2/frames/annotated.png"), "").unwrap();
        unmark(&get_path("3"));
        fs::write(get_path("4/.DS_Store"), "").unwrap();
        // A killed run is marked, but not sealed.
        ["5", "6"].map(get_path).iter().try_for_each(|directory| mark(directory)).unwrap();
        fs::write(get_path("6/notes.txt"), "").unwrap();
        fs::write(get_path("7/frames/a-0.png"), "edited").unwrap();
        prune_runs(runs.path(), Bound { run_count: 1, ..DEFAULT_BOUND }, |_| false);
        assert_eq!(list_remaining(runs.path()), "023678");
    }
}
