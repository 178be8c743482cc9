//! Adapters, devices, timestamps, readback and shader assembly.

pub(crate) mod adapter;
mod assembly;
mod device;
mod layout;
pub(crate) mod picture;
mod pipeline_cache;
mod program;
mod queries;
mod resources;
mod shaders;

pub use device::{Gpu, Needs, checks_in_force, pulse};
#[cfg(test)]
pub(crate) use program::COMPILED_MODULES;
pub use program::{Program, Resources};
pub(crate) use queries::Queries;
pub use shaders::{ShaderFile, Shaders};
