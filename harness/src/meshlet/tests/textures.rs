//! Mip levels, filters, the texture paths and material binning.

use super::materials::{FIRST_IMAGE, painted, picture, screen, textured};
use super::rig::*;
use super::shapes::*;
use crate::scene::{Material, Minification, Scene, TextureUse, Wrap};
use glam::{Affine2, Vec2, vec2};
use image::{Rgba, RgbaImage};

#[test]
fn a_minified_mask_keeps_its_coverage_and_its_colour() {
    let net = RgbaImage::from_fn(128, 128, |x, y| {
        Rgba(if x % 16 < 3 || y % 16 < 3 { [40, 220, 40, 255] } else { [0; 4] })
    });
    for (repeat_count, cutoff) in [(1.0, 0.5), (5.3, 0.5), (21.0, 0.9), (333.0, 0.1)] {
        let texture = TextureUse {
            texture_from_uv: Affine2::from_scale(Vec2::splat(repeat_count)),
            nearest: false,
            ..FIRST_IMAGE
        };
        let material = Material { unlit: true, alpha_cutoff: Some(cutoff), ..textured(texture) };
        let image = picture(&Rig::new(), &painted(screen(), net.clone(), material));
        let ratio = covered(&image) as f32 / (160.0 * 120.0) / (1.0 - (13.0_f32 / 16.0).powi(2));
        assert!((0.85..1.15).contains(&ratio), "{repeat_count} repeats: {ratio}");
        assert!(
            image.pixels().all(|pixel| is_backdrop(pixel) || near(pixel.0, [40, 220, 40, 255], 2))
        );
    }
}

#[test]
fn a_minification_filter_without_mipmaps_reads_the_full_image() {
    let stripes = RgbaImage::from_fn(64, 64, |x, _| Rgba([255 * (x % 2) as u8, 0, 0, 255]));
    let count_colors = |minification| {
        let texture_from_uv = Affine2::from_scale(Vec2::splat(17.3));
        let texture = TextureUse { texture_from_uv, minification, ..FIRST_IMAGE };
        let image = picture(
            &Rig::new(),
            &painted(screen(), stripes.clone(), Material { unlit: true, ..textured(texture) }),
        );
        std::collections::BTreeSet::from_iter(image.pixels().map(|pixel| pixel[0])).len()
    };
    assert_eq!(
        [Minification::Nearest, Minification::LinearMipmapNearest].map(count_colors),
        [2, 1]
    );
    assert!(count_colors(Minification::Linear) > 10);
}

/// Stripes of different materials, whose images have several sizes.
fn build_tiles() -> Scene {
    let create_image = |i: u32| {
        RgbaImage::from_fn(4 << (i % 3), 8, |x, y| {
            Rgba([(20 * i) as u8, (x * 8) as u8, (y * 16) as u8, 255])
        })
    };
    let images = (0..12).map(create_image).collect();
    (0..12).fold(Scene { images, ..Scene::default() }, |scene, image| {
        let texture = TextureUse {
            wrap: [Wrap::Mirror; 2],
            nearest: image % 2 == 0,
            ..TextureUse::of(image)
        };
        let left = image as f32 * 13.0;
        scene.with_one(wall(vec2(left, 0.0), vec2(left + 13.0, 120.0), 0.0), textured(texture))
    })
}

#[test]
fn subgroup_binning_draws_the_same_image() {
    // Lavapipe 26's anisotropic filter varies with the neighbouring lanes where materials meet.
    let [plain, binned] = ["none", "subgroup"].map(|value| {
        picture(
            &Rig::new().set(&format!("shade.binning={value} texture.anisotropy=1")),
            &build_tiles(),
        )
    });
    assert_eq!((differing(&plain, &binned), covered(&binned)), (0, 156 * 120));
}

#[test]
#[ignore = "needs an adapter with bindless textures, such as lavapipe 26"]
fn bindless_textures_match_the_buffer_path_and_stay_block_compressed() {
    let mut scene = build_tiles();
    let bindless = Rig::new().set("texture.path=bindless texture.anisotropy=1");
    let expected = picture(&Rig::new().set("texture.path=buffer"), &scene);
    for path in ["compute", "direct"] {
        assert_eq!(
            differing(
                &picture(&bindless.clone().set(&format!("raster.path={path}")), &scene),
                &expected
            ),
            0,
            "{path}"
        );
    }

    let get_scene_bytes = |scene: &Scene| {
        let figures = bindless.open(scene).unwrap().describe().figures;
        figures.iter().find(|figure| figure.metric.name == "scene_bytes").unwrap().value
    };
    scene.images[0] = RgbaImage::from_pixel(64, 64, Rgba([200, 90, 30, 255]));
    let (expected, uncompressed_bytes) = (picture(&bindless, &scene), get_scene_bytes(&scene));
    scene.ktx2_files.insert(0, crate::scene::encode_solid_ktx2(64, [200, 90, 30, 255]));
    assert_eq!(differing(&picture(&bindless, &scene), &expected), 0);
    assert!(uncompressed_bytes - get_scene_bytes(&scene) > 16_000.0);
}
