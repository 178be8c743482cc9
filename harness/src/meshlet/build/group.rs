//! A group of meshlets as one small mesh, and the result of simplifying it.

use super::{
    attributes::{AttributeSet, VertexAttributes},
    cluster::Cluster,
    patch::{Patch, VertexRemap},
    source::Source,
    surface::{Surface, compute_perimeter},
    weld::get_position_key,
};
use foldhash::fast::FixedState;
use glam::Vec3;
use std::collections::HashMap;

/// Whether going from `old_count` triangles to `new_count` is too little to be worth a level.
pub fn is_stuck(old_count: usize, new_count: usize) -> bool {
    new_count * 100 > old_count * 85
}

/// Every array but `triangles` has an element for each vertex of `patch`.
pub struct Group {
    pub patch: Patch,
    pub triangles: Vec<[u32; 3]>,
    pub attributes: Vec<VertexAttributes>,
    pub attribute_set: AttributeSet,
    /// Indices into [`Source::parts`].
    pub parts: Vec<u32>,
    /// The first vertex with the same position ID.
    pub primary_vertices: Vec<u32>,
    pub is_locked: Vec<bool>,
    pub target_triangle_count: usize,
}

/// A group's simplified triangles, in the indices and scale of its patch.
pub struct Reduction {
    pub triangles: Vec<[u32; 3]>,
    /// Equal for vertices with the same primary vertex.
    pub positions: Vec<Vec3>,
    /// Present if the unlocked vertices were fitted to the surface.
    pub fitted_attributes: Option<Vec<VertexAttributes>>,
    /// The simplifier's estimate, which includes attributes.
    pub estimated_error: f32,
    /// At least `estimated_error`.
    pub error: f32,
}

impl Group {
    /// `is_locked` tells whether a position ID must stay.
    pub fn new(source: &Source, clusters: &[Cluster], is_locked: impl Fn(u32) -> bool) -> Self {
        let mut remap = VertexRemap::new(clusters.iter().map(|c| c.vertices.len()).sum());
        let mut triangles = Vec::with_capacity(clusters.iter().map(|c| c.triangles.len()).sum());
        let (mut parts, mut attribute_set) = (Vec::new(), AttributeSet::default());
        let mut indices = [0; 256];
        for cluster in clusters {
            for (index, &vertex) in indices.iter_mut().zip(&cluster.vertices) {
                *index = remap.insert_vertex(vertex);
            }
            triangles.extend(cluster.triangles.iter().map(|t| t.map(|c| indices[usize::from(c)])));
            parts.resize(remap.vertices.len(), cluster.part);
            attribute_set =
                attribute_set.merge(source.parts[cluster.part as usize].get_attribute_set());
        }
        let mut patch = Patch::new(source, remap);
        let ids: Vec<u32> = patch.vertices.iter().map(|&v| source.get_position_id(v)).collect();
        if source.has_coincident_sheets {
            separate_coincident_positions(&mut patch.positions, &ids);
        }
        let get_attributes = |(&vertex, &part): (&u32, &u32)| {
            source.get_attributes(&source.parts[part as usize], vertex)
        };
        Self {
            attributes: patch.vertices.iter().zip(&parts).map(get_attributes).collect(),
            primary_vertices: find_primary_vertices(&ids),
            is_locked: ids.into_iter().map(is_locked).collect(),
            target_triangle_count: choose_target_triangle_count(clusters),
            patch,
            triangles,
            attribute_set,
            parts,
        }
    }

    /// `triangles` on the unchanged vertices.
    pub fn create_reduction(&self, triangles: Vec<[u32; 3]>, error: f32) -> Reduction {
        let positions = self.patch.positions.clone();
        Reduction { triangles, positions, fitted_attributes: None, estimated_error: error, error }
    }

    /// A copy in which no two triangles share an unlocked vertex for which `is_separated` holds.
    pub fn separate_triangles(&self, is_separated: impl Fn(usize) -> bool) -> Self {
        let (mut old_vertices, mut ids, mut new_vertices) =
            (Vec::new(), Vec::new(), vec![None; self.parts.len()]);
        let mut copy_vertex = |old_vertex: u32| {
            let index = old_vertex as usize;
            let is_shared = self.is_locked[index] || !is_separated(index);
            new_vertices[index].filter(|_| is_shared).unwrap_or_else(|| {
                let unique_id = (self.parts.len() + ids.len()) as u32;
                ids.push(if is_shared { self.primary_vertices[index] } else { unique_id });
                old_vertices.push(index);
                *new_vertices[index].insert(old_vertices.len() as u32 - 1)
            })
        };
        let triangles =
            self.triangles.iter().map(|corners| corners.map(&mut copy_vertex)).collect();
        fn gather<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
            indices.iter().map(|&index| values[index]).collect()
        }
        Self {
            patch: Patch {
                vertices: gather(&self.patch.vertices, &old_vertices),
                positions: gather(&self.patch.positions, &old_vertices),
                scale: self.patch.scale,
            },
            triangles,
            attributes: gather(&self.attributes, &old_vertices),
            parts: gather(&self.parts, &old_vertices),
            primary_vertices: find_primary_vertices(&ids),
            is_locked: gather(&self.is_locked, &old_vertices),
            ..*self
        }
    }

    pub fn is_reduced(&self, reduction: &Reduction) -> bool {
        !reduction.triangles.is_empty()
            && !is_stuck(self.triangles.len(), reduction.triangles.len())
    }

    pub fn compute_mean_edge_length(&self) -> f32 {
        let perimeters =
            self.triangles.iter().map(|&t| compute_perimeter(&self.patch.positions, t));
        perimeters.sum::<f32>() / (3 * self.triangles.len()) as f32
    }

    /// Raises `reduction.error` to the distance from the farthest old vertex for which `is_measured`
    /// holds to the new surface. Returns that vertex, if it raised the error.
    pub fn measure_deviation(
        &self,
        reduction: &mut Reduction,
        is_measured: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let (old_positions, min_error) = (&self.patch.positions, reduction.error);
        // A locked vertex stays in the neighbouring groups, if not in this one.
        let mut is_near = self.is_locked.clone();
        for vertex in reduction.triangles.as_flattened().iter().map(|&vertex| vertex as usize) {
            let distance_squared =
                old_positions[vertex].distance_squared(reduction.positions[vertex]);
            is_near[vertex] = distance_squared <= min_error * min_error;
        }
        let points = old_positions.iter().copied().enumerate();
        let points = points.filter(|&(vertex, _)| !is_near[vertex] && is_measured(vertex));
        let mut surface = Surface::new(&reduction.positions, &reduction.triangles);
        let (error, farthest_vertex) = surface.measure_deviation(points, min_error);
        reduction.error = error;
        farthest_vertex
    }

    /// Copies the position of each primary vertex to the other vertices at that position.
    pub fn propagate_positions(&self, positions: &mut [Vec3]) {
        for (vertex, &primary) in self.primary_vertices.iter().enumerate() {
            positions[vertex] = positions[primary as usize];
        }
    }
}

fn find_primary_vertices(position_ids: &[u32]) -> Vec<u32> {
    let (mut remap, mut first_vertices) = (VertexRemap::new(position_ids.len()), Vec::new());
    let find_primary = |(&id, vertex): (&u32, u32)| {
        let index = remap.insert_vertex(id) as usize;
        first_vertices.resize(remap.vertices.len(), vertex);
        first_vertices[index]
    };
    position_ids.iter().zip(0..).map(find_primary).collect()
}

/// meshopt welds equal coordinates, so positions with different IDs are moved an ULP apart.
fn separate_coincident_positions(positions: &mut [Vec3], position_ids: &[u32]) {
    let mut owners = HashMap::with_capacity_and_hasher(positions.len(), FixedState::default());
    for (position, &id) in positions.iter_mut().zip(position_ids) {
        while *owners.entry(get_position_key(*position)).or_insert(id) != id {
            position.x = position.x.next_up();
        }
    }
}

/// About half the triangles, rounded so that the last of their meshlets is nearly full too.
fn choose_target_triangle_count(clusters: &[Cluster]) -> usize {
    let mut sizes: Vec<usize> = clusters.iter().map(|cluster| cluster.triangles.len()).collect();
    sizes.sort_unstable();
    let half = sizes.iter().sum::<usize>() / 2;
    let median_size = sizes[sizes.len() / 2];
    let meshlet_count = (half + median_size / 2) / median_size;
    let rounded =
        if meshlet_count == 1 { median_size } else { meshlet_count * median_size * 95 / 100 };
    if (half * 2 / 3..=half * 4 / 3).contains(&rounded) { rounded } else { half }
}
