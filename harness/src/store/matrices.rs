//! Matrix directories: a `matrix.json`, and a run directory for each cell that was measured.

use super::files::{read_document, resolve_inside};
use crate::atomic::write_atomic;
use crate::error::{Error, Result};
use crate::schema::{Cell, Matrix, SCHEMA};
use std::path::{Path, PathBuf};

const RECORD_FILE: &str = "matrix.json";

/// A matrix read from disk.
#[derive(Clone, Debug)]
pub struct SavedMatrix {
    pub directory: PathBuf,
    pub matrix: Matrix,
}

impl SavedMatrix {
    /// Reads a matrix's directory or its `matrix.json`.
    pub fn open(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { path.join(RECORD_FILE) } else { path.to_owned() };
        let matrix = read_document(&file, "matrix", SCHEMA)?;
        Ok(Self { directory: file.parent().unwrap_or(Path::new("")).to_owned(), matrix })
    }

    /// Whether `path` is a `matrix.json`, or a directory that has one.
    pub fn exists_at(path: &Path) -> bool {
        path.ends_with(RECORD_FILE) || path.join(RECORD_FILE).is_file()
    }

    /// Copies a cell's run directory into the matrix directory `to`. Returns whether there was one.
    pub fn copy_cell(&self, cell: &Cell, to: &Path) -> Result<bool> {
        let name = cell.get_id().get_directory();
        let from = resolve_inside(&self.directory, &name)?;
        let is_directory = from.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if is_directory {
            copy_directory(&from, &resolve_inside(to, &name)?)?;
        }
        Ok(is_directory)
    }
}

/// Copies files and directories. Shards travel, so a link is not followed.
fn copy_directory(from: &Path, to: &Path) -> Result<()> {
    let unreadable = |cause| Error::in_file(from, cause);
    for entry in from.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let (kind, to) = (entry.file_type().map_err(unreadable)?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_directory(&entry.path(), &to)?;
        } else if kind.is_file() {
            write_atomic(&to, &std::fs::read(entry.path()).map_err(unreadable)?)?;
        }
    }
    Ok(())
}
