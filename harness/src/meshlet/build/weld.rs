//! Finds the vertices of a mesh that are equal, and those that only share a position.

use super::{TASK_SIZE, attributes::encode_tangent, sheets, vertex::encode_normal};
use crate::scene::Mesh;
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const VACANT: u32 = u32::MAX;

pub struct WeldedMesh<'a> {
    pub mesh: &'a Mesh,
    /// Empty when flat shading gives the same normals.
    pub normals: &'a [Vec3],
    /// For each vertex, the first one at its position on its sheet.
    pub position_ids: Vec<u32>,
    /// For each vertex, the first one that equals it in every attribute. Empty if all are distinct.
    pub canonical_vertices: Vec<u32>,
    /// Whether vertices with different position IDs may have the same coordinates.
    pub has_coincident_sheets: bool,
}

pub fn weld_mesh(mesh: &Mesh) -> WeldedMesh<'_> {
    let normals: &[Vec3] = if is_faceted(mesh) { &[] } else { &mesh.normals };
    let mut position_ids =
        find_first_equal(mesh.positions.len(), |v| get_position_key(mesh.positions[v]));
    let (mut canonical_vertices, mut has_coincident_sheets) = (Vec::new(), false);
    if position_ids.par_iter().with_min_len(TASK_SIZE).enumerate().any(|(v, &id)| id as usize != v)
    {
        canonical_vertices = find_first_equal(position_ids.len(), |v| {
            let normal = normals.get(v).map_or(0, |&normal| bytemuck::cast(encode_normal(normal)));
            let color = mesh.colors.get(v).map_or(0, |&color| u32::from_le_bytes(color));
            let [a, b] =
                mesh.uvs.each_ref().map(|set| set.get(v).map_or(Vec2::ZERO, |uv| uv + 0.0));
            let [s, t, u, w] = [a.x, a.y, b.x, b.y].map(f32::to_bits);
            let tangent = mesh.tangents.get(v).map_or(0, |&t| bytemuck::cast(encode_tangent(t)));
            [position_ids[v], normal, tangent, color, s, t, u, w]
        });
        has_coincident_sheets = sheets::split_sheets(mesh, &canonical_vertices, &mut position_ids);
    }
    WeldedMesh { mesh, normals, position_ids, canonical_vertices, has_coincident_sheets }
}

/// Equal for equal coordinates: adding zero turns -0 into 0.
pub fn get_position_key(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// Whether every normal only repeats its triangle's. Without them, such a mesh has up to six times
/// fewer vertices, and its coarse levels are shaded by their own facets.
fn is_faceted(mesh: &Mesh) -> bool {
    let repeats_face_normal = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|v| mesh.positions[v as usize].as_dvec3());
        let [n, m, o] = corners.map(|v| mesh.normals[v as usize]);
        let agrees = |face: glam::DVec3| n == m && n == o && face.dot(n.as_dvec3()) > 0.99999;
        (b - a).cross(c - a).try_normalize().is_none_or(agrees)
    };
    let triangles = mesh.indices.as_chunks::<3>().0;
    // Tangents are relative to the normals.
    !mesh.normals.is_empty()
        && mesh.tangents.is_empty()
        && triangles.par_iter().with_min_len(TASK_SIZE).all(repeats_face_normal)
}

/// For each index, the lowest one with the same key. Threads share one table, whose slots keep the
/// minimum, so the order of their arrival does not matter.
pub fn find_first_equal<const N: usize>(
    count: usize,
    get_key: impl Fn(usize) -> [u32; N] + Sync,
) -> Vec<u32> {
    let slot_count = (count + count / 2 + 1).next_power_of_two();
    let table: Vec<AtomicU32> =
        (0..slot_count).into_par_iter().with_min_len(TASK_SIZE).map(|_| VACANT.into()).collect();
    let compute_hash = |index: usize| {
        let mix = |hash: u64, &word: &u32| {
            (hash ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
        };
        mix(get_key(index).iter().fold(0, mix), &0) as u32
    };
    let insert_index = |index: usize, mut slot: usize| loop {
        slot &= slot_count - 1;
        match table[slot].compare_exchange(VACANT, index as u32, Relaxed, Relaxed) {
            Ok(_) => return slot as u32,
            Err(other) if get_key(other as usize) == get_key(index) => {
                table[slot].fetch_min(index as u32, Relaxed);
                return slot as u32;
            }
            Err(_) => slot += 1,
        }
    };
    const BATCH_SIZE: usize = 256;
    let mut slots: Vec<u32> =
        (0..count).into_par_iter().with_min_len(TASK_SIZE).map(compute_hash).collect();
    let batches = slots.par_chunks_mut(BATCH_SIZE).with_min_len(TASK_SIZE / BATCH_SIZE);
    batches.enumerate().for_each(|(batch_index, batch)| {
        // Plain loads overlap their cache misses, and atomic exchanges do not.
        let loads = batch.iter().map(|&hash| table[hash as usize & (slot_count - 1)].load(Relaxed));
        std::hint::black_box(loads.fold(0, |sum, value| sum ^ value));
        for (slot, index) in batch.iter_mut().zip(batch_index * BATCH_SIZE..) {
            *slot = insert_index(index, *slot as usize);
        }
    });
    let slots_to_resolve = slots.par_iter_mut().with_min_len(TASK_SIZE);
    slots_to_resolve.for_each(|slot| *slot = table[*slot as usize].load(Relaxed));
    slots
}
