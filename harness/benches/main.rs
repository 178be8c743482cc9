//! `cargo bench`: the loaders and the GPU's stages. `MESHGATE_BENCH_SCENE` names the scene for the stages.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use meshgate::internals::select;
use meshgate::{Mesh, MeshletRenderer, Scene};
use std::{io::Write, path::Path};

fn load(path: &Path) -> Scene {
    select(&[path], &[]).and_then(|specs| specs[0].load()).expect("the scene loads").scene
}

fn sculpt(folder: &Path) -> Mesh {
    let path = folder.join("sculpt.toml");
    std::fs::write(&path, "[[objects]]\nsculpt = { triangles = 200_000, seed = 7 }").unwrap();
    load(&path).meshes.swap_remove(0)
}

fn obj(mesh: &Mesh, out: &mut Vec<u8>) {
    mesh.positions.iter().for_each(|p| writeln!(out, "v {} {} {}", p.x, p.y, p.z).unwrap());
    for corners in mesh.indices.chunks(3) {
        writeln!(out, "f {} {} {}", corners[0] + 1, corners[1] + 1, corners[2] + 1).unwrap();
    }
}

fn ply(mesh: &Mesh, out: &mut Vec<u8>) {
    let (vertices, faces) = (mesh.positions.len(), mesh.indices.len() / 3);
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {vertices}").unwrap();
    writeln!(out, "property float x\nproperty float y\nproperty float z\nelement face {faces}")
        .unwrap();
    writeln!(out, "property list uchar uint vertex_indices\nend_header").unwrap();
    out.extend(bytemuck::cast_slice(&mesh.positions));
    for corners in mesh.indices.chunks(3) {
        out.extend([3].iter().chain(bytemuck::cast_slice(corners)));
    }
}

fn stl(mesh: &Mesh, out: &mut Vec<u8>) {
    out.extend([0; 80].into_iter().chain((mesh.indices.len() as u32 / 3).to_le_bytes()));
    for corners in mesh.indices.as_chunks::<3>().0 {
        let corners = corners.map(|index| mesh.positions[index as usize]);
        out.extend([&[0; 12], bytemuck::bytes_of(&corners), &[0; 2]].concat());
    }
}

fn glb(mesh: &Mesh, out: &mut Vec<u8>) {
    let (positions, indices): (&[u8], &[u8]) =
        (bytemuck::cast_slice(&mesh.positions), bytemuck::cast_slice(&mesh.indices));
    let json = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "buffers": [{ "byteLength": positions.len() + indices.len() }],
        "bufferViews": [
            { "buffer": 0, "byteLength": positions.len() },
            { "buffer": 0, "byteOffset": positions.len(), "byteLength": indices.len() },
        ],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": mesh.positions.len() },
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": mesh.indices.len() },
        ],
    });
    let (mut json, data) = (json.to_string().into_bytes(), [positions, indices].concat());
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    out.extend([*b"glTF", word(2), word(28 + json.len() + data.len())].concat());
    out.extend(
        [&word(json.len())[..], b"JSON", &json, &word(data.len()), b"BIN\0", &data].concat(),
    );
}

fn loaders(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mesh = sculpt(folder.path());
    let mut group = criterion.benchmark_group("load");
    group.sample_size(10);
    for (format, write) in
        [("obj", obj as fn(&Mesh, &mut Vec<u8>)), ("ply", ply), ("stl", stl), ("glb", glb)]
    {
        let (path, mut bytes) = (folder.path().join("sculpt").with_extension(format), Vec::new());
        write(&mesh, &mut bytes);
        std::fs::write(&path, &bytes).unwrap();
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function(format, |bencher| bencher.iter(|| load(&path)));
    }
}

fn stages(criterion: &mut Criterion) {
    let scene = std::env::var("MESHGATE_BENCH_SCENE").unwrap_or("city".into());
    meshgate::bench::<MeshletRenderer>(criterion, &scene, None, &[]).expect("the scene runs");
}

criterion_group!(benches, loaders, stages);
criterion_main!(benches);
