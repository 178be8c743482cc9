//! A baked mesh, in the layout that the GPU reads.
//!
//! Level 0 holds the source triangles. Each level's meshlets are gathered into groups; a group is
//! simplified with its border locked, and the result is cut into meshlets of the next level. A
//! meshlet is drawn when its group's simplification would be too coarse, and the simplification
//! that made the meshlet is not.

use super::{array::Array, topology, vertex::Slot};
use bytemuck::{Pod, Zeroable};

/// The most groups under one branch.
pub const BRANCH_WIDTH: u32 = 32;
/// [`MeshletBounds::source`] of a level-0 meshlet.
pub const NO_GROUP: u32 = u32::MAX;

/// Meshlets, groups and branches are sorted by level, finest first, so that any run of levels is
/// one run of each. A mesh with nothing but degenerate triangles has no levels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baked {
    /// See `vertex.rs`. Ordered so that a meshlet's vertices lie close together.
    pub vertices: Array<Slot>,
    /// Whether `vertices` has the compact format, and so two vertex indices for each slot.
    pub is_compact: bool,
    /// Each set is empty, or has a pair for each vertex index.
    pub uvs: [Array<[f32; 2]>; 2],
    /// Empty, or a colour for each vertex index.
    pub colors: Array<[u8; 4]>,
    /// Empty, or for each vertex index a tangent and the sign of its bitangent, as signed normalised bytes.
    pub tangents: Array<[i8; 4]>,
    /// Whether the vertices have normals.
    pub has_normals: bool,
    /// The bit fields of `topology.rs`, lowest bit first, and one spare word at the end.
    pub topology: Array<u32>,
    pub meshlets: Array<Meshlet>,
    /// One for each meshlet.
    pub bounds: Array<MeshletBounds>,
    /// A group's children are meshlets.
    pub groups: Array<Node>,
    /// A branch's children are neighbouring groups of one level.
    pub branches: Array<Node>,
    pub levels: Array<Level>,
    /// Holds every vertex: centre and radius.
    pub sphere: [f32; 4],
    /// The radius around the same centre that holds every [`Node::lod_sphere`].
    pub lod_radius: f32,
    /// Level-0 meshlet vertices whose position another level-0 meshlet has too.
    pub border_vertices: u64,
    /// Groups with many triangles that kept nearly all, or whose error is too large to be of use.
    pub stuck_groups: u64,
}

impl Baked {
    #[cfg(test)]
    pub fn get_vertex(&self, index: u32) -> super::vertex::Vertex {
        match self.is_compact {
            true => super::vertex::decode_compact_vertex(&self.vertices, index as usize),
            false => bytemuck::cast(self.vertices[index as usize]),
        }
    }

    /// A meshlet's triangles, with their corners counted within it.
    pub fn corners(&self, meshlet: &Meshlet) -> impl Iterator<Item = [u32; 3]> {
        (0..u32::from(meshlet.triangle_count))
            .map(|t| topology::decode_corners(&self.topology, meshlet, t))
    }

    /// A meshlet's triangles, as vertex indices.
    pub fn triangles(&self, meshlet: &Meshlet) -> impl Iterator<Item = [u32; 3]> {
        let decode_vertex = |corner| topology::decode_vertex_index(&self.topology, meshlet, corner);
        self.corners(meshlet).map(move |corners| corners.map(decode_vertex))
    }

    /// The meshlets that hold the source triangles.
    pub fn finest(&self) -> &[Meshlet] {
        &self.meshlets[..self.levels.first().map_or(0, |level| level.end_meshlet as usize)]
    }
}

/// What drawing a meshlet needs.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Meshlet {
    /// Its first word in [`Baked::topology`].
    pub topology: u32,
    /// Its lowest vertex index.
    pub first_vertex: u32,
    pub vertex_count: u16,
    pub triangle_count: u16,
    /// At most 31. Zero means no references: its vertices lie in order from `first_vertex`.
    pub reference_bits: u8,
    pub level: u8,
    /// The bits of a triangle's deltas in the low half, and of its residual in the high half.
    /// With no residual, the low half is the width of each of three plain corners.
    pub corner_widths: u8,
    /// The growth of the first corner from one triangle to the next, in 64ths.
    pub corner_slope: u8,
}

/// What choosing and culling a meshlet needs.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshletBounds {
    /// Centre and radius.
    pub sphere: [f32; 4],
    /// meshopt's 8-bit cone axis and cutoff. A cutoff of 127 never culls.
    pub cone: [i8; 4],
    /// The group that it belongs to.
    pub group: u32,
    /// The group whose simplification made it, or [`NO_GROUP`].
    pub source: u32,
    pub triangle_count: u32,
}

/// A group of meshlets, or a branch over groups.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// Holds the children's triangles.
    pub sphere: [f32; 4],
    /// Where the error is measured from. A group's holds those of its meshlets' sources with room
    /// for rounding, and a branch's holds those of its groups.
    pub lod_sphere: [f32; 4],
    /// How far, in object space, the group's simplification strays from the source. It is above the
    /// error of each of its meshlets' sources, and `f32::MAX` if it was not simplified. A branch
    /// has the largest of its groups'.
    pub error: f32,
    pub first_child: u32,
    pub child_count: u32,
    pub level: u32,
}

/// One level's ranges in the arrays, and the errors that let an instance skip it whole.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    pub first_meshlet: u32,
    pub end_meshlet: u32,
    pub first_branch: u32,
    pub end_branch: u32,
    /// The least error among its meshlets' sources; 0 for level 0.
    pub least_source_error: f32,
    /// The largest error among its groups.
    pub largest_group_error: f32,
}
