//! The control: ordinary instanced forward drawing, with no culling and no level of detail.

use super::context::Context;
use super::graphics::{Graphics, attachment};
use crate::error::Result;
use crate::gpu::picture::Snapshot;
use crate::meshlet::resources::targets::{DEPTH_FORMAT, IMAGE_FORMAT};
use crate::meshlet::resources::uniform::Slot;
use crate::worker::Frame;

pub struct Direct {
    /// Each makes every draw: the opaque surfaces, and then the transparent ones if there are any.
    pipelines: Vec<Graphics>,
}

impl Direct {
    pub fn new(context: &Context) -> Result<Self> {
        let mut pipelines = vec![create_pipeline(context, "direct_shade.wgsl", None)?];
        if context.scene.geometry.has_transparency() {
            let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
            pipelines.push(create_pipeline(context, "direct_blend.wgsl", blend)?);
        }
        Ok(Self { pipelines })
    }

    /// The same draws, which write each instance's word of `instance_labels` as its colour.
    pub fn for_labels(context: &Context) -> Result<Self> {
        Ok(Self { pipelines: vec![create_pipeline(context, "direct_labels.wgsl", None)?] })
    }

    /// Draws the last frame's labels into an image of their own, whose background is 0.
    pub fn read_labels(context: &Context, far_depth: f32) -> Result<image::RgbaImage> {
        let (gpu, labels) = (context.gpu, Self::for_labels(context)?);
        let image = gpu.image(
            context.view.targets.size,
            IMAGE_FORMAT,
            wgpu::TextureUsages::RENDER_ATTACHMENT,
        );
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let view = image.create_view(&Default::default());
        let attachments = [attachment(&view, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT))];
        let descriptor = describe_pass(context, &attachments, far_depth);
        labels.record_draws(context, &mut encoder.begin_render_pass(&descriptor));
        let snapshot = Snapshot::new(gpu, &image);
        snapshot.take(&mut encoder, &image);
        gpu.queue.submit([encoder.finish()]);
        snapshot.read_image(gpu)
    }

    pub fn draw(
        &self,
        context: &Context,
        frame: &mut Frame<'_>,
        [r, g, b]: [f64; 3],
        far_depth: f32,
    ) {
        let background = wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 });
        let attachments = [attachment(&context.view.targets.image_view, background)];
        let descriptor = describe_pass(context, &attachments, far_depth);
        frame.render_pass("raster", descriptor, |pass| self.record_draws(context, pass));
    }

    fn record_draws(&self, context: &Context, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(indices) = &context.scene.indices {
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        }
        for pipeline in &self.pipelines {
            pipeline.bind(pass, Slot::Early);
            for (indices, instances) in &context.scene.batches.draws {
                pass.draw_indexed(indices.clone(), 0, instances.clone());
            }
        }
    }
}

fn create_pipeline(
    context: &Context,
    fragment_file: &str,
    blend: Option<wgpu::BlendState>,
) -> Result<Graphics> {
    let depth = wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(blend.is_none()),
        // The later draw wins a tie, as the larger identity does on the other paths.
        depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
        stencil: Default::default(),
        bias: Default::default(),
    };
    let files =
        [&context.get_shading_files()[..], &["viewport.wgsl", "direct.wgsl", fragment_file]];
    Graphics::new(
        context,
        &files,
        wgpu::ColorTargetState { blend, ..IMAGE_FORMAT.into() },
        Some(depth),
    )
}

fn describe_pass<'a>(
    context: &'a Context,
    color_attachments: &'a [Option<wgpu::RenderPassColorAttachment<'a>>],
    far_depth: f32,
) -> wgpu::RenderPassDescriptor<'a> {
    wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &context.view.targets.attachment,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(far_depth),
                store: wgpu::StoreOp::Discard,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    }
}
