//! glTF's materials and their textures.

use super::{
    document::Document,
    json::{self, Root, TextureInfo, item},
};
use crate::scene::{
    asset::{EncodedImage, ImageSource, Notes},
    error::Parsed,
    formats::images,
    model::{Material, Minification, TextureUse, Wrap},
};
use glam::{Affine2, Vec2, Vec3, Vec4};

/// Keeps products of unbounded factors finite.
const MAX_FACTOR: f32 = 1e6;

/// Material `index`, or glTF's default one. Its textures' image indices are still the file's.
pub fn read_material(root: &Root, index: Option<usize>, notes: &mut Notes) -> Parsed<Material> {
    let default = json::Material::default();
    let json = index.map_or(Ok(&default), |index| item(&root.materials, index, "material"))?;
    let (pbr, extensions) = (&json.pbr_metallic_roughness, &json.extensions);
    let json::MaterialExtensions { specular, transmission, volume, clearcoat, sheen, .. } =
        extensions;
    let ignored_textures = [
        &clearcoat.clearcoat_roughness_texture,
        &clearcoat.clearcoat_normal_texture,
        &sheen.sheen_roughness_texture,
    ];
    if ignored_textures.iter().any(|texture| texture.is_some()) {
        notes.add("the roughness and normal textures of clearcoat and sheen are not drawn");
    }
    let is_rough = pbr.roughness_factor.is_none_or(|roughness| roughness > 0.1);
    if transmission.transmission_factor > 0.0 && (volume.thickness_factor > 0.0 || is_rough) {
        notes.add("transmission is drawn thin: it neither refracts nor blurs");
    }

    let mut read_texture = |info: &Option<TextureInfo>| {
        info.as_ref().map_or(Ok(None), |info| texture(root, info, notes))
    };
    let saturate = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let read_rgba = |factor: Option<[f32; 4]>| {
        factor.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE)
    };
    let read_rgb = |factor: Option<[f32; 3]>, max: f32| {
        factor.map_or(Vec3::ONE, Vec3::from).clamp(Vec3::ZERO, Vec3::splat(max))
    };
    let mut material = Material {
        two_sided: json.double_sided,
        alpha_cutoff: (json.alpha_mode == "MASK")
            .then(|| json.alpha_cutoff.unwrap_or(0.5).clamp(0.0, 2.0)),
        blended: json.alpha_mode == "BLEND",
        unlit: extensions.unlit.is_some(),
        ..Material::default()
    };
    if let Some(glossy) = &extensions.glossy {
        material.specular_glossiness = true;
        material.base_color = read_rgba(glossy.diffuse_factor);
        material.base_color_texture = read_texture(&glossy.diffuse_texture)?;
        material.roughness = 1.0 - saturate(glossy.glossiness_factor);
        material.specular = read_rgb(glossy.specular_factor, 1.0);
        material.specular_texture = read_texture(&glossy.specular_glossiness_texture)?;
    } else {
        material.base_color = read_rgba(pbr.base_color_factor);
        material.base_color_texture = read_texture(&pbr.base_color_texture)?;
        material.metallic = saturate(pbr.metallic_factor);
        material.roughness = saturate(pbr.roughness_factor);
        material.metallic_roughness_texture = read_texture(&pbr.metallic_roughness_texture)?;
        if let Some(ior) = extensions.refraction.ior.map(|ior| ior.clamp(0.0, MAX_FACTOR)) {
            material.specular = Vec3::splat(((ior - 1.0) / (ior + 1.0)).powi(2));
        }
        material.specular *= read_rgb(specular.specular_color_factor, MAX_FACTOR);
        material.specular_texture = read_texture(&specular.specular_color_texture)?;
        material.specular_weight = saturate(specular.specular_factor);
        material.specular_weight_texture = read_texture(&specular.specular_texture)?;
    }
    if material.unlit {
        return Ok(material);
    }

    material.normal_texture = read_texture(&json.normal_texture)?;
    let normal_scale = json.normal_texture.as_ref().and_then(|info| info.scale);
    material.normal_scale = normal_scale.unwrap_or(1.0).clamp(-MAX_FACTOR, MAX_FACTOR);
    material.occlusion_texture = read_texture(&json.occlusion_texture)?;
    material.occlusion_strength =
        saturate(json.occlusion_texture.as_ref().and_then(|info| info.strength));
    let emissive_strength =
        extensions.emission.emissive_strength.unwrap_or(1.0).clamp(0.0, MAX_FACTOR);
    material.emissive = read_rgb(Some(json.emissive_factor), MAX_FACTOR) * emissive_strength;
    material.emissive_texture = read_texture(&json.emissive_texture)?;
    material.transmission = saturate(Some(transmission.transmission_factor));
    material.transmission_texture = read_texture(&transmission.transmission_texture)?;
    if let Some(distance) = volume.attenuation_distance.filter(|&distance| distance > 0.0) {
        // Beer's law, over the volume's stated thickness.
        let depth = volume.thickness_factor.clamp(0.0, MAX_FACTOR) / distance;
        material.transmission_color =
            read_rgb(volume.attenuation_color, 1.0).map(|c| libm::powf(c, depth));
        material.thickness_texture = read_texture(&volume.thickness_texture)?;
    }
    material.clearcoat = saturate(Some(clearcoat.clearcoat_factor));
    material.clearcoat_texture = read_texture(&clearcoat.clearcoat_texture)?;
    material.clearcoat_roughness = saturate(Some(clearcoat.clearcoat_roughness_factor));
    material.sheen = read_rgb(Some(sheen.sheen_color_factor), 1.0);
    material.sheen_texture = read_texture(&sheen.sheen_color_texture)?;
    material.sheen_roughness = saturate(Some(sheen.sheen_roughness_factor));

    let film = &extensions.iridescence;
    material.iridescence = saturate(Some(film.iridescence_factor));
    material.iridescence_texture = read_texture(&film.iridescence_texture)?;
    material.iridescence_ior =
        film.iridescence_ior.unwrap_or(material.iridescence_ior).clamp(1.0, MAX_FACTOR);
    let thickness = Vec2::new(
        film.iridescence_thickness_minimum.unwrap_or(material.iridescence_thickness.x),
        film.iridescence_thickness_maximum.unwrap_or(material.iridescence_thickness.y),
    );
    material.iridescence_thickness = thickness.clamp(Vec2::ZERO, Vec2::splat(MAX_FACTOR));
    material.iridescence_thickness_texture = read_texture(&film.iridescence_thickness_texture)?;

    let translucency = &extensions.diffuse_transmission;
    material.diffuse_transmission = saturate(Some(translucency.diffuse_transmission_factor));
    material.diffuse_transmission_texture =
        read_texture(&translucency.diffuse_transmission_texture)?;
    material.diffuse_transmission_color =
        read_rgb(translucency.diffuse_transmission_color_factor, 1.0);
    material.diffuse_transmission_color_texture =
        read_texture(&translucency.diffuse_transmission_color_texture)?;

    let anisotropy = &extensions.anisotropy;
    let direction = Vec2::from_angle(anisotropy.anisotropy_rotation.clamp(-MAX_FACTOR, MAX_FACTOR));
    material.anisotropy = direction * saturate(Some(anisotropy.anisotropy_strength));
    material.anisotropy_texture = read_texture(&anisotropy.anisotropy_texture)?;
    Ok(material)
}

fn texture(root: &Root, info: &TextureInfo, notes: &mut Notes) -> Parsed<Option<TextureUse>> {
    let texture = item(&root.textures, info.index, "texture")?;
    let transform = &info.extensions.transform;
    let uv_set = transform.tex_coord.unwrap_or(info.tex_coord);
    let json::TextureExtensions { ktx2, webp, avif, dds } = &texture.extensions;
    // The last two have no decoder, and give its error.
    let Some(image) = ktx2.source.or(webp.source).or(texture.source).or(avif.source).or(dds.source)
    else {
        notes.add("textures that name no image are not drawn");
        return Ok(None);
    };
    if uv_set > 1 {
        notes.add("textures on a third set of coordinates are not drawn");
        return Ok(None);
    }
    item(&root.images, image, "image")?;
    let plain = json::Sampler::default();
    let sampler =
        texture.sampler.map_or(Ok(&plain), |index| item(&root.samplers, index, "sampler"))?;
    let wrap = [sampler.wrap_s, sampler.wrap_t].map(|code| match code {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    // The angle is counter-clockwise in a picture whose `v` runs down.
    let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
    let texture_from_uv =
        Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
    if !texture_from_uv.is_finite() {
        return Err("a texture transform is not finite".to_owned());
    }
    Ok(Some(TextureUse {
        image: image as u32,
        uv_set,
        texture_from_uv,
        wrap,
        nearest: sampler.mag_filter == 9728,
        minification: match sampler.min_filter {
            9728 => Minification::Nearest,
            9729 => Minification::Linear,
            9984 => Minification::NearestMipmapNearest,
            9985 => Minification::LinearMipmapNearest,
            9986 => Minification::NearestMipmapLinear,
            _ => Minification::LinearMipmapLinear,
        },
    }))
}

pub fn locate_image(document: &Document, index: u32) -> EncodedImage {
    let json::Image { uri, buffer_view } = &document.root.images[index as usize];
    let name =
        uri.clone().filter(|uri| !uri.starts_with("data:")).unwrap_or(format!("image {index}"));
    let source = match (buffer_view, uri) {
        (Some(view), _) => {
            document.view(*view).map(|(bytes, _)| ImageSource::Embedded(bytes.into()))
        }
        (None, Some(uri)) if uri.starts_with("data:") => {
            document.fetch(uri).map(ImageSource::Embedded)
        }
        (None, Some(uri)) => document.locate_file(uri).map(ImageSource::File),
        (None, None) => Err("it has no data".to_owned()),
    };
    images::label_source(&name, source)
}
