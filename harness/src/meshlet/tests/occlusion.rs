//! The depth pyramid and the two phases.

use super::rig::*;
use super::shapes::*;
use crate::scene::Scene;
use glam::{Vec2, Vec3, vec2, vec3};

#[test]
fn slits_in_the_last_row_and_column_show_what_is_behind_at_odd_sizes() {
    for (width, height) in [(1023, 767), (1025, 513), (65, 129), (1, 1)] {
        let (w, h) = (width as f32, height as f32);
        // A pixel-sized target behind each slit, and one behind the wall.
        let places = [
            vec3(w - 1.0, (h / 2.0).floor(), 0.0),
            vec3((w / 3.0).floor(), 0.0, 0.0),
            vec3(w / 2.0, h / 2.0, 0.0),
        ];
        let scene = Scene::default()
            .with_one(wall(vec2(-1.0, 1.0), vec2(w - 1.0, h + 1.0), 10.0), paint(0.0, 0.0, 1.0))
            .with(
                wall(Vec2::ZERO, Vec2::ONE, 0.0),
                paint(1.0, 0.0, 0.0),
                places.map(|place| at(place, 1.0)),
            );
        for rig in Rig::meshlet_paths() {
            let rig = rig.set(&format!("size={width}x{height}"));
            let lap = rig.lap(&scene, &[pixel_camera(width, height); 2]);
            let red = lap.images[&1].pixels().filter(|pixel| pixel[0] > 100).count();
            assert_eq!(red, if width == 1 { 1 } else { 2 }, "{rig}");
            assert!(
                width == 1 || lap.counters["visible_instances"] == [4, 3],
                "{rig}: {:?}",
                lap.counters
            );
        }
    }
}

#[test]
fn a_ball_that_leaves_a_walls_edge_in_sub_pixel_steps_shows_at_once() {
    let scene = Scene::default()
        .with_one(wall(Vec2::splat(-50.0), vec2(0.0, 50.0), 0.0), paint(0.0, 0.0, 1.0))
        .with(ball(16), paint(1.0, 0.0, 0.0), [at(vec3(-1.0, 0.0, -10.0), 0.5)]);
    let cameras: Vec<_> = (0..40)
        .map(|step| vec3(step as f32 * 0.025 - 0.2, 0.0, 10.0))
        .map(|eye| look(eye, eye - Vec3::Z))
        .collect();
    for rig in Rig::meshlet_paths() {
        let lap = rig.lap(&scene, &cameras);
        assert_eq!(lap.counters["visible_instances"][1], 1, "{rig}");
        assert!(lap.images[&39].pixels().any(|pixel| pixel[0] > 80), "{rig}");
    }
}

#[test]
fn the_very_frame_of_a_cut_is_whole() {
    let (scene, cameras) = yard();
    for rig in Rig::meshlet_paths() {
        let lap = rig.lap(&scene, &cameras);
        assert_eq!(lap.hashes[2], rig.lap(&scene, &cameras[2..]).hashes[0], "{rig}");
        assert!(
            lap.counters["occlusion_rejected"][1] > 0 && lap.counters["late_meshlets"][2] > 0,
            "{rig}"
        );
    }
}

#[test]
fn an_orthographic_camera_hides_only_what_is_hidden() {
    let (scene, _) = yard();
    let cameras = [0.0, 0.1, 5.0, -30.0].map(|x| parallel(vec3(x, 3.0, 30.0), Vec3::Y, 6.0));
    for rig in Rig::meshlet_paths() {
        let instances = &rig.lap(&scene, &cameras).counters["visible_instances"];
        assert!(instances[1] < instances[0], "{rig}: {instances:?}");
    }
}

#[test]
fn a_hidden_bound_wider_than_the_pyramids_top_is_rejected_unless_one_pixel_sees_it() {
    let rig = Rig::new().set("size=640x400");
    let behind = Scene::default().with(
        ball(16),
        paint(1.0, 0.0, 0.0),
        [at(vec3(320.0, 200.0, -300.0), 190.0)],
    );
    let panel =
        |scene: Scene, low, high| scene.with_one(wall(low, high, 0.0), paint(0.0, 0.0, 1.0));
    let upper = panel(behind, vec2(0.0, 90.0), vec2(640.0, 400.0));
    let pierced = panel(
        panel(panel(upper, Vec2::ZERO, vec2(640.0, 89.0)), Vec2::ZERO, vec2(440.0, 90.0)),
        vec2(441.0, 0.0),
        vec2(640.0, 90.0),
    );
    let sealed = panel(pierced.clone(), vec2(440.0, 89.0), vec2(441.0, 90.0));
    let second_frame =
        |scene| rig.lap(scene, &[pixel_camera(640, 400); 2]).counters["visible_instances"][1];
    assert_eq!([second_frame(&pierced), second_frame(&sealed)], [5, 5]);
}
