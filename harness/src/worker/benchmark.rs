//! Feeds a workload's GPU times to criterion.

use super::descriptor::WorkloadDescriptor;
use super::local::LocalCase;
use super::workload::Workload;
use crate::error::Result;
use crate::gpu::Shaders;
use crate::scene;
use crate::settings::Settings;
use criterion::{Criterion, SamplingMode};
use meshgate_sdk::protocol::CaseRequest;
use meshgate_sdk::{FrameRange, FrameSample, SampleSet};
use std::time::Duration;

const WARM_UP_DURATION: Duration = Duration::from_millis(200);

/// Benchmarks `W` on each path of `scene`, as `SCENE/PATH/frame` and `SCENE/PATH/STAGE`.
///
/// `scene`, `adapter` and `set` are as on the command line. An iteration draws the path once, and its
/// time is that of the mean frame, by the GPU's clock. criterion compares one process with
/// another, and exits 0 on a regression: use it to explore, and `gate` to decide.
///
/// # Panics
/// If the device fails once measuring has begun, since criterion takes no errors.
pub fn bench<W: Workload>(
    criterion: &mut Criterion,
    scene: &str,
    adapter: Option<&str>,
    set: &[&str],
) -> Result<()> {
    let descriptor = WorkloadDescriptor::from_workload::<W>();
    let declared = descriptor.get_settings(&Shaders::load(descriptor.shaders, None)?);
    let overrides = Settings::parse(&declared, set)?;
    for scene in scene::select(&[scene], &declared)? {
        for path in &scene.paths {
            let id = scene.case_id(path);
            let request = CaseRequest {
                id: id.clone(),
                source: scene.source.clone(),
                scene_root: Default::default(),
                path: path.name.clone(),
                settings: path.settings.overlaid(&overrides).into(),
                camera_fit: None,
            };
            let mut case = LocalCase::open(descriptor, adapter.map(String::from), None, request)?;
            bench_case(criterion, &id, &mut case)?;
        }
    }
    Ok(())
}

fn bench_case(criterion: &mut Criterion, id: &str, case: &mut LocalCase) -> Result<()> {
    let (session, cameras) = case.get_session()?;
    session.warm_up(cameras, WARM_UP_DURATION)?;
    let mut time_iterations = |iteration_count: u32, with_stages: bool| {
        let count = iteration_count.saturating_mul(cameras.len() as u32);
        session.time_frames(cameras, FrameRange { start: 0, count }, with_stages)
    };
    let stages = time_iterations(1, true)?.stage_names;
    let mut group = criterion.benchmark_group(id);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    for stage in [None].into_iter().chain(stages.iter().map(Some)) {
        group.bench_function(stage.map_or("frame", String::as_str), |bencher| {
            bencher.iter_custom(|iteration_count| {
                let set = time_iterations(iteration_count as u32, stage.is_some());
                let set = set.unwrap_or_else(|error| panic!("{id}: {error}"));
                get_mean_duration(&set, stage) * iteration_count as u32
            });
        });
    }
    group.finish();
    Ok(())
}

/// The mean time of a frame, or of its `stage`.
fn get_mean_duration(set: &SampleSet, stage: Option<&String>) -> Duration {
    let index = set.stage_names.iter().position(|name| Some(name) == stage);
    let get_ms = |sample: &FrameSample| match stage {
        None => sample.gpu_ms,
        Some(_) => index.and_then(|index| sample.stages.get(index).copied()).unwrap_or(0.0),
    };
    let mean_ms = set.samples.iter().map(get_ms).sum::<f64>() / set.samples.len().max(1) as f64;
    // criterion abandons a benchmark on a sample of zero, which an idle stage may give.
    Duration::from_secs_f64(mean_ms / 1e3).max(Duration::from_nanos(1))
}
