//! From `SCENE` arguments to the scenes that they name.

use super::{formats, limits, spec::SceneSpec};
use crate::{
    error::{Error, Result, suggest},
    settings::Setting,
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

macro_rules! embedded {
    ($($source:literal),+) => {
        &[$(($source, include_str!(concat!("../../../scenes/", $source, ".toml")))),+]
    };
}

const SMALL: &[(&str, &str)] =
    embedded!["city", "field", "forest", "interior", "plant", "sculpt", "shadows"];
const FULL: &[(&str, &str)] = embedded![
    "full/city",
    "full/crowd",
    "full/field",
    "full/forest",
    "full/interior",
    "full/plant",
    "full/sculpt",
    "full/shadows"
];

/// A commented scene file for a new project.
pub const STARTER: &str = include_str!("starter.toml");

/// The scenes that `arguments` name, with their settings checked against `declared`.
///
/// It reads scene files, and no geometry. A built-in name wins over a folder of that name.
pub fn select(arguments: &[impl AsRef<Path>], declared: &[Setting]) -> Result<Vec<SceneSpec>> {
    select_under(Path::new(""), arguments, declared)
}

/// The same selection, with every relative path read under `root`. Sources and names omit `root`.
pub fn select_under(
    root: &Path,
    arguments: &[impl AsRef<Path>],
    declared: &[Setting],
) -> Result<Vec<SceneSpec>> {
    let mut specs = Vec::new();
    for argument in arguments {
        specs.extend(resolve(root, argument.as_ref(), declared)?);
    }
    if arguments.is_empty() {
        let (source, location) = (Path::new("scenes"), root.join("scenes"));
        if location.is_dir() {
            specs = read_directory(source, &location, declared)?;
        }
        if specs.is_empty() {
            specs = built_in(SMALL, declared)?;
        }
    }
    refuse_namesakes(&specs)?;
    Ok(specs)
}

fn resolve(root: &Path, path: &Path, declared: &[Setting]) -> Result<Vec<SceneSpec>> {
    let typed = path.to_str().ok_or_else(|| Error::in_file(path, "the path is not Unicode"))?;
    let lower = typed.to_lowercase().replacen("full-", "full/", 1);
    let location = locate_under(root, path)?;
    if lower == "full" {
        built_in(FULL, declared)
    } else if let Some(&scene) = SMALL.iter().chain(FULL).find(|(source, _)| *source == lower) {
        built_in(&[scene], declared)
    } else if location.is_dir() {
        let specs = read_directory(path, &location, declared)?;
        if specs.is_empty() {
            return Err(Error::in_file(&location, "this folder has no scene files (*.toml)"));
        }
        Ok(specs)
    } else if !location.exists() {
        Err(not_found(&location, typed))
    } else if formats::extension(path) == "toml" {
        Ok(vec![read_scene_file(path, location, declared)?])
    } else {
        formats::Format::of(path).map_err(|cause| Error::in_file(&location, cause))?;
        Ok(vec![SceneSpec::of_mesh_file(typed, location)])
    }
}

/// An absolute `path` is taken relative to the working directory. Joined as it is, it would name the
/// same file under every `root`, and a comparison of the two would always pass.
fn locate_under(root: &Path, path: &Path) -> Result<PathBuf> {
    if root.as_os_str().is_empty() || path.is_relative() {
        return Ok(root.join(path));
    }
    let canonicalize = |path: &Path| path.canonicalize().map_err(|e| Error::in_file(path, e));
    let parent = canonicalize(path.parent().unwrap_or(path))?;
    let canonical = parent.join(path.file_name().unwrap_or_default());
    let relative = canonical.strip_prefix(canonicalize(Path::new("."))?).map_err(|_| {
        let cause = format!(
            "it is outside the working directory, so it has no counterpart under {}",
            root.display()
        );
        Error::in_file(path, cause)
    })?;
    Ok(root.join(relative))
}

fn not_found(path: &Path, typed: &str) -> Error {
    if path.extension().is_some() {
        return Error::in_file(path, "no such file");
    }
    let names = SMALL.iter().chain(FULL).map(|(source, _)| *source).chain(["full"]);
    let advice = suggest(typed, names);
    Error::Input(format!("`{typed}` is not a file, a folder or a built-in scene; {advice}"))
}

fn built_in(scenes: &[(&str, &str)], declared: &[Setting]) -> Result<Vec<SceneSpec>> {
    scenes
        .iter()
        .map(|(source, text)| SceneSpec::parse(source, source.into(), text, declared))
        .collect()
}

fn read_scene_file(source: &Path, location: PathBuf, declared: &[Setting]) -> Result<SceneSpec> {
    let text = formats::read_text(&location, limits::SCENE_FILE_BYTES);
    let text = text.map_err(|cause| Error::in_file(&location, cause))?;
    SceneSpec::parse(&source.to_string_lossy(), location, &text, declared)
}

fn read_directory(source: &Path, location: &Path, declared: &[Setting]) -> Result<Vec<SceneSpec>> {
    let read = |file: PathBuf| {
        read_scene_file(&source.join(file.file_name().unwrap_or_default()), file, declared)
    };
    scene_files(location)?.into_iter().map(read).collect()
}

/// The folder's own TOML files in order, less the hidden ones that editors and archivers leave.
fn scene_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |cause| Error::in_file(folder, cause);
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && formats::extension(&entry.path()) == "toml" {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// Namesakes would share baselines, and on some file systems letter case does not part them.
fn refuse_namesakes(specs: &[SceneSpec]) -> Result<()> {
    let mut seen = BTreeMap::new();
    for SceneSpec { name, source, .. } in specs {
        if let Some(first) = seen.insert(name.to_lowercase(), source) {
            return Err(Error::Input(format!(
                "two scenes are named `{name}`: {first} and {source}; \
                 leave one out, rename its file, or give it a `name` in a scene file"
            )));
        }
    }
    Ok(())
}
