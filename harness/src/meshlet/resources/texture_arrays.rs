//! The bind group of `texture.path=bindless`: an array of texture arrays, and an array of samplers.

use super::memory::Memory;
use crate::error::{Error, Result};
use crate::scene::{Minification, TextureUse, Wrap};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use std::num::NonZero;
use wgpu::{AddressMode, BindingResource, FilterMode, MipmapFilterMode, TextureFormat};

/// The fields of a slot: its array, then its layer, then its sampler.
const LAYER_SHIFT: u32 = 13;
pub const SAMPLER_SHIFT: u32 = 24;
/// Bounds the staging buffer of one upload.
const MAX_ARRAY_BYTES: usize = 128 << 20;

/// One image, with every mip level down to one texel.
pub struct Layer {
    size: (u32, u32),
    format: TextureFormat,
    pub levels: Vec<Vec<u8>>,
}

impl Layer {
    pub fn from_rgba(size: (u32, u32), levels: Vec<Vec<u8>>, is_srgb: bool) -> Self {
        let format =
            if is_srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
        Self { size, format, levels }
    }

    /// None unless the KTX2 file has whole blocks and every level.
    pub fn transcode_bc7(bytes: &[u8], is_srgb: bool) -> Option<Self> {
        let file = Transcoder::new(bytes).ok()?;
        let size @ (width, height) = file.base_dimensions();
        if width % 4 != 0 || height % 4 != 0 || file.level_count() != width.max(height).bit_width()
        {
            return None;
        }
        let transcode =
            |level| file.transcode(level, TargetFormat::Bc7Rgba, DecodeFlags::NONE).ok();
        let format =
            if is_srgb { TextureFormat::Bc7RgbaUnormSrgb } else { TextureFormat::Bc7RgbaUnorm };
        Some(Self {
            size,
            format,
            levels: (0..file.level_count()).map(transcode).collect::<Option<_>>()?,
        })
    }
}

/// What decides a texture's sampler.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SamplerKey {
    wrap: [Wrap; 2],
    is_mag_nearest: bool,
    minification: Minification,
}

impl SamplerKey {
    pub fn new(usage: &TextureUse) -> Self {
        Self { wrap: usage.wrap, is_mag_nearest: usage.nearest, minification: usage.minification }
    }

    fn create_sampler(self, device: &wgpu::Device, anisotropy: u32) -> wgpu::Sampler {
        let [address_mode_u, address_mode_v] = self.wrap.map(|wrap| match wrap {
            Wrap::Repeat => AddressMode::Repeat,
            Wrap::Clamp => AddressMode::ClampToEdge,
            Wrap::Mirror => AddressMode::MirrorRepeat,
        });
        let get_filter =
            |is_nearest| if is_nearest { FilterMode::Nearest } else { FilterMode::Linear };
        let is_trilinear =
            !self.is_mag_nearest && self.minification == Minification::LinearMipmapLinear;
        device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: get_filter(self.is_mag_nearest),
            min_filter: get_filter(self.minification.is_nearest()),
            mipmap_filter: match self.minification.blends_mipmaps() {
                true => MipmapFilterMode::Linear,
                false => MipmapFilterMode::Nearest,
            },
            // A quarter still rounds to level 0, and lets the minification filter apply.
            lod_max_clamp: if self.minification.uses_mipmaps() { 32.0 } else { 0.25 },
            anisotropy_clamp: if is_trilinear { anisotropy as u16 } else { 1 },
            ..Default::default()
        })
    }
}

#[derive(Clone)]
pub struct TextureArrays {
    pub layout: wgpu::BindGroupLayout,
    pub bind_group: wgpu::BindGroup,
}

impl TextureArrays {
    /// Also returns the slot of each of `layers`, without its sampler.
    pub fn upload(
        memory: &mut Memory<'_>,
        layers: Vec<Layer>,
        samplers: &[SamplerKey],
        anisotropy: u32,
    ) -> Result<(Self, Vec<u32>)> {
        let gpu = memory.gpu;
        let limits = gpu.device.limits();
        let mut slots = vec![0; layers.len()];
        let mut layers = Vec::from_iter(layers.into_iter().enumerate());
        let get_shape = |layer: &Layer| {
            (layer.size, layer.format.is_compressed(), layer.format.has_srgb_suffix())
        };
        layers.sort_by_key(|(_, layer)| get_shape(layer));
        let mut views = Vec::new();
        for alike in layers.chunk_by_mut(|a, b| get_shape(&a.1) == get_shape(&b.1)) {
            let max_layer_count =
                limits.max_texture_array_layers.min(1 << (SAMPLER_SHIFT - LAYER_SHIFT));
            let layer_count =
                (MAX_ARRAY_BYTES / alike[0].1.levels[0].len()).clamp(1, max_layer_count as usize);
            for members in alike.chunks_mut(layer_count) {
                for (layer, (index, _)) in (0..).zip(&*members) {
                    slots[*index] = views.len() as u32 | layer << LAYER_SHIFT;
                }
                views.push(upload_array(memory, members)?);
            }
        }
        let max_array_count = limits
            .max_binding_array_elements_per_shader_stage
            .saturating_sub(samplers.len() as u32);
        let max_array_count = max_array_count.min(1 << LAYER_SHIFT);
        if views.len() > max_array_count as usize {
            return Err(Error::Unsupported(format!(
                "the textures need {} arrays, and `texture.path=bindless` has {max_array_count} on {}; set `texture.path=buffer`",
                views.len(),
                gpu.info.name
            )));
        }

        let samplers =
            Vec::from_iter(samplers.iter().map(|key| key.create_sampler(&gpu.device, anisotropy)));
        let describe = |binding, ty, count: usize| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT,
            ty,
            count: NonZero::new(count as u32),
        };
        let texture_type = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let sampler_type = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layout = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("texture_arrays"),
            entries: &[
                describe(0, texture_type, views.len()),
                describe(1, sampler_type, samplers.len()),
            ],
        });
        let (views, samplers) = (Vec::from_iter(&views), Vec::from_iter(&samplers));
        let resources =
            [BindingResource::TextureViewArray(&views), BindingResource::SamplerArray(&samplers)];
        Ok((Self { bind_group: gpu.bind_in_order(&layout, resources), layout }, slots))
    }
}

/// One texture with a layer for each of `members`, which have one size and format. It takes their texels.
fn upload_array(
    memory: &mut Memory<'_>,
    members: &mut [(usize, Layer)],
) -> Result<wgpu::TextureView> {
    let (gpu, Layer { size: (width, height), format, .. }) = (memory.gpu, &members[0].1);
    let (format, max_side) = (*format, gpu.device.limits().max_texture_dimension_2d);
    if *width.max(height) > max_side {
        return Err(Error::Unsupported(format!(
            "a texture is {width}x{height}, and {} allows {max_side} on a side; set `texture.path=buffer`",
            gpu.info.name
        )));
    }
    let descriptor = wgpu::TextureDescriptor {
        label: Some("texture_array"),
        size: wgpu::Extent3d {
            width: *width,
            height: *height,
            depth_or_array_layers: members.len() as u32,
        },
        mip_level_count: members[0].1.levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture = gpu.device.create_texture(&descriptor);
    for mip_level in 0..descriptor.mip_level_count {
        let take_level =
            |(_, layer): &mut (usize, Layer)| std::mem::take(&mut layer.levels[mip_level as usize]);
        let bytes = Vec::from_iter(members.iter_mut().map(take_level)).concat();
        let extent =
            descriptor.size.mip_level_size(mip_level, descriptor.dimension).physical_size(format);
        let row_count = extent.height / format.block_dimensions().1;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some((bytes.len() / members.len()) as u32 / row_count),
            rows_per_image: Some(row_count),
        };
        let target = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        gpu.queue.write_texture(target, &bytes, layout, extent);
        memory.bytes += bytes.len() as u64;
    }
    let dimension = Some(wgpu::TextureViewDimension::D2Array);
    Ok(texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() }))
}
