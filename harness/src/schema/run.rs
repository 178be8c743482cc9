//! A run: its cases, its device and its code. Its serde form is `run.json`.

use super::approval::Fingerprint;
use super::measurement::Measurement;
use super::sides::Sides;
use super::verdict::{Finding, Status, Verdict};
use crate::settings::Settings;
use meshgate_sdk::Device;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The format version of `run.json`.
pub const SCHEMA: u32 = 1;

/// Cases that were measured on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub schema: u32,
    /// False until every requested case is present.
    pub complete: bool,
    pub device: Device,
    /// The device's name in a matrix, if that is not its label. It has baselines of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fleet_device: Option<String>,
    /// The axes' values, if the run is a matrix cell. Each variant has baselines of its own.
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub variant: Settings,
    pub provenance: Provenance,
    pub cases: Vec<Case>,
    /// Cases that the baseline side has and the scenes no longer hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vanished: Vec<String>,
    /// Findings on the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// The files of the approvals that match no change any more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_approvals: Vec<String>,
}

impl Run {
    /// The worst status of its cases and findings. A vanished case is not comparable.
    pub fn get_status(&self) -> Status {
        let judged = self.cases.iter().filter_map(|case| Some(case.verdict.as_ref()?.status));
        let vanished = self.vanished.iter().map(|_| Status::NotComparable);
        judged.chain(vanished).fold(Finding::get_worst_status(&self.findings), Status::max)
    }

    /// Whether the baseline side was measured alongside the candidate.
    pub fn is_paired(&self) -> bool {
        self.cases.iter().any(|case| case.change.is_some())
    }
}

/// The build, the commit and the host of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    /// RFC 3339, in UTC.
    pub started: String,
    /// The command line.
    pub command: Vec<String>,
    /// The git commit of the working directory, if it has one.
    pub commit: Option<String>,
    /// Whether tracked files differed from that commit.
    pub dirty: bool,
    pub workload: String,
    pub meshgate_version: String,
    pub debug_build: bool,
    pub wgpu_version: String,
    pub wgpu_flags: Vec<String>,
    pub shader_hash: String,
    /// A hash of each shader file that differs from the built-in one, by file name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub shader_edits: BTreeMap<String, String>,
    /// The host's processor, on which a software adapter's rounding depends.
    #[serde(default)]
    pub cpu: String,
}

impl Provenance {
    /// Names everything that an image's rounding depends on. One fingerprint always gives the same pixels.
    pub fn get_driver_fingerprint(&self, device: &Device) -> String {
        if device.software { format!("{device} on {}", self.cpu) } else { device.to_string() }
    }
}

/// A measurement, with the verdict on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    #[serde(flatten)]
    pub measurement: Measurement,
    /// Present once the case has been judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The side that it was judged against, so that a report needs nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Box<Measurement>>,
    /// In a paired gate, identifies the change for an approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Sides<Fingerprint>>,
}

impl Case {
    /// Whether a counter named `name` would collide with a field, since counters are stored beside them.
    pub fn has_field(name: &str) -> bool {
        static SCHEMA: LazyLock<schemars::Schema> = LazyLock::new(|| schemars::schema_for!(Case));
        SCHEMA.get("properties").is_some_and(|fields| fields.get(name).is_some())
    }
}

/// The stored form is flat, and readers of a case see it likewise.
impl std::ops::Deref for Case {
    type Target = Measurement;

    fn deref(&self) -> &Measurement {
        &self.measurement
    }
}

impl From<Measurement> for Case {
    fn from(measurement: Measurement) -> Self {
        Self { measurement, ..Self::default() }
    }
}

#[cfg(test)]
impl std::ops::DerefMut for Case {
    fn deref_mut(&mut self) -> &mut Measurement {
        &mut self.measurement
    }
}
