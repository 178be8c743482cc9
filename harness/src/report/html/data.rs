//! The data that the page's scripts draw.

use super::{anchor, pack};
use crate::schema::{Better, Case, Change, ChangePoint, Outcome, Stats, TimeMetric, Trend};
use serde::Serialize;
use std::collections::HashMap;

/// A case along its path. Each `String` of values is packed.
#[derive(Serialize)]
pub struct Charts<'a> {
    frame_time: Line<'a>,
    cpu_time: Option<Line<'a>>,
    /// The least and the greatest time of each frame over the worker processes, for the
    /// baseline and for the candidate.
    bands: [Option<[String; 2]>; 2],
    stages: Vec<Line<'a>>,
    counters: Vec<Counter<'a>>,
    marked_frames: MarkedFrames,
    time: Option<Outcome>,
    change: Option<Change>,
    /// Whether `change` is in processor time, while the chart shows elapsed time.
    is_processor_time: bool,
    tolerance: Option<f64>,
    stretch: Option<[u32; 2]>,
    blamed_stage: Option<&'a str>,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    candidate: String,
    baseline: Option<String>,
}

#[derive(Serialize)]
struct Counter<'a> {
    name: &'a str,
    stats: Stats,
    candidate: String,
    /// Empty if it equals `candidate`, as it mostly does.
    baseline: Option<String>,
}

/// Frame indices. A frame whose image changed is in one of the first three sets.
#[derive(Serialize)]
struct MarkedFrames {
    beyond_limit: String,
    within_limit: String,
    unmeasured: String,
    hitches: String,
}

/// Whether the image hash of `frame` differs from the baseline's.
pub fn is_image_changed(case: &Case, frame: u32) -> bool {
    let hash = case.per_frame.image_hashes.get(frame as usize);
    case.baseline.as_ref().is_some_and(|b| b.per_frame.image_hashes.get(frame as usize) != hash)
}

impl<'a> Charts<'a> {
    pub fn from_case(case: &'a Case) -> Self {
        let series = &case.per_frame;
        // Frames of paths of different lengths do not correspond.
        let baseline = case
            .baseline
            .as_deref()
            .filter(|baseline| baseline.per_frame.frame_ms.len() == series.frame_ms.len());
        let baseline_series = baseline.map(|baseline| &baseline.per_frame);
        let pack_line = |name, candidate: &[f64], baseline: Option<&Vec<f64>>| Line {
            name,
            candidate: pack::times(candidate),
            baseline: baseline.filter(|times| !times.is_empty()).map(|times| pack::times(times)),
        };
        let pack_stage = |name: &'a String| {
            let baseline = baseline_series.and_then(|series| series.stages.get(name));
            Some(pack_line(name, series.stages.get(name)?, baseline))
        };
        let pack_counter = |name: &'a str| {
            let candidate = series.counters.get(name)?;
            let pack_counts = |counts: &Vec<u64>| pack::counts(counts.iter().copied());
            let baseline =
                baseline_series.and_then(|series| series.counters.get(name)).map(|counts| {
                    if counts == candidate { String::new() } else { pack_counts(counts) }
                });
            let stats = *case.counters.get(name)?;
            Some(Counter { name, stats, candidate: pack_counts(candidate), baseline })
        };
        let verdict = case.verdict.as_ref();
        let regressed = verdict.filter(|verdict| verdict.time == Outcome::Regressed);
        let is_partial =
            |&[first, last]: &[u32; 2]| first > 0 || last < case.frames.saturating_sub(1);
        let counter_names = case.counter_metrics.iter().map(|metric| &*metric.name);
        Self {
            frame_time: pack_line(
                "whole frame",
                &series.frame_ms,
                baseline_series.map(|series| &series.frame_ms),
            ),
            cpu_time: (!series.cpu_ms.is_empty()).then(|| {
                pack_line("CPU time", &series.cpu_ms, baseline_series.map(|series| &series.cpu_ms))
            }),
            bands: [
                baseline.and_then(|side| pack_band(&side.per_frame.frame_ms, &side.replicates)),
                pack_band(&series.frame_ms, &case.replicates),
            ],
            stages: case.stage_order.iter().filter_map(pack_stage).collect(),
            counters: counter_names.filter_map(pack_counter).collect(),
            marked_frames: MarkedFrames::from_case(case),
            time: verdict.map(|verdict| verdict.time),
            change: verdict.and_then(|verdict| verdict.mean_change),
            is_processor_time: verdict.is_some_and(|v| v.time_metric == TimeMetric::Processor),
            tolerance: verdict.map(|verdict| verdict.tolerance),
            stretch: regressed.and_then(|verdict| verdict.stretch).filter(is_partial),
            blamed_stage: regressed.and_then(|verdict| verdict.stage.as_deref()),
        }
    }
}

fn pack_band(medians: &[f64], replicates: &[Vec<f64>]) -> Option<[String; 2]> {
    let pack_edge = |select: fn(f64, f64) -> f64| {
        let get_extreme = |(frame, &median): (usize, &f64)| {
            replicates.iter().filter_map(|times| times.get(frame).copied()).fold(median, select)
        };
        pack::times(&medians.iter().enumerate().map(get_extreme).collect::<Vec<_>>())
    };
    (replicates.len() > 1).then(|| [pack_edge(f64::min), pack_edge(f64::max)])
}

impl MarkedFrames {
    fn from_case(case: &Case) -> Self {
        let verdicts = || case.verdict.iter();
        let differences = verdicts().flat_map(|verdict| &verdict.frame_differences);
        let passed: HashMap<_, _> = differences.map(|found| (found.frame, found.passed)).collect();
        let pack_changed = |expected: Option<bool>| {
            let changed = (0..case.frames).filter(|&frame| is_image_changed(case, frame));
            pack::counts(changed.filter(|f| passed.get(f).copied() == expected).map(u64::from))
        };
        let hitches = verdicts().flat_map(|verdict| &verdict.hitch_frames);
        Self {
            beyond_limit: pack_changed(Some(false)),
            within_limit: pack_changed(Some(true)),
            unmeasured: pack_changed(None),
            hitches: pack::counts(hitches.map(|&frame| frame.into())),
        }
    }
}

/// A history, with each run's time, commit and driver stored once.
#[derive(Serialize)]
pub struct Trends<'a> {
    runs: Vec<(&'a str, Option<&'a str>, &'a str)>,
    trends: Vec<TrendLine<'a>>,
}

#[derive(Serialize)]
struct TrendLine<'a> {
    anchor: String,
    device: &'a str,
    case: &'a str,
    metric: &'a str,
    unit: &'a str,
    better: Better,
    /// Packed indices into `runs`.
    runs: String,
    values: Vec<f32>,
    changes: &'a [ChangePoint],
}

impl<'a> Trends<'a> {
    pub fn from_trends(sorted_trends: &[&'a Trend]) -> Self {
        let (mut runs, mut trends, mut indices) = (Vec::new(), Vec::new(), HashMap::new());
        for trend in sorted_trends {
            let keys = trend
                .points
                .iter()
                .map(|p| (p.time.as_str(), p.commit.as_deref(), p.driver.as_str()));
            let intern_run = |run| {
                *indices.entry(run).or_insert_with(|| {
                    runs.push(run);
                    runs.len() as u64 - 1
                })
            };
            trends.push(TrendLine {
                anchor: anchor::get_trend_anchor(trend),
                device: &trend.device,
                case: &trend.case,
                metric: &trend.metric,
                unit: &trend.unit,
                better: trend.better,
                runs: pack::counts(keys.map(intern_run)),
                values: trend.points.iter().map(|point| point.value as f32).collect(),
                changes: &trend.change_points,
            });
        }
        Self { runs, trends }
    }
}
