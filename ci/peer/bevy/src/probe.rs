//! What this program adds to Bevy's render world: timestamps, frame pacing and one readback.
//!
//! Bevy's own diagnostics leave out meshlet shading, do not say which frame a sample is from, and
//! lose samples when two frames finish together. So timestamps are written here, by systems placed
//! directly before and after Bevy's two meshlet systems.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    },
    time::Instant,
};

use bevy::{
    core_pipeline::schedule::Core3d,
    ecs::schedule::InternedSystemSet,
    pbr::experimental::meshlet::COMPUTE_ONLY,
    prelude::*,
    render::{
        Extract, Render, RenderApp, RenderSystems,
        render_asset::RenderAssets,
        render_resource::{CachedPipelineState, PipelineCache, PipelineDescriptor},
        renderer::{
            PendingCommandBuffers, RenderContext, RenderDevice, RenderGraph, RenderGraphSystems,
            RenderQueue,
        },
        texture::GpuImage,
    },
};

use crate::{Result, fail, gpu};

/// Timestamps, in the order in which the GPU writes them.
#[derive(Clone, Copy)]
enum Stamp {
    FrameBegin,
    VisibilityBegin,
    VisibilityEnd,
    ShadingBegin,
    ShadingEnd,
    FrameEnd,
}
const STAMPS: u32 = Stamp::FrameEnd as u32 + 1;
const FRAME_BYTES: u64 = STAMPS as u64 * 8;

/// Without a swap chain nothing else stops the CPU from running ahead. Two is Bevy's default
/// frame latency for a window.
const FRAMES_IN_FLIGHT: usize = 2;

/// What the frame being drawn is for. It travels to the render world with the camera's pose.
#[derive(Resource, Clone, Copy, Default)]
pub enum Purpose {
    #[default]
    Untimed,
    /// The nth timed frame.
    Timed(usize),
    Capture,
}

/// Travels with the pose too, so that it takes effect between two frames.
#[derive(Resource, Default)]
pub struct ComputeOnly(pub bool);

/// One timed frame, in milliseconds.
pub struct Frame {
    pub visibility: f64,
    pub shading: f64,
    pub gpu: f64,
    pub wall: f64,
}

#[derive(Resource, Clone, Deref)]
pub struct Probe(Arc<State>);

pub struct State {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    ticks: wgpu::Buffer,
    /// A bit for each stamp recorded in the current frame.
    written: AtomicU32,
    wall_ms: Mutex<Vec<f64>>,
    ready: AtomicBool,
    target: Handle<Image>,
    size: UVec2,
    pixels: wgpu::Buffer,
}

impl Probe {
    pub fn install(
        app: &mut App,
        device: &RenderDevice,
        timed_frames: usize,
        target: Handle<Image>,
        size: UVec2,
    ) -> Self {
        let raw = device.wgpu_device();
        let probe = Self(Arc::new(State {
            queries: raw.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("peer_stamps"),
                ty: wgpu::QueryType::Timestamp,
                count: STAMPS,
            }),
            resolved: raw.create_buffer(&wgpu::BufferDescriptor {
                label: Some("peer_resolved_stamps"),
                size: FRAME_BYTES,
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            }),
            ticks: gpu::readback_buffer(device, timed_frames as u64 * FRAME_BYTES),
            written: AtomicU32::new(0),
            wall_ms: Mutex::default(),
            ready: AtomicBool::new(false),
            target,
            size,
            pixels: gpu::readback_buffer(device, row_bytes(size) as u64 * u64::from(size.y)),
        }));

        app.init_resource::<Purpose>()
            .init_resource::<ComputeOnly>()
            .sub_app_mut(RenderApp)
            .init_resource::<Purpose>()
            .insert_resource(probe.clone())
            .add_systems(ExtractSchedule, extract_purpose)
            .add_systems(Render, (place_stamps, check_pipelines).in_set(RenderSystems::Cleanup))
            .add_systems(
                RenderGraph,
                (
                    begin_frame.in_set(RenderGraphSystems::Begin),
                    end_frame.after(RenderGraphSystems::Render).before(RenderGraphSystems::Submit),
                    pace.in_set(RenderGraphSystems::Finish),
                ),
            );
        probe
    }

    /// Whether the latest frame had every pipeline compiled and every timestamp in place.
    pub fn ready(&self) -> bool {
        self.ready.load(SeqCst)
    }

    pub fn frames(&self, device: &RenderDevice, queue: &RenderQueue) -> Result<Vec<Frame>> {
        let bytes = gpu::read(device, &self.ticks)?;
        let ticks: Vec<_> =
            (bytes.as_chunks().0.iter()).map(|&word| u64::from_le_bytes(word)).collect();
        let wall_ms = self.wall_ms.lock().unwrap();
        if wall_ms.len() * STAMPS as usize != ticks.len() {
            return Err("not every timed frame was rendered".into());
        }
        let tick_ms = f64::from(queue.get_timestamp_period()) * 1e-6;
        let mut frames = Vec::new();
        for (t, &wall) in ticks.chunks(STAMPS as usize).zip(wall_ms.iter()) {
            let span = |from: Stamp, to: Stamp| match t[to as usize].checked_sub(t[from as usize]) {
                Some(ticks) if t.first() != t.last() => Ok(ticks as f64 * tick_ms),
                _ => Err(format!("the adapter gave bad timestamps: {t:?}")),
            };
            frames.push(Frame {
                visibility: span(Stamp::VisibilityBegin, Stamp::VisibilityEnd)?,
                shading: span(Stamp::ShadingBegin, Stamp::ShadingEnd)?,
                gpu: span(Stamp::FrameBegin, Stamp::FrameEnd)?,
                wall,
            });
        }
        Ok(frames)
    }

    /// The captured frame as tightly packed sRGB RGBA.
    pub fn pixels(&self, device: &RenderDevice) -> Result<Vec<u8>> {
        Ok(gpu::read(device, &self.pixels)?
            .chunks(row_bytes(self.size))
            .flat_map(|row| &row[..self.size.x as usize * 4])
            .copied()
            .collect())
    }

    fn stamp(&self, encoder: &mut wgpu::CommandEncoder, stamp: Stamp) {
        encoder.write_timestamp(&self.queries, stamp as u32);
        self.written.fetch_or(1 << stamp as u32, SeqCst);
    }

    fn all_written(&self) -> bool {
        self.written.load(SeqCst).count_ones() == STAMPS
    }
}

fn row_bytes(size: UVec2) -> usize {
    RenderDevice::align_copy_bytes_per_row(size.x as usize * 4)
}

fn extract_purpose(
    main: Extract<Res<Purpose>>,
    compute_only: Extract<Res<ComputeOnly>>,
    mut render: ResMut<Purpose>,
) {
    *render = **main;
    COMPUTE_ONLY.store(compute_only.0, SeqCst);
}

/// Once the camera's schedule has run, its order is known, which is also the order of its GPU
/// commands. Each stamp is pinned between two neighbours in that order, so that a span holds one
/// of Bevy's systems and nothing else.
fn place_stamps(mut schedules: ResMut<Schedules>, mut placed: Local<bool>) {
    if *placed {
        return;
    }
    let schedule = schedules.get_mut(Core3d).expect("Bevy has a 3D schedule");
    let Ok(systems) = schedule.systems() else {
        return;
    };
    let (names, sets): (Vec<String>, Vec<Vec<InternedSystemSet>>) = systems
        .map(|(_, system)| (system.name().to_string(), system.default_system_sets()))
        .unzip();
    let position = |name: &str| {
        (names.iter().position(|n| n.ends_with(name)))
            .unwrap_or_else(|| fail(format!("Bevy has no system named {name}")))
    };
    let visibility = position("::meshlet_visibility_buffer_raster");
    let shading = position("::meshlet_main_opaque_pass");

    for (stamp, cut) in [
        (Stamp::VisibilityBegin, visibility),
        (Stamp::VisibilityEnd, visibility + 1),
        (Stamp::ShadingBegin, shading),
        (Stamp::ShadingEnd, shading + 1),
    ] {
        let mut system = (move |probe: Res<Probe>, mut context: RenderContext| {
            probe.stamp(context.command_encoder(), stamp);
        })
        .into_configs();
        for &set in sets[..cut].iter().flatten() {
            system = system.after(set);
        }
        for &set in sets[cut..].iter().flatten() {
            system = system.before(set);
        }
        schedule.add_systems(system);
    }
    *placed = true;
}

fn check_pipelines(cache: Res<PipelineCache>, probe: Res<Probe>, purpose: Res<Purpose>) {
    let waiting = cache.waiting_pipelines().count();
    let mut shades_meshlets = false;
    for pipeline in cache.pipelines() {
        match (&pipeline.state, &pipeline.descriptor) {
            // A pipeline whose shader is still loading is in error too, but counts as waiting.
            (CachedPipelineState::Err(error), _) if waiting == 0 => {
                fail(format!("a pipeline failed to compile: {error}"))
            }
            (CachedPipelineState::Ok(_), PipelineDescriptor::RenderPipelineDescriptor(render)) => {
                shades_meshlets |= (render.vertex.shader.path())
                    .is_some_and(|path| path.path().ends_with("meshlet_mesh_material.wgsl"));
            }
            _ => {}
        }
    }
    let ready = waiting == 0 && shades_meshlets && probe.all_written();
    if !ready && !matches!(*purpose, Purpose::Untimed) {
        fail("a measured frame was drawn with pipelines or timestamps missing");
    }
    probe.ready.store(ready, SeqCst);
}

fn begin_frame(
    probe: Res<Probe>,
    device: Res<RenderDevice>,
    mut pending: ResMut<PendingCommandBuffers>,
) {
    probe.written.store(0, SeqCst);
    let mut encoder = device.create_command_encoder(&default());
    probe.stamp(&mut encoder, Stamp::FrameBegin);
    pending.push([encoder.finish()]);
}

fn end_frame(
    probe: Res<Probe>,
    purpose: Res<Purpose>,
    device: Res<RenderDevice>,
    images: Res<RenderAssets<GpuImage>>,
    mut pending: ResMut<PendingCommandBuffers>,
) {
    let mut encoder = device.create_command_encoder(&default());
    probe.stamp(&mut encoder, Stamp::FrameEnd);
    match *purpose {
        // Resolving a query that was never written can block the GPU for good.
        Purpose::Timed(frame) if probe.all_written() => {
            let offset = frame as u64 * FRAME_BYTES;
            encoder.resolve_query_set(&probe.queries, 0..STAMPS, &probe.resolved, 0);
            encoder.copy_buffer_to_buffer(&probe.resolved, 0, &probe.ticks, offset, FRAME_BYTES);
        }
        Purpose::Capture => {
            let image = images.get(&probe.target).expect("the target was drawn to");
            encoder.copy_texture_to_buffer(
                image.texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo {
                    buffer: &probe.pixels,
                    layout: wgpu::TexelCopyBufferLayout {
                        offset: 0,
                        bytes_per_row: Some(row_bytes(probe.size) as u32),
                        rows_per_image: None,
                    },
                },
                image.texture.size(),
            );
        }
        _ => {}
    }
    pending.push([encoder.finish()]);
}

/// Limits the frames in flight, and notes the time from one frame's end to the next.
fn pace(
    probe: Res<Probe>,
    purpose: Res<Purpose>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    mut in_flight: Local<VecDeque<wgpu::SubmissionIndex>>,
    mut previous_end: Local<Option<Instant>>,
) {
    in_flight.push_back(queue.submit([]));
    if in_flight.len() > FRAMES_IN_FLIGHT {
        let oldest =
            wgpu::PollType::Wait { submission_index: in_flight.pop_front(), timeout: None };
        if let Err(error) = device.poll(oldest) {
            fail(format!("waiting for the GPU: {error}"));
        }
    }
    let now = Instant::now();
    if let (Some(previous), Purpose::Timed(_)) = (previous_end.replace(now), *purpose) {
        let ms = (now - previous).as_secs_f64() * 1e3;
        probe.wall_ms.lock().unwrap().push(ms);
    }
}
