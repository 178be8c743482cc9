//! The sun's shadow cascades.

use super::rig::*;
use super::shapes::*;
use crate::error::Error;
use crate::meshlet::cascades::TOWARDS_SUN;
use crate::scene::{Camera, Material, Scene};
use glam::{Vec3, Vec4Swizzles, vec2, vec3};

const BALL_RADIUS: f32 = 1.0;

/// A floor, and a ball high enough to be out of view above each of `shadow_centres`.
fn create_scene(shadow_centres: &[Vec3]) -> Scene {
    let floor = sheet(3, |uv| vec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * 80.0);
    let balls = shadow_centres.iter().map(|&centre| at(centre + TOWARDS_SUN * 30.0, BALL_RADIUS));
    Scene::default().with_one(floor, paint(0.8, 0.8, 0.8)).with(
        ball(32),
        Material::default(),
        balls,
    )
}

/// The point of the plane Y=0 that a pixel of a 160x120 image shows.
fn intersect_floor(camera: &Camera, x: u32, y: u32) -> Vec3 {
    let world_from_clip = camera.clip_from_world(160.0 / 120.0).inverse();
    let clip = vec2((x as f32 + 0.5) / 80.0 - 1.0, 1.0 - (y as f32 + 0.5) / 60.0);
    let [near, far] = [1.0, 0.01].map(|depth| {
        let point = world_from_clip * clip.extend(depth).extend(1.0);
        point.xyz() / point.w
    });
    near.lerp(far, near.y / (near.y - far.y))
}

#[test]
fn casters_out_of_view_shadow_exactly_what_lies_behind_them_in_every_cascade() {
    let centres = [vec3(0.5, 0.0, 4.0), vec3(-2.0, 0.0, -2.0), vec3(4.0, 0.0, -12.0)];
    let scene = create_scene(&centres);
    let cameras = [
        look(vec3(0.0, 3.0, 10.0), vec3(0.0, 0.0, 2.0)),
        parallel(vec3(0.0, 14.0, 9.0), Vec3::NEG_Z * 3.0, 8.0),
    ];
    let rigs =
        Rig::meshlet_paths().into_iter().map(|rig| rig.set("shadow.cascades=4 shadow.size=500"));
    for rig in rigs.chain([Rig::new().set("shadow.cascades=1 shadow.size=2048")]) {
        let lap = rig.lap(&scene, &cameras);
        for (frame, camera) in (0..).zip(&cameras) {
            let mut shadowed_count = 0;
            for (x, y, pixel) in
                lap.images[&frame].enumerate_pixels().filter(|(.., pixel)| !is_backdrop(pixel))
            {
                let point = intersect_floor(camera, x, y);
                let distances = centres.map(|centre| (point - centre).cross(TOWARDS_SUN).length());
                let distance = distances.into_iter().fold(f32::MAX, f32::min) - BALL_RADIUS;
                let (is_dark, tolerance) =
                    (pixel[0] < 170, 0.1 + 0.03 * point.distance(camera.position));
                assert!(
                    distance.abs() < tolerance || is_dark == (distance < 0.0),
                    "{rig}: ({x}, {y}) of frame {frame} is {pixel:?}"
                );
                shadowed_count += u32::from(is_dark);
            }
            assert!(shadowed_count > 300, "{rig}: {shadowed_count} in frame {frame}");
        }
        assert!(lap.counters["shadow_triangles"][0] > lap.counters["drawn_triangles"][0], "{rig}");
    }
}

#[test]
fn casters_that_shadow_nothing_visible_are_rejected() {
    let (scene, cameras) = yard();
    let [culled, all] = ["true", "false"].map(|occlusion| {
        Rig::new()
            .set(&format!("shadow.cascades=3 shadow.size=700 cull.occlusion={occlusion}"))
            .lap(&scene, &cameras)
    });
    assert_eq!(culled.hashes, all.hashes);
    let [drawn, total] = [culled, all].map(|lap| lap.counters["shadow_triangles"][0]);
    assert!(drawn < total / 2, "{drawn} of {total}");
}

#[test]
fn a_convex_surface_does_not_shadow_itself() {
    let (scene, cameras) = (alone(ball(64)), [look(vec3(1.0, 1.0, 2.5), Vec3::ZERO)]);
    let [plain, shadowed] = ["", "shadow.cascades=2 shadow.size=256"]
        .map(|settings| Rig::new().set(settings).lap(&scene, &cameras));
    assert_eq!(differing(&plain.images[&0], &shadowed.images[&0]), 0);
    assert_eq!(plain.counters["shadow_meshlets"], [0]);
}

#[test]
fn shadows_are_refused_where_they_cannot_be_drawn() {
    let error = Rig::new().set("raster.path=direct shadow.cascades=1").refusal(&alone(ball(8)));
    std::assert_matches!(error, Error::Unsupported(message) if message.contains("shadow.cascades=0"));
}
