//! A render pipeline with its bind groups.

use super::context::Context;
use crate::error::Result;
use crate::meshlet::resources::uniform::Slot;
use crate::settings::meshlet::RasterPath;

pub struct Graphics {
    pipeline: wgpu::RenderPipeline,
    bind_groups: Vec<wgpu::BindGroup>,
    texture_group: Option<wgpu::BindGroup>,
}

impl Graphics {
    /// The pipeline of the raster path in force, from the entry points that `files` define.
    pub fn new(
        context: &Context,
        files: &[&[&str]],
        target: wgpu::ColorTargetState,
        depth_stencil: Option<wgpu::DepthStencilState>,
    ) -> Result<Self> {
        let program = context.compile(files)?;
        let (device, path) = (&context.gpu.device, context.options.path);
        let cull_mode = context.scene.geometry.faces_one_way().then_some(wgpu::Face::Back);
        let primitive = wgpu::PrimitiveState { cull_mode, ..Default::default() };
        let entries = ["vertex", "task", "mesh", "fragment"];
        let layout = program.create_layout(&entries);
        let pipeline = program.pipeline(|module, options| {
            let fragment = Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment"),
                compilation_options: options.clone(),
                targets: &[Some(target)],
            });
            match path {
                RasterPath::Mesh => device.create_mesh_pipeline(&wgpu::MeshPipelineDescriptor {
                    label: Some(&path.to_string()),
                    layout: layout.as_ref(),
                    task: Some(wgpu::TaskState {
                        module,
                        entry_point: Some("task"),
                        compilation_options: options.clone(),
                    }),
                    mesh: wgpu::MeshState {
                        module,
                        entry_point: Some("mesh"),
                        compilation_options: options,
                    },
                    primitive,
                    depth_stencil,
                    multisample: Default::default(),
                    fragment,
                    multiview: None,
                    cache: context.gpu.get_pipeline_cache(),
                }),
                _ => device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some(&path.to_string()),
                    layout: layout.as_ref(),
                    vertex: wgpu::VertexState {
                        module,
                        entry_point: Some("vertex"),
                        compilation_options: options,
                        buffers: &[],
                    },
                    primitive,
                    depth_stencil,
                    multisample: Default::default(),
                    fragment,
                    multiview_mask: None,
                    cache: context.gpu.get_pipeline_cache(),
                }),
            }
        })?;
        let bind_groups =
            context.create_bind_groups(&program, &pipeline.get_bind_group_layout(0), &entries)?;
        Ok(Self {
            pipeline,
            bind_groups,
            texture_group: context.get_texture_group(&program, &entries),
        })
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass<'_>, slot: Slot) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_groups[slot as usize], &[]);
        if let Some(group) = &self.texture_group {
            pass.set_bind_group(1, group, &[]);
        }
    }
}

/// An attachment that starts from `load`, and is kept.
pub fn attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}
