//! The history store: a directory with a file for each entry, which is never changed.
//!
//! A file is named by its time and contents and appears in one step. So writers need no lock,
//! adding an entry twice adds it once, and two copies of a store merge in git or rsync.

use super::files::read_document;
use crate::atomic::{ABANDONED, remove_partial_files, write_atomic};
use crate::error::{Error, Result};
use crate::schema::{HISTORY_ENTRY_SCHEMA, HistoryEntry};
use rayon::prelude::*;
use std::path::Path;

/// Adds an entry to the store in `directory`.
pub fn add_history_entry(directory: &Path, entry: &HistoryEntry) -> Result<()> {
    let text = serde_json::to_string(entry).map_err(|e| Error::writing(directory, e))? + "\n";
    let time: String = entry.time.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
    let name = format!("{time}-{}.json", &blake3::hash(text.as_bytes()).to_hex()[..16]);
    remove_partial_files(directory, ABANDONED);
    write_atomic(&directory.join(name), text.as_bytes())
}

/// Every entry in the store, oldest first.
pub fn read_history_entries(directory: &Path) -> Result<Vec<HistoryEntry>> {
    let unreadable = |cause| Error::in_file(directory, cause);
    let mut files = Vec::new();
    for item in directory.read_dir().map_err(unreadable)? {
        let name = item.map_err(unreadable)?.file_name();
        let text = name.to_string_lossy();
        if text.starts_with(|c: char| c.is_ascii_digit()) && text.ends_with(".json") {
            files.push(directory.join(name));
        }
    }
    files.sort();
    let read = |file: &std::path::PathBuf| {
        read_document::<HistoryEntry>(file, "history entry", HISTORY_ENTRY_SCHEMA)
    };
    let mut entries = files.par_iter().map(read).collect::<Result<Vec<_>>>()?;
    entries.sort_by(|a, b| a.time.cmp(&b.time));
    Ok(entries)
}
