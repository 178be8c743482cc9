//! Image formats, and MTL's maps.

use super::{assert_refused, gltf::Gltf, load_with, select, write_files};
use crate::scene::Scene;
use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::json;

const OBJ: &[u8] = b"mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// A square UASTC file of one colour, with every mip level.
pub fn encode_solid_ktx2(side: u32, color: [u8; 4]) -> Vec<u8> {
    const SOLID_MODE: u128 = 0x17;
    let block = (SOLID_MODE | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    let level_count = side.bit_width();
    let descriptor_offset = 80 + 24 * level_count;
    let mut words =
        vec![0, 1, side, side, 0, 0, 1, level_count, 0, descriptor_offset, 44, 0, 0, 0, 0, 0, 0];
    let data_offset = (descriptor_offset + 44).next_multiple_of(16);
    let mut data = Vec::new();
    for level in 0..level_count {
        let block_count = (side >> level).div_ceil(4).pow(2);
        words.extend([
            data_offset + data.len() as u32,
            0,
            16 * block_count,
            0,
            16 * block_count,
            0,
        ]);
        data.extend(block.repeat(block_count as usize));
    }
    // Colour model 166 is UASTC, with 4x4 blocks of 16 bytes.
    words.extend([
        44,
        0,
        40 << 16 | 2,
        2 << 16 | 1 << 8 | 166,
        0x0303,
        16,
        0,
        127 << 16,
        0,
        0,
        u32::MAX,
    ]);
    let mut bytes = [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice::<u32, u8>(&words)].concat();
    bytes.resize(data_offset as usize, 0);
    [bytes, data].concat()
}

fn encode_image(image: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn load_material(statements: &str, images: &[(&str, &[u8])]) -> Scene {
    let mtl = format!("newmtl m\n{statements}");
    load_with(&[&[("a.obj", OBJ), ("a.mtl", mtl.as_bytes())], images].concat()).unwrap().scene
}

#[test]
fn each_format_gives_the_same_texels() {
    let image =
        RgbaImage::from_fn(3, 2, |x, y| Rgba([80 * x as u8, 200 * y as u8, 7, 255 - x as u8]));
    for (name, format) in
        [("a.webp", ImageFormat::WebP), ("a.TGA", ImageFormat::Tga), ("a.bmp", ImageFormat::Bmp)]
    {
        let scene =
            load_material(&format!("map_Kd {name}"), &[(name, &encode_image(&image, format))]);
        assert!(scene.images == [image.clone()], "{name}");
        assert_eq!(scene.materials[0].base_color, glam::Vec4::ONE);
    }
}

#[test]
fn a_gltf_texture_extension_gives_the_image() {
    let expected = RgbaImage::from_pixel(8, 8, Rgba([220, 40, 30, 255]));
    let load = |extension: &str, bytes: &[u8]| {
        let mut gltf = Gltf::new();
        gltf.0["extensionsRequired"] = json!([extension]);
        gltf.0["materials"] = json!([{ "emissiveTexture": { "index": 0 } }]);
        gltf.0["textures"] = json!([{ "extensions": { extension: { "source": 0 } } }]);
        gltf.0["images"] = json!([{ "uri": "image" }]);
        gltf.primitive()["material"] = json!(0);
        load_with(&[("a.gltf", gltf.0.to_string().as_bytes()), ("image", bytes)])
    };
    let ktx2 = encode_solid_ktx2(8, expected[(0, 0)].0);
    let scene = load("KHR_texture_basisu", &ktx2).unwrap().scene;
    assert!(scene.images == [expected.clone()] && scene.ktx2_files[&0] == ktx2);
    let scene =
        load("EXT_texture_webp", &encode_image(&expected, ImageFormat::WebP)).unwrap().scene;
    assert!(scene.images == [expected] && scene.ktx2_files.is_empty());
    assert_refused(load("KHR_texture_basisu", &ktx2[..200]), &["`image`", "KTX2"]);
    assert_refused(load("EXT_texture_avif", b"\0\0\0 ftypavif"), &["`image`", "convert it"]);
}

#[test]
fn an_opacity_map_becomes_the_alpha_of_the_base_colour() {
    let encode_row = |texels: [[u8; 4]; 2]| {
        encode_image(&RgbaImage::from_raw(2, 1, texels.concat()).unwrap(), ImageFormat::Png)
    };
    let color = encode_image(&RgbaImage::from_pixel(1, 1, Rgba([9, 8, 7, 255])), ImageFormat::Png);
    let files = [
        ("color.png", &color[..]),
        ("grey.png", &encode_row([[0, 0, 0, 255], [255; 4]])),
        ("alpha.png", &encode_row([[255, 255, 255, 0], [0, 0, 0, 255]])),
        ("soft.png", &encode_row([[99, 99, 99, 255]; 2])),
    ];
    for (statements, expected, is_blended) in [
        ("map_d grey.png\nmap_Kd color.png", [9, 8, 7, 0, 9, 8, 7, 255], false),
        ("map_Kd color.png\nmap_d alpha.png", [9, 8, 7, 0, 9, 8, 7, 255], false),
        ("map_d grey.png", [255, 255, 255, 0, 255, 255, 255, 255], false),
        ("map_Kd grey.png\nmap_d grey.png", [0, 0, 0, 255, 255, 255, 255, 255], false),
        ("map_Kd color.png\nmap_d soft.png", [9, 8, 7, 99, 9, 8, 7, 99], true),
    ] {
        let Scene { images, materials, .. } = load_material(statements, &files);
        assert_eq!(images[0].as_raw()[..], expected, "{statements}");
        assert_eq!(
            (materials[0].blended, materials[0].alpha_cutoff.is_none()),
            (is_blended, is_blended)
        );
    }
}

#[test]
fn dissolve_and_emission_reach_the_material() {
    for (statements, alpha) in
        [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("d 1\nTr 0.5", 1.0), ("Tr 1", 1.0)]
    {
        let material = load_material(&format!("{statements}\nKe 2 0 0"), &[]).materials.remove(0);
        assert_eq!(
            (material.base_color.w, material.blended, material.emissive.x),
            (alpha, alpha < 1.0, 2.0)
        );
    }
}

#[test]
fn a_partial_load_lists_each_unreadable_texture() {
    let directory =
        write_files(&[("a.obj", OBJ), ("a.mtl", b"newmtl m\nmap_Kd a.png\nnorm b.png")]);
    let (loaded, errors) =
        select(directory.path().join("a.obj")).unwrap()[0].load_partial().unwrap();
    assert_eq!(
        errors,
        ["a.png", "b.png"].map(|name| format!("a.obj: the texture `{name}`: no such file"))
    );
    assert!(loaded.scene.images.is_empty() && loaded.scene.materials[0].normal_texture.is_none());
}
