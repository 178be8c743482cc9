//! The location of a slowdown: its stage, its frames, and the counters that grew there.

use super::counters::{describe_counter_change, get_loss};
use super::statistics::get_residuals;
use crate::schema::{Measurement, RawSamples, Sides, TimeMetric, get_frame_medians};
use std::collections::BTreeMap;
use std::ops::Range;

/// The number of counters that an explanation names.
const MAX_COUNTER_COUNT: usize = 2;
/// The number of frame ranges that an explanation lists.
const MAX_RANGE_COUNT: usize = 5;

/// The likely cause of a slowdown.
pub(super) struct Explanation {
    pub stage: Option<String>,
    /// The first and the last frame of the range that slowed most.
    pub range: Option<[u32; 2]>,
    /// The frames of a hitch or of stalls, in order.
    pub hitch_frames: Vec<u32>,
    /// Such as `raster, frames 210-260; 14% more meshlets passed the cone test`.
    pub text: String,
}

/// Explains a regression of the mean or the p95 of `metric`.
pub(super) fn explain_slowdown(sides: Sides<&Measurement>, metric: TimeMetric) -> Explanation {
    let times = sides.map(|side| match metric {
        TimeMetric::Processor => {
            let samples =
                side.processor_replicates.iter().flat_map(|times| (0..).zip(times.iter().copied()));
            get_frame_medians(samples, side.frames)
        }
        _ => side.per_frame.frame_ms.clone(),
    });
    let range = find_slow_range(&times.baseline, &times.candidate);
    let frames: Vec<u32> = range.map(|frame| frame as u32).collect();
    let range = frames.first().zip(frames.last()).map(|(&first, &last)| [first, last]);
    Explanation { range, ..explain_frames(sides, &frames) }
}

/// Explains `frames`, the worst first, which are slower in every iteration.
pub(super) fn explain_hitch(sides: Sides<&Measurement>, frames: &[u32]) -> Explanation {
    let mut hitch_frames = frames.to_vec();
    hitch_frames.sort();
    let explanation = explain_frames(sides, &hitch_frames);
    Explanation { range: frames.first().map(|&worst| [worst; 2]), hitch_frames, ..explanation }
}

/// Explains the samples of `candidate` that exceed their frame's median by more than `threshold`.
pub(super) fn explain_stalls(candidate: &Measurement, threshold: f64) -> Explanation {
    // Each outlier is a replicate's index and a sample's, the largest first.
    let find_outliers = |sets: &[RawSamples]| {
        let raw: Vec<Vec<_>> =
            sets.iter().map(|set| set.index_column(&set.gpu_ms).collect()).collect();
        let residuals = get_residuals(&raw).into_iter().enumerate();
        let mut outliers: Vec<(f64, usize, usize)> = residuals
            .flat_map(|(set, all)| {
                all.into_iter().enumerate().map(move |(index, r)| (r, set, index))
            })
            .filter(|outlier| outlier.0 > threshold.ln_1p())
            .collect();
        outliers.sort_by(|a, b| b.0.total_cmp(&a.0));
        outliers.into_iter().map(|(_, set, index)| (set, index))
    };
    let (sets, mut excess_ms) = (candidate.get_stage_samples(), BTreeMap::new());
    for (set, index) in find_outliers(sets).map(|(set, index)| (&sets[set], index)) {
        for (stage, times) in &set.stages {
            let median = candidate
                .per_frame
                .stages
                .get(stage)
                .and_then(|ms| ms.get(set.frame_index[index] as usize));
            let excess = times.get(index).zip(median).map_or(0.0, |(ms, median)| ms - median);
            *excess_ms.entry(stage).or_insert(0.0) += excess;
        }
    }
    let stage =
        excess_ms.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name.clone());
    let mut frames: Vec<u32> = find_outliers(&candidate.samples)
        .map(|(set, index)| candidate.samples[set].frame_index[index])
        .collect();
    frames.sort();
    frames.dedup();
    let text = Vec::from_iter(
        stage.iter().cloned().chain([format!("at random in {}", describe_frames(&frames))]),
    );
    Explanation { stage, range: None, hitch_frames: frames, text: text.join(", ") }
}

/// Finds the stage and the counters that grew most over `frames`, which are sorted.
fn explain_frames(sides: Sides<&Measurement>, frames: &[u32]) -> Explanation {
    let get_growth = |stage: &&String| {
        let ms = sides.map(|side| {
            side.per_frame.stages.get(*stage).map_or(0.0, |ms| sum_frames(ms, frames, |ms| ms))
        });
        ms.candidate - ms.baseline
    };
    let stages = sides.candidate.stage_order.iter();
    let stage = stages.max_by(|a, b| get_growth(a).total_cmp(&get_growth(b))).cloned();
    let is_whole_path = frames.len() == sides.candidate.frames as usize;
    let location =
        if is_whole_path { "along the whole path".into() } else { describe_frames(frames) };
    let location = Vec::from_iter(stage.iter().cloned().chain([location])).join(", ");
    let text = [vec![location], describe_counters(sides, frames)].concat().join("; ");
    Explanation { stage, range: None, hitch_frames: Vec::new(), text }
}

/// Such as `frame 7` or `frames 3-5, 9 and 12 more`. `frames` are sorted.
pub(super) fn describe_frames(frames: &[u32]) -> String {
    let ranges: Vec<&[u32]> = frames.chunk_by(|a, b| a + 1 == *b).collect();
    let (listed, rest) = ranges.split_at(ranges.len().min(MAX_RANGE_COUNT));
    let format_range = |range: &&[u32]| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    };
    let list = listed.iter().map(format_range).collect::<Vec<_>>().join(", ");
    match (frames.len(), rest.concat().len()) {
        (1, _) => format!("frame {list}"),
        (_, 0) => format!("frames {list}"),
        (_, rest_count) => format!("frames {list} and {rest_count} more"),
    }
}

fn sum_frames<T: Copy>(series: &[T], frames: &[u32], convert: fn(T) -> f64) -> f64 {
    frames.iter().filter_map(|&frame| series.get(frame as usize).copied()).map(convert).sum()
}

/// The frames that slowed much more than the rest, or else all of them.
fn find_slow_range(baseline: &[f64], candidate: &[f64]) -> Range<usize> {
    let all = 0..baseline.len().min(candidate.len());
    let sum_range = |times: &[f64], range: &Range<usize>| times[range.clone()].iter().sum::<f64>();
    let overall = sum_range(candidate, &all) / sum_range(baseline, &all);
    // The maximum subarray of the excess over the overall slowdown.
    let (mut best, mut best_sum, mut start, mut running_sum) = (all.clone(), 0.0, 0, 0.0);
    for frame in all.clone() {
        running_sum += candidate[frame] - baseline[frame] * overall;
        if running_sum <= 0.0 {
            (start, running_sum) = (frame + 1, 0.0);
        } else if running_sum > best_sum {
            (best, best_sum) = (start..frame + 1, running_sum);
        }
    }
    let get_growth =
        |range: &Range<usize>| sum_range(candidate, range) - sum_range(baseline, range);
    let inside = get_growth(&best) / sum_range(baseline, &best);
    let outside = (get_growth(&all) - get_growth(&best))
        / (sum_range(baseline, &all) - sum_range(baseline, &best));
    if inside > 3.0 * outside { best } else { all }
}

/// The counters that worsened most over `frames`.
fn describe_counters(sides: Sides<&Measurement>, frames: &[u32]) -> Vec<String> {
    let mut worsened: Vec<(f64, String)> = (sides.candidate.counter_metrics.iter())
        .filter_map(|metric| {
            let series = sides.filter_map(|side| side.per_frame.counters.get(&*metric.name))?;
            let totals = series.map(|counts| sum_frames(counts, frames, |count| count as f64));
            let loss = get_loss(metric, totals);
            (loss > metric.tolerance).then(|| (loss, describe_counter_change(metric, totals)))
        })
        .collect();
    worsened.sort_by(|a, b| b.0.total_cmp(&a.0));
    worsened.into_iter().take(MAX_COUNTER_COUNT).map(|(_, text)| text).collect()
}
