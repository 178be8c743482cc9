//! The worker's implementation of each request.

use super::control::Control;
use super::descriptor::WorkloadDescriptor;
use super::objects::list_object_costs;
use super::pipeline_statistics::PipelineStatistics;
use super::session::Session;
use super::validation::Mismatch;
use super::validation_plan::{ValidationPlan, select_self_check_frames};
use crate::analysis::frame_selection::KEY_FRAME_COUNT;
use crate::atomic::write_image;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Shaders, adapter, checks_in_force};
use crate::scene::{self, Camera, LoadedScene, SceneSpec};
use crate::schema::{KeyFrame, Reading, SelfCheck};
use crate::settings::common::{CHECK_FRAMES, FRAMES, SIZE};
use crate::settings::{Setting, Settings, Size, gate::affects_results};
use image::RgbaImage;
use meshgate_sdk::SampleSet;
use meshgate_sdk::protocol::*;
use rayon::prelude::*;
use std::collections::{BTreeMap, btree_map::Entry};
use std::time::{Duration, Instant};

/// A worker's devices and cases.
pub(super) struct Server {
    descriptor: WorkloadDescriptor,
    adapter: Option<String>,
    shaders: Shaders,
    /// By whether shader checks are enabled, which wgpu fixes for a whole instance.
    gpus: BTreeMap<bool, Gpu>,
    /// The scene that was loaded last, kept for its other paths and settings.
    scene: Option<CachedScene>,
    cases: BTreeMap<Slot, LoadedCase>,
    control: Option<Session>,
}

struct CachedScene {
    root: std::path::PathBuf,
    spec: SceneSpec,
    loaded: LoadedScene,
}

struct LoadedCase {
    settings: Settings,
    cameras: Vec<Camera>,
    /// Present once the case is built.
    session: Option<Session>,
}

impl Server {
    pub fn new(descriptor: WorkloadDescriptor) -> Self {
        let shaders = Shaders::load(&[], None).expect("no file is read");
        let (adapter, gpus, scene, cases, control) = Default::default();
        Self { descriptor, adapter, shaders, gpus, scene, cases, control }
    }

    /// Returns the first error that a device has reported.
    pub fn check_devices(&self) -> Result<()> {
        self.gpus.values().try_for_each(Gpu::fault)
    }

    /// This build's defaults, overridden by `given`, which may come from another build.
    fn resolve_settings(&self, given: &BTreeMap<String, String>) -> Result<Settings> {
        let declared = self.descriptor.get_settings(&self.shaders);
        let mut settings = Settings::defaults(&declared);
        for (key, value) in given {
            // The other side's shaders may have a constant that these lack.
            if let Err(error) = settings.set(&declared, key, value)
                && affects_results(key)
                && !self.shaders.lack_constant(key)
            {
                return Err(error);
            }
        }
        Ok(settings)
    }

    /// The session and the cameras of a built case.
    pub fn get_case(&mut self, slot: Slot) -> Result<(&mut Session, &[Camera])> {
        let case = self.cases.get_mut(&slot).ok_or_else(build_sequence_error)?;
        Ok((case.session.as_mut().ok_or_else(build_sequence_error)?, &case.cameras))
    }

    fn get_scene(&self) -> Result<&scene::Scene> {
        Ok(&self.scene.as_ref().ok_or_else(build_sequence_error)?.loaded.scene)
    }

    /// wgpu frees memory when it is next polled.
    fn free_memory(&self) -> Result<()> {
        self.gpus.values().try_for_each(|gpu| gpu.wait(None))
    }
}

impl Handler for Server {
    fn list_adapters(&mut self, request: ListAdapters) -> Result<AdapterList> {
        let listed = adapter::list(request.adapter.as_deref())?.into_iter();
        let adapters = listed.map(|(device, adapter)| AdapterEntry { device, adapter }).collect();
        Ok(AdapterList { adapters })
    }

    fn open_device(&mut self, request: OpenDevice) -> Result<WorkerInfo> {
        let OpenDevice { adapter, shader_directory, first_case } = request;
        self.shaders = Shaders::load(self.descriptor.shaders, shader_directory.as_deref())?;
        let declared = self.descriptor.get_settings(&self.shaders);
        let settings = first_case.as_ref().map(|case| case.settings.clone()).unwrap_or_default();
        let checks = checks_in_force(&Settings::from_checked(settings), &self.shaders);
        let (scene, gpu) = std::thread::scope(|scope| {
            let reader = scope.spawn(|| first_case.map(|case| read_scene(&case, &declared)));
            let gpu = Gpu::open(adapter.as_deref(), self.descriptor.needs, checks);
            (reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), gpu)
        });
        (self.scene, self.adapter) = (scene.transpose()?, adapter);
        let gpu = self.gpus.entry(checks).insert_entry(gpu?).into_mut();
        Ok(WorkerInfo {
            device: adapter::device(&gpu.info),
            pci_bus_id: gpu.info.device_pci_bus_id.clone(),
            features: gpu.device.features().iter_names().map(|named| named.0.into()).collect(),
            ..self.descriptor.describe_build(&self.shaders, checks)
        })
    }

    fn load_case(&mut self, LoadCase { slot, case, is_leader }: LoadCase) -> Result<LoadResult> {
        let settings = self.resolve_settings(&case.settings)?;
        let declared = self.descriptor.get_settings(&self.shaders);
        let cached = self
            .scene
            .take()
            .filter(|scene| (&scene.root, &scene.spec.source) == (&case.scene_root, &case.source));
        let CachedScene { spec, loaded, .. } =
            self.scene.insert(cached.map_or_else(|| read_scene(&case, &declared), Ok)?);
        let path_index = spec.paths.iter().position(|path| path.name == case.path);
        let path_index = path_index
            .ok_or_else(|| Error::Input(format!("{}: has no path `{}`", case.source, case.path)))?;
        let bounds = loaded.choose_camera_bounds(case.camera_fit.as_deref());
        let path = loaded.fit_path(spec, path_index, bounds)?;
        let size: Size = settings.get(&SIZE);
        let cameras =
            path.cameras(settings.optional(&FRAMES).unwrap_or(path.frames()), size.aspect());
        let describe = || {
            let started = Instant::now();
            let prepare =
                || ((self.descriptor.prepare)(&loaded.scene, &settings), started.elapsed());
            let ((figures, duration), geometry_hash) =
                rayon::join(prepare, || loaded.scene.geometry_hash());
            Ok(CaseInfo {
                width: size.width,
                height: size.height,
                frame_count: cameras.len() as u32,
                settings: settings.clone().into(),
                geometry_hash,
                camera_hash: scene::camera_hash(&cameras),
                camera_fit: [bounds.min.to_array(), bounds.max.to_array()].concat(),
                is_refitted: bounds != loaded.bounds,
                notes: loaded.notes.clone(),
                counter_metrics: self.descriptor.counters.to_vec(),
                figures: retain_finite(figures?),
                prepare_seconds: duration.as_secs_f64(),
            })
        };
        let info = is_leader.then(describe).transpose()?;
        self.cases.insert(slot, LoadedCase { settings, cameras, session: None });
        Ok(LoadResult { info })
    }

    fn build_case(&mut self, BuildCase { slot }: BuildCase) -> Result<BuildResult> {
        let mut case = self.cases.remove(&slot).ok_or_else(build_sequence_error)?;
        if case.session.take().is_some() {
            self.free_memory()?;
        }
        let checks = checks_in_force(&case.settings, &self.shaders);
        if let Entry::Vacant(entry) = self.gpus.entry(checks) {
            entry.insert(Gpu::open(self.adapter.as_deref(), self.descriptor.needs, checks)?);
        }
        let (gpu, scene) = (&self.gpus[&checks], self.get_scene()?);
        let session = Session::new(&self.descriptor, gpu, scene, &case.settings, &self.shaders)?;
        let figures =
            [session.describe().figures, PipelineStatistics::new(gpu).get_means(1)].concat();
        self.cases.insert(slot, LoadedCase { session: Some(session), ..case });
        Ok(BuildResult {
            figure_names: figures.into_iter().map(|f| f.metric.name.into()).collect(),
        })
    }

    fn warm_up(&mut self, WarmUp { slot, min_duration_ms }: WarmUp) -> Result<WarmUpResult> {
        let (session, cameras) = self.get_case(slot)?;
        let frame_ms = match min_duration_ms {
            Some(ms) => session.warm_up(cameras, Duration::from_secs_f64(ms / 1e3))?,
            None => session.draw_first_frames(cameras)?,
        };
        Ok(WarmUpResult { frame_ms })
    }

    fn time_frames(&mut self, request: TimeFrames) -> Result<SampleSet> {
        let (session, cameras) = self.get_case(request.slot)?;
        session.time_frames(cameras, request.range, request.with_stages)
    }

    fn time_control(&mut self, TimeControl { frame_count }: TimeControl) -> Result<SampleSet> {
        let gpu = self.gpus.values().next().ok_or_else(build_sequence_error)?;
        let session = match &mut self.control {
            Some(session) => session,
            absent => absent.insert(Control::create_session(gpu)?),
        };
        Control::time_frames(session, frame_count)
    }

    fn validate_frames(&mut self, request: ValidateFrames) -> Result<ValidationResult> {
        let ValidateFrames { slot, images, with_self_check, frame_limit } = request;
        let started = Instant::now();
        let case = self.cases.get(&slot).ok_or_else(build_sequence_error)?;
        let frame_count =
            frame_limit.map_or(usize::MAX, |limit| limit as usize).clamp(1, case.cameras.len());
        let sampled = select_self_check_frames(
            &case.cameras[..frame_count],
            case.settings.get(&CHECK_FRAMES),
        );
        let plan = ValidationPlan {
            images: images.frames.clone(),
            self_check: if with_self_check { sampled.clone() } else { Vec::new() },
            object_counts: sampled,
        };
        let (session, cameras) = self.get_case(slot)?;
        let iteration = session.validate_frames(&cameras[..frame_count], &plan)?;
        let (description, meshlet_counts) =
            (session.describe(), session.workload.get_meshlet_counts());
        let failures =
            iteration.mismatches.iter().map(|mismatch| write_mismatch(mismatch, &images));
        let resolved = description.chosen.into_iter().map(|(key, value)| (key.into(), value));
        Ok(ValidationResult {
            key_frames: write_key_frames(&iteration.images, &images)?,
            self_check: SelfCheck {
                failures: failures.collect::<Result<_>>()?,
                frames: iteration.self_checked,
            },
            is_blank: iteration.blank_frame_count as usize == iteration.hashes.len(),
            image_hashes: iteration.hashes,
            thumbnails: iteration.thumbnails,
            counters: iteration.counters,
            resolved_settings: resolved.collect(),
            figures: retain_finite([description.figures, iteration.statistics].concat()),
            objects: list_object_costs(
                self.get_scene()?,
                &meshlet_counts,
                &iteration.drawn_triangles,
            ),
            uncompiled_shaders: self.shaders.get_uncompiled_edits(),
            wall_seconds: started.elapsed().as_secs_f64(),
        })
    }

    fn capture_images(&mut self, request: CaptureImages) -> Result<CaptureResult> {
        let CaptureImages { slot, images } = request;
        let (session, cameras) = self.get_case(slot)?;
        let end =
            images.frames.iter().max().map_or(0, |&last| last as usize + 1).min(cameras.len());
        let plan = ValidationPlan { images: images.frames.clone(), ..ValidationPlan::default() };
        let iteration = session.validate_frames(&cameras[..end], &plan)?;
        Ok(CaptureResult { key_frames: write_key_frames(&iteration.images, &images)? })
    }

    fn identify_object(&mut self, request: IdentifyObject) -> Result<IdentifyResult> {
        let (session, cameras) = self.get_case(request.slot)?;
        session.render_view(cameras, &ViewRequest::from_frame(request.frame_index))?;
        let indices = session.workload.read_object_indices(&session.gpu, &[request.pixel])?;
        let objects = &self.get_scene()?.objects;
        let object = indices.into_iter().flatten().find_map(|index| objects.get(index as usize));
        Ok(IdentifyResult { name: object.map(|object| object.name.clone()) })
    }

    fn render_frame(&mut self, request: RenderFrame) -> Result<Acknowledgement> {
        let (session, cameras) = self.get_case(request.slot)?;
        write_image(&request.file, &session.render_view(cameras, &request.view)?)?;
        Ok(Acknowledgement {})
    }

    fn close_case(&mut self, CloseCase { slot }: CloseCase) -> Result<Acknowledgement> {
        self.cases.remove(&slot);
        self.free_memory().map(|()| Acknowledgement {})
    }
}

fn read_scene(case: &CaseRequest, declared: &[Setting]) -> Result<CachedScene> {
    let spec = scene::select_under(&case.scene_root, &[&case.source], declared)?
        .into_iter()
        .next()
        .ok_or_else(build_sequence_error)?;
    let loaded = spec.load()?;
    Ok(CachedScene { root: case.scene_root.clone(), spec, loaded })
}

fn build_sequence_error() -> Error {
    Error::Failed("a worker received a request for a case that it has not opened".into())
}

/// The figures that JSON can hold.
fn retain_finite(mut figures: Vec<Reading>) -> Vec<Reading> {
    figures.retain(|figure| figure.value.is_finite());
    figures
}

/// Writes `image` as `PREFIX-LABEL.png`, and returns that relative path.
fn write_labelled_image(request: &ImageRequest, label: &str, image: &RgbaImage) -> Result<String> {
    let file = format!("{}-{label}.png", request.prefix);
    write_image(&request.directory.join(&file), image).map(|()| file)
}

fn write_key_frames(
    images: &BTreeMap<u32, RgbaImage>,
    request: &ImageRequest,
) -> Result<Vec<KeyFrame>> {
    let write = |(&frame, image): (&u32, _)| {
        write_labelled_image(request, &frame.to_string(), image)
            .map(|file| KeyFrame { frame, file })
    };
    let mut remaining: Vec<_> =
        request.frames.iter().filter_map(|frame| images.get_key_value(frame)).collect();
    let (mut written, mut total_bytes): (Vec<KeyFrame>, u64) = (Vec::new(), 0);
    loop {
        // The files so far predict how many more fit.
        let count = match request.max_bytes {
            None => usize::MAX,
            Some(_) if written.is_empty() => KEY_FRAME_COUNT as usize,
            Some(max_bytes) => {
                (max_bytes.saturating_sub(total_bytes) * written.len() as u64 / total_bytes.max(1))
                    as usize
            }
        };
        let chunk: Vec<KeyFrame> =
            remaining.par_drain(..count.min(remaining.len())).map(write).collect::<Result<_>>()?;
        if chunk.is_empty() {
            written.sort_by_key(|key| key.frame);
            return Ok(written);
        }
        let sizes =
            chunk.iter().filter_map(|key| request.directory.join(&key.file).metadata().ok());
        total_bytes += sizes.map(|metadata| metadata.len()).sum::<u64>();
        written.extend(chunk);
    }
}

/// Writes the images of a self-check failure, and returns its message.
fn write_mismatch(
    Mismatch { frame, message, images }: &Mismatch,
    request: &ImageRequest,
) -> Result<String> {
    let Some([drawn, reference]) = images else { return Ok(message.clone()) };
    let drawn = write_labelled_image(request, &format!("{frame}-drawn"), drawn)?;
    let reference = write_labelled_image(request, &format!("{frame}-reference"), reference)?;
    Ok(format!("{message}; compare {drawn} with {reference}"))
}
