//! An accepted case, as it is stored in `baselines/`.

use super::measurement::Measurement;
use super::run::Provenance;
use crate::settings::Settings;
use meshgate_sdk::Device;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The format version of the files in `baselines/`.
pub const BASELINE_SCHEMA: u32 = 1;

/// The reference results of one case on one model of device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    pub schema: u32,
    /// The device that gave the times and counters.
    pub device: Device,
    /// The axes' values, if it is the baseline of one variant in a matrix.
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub variant: Settings,
    pub provenance: Provenance,
    /// The driver that drew the images, which may have been accepted apart from the times.
    #[serde(rename = "painter")]
    pub driver_fingerprint: String,
    pub anchor: Anchor,
    #[serde(rename = "case")]
    pub measurement: Measurement,
}

/// The best results accepted so far, against which small accepted losses add up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Anchor {
    /// When their run started.
    pub date: String,
    pub commit: Option<String>,
    /// The mean of `frame_ms` on a GPU, and of each counter that stands in for time.
    pub means: BTreeMap<String, f64>,
}

/// The variation between runs of the same code on one model of device, as `calibrate` measured it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Noise {
    pub schema: u32,
    /// The driver that it was measured on.
    pub driver: String,
    /// A relative difference that two runs seldom exceed.
    pub drift: f64,
}
