//! A ranking of settings. Its serde form is `sweep.json`.

use super::{Change, Device, Finding, Provenance, Reading};
use crate::settings::Settings;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Variants of the settings, measured against each other on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    /// The format version.
    pub schema: u32,
    /// False until the last round is in.
    pub complete: bool,
    pub device: Device,
    pub provenance: Provenance,
    /// The ids of the cases that every variant ran.
    pub cases: Vec<String>,
    pub axes: Vec<Axis>,
    /// Best first, and those with no rank last.
    pub variants: Vec<Variant>,
    /// The stages' names in the order in which they first run.
    pub stage_order: Vec<String>,
    pub effects: Vec<Effect>,
    /// Absent if no variant earned a rank.
    pub winner: Option<Winner>,
    /// The settings in force without the sweep, if they earned a rank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub current: Option<Settings>,
    /// Findings on the sweep as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

/// A setting and the values that were tried for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

/// An estimate with its confidence interval, all in one unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// One value for each axis, and how it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variant {
    /// The axes' values alone.
    pub settings: Settings,
    /// 1 is best. Variants that cannot be told apart share a rank; one that cannot win has none.
    pub rank: Option<u32>,
    pub status: VariantStatus,
    /// Why it has no rank, or why its time is rough.
    pub reason: Option<String>,
    /// The rounds in which it was timed.
    pub rounds: u32,
    /// Mean frame time over the cases.
    pub frame_ms: Option<Interval>,
    /// Its frame time against the best variant's.
    pub behind_best: Option<Change>,
    /// Mean milliseconds for each stage.
    pub stages: BTreeMap<String, f64>,
    /// Meshlet fill, memory, bake time, counters' means and the like.
    pub figures: Vec<Reading>,
}

impl Variant {
    /// A variant with no results.
    pub fn without_rank(settings: Settings, status: VariantStatus, reason: Option<String>) -> Self {
        let (rank, rounds, frame_ms, behind_best, stages, figures) = Default::default();
        Self { settings, rank, status, reason, rounds, frame_ms, behind_best, stages, figures }
    }
}

/// How far a variant got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum VariantStatus {
    /// Timed in every round.
    Ok,
    /// So clearly slower that it left early. It still has a rank.
    Dropped,
    /// Its image was wrong, so its time does not count.
    #[serde(rename = "wrong-picture")]
    WrongImage,
    /// An invalid combination, or one that the adapter does not support.
    Skipped,
    /// The device or the tool failed.
    Failed,
}

/// What one value of an axis does, against the axis's first value, with the other axes held equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    pub key: String,
    pub value: String,
    /// The value that it is compared with.
    pub against: String,
    /// The relative change in frame time; 0.05 is 5% more.
    pub change: f64,
    /// Milliseconds gained by each stage.
    pub stages: BTreeMap<String, f64>,
}

/// The variant to adopt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Winner {
    pub settings: Settings,
    /// Measured again, since selecting the fastest biases its first time.
    pub frame_ms: Interval,
    /// Its frame time against the current settings', unless it is those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against_current: Option<Change>,
}
