//! The index buffers of the raster paths `direct` and `multi-draw`.

use super::memory::Memory;
use crate::error::Result;
use crate::meshlet::{build::Baked, counters::Work};
use crate::scene::Scene;
use std::ops::Range;

/// A draw for each mesh: its indices, counted within the mesh, and its run of `instance_order`.
#[derive(Clone, Default)]
pub struct Batches {
    pub draws: Vec<(Range<u32>, Range<u32>)>,
    /// What every frame draws.
    pub work: Work,
}

impl Batches {
    /// The batches, their index buffer and the `instance_order` buffer.
    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &Scene,
        baked: &[Baked],
    ) -> Result<(Self, wgpu::Buffer, wgpu::Buffer)> {
        let mesh_of = |instance: &u32| scene.instances[*instance as usize].mesh as usize;
        let mut order: Vec<u32> = (0..scene.instances.len() as u32).collect();
        order.sort_by_key(mesh_of);

        let (mut batches, mut indices) = (Self::default(), Vec::new());
        let mut first_slot = 0;
        for (index, mesh) in baked.iter().enumerate() {
            let first_index = indices.len() as u32;
            let triangles = mesh.finest().iter().flat_map(|meshlet| mesh.triangles(meshlet));
            indices.extend(triangles.flatten());
            let end_slot = order.partition_point(|instance| mesh_of(instance) <= index) as u32;
            let (corners, slots) = (first_index..indices.len() as u32, first_slot..end_slot);
            batches.work.instances += slots.len() as u64;
            batches.work.triangles += (slots.len() * corners.len() / 3) as u64;
            batches.draws.push((corners, slots));
            first_slot = end_slot;
        }
        let indices = memory.upload("indices", &indices, wgpu::BufferUsages::INDEX)?;
        Ok((
            batches,
            indices,
            memory.upload("instance_order", &order, wgpu::BufferUsages::STORAGE)?,
        ))
    }
}

/// The index buffer of `multi-draw`: each meshlet's corners, at a fixed stride.
pub fn upload_corner_indices(
    memory: &mut Memory<'_>,
    baked: &[Baked],
    max_triangles: u32,
) -> Result<wgpu::Buffer> {
    let mut indices: Vec<u16> = Vec::new();
    for (mesh, meshlet) in
        baked.iter().flat_map(|mesh| mesh.meshlets.iter().map(move |meshlet| (mesh, meshlet)))
    {
        let end = indices.len() + 3 * max_triangles as usize;
        indices.extend(mesh.corners(meshlet).flatten().map(|corner| corner as u16));
        indices.resize(end, 0);
    }
    indices.resize(indices.len().next_multiple_of(2), 0);
    memory.upload("indices", &indices, wgpu::BufferUsages::INDEX)
}
