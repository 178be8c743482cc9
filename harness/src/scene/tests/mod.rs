//! Tests of the module as its callers see it: arguments and files in, geometry and cameras out.

mod corpus;
mod generators;
mod georeferenced;
pub mod gltf;
mod gltf_cameras;
mod gltf_content;
pub mod images;
mod meshes;
mod objects;
mod paths;
mod scene_files;

use super::{Camera, LoadedScene, Mesh, Scene, SceneSpec};
use crate::{
    Error, Result,
    settings::{Setting, common, meshlet},
};
use glam::Vec3;
use std::path::Path;

fn declared() -> Vec<Setting> {
    [common::ALL, meshlet::ALL].concat()
}

fn select(argument: impl AsRef<Path>) -> Result<Vec<SceneSpec>> {
    super::select(&[argument], &declared())
}

/// A new directory that holds `files`.
fn write_files(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

/// Writes `files` into a new directory, and loads the first.
pub fn load_with(files: &[(&str, &[u8])]) -> Result<LoadedScene> {
    let folder = write_files(files);
    let loaded = select(folder.path().join(files[0].0))?[0].load()?;
    assert_sound(&loaded.scene);
    Ok(loaded)
}

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<LoadedScene> {
    load_with(&[(name, bytes.as_ref())])
}

/// The outcome is bad input, with a message that has each of `parts`.
#[track_caller]
fn assert_refused<T>(outcome: Result<T>, parts: &[&str]) {
    match outcome {
        Err(Error::Input(message)) => {
            assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not in: {message}");
        }
        _ => panic!("not refused as bad input: {parts:?}"),
    }
}

#[track_caller]
fn assert_near(found: Vec3, expected: [f32; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-3), "{found} is not {expected:?}");
}

/// The first path, at its own count.
fn cameras(loaded: &LoadedScene) -> Vec<Camera> {
    loaded.paths[0].cameras(loaded.paths[0].frames(), 1.0)
}

fn forward(camera: &Camera) -> Vec3 {
    camera.rotation * Vec3::NEG_Z
}

/// The text as other editors and systems would save it.
fn respelled(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace('\n', " \n\n"),
        text.trim_end().to_owned(),
    ];
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::new(width, height).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn triangles(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|corners| corners.map(|c| mesh.positions[c as usize]))
}

/// Of the meshes, each counted once.
fn area(scene: &Scene) -> f32 {
    scene
        .meshes
        .iter()
        .flat_map(triangles)
        .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
        .sum()
}

/// What the model's types promise to a renderer.
fn assert_sound(scene: &Scene) {
    for mesh in &scene.meshes {
        let mut used = vec![false; mesh.positions.len()];
        mesh.indices.iter().for_each(|&index| used[index as usize] = true);
        assert!(mesh.triangles() > 0 && mesh.indices.len() % 3 == 0 && !used.contains(&false));
        let lengths = [mesh.normals.len(), mesh.uvs[0].len(), mesh.uvs[1].len(), mesh.colors.len()];
        assert!(lengths.iter().all(|&length| length == 0 || length == used.len()));
        assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
    }
    assert!(scene.objects.is_sorted_by(|a, b| a.name < b.name));
    assert_eq!(
        scene.objects.iter().map(|object| object.triangle_count).sum::<u64>(),
        scene.triangles()
    );
    for instance in &scene.instances {
        assert!((instance.object as usize) < scene.objects.len());
        assert!((instance.mesh as usize) < scene.meshes.len());
        let mut material = scene.materials[instance.material as usize].clone();
        let mut textures = material.textures().into_iter().flatten();
        assert!(textures.all(|texture| (texture.image as usize) < scene.images.len()));
    }
}
