//! Every shader variant that the renderer assembles, translated as wgpu would for DX12 and Metal.

use super::materials::FIRST_IMAGE;
use super::rig::*;
use super::shapes::*;
use crate::gpu::{COMPILED_MODULES, Gpu};
use crate::meshlet::MeshletRenderer;
use crate::meshlet::wgsl::{DebugView, FILES};
use crate::scene::{Material, MovingInstance, Scene};
use crate::settings::{Domain, meshlet};
use crate::worker::Workload;
use glam::Vec3;
use image::RgbaImage;
use std::collections::BTreeSet;
use strum::VariantNames;

/// A scene that needs the shaders for textures, masks, transparency and motion.
fn create_layered_scene() -> Scene {
    let textured = Material {
        base_color_texture: Some(FIRST_IMAGE),
        alpha_cutoff: Some(0.5),
        ..Material::default()
    };
    let blended = Material { blended: true, ..Material::default() };
    let mut scene = Scene { images: vec![RgbaImage::new(2, 2)], ..Scene::default() };
    let oscillation = Some(Default::default());
    scene.motion.instances.push(MovingInstance { index: 0, attachment: None, oscillation });
    scene.with_one(ball(4), textured).with_one(ball(4), blended)
}

/// `KEY=VALUE` for each value of each setting that selects among variants.
fn list_setting_variants() -> Vec<String> {
    let mut variants = Vec::new();
    for setting in meshlet::ALL {
        let values = match setting.domain {
            Domain::Choice(names) => names.iter().map(ToString::to_string).collect(),
            Domain::Flag => vec![true.to_string(), false.to_string()],
            // A small count may enable a pass.
            Domain::Whole(_, maximum @ ..=16) => vec![maximum.to_string()],
            _ => continue,
        };
        variants.extend(values.iter().map(|value| format!("{}={value}", setting.key)));
    }
    variants
}

#[test]
#[ignore = "needs mesh shaders and bindless textures, and MESHGATE_TEST_SHADER_TRANSLATOR"]
fn every_variant_translates_to_hlsl_and_msl() {
    let translator = std::env::var_os("MESHGATE_TEST_SHADER_TRANSLATOR")
        .expect("MESHGATE_TEST_SHADER_TRANSLATOR must name the binary of ci/shader-translator");
    let layered_scene = create_layered_scene();
    for variant in list_setting_variants() {
        let rig = Rig::new().set(&variant);
        rig.open(&layered_scene).unwrap_or_else(|error| panic!("{variant}: {error}"));
    }
    let text = b"[[objects]]\nsculpt = { triangles = 200 }\nmotion = { spin = 1 }";
    Rig::new().open(&crate::scene::tests::load_with(&[("a.toml", text)]).unwrap().scene).unwrap();
    let (plain_scene, camera) = (alone(ball(4)), look(Vec3::Z * 5.0, Vec3::ZERO));
    for view in DebugView::VARIANTS {
        Rig::new().set("shadow.cascades=1 shadow.size=16").view(&plain_scene, camera, view);
    }
    Rig::new().set("raster.path=direct").view(&plain_scene, camera, "instances");
    // An adapter without 64-bit atomics has other variants.
    let gpu = Gpu::open(Some("gl"), MeshletRenderer::needs(), false);
    Rig { gpu: gpu.unwrap(), ..Rig::new() }.open(&layered_scene).unwrap();

    let modules = COMPILED_MODULES.lock().unwrap().clone();
    let compiled_files: BTreeSet<&str> = modules.values().flatten().map(String::as_str).collect();
    let file_names = FILES.iter().map(|&(name, _)| name);
    let missed_files: Vec<_> = file_names.filter(|name| !compiled_files.contains(name)).collect();
    assert!(missed_files.is_empty(), "no variant of this test compiles {missed_files:?}");

    let directory = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(translator);
    for (index, (text, files)) in modules.iter().enumerate() {
        let path = directory.path().join(format!("{index}-{}", files.last().unwrap()));
        std::fs::write(&path, text).unwrap();
        command.arg(path);
    }
    assert!(command.status().unwrap().success());
    assert!(directory.path().read_dir().unwrap().count() >= 3 * modules.len());
    println!("translated {} modules", modules.len());
}
