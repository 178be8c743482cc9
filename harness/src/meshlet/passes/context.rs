//! What a pass is built from: the shaders in force, the scene's resources and one view's.

use crate::error::Result;
use crate::gpu::{Gpu, Program, Resources, Shaders};
use crate::meshlet::resources::{SceneResources, ViewResources, targets::ViewKind, uniform::Slot};
use crate::meshlet::{options::Options, wgsl};
use crate::settings::Settings;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A compute pipeline and its program, once they are compiled.
type CompiledKernel = OnceLock<Result<Arc<(Program, wgpu::ComputePipeline)>>>;
/// By entry point and files. Every view uses the same pipelines, and growing a queue compiles none.
type KernelCache = Mutex<HashMap<String, Arc<CompiledKernel>>>;

/// The part of a [`Context`] that is the same for every view.
pub struct Environment {
    pub gpu: Gpu,
    pub settings: Settings,
    pub shaders: Shaders,
    pub options: Options,
    pub scene: SceneResources,
    pub kernel_cache: KernelCache,
}

impl Environment {
    pub fn with_view<'a>(&'a self, view: &'a ViewResources) -> Context<'a> {
        let Self { gpu, settings, shaders, options, scene, kernel_cache } = self;
        Context { gpu, settings, shaders, options, scene, kernel_cache, view, extra_buffers: &[] }
    }
}

pub struct Context<'a> {
    pub gpu: &'a Gpu,
    pub settings: &'a Settings,
    pub shaders: &'a Shaders,
    pub options: &'a Options,
    pub scene: &'a SceneResources,
    pub kernel_cache: &'a KernelCache,
    pub view: &'a ViewResources,
    /// More buffers that shaders may bind, under their names in WGSL.
    pub extra_buffers: &'a [(&'static str, wgpu::Buffer)],
}

impl Context<'_> {
    /// The most workgroups that a culling pass launches; they stride over a longer queue.
    pub fn cull_groups(&self) -> u32 {
        // Enough to fill a large GPU. A CPU pays for each idle one.
        let threads = if self.gpu.is_software() { 1 << 14 } else { 1 << 17 };
        threads / self.options.cull_workgroup
    }

    /// The workgroups for a culling pass over at most `items`.
    pub fn groups_for(&self, items: u64) -> u32 {
        items.div_ceil(self.options.cull_workgroup.into()).clamp(1, self.cull_groups().into())
            as u32
    }

    /// The files that rebuild a surface and read its material.
    pub fn get_surface_files(&self) -> [&'static str; 3] {
        let texture_file = match self.scene.geometry.materials.texture_arrays {
            Some(_) => "texture_bindless.wgsl",
            None => "texture_buffer.wgsl",
        };
        ["surface.wgsl", "material.wgsl", texture_file]
    }

    /// The files that turn a surface into a colour.
    pub fn get_shading_files(&self) -> Vec<&'static str> {
        let shadow_files: &[&str] = match self.options.cascade_count {
            0 => &["shadow_none.wgsl"],
            _ => &["shadow_lookup.wgsl", "shadow_cascades.wgsl"],
        };
        [&self.get_surface_files(), shadow_files, &["material_inputs.wgsl", "lighting.wgsl"]]
            .concat()
    }

    /// The file that defines `append_transparent_fragment`. Transparent surfaces cast no shadow.
    pub fn get_transparency_file(&self) -> &'static str {
        match self.scene.geometry.has_transparency() && self.view.targets.kind == ViewKind::Camera {
            true => "transparency_lists.wgsl",
            false => "transparency_none.wgsl",
        }
    }

    /// Group 1 of a pipeline made of `entries`, if they sample the texture arrays.
    pub fn get_texture_group(
        &self,
        program: &Program,
        entries: &[&str],
    ) -> Option<wgpu::BindGroup> {
        let arrays = self.scene.geometry.materials.texture_arrays.as_ref()?;
        program.uses_shared_group(entries).then(|| arrays.bind_group.clone())
    }

    /// The program made of the common files and `files`.
    pub fn compile(&self, files: &[&[&str]]) -> Result<Program> {
        let prelude =
            wgsl::prelude(self.gpu, self.options, &self.scene.geometry, self.cull_groups());
        let files = [&["frame.wgsl", "geometry.wgsl"], &files.concat()[..]].concat();
        let program = self.shaders.compile(self.gpu, self.settings, &prelude, &files)?;
        let arrays = self.scene.geometry.materials.texture_arrays.as_ref();
        Ok(program.with_shared_layout(arrays.map(|arrays| arrays.layout.clone())))
    }

    /// The compute pipeline for `entry` in the program of `files`.
    pub fn compile_kernel(
        &self,
        files: &[&[&str]],
        entry: &str,
    ) -> Result<Arc<(Program, wgpu::ComputePipeline)>> {
        let mut cache = self.kernel_cache.lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = cache.entry(format!("{entry} {files:?}")).or_default().clone();
        drop(cache);
        let compile = || {
            let program = self.compile(files)?;
            program.compute(entry).map(|pipeline| Arc::new((program, pipeline)))
        };
        kernel.get_or_init(compile).clone()
    }

    /// A bind group for each [`Slot`].
    pub fn create_bind_groups(
        &self,
        program: &Program,
        layout: &wgpu::BindGroupLayout,
        entries: &[&str],
    ) -> Result<Vec<wgpu::BindGroup>> {
        let create = |&slot| {
            let extras = self.extra_buffers.iter();
            let extras =
                extras.map(|(name, buffer)| (name.to_string(), buffer.as_entire_binding()));
            let resources: Resources<'_> = self
                .scene
                .get_bindings()
                .chain(self.view.get_bindings(slot))
                .chain(extras)
                .collect();
            program.bind(layout, entries, &resources)
        };
        Slot::ALL.iter().map(create).collect()
    }
}
