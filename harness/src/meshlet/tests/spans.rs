//! The compute rasteriser's tiers against a brute-force rasteriser and against forward drawing.

use super::rig::*;
use super::shapes::*;
use crate::scene::{Material, Mesh, Scene, TextureUse, Wrap};
use glam::{Affine2, I64Vec2, Vec2, Vec3, vec2, vec3};
use image::{Rgba, RgbaImage};

const SIZE: [u32; 2] = [400, 300];
const SUBPIXELS: i64 = 256;

/// Whether a triangle of either winding covers `point` under the top-left rule. Both are in sub-pixels, with Y down.
fn covers_point(corners: [I64Vec2; 3], point: I64Vec2) -> bool {
    let winding = (corners[1] - corners[0]).perp_dot(corners[2] - corners[0]).signum();
    (0..3).all(|index| {
        let edge = (corners[(index + 1) % 3] - corners[index]) * winding;
        let is_top_or_left = edge.y < 0 || (edge.y == 0 && edge.x > 0);
        edge.perp_dot(point - corners[index]) + i64::from(is_top_or_left) > 0
    })
}

#[test]
fn triangles_of_every_size_and_thickness_cover_exactly_the_expected_pixels() {
    let mut random = fastrand::Rng::with_seed(4);
    let rig = Rig::new().set("size=400x300 lod.error=0 raster.path=compute");
    // Lengths and thicknesses are in pixels. A grid of half pixels puts many edges on centres.
    let cases = [
        (2.0, 2.0, 900),
        (24.0, 0.3, 400),
        (25.0, 20.0, 60),
        (900.0, 0.2, 90),
        (9000.0, 9.0, 12),
        (150.0, 90.0, 5),
    ];
    for ((length, thickness, count), grid) in
        cases.iter().flat_map(|&case| [(case, 1), (case, 128)])
    {
        let create_triangle = |index: u32| {
            let centre = vec2(random.f32() * 420.0, random.f32() * 320.0) - 10.0;
            let turns =
                if index.is_multiple_of(4) { random.u8(..8) as f32 / 8.0 } else { random.f32() };
            let axis = Vec2::from_angle(turns * std::f32::consts::TAU);
            let apex = vec2((random.f32() - 0.5) * length, (random.f32() * 2.0 - 1.0) * thickness);
            [vec2(-length / 2.0, 0.0), vec2(length / 2.0, 0.0), apex].map(|corner| {
                ((centre + axis.rotate(corner)) * (SUBPIXELS / grid) as f32).as_i64vec2() * grid
            })
        };
        let triangles: Vec<_> = (0..count).map(create_triangle).collect();
        let to_world = |corner: &I64Vec2| {
            let pixel = corner.as_vec2() / SUBPIXELS as f32;
            vec3(pixel.x, SIZE[1] as f32 - pixel.y, 0.0)
        };
        let mesh = Mesh {
            positions: triangles.as_flattened().iter().map(to_world).collect(),
            indices: (0..3 * count).collect(),
            ..Mesh::default()
        };
        let scene =
            Scene::default().with_one(mesh, Material { two_sided: true, ..Material::default() });
        let image = rig.view(&scene, pixel_camera(SIZE[0], SIZE[1]), "shaded");

        let mut expected = vec![false; (SIZE[0] * SIZE[1]) as usize];
        for corners @ [a, b, c] in triangles {
            let first = (a.min(b).min(c) / SUBPIXELS).max(I64Vec2::ZERO);
            let last = (a.max(b).max(c) / SUBPIXELS).min(I64Vec2::from(SIZE.map(i64::from)) - 1);
            for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                let centre = I64Vec2::new(x, y) * SUBPIXELS + SUBPIXELS / 2;
                expected[(y * i64::from(SIZE[0]) + x) as usize] |= covers_point(corners, centre);
            }
        }
        let wrong_count = image
            .pixels()
            .zip(&expected)
            .filter(|&(pixel, &is_covered)| is_backdrop(pixel) == is_covered)
            .count();
        assert!(expected.contains(&true));
        assert_eq!(wrong_count, 0, "length {length}, thickness {thickness}, grid {grid}");
    }
}

#[test]
fn a_mask_is_interpolated_in_perspective_on_medium_large_thin_and_clipped_triangles() {
    let checker = RgbaImage::from_fn(2, 2, |x, y| Rgba([255, 255, 255, 255 * ((x + y) % 2) as u8]));
    let texture = TextureUse {
        image: 0,
        uv_set: 1,
        texture_from_uv: Affine2::from_scale(Vec2::splat(2.0)),
        wrap: [Wrap::Repeat; 2],
        nearest: true,
        minification: Default::default(),
    };
    let material = Material {
        alpha_cutoff: Some(0.5),
        base_color_texture: Some(texture),
        two_sided: true,
        ..paint(1.0, 1.0, 1.0)
    };
    let cameras = [vec3(0.3, 2.0, 1.0), vec3(5.0, 4.0, 7.0), vec3(1.0, -3.0, 3.0)]
        .map(|eye| look(eye, Vec3::ZERO));
    for (cell_count, width) in [(1, 8.0), (5, 8.0), (30, 8.0), (1, 0.4)] {
        let mut floor = sheet(cell_count, |uv| vec3((uv.x - 0.5) * width, 0.0, 4.0 - uv.y * 8.0));
        floor.uvs[1] = floor.uvs[0].iter().map(|uv| *uv * 0.9 + 0.07).collect();
        let scene = Scene { images: vec![checker.clone()], ..Scene::default() }
            .with_one(floor, material.clone());
        let [actual, expected] = ["compute", "direct"].map(|path| {
            Rig::new().set(&format!("lod.error=0 raster.path={path}")).lap(&scene, &cameras).images
        });
        for (frame, image) in &actual {
            let (covered_count, wrong_count) = (covered(image), differing(image, &expected[frame]));
            assert!(
                covered_count > 100 && wrong_count < 12,
                "{wrong_count} of {covered_count} pixels in frame {frame}, {cell_count} cells, width {width}"
            );
        }
    }
}

#[test]
fn instances_between_pixel_centres_are_visible_but_draw_no_triangle() {
    let positions =
        (0..100).map(|index| vec3(index as f32 + 0.5 + index as f32 / 100.0, 60.5, 0.0));
    let scene = Scene::default().with(
        ball(8),
        Material::default(),
        positions.map(|position| at(position, 0.2)),
    );
    for rig in Rig::meshlet_paths() {
        let draw = |settings| rig.clone().set(settings).lap(&scene, &[pixel_camera(160, 120)]);
        let (culled, all) = (draw("lod.error=0"), draw("lod.error=0 cull.frustum=false"));
        assert_eq!(
            (&culled.hashes, culled.counters["visible_instances"][0]),
            (&all.hashes, 100),
            "{rig}"
        );
        assert!((36..=41).contains(&covered(&culled.images[&0])), "{rig}");
        let [drawn, total] = [&culled, &all].map(|lap| lap.counters["drawn_triangles"][0]);
        // 40% cover a pixel centre, and the bounds are conservative.
        assert!(drawn * 100 <= total * 65, "{rig}: {drawn} of {total}");
    }
}

#[test]
fn small_meshlets_give_the_same_image_in_batches_of_any_size() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut place_rock = |_| {
        at(
            vec3(random.f32() * 170.0 - 5.0, random.f32() * 130.0 - 5.0, random.f32()),
            0.5 + random.f32() * 12.0,
        )
    };
    let scene = Scene::default().with(rock(24), Material::default(), (0..200).map(&mut place_rock));
    let [single, hashes @ ..] = [32, 64, 77, 256].map(|threads| {
        let rig =
            Rig::new().set(&format!("lod.error=0 raster.path=compute raster.workgroup={threads}"));
        rig.lap(&scene, &[pixel_camera(160, 120)]).hashes
    });
    assert!(hashes.iter().all(|batched| *batched == single));
}
