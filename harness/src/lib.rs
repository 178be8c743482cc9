//! A headless GPU benchmark and regression gate for renderers on wgpu.
//!
//! Implement [`Workload`] for a renderer, and [`main`] gives it every command of the `meshgate`
//! program: `run`, `gate`, `sweep`, `matrix`, the reports and the rest. [`bench`] feeds its GPU
//! times to criterion. The example `forward` is a whole renderer to start from.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     meshgate::main::<meshgate::MeshletRenderer>()
//! }
//! ```

#![warn(missing_docs)]

mod analysis;
mod atomic;
mod cli;
mod error;
mod gpu;
mod meshlet;
mod report;
mod runner;
mod scene;
mod schema;
mod settings;
mod store;
mod worker;

pub use cli::main;
pub use error::{Error, Result};
pub use gpu::{Gpu, Needs, Program, Resources, ShaderFile, Shaders};
pub use meshlet::MeshletRenderer;
pub use scene::{
    Bounds, Camera, Instance, Light, LightKind, Material, Mesh, Minification, Motion, Projection,
    Scene, SceneObject, TextureUse, Wrap,
};
pub use schema::{Better, Metric, Reading, Role};
pub use settings::{Domain, Leeway, Ratio, Setting, Settings, Size};
pub use worker::{Description, Frame, Setup, Workload, bench};
pub use {criterion, glam, wgpu};

/// For this package's benchmarks and fuzz targets. No part of the API.
#[doc(hidden)]
pub mod internals {
    pub use crate::meshlet::build::{Options, bake_scene, quality};
    pub use crate::scene::select;
    pub use crate::settings::common::ALL as COMMON_SETTINGS;

    /// Carries out a command that starts no worker, and returns its exit code.
    pub fn run<W: crate::Workload>(words: Vec<std::ffi::OsString>) -> u8 {
        crate::cli::run(crate::worker::WorkloadDescriptor::from_workload::<W>(), words)
    }
}
