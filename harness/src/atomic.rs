//! Files that are written whole or not at all.

use crate::error::{Error, Result};
use image::{ImageFormat, RgbaImage};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Begins the name of a file that is still being written.
const PARTIAL: &str = ".partial-";

/// A part-written file of this age has outlived its process.
pub const ABANDONED: Duration = Duration::from_secs(3600);

/// `MESHGATE_CACHE`, or else `meshgate` in the user's cache directory.
pub fn get_cache_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("MESHGATE_CACHE").filter(|path| !path.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("meshgate")))
}

/// A file's new contents, on the disk but not yet renamed. Dropping it discards them.
pub struct Staged {
    contents: tempfile::TempPath,
    path: PathBuf,
}

impl Staged {
    /// Makes the file's directory if need be.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        // To rename over `/dev/null` or a link would destroy it.
        if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Error::in_file(
                path,
                "is a directory, a link or a device; name a plain file",
            ));
        }
        let directory =
            path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let write = || -> std::io::Result<_> {
            std::fs::create_dir_all(directory)?;
            // Opened by hand, since a temporary file's default is to be readable by its owner alone.
            let mut file = tempfile::Builder::new()
                .prefix(PARTIAL)
                .make_in(directory, |path| std::fs::File::create_new(path))?;
            file.as_file_mut().write_all(bytes)?;
            file.as_file().sync_all()?;
            Ok(file.into_temp_path())
        };
        Ok(Self { contents: write().map_err(|e| Error::writing(path, e))?, path: path.to_owned() })
    }

    /// Replaces the file in one step.
    pub fn commit(self) -> Result<()> {
        self.contents.persist(&self.path).map_err(|e| Error::writing(&self.path, e.error))
    }
}

/// Replaces `path` in one step, making its directory if need be. A reader, a kill or a full disk
/// sees the old file or the new one.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    Staged::new(path, bytes)?.commit()
}

/// Writes a PNG, atomically.
pub fn write_image(path: &Path, image: &RgbaImage) -> Result<()> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).map_err(|e| Error::writing(path, e))?;
    write_atomic(path, bytes.get_ref())
}

/// Removes the part-written files of `age` or more that killed writers left in `directory`.
pub fn remove_partial_files(directory: &Path, age: Duration) {
    let is_abandoned = |entry: &std::fs::DirEntry| {
        let written = || entry.metadata().and_then(|metadata| metadata.modified());
        entry.file_name().to_string_lossy().starts_with(PARTIAL)
            && written().is_ok_and(|time| time.elapsed().unwrap_or_default() >= age)
    };
    let entries = directory.read_dir().into_iter().flatten().flatten();
    entries.filter(is_abandoned).for_each(|entry| drop(std::fs::remove_file(entry.path())));
}
