//! Separates coincident surfaces, such as the two sides of a curtain whose back faces are copies of
//! its front faces. Welded by position they are non-manifold, and a collapse could give one side the
//! vertices of the other.

use super::{TASK_SIZE, union_find::UnionFind};
use crate::scene::Mesh;
use rayon::prelude::*;

/// The sheets along an edge with more half-edges than this stay welded.
const MAX_HALF_EDGE_COUNT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    /// In ascending order.
    position_ids: [u32; 2],
    triangle: u32,
    /// In the order of `position_ids`.
    vertices: [u32; 2],
    is_reversed: bool,
}

/// Gives each sheet its own position IDs along non-manifold edges. Every half-edge stays joined to an
/// opposite one, so a closed surface stays closed. Returns whether there is such an edge.
pub fn split_sheets(mesh: &Mesh, canonical_vertices: &[u32], position_ids: &mut [u32]) -> bool {
    let half_edges = collect_seam_half_edges(mesh, canonical_vertices, position_ids);
    let edges = || half_edges.par_chunk_by(|a, b| a.position_ids == b.position_ids);
    let non_manifold_ids: Vec<[u32; 2]> =
        edges().filter(|edge| edge.len() > 2).map(|edge| edge[0].position_ids).collect();
    if non_manifold_ids.is_empty() {
        return false;
    }
    let sheets = UnionFind::new(position_ids.len());
    edges().for_each(|edge| {
        for half_edge in edge {
            let neighbor = find_neighbor(mesh, half_edge, edge).unwrap_or(&edge[0]);
            sheets.merge_sets(half_edge.vertices[0], neighbor.vertices[0]);
            sheets.merge_sets(half_edge.vertices[1], neighbor.vertices[1]);
        }
    });
    let mut is_split = vec![false; position_ids.len()];
    non_manifold_ids.as_flattened().iter().for_each(|&id| is_split[id as usize] = true);
    for (id, &vertex) in position_ids.iter_mut().zip(canonical_vertices) {
        if is_split[*id as usize] {
            *id = sheets.find_root(vertex);
        }
    }
    true
}

/// The sorted half-edges with an end at a position that has several distinct vertices.
fn collect_seam_half_edges(
    mesh: &Mesh,
    canonical_vertices: &[u32],
    position_ids: &[u32],
) -> Vec<HalfEdge> {
    let mut is_seam = vec![false; position_ids.len()];
    for (&id, &vertex) in position_ids.iter().zip(canonical_vertices) {
        is_seam[id as usize] |= id != vertex;
    }
    let is_seam = &is_seam;
    let list_half_edges = |(triangle, corners): (usize, &[u32; 3])| {
        let vertices = corners.map(|vertex| canonical_vertices[vertex as usize]);
        let ids @ [a, b, c] = corners.map(|vertex| position_ids[vertex as usize]);
        let is_valid = a != b && b != c && c != a;
        let is_on_seam =
            move |ends: &[usize; 2]| ends.iter().any(|&end| is_seam[ids[end] as usize]);
        let edges = [[0, 1], [1, 2], [2, 0]].into_iter().filter(move |_| is_valid);
        edges.filter(is_on_seam).map(move |[start, end]| {
            let is_reversed = ids[start] > ids[end];
            let ends = if is_reversed { [end, start] } else { [start, end] };
            HalfEdge {
                position_ids: ends.map(|corner| ids[corner]),
                triangle: triangle as u32,
                vertices: ends.map(|corner| vertices[corner]),
                is_reversed,
            }
        })
    };
    let triangles = mesh.indices.as_chunks().0.par_iter().with_min_len(TASK_SIZE);
    let mut half_edges: Vec<HalfEdge> =
        triangles.enumerate().flat_map_iter(list_half_edges).collect();
    half_edges.par_sort_unstable();
    half_edges
}

/// The opposite half-edge that continues the surface of `half_edge`: the one with the same vertices,
/// or else the one whose triangle bends least.
fn find_neighbor<'a>(
    mesh: &Mesh,
    half_edge: &HalfEdge,
    edge: &'a [HalfEdge],
) -> Option<&'a HalfEdge> {
    if !(3..=MAX_HALF_EDGE_COUNT).contains(&edge.len()) {
        return None;
    }
    let compute_normal = |half_edge: &HalfEdge| {
        let corners = mesh.indices.as_chunks::<3>().0[half_edge.triangle as usize];
        let [a, b, c] = corners.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero()
    };
    let compute_score = |other: &HalfEdge| match other.vertices == half_edge.vertices {
        true => f64::INFINITY,
        false => compute_normal(half_edge).dot(compute_normal(other)),
    };
    let opposite = edge.iter().filter(|other| other.is_reversed != half_edge.is_reversed);
    opposite.max_by(|a, b| compute_score(a).total_cmp(&compute_score(b)))
}
