//! Counts the triangles of the meshlets that Bevy rasterised, after each timed frame's last timestamp.

use bevy::{
    pbr::experimental::meshlet::raster_lists,
    prelude::*,
    render::{
        RenderApp,
        renderer::{RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};

use crate::{Result, gpu, probe::Purpose};

const WORKGROUPS: u32 = 64;
const COUNT_BYTES: u64 = 4;

#[derive(Resource, Clone)]
pub struct Census {
    pipeline: wgpu::ComputePipeline,
    sum: wgpu::Buffer,
    counts: wgpu::Buffer,
}

impl Census {
    pub fn install(app: &mut App, device: &RenderDevice, timed_frames: usize) -> Self {
        let census = Self {
            pipeline: gpu::compute_pipeline(device, "peer_census", include_str!("census.wgsl")),
            sum: device.wgpu_device().create_buffer(&wgpu::BufferDescriptor {
                label: Some("peer_census"),
                size: COUNT_BYTES,
                usage: wgpu::BufferUsages::STORAGE
                    | wgpu::BufferUsages::COPY_SRC
                    | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            counts: gpu::readback_buffer(device, timed_frames as u64 * COUNT_BYTES),
        };
        app.sub_app_mut(RenderApp)
            .insert_resource(census.clone())
            .add_systems(RenderGraph, count.in_set(RenderGraphSystems::Finish));
        census
    }

    /// One count for each timed frame, back faces included.
    pub fn triangles(&self, device: &RenderDevice) -> Result<Vec<f64>> {
        let bytes = gpu::read(device, &self.counts)?;
        Ok((bytes.as_chunks().0.iter()).map(|&word| f64::from(u32::from_le_bytes(word))).collect())
    }
}

fn count(world: &World) {
    let (Purpose::Timed(frame), Some(lists)) = (*world.resource::<Purpose>(), raster_lists(world))
    else {
        return;
    };
    let census = world.resource::<Census>();
    let device = world.resource::<RenderDevice>().wgpu_device();
    let entries: Vec<_> = (0..)
        .zip(lists.into_iter().chain([census.sum.as_entire_binding()]))
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("peer_census"),
        layout: &census.pipeline.get_bind_group_layout(0),
        entries: &entries,
    });

    let mut encoder = device.create_command_encoder(&default());
    encoder.clear_buffer(&census.sum, 0, None);
    gpu::dispatch(&mut encoder, &census.pipeline, &bindings, WORKGROUPS);
    let offset = frame as u64 * COUNT_BYTES;
    encoder.copy_buffer_to_buffer(&census.sum, 0, &census.counts, offset, COUNT_BYTES);
    world.resource::<RenderQueue>().submit([encoder.finish()]);
}
