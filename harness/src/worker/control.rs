//! A fixed workload, whose time moves with the machine and never with the code under test.

use super::descriptor::WorkloadDescriptor;
use super::frame::Frame;
use super::session::Session;
use super::workload::{Setup, Workload};
use crate::error::Result;
use crate::gpu::{Gpu, Shaders};
use crate::scene::{Camera, Projection, Scene};
use crate::settings::{Settings, common::SIZE};
use glam::Vec3;
use meshgate_sdk::{FrameRange, SampleSet};
use std::time::Duration;

const PROJECTION: Projection = Projection::Perspective { yfov: 1.0, near: 1.0, far: 2.0 };

/// Arithmetic and scattered reads. Baselines hold its time, so it must never change.
pub(super) struct Control {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    image: wgpu::Texture,
}

impl Control {
    /// Builds it at a size that takes a GPU, or else a CPU, about a millisecond, and warms it up.
    pub fn create_session(gpu: &Gpu) -> Result<Session> {
        let mut settings = Settings::default();
        settings.set(&[SIZE], &SIZE.key, if gpu.is_software() { "128x64" } else { "2048x1024" })?;
        let shaders = Shaders::load(&[], None)?;
        let mut session = Session::new(
            &WorkloadDescriptor::from_workload::<Self>(),
            gpu,
            &Scene::default(),
            &settings,
            &shaders,
        )?;
        session.warm_up(&Self::get_cameras(), Duration::ZERO)?;
        Ok(session)
    }

    pub fn time_frames(session: &mut Session, count: u32) -> Result<SampleSet> {
        session.time_frames(&Self::get_cameras(), FrameRange { start: 0, count }, false)
    }

    fn get_cameras() -> [Camera; 1] {
        [Camera::looking_at(Vec3::Z, Vec3::ZERO, PROJECTION)]
    }
}

impl Workload for Control {
    const NAME: &str = "control";

    fn new(&Setup { gpu, size, .. }: &Setup<'_>) -> Result<Self> {
        let pipeline = gpu.compute_pipeline(Self::NAME, include_str!("control.wgsl"), &[]);
        let image =
            gpu.image(size, wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::STORAGE_BINDING);
        let table = gpu.buffer("table", size.pixels() * 4, wgpu::BufferUsages::STORAGE);
        let view = image.create_view(&Default::default());
        let resources = [table.as_entire_binding(), wgpu::BindingResource::TextureView(&view)];
        let group = gpu.bind_in_order(&pipeline.get_bind_group_layout(0), resources);
        Ok(Self { pipeline, group, image })
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        frame.compute_pass(Self::NAME, |pass| {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.group, &[]);
            pass.dispatch_workgroups(self.image.width() / 8, self.image.height() / 8, 1);
        });
    }

    fn image(&self) -> &wgpu::Texture {
        &self.image
    }
}
