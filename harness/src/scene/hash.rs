//! Fingerprints that tell whether two runs drew the same thing.
//!
//! Baselines store them, so what they cover and its order must never change.

use super::{
    camera::{Camera, Projection},
    model::{Mesh, Scene},
};
use blake3::{Hash, Hasher};
use bytemuck::{bytes_of, cast_slice};
use rayon::prelude::*;

impl Mesh {
    /// The bytes of each attribute but the tangents, and of the indices.
    pub(super) fn list_arrays(&self) -> [&[u8]; 6] {
        let Self { positions, normals, uvs: [first, second], colors, indices, tangents: _ } = self;
        [
            cast_slice(positions),
            cast_slice(normals),
            cast_slice(first),
            cast_slice(second),
            cast_slice(colors),
            cast_slice(indices),
        ]
    }

    /// A hash of every attribute and index.
    pub(crate) fn fingerprint(&self) -> Hash {
        Hasher::new()
            .update(self.hash_geometry().as_bytes())
            .update(cast_slice(&self.tangents))
            .finalize()
    }

    /// Tangents only shade, as materials do, so this leaves them out.
    fn hash_geometry(&self) -> Hash {
        let mut hasher = Hasher::new();
        for bytes in self.list_arrays() {
            hasher.update(&(bytes.len() as u64).to_le_bytes());
            hasher.update(blake3::hash(bytes).as_bytes());
        }
        hasher.finalize()
    }
}

impl Scene {
    /// A hash of the meshes and where they stand. Materials are left to the picture's hash.
    pub fn geometry_hash(&self) -> String {
        let meshes: Vec<Hash> = self.meshes.par_iter().map(Mesh::hash_geometry).collect();
        // Whole batches keep blake3 on its wide path.
        let batches = self.instances.par_chunks(4096).map(|batch| {
            let mut bytes = Vec::with_capacity(batch.len() * 52);
            for instance in batch {
                bytes.extend_from_slice(&instance.mesh.to_le_bytes());
                bytes.extend_from_slice(bytes_of(&instance.world_from_object.to_cols_array()));
            }
            blake3::hash(&bytes)
        });
        let mut hasher = Hasher::new();
        for part in meshes.into_iter().chain(batches.collect::<Vec<_>>()) {
            hasher.update(part.as_bytes());
        }
        short(&hasher)
    }
}

/// A hash of every frame's pose and lens.
pub fn camera_hash(cameras: &[Camera]) -> String {
    let mut hasher = Hasher::new();
    for Camera { position, rotation, projection } in cameras {
        let lens = match *projection {
            Projection::Perspective { yfov, near, far } => [0.0, yfov, near, far],
            Projection::Orthographic { half_height, near, far } => [1.0, half_height, near, far],
        };
        hasher.update(bytes_of(position)).update(bytes_of(rotation)).update(bytes_of(&lens));
    }
    short(&hasher)
}

fn short(hasher: &Hasher) -> String {
    hasher.finalize().to_hex()[..16].to_owned()
}
