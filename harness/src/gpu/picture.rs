//! A workload's picture: hashed on the GPU, and read back only when it is to be kept.

use super::Gpu;
use crate::error::{Error, Result};
use crate::schema::Thumbnail;
use crate::settings::Size;
use image::RgbaImage;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// Pixels that one workgroup of `hash.wgsl` covers.
const TILE: [u32; 2] = [64, 32];

/// What the hashing pass learns of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Digest {
    sum: [u32; 4],
    varied: u32,
    /// Nested, since bytemuck takes only short arrays.
    colors: [[[u32; 3]; Thumbnail::GRID[0] as usize]; Thumbnail::GRID[1] as usize],
}

impl Digest {
    pub const BYTES: u64 = size_of::<Self>() as u64;

    pub fn hash(&self) -> String {
        self.sum.iter().map(|word| format!("{word:08x}")).collect()
    }

    /// For a picture of this `size`.
    pub fn thumbnail(&self, size: [u32; 2]) -> Thumbnail {
        Thumbnail::from_sums(self.colors.as_flattened().as_flattened(), size)
    }

    /// Whether the picture is all one colour.
    pub fn is_flat(&self) -> bool {
        self.varied == 0
    }
}

/// Refuses a texture that breaks the contract of `Workload::image`.
pub(crate) fn validate(texture: &wgpu::Texture, size: Size) -> Result<()> {
    let usage = TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING;
    let fits = texture.format().remove_srgb_suffix() == TextureFormat::Rgba8Unorm
        && (texture.width(), texture.height()) == (size.width, size.height)
        && texture.usage().contains(usage);
    fits.then_some(()).ok_or_else(|| {
        Error::Failed(format!(
            "the workload's image must be {size}, Rgba8Unorm or Rgba8UnormSrgb, \
             with COPY_SRC and TEXTURE_BINDING usage"
        ))
    })
}

/// Computes [`Digest`]s.
pub(crate) struct Hasher {
    pipeline: wgpu::ComputePipeline,
    digest: wgpu::Buffer,
    bound: Option<(wgpu::Texture, wgpu::BindGroup)>,
}

impl Hasher {
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Self {
        let constants = [("SRGB", f64::from(u8::from(format == TextureFormat::Rgba8UnormSrgb)))];
        let pipeline = gpu.compute_pipeline("hash", include_str!("hash.wgsl"), &constants);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self { pipeline, digest: gpu.buffer("digest", Digest::BYTES, usage), bound: None }
    }

    /// Records the hashing of `texture`, and returns the buffer that then holds its digest.
    pub fn hash(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        texture: &wgpu::Texture,
    ) -> &wgpu::Buffer {
        // A workload may draw into its textures by turns.
        let bound = self.bound.take().filter(|(bound, _)| bound == texture);
        let bound = bound.unwrap_or_else(|| (texture.clone(), self.bind(gpu, texture)));
        encoder.clear_buffer(&self.digest, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bound.insert(bound).1, &[]);
        pass.dispatch_workgroups(
            texture.width().div_ceil(TILE[0]),
            texture.height().div_ceil(TILE[1]),
            1,
        );
        &self.digest
    }

    fn bind(&self, gpu: &Gpu, texture: &wgpu::Texture) -> wgpu::BindGroup {
        let view = texture.create_view(&Default::default());
        let resources =
            [wgpu::BindingResource::TextureView(&view), self.digest.as_entire_binding()];
        gpu.bind_in_order(&self.pipeline.get_bind_group_layout(0), resources)
    }
}

/// A copy of a picture, on its way to the host.
pub(crate) struct Snapshot {
    buffer: wgpu::Buffer,
    extent: wgpu::Extent3d,
    row_bytes: u32,
}

impl Snapshot {
    /// Room for pictures like `texture`.
    pub fn new(gpu: &Gpu, texture: &wgpu::Texture) -> Self {
        let extent = texture.size();
        let row_bytes = (extent.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = gpu.readback_buffer(u64::from(row_bytes) * u64::from(extent.height));
        Self { buffer, extent, row_bytes }
    }

    pub fn take(&self, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(self.row_bytes),
            ..Default::default()
        };
        let target = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), target, self.extent);
    }

    /// The picture last taken, once its commands have been submitted.
    pub fn read_image(&self, gpu: &Gpu) -> Result<RgbaImage> {
        let mut picture = RgbaImage::new(self.extent.width, self.extent.height);
        gpu.mapped(&self.buffer, None, |bytes| {
            let rows = picture.chunks_mut(self.extent.width as usize * 4);
            for (row, padded) in rows.zip(bytes.chunks(self.row_bytes as usize)) {
                row.copy_from_slice(&padded[..row.len()]);
            }
        })?;
        Ok(picture)
    }
}
