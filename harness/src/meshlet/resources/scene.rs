//! The resources that every view of a scene shares.

use super::geometry::Geometry;
use super::indices::{Batches, upload_corner_indices};
use super::{memory::Memory, motion::MotionResources};
use crate::error::Result;
use crate::meshlet::{build::Baked, identity::WordLayout, options::Options};
use crate::scene::Scene;
use crate::settings::meshlet::RasterPath;

pub struct SceneResources {
    pub instance_count: u32,
    pub word_layout: WordLayout,
    pub geometry: Geometry,
    /// Absent in a scene where nothing moves.
    pub motion: Option<MotionResources>,
    /// The index buffer of the raster paths that have one.
    pub indices: Option<wgpu::Buffer>,
    /// The draws of `raster.path=direct`; empty on the other paths.
    pub batches: Batches,
    /// The buffers that only one raster path uses, under their names in WGSL.
    path_buffers: Vec<(&'static str, wgpu::Buffer)>,
}

impl SceneResources {
    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &Scene,
        baked: &[Baked],
        options: &Options,
    ) -> Result<Self> {
        let max_meshlet_count = baked.iter().map(|mesh| mesh.meshlets.len()).max().unwrap_or(0);
        let word_layout =
            WordLayout::new(scene.instances.len(), max_meshlet_count, options.triangle_bits())?;
        let (batches, indices, path_buffers) = match options.path {
            RasterPath::MultiDraw => {
                let indices = upload_corner_indices(memory, baked, options.max_triangles)?;
                (Batches::default(), Some(indices), Vec::new())
            }
            RasterPath::Direct => {
                let (batches, indices, order) = Batches::upload(memory, scene, baked)?;
                (batches, Some(indices), vec![("instance_order", order)])
            }
            _ => Default::default(),
        };
        let mut geometry = Geometry::upload(memory, scene, baked, options)?;
        Ok(Self {
            instance_count: scene.instances.len() as u32,
            word_layout,
            motion: MotionResources::upload(
                memory,
                scene,
                baked,
                &options.animation,
                &mut geometry,
            )?,
            geometry,
            indices,
            batches,
            path_buffers,
        })
    }

    /// Each resource under its name in WGSL.
    pub fn get_bindings(&self) -> impl Iterator<Item = (String, wgpu::BindingResource<'_>)> {
        let instances = self.geometry.buffers.iter().find(|(name, _)| *name == "instances");
        (self.geometry.buffers.iter().chain(&self.path_buffers))
            .map(|(name, buffer)| (*name, buffer))
            .chain(instances.map(|(_, buffer)| ("writable_instances", buffer)))
            .chain(self.motion.iter().flat_map(MotionResources::list_buffers))
            .map(|(name, buffer)| (name.to_string(), buffer))
            .chain(self.geometry.heaps.iter().flat_map(|heap| heap.pages()))
            .map(|(name, buffer)| (name, buffer.as_entire_binding()))
    }
}
