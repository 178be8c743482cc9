//! What a frame is drawn into.

use super::memory::Memory;
use super::uniform::{FrameUniform, Slot, ViewUniform};
use crate::error::Result;
use crate::meshlet::{counters, options::Options};
use crate::settings::{Size, meshlet::RasterPath};
use wgpu::{BufferUsages as Usage, TextureFormat, TextureUsages};

/// The pixels along the side of the depth pyramid's coarsest texel.
pub const BLOCK: u32 = 64;
pub const PYRAMID_LEVELS: u32 = 5;
/// The finest level of a shadow cascade's pyramid that is filled.
pub const RECEIVER_LEVEL: u32 = 3;
pub const IMAGE_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// A render pass needs some attachment, though the meshlet paths write only to the visibility buffer.
pub const BLANK_FORMAT: TextureFormat = TextureFormat::R8Uint;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ViewKind {
    Camera,
    /// It has depth keys in place of visibility words, and no image. Its pyramid holds the depths of receivers.
    ShadowCascade,
}

pub struct Targets {
    pub kind: ViewKind,
    pub size: Size,
    pub blocks: [u32; 2],
    pub frame: wgpu::Buffer,
    pub counts: wgpu::Buffer,
    pub visibility: wgpu::Buffer,
    pub pyramid: wgpu::Buffer,
    /// A [`ViewUniform`] for each shadow cascade.
    pub shadow_views: wgpu::Buffer,
    pub image: wgpu::Texture,
    pub image_view: wgpu::TextureView,
    /// Depth for `direct`, and blank for the other paths that open a render pass.
    pub attachment: wgpu::TextureView,
}

impl Targets {
    pub fn new(
        memory: &mut Memory<'_>,
        kind: ViewKind,
        size: Size,
        options: &Options,
    ) -> Result<Self> {
        const ONE_PIXEL: Size = Size { width: 1, height: 1 };
        let is_camera = kind == ViewKind::Camera;
        let cascade_count = if is_camera { u64::from(options.cascade_count) } else { 0 };
        let direct = options.path == RasterPath::Direct;
        let blocks = [size.width, size.height].map(|side| side.div_ceil(BLOCK));
        let block_count = if direct { 0 } else { u64::from(blocks[0] * blocks[1]) };
        let texels_in_block: u64 = (0..PYRAMID_LEVELS).map(|level| 4u64.pow(level)).sum();
        let readable = Usage::STORAGE | Usage::COPY_SRC;

        let drawn_by =
            if direct { TextureUsages::RENDER_ATTACHMENT } else { TextureUsages::STORAGE_BINDING };
        let image = memory.image(if is_camera { size } else { ONE_PIXEL }, IMAGE_FORMAT, drawn_by);
        let attachment = memory.image(
            if options.path == RasterPath::Compute { ONE_PIXEL } else { size },
            if direct { DEPTH_FORMAT } else { BLANK_FORMAT },
            TextureUsages::RENDER_ATTACHMENT,
        );
        let frame_bytes = (size_of::<FrameUniform>() * Slot::ALL.len()) as u64;
        Ok(Self {
            kind,
            size,
            blocks,
            frame: memory.buffer(
                "frame",
                frame_bytes,
                Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST,
            )?,
            counts: memory.buffer(
                "counts",
                (1 + cascade_count) * counters::WORDS as u64 * 4,
                readable | Usage::COPY_DST,
            )?,
            visibility: memory.buffer(
                if is_camera { "visibility" } else { "shadow.size" },
                block_count * u64::from(BLOCK * BLOCK) * if is_camera { 8 } else { 4 },
                readable,
            )?,
            pyramid: memory.buffer("pyramid", block_count * texels_in_block * 4, Usage::STORAGE)?,
            shadow_views: memory.buffer(
                "shadow_views",
                cascade_count * size_of::<ViewUniform>() as u64,
                Usage::STORAGE | Usage::COPY_DST,
            )?,
            image_view: image.create_view(&Default::default()),
            image,
            attachment: attachment.create_view(&Default::default()),
        })
    }

    /// Where a pixel's word lies in the visibility buffer.
    pub fn word_range(&self, [x, y]: [u32; 2]) -> std::ops::Range<u64> {
        let start = u64::from(y * self.blocks[0] * BLOCK + x) * 8;
        start..start + 8
    }
}
