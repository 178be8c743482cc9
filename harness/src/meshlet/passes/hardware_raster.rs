//! The paths that give meshlets to the hardware rasteriser.

use super::context::Context;
use super::graphics::{Graphics, attachment};
use super::kernel::{Kernel, Launch};
use crate::error::Result;
use crate::meshlet::counters::Queue;
use crate::meshlet::resources::{targets::BLANK_FORMAT, uniform::Slot};
use crate::settings::meshlet::RasterPath;
use crate::worker::Frame;

pub struct HardwareRaster {
    /// Writes the commands that [`HardwareRaster::draw`] follows.
    pub commands: Kernel,
    graphics: Graphics,
}

impl HardwareRaster {
    /// `visibility_file` defines `write_visibility`.
    pub fn new(context: &Context, visibility_file: &str) -> Result<Self> {
        let (file, command_threads) = match context.options.path {
            RasterPath::MultiDraw => {
                ("hardware_multi_draw.wgsl", context.view.queues.capacities.of(Queue::Hardware))
            }
            RasterPath::Mesh => ("hardware_mesh.wgsl", 1),
            _ => ("hardware_indirect.wgsl", 1),
        };
        let launch = Launch::items(context, command_threads);
        let files = [
            "snap.wgsl",
            "fragment.wgsl",
            visibility_file,
            context.get_transparency_file(),
            "viewport.wgsl",
            "hardware.wgsl",
            file,
        ];
        let target = wgpu::ColorTargetState {
            format: BLANK_FORMAT,
            blend: None,
            write_mask: wgpu::ColorWrites::empty(),
        };
        Ok(Self {
            commands: Kernel::new(
                context,
                &[&["queues.wgsl", "draw_commands.wgsl"]],
                "draw_commands",
                launch,
            )?,
            graphics: Graphics::new(
                context,
                &[&context.get_surface_files(), &files],
                target,
                None,
            )?,
        })
    }

    pub fn draw(&self, context: &Context, frame: &mut Frame<'_>, stage: &'static str, slot: Slot) {
        let color_attachments = &[attachment(&context.view.targets.attachment, wgpu::LoadOp::Load)];
        let queues = &context.view.queues;
        frame.render_pass(
            stage,
            wgpu::RenderPassDescriptor { color_attachments, ..Default::default() },
            |pass| {
                self.graphics.bind(pass, slot);
                if let Some(indices) = &context.scene.indices {
                    let max_draw_count = queues.capacities.of(Queue::Hardware) as u32;
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
                    pass.multi_draw_indexed_indirect_count(
                        &queues.indexed_draws,
                        0,
                        &queues.commands,
                        4,
                        max_draw_count,
                    );
                } else if context.options.path == RasterPath::Mesh {
                    pass.draw_mesh_tasks_indirect(&queues.commands, 16);
                } else {
                    pass.draw_indirect(&queues.commands, 0);
                }
            },
        );
    }
}
