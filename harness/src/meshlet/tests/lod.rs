//! The choice of the cut.

use super::rig::*;
use super::shapes::*;
use crate::scene::{Material, Scene};
use glam::{Vec3, vec2};

#[test]
fn no_background_shows_through_a_seamed_sphere_at_any_threshold() {
    let scene = alone(rock(96));
    // The seam faces +Z, and each distance puts the cut through other levels.
    let distances = [1.3, 1.7, 2.2, 3.0, 4.5];
    let cameras =
        distances.map(|distance| look(Vec3::new(0.1, 0.5, 1.0).normalize() * distance, Vec3::ZERO));
    for rig in Rig::meshlet_paths() {
        let mut triangles = Vec::new();
        for threshold in [0.1, 0.3, 1.0, 3.0] {
            let lap = rig.clone().set(&format!("lod.error={threshold}")).lap(&scene, &cameras);
            for (picture, distance) in lap.images.values().zip(distances) {
                let radius = (0.92 / distance).asin().tan() * 60.0 / 0.5f32.tan() - threshold - 1.0;
                let mut inside = picture
                    .enumerate_pixels()
                    .filter(|(x, y, _)| vec2(*x as f32 - 79.5, *y as f32 - 59.5).length() < radius);
                assert!(
                    inside.all(|(.., pixel)| !is_backdrop(pixel)),
                    "{rig}: {threshold} at {distance}"
                );
            }
            triangles.push(lap.counters["drawn_triangles"][4]);
        }
        assert!(triangles.is_sorted_by(|a, b| a > b), "{rig}: {triangles:?}");
    }
}

#[test]
fn an_orthographic_dolly_leaves_the_cut_alone_and_a_zoom_changes_it() {
    let cameras = [(5.0, 2.0), (500.0, 2.0), (5.0, 20.0)]
        .map(|(distance, half)| parallel(Vec3::Z * distance, Vec3::ZERO, half));
    for rig in Rig::meshlet_paths() {
        let drawn = &rig
            .clone()
            .set("cull.occlusion=false")
            .lap(&alone(rock(96)), &cameras)
            .counters["drawn_triangles"];
        assert!(drawn[0] == drawn[1] && drawn[2] * 2 < drawn[0], "{rig}: {drawn:?}");
    }
}

#[test]
fn scaling_the_instance_with_the_cameras_distance_keeps_the_cut() {
    let drawn = [1.0 / 16.0, 1.0, 256.0].map(|scale| {
        let scene = Scene::default().with(rock(96), Material::default(), [at(Vec3::ZERO, scale)]);
        Rig::new().lap(&scene, &[look(Vec3::Z * 5.0 * scale, Vec3::ZERO)]).counters["drawn_triangles"][0]
    });
    assert!(drawn == [drawn[1]; 3] && drawn[1] < 96 * 96 / 2, "{drawn:?}");
}

#[test]
fn no_error_draws_every_source_triangle_even_of_a_flat_and_distant_mesh() {
    // The mesh covers no pixel centre, for which the frustum test would cull it.
    let rig = Rig::new().set("lod.error=0 cull.frustum=false");
    let lap =
        rig.lap(&alone(sheet(50, |uv| uv.extend(0.0))), &[look(Vec3::Z * 1000.0, Vec3::ZERO)]);
    assert_eq!(lap.counters["drawn_triangles"], [5000]);
}
