//! Moving instances, against still scenes that have them where they should be.

use super::rig::*;
use super::shapes::*;
use crate::scene::tests::{gltf::Gltf, load_with};
use crate::scene::{Camera, Scene};
use glam::{Affine3, Quat, Vec3, vec3};
use serde_json::json;

/// Asserts that each frame of `scene` shows its instances with the transforms that `place` gives for the time and their index.
fn assert_poses(rig: &Rig, scene: &Scene, camera: Camera, place: impl Fn(f32, usize) -> Affine3) {
    let lap = rig.lap(scene, &[camera; 8]);
    for frame in [0, 2, 5, 7] {
        let mut still = Scene { motion: Default::default(), ..scene.clone() };
        for (index, instance) in still.instances.iter_mut().enumerate() {
            instance.world_from_object = place(frame as f32 / 30.0, index);
        }
        let expected = rig.clone().set("scene.animation=all").view(&still, camera, "shaded");
        let wrong_count = differing(&lap.images[&frame], &expected);
        assert!(
            covered(&expected) > 100 && wrong_count < 5,
            "{rig}: {wrong_count} pixels of frame {frame}"
        );
    }
}

/// A triangle on an arm, under a node that `Slide` moves and mirrors, and that `Lift` moves another way.
fn create_animated_file() -> Gltf {
    let mut gltf = Gltf::new();
    let times = gltf.floats("SCALAR", &[[0.0], [0.2]]);
    let [slide, lift, mirror] =
        [[[0.0; 3], [3.0, 0.0, 0.0]], [[0.0; 3], [0.0, 2.0, 0.0]], [[1.0; 3], [-1.0, 1.0, 1.0]]]
            .map(|keys| gltf.floats("VEC3", &keys));
    let create_channel =
        |sampler, path| json!({ "sampler": sampler, "target": { "node": 0, "path": path } });
    gltf.0["nodes"] =
        json!([{ "children": [1] }, { "mesh": 0, "translation": [0.5, 0, 0], "scale": [2, 2, 2] }]);
    gltf.0["animations"] = json!([
        { "name": "Slide", "channels": [create_channel(0, "translation"), create_channel(1, "scale")],
          "samplers": [{ "input": times, "output": slide }, { "input": times, "output": mirror }] },
        { "name": "Lift", "channels": [create_channel(0, "translation")], "samplers": [{ "input": times, "output": lift }] },
    ]);
    gltf
}

#[test]
fn node_animations_loop_and_mirror_and_the_setting_selects_them() {
    let gltf = create_animated_file().0.to_string();
    let text = "[[objects]]\nfile = 'a.gltf'\nposition = [-1, -1, 0]";
    let scene =
        load_with(&[("a.toml", text.as_bytes()), ("a.gltf", gltf.as_bytes())]).unwrap().scene;
    let camera = look(Vec3::Z * 7.0, Vec3::ZERO);
    let place = |offset: Vec3, mirror_rate: f32| {
        move |seconds: f32, _| {
            let progress = seconds / 0.2 % 1.0;
            let node = Affine3::from_scale_rotation_translation(
                vec3(1.0 - mirror_rate * progress, 1.0, 1.0),
                Quat::IDENTITY,
                offset * progress,
            );
            at(vec3(-1.0, -1.0, 0.0), 1.0) * node * at(Vec3::X * 0.5, 2.0)
        }
    };
    for rig in Rig::all_paths() {
        assert_poses(&rig, &scene, camera, place(Vec3::X * 3.0, 2.0));
    }
    for (selection, offset) in [("lift", Vec3::Y * 2.0), ("1", Vec3::Y * 2.0), ("none", Vec3::ZERO)]
    {
        assert_poses(
            &Rig::new().set(&format!("scene.animation={selection}")),
            &scene,
            camera,
            place(offset, 0.0),
        );
    }
    let message = Rig::new().set("scene.animation=lyft").refusal(&scene).to_string();
    assert!(message.contains("did you mean `Lift`?"), "{message}");
}

#[test]
fn the_motion_key_spins_and_sways_its_share_of_the_copies() {
    let text = "[[objects]]\nsculpt = { triangles = 200 }\nrepeat = { count = [4, 1, 1], step = [3, 0, 0] }\n\
                motion = { share = 0.5, spin = 270, sway = [0, 2, 0], period = 0.5 }";
    let scene = load_with(&[("a.toml", text.as_bytes())]).unwrap().scene;
    assert_eq!(Vec::from_iter(scene.motion.instances.iter().map(|moving| moving.index)), [1, 3]);
    assert_poses(
        &Rig::new(),
        &scene,
        look(vec3(4.5, 0.0, 12.0), Vec3::X * 4.5),
        |seconds, index| {
            let rest = scene.instances[index].world_from_object;
            let Some(moving) =
                scene.motion.instances.iter().find(|moving| moving.index as usize == index)
            else {
                return rest;
            };
            let cycles = seconds / 0.5 + moving.oscillation.unwrap().phase;
            let translation =
                rest.translation + Vec3::Y * 2.0 * (cycles * std::f32::consts::TAU).sin();
            Affine3::from_rotation_translation(
                Quat::from_rotation_y((270.0 * seconds).to_radians()),
                translation,
            )
        },
    );
}

#[test]
fn instances_that_leave_and_enter_occlusion_pass_the_self_check_with_shadows() {
    let text = "[[objects]]\nsculpt = { triangles = 200 }\nscale = [4, 4, 0.5]\nmotion = { spin = 400 }\n\
                [[objects]]\nsculpt = { triangles = 2000 }\nscale = 0.3\nposition = [0, 0, -8]\n\
                scatter = { count = 60, size = [6, 6, 4] }\nmotion = { share = 0.5, sway = [9, 0, 0], period = 0.7 }";
    let scene = load_with(&[("a.toml", text.as_bytes())]).unwrap().scene;
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("shadow.cascades=2 shadow.size=128");
        let counters = rig.lap(&scene, &[look(Vec3::Z * 12.0, Vec3::ZERO); 6]).counters;
        assert!(
            counters["visible_instances"][1] < 61
                && counters["late_meshlets"].iter().any(|&count| count > 0),
            "{rig}: {counters:?}"
        );
    }
}
