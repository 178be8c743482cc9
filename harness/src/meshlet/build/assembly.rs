//! Finds the meshes that must be baked together: those that a scene draws with one transform and whose
//! boxes touch, such as the primitives of a glTF mesh or the materials of an OBJ file.

use super::{box_tree::Aabb, quantize::compute_box, union_find::UnionFind};
use crate::scene::{Instance, Scene};
use rayon::prelude::*;

/// Meshes are not joined beyond this, which bounds the memory of one bake.
pub const MAX_ASSEMBLY_TRIANGLE_COUNT: u64 = 16_000_000;
/// Each box grows by this share of its diagonal, so that it touches that of a nearby layer.
const BOX_MARGIN: f32 = 0.0125;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Assembly {
    /// Ascending indices into [`Scene::meshes`].
    pub meshes: Vec<usize>,
    /// Whether the limit on triangles kept a touching mesh out. Open borders then stay at every level.
    pub locks_open_borders: bool,
}

/// Every mesh of `scene` is in one assembly. Only a single mesh exceeds `max_triangle_count`.
pub fn find_assemblies(scene: &Scene, max_triangle_count: u64) -> Vec<Assembly> {
    let sets = UnionFind::new(scene.meshes.len());
    let mut triangle_counts: Vec<u64> = scene.meshes.iter().map(|mesh| mesh.triangles()).collect();
    let mut separated_meshes = Vec::new();
    let mesh_lists = list_meshes_by_transform(&scene.instances);
    let compute_mesh_box = |positions| {
        let aabb = compute_box(positions);
        aabb.expand(aabb.get_size().length() * BOX_MARGIN)
    };
    let meshes = scene.meshes.par_iter().filter(|_| !mesh_lists.is_empty());
    let boxes: Vec<Aabb> = meshes.map(|mesh| compute_mesh_box(&mesh.positions)).collect();
    // A mesh joins the meshes of one list only. Those of two lists may be alternatives that fill the same
    // space, such as different buildings on one base.
    let mut is_joined = vec![false; scene.meshes.len()];
    for mut meshes in mesh_lists {
        meshes.retain(|&mesh| !is_joined[mesh as usize]);
        let get_box = |mesh: u32| &boxes[mesh as usize];
        meshes.sort_by(|&a, &b| get_box(a).min.x.total_cmp(&get_box(b).min.x));
        for (index, &mesh) in meshes.iter().enumerate() {
            let later = meshes[index + 1..]
                .iter()
                .take_while(|&&m| get_box(m).min.x <= get_box(mesh).max.x);
            for &other in later.filter(|&&other| get_box(mesh).intersects(get_box(other))) {
                let [a, b] = [mesh, other].map(|mesh| sets.find_root(mesh) as usize);
                let triangle_count = triangle_counts[a] + triangle_counts[b];
                if a != b && triangle_count <= max_triangle_count {
                    sets.merge_sets(mesh, other);
                    (is_joined[mesh as usize], is_joined[other as usize]) = (true, true);
                    triangle_counts[a.min(b)] = triangle_count;
                } else if a != b {
                    separated_meshes.extend([mesh, other]);
                }
            }
        }
    }
    let (labels, count) = sets.label_sets();
    let mut assemblies = vec![Assembly::default(); count];
    labels
        .iter()
        .enumerate()
        .for_each(|(mesh, &label)| assemblies[label as usize].meshes.push(mesh));
    for mesh in separated_meshes {
        assemblies[labels[mesh as usize] as usize].locks_open_borders = true;
    }
    assemblies
}

/// The distinct lists of several meshes that have instances with the same transform, longest first.
fn list_meshes_by_transform(instances: &[Instance]) -> Vec<Vec<u32>> {
    let hash_transform = |instance: &Instance| {
        let words = instance.world_from_object.to_cols_array().map(|value| (value + 0.0).to_bits());
        words.iter().fold(0, |hash: u64, &word| {
            (hash ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
        })
    };
    let mut keys: Vec<(u64, u32)> =
        instances.par_iter().map(|instance| (hash_transform(instance), instance.mesh)).collect();
    keys.par_sort_unstable();
    keys.dedup();
    let runs = keys.par_chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    let mut lists: Vec<Vec<u32>> = runs.map(|run| run.iter().map(|key| key.1).collect()).collect();
    lists.par_sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    lists.dedup();
    lists
}
