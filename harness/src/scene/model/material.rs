//! Materials, and how they sample images.

use glam::{Affine2, Vec2, Vec3, Vec4};

/// A glTF material. Each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Linear colour and alpha.
    pub base_color: Vec4,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// sRGB colour and linear alpha.
    pub base_color_texture: Option<TextureUse>,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<TextureUse>,
    /// Tangent-space normals.
    pub normal_texture: Option<TextureUse>,
    /// Multiplies the normal texture's X and Y.
    pub normal_scale: f32,
    /// Whether back faces are drawn.
    pub two_sided: bool,
    /// With a cutoff, the surface has holes where its alpha is lower.
    pub alpha_cutoff: Option<f32>,
    /// Whether its alpha blends it with what is behind it.
    pub blended: bool,
    /// Whether it shows its base colour, whatever the light.
    pub unlit: bool,
    /// Linear radiance, which may exceed 1.
    pub emissive: Vec3,
    /// sRGB colour.
    pub emissive_texture: Option<TextureUse>,
    /// In red, the share of the ambient light that arrives.
    pub occlusion_texture: Option<TextureUse>,
    /// How much of the occlusion applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// The reflectance at normal incidence where it is not metallic.
    pub specular: Vec3,
    /// sRGB colour. With `specular_glossiness`, its alpha multiplies 1 - `roughness`.
    pub specular_texture: Option<TextureUse>,
    /// Scales the non-metallic reflection at every angle, from 0 to 1.
    pub specular_weight: f32,
    /// In alpha.
    pub specular_weight_texture: Option<TextureUse>,
    /// Whether it follows the specular-glossiness model, in which `specular` dims the base colour.
    pub specular_glossiness: bool,
    /// The share of the diffuse light that passes straight through instead, from 0 to 1.
    pub transmission: f32,
    /// In red.
    pub transmission_texture: Option<TextureUse>,
    /// Tints the transmitted light, as the base colour does.
    pub transmission_color: Vec3,
    /// In green, the exponent of `transmission_color`.
    pub thickness_texture: Option<TextureUse>,
    /// The strength of a clear layer on top, from 0 to 1.
    pub clearcoat: f32,
    /// In red.
    pub clearcoat_texture: Option<TextureUse>,
    /// From 0 to 1.
    pub clearcoat_roughness: f32,
    /// The linear colour that cloth shows at grazing angles.
    pub sheen: Vec3,
    /// sRGB colour.
    pub sheen_texture: Option<TextureUse>,
    /// From 0 to 1.
    pub sheen_roughness: f32,
    /// The strength of a thin film on top, from 0 to 1.
    pub iridescence: f32,
    /// In red.
    pub iridescence_texture: Option<TextureUse>,
    /// The film's index of refraction.
    pub iridescence_ior: f32,
    /// The film's thickness in nanometres, where its texture is 0 and where it is 1.
    pub iridescence_thickness: Vec2,
    /// In green.
    pub iridescence_thickness_texture: Option<TextureUse>,
    /// The share of the diffuse light that leaves on the other side, as in a leaf, from 0 to 1.
    pub diffuse_transmission: f32,
    /// In alpha.
    pub diffuse_transmission_texture: Option<TextureUse>,
    /// The linear colour of that light.
    pub diffuse_transmission_color: Vec3,
    /// sRGB colour.
    pub diffuse_transmission_color_texture: Option<TextureUse>,
    /// The direction, in tangent space, along which highlights stretch. Its length, up to 1, is the strength.
    pub anisotropy: Vec2,
    /// A rotation of that direction in red and green, and its strength in blue.
    pub anisotropy_texture: Option<TextureUse>,
}

impl Material {
    /// The number of texture slots.
    pub(crate) const TEXTURE_COUNT: usize = 16;

    /// Whether what is behind it may show through.
    pub fn is_transparent(&self) -> bool {
        self.blended || self.transmission > 0.0
    }

    /// Whether its shading depends on a tangent frame.
    pub fn needs_tangents(&self) -> bool {
        self.normal_texture.is_some() || self.anisotropy != Vec2::ZERO
    }

    /// A copy of each slot of [`Material::textures`].
    pub(crate) fn list_textures(&self) -> [Option<TextureUse>; Self::TEXTURE_COUNT] {
        [
            self.base_color_texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.emissive_texture,
            self.occlusion_texture,
            self.specular_texture,
            self.specular_weight_texture,
            self.transmission_texture,
            self.clearcoat_texture,
            self.sheen_texture,
            self.thickness_texture,
            self.iridescence_texture,
            self.iridescence_thickness_texture,
            self.diffuse_transmission_texture,
            self.diffuse_transmission_color_texture,
            self.anisotropy_texture,
        ]
    }

    pub(in crate::scene) fn textures(&mut self) -> [&mut Option<TextureUse>; Self::TEXTURE_COUNT] {
        [
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.normal_texture,
            &mut self.emissive_texture,
            &mut self.occlusion_texture,
            &mut self.specular_texture,
            &mut self.specular_weight_texture,
            &mut self.transmission_texture,
            &mut self.clearcoat_texture,
            &mut self.sheen_texture,
            &mut self.thickness_texture,
            &mut self.iridescence_texture,
            &mut self.iridescence_thickness_texture,
            &mut self.diffuse_transmission_texture,
            &mut self.diffuse_transmission_color_texture,
            &mut self.anisotropy_texture,
        ]
    }
}

impl Default for Material {
    /// A light grey, matte surface.
    fn default() -> Self {
        Self {
            base_color: Vec4::new(0.7, 0.7, 0.7, 1.0),
            metallic: 0.0,
            roughness: 0.6,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            two_sided: false,
            alpha_cutoff: None,
            blended: false,
            unlit: false,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            specular: Vec3::splat(0.04),
            specular_texture: None,
            specular_weight: 1.0,
            specular_weight_texture: None,
            specular_glossiness: false,
            transmission: 0.0,
            transmission_texture: None,
            transmission_color: Vec3::ONE,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            sheen: Vec3::ZERO,
            sheen_texture: None,
            sheen_roughness: 0.0,
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness: Vec2::new(100.0, 400.0),
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            anisotropy: Vec2::ZERO,
            thickness_texture: None,
            iridescence_texture: None,
            iridescence_thickness_texture: None,
            diffuse_transmission_texture: None,
            diffuse_transmission_color_texture: None,
            anisotropy_texture: None,
        }
    }
}

/// How a material samples an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureUse {
    /// An index into [`Scene::images`](crate::Scene::images).
    pub image: u32,
    /// Which of [`Mesh::uvs`](crate::Mesh::uvs) it reads. A mesh that lacks the set reads zeros.
    pub uv_set: u32,
    /// Applied to the coordinates before sampling.
    pub texture_from_uv: Affine2,
    /// Across, then down.
    pub wrap: [Wrap; 2],
    /// Whether magnified texels stay sharp.
    pub nearest: bool,
    /// How minified texels are filtered.
    pub minification: Minification,
}

/// glTF's `minFilter`: the filter within a mip level, then the filter between levels, if it uses any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Minification {
    /// One texel of the full image.
    Nearest,
    /// Four texels of the full image.
    Linear,
    /// One texel of one level.
    NearestMipmapNearest,
    /// Four texels of one level.
    LinearMipmapNearest,
    /// One texel of each of two levels.
    NearestMipmapLinear,
    /// Four texels of each of two levels.
    #[default]
    LinearMipmapLinear,
}

impl Minification {
    /// Whether it takes one texel of a level.
    pub fn is_nearest(self) -> bool {
        matches!(self, Self::Nearest | Self::NearestMipmapNearest | Self::NearestMipmapLinear)
    }

    /// Whether it reads any level but the first.
    pub fn uses_mipmaps(self) -> bool {
        !matches!(self, Self::Nearest | Self::Linear)
    }

    /// Whether it interpolates between two levels.
    pub fn blends_mipmaps(self) -> bool {
        matches!(self, Self::NearestMipmapLinear | Self::LinearMipmapLinear)
    }
}

impl TextureUse {
    /// The image, repeated and filtered, through the first set of coordinates.
    pub fn of(image: u32) -> Self {
        let wrap = [Wrap::Repeat; 2];
        Self {
            image,
            uv_set: 0,
            texture_from_uv: Affine2::IDENTITY,
            wrap,
            nearest: false,
            minification: Minification::default(),
        }
    }
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The edge's texels.
    Clamp,
    /// The image's reflection.
    Mirror,
}
