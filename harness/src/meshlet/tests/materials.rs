//! Shading: colours, textures, masks and normals.

use super::rig::*;
use super::shapes::*;
use crate::scene::{Light, LightKind, Material, Mesh, Minification, Scene, TextureUse, Wrap};
use glam::{Affine2, Affine3, Vec2, Vec3, vec2, vec3};
use image::{Rgba, RgbaImage};

pub(super) const FIRST_IMAGE: TextureUse = TextureUse {
    image: 0,
    uv_set: 0,
    texture_from_uv: Affine2::IDENTITY,
    wrap: [Wrap::Repeat; 2],
    nearest: true,
    minification: Minification::LinearMipmapLinear,
};

pub fn screen() -> Mesh {
    wall(Vec2::ZERO, vec2(160.0, 120.0), 0.0)
}

pub fn painted(mesh: Mesh, image: RgbaImage, material: Material) -> Scene {
    Scene { images: vec![image], ..Scene::default() }.with_one(mesh, material)
}

pub fn textured(texture: TextureUse) -> Material {
    Material { base_color_texture: Some(texture), ..paint(1.0, 1.0, 1.0) }
}

pub fn picture(rig: &Rig, scene: &Scene) -> RgbaImage {
    rig.lap(scene, &[pixel_camera(160, 120)]).images.remove(&0).unwrap()
}

/// The brightest channel at a pixel.
fn hue(picture: &RgbaImage, x: u32, y: u32) -> char {
    let pixel = picture.get_pixel(x, y);
    ['r', 'g', 'b'][(0..3).max_by_key(|&channel| pixel[channel]).unwrap()]
}

#[test]
fn textures_wrap_transform_and_keep_their_first_row_on_top() {
    let stripes = RgbaImage::from_fn(2, 2, |x, y| {
        Rgba(if y == 1 { [0, 0, 255, 255] } else { [255 * (1 - x) as u8, 255 * x as u8, 0, 255] })
    });
    let mut mesh = screen();
    mesh.uvs.swap(0, 1);
    for (wrap, expected) in [(Wrap::Repeat, "rgrg"), (Wrap::Clamp, "rggg"), (Wrap::Mirror, "rggr")]
    {
        let texture = TextureUse {
            uv_set: 1,
            texture_from_uv: Affine2::from_scale(vec2(2.0, 1.0)),
            wrap: [wrap; 2],
            ..FIRST_IMAGE
        };
        for rig in Rig::all_paths() {
            let picture = picture(&rig, &painted(mesh.clone(), stripes.clone(), textured(texture)));
            assert_eq!(
                String::from_iter([20, 60, 100, 140].map(|x| hue(&picture, x, 10))),
                expected,
                "{rig}"
            );
            assert_eq!(hue(&picture, 20, 110), 'b', "{rig}");
        }
    }
}

#[test]
fn a_minified_checker_averages_in_linear_light() {
    let checker = RgbaImage::from_fn(64, 64, |x, y| {
        Rgba(if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] })
    });
    let texture =
        TextureUse { texture_from_uv: Affine2::from_scale(Vec2::splat(17.3)), ..FIRST_IMAGE };
    let grey = picture(&Rig::new(), &Scene::default().with_one(screen(), paint(0.5, 0.5, 0.5)));
    for rig in Rig::all_paths() {
        let blurred = picture(&rig, &painted(screen(), checker.clone(), textured(texture)));
        assert!(blurred.pixels().zip(grey.pixels()).all(|(a, b)| near(a.0, b.0, 7)), "{rig}");
    }
}

#[test]
fn rebuilt_coordinates_and_derivatives_match_the_hardwares_on_a_receding_floor() {
    let waves = RgbaImage::from_fn(48, 32, |x, y| {
        Rgba([(x * 5) as u8, (y * 8) as u8, (x % 8 * 30) as u8, 255])
    });
    let floor = sheet(1, |uv| vec3(uv.x * 40.0 - 20.0, 0.0, 5.0 - uv.y * 40.0));
    let texture = TextureUse {
        texture_from_uv: Affine2::from_scale(Vec2::splat(6.0)),
        nearest: false,
        wrap: [Wrap::Mirror; 2],
        ..FIRST_IMAGE
    };
    let (scene, camera) =
        (painted(floor, waves, textured(texture)), look(Vec3::Y * 2.0, Vec3::NEG_Z * 3.0));
    let [rebuilt, forward] = ["compute", "direct"].map(|path| {
        Rig::new()
            .set(&format!("raster.path={path} texture.anisotropy=1"))
            .view(&scene, camera, "shaded")
    });
    // The hardware shares one derivative among four pixels, which shows only towards the horizon.
    let [near_rebuilt, near_forward] = [&rebuilt, &forward]
        .map(|picture| image::imageops::crop_imm(picture, 0, 30, 160, 90).to_image());
    assert_eq!((differing(&near_rebuilt, &near_forward), covered(&near_rebuilt)), (0, 160 * 90));
    assert!(differing(&rebuilt, &forward) < 600);
}

#[test]
fn a_masked_surface_shows_and_hides_what_is_behind_it() {
    let fence = RgbaImage::from_fn(2, 1, |x, _| Rgba([255, 0, 0, 100 + 60 * x as u8]));
    let material = Material { alpha_cutoff: Some(0.5), ..textured(FIRST_IMAGE) };
    for cells in [1, 60] {
        let mesh = sheet(cells, |uv| (uv * vec2(160.0, 120.0)).extend(0.0));
        let balls = [40.0, 120.0].map(|x| at(vec3(x, 60.0, -50.0), 10.0));
        let scene = painted(mesh, fence.clone(), material.clone()).with(
            ball(16),
            paint(0.0, 1.0, 0.0),
            balls,
        );
        for rig in Rig::all_paths() {
            let picture =
                &rig.clone().set("lod.error=0").lap(&scene, &[pixel_camera(160, 120); 2]).images
                    [&1];
            assert_eq!([hue(picture, 40, 60), hue(picture, 120, 60)], ['g', 'r'], "{rig}");
            assert!(
                is_backdrop(picture.get_pixel(79, 5)) && !is_backdrop(picture.get_pixel(80, 5)),
                "{rig}"
            );
        }
    }
}

#[test]
fn a_normal_maps_red_leans_along_u_and_its_green_up_the_image() {
    let leaning = RgbaImage::from_pixel(1, 1, Rgba([189, 173, 230, 255]));
    let material = Material { normal_texture: Some(FIRST_IMAGE), ..Material::default() };
    let mut flipped = screen();
    flipped.uvs[0].iter_mut().for_each(|uv| uv.x = -uv.x);
    for rig in Rig::all_paths() {
        for (mesh, red) in [(screen(), 189), (flipped.clone(), 66)] {
            let normals = rig.view(
                &painted(mesh, leaning.clone(), material.clone()),
                pixel_camera(160, 120),
                "normal",
            );
            assert!(
                near(normals.get_pixel(50, 50).0, [red, 173, 230, 255], 2),
                "{rig}: {:?}",
                normals.get_pixel(50, 50)
            );
        }
    }
}

#[test]
fn vertex_tangents_orient_a_normal_map_on_mirrored_and_back_faces() {
    let leaning = RgbaImage::from_pixel(1, 1, Rgba([189, 173, 230, 255]));
    let material =
        Material { normal_texture: Some(FIRST_IMAGE), two_sided: true, ..Material::default() };
    let square = wall(-Vec2::ONE, Vec2::ONE, 0.0);
    let (front, back) = (Vec3::Z * 2.0, Vec3::NEG_Z * 2.0);
    // The tangent is +Y, across the texture's own U, so the bitangent is -X times the sign.
    for (sign, scale_x, eye, expected) in [
        (1.0, 1.0, front, [82, 189, 230, 255]),
        (-1.0, 1.0, front, [173, 189, 230, 255]),
        (1.0, -1.0, front, [173, 189, 230, 255]),
        (1.0, 1.0, back, [173, 66, 25, 255]),
    ] {
        let mesh = Mesh {
            normals: vec![Vec3::Z; 4],
            tangents: vec![Vec3::Y.extend(sign); 4],
            ..square.clone()
        };
        let scene = Scene { images: vec![leaning.clone()], ..Scene::default() };
        let scene =
            scene.with(mesh, material.clone(), [Affine3::from_scale(vec3(scale_x, 1.0, 1.0))]);
        for rig in [Rig::new(), Rig::new().set("raster.path=direct")] {
            let actual = rig.view(&scene, look(eye, Vec3::ZERO), "normal")[(70, 60)].0;
            assert!(near(actual, expected, 2), "{rig}: {actual:?} is not {expected:?}");
        }
    }
}

#[test]
fn vertex_colours_and_the_metallic_roughness_texture_act_as_their_factors_do() {
    let mut mesh = screen();
    mesh.colors = vec![[255, 188, 0, 255]; 4];
    let image = RgbaImage::from_pixel(1, 1, Rgba([0, 102, 204, 255]));
    let mapped = Material {
        metallic: 1.0,
        roughness: 1.0,
        metallic_roughness_texture: Some(FIRST_IMAGE),
        ..paint(1.0, 1.0, 1.0)
    };
    let plain = Scene::default()
        .with_one(screen(), Material { metallic: 0.8, roughness: 0.4, ..paint(1.0, 0.503, 0.0) });
    for rig in Rig::all_paths() {
        assert_eq!(
            differing(
                &picture(&rig, &painted(mesh.clone(), image.clone(), mapped.clone())),
                &picture(&rig, &plain)
            ),
            0,
            "{rig}"
        );
    }
}

#[test]
fn smooth_and_flat_normals_stay_perpendicular_under_uneven_scale() {
    let flat = sheet(1, |uv| vec3(uv.x - 0.5, uv.y - 0.5, 0.5 - uv.x));
    let smooth = Mesh {
        normals: [vec3(1.0, 0.0, 1.001).normalize(), vec3(1.0, 0.0, 1.0).normalize()].repeat(2),
        ..flat.clone()
    };
    for (mesh, rig) in [flat, smooth]
        .iter()
        .flat_map(|mesh| Rig::all_paths().into_iter().map(move |rig| (mesh, rig)))
    {
        let scene = Scene::default().with(
            mesh.clone(),
            Material::default(),
            [Affine3::from_scale(vec3(4.0, 1.0, 3.0))],
        );
        let normals = rig.view(&scene, look(Vec3::Z * 4.0, Vec3::ZERO), "normal");
        // The plane's normal is (3, 0, 4) / 5.
        assert!(
            near(normals.get_pixel(80, 60).0, [204, 128, 230, 255], 1),
            "{rig}: {:?}",
            normals.get_pixel(80, 60)
        );
        assert_eq!(normals.get_pixel(0, 0).0, [0, 0, 0, 255], "{rig}");
    }
}

fn assert_center_color(scene: &Scene, expected: [u8; 3]) {
    for rig in [Rig::new(), Rig::new().set("raster.path=direct")] {
        let actual = picture(&rig, scene)[(80, 60)].0;
        assert!(near(actual, [expected[0], expected[1], expected[2], 255], 2), "{rig}: {actual:?}");
    }
}

#[test]
fn unlit_and_emissive_surfaces_show_their_textures_whatever_the_light() {
    let image = RgbaImage::from_pixel(1, 1, Rgba([230, 120, 30, 255]));
    let unlit = Material { unlit: true, metallic: 1.0, ..textured(FIRST_IMAGE) };
    let emissive = Material {
        emissive: Vec3::ONE,
        emissive_texture: Some(FIRST_IMAGE),
        metallic: 1.0,
        ..paint(0.0, 0.0, 0.0)
    };
    for material in [unlit, emissive] {
        assert_center_color(&painted(screen(), image.clone(), material), [230, 120, 30]);
    }
}

#[test]
fn a_specular_glossiness_metal_matches_its_metallic_roughness_equivalent() {
    let sphere =
        |scene: Scene, material| scene.with(ball(16), material, [at(vec3(80.0, 60.0, 0.0), 50.0)]);
    let glossy = Material {
        specular_glossiness: true,
        specular: Vec3::ONE,
        specular_texture: Some(FIRST_IMAGE),
        roughness: 0.0,
        ..paint(0.0, 0.0, 0.0)
    };
    let images = vec![RgbaImage::from_pixel(1, 1, Rgba([255, 188, 0, 102]))];
    let actual = picture(&Rig::new(), &sphere(Scene { images, ..Scene::default() }, glossy));
    let metal = Material { metallic: 1.0, roughness: 0.6, ..paint(1.0, 0.503, 0.0) };
    assert_eq!(differing(&actual, &picture(&Rig::new(), &sphere(Scene::default(), metal))), 0);
}

#[test]
fn occlusion_darkens_and_sheen_and_clearcoat_reflect_from_a_black_surface() {
    let compute_brightness = |material| {
        let scene = Scene { images: vec![RgbaImage::new(1, 1)], ..Scene::default() };
        let scene = scene.with(ball(16), material, [at(vec3(80.0, 60.0, 0.0), 50.0)]);
        picture(&Rig::new(), &scene).pixels().map(|pixel| u32::from(pixel[1])).sum::<u32>()
    };
    let (grey, black) =
        (Material::default(), Material { specular_weight: 0.0, ..paint(0.0, 0.0, 0.0) });
    let occluded = Material { occlusion_texture: Some(FIRST_IMAGE), ..grey.clone() };
    assert!(compute_brightness(occluded) < compute_brightness(grey) - 100_000);
    let sheen = Material { sheen: Vec3::ONE, sheen_roughness: 0.5, ..black.clone() };
    let coated = Material { clearcoat: 1.0, clearcoat_roughness: 0.3, ..black.clone() };
    let minimum = compute_brightness(black) + 50_000;
    assert!(compute_brightness(sheen) > minimum && compute_brightness(coated) > minimum);
}

#[test]
fn a_quarter_wave_film_cancels_the_reflection_of_its_wavelength() {
    // A film of index sqrt(9) on a base of index 9, which reflects 64%.
    let measure = |thickness: f32| {
        let film = Material {
            iridescence: 1.0,
            iridescence_ior: 3.0,
            iridescence_thickness: Vec2::splat(thickness),
            metallic: 1.0,
            roughness: 0.0,
            ..paint(0.64, 0.64, 0.64)
        };
        picture(&Rig::new(), &Scene::default().with_one(screen(), film))[(80, 60)].0
    };
    let (bare, coated) = (measure(0.0), measure(540.0 / 4.0 / 3.0));
    assert!(
        bare[1] > 90 && coated[1] < 20 && coated[1] < coated[0].min(coated[2]),
        "{bare:?} {coated:?}"
    );
}

#[test]
fn diffuse_transmission_shows_the_sun_from_behind() {
    let measure = |diffuse_transmission| {
        let leaf = Material { diffuse_transmission, two_sided: true, ..paint(1.0, 1.0, 1.0) };
        Rig::new().view(
            &Scene::default().with_one(screen(), leaf),
            look(vec3(80.0, 60.0, -9.0), vec3(80.0, 60.0, 0.0)),
            "shaded",
        )[(80, 60)][0]
    };
    assert!(measure(1.0) > measure(0.0) + 40);
}

#[test]
fn anisotropy_stretches_the_highlight_along_its_direction() {
    // Seen from +Z, the sun's half vector leans more towards +Y than towards +X.
    let [along_x, along_y, isotropic] = [Vec2::X, Vec2::Y, Vec2::ZERO].map(|anisotropy| {
        let metal = Material { anisotropy, metallic: 1.0, roughness: 0.6, ..paint(1.0, 1.0, 1.0) };
        picture(&Rig::new(), &Scene::default().with_one(screen(), metal))[(80, 60)][0]
    });
    assert!(along_y.min(isotropic) > along_x + 10, "{along_x} {along_y} {isotropic}");
}

#[test]
fn punctual_lights_fall_off_with_distance_cone_and_range() {
    let point = Light {
        kind: LightKind::Point,
        intensity: Vec3::X * 400.0,
        position: vec3(80.5, 59.5, 20.0),
        direction: Vec3::NEG_Z,
        range: f32::INFINITY,
        object: 0,
    };
    let spot = Light { kind: LightKind::Spot { inner_angle: 0.1, outer_angle: 0.3 }, ..point };
    let sun = Light { kind: LightKind::Directional, intensity: Vec3::X, ..point };
    let scene = Scene::default()
        .with_one(screen(), Material { specular_weight: 0.0, ..paint(0.5, 0.5, 0.5) });
    let measure_red = |lights: &[Light]| {
        let image = picture(&Rig::new(), &Scene { lights: lights.to_vec(), ..scene.clone() });
        [80, 100].map(|x| ((f32::from(image[(x, 60)][0]) / 255.0 + 0.055) / 1.055).powf(2.4))
    };
    let base = measure_red(&[]);
    // 20 units aside, the distance squared doubles and the cosine is that of 45 degrees.
    for (light, irradiances) in [
        (point, [1.0, 0.354]),
        (spot, [1.0, 0.0]),
        (sun, [1.0, 1.0]),
        (Light { range: 25.0, ..point }, [0.59, 0.0]),
    ] {
        for ((actual, base), expected) in
            measure_red(&[light]).into_iter().zip(base).zip(irradiances)
        {
            let irradiance = (actual - base) * std::f32::consts::PI / 0.5;
            assert!((irradiance - expected).abs() < 0.04, "{light:?}: {irradiance}");
        }
    }
}
