//! The vertices that a bake uses: those of an assembly's meshes, then those added for coarse levels.

use super::{
    TASK_SIZE,
    attributes::{AttributeSet, VertexAttributes, encode_tangent},
    union_find::UnionFind,
    weld::{self, WeldedMesh},
};
use crate::scene::Mesh;
use glam::Vec3;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// One mesh of an assembly.
pub struct Part<'a> {
    pub mesh: &'a Mesh,
    pub first_vertex: u32,
    /// Parts that share border positions have the same island, and one LOD graph.
    pub island: u32,
    normals: &'a [Vec3],
    canonical_vertices: Vec<u32>,
}

impl Part<'_> {
    pub fn get_attribute_set(&self) -> AttributeSet {
        AttributeSet {
            has_normals: !self.normals.is_empty(),
            has_uvs: self.mesh.uvs.each_ref().map(|set| !set.is_empty()),
            has_colors: !self.mesh.colors.is_empty(),
        }
    }
}

pub struct Source<'a> {
    pub parts: Vec<Part<'a>>,
    pub positions: Vec<Vec3>,
    /// For each vertex, one vertex at its position. Vertices with the same ID move together.
    pub position_ids: Vec<u32>,
    /// By position ID, for the meshes' own vertices: whether it ends an edge without an opposite
    /// edge in the same mesh.
    pub is_open_border: Vec<bool>,
    /// Whether vertices with different position IDs may have the same coordinates.
    pub has_coincident_sheets: bool,
    added_attributes: Vec<VertexAttributes>,
}

impl<'a> Source<'a> {
    pub fn new(meshes: &[&'a Mesh]) -> Self {
        let welded_meshes: Vec<WeldedMesh> =
            meshes.par_iter().map(|m| weld::weld_mesh(m)).collect();
        let mut source = Self {
            parts: Vec::new(),
            positions: Vec::new(),
            position_ids: Vec::new(),
            is_open_border: Vec::new(),
            has_coincident_sheets: meshes.len() > 1,
            added_attributes: Vec::new(),
        };
        for welded in welded_meshes {
            let WeldedMesh { mesh, normals, position_ids, canonical_vertices, .. } = welded;
            let first_vertex = source.positions.len() as u32;
            source.positions.par_extend(mesh.positions.par_iter().with_min_len(TASK_SIZE));
            let ids = position_ids.into_par_iter().with_min_len(TASK_SIZE);
            source.position_ids.par_extend(ids.map(|id| id + first_vertex));
            source.has_coincident_sheets |= welded.has_coincident_sheets;
            source.parts.push(Part { mesh, first_vertex, island: 0, normals, canonical_vertices });
        }
        source.is_open_border = source.find_open_borders();
        if meshes.len() > 1 {
            source.weld_parts();
        }
        source
    }

    /// A triangle's vertices, unless two of them coincide. Collinear corners stay, because such
    /// triangles join their neighbours.
    pub fn get_triangle(&self, part: &Part, triangle: u32) -> Option<[u32; 3]> {
        let corners = part.mesh.indices.as_chunks::<3>().0[triangle as usize];
        let vertices = corners.map(|vertex| {
            part.first_vertex + part.canonical_vertices.get(vertex as usize).unwrap_or(&vertex)
        });
        let [a, b, c] = vertices.map(|vertex| self.get_position_id(vertex));
        (a != b && b != c && c != a).then_some(vertices)
    }

    /// The triangles of `part` that [`Source::get_triangle`] returns.
    pub fn iter_triangles(&self, part: &Part) -> impl ParallelIterator<Item = [u32; 3]> {
        let triangles = (0..part.mesh.triangles() as u32).into_par_iter().with_min_len(TASK_SIZE);
        triangles.filter_map(|triangle| self.get_triangle(part, triangle))
    }

    pub fn get_position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize]
    }

    pub fn get_position_id(&self, vertex: u32) -> u32 {
        self.position_ids[vertex as usize]
    }

    /// `vertex` belongs to `part`. An attribute that the part lacks is zero.
    pub fn get_attributes(&self, part: &Part, vertex: u32) -> VertexAttributes {
        if let Some(index) = (vertex as usize).checked_sub(self.is_open_border.len()) {
            return self.added_attributes[index];
        }
        let index = (vertex - part.first_vertex) as usize;
        VertexAttributes {
            normal: part.normals.get(index).copied().unwrap_or_default(),
            uvs: part.mesh.uvs.each_ref().map(|set| set.get(index).copied().unwrap_or_default()),
            tangent: part.mesh.tangents.get(index).copied().map_or([0; 4], encode_tangent),
            color: part.mesh.colors.get(index).copied().unwrap_or_default(),
        }
    }

    pub fn add_vertex(&mut self, position: Vec3, position_id: u32, attributes: VertexAttributes) {
        self.positions.push(position);
        self.position_ids.push(position_id);
        self.added_attributes.push(attributes);
    }

    /// Around a vertex with a closed fan, each neighbour follows it as often as it precedes it, so a
    /// signed sum of the neighbours' hashes is zero.
    fn find_open_borders(&self) -> Vec<bool> {
        let vertices = (0..self.positions.len()).into_par_iter().with_min_len(TASK_SIZE);
        let sums: Vec<AtomicU32> = vertices.map(|_| AtomicU32::new(0)).collect();
        let hash_id = |id: u32| {
            let product = u64::from(id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((product ^ product >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
        };
        self.parts.par_iter().flat_map(|part| self.iter_triangles(part)).for_each(|vertices| {
            let ids = vertices.map(|vertex| self.get_position_id(vertex));
            let hashes = ids.map(hash_id);
            for (corner, id) in ids.into_iter().enumerate() {
                let difference = hashes[(corner + 1) % 3].wrapping_sub(hashes[(corner + 2) % 3]);
                sums[id as usize].fetch_add(difference, Relaxed);
            }
        });
        sums.into_par_iter().with_min_len(TASK_SIZE).map(|sum| sum.into_inner() != 0).collect()
    }

    /// Gives the border positions that parts share one ID, and those parts one island.
    fn weld_parts(&mut self) {
        let is_border = |&vertex: &u32| self.is_open_border[self.get_position_id(vertex) as usize];
        let vertices: Vec<u32> =
            (0..self.positions.len() as u32).into_par_iter().filter(is_border).collect();
        let first_indices = weld::find_first_equal(vertices.len(), |index| {
            weld::get_position_key(self.get_position(vertices[index]))
        });
        let find_part =
            |vertex| self.parts.partition_point(|p| p.first_vertex <= vertex) as u32 - 1;
        let islands = UnionFind::new(self.parts.len());
        for (&vertex, first_index) in vertices.iter().zip(first_indices) {
            let first_vertex = vertices[first_index as usize];
            islands.merge_sets(find_part(vertex), find_part(first_vertex));
            self.position_ids[vertex as usize] = self.position_ids[first_vertex as usize];
        }
        for (part, island) in self.parts.iter_mut().zip(islands.label_sets().0) {
            part.island = island;
        }
    }
}
