//! Finding and reading users' files.

use crate::{
    error::not_a_pointer,
    scene::{error::Parsed, limits::Limit},
};
use std::{
    borrow::Cow,
    fs::File,
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
};

/// Enough of a file's start to hold its header.
const HEAD: u64 = 1 << 16;

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The local file that a file in `folder` calls `name`, with either kind of slash.
pub fn beside(folder: &Path, name: &str) -> Parsed<PathBuf> {
    let name = name.replace('\\', "/");
    // On Windows, merely opening `//host/share` would reach that host.
    if name.contains("://") || name.starts_with("//") {
        let name = super::text::clipped(&name);
        return Err(format!(
            "`{name}` is not a local file; download it and give its relative path"
        ));
    }
    Ok(folder.join(name))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The path of a file that a mesh file names. Exporters write their own machine's letter case
/// and directories, so a file of that name in `folder` also serves.
pub fn locate_side_file(folder: &Path, name: &str) -> Parsed<PathBuf> {
    let exact = beside(folder, name)?;
    let slashed = name.replace('\\', "/");
    let find = |name: &str| name.split('/').try_fold(folder.join("."), |at, part| entry(&at, part));
    let found = exact.exists().then_some(exact).or_else(|| find(&slashed));
    found.or_else(|| find(slashed.rsplit('/').next()?)).ok_or_else(|| "no such file".to_owned())
}

/// What `folder` holds under `name`, in any letter case.
fn entry(folder: &Path, name: &str) -> Option<PathBuf> {
    let (exact, lower) = (folder.join(name), name.to_lowercase());
    if exact.exists() {
        return Some(exact);
    }
    let entries = folder.read_dir().ok()?.flatten();
    entries
        .filter(|e| e.file_name().to_string_lossy().to_lowercase() == lower)
        .map(|e| e.path())
        .min()
}

/// A whole regular file. A device or a pipe might never end.
pub fn read(path: &Path, limit: Limit) -> Parsed<Vec<u8>> {
    read_if(path, limit, |_, _| Ok(()))
}

/// The same, unless `admit`, given the file's start and its length, refuses it.
pub fn read_if(
    path: &Path,
    limit: Limit,
    admit: impl FnOnce(&[u8], u64) -> Parsed<()>,
) -> Parsed<Vec<u8>> {
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "no such file".to_owned(),
        _ => error.to_string(),
    };
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("this is not a regular file".to_owned());
    }
    limit.check(metadata.len())?;
    let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    file.by_ref().take(HEAD).read_to_end(&mut bytes).map_err(unreadable)?;
    not_a_pointer(&bytes)?;
    admit(&bytes, metadata.len())?;
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: Limit) -> Parsed<String> {
    Ok(decode(&read(path, limit)?).into_owned())
}

/// UTF-8, or what the byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
