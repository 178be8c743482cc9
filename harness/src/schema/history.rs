//! Trends over many runs. Its serde form is `history.json`.

use super::Better;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The analysis of a history store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct History {
    /// The format version.
    pub schema: u32,
    pub series: Vec<Trend>,
}

/// One metric of one case on one device, over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trend {
    /// The device's name, which stays the same across drivers.
    pub device: String,
    /// The case's id, with its variant of the settings if it has one.
    pub case: String,
    /// Such as `frame_ms` or `drawn_triangles`.
    pub metric: String,
    pub unit: String,
    pub better: Better,
    /// Oldest first.
    pub points: Vec<Point>,
    /// Oldest first.
    pub change_points: Vec<ChangePoint>,
}

/// One run's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// RFC 3339, in UTC.
    pub time: String,
    pub commit: Option<String>,
    pub driver: String,
    pub value: f64,
}

/// A step in a trend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangePoint {
    /// The index of the first point after the step.
    pub index: usize,
    /// The commits between which it happened, as git's `OLD..NEW`.
    pub commits: Option<String>,
    /// The mean between the last step and this one.
    pub before: f64,
    /// The mean between this step and the next.
    pub after: f64,
    pub p_value: f64,
    /// Whether the driver changed at the same point, and so may be the cause.
    pub driver_changed: bool,
}
