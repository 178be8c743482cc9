//! The state of the machine while a case was timed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The evidence that distinguishes a slow machine from slow code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Conditions {
    /// Milliseconds for the control workload, which no shader or setting changes.
    pub control_ms: Option<f64>,
    /// The host's milliseconds to record and submit a frame of the control workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_cpu_ms: Option<f64>,
    /// The number of time slices that were discarded and timed again.
    #[serde(rename = "retaken_turns")]
    pub retry_count: u32,
    /// The reasons for those retries.
    pub disturbances: Vec<String>,
    /// Why the times must not be judged, if retrying did not help.
    #[serde(rename = "stayed_disturbed")]
    pub persistent_disturbance: Option<String>,
    /// Present where the GPU reports its state.
    pub health: Option<Health>,
    /// Seconds from the start of the case, or of the program for its first case, until timing began.
    pub start_seconds: Option<f64>,
    /// Timed frames for each second of wall time spent timing.
    pub timed_frames_per_second: f64,
    /// The same for the validation iteration.
    pub checked_frames_per_second: f64,
}

/// The extremes of the GPU's state, read after each time slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Health {
    pub lowest_clock_mhz: u32,
    pub highest_clock_mhz: u32,
    pub memory_clock_mhz: u32,
    pub highest_celsius: u32,
    /// Each reason that the driver gave for limiting the clock.
    pub throttling: Vec<String>,
    /// The largest number of processes on the GPU, apart from this run's workers.
    pub other_processes: u32,
}
