//! The `[[paths]]` tables of a scene file. The doc comments are what editors show.

use crate::scene::{
    error::Parsed,
    formats, limits,
    values::{BudgetTable, Choice, Count, Fov, Name, Point, Positive, Real, SettingTable},
};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::Path;

/// A camera path. Without `orbit`, `keys` or `file`, it is the first glTF camera among the objects, else an orbit.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Path")]
pub struct Route {
    /// The second half of the case's id, `SCENE/PATH`.
    pub name: Option<Name>,
    /// How many frames it has when the `frames` setting is not given.
    pub frames: Option<Count<1, { limits::FRAMES.most }>>,
    pub orbit: Option<Orbit>,
    /// Points that a spline passes through, at even intervals.
    pub keys: Option<Vec<Key>>,
    /// A camera log (CSV), or a glTF or GLB file with a camera, relative to this file.
    pub file: Option<String>,
    /// Which of a glTF's cameras: its name, its node's name, or its number from 0.
    pub camera: Option<Choice>,
    /// Which of a glTF's animations: its name, or its number from 0. By default, all that move the camera.
    pub animation: Option<Choice>,
    /// The vertical field of view in degrees.
    pub fov: Option<Fov>,
    /// Makes the camera orthographic, with this height in view.
    pub orthographic: Option<Positive>,
    /// The distance of the near plane.
    pub near: Option<Positive>,
    /// The distance of the far plane.
    pub far: Option<Positive>,
    /// Overrides the scene's settings on this path.
    #[serde(rename = "settings")]
    _settings: SettingTable,
    /// Overrides the scene's budgets on this path.
    #[serde(rename = "budgets")]
    _budgets: BudgetTable,
}

impl Route {
    /// Refuses keys that contradict each other or would have no effect.
    pub fn check(&self) -> Parsed<()> {
        let motions = [self.orbit.is_some(), self.keys.is_some(), self.file.is_some()];
        let keys = self.keys.as_deref().unwrap_or_default();
        let zooms = self.fov.is_some() || keys.iter().any(|key| key.fov.is_some());
        let gltf = self.file.as_ref().is_some_and(|file| formats::is_gltf(Path::new(file)));
        let fault = if motions.into_iter().filter(|&given| given).count() > 1 {
            "a path takes at most one of `orbit`, `keys` and `file`"
        } else if self.keys.is_some() && keys.is_empty() {
            "`keys` is empty; add `{ position = [x, y, z], target = [x, y, z] }`"
        } else if keys.iter().any(|key| key.position.0 == key.target.0) {
            "a key's `target` is the same as its `position`, so it looks nowhere"
        } else if (self.camera.is_some() || self.animation.is_some()) && !gltf {
            "`camera` and `animation` need a glTF or GLB `file` in the same path"
        } else if zooms && self.orthographic.is_some() {
            "an `orthographic` path has no `fov`"
        } else {
            return Ok(());
        };
        Err(fault.to_owned())
    }
}

/// A circle about the Y axis, facing its centre.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Orbit {
    /// By default, the middle of the scene's bounds.
    pub center: Option<Point>,
    /// From the centre. By default, the whole scene just fits the image.
    pub distance: Option<Positive>,
    /// The distance at the end, as a multiple of that at the start; 1 by default.
    pub approach: Option<Positive>,
    /// Degrees above the horizon; 20 by default.
    pub elevation: Option<Real>,
    /// Degrees from +Z towards +X at the first frame; 30 by default.
    pub start: Option<Real>,
    /// How many times it goes round; 1 by default.
    pub turns: Option<Real>,
}

/// A point on a spline.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub position: Point,
    /// The point in the middle of the image.
    pub target: Point,
    /// The vertical field of view in degrees, if not the path's.
    pub fov: Option<Fov>,
    /// Jump here from the key before.
    #[serde(default)]
    pub cut: bool,
}
