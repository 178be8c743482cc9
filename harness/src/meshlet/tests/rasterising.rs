//! Coverage, clipping, winding and ties.

use super::rig::*;
use super::shapes::*;
use crate::scene::{Camera, Material, Projection, Scene};
use crate::worker::ValidationPlan;
use glam::{Affine3, Vec2, Vec3, vec2, vec3};

const ONE_FRAGMENT: [u8; 4] = [0, 0, 255, 255];

#[test]
fn a_sheet_covers_each_pixel_exactly_once_at_every_triangle_size() {
    let mut random = fastrand::Rng::with_seed(1);
    // The sheets overhang every border, and the first two put edges and corners on pixel centres.
    let sheets =
        [(100, 0.0), (4, 0.0), (1, 0.3), (3, 0.3), (17, 0.3), (250, 0.3)].map(|(cells, jitter)| {
            alone(sheet(cells, |uv| {
                let shake = (vec2(random.f32(), random.f32()) - 0.5) * jitter / cells as f32;
                let inner = uv.cmpgt(Vec2::ZERO).all() && uv.cmplt(Vec2::ONE).all();
                ((uv + shake * f32::from(inner)) * 200.0 - 19.5).extend(0.0)
            }))
        });
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("lod.error=0");
        for (index, scene) in sheets.iter().enumerate() {
            let picture = rig.view(scene, pixel_camera(160, 120), "overdraw");
            assert!(
                picture.pixels().all(|pixel| near(pixel.0, ONE_FRAGMENT, 1)),
                "{rig}: sheet {index}"
            );
        }
    }
}

#[test]
fn centres_on_the_top_and_left_edges_are_inside_and_the_others_are_not() {
    for side in [3, 100] {
        let scene = alone(wall(Vec2::splat(10.5), Vec2::splat(10.5 + side as f32), 0.0));
        let picture = &Rig::new().lap(&scene, &[pixel_camera(160, 120)]).images[&0];
        for (x, y, pixel) in picture.enumerate_pixels() {
            let inside = (10..10 + side).contains(&x) && (109 - side..109).contains(&y);
            assert_eq!(!is_backdrop(pixel), inside, "({x}, {y}) of a square of {side}");
        }
    }
}

#[test]
fn a_floor_that_crosses_the_near_plane_and_the_guard_band_has_no_gaps() {
    let cameras = [0.0, 0.4, 1.3, 2.9].map(|turn: f32| {
        let eye = vec3(turn, 0.06, 0.3);
        look(eye, eye + vec3(turn.sin(), 0.0, turn.cos()))
    });
    for (cells, side) in [(1, 20_000.0), (7, 2000.0), (60, 60.0)] {
        let scene = alone(sheet(cells, |uv| vec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * side));
        // A driver's own clipper may lose a pixel of the largest floor.
        for rig in if cells == 1 { vec![Rig::new()] } else { Rig::all_paths() } {
            for (frame, picture) in rig.lap(&scene, &cameras).images {
                let right =
                    picture.enumerate_pixels().all(|(_, y, pixel)| is_backdrop(pixel) == (y < 60));
                assert!(right, "{rig}: {cells} cells, frame {frame}");
            }
        }
    }
}

#[test]
fn flying_into_a_sphere_clips_as_the_hardware_does() {
    let scene =
        Scene::default().with_one(ball(48), Material { two_sided: true, ..paint(0.8, 0.2, 0.2) });
    let cameras =
        [1.3, 1.11, 1.09, 1.05, 1.0, 0.9].map(|z| look(vec3(0.0, 0.0, z), vec3(0.3, 0.0, 0.0)));
    let control = Rig::new().set("raster.path=direct").lap(&scene, &cameras).images;
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("lod.error=0");
        for (frame, picture) in rig.lap(&scene, &cameras).images {
            assert!(
                covered(&picture) > 18_000 && differing(&picture, &control[&frame]) < 20,
                "{rig}: frame {frame}"
            );
        }
    }
}

#[test]
fn a_thread_that_takes_several_clipped_or_large_triangles_draws_them_all() {
    let scene = alone(sheet(7, |uv| vec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * 4.0));
    let cameras = [0.05, 0.6].map(|height| look(vec3(0.1, height, 0.2), vec3(1.0, -0.5, 1.0)));
    let [wide, narrow] = [128, 32].map(|threads| {
        Rig::new().set(&format!("lod.error=0 raster.workgroup={threads}")).lap(&scene, &cameras)
    });
    assert!(covered(&wide.images[&0]) > 5000);
    assert_eq!(narrow.hashes, wide.hashes);
}

#[test]
fn nothing_is_drawn_beyond_the_far_plane() {
    let scene = alone(sheet(9, |uv| vec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * 400.0));
    let mut camera = look(Vec3::Y, vec3(0.0, 1.0, -1.0));
    camera.projection = Projection::Perspective { yfov: 1.0, near: 0.1, far: 10.0 };
    // A floor one unit down ends 60 / tan(0.5) / 10 = 10.98 pixels below the horizon.
    for rig in Rig::all_paths() {
        assert_eq!(covered(&rig.lap(&scene, &[camera]).images[&0]), 160 * 49, "{rig}");
    }
}

#[test]
fn an_orthographic_lens_clips_and_orders_triangles_that_reach_far_past_both_its_planes() {
    // The ramp lies as far from the camera as from the picture's left edge, and the wall 90 away.
    let ramp = sheet(1, |uv| vec3(uv.x - 0.1, uv.y - 0.5, 0.1 - uv.x) * 4000.0);
    let scene = Scene::default()
        .with_one(ramp, paint(1.0, 0.0, 0.0))
        .with_one(wall(Vec2::splat(-9.0), vec2(200.0, 60.0), -90.0), paint(0.0, 0.0, 1.0));
    let projection = Projection::Orthographic { half_height: 60.0, near: 20.0, far: 130.0 };
    let camera = Camera::looking_at(vec3(80.0, 60.0, 0.0), vec3(80.0, 60.0, -1.0), projection);
    for rig in Rig::all_paths() {
        for (x, y, pixel) in rig.lap(&scene, &[camera]).images[&0].enumerate_pixels() {
            let shows_ramp = !is_backdrop(pixel) && pixel[0] > pixel[2];
            let end = if y < 60 { 130 } else { 90 };
            assert_eq!(shows_ramp, (20..end).contains(&x), "{rig}: ({x}, {y})");
        }
    }
}

#[test]
fn every_path_agrees_with_forward_drawing_apart_from_edge_pixels() {
    let (scene, cameras) = yard();
    let control = Rig::new().set("raster.path=direct").lap(&scene, &cameras).images;
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("lod.error=0");
        for (frame, picture) in rig.lap(&scene, &cameras).images {
            let count = differing(&picture, &control[&frame]);
            assert!(count < 20, "{rig}: {count} pixels of frame {frame}");
        }
    }
}

#[test]
fn the_hardware_paths_agree_in_every_pixel_on_tiny_triangles_of_either_winding() {
    // Crumpled, so that slivers face both ways and overlap.
    let mut random = fastrand::Rng::with_seed(2);
    let mut crumpled = |two_sided| {
        let mut shake = || vec3(random.f32(), random.f32(), random.f32()) * 0.02;
        let mesh = sheet(120, |uv| (uv * 2.0 - 1.0).extend(0.0) + shake());
        let places = [Affine3::IDENTITY, Affine3::from_scale(vec3(-0.5, 1.2, 1.0))];
        Scene::default().with(mesh, Material { two_sided, ..paint(0.8, 0.2, 0.2) }, places)
    };
    let cameras = [vec3(0.0, 0.0, 3.0), vec3(2.0, 0.3, -2.0), vec3(0.3, 0.1, 0.12)]
        .map(|eye| look(eye, Vec3::ZERO));
    let on =
        |rig: &Rig| ["mesh", "multi-draw"].map(Some).contains(&rig.settings.text("raster.path"));
    for scene in [crumpled(false), crumpled(true)] {
        let hashes = |rig: Rig| rig.set("lod.error=0").lap(&scene, &cameras).hashes;
        let expected = hashes(Rig::new().set("raster.path=indirect"));
        for rig in Rig::meshlet_paths().into_iter().filter(on) {
            // With 32, the mesh shader's default, each of its threads takes several triangles.
            for rig in [rig.clone(), rig.set("raster.workgroup=32")] {
                assert_eq!(hashes(rig.clone()), expected, "{rig}");
            }
        }
    }
}

#[test]
fn a_mirrored_instance_keeps_its_outside_outside() {
    let camera = look(Vec3::Z * 3.0, Vec3::ZERO);
    let scene =
        |scale| Scene::default().with(ball(48), Material::default(), [Affine3::from_scale(scale)]);
    for rig in Rig::all_paths() {
        let rig = rig.set("lod.error=0");
        rig.lap(&scene(vec3(-1.0, 1.0, 1.0)), &[camera]);
        let [plain, mirrored] = [Vec3::ONE, vec3(-1.0, 1.0, 1.0)]
            .map(|scale| rig.view(&scene(scale), camera, "normal"));
        assert!(near(mirrored.get_pixel(80, 60).0, [128, 128, 255, 255], 3), "{rig}");
        assert!(differing(&plain, &mirrored) < 20, "{rig}");
    }
}

#[test]
fn coincident_surfaces_give_the_later_instance_in_every_run() {
    let copies = || [Affine3::IDENTITY; 3];
    let scene = Scene::default().with(ball(16), paint(1.0, 0.0, 0.0), copies()).with(
        ball(16),
        paint(0.0, 0.0, 1.0),
        copies(),
    );
    let blue = Scene::default().with_one(ball(16), paint(0.0, 0.0, 1.0));
    let cameras = [look(Vec3::Z * 3.0, Vec3::ZERO); 100];
    for rig in Rig::all_paths() {
        let expected = &rig.lap(&blue, &cameras[..1]).hashes[0];
        let hashes = rig
            .open(&scene)
            .unwrap()
            .validate_frames(&cameras, &ValidationPlan::default())
            .unwrap()
            .hashes;
        assert!(hashes.iter().all(|hash| hash == expected), "{rig}");
    }
}

#[test]
fn a_scene_with_nothing_to_draw_gives_the_backdrop() {
    for scene in [Scene::default(), alone(sheet(2, |_| Vec3::ONE))] {
        for rig in Rig::all_paths() {
            assert_eq!(
                covered(&rig.lap(&scene, &[look(Vec3::Z * 3.0, Vec3::ZERO)]).images[&0]),
                0,
                "{rig}"
            );
        }
    }
}
