//! Any mesh, scene file or camera log gives a sound scene or an error, never a panic.
//!
//! An input's first byte tells its kind. JSON, a zero byte and a buffer make a GLB.
#![no_main]

mod json;

use meshgate::internals::{COMMON_SETTINGS, select};
use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
const LOGGED: &str = "objects = [{ sculpt.triangles = 8 }]\npaths = [{ file = 'input.csv' }]";

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    json::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (kind, bytes) = match data.first() {
        Some(b'{') => ("glb", glb(data)),
        Some(b'g') => ("glb", data.to_vec()),
        Some(b'v') => ("obj", data.to_vec()),
        Some(b'p') => ("ply", data.to_vec()),
        Some(b's') => ("stl", data.to_vec()),
        Some(b'x') => ("csv", data.to_vec()),
        Some(b'[') => ("toml", data.to_vec()),
        _ => return,
    };
    // Inputs that name other files would wander over this machine.
    let text = String::from_utf8_lossy(data).to_lowercase();
    if ["uri", "mtllib", "file"].iter().any(|word| text.contains(word)) {
        return;
    }
    let mut path = FOLDER.path().join("input").with_extension(kind);
    std::fs::write(&path, bytes).unwrap();
    if kind == "csv" {
        path.set_file_name("logged.toml");
        std::fs::write(&path, LOGGED).unwrap();
    }
    let Ok(specs) = select(&[path], COMMON_SETTINGS) else { return };
    // Generators and copies may rightly fill the memory.
    let rest = text.replace("sculpt.triangles = 8\n", "");
    let large = ["sculpt", "field", "city", "interior", "terrain", "count"];
    if kind == "toml" && large.iter().any(|word| rest.contains(word)) {
        return;
    }
    let Ok(loaded) = specs[0].load() else { return };
    for mesh in &loaded.scene.meshes {
        assert!(mesh.indices.iter().all(|&index| (index as usize) < mesh.positions.len()));
        assert!(mesh.positions.iter().all(|position| position.is_finite()));
        assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
    }
    for camera in loaded.paths.iter().flat_map(|path| path.cameras(5, 1.5)) {
        assert!(camera.clip_from_world(1.5).is_finite(), "{camera:?}");
    }
});

fn glb(data: &[u8]) -> Vec<u8> {
    let word = |value: usize| (value as u32).to_le_bytes();
    let parts = data.splitn(2, |&byte| byte == 0).zip([b"JSON", b"BIN\0"]);
    let chunks: Vec<_> =
        parts.flat_map(|(part, kind)| [&word(part.len()), kind, part].concat()).collect();
    [b"glTF", &word(2)[..], &word(12 + chunks.len()), &chunks].concat()
}
