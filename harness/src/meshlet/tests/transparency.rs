//! Blending and thin transmission.

use super::rig::*;
use super::shapes::*;
use crate::scene::{Material, Scene};
use crate::worker::ViewRequest;
use glam::{Vec2, Vec3, Vec4, vec2, vec3};

fn create_film(color: Vec3, alpha: f32) -> Material {
    Material {
        base_color: color.extend(alpha),
        blended: alpha < 1.0,
        unlit: true,
        ..Material::default()
    }
}

fn add_layer(scene: Scene, z: f32, material: Material) -> Scene {
    scene.with_one(wall(Vec2::ZERO, vec2(160.0, 120.0), z), material)
}

fn encode_color(color: Vec3) -> [u8; 4] {
    let encode = |value: f32| {
        if value < 0.0031 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
    };
    (color.map(encode).extend(1.0) * 255.0 + Vec4::splat(0.5)).to_array().map(|value| value as u8)
}

#[test]
fn any_number_of_layers_blend_in_depth_order_in_front_of_the_opaque_surface() {
    let get_color = |depth: u32| Vec3::AXES[depth as usize % 3];
    // Eleven layers overflow the first list buffer, and two lie behind the wall.
    let layers = (0..11).map(|index| index * 4 % 11);
    let scene = layers.fold(Scene::default(), |scene, z| {
        add_layer(scene, z as f32, create_film(get_color(z), 0.25))
    });
    let scene = add_layer(scene, 1.5, create_film(Vec3::ONE, 1.0));
    let expected =
        encode_color((2..11).fold(Vec3::ONE, |behind, z| behind.lerp(get_color(z), 0.25)));
    for rig in Rig::meshlet_paths() {
        let images = rig.lap(&scene, &[pixel_camera(160, 120); 2]).images;
        assert!(images[&0] == images[&1], "{rig}");
        assert!(
            images[&1].pixels().all(|pixel| near(pixel.0, expected, 1)),
            "{rig}: {:?}",
            images[&1][(5, 5)]
        );
    }
}

#[test]
fn glass_tints_what_is_behind_it_and_occludes_nothing() {
    let glass = Material {
        transmission: 1.0,
        roughness: 0.0,
        specular_weight: 0.0,
        ..paint(0.5, 0.5, 0.5)
    };
    let scene = add_layer(Scene::default(), 0.0, glass).with(
        ball(8),
        create_film(Vec3::ONE, 1.0),
        [at(vec3(80.0, 60.0, -50.0), 10.0)],
    );
    for rig in Rig::all_paths() {
        let actual = rig.lap(&scene, &[pixel_camera(160, 120); 2]).images[&1][(80, 60)].0;
        // The control blends encoded colours.
        let is_direct = rig.settings.text("raster.path") == Some("direct");
        let expected =
            if is_direct { [128, 128, 128, 255] } else { encode_color(Vec3::splat(0.5)) };
        assert!(near(actual, expected, 1), "{rig}: {actual:?}");
    }
}

#[test]
fn a_transparent_surface_is_attributed_and_shows_in_the_debugging_views() {
    let scene = add_layer(
        add_layer(Scene::default(), 0.0, Material::default()),
        1.0,
        create_film(Vec3::X, 0.5),
    );
    let (rig, camera) = (Rig::new(), pixel_camera(160, 120));
    let mut session = rig.open(&scene).unwrap();
    session
        .render_view(
            &[camera],
            &ViewRequest { frame_index: 0, view: "shaded".into(), frozen_frame: None },
        )
        .unwrap();
    assert_eq!(session.workload.read_object_indices(&rig.gpu, &[[9, 9]]), Ok(vec![Some(1)]));
    let film = add_layer(Scene::default(), 0.0, create_film(Vec3::X, 0.5));
    assert!(near(rig.view(&film, camera, "normal")[(9, 9)].0, [128, 128, 255, 255], 1));
}
