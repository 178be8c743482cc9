//! What was measured of one case.

use super::conditions::Conditions;
use super::samples::RawSamples;
use super::stats::Stats;
use super::verdict::Budget;
use crate::settings::Settings;
use meshgate_sdk::{Clock, KeyFrame, Metric, ObjectCost, Reading, SelfCheck, Thumbnail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The results of one camera path through one scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    /// `SCENE/PATH`.
    pub id: String,
    /// The `SCENE` argument that selects this case again.
    pub source: String,
    pub width: u32,
    pub height: u32,
    pub frames: u32,
    /// Every setting in force.
    pub settings: Settings,
    /// The value that each `auto` setting resolved to.
    pub chosen: BTreeMap<String, String>,
    /// Covers meshes and their instances, but not materials or images.
    pub geometry_hash: String,
    pub camera_hash: String,
    /// The minimum and the maximum corner of the box to which the cameras were fitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub camera_fit: Vec<f32>,
    /// What the scene's files specify but is not drawn as authored.
    pub notes: Vec<String>,
    pub clock: Clock,
    #[serde(default)]
    pub timing_method: TimingMethod,
    pub frame_ms: Stats,
    /// The host's time to record and submit a frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_ms: Option<Stats>,
    /// Milliseconds for each stage.
    pub stages: BTreeMap<String, Stats>,
    /// The stages' names in the order in which they first run.
    pub stage_order: Vec<String>,
    /// The milliseconds that stage timestamps add to the mean frame, if they are timed apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage_overhead_ms: Option<f64>,
    /// Present on a software adapter under Linux.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub processor_time: Option<ProcessorTime>,
    /// The workload's counters, such as `visible_meshlets` and `drawn_triangles`.
    #[serde(flatten)]
    pub counters: BTreeMap<String, Stats>,
    /// The counters' declarations, in the workload's order.
    pub counter_metrics: Vec<Metric>,
    /// Scalar metrics, such as memory and meshlet quality.
    pub figures: Vec<Reading>,
    /// The scene's objects, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<ObjectCost>,
    /// The limits that its scene sets.
    #[serde(default)]
    pub budgets: Vec<Budget>,
    /// One hash over all the frames' hashes.
    pub image_hash: String,
    pub per_frame: Series,
    /// For each worker process, each frame's median milliseconds.
    pub replicates: Vec<Vec<f64>>,
    /// The same in processor time over all threads, on a software adapter under Linux.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processor_replicates: Vec<Vec<f64>>,
    /// For each worker process, the raw samples behind `frame_ms`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<RawSamples>,
    /// For each worker process, the raw samples behind `stages`, if they are timed apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stage_samples: Vec<RawSamples>,
    /// The number of iterations behind `frame_ms`, over all worker processes.
    #[serde(rename = "timed_laps")]
    pub iteration_count: u32,
    /// Frames whose timestamps were zero, equal or out of order.
    pub discarded_samples: u32,
    pub key_frames: Vec<KeyFrame>,
    pub self_check: SelfCheck,
    /// Whether nothing was drawn, or every frame is of one colour.
    #[serde(default, rename = "sees_nothing", skip_serializing_if = "std::ops::Not::not")]
    pub is_blank: bool,
    #[serde(default)]
    pub conditions: Conditions,
}

impl Measurement {
    /// The keys of the settings that were given, defaulted or resolved.
    pub(crate) fn get_setting_keys(&self) -> BTreeSet<&str> {
        let given = self.settings.iter().map(|(key, _)| key);
        given.chain(self.chosen.keys().map(String::as_str)).collect()
    }

    /// The value in force for the setting `key`, with `auto` resolved.
    pub(crate) fn get_setting(&self, key: &str) -> Option<&str> {
        self.chosen.get(key).map(String::as_str).or(self.settings.text(key))
    }

    /// Whether each of `expected` was given, or is what `auto` resolved to.
    pub(crate) fn has_settings(&self, expected: &Settings) -> bool {
        expected.iter().all(|(key, value)| {
            [self.settings.text(key), self.get_setting(key)].contains(&Some(value))
        })
    }

    /// The scene's name and the path's.
    pub(crate) fn split_id(&self) -> (&str, &str) {
        self.id.rsplit_once('/').unwrap_or_default()
    }

    /// The raw samples that hold stage times.
    pub(crate) fn get_stage_samples(&self) -> &[RawSamples] {
        if self.stage_samples.is_empty() { &self.samples } else { &self.stage_samples }
    }
}

/// The timestamps in the iterations behind `frame_ms`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum TimingMethod {
    /// Each stage has timestamps, whose cost is part of the frame's time.
    #[default]
    Stages,
    /// Only the frame's ends have timestamps. Other iterations time the stages.
    Frame,
}

/// The processor time of drawing, over all threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProcessorTime {
    pub frame_ms: Stats,
    /// The frame's time, divided in proportion to the stages' elapsed times.
    pub stages: BTreeMap<String, Stats>,
}

/// A value for each frame of the path. Times are medians over iterations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub frame_ms: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cpu_ms: Vec<f64>,
    pub stages: BTreeMap<String, Vec<f64>>,
    pub counters: BTreeMap<String, Vec<u64>>,
    pub image_hashes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thumbnails: Vec<Thumbnail>,
}
