//! Buffers that are counted, and refused with their size when the device cannot hold them.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::settings::Size;
use bytemuck::Pod;
use wgpu::BufferUsages as Usage;

/// Makes the buffers of one part of the renderer.
pub struct Memory<'a> {
    pub gpu: &'a Gpu,
    /// The largest storage binding.
    pub binding_limit: u64,
    /// Everything made so far.
    pub bytes: u64,
}

impl<'a> Memory<'a> {
    /// Runs `make`, and returns its result with the bytes that it took.
    pub fn tally<T>(
        gpu: &'a Gpu,
        binding_limit: u64,
        what: &str,
        make: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, u64)> {
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let mut memory = Self { gpu, binding_limit, bytes: 0 };
        let made = make(&mut memory);
        if pollster::block_on(scope.pop()).is_some() {
            let needed = mebibytes(memory.bytes);
            return Err(Error::Failed(format!(
                "{} ran out of memory: {what} need {needed}",
                gpu.info.name
            )));
        }
        Ok((made?, memory.bytes))
    }

    /// A zeroed buffer. It is never too small to bind, even for an empty array.
    pub fn buffer(&mut self, name: &str, bytes: u64, usage: Usage) -> Result<wgpu::Buffer> {
        const LARGEST_ELEMENT: u64 = 256;
        let limit = match usage.contains(Usage::STORAGE) {
            true => self.binding_limit,
            false => self.gpu.device.limits().max_buffer_size,
        };
        if bytes > limit {
            return Err(self.too_large(name, bytes, limit));
        }
        let bytes = if bytes == 0 {
            LARGEST_ELEMENT
        } else {
            bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT)
        };
        self.bytes += bytes;
        Ok(self.gpu.buffer(name, bytes, usage))
    }

    /// A buffer that holds `items`.
    pub fn upload<T: Pod>(
        &mut self,
        name: &str,
        items: &[T],
        usage: Usage,
    ) -> Result<wgpu::Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        let buffer = self.buffer(name, bytes.len() as u64, usage | Usage::COPY_DST)?;
        self.gpu.queue.write_buffer(&buffer, 0, bytes);
        Ok(buffer)
    }

    pub fn image(
        &mut self,
        size: Size,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.bytes +=
            size.pixels() * u64::from(format.target_pixel_byte_cost().unwrap_or(4).min(4));
        self.gpu.image(size, format, usage)
    }

    pub fn too_large(&self, name: &str, bytes: u64, limit: u64) -> Error {
        Error::Unsupported(format!(
            "the case needs {} for `{name}`, and {} allows {}",
            mebibytes(bytes),
            self.gpu.info.name,
            mebibytes(limit)
        ))
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
