//! Materials and lights as the shaders read them.

use super::heap::HeapPlan;
use super::memory::Memory;
use super::mipmaps::AlphaUse;
use super::texture_arrays::TextureArrays;
use super::textures::{GpuTexture, Texture, Textures};
use crate::error::Result;
use crate::meshlet::options::Options;
use crate::scene::{Light, LightKind, Material, Minification, Scene};
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

type Predicate = fn(&Material) -> bool;

/// Each `FEATURE_` bit, from the lowest, and whether a material needs it.
pub const FEATURES: [(&str, Predicate); 14] = [
    ("BLENDED", |material| material.blended),
    ("UNLIT", |material| material.unlit),
    ("EMISSIVE", |material| material.emissive != Vec3::ZERO),
    ("OCCLUSION", |material| material.occlusion_texture.is_some()),
    ("SPECULAR", |material| {
        let textures = material.specular_texture.or(material.specular_weight_texture);
        let factors = material.specular.extend(material.specular_weight);
        material.specular_glossiness
            || textures.is_some()
            || factors != Vec3::splat(0.04).extend(1.0)
    }),
    ("GLOSSINESS", |material| material.specular_glossiness),
    ("TRANSMISSION", |material| material.transmission > 0.0),
    ("CLEARCOAT", |material| material.clearcoat > 0.0),
    ("SHEEN", |material| material.sheen != Vec3::ZERO),
    ("IRIDESCENCE", |material| material.iridescence > 0.0),
    ("DIFFUSE_TRANSMISSION", |material| material.diffuse_transmission > 0.0),
    ("ANISOTROPY", |material| material.anisotropy != Vec2::ZERO),
    ("SECOND_UV", |material| {
        material.list_textures().iter().flatten().any(|texture| texture.uv_set == 1)
    }),
    ("NEAREST", |material| {
        let mut textures = material.list_textures().into_iter().flatten();
        textures.any(|texture| texture.nearest || texture.minification != Minification::default())
    }),
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuMaterial {
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub alpha_cutoff: f32,
    pub base_color_texture: GpuTexture,
    pub metallic_roughness_texture: GpuTexture,
    pub normal_texture: GpuTexture,
    pub emissive: Vec3,
    pub features: u32,
    pub specular: Vec3,
    pub specular_weight: f32,
    pub transmission_color: Vec3,
    pub transmission: f32,
    pub sheen: Vec3,
    pub sheen_roughness: f32,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub occlusion_strength: f32,
    pub iridescence: f32,
    pub diffuse_transmission_color: Vec3,
    pub diffuse_transmission: f32,
    pub anisotropy: Vec2,
    pub iridescence_thickness: Vec2,
    pub iridescence_ior: f32,
    padding: [u32; 3],
    pub emissive_texture: GpuTexture,
    pub occlusion_texture: GpuTexture,
    pub specular_texture: GpuTexture,
    pub specular_weight_texture: GpuTexture,
    pub transmission_texture: GpuTexture,
    pub clearcoat_texture: GpuTexture,
    pub sheen_texture: GpuTexture,
    pub thickness_texture: GpuTexture,
    pub iridescence_texture: GpuTexture,
    pub iridescence_thickness_texture: GpuTexture,
    pub diffuse_transmission_texture: GpuTexture,
    pub diffuse_transmission_color_texture: GpuTexture,
    pub anisotropy_texture: GpuTexture,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuLight {
    pub position: Vec3,
    pub inverse_range: f32,
    pub direction: Vec3,
    pub cone_scale: f32,
    pub intensity: Vec3,
    pub cone_offset: f32,
    pub is_directional: u32,
    padding: [u32; 3],
}

/// What shading reads beside the geometry.
pub struct Materials {
    /// Under their names in WGSL.
    pub buffers: [(&'static str, wgpu::Buffer); 2],
    /// Present on the bindless path, if there is any texture.
    pub texture_arrays: Option<TextureArrays>,
    /// The [`FEATURES`] that any material needs.
    pub features: u32,
    pub has_lights: bool,
    pub has_tangents: bool,
}

impl Materials {
    /// The images that the shaders filter themselves go into `words`.
    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &Scene,
        options: &Options,
        words: &mut HeapPlan<'_, u32>,
    ) -> Result<Self> {
        let used = Vec::from_iter(scene.materials.iter().flat_map(list_textures).flatten());
        let textures = Textures::upload(memory, scene, &used, options, words)?;
        let materials = Vec::from_iter(
            scene.materials.iter().map(|material| pack_material(material, &textures)),
        );
        let lights = Vec::from_iter(scene.lights.iter().map(pack_light));
        let usage = wgpu::BufferUsages::STORAGE;
        // A binding holds at least one element.
        let records = if materials.is_empty() { &[GpuMaterial::zeroed()] } else { &materials[..] };
        Ok(Self {
            buffers: [
                ("materials", memory.upload("materials", records, usage)?),
                ("lights", memory.upload("lights", &lights, usage)?),
            ],
            texture_arrays: textures.arrays,
            features: materials.iter().fold(0, |features, material| features | material.features),
            has_tangents: scene.meshes.iter().any(|mesh| !mesh.tangents.is_empty()),
            has_lights: !lights.is_empty(),
        })
    }
}

/// A material's textures, in the order of [`GpuMaterial`]'s.
fn list_textures(material: &Material) -> [Option<Texture>; Material::TEXTURE_COUNT] {
    let opacity = match material.alpha_cutoff {
        Some(cutoff) => AlphaUse::Mask((cutoff / material.base_color.w * 255.0).ceil() as u8),
        None if material.blended => AlphaUse::Blend,
        None => AlphaUse::Data,
    };
    let describe = |usage: Option<_>, is_srgb, alpha_use| {
        usage.map(|usage| Texture { usage, is_srgb, alpha_use })
    };
    let as_color = |usage| describe(usage, true, AlphaUse::Data);
    let as_data = |usage| describe(usage, false, AlphaUse::Data);
    [
        describe(material.base_color_texture, true, opacity),
        as_data(material.metallic_roughness_texture),
        as_data(material.normal_texture),
        as_color(material.emissive_texture),
        as_data(material.occlusion_texture),
        as_color(material.specular_texture),
        as_data(material.specular_weight_texture),
        as_data(material.transmission_texture),
        as_data(material.clearcoat_texture),
        as_color(material.sheen_texture),
        as_data(material.thickness_texture),
        as_data(material.iridescence_texture),
        as_data(material.iridescence_thickness_texture),
        as_data(material.diffuse_transmission_texture),
        as_color(material.diffuse_transmission_color_texture),
        as_data(material.anisotropy_texture),
    ]
}

fn pack_material(material: &Material, textures: &Textures) -> GpuMaterial {
    let [
        base_color_texture,
        metallic_roughness_texture,
        normal_texture,
        emissive_texture,
        occlusion_texture,
        specular_texture,
        specular_weight_texture,
        transmission_texture,
        clearcoat_texture,
        sheen_texture,
        thickness_texture,
        iridescence_texture,
        iridescence_thickness_texture,
        diffuse_transmission_texture,
        diffuse_transmission_color_texture,
        anisotropy_texture,
    ] = list_textures(material).map(|texture| textures.pack(texture));
    GpuMaterial {
        base_color: material.base_color,
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        alpha_cutoff: material.alpha_cutoff.unwrap_or(0.0),
        base_color_texture,
        metallic_roughness_texture,
        normal_texture,
        emissive: material.emissive,
        features: (0..)
            .zip(FEATURES)
            .map(|(bit, (_, is_needed))| u32::from(is_needed(material)) << bit)
            .sum(),
        specular: material.specular,
        specular_weight: material.specular_weight,
        transmission_color: material.transmission_color,
        transmission: material.transmission,
        sheen: material.sheen,
        sheen_roughness: material.sheen_roughness,
        clearcoat: material.clearcoat,
        clearcoat_roughness: material.clearcoat_roughness,
        occlusion_strength: material.occlusion_strength,
        iridescence: material.iridescence,
        diffuse_transmission_color: material.diffuse_transmission_color,
        diffuse_transmission: material.diffuse_transmission,
        anisotropy: material.anisotropy,
        iridescence_thickness: material.iridescence_thickness,
        iridescence_ior: material.iridescence_ior,
        padding: [0; 3],
        emissive_texture,
        occlusion_texture,
        specular_texture,
        specular_weight_texture,
        transmission_texture,
        clearcoat_texture,
        sheen_texture,
        thickness_texture,
        iridescence_texture,
        iridescence_thickness_texture,
        diffuse_transmission_texture,
        diffuse_transmission_color_texture,
        anisotropy_texture,
    }
}

fn pack_light(light: &Light) -> GpuLight {
    let (cone_scale, cone_offset) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle } => {
            let scale = 1.0 / (libm::cosf(inner_angle) - libm::cosf(outer_angle)).max(0.001);
            (scale, -libm::cosf(outer_angle) * scale)
        }
        _ => (0.0, 1.0),
    };
    GpuLight {
        position: light.position,
        inverse_range: 1.0 / light.range.max(1e-12),
        direction: light.direction,
        cone_scale,
        intensity: light.intensity,
        cone_offset,
        is_directional: (light.kind == LightKind::Directional).into(),
        padding: [0; 3],
    }
}
