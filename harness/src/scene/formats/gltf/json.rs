//! The parts of glTF's JSON that are read. Indices in it are not yet checked.

use crate::scene::{error::Parsed, rig::Interpolation};
use serde::Deserialize;
use std::collections::BTreeMap;

/// Declares objects whose absent properties take their defaults.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $kind:ty,)* })+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$meta])* pub $field: $kind,)* }
    )+};
}

objects! {
    Root {
        asset: About,
        extensions_required: Vec<String>,
        extensions_used: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        cameras: Vec<Camera>,
        animations: Vec<Animation>,
        skins: Vec<Skin>,
        extensions: RootExtensions,
    }
    RootExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
    }
    Lights { lights: Vec<Light>, }
    Light {
        #[serde(rename = "type")]
        kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32>, }
    NodeLight { light: Option<usize>, }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    About { version: String, }
    Scene { nodes: Vec<usize>, }
    Node {
        name: Option<Box<str>>,
        children: Vec<usize>,
        mesh: Option<usize>,
        camera: Option<usize>,
        skin: Option<usize>,
        weights: Option<Box<[f32]>>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        extensions: Option<Box<NodeExtensions>>,
    }
    NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<Instancing>,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
    }
    Instancing { attributes: BTreeMap<String, usize>, }
    Visibility { visible: Option<bool>, }
    Mesh { name: Option<Box<str>>, primitives: Vec<Primitive>, weights: Vec<f32>, }
    Primitive {
        attributes: BTreeMap<String, usize>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<BTreeMap<String, usize>>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32>, }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")]
        shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart, }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32, }
    View {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        extensions: ViewExtensions,
    }
    ViewExtensions {
        #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    Buffer { uri: Option<String>, }
    Material {
        pbr_metallic_roughness: Pbr,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: [f32; 3],
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    Pbr {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<Glossy>,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_ior")]
        refraction: Refraction,
        #[serde(rename = "KHR_materials_specular")]
        specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_volume")]
        volume: Volume,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_sheen")]
        sheen: Sheen,
        #[serde(rename = "KHR_materials_iridescence")]
        iridescence: Iridescence,
        #[serde(rename = "KHR_materials_diffuse_transmission")]
        diffuse_transmission: DiffuseTransmission,
        #[serde(rename = "KHR_materials_anisotropy")]
        anisotropy: Anisotropy,
    }
    Iridescence {
        iridescence_factor: f32,
        iridescence_texture: Option<TextureInfo>,
        iridescence_ior: Option<f32>,
        iridescence_thickness_minimum: Option<f32>,
        iridescence_thickness_maximum: Option<f32>,
        iridescence_thickness_texture: Option<TextureInfo>,
    }
    DiffuseTransmission {
        diffuse_transmission_factor: f32,
        diffuse_transmission_texture: Option<TextureInfo>,
        diffuse_transmission_color_factor: Option<[f32; 3]>,
        diffuse_transmission_color_texture: Option<TextureInfo>,
    }
    Anisotropy { anisotropy_strength: f32, anisotropy_rotation: f32, anisotropy_texture: Option<TextureInfo>, }
    Emission { emissive_strength: Option<f32>, }
    Refraction { ior: Option<f32>, }
    Specular {
        specular_factor: Option<f32>,
        specular_texture: Option<TextureInfo>,
        specular_color_factor: Option<[f32; 3]>,
        specular_color_texture: Option<TextureInfo>,
    }
    Transmission { transmission_factor: f32, transmission_texture: Option<TextureInfo>, }
    Volume {
        thickness_factor: f32,
        thickness_texture: Option<TextureInfo>,
        attenuation_distance: Option<f32>,
        attenuation_color: Option<[f32; 3]>,
    }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<TextureInfo>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureInfo>,
        clearcoat_normal_texture: Option<TextureInfo>,
    }
    Sheen {
        sheen_color_factor: [f32; 3],
        sheen_color_texture: Option<TextureInfo>,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Option<TextureInfo>,
    }
    Glossy {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<[f32; 3]>,
        specular_glossiness_texture: Option<TextureInfo>,
        glossiness_factor: Option<f32>,
    }
    TextureInfo {
        index: usize,
        tex_coord: u32,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: TextureTransform,
    }
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<u32>, }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions, }
    TextureExtensions {
        #[serde(rename = "KHR_texture_basisu")]
        ktx2: TextureSource,
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "EXT_texture_avif")]
        avif: TextureSource,
        #[serde(rename = "MSFT_texture_dds")]
        dds: TextureSource,
    }
    TextureSource { source: Option<usize>, }
    Sampler { mag_filter: u32, min_filter: u32, wrap_s: u32, wrap_t: u32, }
    Image { uri: Option<String>, buffer_view: Option<usize>, }
    Camera {
        name: Option<Box<str>>,
        #[serde(rename = "type")]
        kind: String,
        perspective: Lens,
        orthographic: Lens,
    }
    Lens { yfov: f32, ymag: f32, znear: f32, zfar: Option<f32>, }
    Animation { name: Option<Box<str>>, channels: Vec<AnimationChannel>, samplers: Vec<AnimationSampler>, }
    AnimationChannel { sampler: usize, target: Target, }
    Target { node: Option<usize>, path: String, }
    AnimationSampler { input: usize, output: usize, interpolation: Interpolation, }
}

/// `list[index]`, where `list` holds the file's things of one `kind`.
pub fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Parsed<&'a T> {
    let count = list.len();
    list.get(index)
        .ok_or_else(|| format!("{kind} index {index} is out of range; the file has {count}"))
}
