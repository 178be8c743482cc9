//! Times Bevy's meshlet bake and sizes its result.

use std::{io::Read, time::Instant};

use bevy::{
    asset::saver::{AssetSaver, SavedAsset},
    pbr::experimental::meshlet::{MESHLET_MESH_ASSET_VERSION, MeshletMesh, MeshletMeshSaver},
    prelude::*,
    tasks::{AsyncComputeTaskPool, TaskPool, block_on},
};
use serde_json::{Value, json};

use crate::Result;

pub fn triangles(mesh: &Mesh) -> usize {
    mesh.indices().map_or(0, |indices| indices.len() / 3)
}

/// Call this before Bevy's plugins are added: they would give the bake at most four threads.
pub fn bake(meshes: &[Mesh], quantization: u8) -> Result<(Vec<MeshletMesh>, Value)> {
    let threads = AsyncComputeTaskPool::get_or_init(TaskPool::new).thread_num();

    let start = Instant::now();
    let baked = meshes
        .iter()
        .map(|mesh| MeshletMesh::from_mesh(mesh, quantization))
        .collect::<Result<Vec<_>, _>>()?;
    let seconds = start.elapsed().as_secs_f64();

    let mut sizes = Sizes::default();
    for mesh in &baked {
        sizes.add(mesh)?;
    }
    let report = json!({
        "seconds": crate::report::round(seconds),
        "threads": threads,
        "meshes": meshes.len(),
        "triangles": meshes.iter().map(triangles).sum::<usize>(),
        "meshlets_all_lods": sizes.meshlets,
        "gpu_bytes": sizes.gpu_bytes,
        "gpu_bytes_of_uvs": sizes.uv_bytes,
        "file_bytes": sizes.file_bytes,
        "quantization": quantization,
    });
    Ok((baked, report))
}

#[derive(Default)]
struct Sizes {
    meshlets: usize,
    gpu_bytes: usize,
    uv_bytes: usize,
    file_bytes: usize,
}

impl Sizes {
    /// `MeshletMesh` keeps its arrays private, so they are counted in its saved form: a header,
    /// then an LZ4 frame of seven arrays, each after its element count.
    fn add(&mut self, mesh: &MeshletMesh) -> Result<()> {
        const _: () = assert!(MESHLET_MESH_ASSET_VERSION == 3);
        const HEADER_BYTES: usize = 44;
        // Positions, normals, UVs, indices, BVH nodes, meshlets, culling data.
        const ELEMENT_BYTES: [usize; 7] = [4, 4, 8, 1, 400, 32, 48];
        const UVS: usize = 2;
        const MESHLETS: usize = 5;

        let mut file = Vec::new();
        let asset = SavedAsset::from_asset(mesh);
        block_on(MeshletMeshSaver.save(&mut file, asset, &(), "mesh".into()))?;
        let mut arrays = Vec::new();
        lz4_flex::frame::FrameDecoder::new(&file[HEADER_BYTES..]).read_to_end(&mut arrays)?;

        const UNEXPECTED: &str = "Bevy's saved meshlet mesh has an unexpected layout";
        let mut rest = arrays.as_slice();
        for (array, element_bytes) in ELEMENT_BYTES.into_iter().enumerate() {
            let (count, data) = rest.split_first_chunk().ok_or(UNEXPECTED)?;
            let count = u64::from_le_bytes(*count) as usize;
            let bytes = count.saturating_mul(element_bytes);
            rest = data.get(bytes..).ok_or(UNEXPECTED)?;
            self.gpu_bytes += bytes;
            match array {
                UVS => self.uv_bytes += bytes,
                MESHLETS => self.meshlets += count,
                _ => {}
            }
        }
        self.file_bytes += file.len();
        if rest.is_empty() { Ok(()) } else { Err(UNEXPECTED.into()) }
    }
}
