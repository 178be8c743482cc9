//! An accepted change, as it is stored for paired gates.

use super::sides::Sides;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Hashes that identify one side of a paired case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint {
    /// Covers the shaders, the scene's content, the cameras, the settings and any loosened limit.
    pub inputs: String,
    /// Covers the images, and the judged counters and figures.
    pub outputs: String,
    /// Covers the program's file. Empty if both sides run the same program.
    pub program: String,
}

/// Lets one change to one case pass the paired gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub schema: u32,
    /// The case's id.
    pub case: String,
    /// The label of the device that measured the change.
    pub device: String,
    /// When the accepted run started.
    pub date: String,
    /// The two sides. Absent if the change removes the case.
    pub change: Option<Sides<Fingerprint>>,
    /// The accepted growth of each judged statistic, such as `frame_ms.mean`; 0.05 is 5% more.
    pub time_changes: BTreeMap<String, f64>,
    /// The findings that were accepted, for the reviewer.
    pub findings: Vec<String>,
}
