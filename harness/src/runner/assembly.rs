//! A case's measurement, from its validation iteration and its raw samples.

use super::scheduler::CaseSamples;
use super::worker_pool::OpenCase;
use crate::error::{Error, Result};
use crate::schema::{
    Clock, Conditions, Measurement, ProcessorTime, RawSamples, Series, Stats, get_frame_medians,
};
use meshgate_sdk::SampleSet;
use meshgate_sdk::protocol::ValidationResult;
use std::collections::BTreeMap;

/// Builds the measurement. `replicates` has an item for each worker process, or none for an untimed case.
pub fn assemble_measurement(
    case: &OpenCase,
    validation: &ValidationResult,
    replicates: &[&CaseSamples],
    conditions: Conditions,
) -> Result<Measurement> {
    let OpenCase { spec, info, .. } = case;
    let convert_sets = |get_set: fn(&CaseSamples) -> &SampleSet| -> Vec<RawSamples> {
        replicates
            .iter()
            .map(|each| get_set(each))
            .filter(|set| !set.samples.is_empty())
            .map(RawSamples::from)
            .collect()
    };
    let (samples, stage_samples) =
        (convert_sets(|each| &each.frames), convert_sets(|each| &each.stages));
    if !replicates.is_empty() && samples.is_empty() {
        return Err(Error::Failed(
            "the adapter gave no valid timestamp; try --set time.clock=wall".into(),
        )
        .about(&spec.id));
    }
    let list_sets = || replicates.iter().flat_map(|each| [&each.frames, &each.stages]);
    // One worker that fell back on the wall clock makes the stages meaningless.
    let clock =
        if list_sets().any(|set| set.clock == Clock::Wall) { Clock::Wall } else { Clock::Gpu };
    let mut stage_order: Vec<String> = Vec::new();
    for name in list_sets().flat_map(|set| &set.stage_names).filter(|_| clock == Clock::Gpu) {
        if !stage_order.contains(name) {
            stage_order.push(name.clone());
        }
    }
    let medians = MedianTable { frame_count: info.frame_count };
    let staged = if stage_samples.is_empty() { &samples } else { &stage_samples };
    let get_stage = |name: &String| {
        (name.clone(), medians.pool_column(staged, |set| set.stages.get(name).cloned()))
    };
    let per_frame = Series {
        frame_ms: medians.pool_column(&samples, |set| Some(set.gpu_ms.clone())),
        cpu_ms: medians.pool_complete_column(&samples, |set| &set.cpu_ms),
        stages: stage_order.iter().map(get_stage).collect(),
        counters: validation.counters.clone(),
        image_hashes: validation.image_hashes.clone(),
        thumbnails: validation.thumbnails.clone(),
    };
    let frame_ms = Stats::from_values(&per_frame.frame_ms);
    let stage_frame_ms = medians.pool_complete_column(&stage_samples, |set| &set.gpu_ms);
    let processor_time = summarize_processor_time(medians, &samples, &per_frame);
    let mut figures = info.figures.clone();
    figures.retain(|early| {
        validation.figures.iter().all(|late| late.metric.name != early.metric.name)
    });
    figures.extend(validation.figures.iter().cloned());
    let get_rate = |count: usize, seconds: f64| {
        if seconds > 0.0 { (count as f64 / seconds).round() } else { 0.0 }
    };
    let sample_count: usize = samples.iter().map(|set| set.gpu_ms.len()).sum();
    Ok(Measurement {
        id: spec.id.clone(),
        source: spec.source.clone(),
        width: info.width,
        height: info.height,
        frames: info.frame_count,
        settings: case.get_settings(),
        chosen: validation.resolved_settings.clone(),
        geometry_hash: info.geometry_hash.clone(),
        camera_hash: info.camera_hash.clone(),
        camera_fit: info.camera_fit.clone(),
        notes: info.notes.clone(),
        clock,
        timing_method: replicates.first().map(|each| each.method).unwrap_or_default(),
        frame_ms,
        cpu_ms: (!per_frame.cpu_ms.is_empty()).then(|| Stats::from_values(&per_frame.cpu_ms)),
        stages: summarize_series(&per_frame.stages, |ms| ms),
        stage_order,
        stage_overhead_ms: (!stage_frame_ms.is_empty())
            .then(|| Stats::from_values(&stage_frame_ms).mean - frame_ms.mean),
        counters: summarize_series(&per_frame.counters, |count| count as f64),
        counter_metrics: info.counter_metrics.clone(),
        figures,
        objects: validation.objects.clone(),
        budgets: spec.budgets.clone(),
        image_hash: blake3::hash(validation.image_hashes.concat().as_bytes()).to_hex()[..32].into(),
        per_frame,
        replicates: medians.split_column(&samples, |set| &set.gpu_ms),
        processor_replicates: match processor_time {
            Some(_) => medians.split_column(&samples, |set| &set.processor_ms),
            None => Vec::new(),
        },
        processor_time,
        iteration_count: (sample_count as f64 / f64::from(info.frame_count)).round() as u32,
        discarded_samples: list_sets().map(|set| set.discarded_count).sum(),
        key_frames: validation.key_frames.clone(),
        self_check: validation.self_check.clone(),
        is_blank: validation.is_blank,
        conditions: Conditions {
            timed_frames_per_second: get_rate(
                sample_count,
                replicates.iter().map(|each| each.frames.wall_seconds).sum(),
            ),
            checked_frames_per_second: get_rate(
                validation.image_hashes.len(),
                validation.wall_seconds,
            ),
            ..conditions
        },
        samples,
        stage_samples,
    })
}

/// Reduces columns of raw samples to a median for each frame.
#[derive(Clone, Copy)]
struct MedianTable {
    frame_count: u32,
}

impl MedianTable {
    /// Over all `sets`. One that lacks the column counts as zeros, as a stage that did not run.
    fn pool_column(
        self,
        sets: &[RawSamples],
        get_column: impl Fn(&RawSamples) -> Option<Vec<f64>>,
    ) -> Vec<f64> {
        let samples = sets.iter().flat_map(|set| {
            set.frame_index
                .iter()
                .copied()
                .zip(get_column(set).unwrap_or_else(|| vec![0.0; set.frame_index.len()]))
        });
        get_frame_medians(samples, self.frame_count)
    }

    /// Over all `sets`; empty unless each has the column.
    fn pool_complete_column(
        self,
        sets: &[RawSamples],
        get_column: fn(&RawSamples) -> &Vec<f64>,
    ) -> Vec<f64> {
        let is_complete = sets.iter().all(|set| !get_column(set).is_empty());
        if is_complete {
            self.pool_column(sets, |set| Some(get_column(set).clone()))
        } else {
            Vec::new()
        }
    }

    /// For each of `sets`.
    fn split_column(
        self,
        sets: &[RawSamples],
        get_column: fn(&RawSamples) -> &Vec<f64>,
    ) -> Vec<Vec<f64>> {
        sets.iter()
            .map(|set| get_frame_medians(set.index_column(get_column(set)), self.frame_count))
            .collect()
    }
}

fn summarize_processor_time(
    medians: MedianTable,
    samples: &[RawSamples],
    elapsed: &Series,
) -> Option<ProcessorTime> {
    let frame_ms = medians.pool_complete_column(samples, |set| &set.processor_ms);
    let scale_stage = |(name, stage_ms): (&String, &Vec<f64>)| {
        let frames = stage_ms.iter().zip(&frame_ms).zip(&elapsed.frame_ms);
        let scaled: Vec<f64> =
            frames.map(|((stage, processor), elapsed)| stage * processor / elapsed).collect();
        (name.clone(), Stats::from_values(&scaled))
    };
    let stages = elapsed.stages.iter().map(scale_stage).collect();
    (!frame_ms.is_empty())
        .then(|| ProcessorTime { frame_ms: Stats::from_values(&frame_ms), stages })
}

fn summarize_series<T: Copy>(
    series: &BTreeMap<String, Vec<T>>,
    convert: fn(T) -> f64,
) -> BTreeMap<String, Stats> {
    let summarize =
        |values: &[T]| Stats::from_values(&values.iter().copied().map(convert).collect::<Vec<_>>());
    series.iter().map(|(name, values)| (name.clone(), summarize(values))).collect()
}
