//! The renderer's state from frame to frame, behind the [`Workload`] trait.

use super::attribution::Attribution;
use super::cascades::CascadeLayout;
use super::counters::{self, Queue, Work};
use super::options::{FEATURES, OCCLUSION, Options};
use super::passes::{Animate, Context, Direct, Environment, Passes, debug_views};
use super::resources::queues::Capacities;
use super::resources::targets::{RECEIVER_LEVEL, Targets, ViewKind};
use super::resources::uniform::{FrameUniform, Slot, ViewUniform};
use super::resources::{QueueSource, SceneResources, ViewResources, memory::Memory};
use super::wgsl::{self, BACKDROP, DebugView};
use crate::error::{Error, Result, suggest};
use crate::gpu::{Gpu, ShaderFile};
use crate::meshlet::build;
use crate::scene::{Camera, Scene};
use crate::schema::{Metric, Reading, Role};
use crate::settings::meshlet::{self, RasterPath};
use crate::settings::{Leeway, Setting, Settings, Size};
use crate::worker::{Description, Frame, Needs, Setup, Workload};
use strum::VariantNames;

/// The built-in GPU-driven meshlet renderer.
pub struct MeshletRenderer {
    environment: Environment,
    /// The resources of the frame's camera.
    view: ViewResources,
    animate: Animate,
    pipeline: Pipeline,
    attribution: Attribution,
    binding_limit: u64,
    scene_bytes: u64,
    target_bytes: u64,
    /// The camera of the last frame, through which the pyramid was drawn.
    history: Option<ViewUniform>,
}

enum Pipeline {
    Meshlets(Box<Passes>),
    Direct(Direct),
}

impl MeshletRenderer {
    /// A renderer whose bindings hold at most `binding_limit` bytes, and whose queues start at
    /// what `start` makes of the most that they could need.
    pub(super) fn within(
        setup: &Setup<'_>,
        binding_limit: u64,
        start: impl FnOnce(Capacities) -> Capacities,
    ) -> Result<Self> {
        let Setup { gpu, scene, size, settings, shaders, .. } = *setup;
        let options = Options::new(gpu, settings)?;
        let shadow_size = Size { width: options.shadow_size, height: options.shadow_size };
        let ((targets, shadow_targets), target_bytes) =
            Memory::tally(gpu, binding_limit, "the image's buffers", |memory| {
                let mut create_targets = |kind, size| Targets::new(memory, kind, size, &options);
                let shadow_targets = (0..options.cascade_count)
                    .map(|_| create_targets(ViewKind::ShadowCascade, shadow_size))
                    .collect::<Result<Vec<_>>>()?;
                Ok((create_targets(ViewKind::Camera, size)?, shadow_targets))
            })?;
        let baked = build::bake_scene(scene, &build::Options::from_settings(settings))?;
        let (resources, scene_bytes) =
            Memory::tally(gpu, binding_limit, "the scene's buffers", |memory| {
                SceneResources::upload(memory, scene, &baked, &options)
            })?;
        let capacities = start(Capacities::ceiling(scene, &baked, &options));
        let source = QueueSource { gpu, binding_limit, scene: &resources, options: &options };
        let create_cascade = |targets| {
            ViewResources::new(&source, targets, capacities.without(Queue::Fragments), Vec::new())
        };
        let cascades = shadow_targets.into_iter().map(create_cascade).collect::<Result<_>>()?;
        let view = ViewResources::new(&source, targets, capacities, cascades)?;

        let (gpu, settings, shaders) = (gpu.clone(), settings.clone(), shaders.clone());
        let environment = Environment {
            gpu,
            settings,
            shaders,
            options,
            scene: resources,
            kernel_cache: Default::default(),
        };
        let context = environment.with_view(&view);
        let pipeline = match context.options.path {
            RasterPath::Direct => Pipeline::Direct(Direct::new(&context)?),
            _ => Pipeline::Meshlets(Box::new(Passes::new(&context)?)),
        };
        let animate = Animate::new(&context)?;
        environment.gpu.save_pipeline_cache();
        Ok(Self {
            environment,
            view,
            animate,
            pipeline,
            attribution: Attribution::new(scene, &baked),
            binding_limit,
            scene_bytes,
            target_bytes,
            history: None,
        })
    }

    fn get_context(&self) -> Context<'_> {
        self.environment.with_view(&self.view)
    }

    /// Empties the queues, uploads the constants of the frame's camera and of its shadow cascades, and returns the camera's.
    fn begin_frame(&self, frame: &mut Frame<'_>, tests: u32) -> ViewUniform {
        let (Environment { options, scene, .. }, targets) = (&self.environment, &self.view.targets);
        let camera = frame.camera;
        self.view.reset_queues(frame);
        if options.cascade_count > 0 {
            let layout = CascadeLayout {
                cascade_count: options.cascade_count,
                size: options.shadow_size,
                aspect: targets.size.width as f32 / targets.size.height as f32,
                scene_corners: scene.geometry.corners,
            };
            // Transparent receivers are not in the visibility buffer, so any caster may matter to them.
            let shadow_tests =
                if scene.geometry.has_transparency() { tests & !OCCLUSION } else { tests };
            let cascades = self.view.cascades.iter().zip(layout.fit_cascades(&camera));
            let uniforms: Vec<_> = cascades
                .map(|(view, camera)| self.upload_uniform(frame, view, camera, shadow_tests, None))
                .collect();
            frame.write_buffer(&targets.shadow_views, bytemuck::cast_slice(&uniforms));
        }
        self.upload_uniform(frame, &self.view, camera, tests, None)
    }

    /// Uploads the constants of one view, and returns its camera's.
    fn upload_uniform(
        &self,
        frame: &mut Frame<'_>,
        view: &ViewResources,
        camera: Camera,
        tests: u32,
        debug_view: Option<DebugView>,
    ) -> ViewUniform {
        let (Environment { options, scene, .. }, targets) = (&self.environment, &view.targets);
        let camera = ViewUniform::new(&camera, targets.size, scene.geometry.corners);
        let slots = Slot::ALL.map(|slot| {
            let is_camera = targets.kind == ViewKind::Camera;
            let occluder = if is_camera && slot.phase() == 0 { self.history } else { Some(camera) };
            FrameUniform {
                camera,
                occluder: occluder.unwrap_or(camera),
                size: [targets.size.width, targets.size.height],
                blocks: targets.blocks,
                phase: slot.phase() as u32,
                tests: if occluder.is_some() { tests } else { tests & !OCCLUSION },
                lod_error: options.lod_error,
                instance_count: scene.instance_count,
                instance_shift: scene.word_layout.instance_shift,
                depth_mask: scene.word_layout.depth_mask(),
                word_half: u32::from(slot != slot.lower()),
                view: debug_view.map_or(0, DebugView::code),
                min_pyramid_level: if is_camera { 0 } else { RECEIVER_LEVEL },
                ..Default::default()
            }
        });
        frame.write_buffer(&targets.frame, bytemuck::cast_slice(&slots));
        camera
    }
}

impl Workload for MeshletRenderer {
    const NAME: &'static str = "meshlets";
    const SETTINGS: &'static [Setting] = meshlet::ALL;
    const SHADERS: &'static [ShaderFile] = wgsl::FILES;
    const COUNTERS: &'static [Metric] = counters::METRICS;

    fn needs() -> Needs {
        Needs { optional: FEATURES, ..Needs::default() }
    }

    fn prepare(scene: &Scene, settings: &Settings) -> Result<Vec<Reading>> {
        let options = build::Options::from_settings(settings);
        Ok(build::quality(scene, &build::bake_scene(scene, &options)?, &options))
    }

    fn leeway(one: &Settings, other: &Settings) -> Leeway {
        meshlet::leeway(one, other)
    }

    fn new(setup: &Setup<'_>) -> Result<Self> {
        let limits = setup.gpu.device.limits();
        let binding_limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Self::within(setup, binding_limit, |ceiling| ceiling.first_guess(setup.size.pixels()))
    }

    fn describe(&self) -> Description {
        let bytes = |name, phrase| Metric::new(name, "bytes", phrase);
        let total = self.scene_bytes + self.target_bytes + self.view.get_queue_bytes();
        Description {
            chosen: vec![
                ("raster.path", self.environment.options.path.to_string()),
                ("texture.path", self.environment.options.texture_path.to_string()),
                ("raster.workgroup", self.environment.options.raster_workgroup.to_string()),
            ],
            figures: vec![
                // How far a queue grows depends on which items an overflow dropped, so the total only explains.
                bytes("gpu_bytes", "GPU memory was in use").reading(total as f64),
                bytes("scene_bytes", "GPU memory held the scene")
                    .judged(Role::Judged, 0.02)
                    .reading(self.scene_bytes as f64),
                bytes("target_bytes", "GPU memory held the frame's targets")
                    .judged(Role::Judged, 0.02)
                    .reading(self.target_bytes as f64),
                Metric::new("depth_bits", "bits", "bits of depth were kept")
                    .higher_is_better()
                    .reading(self.environment.scene.word_layout.depth_bits.into()),
            ],
        }
    }

    fn reset(&mut self) {
        self.history = None;
    }

    fn draw(&mut self, frame: &mut Frame<'_>) {
        let tests = self.environment.options.tests;
        let camera = self.begin_frame(frame, tests);
        self.environment.scene.motion.iter().for_each(|motion| motion.upload_state(frame));
        self.animate.run(frame);
        match &self.pipeline {
            Pipeline::Meshlets(passes) => {
                passes.draw(&self.get_context(), frame, tests & OCCLUSION != 0)
            }
            Pipeline::Direct(direct) => {
                direct.draw(&self.get_context(), frame, BACKDROP, camera.far_depth)
            }
        }
        self.history = Some(camera);
    }

    fn image(&self) -> &wgpu::Texture {
        &self.view.targets.image
    }

    fn counter_buffer(&self) -> Option<&wgpu::Buffer> {
        Some(&self.view.targets.counts)
    }

    fn count(&self, words: &[u32]) -> Vec<u64> {
        match &self.pipeline {
            Pipeline::Meshlets(_) => Work::from_words(words).values(),
            Pipeline::Direct(_) => self.environment.scene.batches.work.values(),
        }
    }

    fn grow(&mut self, gpu: &Gpu) -> Result<bool> {
        let counts = &self.view.targets.counts;
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(&gpu.read(counts, 0..counts.size())?);
        let Environment { scene, options, .. } = &self.environment;
        let source = QueueSource { gpu, binding_limit: self.binding_limit, scene, options };
        if !self.view.grow_queues(&source, &words)? {
            return Ok(false);
        }
        self.pipeline = Pipeline::Meshlets(Box::new(Passes::new(&self.get_context())?));
        Ok(true)
    }

    fn draw_reference(&mut self, frame: &mut Frame<'_>) -> bool {
        let Pipeline::Meshlets(passes) = &self.pipeline else { return false };
        self.begin_frame(frame, 0);
        passes.draw(&self.get_context(), frame, false);
        true
    }

    fn explain(&self, gpu: &Gpu, pixel: [u32; 2]) -> Result<Option<String>> {
        let targets = &self.view.targets;
        let word = bytemuck::pod_read_unaligned(
            &gpu.read(&targets.visibility, targets.word_range(pixel))?,
        );
        Ok(self.environment.scene.word_layout.unpack(word).map(|(instance, meshlet)| {
            format!(
                "culling lost meshlet {meshlet} of {}",
                self.attribution.get_instance_name(instance)
            )
        }))
    }

    fn get_meshlet_counts(&self) -> Vec<u64> {
        self.attribution.meshlet_counts.clone()
    }

    fn read_drawn_triangles(&self, gpu: &Gpu) -> Result<Vec<u64>> {
        match &self.pipeline {
            Pipeline::Meshlets(_) => self.attribution.read_drawn_triangles(gpu, &self.view),
            Pipeline::Direct(_) => Ok(self.attribution.source_triangle_counts.clone()),
        }
    }

    fn read_object_indices(&self, gpu: &Gpu, pixels: &[[u32; 2]]) -> Result<Vec<Option<u32>>> {
        if let Pipeline::Meshlets(_) = self.pipeline {
            return self.attribution.read_object_indices(gpu, &self.get_context(), pixels);
        }
        let labels = [("instance_labels", self.attribution.upload_index_labels(gpu))];
        let context = Context { extra_buffers: &labels, ..self.get_context() };
        let image =
            Direct::read_labels(&context, self.history.map_or(0.0, |camera| camera.far_depth))?;
        let get_object = |&[x, y]: &[u32; 2]| {
            u32::from_le_bytes(image.get_pixel_checked(x, y)?.0).checked_sub(1)
        };
        Ok(pixels.iter().map(get_object).collect())
    }

    fn draw_view(&mut self, frame: &mut Frame<'_>, name: &str) -> Result<()> {
        let view: DebugView = name.to_lowercase().parse().map_err(|_| {
            Error::Input(format!(
                "unknown view `{name}`; {}",
                suggest(name, DebugView::VARIANTS.iter().copied())
            ))
        })?;
        if view == DebugView::Shadow && self.view.cascades.is_empty() {
            return Err(Error::Input(
                "the view `shadow` needs `shadow.cascades` of 1 or more".into(),
            ));
        }
        let far_depth =
            self.upload_uniform(frame, &self.view, frame.camera, 0, Some(view)).far_depth;
        let labels =
            [("instance_labels", self.attribution.upload_color_labels(&self.environment.gpu))];
        let context = Context { extra_buffers: &labels, ..self.get_context() };
        match (&self.pipeline, view) {
            (Pipeline::Meshlets(passes), _) => {
                return debug_views::draw(&context, passes, frame, view);
            }
            (Pipeline::Direct(_), DebugView::Instances) => {
                Direct::for_labels(&context)?.draw(&context, frame, [0.0; 3], far_depth)
            }
            (Pipeline::Direct(direct), DebugView::Shaded) => {
                direct.draw(&self.get_context(), frame, BACKDROP, far_depth)
            }
            (Pipeline::Direct(direct), DebugView::Normal | DebugView::Depth) => {
                direct.draw(&self.get_context(), frame, [0.0; 3], far_depth)
            }
            (Pipeline::Direct(_), _) => {
                return Err(Error::Input(format!(
                    "`raster.path=direct` has no meshlets, so no view `{name}`"
                )));
            }
        }
        Ok(())
    }
}
