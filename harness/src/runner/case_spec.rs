//! A case, as it is known before any scene is loaded.

use crate::schema::Budget;
use crate::settings::Settings;
use meshgate_sdk::protocol::CaseRequest;
use std::path::PathBuf;

/// One camera path through one scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaseSpec {
    /// `SCENE/PATH`.
    pub id: String,
    /// The `SCENE` argument that selects its scene.
    pub source: String,
    /// The directory under which `source` is read; empty for the working directory.
    pub scene_root: PathBuf,
    /// The camera path's name.
    pub path: String,
    /// Only the values that were given, because a build's defaults are under test.
    pub settings: Settings,
    pub budgets: Vec<Budget>,
    /// The baseline's camera fit, which keeps the cameras the same when an asset's bounds change.
    pub camera_fit: Option<Vec<f32>>,
}

impl CaseSpec {
    /// This case, with its settings overridden by `overrides`.
    pub fn with_settings(&self, overrides: &Settings) -> Self {
        Self { settings: self.settings.overlaid(overrides), ..self.clone() }
    }

    /// Whether its scene is read from a file, and is not built in.
    pub fn has_file(&self) -> bool {
        self.scene_root.join(&self.source).is_file()
    }

    pub fn to_request(&self) -> CaseRequest {
        let Self { id, source, scene_root, path, settings, camera_fit, .. } = self.clone();
        CaseRequest { id, source, scene_root, path, settings: settings.into(), camera_fit }
    }
}
