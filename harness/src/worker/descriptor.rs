//! A [`Workload`] with its type erased, so that nothing else need be generic.

use super::frame::Frame;
use super::workload::{Description, Setup, Workload};
use crate::error::Result;
use crate::gpu::{Gpu, Needs, ShaderFile, Shaders, adapter};
use crate::scene::Scene;
use crate::schema::{Metric, Reading};
use crate::settings::{Leeway, Setting, Settings, common, gate};
use meshgate_sdk::protocol::WorkerInfo;

/// The major version that Cargo.toml requires.
const WGPU_VERSION: &str = "31";

/// The workload that this program measures: its declarations, and the way to build it.
#[derive(Clone, Copy)]
pub struct WorkloadDescriptor {
    pub name: &'static str,
    pub settings: &'static [Setting],
    pub shaders: &'static [ShaderFile],
    pub counters: &'static [Metric],
    pub needs: Needs,
    pub leeway: fn(&Settings, &Settings) -> Leeway,
    pub prepare: fn(&Scene, &Settings) -> Result<Vec<Reading>>,
    pub(crate) build: fn(&Setup<'_>) -> Result<Box<dyn ErasedWorkload>>,
}

impl WorkloadDescriptor {
    pub fn from_workload<W: Workload>() -> Self {
        Self {
            name: W::NAME,
            settings: W::SETTINGS,
            shaders: W::SHADERS,
            counters: W::COUNTERS,
            needs: W::needs(),
            leeway: W::leeway,
            prepare: W::prepare,
            build: |setup| Ok(Box::new(W::new(setup)?)),
        }
    }

    /// Every setting that can be set: the harness's, the workload's and those that `shaders` add.
    pub fn get_settings(&self, shaders: &Shaders) -> Vec<Setting> {
        [common::ALL, gate::ALL, self.settings, &shaders.settings()].concat()
    }

    /// The part of a worker's description that does not depend on its device.
    pub fn describe_build(&self, shaders: &Shaders, checks: bool) -> WorkerInfo {
        let flags = adapter::instance_flags(checks);
        WorkerInfo {
            workload: self.name.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            debug_build: cfg!(debug_assertions),
            wgpu_version: WGPU_VERSION.into(),
            wgpu_flags: flags.iter_names().map(|named| named.0.into()).collect(),
            shader_hash: shaders.hash(),
            shader_edits: shaders.get_edit_hashes(),
            ..WorkerInfo::default()
        }
    }
}

/// Declares [`ErasedWorkload`] with these methods of [`Workload`], and forwards each.
macro_rules! forward {
    ($(fn $name:ident($this:ident: $receiver:ty $(, $argument:ident: $kind:ty)*) -> $result:ty;)+) => {
        /// The part of [`Workload`] that a trait object can have.
        pub(crate) trait ErasedWorkload {
            $(fn $name($this: $receiver $(, $argument: $kind)*) -> $result;)+
        }

        impl<W: Workload> ErasedWorkload for W {
            $(fn $name($this: $receiver $(, $argument: $kind)*) -> $result {
                Workload::$name($this $(, $argument)*)
            })+
        }
    };
}

forward! {
    fn describe(self: &Self) -> Description;
    fn reset(self: &mut Self) -> ();
    fn draw(self: &mut Self, frame: &mut Frame<'_>) -> ();
    fn image(self: &Self) -> &wgpu::Texture;
    fn counter_buffer(self: &Self) -> Option<&wgpu::Buffer>;
    fn count(self: &Self, words: &[u32]) -> Vec<u64>;
    fn grow(self: &mut Self, gpu: &Gpu) -> Result<bool>;
    fn draw_reference(self: &mut Self, frame: &mut Frame<'_>) -> bool;
    fn explain(self: &Self, gpu: &Gpu, pixel: [u32; 2]) -> Result<Option<String>>;
    fn get_meshlet_counts(self: &Self) -> Vec<u64>;
    fn read_drawn_triangles(self: &Self, gpu: &Gpu) -> Result<Vec<u64>>;
    fn read_object_indices(self: &Self, gpu: &Gpu, pixels: &[[u32; 2]]) -> Result<Vec<Option<u32>>>;
    fn draw_view(self: &mut Self, frame: &mut Frame<'_>, view: &str) -> Result<()>;
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_recorded_wgpu_version_matches_the_manifest() {
        let expected = format!("wgpu = {{ version = \"{}.", super::WGPU_VERSION);
        assert!(include_str!("../../../Cargo.toml").contains(&expected));
    }
}
