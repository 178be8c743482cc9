//! Untimed arithmetic between frames. A GPU that waits for the CPU drops its clocks, which would
//! count against Bevy on workloads with many instances.

use bevy::{
    prelude::*,
    render::{
        RenderApp,
        renderer::{RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue},
    },
};

use crate::gpu;

pub fn install(app: &mut App, device: &RenderDevice, rounds: u32) {
    let raw = device.wgpu_device();
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> sink: f32;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
             var x = f32(id.x);
             for (var i = 0u; i < {rounds}u; i++) {{ x = fract(x * 1.37 + 0.11); }}
             if x == sink + 2.0 {{ sink = x; }}
         }}"
    );
    let pipeline = gpu::compute_pipeline(device, "peer_ballast", &source);
    let sink = raw.create_buffer(&wgpu::BufferDescriptor {
        label: Some("peer_ballast"),
        size: 4,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let bindings = raw.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("peer_ballast"),
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: sink.as_entire_binding() }],
    });

    let submit = move |device: Res<RenderDevice>, queue: Res<RenderQueue>| {
        let mut encoder = device.create_command_encoder(&default());
        gpu::dispatch(&mut encoder, &pipeline, &bindings, 256);
        queue.submit([encoder.finish()]);
    };
    app.sub_app_mut(RenderApp).add_systems(RenderGraph, submit.in_set(RenderGraphSystems::Finish));
}
