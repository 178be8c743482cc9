//! A workload that goes wrong in the way that `--set fault=...` names. Tests build it as an outside crate.

use meshgate::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};
use meshgate::{Domain, Frame, Gpu, Needs, Result, Setting, Setup, Workload};

const FAULTS: &[&str] = &["none", "chatter", "panic", "abort", "lose", "allocate", "endless", "reference"];
const FAULT: Setting = Setting::new("fault", "none", Domain::Choice(FAULTS), "What goes wrong.");
const SHADER: &str = "
    override ROUNDS: u32;
    @group(0) @binding(0) var picture: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
        var x = id.x + id.y;
        for (var i = 0u; i < ROUNDS; i++) { x = (x ^ (x >> 7u)) * 747796405u + i; }
        textureStore(picture, id.xy % textureDimensions(picture), vec4f(f32(x % 256u) / 255.0));
    }";

struct Faulty {
    fault: String,
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    image: wgpu::Texture,
}

impl Workload for Faulty {
    const NAME: &str = "faulty";
    const SETTINGS: &[Setting] = &[FAULT];

    fn needs() -> Needs {
        let asked = std::env::var_os("FAULTY_NEEDS_RAYS").map(|_| wgpu::Features::EXPERIMENTAL_RAY_QUERY);
        Needs { required: asked.unwrap_or_default(), ..Needs::default() }
    }

    fn new(&Setup { gpu, size, settings, .. }: &Setup<'_>) -> Result<Self> {
        let fault: String = settings.get(&FAULT);
        let rounds = if fault == "endless" { u32::MAX } else { 1 };
        let pipeline = gpu.compute_pipeline("faulty", SHADER, &[("ROUNDS", rounds.into())]);
        let image = gpu.image(size, TextureFormat::Rgba8Unorm, TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST);
        let view = image.create_view(&Default::default());
        let view = wgpu::BindingResource::TextureView(&view);
        let group = gpu.bind_in_order(&pipeline.get_bind_group_layout(0), [view]);
        if fault == "allocate" {
            gpu.read(&gpu.buffer("too large", 1 << 46, BufferUsages::COPY_SRC), 0..4)?;
        }
        Ok(Self { fault, gpu: gpu.clone(), pipeline, group, image })
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        match self.fault.as_str() {
            "chatter" => print!("{{\"Ok\": chatter"),
            "panic" => panic!("the renderer's own words"),
            "abort" => std::process::abort(),
            "lose" => self.gpu.device.destroy(),
            "endless" => eprintln!("worker {}", std::process::id()),
            _ => {}
        }
        // The software driver cuts loops short, so it takes many of them to seem endless.
        let side = if self.fault == "endless" { 8192 } else { 16 };
        frame.compute_pass("fill", |pass| {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.group, &[]);
            pass.dispatch_workgroups(side, side, 1);
        });
    }

    fn image(&self) -> &wgpu::Texture {
        &self.image
    }

    fn draw_reference(&mut self, frame: &mut Frame<'_>) -> bool {
        if self.fault == "reference" {
            let at = |x| wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y: 3, z: 0 }, ..self.image.as_image_copy() };
            let zeros = self.gpu.buffer("zeros", 4, BufferUsages::COPY_SRC);
            let zeros = wgpu::TexelCopyBufferInfo { buffer: &zeros, layout: Default::default() };
            frame.encoder().copy_buffer_to_texture(zeros, at(5), wgpu::Extent3d::default());
        }
        true
    }
}

fn main() -> std::process::ExitCode {
    if std::env::args().any(|word| word == "--bench") {
        let mut criterion = meshgate::criterion::Criterion::default().configure_from_args();
        meshgate::bench::<Faulty>(&mut criterion, "scenes", None, &["frames=2"]).unwrap();
        return std::process::ExitCode::SUCCESS;
    }
    meshgate::main::<Faulty>()
}
