//! Many devices' results for the same cases. Its serde form is `matrix.json`.

use super::measurement::TimingMethod;
use super::plan::{CellId, Plan};
use super::run::{Case, Provenance};
use super::stats::Stats;
use super::verdict::{Finding, Status, Verdict};
use crate::settings::Settings;
use meshgate_sdk::{Device, KeyFrame, Metric, Reading};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A grid of devices, cases and settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Matrix {
    /// The format version.
    pub schema: u32,
    /// False until every planned cell is in.
    pub complete: bool,
    pub provenance: Provenance,
    /// A hash of the program that measured it, which alone may resume it.
    #[serde(default)]
    pub program: String,
    #[serde(default)]
    pub plan: Plan,
    /// Its `--device` and `--shard` values, if they left it only a part of the plan.
    pub part: Option<String>,
    /// The devices that reported, by the label that cells use.
    pub devices: BTreeMap<String, Device>,
    pub cells: Vec<Cell>,
    /// Findings on the matrix as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

/// One case on one device, with one variant of the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    /// A label that tells the device from the others, two drivers for one adapter included.
    pub device: String,
    /// The case's id.
    pub case: String,
    /// The axes' values alone; empty when the matrix has no axes.
    pub settings: Settings,
    pub status: CellStatus,
    /// Why it was skipped or failed.
    pub reason: Option<String>,
    /// Whether it is listed as a known failure. If it is `ok` too, that is an unexpected pass.
    pub known_failure: bool,
    /// Its own run directory, relative to the matrix's.
    pub run: Option<String>,
    pub result: Option<CellResult>,
}

/// What became of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CellStatus {
    /// It was measured, and passed its self-check.
    Ok,
    /// The device does not support it.
    Skipped,
    /// It crashed, hung, failed its self-check, or its device never reported.
    Failed,
}

/// The main results of a cell that was measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CellResult {
    /// Every setting in force.
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub timing_method: TimingMethod,
    pub frame_ms: Stats,
    /// The host's time to record and submit a frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_ms: Option<Stats>,
    /// Milliseconds for each stage.
    pub stages: BTreeMap<String, Stats>,
    pub counters: BTreeMap<String, Stats>,
    /// The counters' declarations, in the workload's order.
    pub counter_metrics: Vec<Metric>,
    /// Scalar metrics, such as memory and meshlet quality.
    #[serde(default)]
    pub figures: Vec<Reading>,
    pub image_hash: String,
    /// Width, height and frames.
    #[serde(default)]
    pub shape: [u32; 3],
    /// Whether the machine was so disturbed that the times must not be judged.
    #[serde(default)]
    pub disturbed: bool,
    /// Relative to the cell's run directory.
    #[serde(default)]
    pub key_frames: Vec<KeyFrame>,
    /// The changed shader files that the cell did not compile.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub uncompiled_shaders: BTreeSet<String>,
    /// Against the device's own baseline, if it has one.
    pub verdict: Option<Verdict>,
    /// Against the same case on another device. The reference device has none.
    pub agreement: Option<Agreement>,
}

/// How a cell's images compare with another device's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agreement {
    /// The other device's label.
    pub against: String,
    pub likeness: Likeness,
    /// The perceptual difference in the worst region, from 0 to 1.
    pub difference: f64,
}

/// How alike two devices' images are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    /// The same hashes.
    Identical,
    /// Other hashes, within the image limit.
    Close,
    /// Beyond the image limit.
    Different,
}

impl Matrix {
    /// The worst status of its cells and findings. A whole matrix that measured nothing is not comparable.
    pub fn get_status(&self) -> Status {
        let is_empty = self.part.is_none() && self.cells.iter().all(|cell| cell.result.is_none());
        let statuses = self.cells.iter().map(Cell::get_conclusion);
        let worst = statuses.fold(Finding::get_worst_status(&self.findings), Status::max);
        if is_empty { worst.max(Status::NotComparable) } else { worst }
    }
}

impl Cell {
    /// A cell with no result.
    pub fn without_result(id: CellId, status: CellStatus, reason: Option<String>) -> Self {
        let CellId { device, case, settings } = id;
        Self {
            device,
            case,
            settings,
            status,
            reason,
            known_failure: false,
            run: None,
            result: None,
        }
    }

    pub fn get_id(&self) -> CellId {
        CellId {
            device: self.device.clone(),
            case: self.case.clone(),
            settings: self.settings.clone(),
        }
    }

    pub fn get_conclusion(&self) -> Status {
        match (self.status, &self.result) {
            (CellStatus::Failed, _) if self.known_failure => Status::Pass,
            (CellStatus::Failed, None) => Status::Failed,
            // It was measured, so what failed is its self-check.
            (CellStatus::Failed, Some(_)) => Status::Regressed,
            (_, Some(CellResult { verdict: Some(verdict), .. })) => verdict.status,
            _ => Status::Pass,
        }
    }
}

impl CellResult {
    pub fn from_case(case: &Case) -> Self {
        Self {
            settings: case.settings.clone(),
            timing_method: case.timing_method,
            frame_ms: case.frame_ms,
            cpu_ms: case.cpu_ms,
            stages: case.stages.clone(),
            counters: case.counters.clone(),
            counter_metrics: case.counter_metrics.clone(),
            figures: case.figures.clone(),
            image_hash: case.image_hash.clone(),
            shape: [case.width, case.height, case.frames],
            disturbed: case.conditions.persistent_disturbance.is_some(),
            key_frames: case.key_frames.clone(),
            uncompiled_shaders: BTreeSet::new(),
            verdict: case.verdict.clone(),
            agreement: None,
        }
    }
}
