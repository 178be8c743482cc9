//! A baked scene on the GPU: every mesh's arrays joined, with indices rebased to match.

use super::heap::{ABSENT, Heap, HeapKind, HeapPlan};
use super::instances::{self, GpuInstance};
use super::{materials::Materials, memory::Memory};
use crate::error::Result;
use crate::meshlet::build::{
    BLOCK_SLOT_COUNT, Baked, Level, Meshlet, MeshletBounds, NO_GROUP, Node, Slot,
};
use crate::meshlet::options::Options;
use crate::scene::Scene;
use crate::settings::meshlet::BoundsLayout;
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use std::borrow::Cow;

const VERTICES: HeapKind = HeapKind { name: "vertex", element: "vec4<u32>", first_binding: 32 };
const WORDS: HeapKind = HeapKind { name: "word", element: "u32", first_binding: 64 };
/// Set in the index of a vertex in the compact format, which counts half slots of the vertex heap.
pub const COMPACT_VERTEX: u32 = 1 << 31;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuMesh {
    pub first_level: u32,
    pub end_level: u32,
    pub lod_radius: f32,
    pub first_vertex: u32,
    pub uv0: u32,
    pub uv1: u32,
    pub colors: u32,
    pub tangents: u32,
}

pub struct Geometry {
    /// Under their names in WGSL.
    pub buffers: Vec<(&'static str, wgpu::Buffer)>,
    pub heaps: [Heap; 2],
    pub has_compact_vertices: bool,
    pub materials: Materials,
    /// The flags that any instance has.
    pub flags: u32,
    /// The corners of a box around every instance.
    pub corners: [Vec3; 2],
}

/// The meshes' arrays, joined.
#[derive(Default)]
struct Joined<'a> {
    vertices: HeapPlan<'a, Slot>,
    words: HeapPlan<'a, u32>,
    meshes: Vec<GpuMesh>,
    first_meshlets: Vec<u32>,
    meshlets: Vec<Meshlet>,
    bounds: Vec<MeshletBounds>,
    groups: Vec<Node>,
    branches: Vec<Node>,
    levels: Vec<Level>,
}

impl<'a> Joined<'a> {
    /// Returns the index of the first vertex of `mesh`.
    fn add_vertices(&mut self, mesh: &'a Baked) -> u32 {
        if !mesh.is_compact {
            return self.vertices.push(&mesh.vertices[..]);
        }
        let padding_count = self.vertices.end().wrapping_neg() as usize % BLOCK_SLOT_COUNT;
        self.vertices.push(vec![[0; 4]; padding_count]);
        self.vertices.push(&mesh.vertices[..]) << 1 | COMPACT_VERTEX
    }

    fn add(&mut self, mesh: &'a Baked) {
        let [meshlets, groups, branches, levels] =
            [self.meshlets.len(), self.groups.len(), self.branches.len(), self.levels.len()]
                .map(|n| n as u32);
        let first_vertex = self.add_vertices(mesh);
        let topology = self.words.push(&mesh.topology[..]);
        let mut attribute =
            |words: Cow<'a, [u32]>| if words.is_empty() { ABSENT } else { self.words.push(words) };
        self.meshes.push(GpuMesh {
            first_level: levels,
            end_level: levels + mesh.levels.len() as u32,
            lod_radius: mesh.lod_radius,
            first_vertex,
            uv0: attribute(cast_slice(&mesh.uvs[0]).into()),
            uv1: attribute(cast_slice(&mesh.uvs[1]).into()),
            colors: attribute(mesh.colors.iter().map(|&color| u32::from_le_bytes(color)).collect()),
            tangents: attribute(
                mesh.tangents.iter().map(|&tangent| bytemuck::cast::<_, u32>(tangent)).collect(),
            ),
        });
        self.first_meshlets.push(meshlets);
        self.meshlets.extend(mesh.meshlets.iter().map(|meshlet| Meshlet {
            topology: meshlet.topology.wrapping_add(topology),
            first_vertex: meshlet.first_vertex.wrapping_add(first_vertex),
            ..*meshlet
        }));
        self.bounds.extend(mesh.bounds.iter().map(|bounds| MeshletBounds {
            group: bounds.group + groups,
            source: if bounds.source == NO_GROUP { ABSENT } else { bounds.source + groups },
            ..*bounds
        }));
        let rebased =
            |by: u32| move |node: &Node| Node { first_child: node.first_child + by, ..*node };
        self.groups.extend(mesh.groups.iter().map(rebased(meshlets)));
        self.branches.extend(mesh.branches.iter().map(rebased(groups)));
        self.levels.extend(mesh.levels.iter().map(|level| Level {
            first_meshlet: level.first_meshlet + meshlets,
            end_meshlet: level.end_meshlet + meshlets,
            first_branch: level.first_branch + branches,
            end_branch: level.end_branch + branches,
            ..*level
        }));
    }
}

impl Geometry {
    /// Whether one winding is the front of every instance, so that the hardware can cull the rest.
    pub fn faces_one_way(&self) -> bool {
        self.flags & (instances::MIRRORED | instances::TWO_SIDED) == 0
    }

    pub fn has_transparency(&self) -> bool {
        self.flags & instances::TRANSPARENT != 0
    }

    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &Scene,
        baked: &[Baked],
        options: &Options,
    ) -> Result<Self> {
        let mut joined = Joined::default();
        baked.iter().for_each(|mesh| joined.add(mesh));
        let materials = Materials::upload(memory, scene, options, &mut joined.words)?;
        let (records, spheres): (Vec<GpuInstance>, Vec<Vec4>) = (scene.instances.par_iter())
            .map(|instance| {
                let (mesh, material) =
                    (instance.mesh as usize, &scene.materials[instance.material as usize]);
                instances::pack(instance, &baked[mesh], joined.first_meshlets[mesh], material)
            })
            .unzip();

        let mut buffers = materials.buffers.to_vec();
        let mut upload = |name: &'static str, bytes: &[u8]| {
            memory
                .upload(name, bytes, wgpu::BufferUsages::STORAGE)
                .map(|buffer| buffers.push((name, buffer)))
        };
        upload("instances", cast_slice(&records))?;
        upload("instance_spheres", cast_slice(&spheres))?;
        upload("meshes", cast_slice(&joined.meshes))?;
        upload("meshlets", cast_slice(&joined.meshlets))?;
        upload("groups", cast_slice(&joined.groups))?;
        upload("branches", cast_slice(&joined.branches))?;
        upload("levels", cast_slice(&joined.levels))?;
        match options.bounds {
            BoundsLayout::Aos => upload("bounds", cast_slice(&joined.bounds))?,
            BoundsLayout::Soa => {
                let records: &[[u32; 8]] = cast_slice(&joined.bounds);
                let spheres: Vec<_> = joined.bounds.iter().map(|bounds| bounds.sphere).collect();
                let fields: Vec<_> = (4..8)
                    .flat_map(|field| records.iter().map(move |words| words[field]))
                    .collect();
                upload("bound_spheres", cast_slice(&spheres))?;
                upload("bound_fields", cast_slice(&fields))?;
            }
        }

        let bindings = memory.gpu.device.limits().max_storage_buffers_per_shader_stage;
        // The most storage buffers that a pass which reads the heaps binds beside them.
        let other_binding_count =
            if options.uses_compute() || options.cascade_count > 0 { 15 } else { 11 };
        let spare = u64::from(bindings.saturating_sub(other_binding_count).clamp(2, 32));
        let vertex_bytes = u64::from(joined.vertices.end()) * size_of::<Slot>() as u64;
        let max_vertex_bytes = u64::from(COMPACT_VERTEX / 2) * size_of::<Slot>() as u64;
        if vertex_bytes > max_vertex_bytes {
            return Err(memory.too_large("heap_vertex", vertex_bytes, max_vertex_bytes));
        }
        let vertices = joined.vertices.upload(memory, VERTICES, spare - 1)?;
        let words = joined.words.upload(memory, WORDS, spare - vertices.pages().len() as u64)?;
        let corners = spheres.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], sphere| {
            [low.min(sphere.xyz() - sphere.w), high.max(sphere.xyz() + sphere.w)]
        });
        let flags = records.iter().fold(0, |flags, record| flags | record.flags);
        let has_compact_vertices = baked.iter().any(|mesh| mesh.is_compact);
        Ok(Self {
            buffers,
            heaps: [vertices, words],
            has_compact_vertices,
            materials,
            flags,
            corners,
        })
    }
}
