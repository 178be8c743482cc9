//! Scene files, mesh loaders, generators and camera paths, turned into meshes, instances and cameras.
//!
//! Imports run one way: `select` and `spec` use `file`; that uses `path`, `generate` and `formats`;
//! and those use the data model. A file imports each name from the file that defines it.

mod animation;
mod asset;
mod bounds;
mod camera;
mod color;
mod error;
mod file;
mod formats;
mod generate;
mod hash;
mod limits;
mod model;
mod objects;
mod origin;
mod path;
mod random;
mod rig;
mod select;
mod spec;
mod values;

pub use animation::{FRAME_SECONDS, NodeBound, Player};
pub use bounds::Bounds;
pub use camera::{Camera, Projection};
pub use file::{PathSpec, schema};
pub use hash::camera_hash;
pub use model::{
    Instance, Light, LightKind, Material, Mesh, Minification, Motion, MovingInstance, Scene,
    SceneObject, TextureUse, Wrap,
};
pub use rig::compute_largest_stretch;
pub use select::{STARTER, select, select_under};
pub use spec::{LoadedScene, SceneSpec};

#[cfg(test)]
pub mod tests;
#[cfg(test)]
pub use tests::images::encode_solid_ktx2;
