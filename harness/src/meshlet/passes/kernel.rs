//! A compute pipeline with its bind groups.

use super::context::Context;
use crate::error::Result;
use crate::meshlet::{resources::uniform::Slot, wgsl::SHADE_WORKGROUP};

/// How many workgroups a kernel launches.
pub enum Launch {
    Fixed([u32; 2]),
    /// As many as this buffer says for the phase.
    Counted(wgpu::Buffer),
}

impl Launch {
    /// A thread for each of at most `items`.
    pub fn items(context: &Context, items: u64) -> Self {
        Self::Fixed([context.groups_for(items), 1])
    }

    /// A workgroup for each block of the image.
    pub fn blocks(context: &Context) -> Self {
        Self::Fixed(context.view.targets.blocks)
    }

    /// A thread for each pixel.
    pub fn pixels(context: &Context) -> Self {
        let size = context.view.targets.size;
        Self::Fixed([
            size.width.div_ceil(SHADE_WORKGROUP[0]),
            size.height.div_ceil(SHADE_WORKGROUP[1]),
        ])
    }
}

pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    bind_groups: Vec<wgpu::BindGroup>,
    texture_group: Option<wgpu::BindGroup>,
    launch: Launch,
}

impl Kernel {
    pub fn new(context: &Context, files: &[&[&str]], entry: &str, launch: Launch) -> Result<Self> {
        let (program, pipeline) = &*context.compile_kernel(files, entry)?;
        let bind_groups =
            context.create_bind_groups(program, &pipeline.get_bind_group_layout(0), &[entry])?;
        Ok(Self {
            pipeline: pipeline.clone(),
            bind_groups,
            texture_group: context.get_texture_group(program, &[entry]),
            launch,
        })
    }

    pub fn run(&self, pass: &mut wgpu::ComputePass<'_>, slot: Slot) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_groups[slot as usize], &[]);
        if let Some(group) = &self.texture_group {
            pass.set_bind_group(1, group, &[]);
        }
        match &self.launch {
            Launch::Fixed([x, y]) => pass.dispatch_workgroups(*x, *y, 1),
            Launch::Counted(launches) => {
                pass.dispatch_workgroups_indirect(launches, slot.phase() as u64 * 16)
            }
        }
    }
}
