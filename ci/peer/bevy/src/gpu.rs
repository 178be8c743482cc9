//! Opens the device, runs small compute shaders on it, and reads buffers back.

use bevy::{
    pbr::experimental::meshlet::MeshletPlugin,
    render::{
        renderer::{RenderDevice, initialize_renderer},
        settings::{RenderResources, WgpuSettings},
    },
    tasks::block_on,
};
use wgpu::{Backends, Features, InstanceFlags};

use crate::Result;

/// Opens the device the way Bevy does, but early, so that a poor adapter fails before the bake.
pub fn open() -> Result<RenderResources> {
    let backends = Backends::from_env().unwrap_or(Backends::VULKAN | Backends::METAL);
    let needed = MeshletPlugin::required_wgpu_features()
        | Features::TIMESTAMP_QUERY
        | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
    let settings = WgpuSettings {
        backends: Some(backends),
        // Bevy drops wgpu's extra dispatch before each indirect call whenever DX12 is ruled out.
        instance_flags: (InstanceFlags::default() - InstanceFlags::VALIDATION_INDIRECT_CALL)
            .with_env(),
        // Ray queries, mesh shaders and the like: unused here, and one more way to fail.
        disabled_features: Some(Features::all_experimental_mask() - needed),
        ..WgpuSettings::default()
    };
    let resources = block_on(initialize_renderer(backends, None, &settings));

    let RenderResources(device, _, info, ..) = &resources;
    let missing = needed - device.features();
    if !missing.is_empty() {
        return Err(format!(
            "the adapter {:?} lacks features that Bevy's meshlets or their timing need: {missing}",
            info.name
        )
        .into());
    }
    Ok(resources)
}

/// Bevy drops clusters silently when its queues are full, and spends no time on empty slots,
/// so the default is generous.
pub fn cluster_slots(device: &RenderDevice, asked: Option<u32>) -> Result<u32> {
    const DEFAULT_SLOTS: u32 = 1 << 24;
    const BEVY_MAX_SLOTS: u64 = 1 << 25;
    const SLOT_BYTES: u64 = 8;
    let limits = device.limits();
    let bytes = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size);
    let most = BEVY_MAX_SLOTS.min(bytes / SLOT_BYTES) as u32;
    match asked {
        None => Ok(DEFAULT_SLOTS.min(most)),
        Some(slots) if (1..=most).contains(&slots) => Ok(slots),
        Some(_) => Err(format!("--cluster-slots must be 1 to {most} on this adapter").into()),
    }
}

pub fn compute_pipeline(device: &RenderDevice, label: &str, source: &str) -> wgpu::ComputePipeline {
    let raw = device.wgpu_device();
    let module = raw.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(label),
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

pub fn dispatch(
    encoder: &mut wgpu::CommandEncoder,
    pipeline: &wgpu::ComputePipeline,
    bindings: &wgpu::BindGroup,
    workgroups: u32,
) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, bindings, &[]);
    pass.dispatch_workgroups(workgroups, 1, 1);
}

pub fn readback_buffer(device: &RenderDevice, size: u64) -> wgpu::Buffer {
    device.wgpu_device().create_buffer(&wgpu::BufferDescriptor {
        label: Some("peer_readback"),
        size,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    })
}

pub fn read(device: &RenderDevice, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
    let (sender, receiver) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| {
        sender.send(result).ok();
    });
    device.poll(wgpu::PollType::wait_indefinitely())?;
    receiver.recv()??;
    let bytes = buffer.get_mapped_range(..).to_vec();
    buffer.unmap();
    Ok(bytes)
}
