//! A scene that has been chosen, and the same scene once loaded.

use super::{
    asset::Asset,
    bounds::Bounds,
    error::Parsed,
    file::{PathSpec, SceneFile},
    formats, limits,
    model::{Prefab, Scene},
    objects,
    path::{CameraPath, route::Route},
    rig::Rig,
};
use crate::{
    error::{Error, Result},
    settings::{Setting, Settings},
};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Cameras keep another scene's fit while no corner moves by more than this share of the diagonal.
const MAX_CORNER_MOVEMENT: f32 = 0.25;

/// All that is known of a scene without loading its geometry.
#[derive(Clone, Debug)]
pub struct SceneSpec {
    /// The first half of its cases' ids. It has no slash.
    pub name: String,
    /// The argument that selects it again, from the same working folder.
    pub source: String,
    /// At least one.
    pub paths: Vec<PathSpec>,
    /// The file that is read: `source`, under the root directory of the selection.
    location: PathBuf,
    /// None for a mesh file.
    file: Option<Arc<SceneFile>>,
}

/// A scene's geometry and camera paths.
#[derive(Debug)]
pub struct LoadedScene {
    /// What is drawn.
    pub scene: Scene,
    /// In the order of [`SceneSpec::paths`].
    pub paths: Vec<CameraPath>,
    /// What is not drawn as authored, each thing once.
    pub notes: Vec<String>,
    /// The box to which `paths` are fitted.
    pub bounds: Bounds,
    /// The first camera in the scene's files.
    camera: Option<Parsed<Rig>>,
}

impl LoadedScene {
    /// The box to fit the cameras to: `camera_fit`, a minimum and a maximum corner, if it still frames the scene.
    pub fn choose_camera_bounds(&self, camera_fit: Option<&[f32]>) -> Bounds {
        let Some(&[x0, y0, z0, x1, y1, z1]) = camera_fit else { return self.bounds };
        let other = Bounds { min: [x0, y0, z0].into(), max: [x1, y1, z1].into() };
        let max_distance = MAX_CORNER_MOVEMENT * self.bounds.min.distance(self.bounds.max);
        let is_near = other.min.distance(self.bounds.min).max(other.max.distance(self.bounds.max))
            <= max_distance;
        if is_near { other } else { self.bounds }
    }

    /// The path `index` of `spec`, from which this was loaded, with its cameras fitted to `bounds`.
    pub fn fit_path(&self, spec: &SceneSpec, index: usize, bounds: Bounds) -> Result<CameraPath> {
        if bounds == self.bounds {
            return Ok(self.paths[index].clone());
        }
        spec.build_path(index, &self.scene, self.camera.as_ref(), bounds)
    }
}

impl SceneSpec {
    /// The scene that `text`, the contents of the scene file at `location`, describes.
    pub(super) fn parse(
        source: &str,
        location: PathBuf,
        text: &str,
        declared: &[Setting],
    ) -> Result<Self> {
        let (file, paths) = SceneFile::parse(&location, text, declared)?;
        let name = file.layout.name.clone().map_or_else(|| name_of_file(source), |name| name.0);
        Ok(Self { name, source: source.to_owned(), paths, location, file: Some(Arc::new(file)) })
    }

    pub(super) fn of_mesh_file(source: &str, location: PathBuf) -> Self {
        let name = PathSpec::UNNAMED.to_owned();
        let paths = vec![PathSpec { name, settings: Settings::default(), budgets: Vec::new() }];
        Self { name: name_of_file(source), source: source.to_owned(), paths, location, file: None }
    }

    /// `SCENE/PATH`.
    pub fn case_id(&self, path: &PathSpec) -> String {
        format!("{}/{}", self.name, path.name)
    }

    /// Reads or generates the geometry, and fits the camera paths to it.
    ///
    /// A texture that cannot be read is an error, because a comparison without it would not test it.
    pub fn load(&self) -> Result<LoadedScene> {
        const MAX_LISTED_COUNT: usize = 10;
        let (loaded, mut texture_errors) = self.load_partial()?;
        if texture_errors.is_empty() {
            return Ok(loaded);
        }
        if let unlisted_count @ 1.. = texture_errors.len().saturating_sub(MAX_LISTED_COUNT) {
            texture_errors.truncate(MAX_LISTED_COUNT);
            texture_errors.push(format!(
                "and {unlisted_count} more textures, which `meshgate inspect` lists"
            ));
        }
        let cause = texture_errors.join("\n");
        // For a mesh file, each message starts with its name already.
        Err(if self.file.is_some() {
            Error::in_file(&self.location, cause)
        } else {
            Error::Input(cause)
        })
    }

    /// Loads the scene without the textures that cannot be read, and returns a message for each of those.
    pub fn load_partial(&self) -> Result<(LoadedScene, Vec<String>)> {
        let source = self.location.as_path();
        let in_source = |cause| Error::in_file(source, cause);
        let mut asset = match &self.file {
            Some(file) => file.load_objects()?,
            None => {
                let mut file = formats::load(source).map_err(in_source)?;
                let mut asset = Asset { camera: file.camera.take(), ..Asset::default() };
                let name = source.file_name().unwrap_or_default().to_string_lossy();
                let Prefab { instances, moving_instances, lights, origin } =
                    asset.absorb(&name, file);
                asset.scene.motion.instances = moving_instances;
                asset.scene = Scene { instances, lights, origin, ..asset.scene };
                asset
            }
        };
        let bounds = checked_bounds(&asset.scene).map_err(in_source)?;
        let paths = (0..self.file.as_ref().map_or(1, |file| file.layout.paths.len()))
            .map(|index| self.build_path(index, &asset.scene, asset.camera.as_ref(), bounds));
        let paths = paths.collect::<Result<_>>()?;
        let texture_errors = formats::images::decode_pending(&mut asset).map_err(in_source)?;
        if let Err(cause) = limits::LIGHTS.check(asset.scene.lights.len()) {
            asset.notes.add(&format!("{cause}; the others are not drawn"));
            asset.scene.lights.truncate(limits::LIGHTS.most as usize);
        }
        objects::summarize(&mut asset.scene);
        let notes = Vec::from_iter(asset.notes.0);
        Ok((
            LoadedScene { scene: asset.scene, paths, notes, bounds, camera: asset.camera },
            texture_errors,
        ))
    }

    fn build_path(
        &self,
        index: usize,
        scene: &Scene,
        camera: Option<&Parsed<Rig>>,
        bounds: Bounds,
    ) -> Result<CameraPath> {
        let Some(file) = &self.file else {
            let path = CameraPath::new(&Route::default(), &self.location, scene, camera, bounds);
            return path.map_err(|cause| Error::in_file(&self.location, cause));
        };
        let route = &file.layout.paths[index];
        CameraPath::new(route.get_ref(), file.folder(), scene, camera, bounds)
            .map_err(|cause| file.error(route.span(), cause))
    }
}

/// The file's name less its extension, with nothing in it that a name may not have.
fn name_of_file(source: &str) -> String {
    let stem = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|c: char| c == '\\' || c.is_control(), "_");
    if name.chars().all(|c| c == '.') { "scene".to_owned() } else { name }
}

fn checked_bounds(scene: &Scene) -> Parsed<Bounds> {
    let far = || {
        format!("some geometry is more than {:e} from the origin; check scales", limits::COORDINATE)
    };
    if !scene.instances.iter().all(|instance| instance.world_from_object.is_finite()) {
        return Err(far());
    }
    let bounds = scene.bounds();
    let within =
        |corner: glam::Vec3| corner.abs().cmple(glam::Vec3::splat(limits::COORDINATE)).all();
    if within(bounds.min) && within(bounds.max) { Ok(bounds) } else { Err(far()) }
}
