//! The images that materials sample: mip-mapped into the word heap, or into texture arrays.

use super::heap::{ABSENT, HeapPlan};
use super::memory::Memory;
use super::mipmaps::{self, AlphaUse};
use super::texture_arrays::{self, Layer, SamplerKey, TextureArrays};
use crate::error::Result;
use crate::meshlet::options::Options;
use crate::scene::{Scene, TextureUse};
use crate::settings::meshlet::TexturePath;
use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The `TEXTURE_` bits, in the order that [`Textures::pack`] sets them.
pub const FLAG_NAMES: [&str; 6] =
    ["PRESENT", "SRGB", "SECOND_UV", "NEAREST", "MIN_NEAREST", "MIP_NEAREST"];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuTexture {
    pub u: Vec3,
    pub flags: u32,
    pub v: Vec3,
    pub slot: u32,
    pub size: [u32; 2],
    pub levels: u32,
    pub wrap: u32,
}

/// A material's use of an image, and how it reads the channels.
#[derive(Clone, Copy)]
pub struct Texture {
    pub usage: TextureUse,
    pub is_srgb: bool,
    pub alpha_use: AlphaUse,
}

/// Equal for the textures that share a mip chain: the image, `is_srgb` and `alpha_use`.
type ChainKey = (u32, bool, AlphaUse);

impl Texture {
    fn get_chain_key(&self) -> ChainKey {
        (self.usage.image, self.is_srgb, self.alpha_use)
    }
}

struct StoredChain {
    /// The address of its table of levels in the word heap, or [`ABSENT`].
    table_address: u32,
    /// The array and layer bits of [`GpuTexture::slot`].
    slot: u32,
    dither_level: u32,
}

pub struct Textures<'a> {
    scene: &'a Scene,
    chains: BTreeMap<ChainKey, StoredChain>,
    samplers: Vec<SamplerKey>,
    /// Present on the bindless path, if there is any texture.
    pub arrays: Option<TextureArrays>,
}

impl<'a> Textures<'a> {
    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &'a Scene,
        textures: &[Texture],
        options: &Options,
        words: &mut HeapPlan<'_, u32>,
    ) -> Result<Self> {
        let is_bindless = options.texture_path == TexturePath::Bindless;
        let has_bc7 = memory.gpu.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
        let keys = Vec::from_iter(BTreeSet::from_iter(textures.iter().map(Texture::get_chain_key)));
        let build = |&(index, is_srgb, alpha_use): &ChainKey| {
            let image = &scene.images[index as usize];
            // A file's own mip levels neither keep coverage nor weight colours by opacity.
            let ktx2 = scene
                .ktx2_files
                .get(&index)
                .filter(|_| is_bindless && has_bc7 && alpha_use == AlphaUse::Data);
            if let Some(layer) = ktx2.and_then(|bytes| Layer::transcode_bc7(bytes, is_srgb)) {
                return (layer, None);
            }
            let chain = mipmaps::build_chain(image, is_srgb, alpha_use);
            let dither_level = match alpha_use {
                AlphaUse::Mask(min_alpha) => mipmaps::find_dither_level(&chain, min_alpha),
                _ => None,
            };
            let levels = chain.into_iter().map(|level| level.texels.into_flattened()).collect();
            (Layer::from_rgba(image.dimensions(), levels, is_srgb), dither_level)
        };
        let (mut layers, dither_levels): (Vec<_>, Vec<_>) = keys.par_iter().map(build).unzip();

        let mut chains = BTreeMap::new();
        for ((&key, layer), dither_level) in keys.iter().zip(&mut layers).zip(dither_levels) {
            let mut table_address = ABSENT;
            if !is_bindless {
                let push_level =
                    |level: &Vec<u8>| words.push(bytemuck::pod_collect_to_vec::<_, u32>(level));
                let addresses: Vec<u32> = layer.levels.iter().map(push_level).collect();
                table_address = words.push(addresses);
                layer.levels.clear();
            }
            let dither_level = dither_level.map_or(u8::MAX.into(), |level| level as u32);
            chains.insert(key, StoredChain { table_address, slot: 0, dither_level });
        }
        let samplers =
            Vec::from_iter(BTreeSet::from_iter(textures.iter().map(|t| SamplerKey::new(&t.usage))));
        let mut arrays = None;
        if is_bindless && !layers.is_empty() {
            let (uploaded, slots) =
                TextureArrays::upload(memory, layers, &samplers, options.anisotropy)?;
            chains.values_mut().zip(slots).for_each(|(chain, slot)| chain.slot = slot);
            arrays = Some(uploaded);
        }
        Ok(Self { scene, chains, samplers, arrays })
    }

    /// `texture` is one of those that were uploaded.
    pub fn pack(&self, texture: Option<Texture>) -> GpuTexture {
        let Some(texture @ Texture { usage, is_srgb, .. }) = texture else {
            return Zeroable::zeroed();
        };
        let chain = &self.chains[&texture.get_chain_key()];
        let (width, height) = self.scene.images[usage.image as usize].dimensions();
        let filter = usage.minification;
        let last_level = if filter.uses_mipmaps() { width.max(height).ilog2() } else { 0 };
        let flags = [
            true,
            is_srgb,
            usage.uv_set == 1,
            usage.nearest,
            filter.is_nearest(),
            !filter.blends_mipmaps(),
        ];
        let flags: u32 = (0..).zip(flags).map(|(bit, is_set)| u32::from(is_set) << bit).sum();
        let sampler = self.samplers.partition_point(|key| *key < SamplerKey::new(&usage)) as u32;
        let transform = Mat3::from(usage.texture_from_uv);
        GpuTexture {
            u: transform.row(0),
            flags: flags | chain.dither_level << 16 | last_level << 24,
            v: transform.row(1),
            slot: chain.slot | sampler << texture_arrays::SAMPLER_SHIFT,
            size: [width, height],
            levels: chain.table_address,
            wrap: usage.wrap[0] as u32 | (usage.wrap[1] as u32) << 16,
        }
    }
}
