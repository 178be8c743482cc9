//! The frustum and cone tests, and the settings that must leave pictures alone.

use super::rig::*;
use super::shapes::*;
use crate::meshlet::build::{self, NO_GROUP};
use crate::scene::{Camera, Material, Scene};
use glam::{Affine3, Vec3, Vec4, Vec4Swizzles, vec3};

/// The meshlets and triangles of the cut that pass the frustum and cone tests, by brute force over
/// every meshlet with the planes of the public camera matrix.
fn visible_on_the_cpu(scene: &Scene, camera: &Camera, lod_error: f32) -> [u64; 2] {
    let rows = camera.clip_from_world(160.0 / 120.0).transpose();
    let (x, y, z, w) = (rows.x_axis, rows.y_axis, rows.z_axis, rows.w_axis);
    let planes = [w + x, w - x, w + y, w - y, w - z].map(|plane| plane / plane.xyz().length());
    let baked = build::bake_scene(scene, &Default::default()).unwrap();
    let mut totals = [0, 0];
    for instance in &scene.instances {
        let (mesh, to_world) = (&baked[instance.mesh as usize], instance.world_from_object);
        let scale = to_world.matrix3.x_axis.length();
        let eye = to_world.inverse().transform_point3(camera.position);
        let too_coarse = |group: u32| {
            let node = mesh.groups[group as usize];
            let distance =
                (eye.distance(Vec3::from_slice(&node.lod_sphere)) - node.lod_sphere[3]) * scale;
            node.error * scale / distance.max(0.1) * 60.0 / 0.5f32.tan() >= lod_error
        };
        for bounds in &mesh.bounds {
            let (centre, radius) = (Vec3::from_slice(&bounds.sphere), bounds.sphere[3]);
            let cone = Vec4::from_array(bounds.cone.map(f32::from)) / 127.0;
            let in_cut = too_coarse(bounds.group)
                && (bounds.source == NO_GROUP || !too_coarse(bounds.source));
            let in_view = planes.iter().all(|plane| {
                plane.dot(to_world.transform_point3(centre).extend(1.0)) >= -radius * scale
            });
            let faces_away = cone.w < 1.0
                && (centre - eye).dot(cone.xyz()) >= cone.w * centre.distance(eye) + radius;
            if in_cut && in_view && !faces_away {
                totals = [totals[0] + 1, totals[1] + u64::from(bounds.triangle_count)];
            }
        }
    }
    totals
}

#[test]
fn the_gpu_keeps_what_a_plain_cpu_version_keeps() {
    let (scene, cameras) = yard();
    for lod_error in [0.0, 0.3, 2.0] {
        let counters = Rig::new()
            .set(&format!("cull.occlusion=false lod.error={lod_error}"))
            .lap(&scene, &cameras)
            .counters;
        for (frame, camera) in cameras.iter().enumerate() {
            let [meshlets, triangles] = visible_on_the_cpu(&scene, camera, lod_error);
            // A sphere test on a parent can reject a meshlet whose own sphere grazes a plane.
            let (kept, drawn) =
                (counters["visible_meshlets"][frame], counters["drawn_triangles"][frame]);
            assert!(
                meshlets > 20 && kept <= meshlets && meshlets - kept <= 2,
                "{kept} against {meshlets} at {lod_error}"
            );
            assert!(
                triangles - drawn <= (meshlets - kept) * 256,
                "{drawn} against {triangles} at {lod_error}"
            );
        }
    }
}

#[test]
fn bounds_follow_their_instances_rotation_and_scale_at_the_frustums_edge() {
    let offset = vec3(50.0, -20.0, 30.0);
    let mut mesh = rock(24);
    mesh.positions.iter_mut().for_each(|position| *position += offset);
    for scale in [Vec3::splat(0.01), Vec3::splat(100.0), vec3(10.0, 1.0, 0.1)] {
        let stretch = Affine3::from_rotation_y(0.3)
            * Affine3::from_scale(scale)
            * Affine3::from_rotation_z(0.8);
        let scene = Scene::default().with(mesh.clone(), Material::default(), [stretch]);
        let (centre, eye) = (stretch.transform_point3(offset), Vec3::Z * scale.x * 20.0);
        let cameras: Vec<_> = (0..12)
            .map(|step| look(centre + eye, centre + Vec3::X * scale.x * (11.5 + step as f32 * 0.5)))
            .collect();
        for rig in Rig::meshlet_paths() {
            let lap = rig.lap(&scene, &cameras);
            assert!(
                covered(&lap.images[&0]) > 0 && lap.counters["visible_meshlets"][11] == 0,
                "{rig}: {scale}"
            );
        }
    }
}

#[test]
fn leaves_seen_from_behind_show_only_if_they_are_two_sided() {
    let leaf = sheet(24, |uv| (uv - 0.5).extend(0.02 * (uv.x * 6.0).sin()));
    let cameras =
        [look(Vec3::NEG_Z * 2.0, Vec3::ZERO), parallel(Vec3::NEG_Z * 2.0, Vec3::ZERO, 1.0)];
    for two_sided in [false, true] {
        let scene =
            Scene::default().with_one(leaf.clone(), Material { two_sided, ..Material::default() });
        for rig in Rig::all_paths() {
            assert!(
                rig.lap(&scene, &cameras)
                    .images
                    .values()
                    .all(|picture| (covered(picture) > 2000) == two_sided),
                "{rig}"
            );
        }
        let rejected = &Rig::new().lap(&scene, &cameras).counters["cone_rejected"];
        assert!(rejected.iter().all(|&count| (count == 0) == two_sided));
    }
}

#[test]
fn slivers_that_snapping_turns_round_do_not_make_the_cone_test_look_wrong() {
    let mut random = fastrand::Rng::with_seed(3);
    // Seen from behind, triangles 100 pixels long and a fraction of a sub-pixel wide.
    let mut slivers = crate::scene::Mesh { indices: (0..30_000).collect(), ..Default::default() };
    for _ in 0..10_000 {
        let (start, along) = (
            vec3(20.0 + random.f32(), 20.0 + random.f32() * 60.0, 0.0),
            vec3(100.0, random.f32() * 20.0, 0.0),
        );
        slivers.positions.extend([start, start + along / 2.0 + Vec3::Y * 0.001, start + along]);
    }
    for rig in Rig::meshlet_paths() {
        let lap =
            rig.clone().set("lod.error=0").lap(&alone(slivers.clone()), &[pixel_camera(160, 120)]);
        assert_eq!(lap.counters["visible_meshlets"], [0], "{rig}");
    }
}

#[test]
fn culling_workgroup_append_and_layout_settings_leave_the_hashes_alone() {
    let (scene, cameras) = yard();
    let expected = Rig::new().lap(&scene, &cameras);
    for settings in ["cull.frustum=false", "cull.cone=false", "cull.occlusion=false"] {
        let lap = Rig::new().set(settings).lap(&scene, &cameras);
        assert_eq!(lap.hashes, expected.hashes, "{settings}");
        assert!(
            lap.counters["visible_meshlets"].iter().sum::<u64>()
                > expected.counters["visible_meshlets"].iter().sum(),
            "{settings}"
        );
    }
    for settings in [
        "cull.append=atomic cull.workgroup=32 raster.workgroup=256 cull.order=occlusion-cone-frustum",
        "cull.append=subgroup cull.workgroup=256 raster.workgroup=32 layout.bounds=soa layout.vertices=local",
        "cull.append=workgroup cull.workgroup=45 raster.workgroup=77 cull.order=cone-occlusion-frustum shaders.checks=true",
    ] {
        let lap = Rig::new().set(settings).lap(&scene, &cameras);
        assert_eq!(lap.hashes, expected.hashes, "{settings}");
        assert_eq!(
            lap.counters["visible_meshlets"], expected.counters["visible_meshlets"],
            "{settings}"
        );
    }
}

#[test]
fn meshlets_of_any_size_and_builder_draw_the_same_source_triangles() {
    let (scene, camera) = (alone(rock(40)), [look(Vec3::Z * 2.5, Vec3::ZERO)]);
    let expected = &Rig::new().set("lod.error=0").lap(&scene, &camera).images[&0];
    for (vertices, triangles, builder) in
        [(3, 1, "scan"), (256, 256, "greedy"), (100, 33, "spatial")]
    {
        for rig in Rig::meshlet_paths() {
            let rig = rig.set(&format!("lod.error=0 meshlet.vertices={vertices} meshlet.triangles={triangles} meshlet.builder={builder}"));
            assert!(differing(&rig.lap(&scene, &camera).images[&0], expected) < 10, "{rig}");
        }
    }
}
