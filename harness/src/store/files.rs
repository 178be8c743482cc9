//! Stored files, read with their version and contents checked.

use crate::error::{Error, Result, not_a_pointer};
use crate::schema::Measurement;
use crate::settings::{Setting, Settings, common::TOLERANCE, gate};
use serde::{Deserialize, de::DeserializeOwned};
use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

/// What a directory holds; nothing if it cannot be listed.
pub(super) fn list_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Opens or makes a file to lock. It is not emptied, as it could be a link to another.
pub(super) fn open_lock_file(path: &Path) -> std::io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).map_err(|e| Error::in_file(path, e))?;
    not_a_pointer(&bytes).map_err(|cause| Error::in_file(path, cause))?;
    Ok(bytes)
}

/// Reads a JSON document whose `schema` field is at most `max_version`. `kind` names it in errors.
pub fn read_document<T: DeserializeOwned>(path: &Path, kind: &str, max_version: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        schema: u32,
    }
    let bytes = read_file(path)?;
    let text = &*encoding_rs::UTF_8.decode(&bytes).0;
    let describe = |cause: serde_json::Error| {
        Error::in_file(
            path,
            match text.lines().position(|line| line.starts_with("<<<<<<<")) {
                Some(line) => format!(
                    "line {} starts a merge conflict; keep one side of the whole file \
                     (`git checkout --ours` or `--theirs`)",
                    line + 1
                ),
                None => format!("is not a meshgate {kind}: {cause}"),
            },
        )
    };
    let Header { schema } = serde_json::from_str(text).map_err(describe)?;
    if schema > max_version {
        let cause = format!(
            "is a {kind} of format {schema}, and this meshgate reads up to format {max_version}; \
             upgrade meshgate"
        );
        return Err(Error::in_file(path, cause));
    }
    serde_json::from_str(text).map_err(describe)
}

/// The file that a document in `directory` names. Documents travel, so none may point outside.
pub fn resolve_inside(directory: &Path, file: &str) -> Result<PathBuf> {
    let is_plain = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
    if file.is_empty() || !is_plain {
        return Err(Error::in_file(
            directory,
            format!("`{file}` is not a file inside this directory"),
        ));
    }
    Ok(directory.join(file))
}

/// Refuses a case from `path` whose parts disagree, as after a manual edit.
pub(super) fn check_measurement(path: &Path, measurement: &Measurement) -> Result<()> {
    let build_error =
        |cause: &dyn Display| Error::in_file(path, format!("{}: {cause}", measurement.id));
    if measurement.frames == 0
        || measurement.per_frame.image_hashes.len() != measurement.frames as usize
    {
        return Err(build_error(&"it does not have one image hash for each frame"));
    }
    let limits = [gate::ALL, &[TOLERANCE]].concat();
    for Setting { key, .. } in &limits {
        if let Some(value) = measurement.settings.text(key) {
            Settings::default().set(&limits, key, value).map_err(|e| build_error(&e))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::atomic::write_atomic;

    fn get_read_error(text: &str) -> String {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.json");
        write_atomic(&path, text.as_bytes()).unwrap();
        read_document::<serde_json::Value>(&path, "run", 1).unwrap_err().to_string()
    }

    #[test]
    fn unreadable_documents_name_their_cause() {
        assert!(get_read_error("{\r\n<<<<<<< HEAD\r\n").contains("line 2 starts a merge conflict"));
        assert!(get_read_error("\u{feff}{\"schema\": 2}").contains("upgrade meshgate"));
        assert!(get_read_error("version https://git-lfs.github.com/").contains("git lfs pull"));
        assert!(get_read_error("{\"sch").contains("is not a meshgate run"));
    }

    #[test]
    fn documents_cannot_point_outside_their_folder() {
        for file in ["../x.png", "/etc/x.png", "a/../../x.png", ""] {
            assert!(resolve_inside(Path::new("run"), file).is_err(), "{file}");
        }
        assert_eq!(resolve_inside(Path::new("run"), "a/x.png").unwrap(), Path::new("run/a/x.png"));
    }
}
