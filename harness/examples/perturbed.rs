//! The meshlet renderer with a planted timing fault, for `ci/fault-timing-study.py`. No image or counter changes.
//!
//! | Variable | Fault |
//! |---|---|
//! | `DELAY_STEPS` | The length of a GPU delay, in steps of a serial loop. |
//! | `DELAY_FRAME` | The index of a frame that always has the delay. |
//! | `DELAY_PROBABILITY` | The probability that any frame has it. |
//! | `HOST_MICROSECONDS` | Host time that is added to every frame. |

use meshgate::wgpu::{self, BufferUsages};
use meshgate::{
    Description, Frame, Gpu, MeshletRenderer, Metric, Needs, Reading, Result, Scene, Setting,
    Settings, Setup, ShaderFile, Workload,
};
use std::time::{Duration, Instant};

const DELAY_SHADER: &str = "
    override STEPS: u32;
    @group(0) @binding(0) var<storage, read_write> result: u32;
    @compute @workgroup_size(1) fn main() {
        var state = result;
        for (var i = 0u; i < STEPS; i++) { state = (state ^ (state >> 7u)) * 747796405u + i; }
        result = state;
    }";

struct PerturbedRenderer {
    renderer: MeshletRenderer,
    delay: (wgpu::ComputePipeline, wgpu::BindGroup),
    delay_frame: Option<f64>,
    delay_probability: f64,
    host_duration: Duration,
}

fn read_variable(name: &str) -> Option<f64> {
    std::env::var(name)
        .ok()
        .map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

impl Workload for PerturbedRenderer {
    const NAME: &str = MeshletRenderer::NAME;
    const SETTINGS: &[Setting] = MeshletRenderer::SETTINGS;
    const SHADERS: &[ShaderFile] = MeshletRenderer::SHADERS;
    const COUNTERS: &[Metric] = MeshletRenderer::COUNTERS;

    fn needs() -> Needs {
        MeshletRenderer::needs()
    }

    fn prepare(scene: &Scene, settings: &Settings) -> Result<Vec<Reading>> {
        MeshletRenderer::prepare(scene, settings)
    }

    fn new(setup: &Setup<'_>) -> Result<Self> {
        let [steps, delay_probability, microseconds] =
            ["DELAY_STEPS", "DELAY_PROBABILITY", "HOST_MICROSECONDS"]
                .map(|name| read_variable(name).unwrap_or(0.0));
        let pipeline = setup.gpu.compute_pipeline("delay", DELAY_SHADER, &[("STEPS", steps)]);
        let result = setup.gpu.buffer("delay", 4, BufferUsages::STORAGE);
        let group = setup
            .gpu
            .bind_in_order(&pipeline.get_bind_group_layout(0), [result.as_entire_binding()]);
        Ok(Self {
            renderer: MeshletRenderer::new(setup)?,
            delay: (pipeline, group),
            delay_frame: read_variable("DELAY_FRAME"),
            delay_probability,
            host_duration: Duration::from_secs_f64(microseconds / 1e6),
        })
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        self.renderer.draw(frame);
        if self.delay_frame == Some(frame.index.into()) || fastrand::f64() < self.delay_probability
        {
            frame.compute_pass("delay", |pass| {
                pass.set_pipeline(&self.delay.0);
                pass.set_bind_group(0, &self.delay.1, &[]);
                pass.dispatch_workgroups(1, 1, 1);
            });
        }
        let started = Instant::now();
        while started.elapsed() < self.host_duration {
            std::hint::spin_loop();
        }
    }

    fn describe(&self) -> Description {
        self.renderer.describe()
    }

    fn reset(&mut self) {
        self.renderer.reset();
    }

    fn image(&self) -> &wgpu::Texture {
        self.renderer.image()
    }

    fn counter_buffer(&self) -> Option<&wgpu::Buffer> {
        self.renderer.counter_buffer()
    }

    fn count(&self, words: &[u32]) -> Vec<u64> {
        self.renderer.count(words)
    }

    fn grow(&mut self, gpu: &Gpu) -> Result<bool> {
        self.renderer.grow(gpu)
    }
}

fn main() -> std::process::ExitCode {
    meshgate::main::<PerturbedRenderer>()
}
