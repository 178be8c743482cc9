mod appearance;
mod assemblies;
mod cache;
mod compact;
mod cuts;
mod invariants;
mod raster;
mod shapes;

use super::{Baked, Options, cache::Cache};
use crate::scene::{Instance, Mesh, Scene};
use crate::settings::{Settings, meshlet};
use glam::Affine3;

fn create_instance(mesh: u32, world_from_object: Affine3) -> Instance {
    Instance { mesh, material: 0, world_from_object, object: 0 }
}

/// Bakes `meshes` as the primitives of one object.
fn bake_together(meshes: &[Mesh]) -> Vec<Baked> {
    let instances =
        (0..meshes.len() as u32).map(|mesh| create_instance(mesh, Affine3::IDENTITY)).collect();
    let scene = Scene { meshes: meshes.to_vec(), instances, ..Scene::default() };
    Cache::new(None, 0).bake_scene(&scene, &Options::default())
}

/// Options from `KEY=VALUE` words.
fn options(words: &str) -> Options {
    let mut settings = Settings::default();
    for (key, value) in words.split_whitespace().filter_map(|word| word.split_once('=')) {
        settings.set(meshlet::ALL, key, value).unwrap();
    }
    Options::from_settings(&settings)
}
