//! The compute rasteriser: a workgroup for each meshlet, then the tiles of the large triangles.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use crate::error::Result;

pub struct ComputeRaster {
    meshlets: Kernel,
    tiles: Kernel,
}

impl ComputeRaster {
    /// `visibility_file` defines `write_visibility`.
    pub fn new(context: &Context, visibility_file: &str) -> Result<Self> {
        let common = [
            "snap.wgsl",
            "coverage.wgsl",
            "fragment.wgsl",
            "raster_span.wgsl",
            visibility_file,
            context.get_transparency_file(),
        ];
        let kernel = |files: &[&str], entry: &str, launches: &wgpu::Buffer| {
            Kernel::new(
                context,
                &[&common, &context.get_surface_files(), files],
                entry,
                Launch::Counted(launches.clone()),
            )
        };
        let (meshlets, tiles) = rayon::join(
            || {
                kernel(
                    &[
                        "dispatch.wgsl",
                        "raster_clip.wgsl",
                        "raster_queue.wgsl",
                        "raster_scratch.wgsl",
                        "raster_setup.wgsl",
                        "raster_shared.wgsl",
                        "raster_small.wgsl",
                        "raster.wgsl",
                    ],
                    "raster",
                    &context.view.queues.meshlet_launches,
                )
            },
            || {
                kernel(
                    &["queues.wgsl", "raster_tiles.wgsl"],
                    "raster_tiles",
                    &context.view.queues.tile_launches,
                )
            },
        );
        Ok(Self { meshlets: meshlets?, tiles: tiles? })
    }

    pub fn list_kernels(&self) -> [&Kernel; 2] {
        [&self.meshlets, &self.tiles]
    }
}
