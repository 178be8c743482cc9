//! Sessions on real drivers, with a workload whose every pixel and count is known.

use super::descriptor::WorkloadDescriptor;
use super::validation::Mismatch;
use super::{
    Frame, Needs, Session, Setup, ValidationIteration, ValidationPlan, ViewRequest, Workload,
};
use crate::error::Result;
use crate::gpu::{Gpu, Shaders};
use crate::scene::{Camera, Projection, Scene};
use crate::schema::{Clock, Metric};
use crate::settings::{Domain, Setting, Settings};
use glam::Vec3;
use meshgate_sdk::FrameRange;
use std::time::Duration;
use wgpu::{BufferUsages as Buffer, TextureFormat, TextureUsages as Texture};

const MODES: &[&str] = &["none", "srgb", "hole", "overflow", "many-passes", "no-passes", "invalid"];
const MODE: Setting = Setting::new("mode", "none", Domain::Choice(MODES), "");
const HOLE: [u32; 2] = [66, 34];
const SHADER: &str = "
    @group(0) @binding(0) var<storage, read> parameters: vec4u;
    @group(0) @binding(1) var image: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        let color = select(vec4(id.x * 4u % 256u, id.y, parameters.x, 255u), vec4(0u), all(id.xy == parameters.zw));
        textureStore(image, id.xy, vec4f(color) / 255.0);
    }";

/// Writes its camera's X into the blue channel, and counts the frames since its reset.
struct Probe {
    mode: String,
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    parameters: wgpu::Buffer,
    /// What the shader writes, and the image, which may be sRGB.
    textures: [wgpu::Texture; 2],
    age: u32,
    capacity: u32,
}

impl Probe {
    fn fill(&self, frame: &mut Frame<'_>, hole: [u32; 2]) {
        let blue = (frame.camera.position.x as u32).min(self.capacity);
        frame.write_buffer(
            &self.parameters,
            bytemuck::bytes_of(&[blue, self.age, hole[0], hole[1]]),
        );
        let [storage, image] = &self.textures;
        if self.mode == "no-passes" {
            return;
        }
        let fillers = if self.mode == "many-passes" { 1100 } else { 1 };
        (0..fillers).for_each(|_| frame.compute_pass("idle", |_| ()));
        frame.compute_pass("fill", |pass| {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, (self.mode != "invalid").then_some(&self.group), &[]);
            pass.dispatch_workgroups(image.width(), image.height(), 1);
        });
        let (from, to) = (storage.as_image_copy(), image.as_image_copy());
        frame.encoder().copy_texture_to_texture(from, to, image.size());
    }
}

impl Workload for Probe {
    const NAME: &str = "probe";
    const SETTINGS: &[Setting] = &[MODE];
    const COUNTERS: &[Metric] = &[Metric::new("blue", "", ""), Metric::new("age", "", "")];

    fn new(&Setup { gpu, size, settings, .. }: &Setup<'_>) -> Result<Self> {
        let mode: String = settings.get(&MODE);
        let pipeline = gpu.compute_pipeline("probe", SHADER, &[]);
        let storage = gpu.image(size, TextureFormat::Rgba8Unorm, Texture::STORAGE_BINDING);
        let format = if mode == "srgb" { TextureFormat::Rgba8UnormSrgb } else { storage.format() };
        let parameters =
            gpu.buffer("parameters", 16, Buffer::STORAGE | Buffer::COPY_DST | Buffer::COPY_SRC);
        let view = storage.create_view(&Default::default());
        let resources = [parameters.as_entire_binding(), wgpu::BindingResource::TextureView(&view)];
        let group = gpu.bind_in_order(&pipeline.get_bind_group_layout(0), resources);
        let textures = [storage, gpu.image(size, format, Texture::COPY_DST)];
        let capacity = if mode == "overflow" { 32 } else { 256 };
        Ok(Self { mode, pipeline, group, parameters, textures, age: 0, capacity })
    }

    fn reset(&mut self) {
        self.age = 0;
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        self.age += 1;
        self.fill(frame, if self.mode == "hole" && frame.index == 2 { HOLE } else { [999; 2] });
    }

    fn image(&self) -> &wgpu::Texture {
        &self.textures[1]
    }

    fn counter_buffer(&self) -> Option<&wgpu::Buffer> {
        Some(&self.parameters)
    }

    fn grow(&mut self, _: &Gpu) -> Result<bool> {
        let grows = self.capacity < 256;
        self.capacity <<= u32::from(grows);
        Ok(grows)
    }

    fn draw_reference(&mut self, frame: &mut Frame<'_>) -> bool {
        self.fill(frame, [999; 2]);
        true
    }

    fn explain(&self, _: &Gpu, pixel: [u32; 2]) -> Result<Option<String>> {
        Ok((pixel == HOLE).then(|| "the hole".into()))
    }

    fn draw_view(&mut self, frame: &mut Frame<'_>, _: &str) -> Result<()> {
        self.fill(frame, [self.age, 0]);
        Ok(())
    }
}

fn open_session(adapter: &str, set: &[(&str, &str)]) -> Session {
    let (descriptor, shaders) =
        (WorkloadDescriptor::from_workload::<Probe>(), Shaders::load(&[], None).unwrap());
    let mut settings = Settings::default();
    for (key, value) in [("size", "67x35")].iter().chain(set) {
        settings.set(&descriptor.get_settings(&shaders), key, value).unwrap();
    }
    let gpu = Gpu::open(Some(adapter), Needs::default(), false).unwrap();
    Session::new(&descriptor, &gpu, &Scene::default(), &settings, &shaders).unwrap()
}

fn build_cameras(frames: u32) -> Vec<Camera> {
    let projection = Projection::Perspective { yfov: 1.0, near: 0.1, far: 10.0 };
    (0..frames).map(|x| Camera::looking_at(Vec3::X * x as f32, Vec3::Z, projection)).collect()
}

fn validate_frames(adapter: &str, mode: &str, frames: u32) -> ValidationIteration {
    let plan = ValidationPlan { images: vec![3], self_check: vec![1, 2], ..Default::default() };
    open_session(adapter, &[("mode", mode)]).validate_frames(&build_cameras(frames), &plan).unwrap()
}

#[test]
fn each_frame_of_a_submission_gets_its_own_data_counters_and_hash() {
    let iteration = validate_frames("vulkan", "none", 200);
    assert_eq!(iteration.counters["blue"], Vec::from_iter(0..200));
    assert_eq!(iteration.counters["age"], Vec::from_iter(1..=200));
    assert_eq!(iteration.hashes.iter().collect::<std::collections::BTreeSet<_>>().len(), 200);
    assert_eq!(iteration.images[&3].get_pixel(66, 34).0, [8, 34, 3, 255]);
    assert_eq!(
        (iteration.self_checked, iteration.mismatches.len(), iteration.blank_frame_count),
        (vec![1, 2], 0, 0)
    );
    let invocations = iteration.statistics.iter().find(|s| s.metric.name == "compute_invocations");
    assert_eq!(invocations.unwrap().value, 67.0 * 35.0);
}

#[test]
fn a_hash_depends_on_the_bytes_alone_and_never_changes() {
    for (adapter, mode) in [("vulkan", "none"), ("vulkan", "srgb"), ("gl", "none")] {
        assert_eq!(
            validate_frames(adapter, mode, 4).hashes[3],
            "ba0ed8fbf286e361c630e33c18b91ef0",
            "{adapter} {mode}"
        );
    }
}

#[test]
fn the_self_check_finds_and_explains_one_wrong_pixel_in_the_last_corner() {
    let iteration = validate_frames("vulkan", "hole", 4);
    let [Mismatch { frame: 2, message, images: Some(_) }] = &iteration.mismatches[..] else {
        panic!("{} mismatches", iteration.mismatches.len())
    };
    assert!(message.ends_with("in 1 pixels, such as (66, 34): the hole"), "{message}");
}

#[test]
fn an_iteration_that_overflowed_is_drawn_again() {
    assert_eq!(validate_frames("vulkan", "overflow", 140).counters["blue"], Vec::from_iter(0..140));
}

#[test]
fn a_range_wraps_around_the_path_and_times_each_stage() {
    for adapter in ["vulkan", "gl"] {
        let set = open_session(adapter, &[])
            .time_frames(&build_cameras(5), FrameRange { start: 3, count: 250 }, true)
            .unwrap();
        let frames: Vec<u32> = set.samples.iter().map(|sample| sample.frame_index).collect();
        assert_eq!(frames, (3..253).map(|frame| frame % 5).collect::<Vec<_>>(), "{adapter}");
        assert_eq!(
            (set.clock, &set.stage_names[..]),
            (Clock::Gpu, &["idle".into(), "fill".into()][..])
        );
        assert!(
            set.samples
                .iter()
                .all(|sample| sample.stages[1] > 0.0 && sample.gpu_ms >= sample.stages[1])
        );
    }
}

#[test]
fn frames_are_timed_without_their_stages_and_with_the_hosts_time() {
    for adapter in ["vulkan", "gl"] {
        let range = FrameRange { start: 4, count: 3 };
        let set = open_session(adapter, &[]).time_frames(&build_cameras(5), range, false).unwrap();
        let positions: Vec<_> = set.samples.iter().map(|s| (s.iteration, s.frame_index)).collect();
        assert_eq!((set.clock, positions), (Clock::Gpu, vec![(0, 4), (1, 0), (1, 1)]), "{adapter}");
        assert!(set.stage_names.is_empty());
        assert!(
            set.samples
                .iter()
                .all(|s| s.gpu_ms > 0.0 && s.cpu_ms > Some(0.0) && s.stages.is_empty())
        );
    }
}

#[test]
fn a_frame_may_have_more_passes_than_a_query_set_holds() {
    let mut session = open_session("vulkan", &[("mode", "many-passes")]);
    let set =
        session.time_frames(&build_cameras(2), FrameRange { start: 0, count: 2 }, true).unwrap();
    assert_eq!((set.samples.len(), set.discarded_count), (2, 0));
}

#[test]
fn without_timestamps_the_wall_clock_is_used_and_named() {
    for setting in [("time.clock", "wall"), ("mode", "no-passes")] {
        let mut session = open_session("vulkan", &[setting]);
        assert!(session.warm_up(&build_cameras(3), Duration::ZERO).unwrap() > 0.0);
        let set = session
            .time_frames(&build_cameras(3), FrameRange { start: 0, count: 6 }, true)
            .unwrap();
        assert_eq!((set.clock, set.samples.len(), set.stage_names.len()), (Clock::Wall, 6, 0));
        assert!(set.samples.iter().all(|sample| sample.gpu_ms > 0.0));
    }
}

#[test]
fn a_frozen_view_has_one_frame_s_history_and_another_s_camera() {
    let request = ViewRequest { frozen_frame: Some(6), ..ViewRequest::from_frame(1) };
    let image = open_session("vulkan", &[]).render_view(&build_cameras(9), &request).unwrap();
    assert_eq!((image.get_pixel(7, 0).0, image.get_pixel(0, 0).0), ([0; 4], [0, 0, 1, 255]));
}

#[test]
fn a_counter_may_not_shadow_a_field_of_the_record() {
    const CLASHING: &[Metric] = &[Metric::new("frames", "", "")];
    let descriptor =
        WorkloadDescriptor { counters: CLASHING, ..WorkloadDescriptor::from_workload::<Probe>() };
    let (gpu, shaders) =
        (Gpu::open(None, Needs::default(), false).unwrap(), Shaders::load(&[], None).unwrap());
    let built = Session::new(&descriptor, &gpu, &Scene::default(), &Settings::default(), &shaders);
    assert!(built.err().unwrap().to_string().contains("cannot be named `frames`"));
}

#[test]
fn misuse_of_wgpu_is_an_error_and_no_panic() {
    let mut session = open_session("vulkan", &[("mode", "invalid")]);
    let error = session
        .time_frames(&build_cameras(2), FrameRange { start: 0, count: 2 }, true)
        .unwrap_err();
    assert!(error.to_string().contains("wgpu reported"), "{error}");
}
