//! The checks on a suite as a whole, which `gate` and `matrix` share: whatever was meant to be compared
//! must have been.

use crate::error::{Error, Result};
use crate::schema::words::quote_for_shell;
use crate::schema::{Baseline, Device, Finding, Provenance, Status};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The directory in which a project keeps its shaders.
const SHADER_DIRECTORY: &str = "shaders";
pub(super) const UNCOMPILED_REASON: &str = "shader-not-compiled";
pub(super) const ALL_NEW_REASON: &str = "all-cases-new";

/// The cases that some `SCENE` arguments hold.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Every case of the scenes, whatever `--path` selects.
    pub ids: Vec<String>,
    /// The directories all of whose scenes were taken.
    pub directories: Vec<PathBuf>,
}

impl Selection {
    /// The cases of `baselines` that this selection should hold, but does not.
    pub fn find_vanished(&self, baselines: &[Baseline]) -> Vec<String> {
        let scenes: BTreeSet<&str> =
            self.ids.iter().filter_map(|id| Some(id.rsplit_once('/')?.0)).collect();
        let directories: Vec<PathBuf> =
            self.directories.iter().filter_map(|path| std::path::absolute(path).ok()).collect();
        let is_in_directory = |source: &Path| {
            let parent = std::path::absolute(source)
                .ok()
                .and_then(|file| Some(file.parent()?.to_owned()))
                .unwrap_or_default();
            // An absolute path names another clone, whose directory can be matched only by its name.
            let matches = |directory: &PathBuf| {
                *directory == parent
                    || source.is_absolute() && directory.file_name() == parent.file_name()
            };
            source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
                && directories.iter().any(matches)
        };
        let measurements = baselines.iter().map(|baseline| &baseline.measurement);
        let missing = measurements.filter(|measurement| !self.ids.contains(&measurement.id));
        let expected = missing
            .filter(|m| scenes.contains(m.split_id().0) || is_in_directory(Path::new(&m.source)));
        Vec::from_iter(expected.map(|measurement| measurement.id.clone()).collect::<BTreeSet<_>>())
    }
}

/// Reports edits in `shaders/` that no side uses. `built_in` has each shader's name and text, and
/// `used_directories` are those that the sides take shaders from. If `is_error`, and the directory holds
/// nothing else, the result is an error.
pub fn find_ignored_shaders(
    built_in: &[(&str, &str)],
    used_directories: &[&Path],
    is_error: bool,
) -> Result<Option<Finding>> {
    let directory = Path::new(SHADER_DIRECTORY);
    let is_used = used_directories
        .iter()
        .any(|used| used.canonicalize().ok() == directory.canonicalize().ok());
    let files = directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let (mut has_edits, mut has_other_files) = (false, false);
    for file in files.filter(|_| !is_used) {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match built_in.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => {
                let edited = std::fs::read_to_string(&file).unwrap_or_default();
                has_edits |= !edited.trim_start_matches('\u{feff}').lines().eq(text.lines());
            }
            None => has_other_files |= name.ends_with(".wgsl") && !name.starts_with('.'),
        }
    }
    let message = "shaders/ has edits that this build lacks; add `--shaders shaders` to judge them";
    match has_edits {
        // With other files in it, the directory may be another program's.
        true if is_error && !has_other_files => Err(Error::Input(message.into())),
        _ => Ok(has_edits.then(|| Finding::new(Status::Inconclusive, "shaders-ignored", message))),
    }
}

/// Those of the `uncompiled` shader files that differ from the `baseline`'s, or from the built-in ones.
pub(super) fn select_changed_shaders(
    uncompiled: &BTreeSet<String>,
    baseline: Option<&Provenance>,
    candidate: &Provenance,
) -> BTreeSet<String> {
    let is_changed = |name: &&String| {
        baseline.is_none_or(|baseline| {
            baseline.shader_hash != candidate.shader_hash
                && baseline.shader_edits.get(*name) != candidate.shader_edits.get(*name)
        })
    };
    uncompiled.iter().filter(is_changed).cloned().collect()
}

/// A finding for the changed shader files that are in every one of `cases`, that is, which no case compiled.
pub(super) fn find_uncompiled_shaders<'a>(
    cases: impl Iterator<Item = &'a BTreeSet<String>>,
) -> Option<Finding> {
    let names = Vec::from_iter(cases.cloned().reduce(|common, next| &common & &next)?).join(", ");
    let message = format!(
        "no case compiled the edits to {names}; add a case whose settings use them, or accept this run"
    );
    (!names.is_empty()).then(|| Finding::new(Status::Inconclusive, UNCOMPILED_REASON, message))
}

/// The finding for a `software` adapter that nobody asked for, although `gpu` has a baseline.
pub(super) fn describe_missing_gpu(gpu: &Device, software: &Device) -> Finding {
    let (gpu, software) = (gpu.get_model(), quote_for_shell(&software.get_model()));
    let message = format!(
        "{gpu} has a baseline too, but no GPU was found; repair its driver, or select the software adapter with --adapter {software}"
    );
    Finding::new(Status::Inconclusive, "gpu-missing", message)
}
