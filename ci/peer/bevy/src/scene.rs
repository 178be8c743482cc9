//! The Bevy app, stepped one frame at a time.

use bevy::{
    app::TerminalCtrlCHandlerPlugin,
    camera::RenderTarget,
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    diagnostic::DiagnosticsStore,
    light::cluster::{ClusterConfig, GlobalClusterSettings},
    log::LogPlugin,
    pbr::experimental::meshlet::{MeshletMesh, MeshletMesh3d, MeshletPlugin},
    prelude::*,
    render::{RenderPlugin, diagnostic::RenderDiagnosticsPlugin, settings::RenderResources},
    window::ExitCondition,
};

use crate::{
    Result, ballast,
    census::Census,
    options::Options,
    probe::{ComputeOnly, Probe, Purpose},
    workload::Workload,
};

pub struct Scene {
    app: App,
    camera: Entity,
    pub probe: Probe,
    pub census: Census,
}

impl Scene {
    /// `app` has Bevy's logging and nothing else.
    pub fn new(
        mut app: App,
        gpu: &RenderResources,
        cluster_buffer_slots: u32,
        options: &Options,
        workload: &Workload,
        baked: Vec<MeshletMesh>,
    ) -> Self {
        app.add_plugins((
            DefaultPlugins
                .set(WindowPlugin {
                    primary_window: None,
                    exit_condition: ExitCondition::DontExit,
                    ..default()
                })
                .set(RenderPlugin {
                    render_creation: gpu.clone().into(),
                    synchronous_pipeline_compilation: true,
                    ..default()
                })
                .disable::<LogPlugin>()
                .disable::<TerminalCtrlCHandlerPlugin>(),
            MeshletPlugin { cluster_buffer_slots },
        ));
        if options.bevy_spans {
            app.add_plugins(RenderDiagnosticsPlugin);
        }

        let size = options.size;
        let mut image =
            Image::new_target_texture(size.x, size.y, wgpu::TextureFormat::Rgba8UnormSrgb, None);
        image.texture_descriptor.usage |= wgpu::TextureUsages::COPY_SRC;
        let target = app.world_mut().add_asset(image);
        let timed_frames = (options.laps + options.compute_laps) * workload.path.len();
        let probe = Probe::install(&mut app, &gpu.0, timed_frames, target.clone(), size);
        let census = Census::install(&mut app, &gpu.0, timed_frames);
        if options.ballast > 0 {
            ballast::install(&mut app, &gpu.0, options.ballast);
        }
        app.finish();
        app.cleanup();

        let world = app.world_mut();
        // There are no point or spot lights, so Bevy is spared the work of clustering them.
        world.resource_mut::<GlobalClusterSettings>().gpu_clustering = None;

        let meshes: Vec<_> = baked.into_iter().map(|m| world.add_asset(m)).collect();
        let material: Handle<StandardMaterial> = world
            .add_asset(StandardMaterial { base_color: Color::srgb(0.8, 0.8, 0.8), ..default() });
        world.spawn_batch(workload.instances.iter().map(|&(mesh, transform)| {
            let mesh = MeshletMesh3d(meshes[mesh].clone());
            (mesh, MeshMaterial3d(material.clone()), transform)
        }));
        world.spawn((
            DirectionalLight { illuminance: 3500.0, shadow_maps_enabled: false, ..default() },
            Transform::default().looking_to(Vec3::new(-0.4, -0.8, -0.45), Vec3::Y),
        ));
        let camera = world
            .spawn((
                Camera3d::default(),
                Camera { clear_color: Color::BLACK.into(), ..default() },
                RenderTarget::Image(target.into()),
                // Bevy's projection has no far plane, and its meshlets are not culled by one.
                Projection::Perspective(PerspectiveProjection {
                    fov: workload.yfov,
                    near: workload.znear,
                    near_clip_plane: Vec4::new(0.0, 0.0, -1.0, -workload.znear),
                    ..default()
                }),
                ClusterConfig::None,
                Msaa::Off,
                Tonemapping::None,
                DebandDither::Disabled,
            ))
            .id();
        Self { app, camera, probe, census }
    }

    /// Rendering is pipelined: on return this frame is on the render thread, and the one before
    /// it has been submitted.
    pub fn draw(&mut self, pose: Transform, purpose: Purpose) -> Result<()> {
        let world = self.app.world_mut();
        world.entity_mut(self.camera).insert(pose);
        world.insert_resource(purpose);
        self.app.update();
        match self.app.should_exit() {
            Some(_) => Err("Bevy stopped on a rendering error, logged above".into()),
            None => Ok(()),
        }
    }

    /// Cuts Bevy's render passes out of the visibility span of the frames that follow.
    pub fn keep_to_compute(&mut self) {
        self.app.insert_resource(ComputeOnly(true));
    }

    /// Takes the GPU times, by span, that Bevy's own diagnostics have delivered since the last call.
    pub fn take_bevy_spans(&mut self) -> Vec<(String, f64)> {
        let mut samples = Vec::new();
        let mut store = self.app.world_mut().resource_mut::<DiagnosticsStore>();
        for diagnostic in store.iter_mut() {
            if let Some(span) = diagnostic.path().as_str().strip_suffix("/elapsed_gpu") {
                let span = span.trim_start_matches("render/");
                samples.extend(diagnostic.values().map(|&ms| (span.to_owned(), ms)));
            }
            diagnostic.clear_history();
        }
        samples
    }
}
