//! Names a bake by everything that decides its bytes.

use super::{Options, assembly::Assembly, bake_mesh, entry};
use crate::scene::{Mesh, Scene};
use blake3::{Hash, Hasher};
use bytemuck::cast_slice;
use glam::Vec3;
use rayon::prelude::*;
use std::sync::OnceLock;

/// The code that shapes a bake, so that no change to it can forget to retire old entries.
const SOURCES: &[&str] = &[
    include_str!("assembly.rs"),
    include_str!("attributes.rs"),
    include_str!("baked.rs"),
    include_str!("borders.rs"),
    include_str!("bounds.rs"),
    include_str!("box_tree.rs"),
    include_str!("charts.rs"),
    include_str!("cluster.rs"),
    include_str!("collapse.rs"),
    include_str!("components.rs"),
    include_str!("coverage.rs"),
    include_str!("entry.rs"),
    include_str!("graph.rs"),
    include_str!("greedy.rs"),
    include_str!("group.rs"),
    include_str!("layers.rs"),
    include_str!("layout.rs"),
    include_str!("mod.rs"),
    include_str!("offset.rs"),
    include_str!("pack.rs"),
    include_str!("partition.rs"),
    include_str!("patch.rs"),
    include_str!("quantize.rs"),
    include_str!("reduce.rs"),
    include_str!("sheets.rs"),
    include_str!("simplify.rs"),
    include_str!("source.rs"),
    include_str!("surface.rs"),
    include_str!("topology.rs"),
    include_str!("union_find.rs"),
    include_str!("vertex.rs"),
    include_str!("weld.rs"),
];

/// Hashes byte strings, with their lengths, on all cores.
pub fn compute_digest(parts: &[&[u8]]) -> Hash {
    const PIECE_SIZE: usize = 1 << 20;
    let mut hasher = Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        if part.len() <= PIECE_SIZE {
            hasher.update(part);
        } else {
            let pieces: Vec<[u8; 32]> =
                part.par_chunks(PIECE_SIZE).map(|p| blake3::hash(p).into()).collect();
            hasher.update(pieces.as_flattened());
        }
    }
    hasher.finalize()
}

/// A hash of everything that the bake reads from the meshes of `assembly`.
pub fn hash_assembly(scene: &Scene, assembly: &Assembly) -> Hash {
    let flags = [u8::from(assembly.locks_open_borders)];
    let mut parts = vec![&flags[..]];
    for mesh in assembly.meshes.iter().map(|&index| &scene.meshes[index]) {
        parts.extend([&mesh.positions, &mesh.normals].map(|vectors| cast_slice::<_, u8>(vectors)));
        parts.extend(mesh.uvs.iter().map(|uvs| cast_slice::<_, u8>(uvs)));
        parts.extend([
            cast_slice::<_, u8>(&mesh.colors),
            cast_slice(&mesh.tangents),
            cast_slice(&mesh.indices),
        ]);
    }
    compute_digest(&parts)
}

/// The name of the bake of `assemblies`, given by their hashes, with `options` and this build.
pub fn compute_key(assemblies: &[Hash], options: &Options) -> Hash {
    let (method, options) = (hash_method(), format!("{options:?}"));
    let mut parts = vec![&method.as_bytes()[..], options.as_bytes()];
    parts.extend(assemblies.iter().map(|hash| &hash.as_bytes()[..]));
    compute_digest(&parts)
}

/// Our code, and the bake of a small rough sheet, which stands for meshopt's and the compiler's.
fn hash_method() -> Hash {
    static METHOD: OnceLock<Hash> = OnceLock::new();
    // Not `get_or_init`: while baking, this thread may take up a task that asks again.
    METHOD.get().copied().unwrap_or_else(|| {
        const SIDE: u32 = 14;
        let point =
            |i: u32| Vec3::new((i % SIDE) as f32, (i * i % 17) as f32 / 19.0, (i / SIDE) as f32);
        let corners = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE != SIDE - 1);
        let sheet = Mesh {
            positions: (0..SIDE * SIDE).map(point).collect(),
            indices: corners
                .flat_map(|i| [0, SIDE, 1, 1, SIDE, SIDE + 1].map(|step| i + step))
                .collect(),
            ..Mesh::default()
        };
        let baked = bake_mesh(&sheet, &Options::default());
        let sources = SOURCES.iter().map(|source| source.as_bytes());
        let method = compute_digest(&sources.chain(entry::list_arrays(&baked)).collect::<Vec<_>>());
        *METHOD.get_or_init(|| method)
    })
}
