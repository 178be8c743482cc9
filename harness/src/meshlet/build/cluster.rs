//! Cuts triangles into meshlets.

use super::{
    MeshletBounds, Options, bounds, greedy, partition,
    patch::{Patch, VertexRemap},
    source::Source,
    topology,
};
use crate::settings::meshlet::Builder;
use bytemuck::Zeroable;
use glam::Vec3;
use meshopt::ffi;
use rayon::prelude::*;

/// About the number of source triangles that one task cuts. Each task leaves one meshlet part full.
const CHUNK_SIZE: usize = 16_384;
/// How much the spatial builder prefers a full meshlet to a small box.
const FILL_WEIGHT: f32 = 0.5;

/// A meshlet before packing.
#[derive(Clone)]
pub struct Cluster {
    /// Indices into the source.
    pub vertices: Box<[u32]>,
    /// Indices into `vertices`.
    pub triangles: Box<[[u8; 3]]>,
    /// An index into [`Source::parts`].
    pub part: u32,
    /// Set by [`Cluster::finish`].
    pub bounds: MeshletBounds,
}

impl Cluster {
    /// Computes the bounds, and sorts the vertices and triangles for packing. `source_group` made it.
    pub fn finish(&mut self, source: &Source, source_group: u32) {
        let points: Vec<Vec3> = self.vertices.iter().map(|&v| source.get_position(v)).collect();
        self.bounds = MeshletBounds {
            sphere: bounds::enclose_points(&points),
            cone: bounds::compute_cone(&points, &self.triangles),
            group: 0,
            source: source_group,
            triangle_count: self.triangles.len() as u32,
        };
        let center = Vec3::from_slice(&self.bounds.sphere);
        topology::sort_meshlet(&points, center, &mut self.vertices, &mut self.triangles);
    }
}

/// Level 0 of the part at `part_index`: every triangle with three distinct corners.
pub fn cut_part(source: &Source, part_index: u32, options: &Options) -> Vec<Cluster> {
    let part = &source.parts[part_index as usize];
    let triangles = part.mesh.indices.as_chunks::<3>().0;
    let compute_centroid = |index: u32| {
        triangles[index as usize].map(|v| part.mesh.positions[v as usize] / 3.0).iter().sum()
    };
    let chunks = match options.builder {
        Builder::Scan => vec![(0..triangles.len() as u32).collect()],
        _ => partition::split_spatially(triangles.len(), CHUNK_SIZE, compute_centroid),
    };
    let cut_chunk = |chunk: &[u32]| {
        let mut remap = VertexRemap::new(3 * chunk.len());
        let triangles = chunk.iter().filter_map(|&index| source.get_triangle(part, index));
        let triangles: Vec<[u32; 3]> =
            triangles.map(|t| t.map(|v| remap.insert_vertex(v))).collect();
        let patch = Patch::new(source, remap);
        cut_triangles(&patch.positions, &patch.vertices, &triangles, part_index, options)
    };
    let chunks: Vec<&[u32]> =
        chunks.iter().flat_map(|chunk| chunk.chunks(2 * CHUNK_SIZE)).collect();
    chunks.into_par_iter().with_max_len(1).flat_map_iter(cut_chunk).collect()
}

/// The meshlets of `triangles`, which index both `positions` and `source_vertices`.
pub fn cut_triangles(
    positions: &[Vec3],
    source_vertices: &[u32],
    triangles: &[[u32; 3]],
    part: u32,
    options: &Options,
) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    let mut add_cluster = |vertices: &[u32], triangles: &[[u8; 3]]| {
        let vertices = vertices.iter().map(|&vertex| source_vertices[vertex as usize]).collect();
        clusters.push(Cluster {
            vertices,
            triangles: triangles.into(),
            part,
            bounds: Zeroable::zeroed(),
        });
    };
    if options.builder != Builder::Greedy
        || !greedy::build_meshlets(positions, triangles, options, &mut add_cluster)
    {
        for meshlet in run_meshopt_builder(positions, triangles.as_flattened(), options).iter() {
            add_cluster(meshlet.vertices, meshlet.triangles.as_chunks().0);
        }
    }
    clusters
}

/// meshopt's safe wrappers also reorder each meshlet for a vertex cache, which compute
/// rasterisation does not have, and allocate for full meshlets in the worst case's number.
fn run_meshopt_builder(
    positions: &[Vec3],
    indices: &[u32],
    options: &Options,
) -> meshopt::Meshlets {
    let Options { max_vertices, max_triangles, builder, .. } = *options;
    let min_triangles =
        if builder == Builder::Spatial { max_triangles.div_ceil(2) } else { max_triangles };
    let (index, index_count) = (indices.as_ptr(), indices.len());
    let (position, vertex_count) = (positions.as_ptr().cast::<f32>(), positions.len());
    assert!(index_count.is_multiple_of(3) && indices.iter().all(|&v| (v as usize) < vertex_count));

    // SAFETY: arithmetic alone, on limits that `Options` keeps within meshopt's.
    let capacity =
        unsafe { ffi::meshopt_buildMeshletsBound(index_count, max_vertices, min_triangles) };
    let mut meshlets = Vec::with_capacity(capacity);
    let (mut vertices, mut triangles) = (vec![0; index_count], vec![0; index_count]);
    let (m, v, t) = (meshlets.as_mut_ptr(), vertices.as_mut_ptr(), triangles.as_mut_ptr());
    // SAFETY: the indices are in range, and the outputs have the sizes that meshopt asks for: its
    // bound, and an element for each index. It fills in as many meshlets as it returns.
    unsafe {
        meshlets.set_len(match builder {
            Builder::Greedy => ffi::meshopt_buildMeshlets(
                m,
                v,
                t,
                index,
                index_count,
                position,
                vertex_count,
                12,
                max_vertices,
                max_triangles,
                greedy::CONE_WEIGHT,
            ),
            Builder::Spatial => ffi::meshopt_buildMeshletsSpatial(
                m,
                v,
                t,
                index,
                index_count,
                position,
                vertex_count,
                12,
                max_vertices,
                min_triangles,
                max_triangles,
                FILL_WEIGHT,
            ),
            Builder::Scan => ffi::meshopt_buildMeshletsScan(
                m,
                v,
                t,
                index,
                index_count,
                vertex_count,
                max_vertices,
                max_triangles,
            ),
        });
    }
    meshopt::Meshlets { meshlets, vertices, triangles }
}
