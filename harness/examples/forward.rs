//! A plain forward renderer, with every meshgate command:
//!
//!     cargo run --release --example forward -- run sculpt --set forward.light=0.5

use meshgate::wgpu::util::{BufferInitDescriptor, DeviceExt};
use meshgate::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};
use meshgate::{Domain, Frame, Result, Setting, Setup, ShaderFile, Workload};

const LIGHT: Setting =
    Setting::new("forward.light", "1", Domain::Number(0.0, 4.0), "The light's strength.");

const SHADER: &str = "
struct View { clip_from_world: mat4x4f, light: vec4f }
@group(0) @binding(0) var<uniform> view: View;
struct Corner { @builtin(position) clip: vec4f, @location(0) world: vec3f }

@vertex fn vertex(@location(0) world: vec3f) -> Corner {
    return Corner(view.clip_from_world * vec4(world, 1.0), world);
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    let normal = normalize(cross(dpdy(corner.world), dpdx(corner.world)));
    return vec4(vec3(0.1 + 0.7 * abs(dot(normal, view.light.xyz))), 1.0);
}";

struct Forward {
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
    view: wgpu::Buffer,
    corners: wgpu::Buffer,
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
    aspect: f32,
    light: f32,
}

impl Workload for Forward {
    const NAME: &str = "forward";
    const SETTINGS: &[Setting] = &[LIGHT];
    const SHADERS: &[ShaderFile] = &[("forward.wgsl", SHADER)];

    fn new(&Setup { gpu, scene, size, settings, shaders, .. }: &Setup<'_>) -> Result<Self> {
        // Every triangle in world space: simple, and fine for small scenes.
        let corners = scene.instances.iter().flat_map(|instance| {
            let mesh = &scene.meshes[instance.mesh as usize];
            let corners = mesh.indices.iter().map(|&index| mesh.positions[index as usize]);
            corners.flat_map(|p| instance.world_from_object.transform_point3(p).to_array())
        });
        let contents = &bytes(corners);
        let corners = BufferInitDescriptor { label: None, contents, usage: BufferUsages::VERTEX };
        let corners = gpu.device.create_buffer_init(&corners);

        let target = |format| {
            let texture = gpu.image(size, format, TextureUsages::RENDER_ATTACHMENT);
            texture.create_view(&Default::default())
        };
        let program = shaders.compile(gpu, settings, "", &["forward.wgsl"])?;
        let pipeline =
            program.pipeline(|module, options| pipeline(&gpu.device, module, options))?;
        let view = gpu.buffer("view", 80, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let group =
            gpu.bind_in_order(&pipeline.get_bind_group_layout(0), [view.as_entire_binding()]);
        let color = target(TextureFormat::Rgba8Unorm);
        let depth = target(TextureFormat::Depth32Float);
        let (aspect, light) = (size.aspect(), settings.get(&LIGHT));
        Ok(Self { pipeline, group, view, corners, color, depth, aspect, light })
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        let matrix = frame.camera.clip_from_world(self.aspect).to_cols_array();
        let light = [0.36, 0.8, 0.48, 0.0].map(|x| x * self.light);
        frame.write_buffer(&self.view, &bytes(matrix.into_iter().chain(light)));

        // Both targets clear to zero, which in reversed depth is the far plane.
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.color,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        };
        frame.render_pass("draw", descriptor, |pass| {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.group, &[]);
            pass.set_vertex_buffer(0, self.corners.slice(..));
            pass.draw(0..(self.corners.size() / 12) as u32, 0..1);
        });
    }

    fn image(&self) -> &wgpu::Texture {
        self.color.texture()
    }
}

fn pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    options: wgpu::PipelineCompilationOptions<'_>,
) -> wgpu::RenderPipeline {
    let buffers = &[Some(wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    })];
    let (entry_point, targets) = (None, &[Some(TextureFormat::Rgba8Unorm.into())]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("forward"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point,
            compilation_options: options.clone(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: options,
            targets,
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn bytes(numbers: impl Iterator<Item = f32>) -> Vec<u8> {
    numbers.flat_map(f32::to_ne_bytes).collect()
}

fn main() -> std::process::ExitCode {
    meshgate::main::<Forward>()
}
