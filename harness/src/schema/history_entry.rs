//! One run or matrix, reduced to what a history stores. A history store is a directory of these.

use super::matrix::{CellResult, CellStatus, Matrix};
use super::measurement::TimingMethod;
use super::run::{Provenance, Run};
use super::words;
use crate::settings::{Settings, gate::changes_workload};
use meshgate_sdk::{Better, Device, Metric, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The format version of a file in a history store.
pub const HISTORY_ENTRY_SCHEMA: u32 = 1;

/// The results of one commit, on any number of devices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HistoryEntry {
    pub schema: u32,
    /// When it started: RFC 3339, in UTC.
    pub time: String,
    pub commit: Option<String>,
    /// Whether tracked files differed from that commit.
    pub dirty: bool,
    pub workload: String,
    pub metrics: Vec<Column>,
    pub devices: Vec<DeviceResults>,
}

/// The meaning of one index into each row's values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Column {
    /// `frame_ms`, `frame_ms.p95`, `frame_ms.max`, `cpu_ms`, `stages.NAME`, or the name of a counter
    /// or a figure. A name with no statistic is a mean.
    pub name: String,
    pub unit: String,
    pub better: Better,
    /// Whether it is analysed by default.
    pub watched: bool,
}

impl Column {
    /// Whether it is a measured time. Every other value is exact.
    pub fn is_time(&self) -> bool {
        self.unit == "ms"
    }
}

/// One device's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceResults {
    /// Stable across drivers.
    pub label: String,
    pub driver: String,
    pub rows: Vec<Row>,
}

/// One case's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    /// The case's id, with its variant of the settings if it has one.
    pub case: String,
    /// Width, height and frame count. Another shape is another series.
    pub shape: [u32; 3],
    /// The settings that differed from their defaults, if they are known. Other settings are another series.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<Settings>,
    /// Another method is another series of times.
    #[serde(default)]
    pub timing_method: TimingMethod,
    /// For each metric, or for the first few.
    pub values: Vec<Option<f32>>,
}

impl HistoryEntry {
    fn new(Provenance { started, commit, dirty, workload, .. }: &Provenance) -> Self {
        Self {
            schema: HISTORY_ENTRY_SCHEMA,
            time: started.clone(),
            commit: commit.clone(),
            dirty: *dirty,
            workload: workload.clone(),
            metrics: Vec::new(),
            devices: Vec::new(),
        }
    }

    /// The cases that passed their self-check, since the time of a wrong image is meaningless.
    pub fn from_run(run: &Run, defaults: &Settings) -> Self {
        let mut entry = Self::new(&run.provenance);
        let label = run.fleet_device.clone().unwrap_or_else(|| run.device.get_label());
        for case in run.cases.iter().filter(|case| case.self_check.failures.is_empty()) {
            let result = CellResult::from_case(case);
            entry.add_row((&label, &run.device), (&case.id, &run.variant), &result, defaults);
        }
        entry
    }

    /// The cells that are `ok`.
    pub fn from_matrix(matrix: &Matrix, defaults: &Settings) -> Self {
        let mut entry = Self::new(&matrix.provenance);
        for cell in matrix.cells.iter().filter(|cell| cell.status == CellStatus::Ok) {
            if let (Some(result), Some(device)) = (&cell.result, matrix.devices.get(&cell.device)) {
                entry.add_row(
                    (&cell.device, device),
                    (&cell.case, &cell.settings),
                    result,
                    defaults,
                );
            }
        }
        entry
    }

    fn add_row(
        &mut self,
        (label, device): (&str, &Device),
        (case, variant): (&str, &Settings),
        result: &CellResult,
        defaults: &Settings,
    ) {
        let mut values = Vec::new();
        for (column, value) in get_values(result) {
            let index = find_or_push(
                &mut self.metrics,
                |known| known.name == column.name,
                || column.clone(),
            );
            values.resize(values.len().max(index + 1), None);
            values[index] = Some(value as f32);
        }
        let is_distinctive = |key: &str, value: &str| {
            let is_named_elsewhere =
                ["size", "frames"].contains(&key) || variant.text(key).is_some();
            changes_workload(key) && !is_named_elsewhere && defaults.text(key) != Some(value)
        };
        let row = Row {
            case: words::append_variant(case, variant),
            shape: result.shape,
            settings: (!result.settings.is_empty()).then(|| result.settings.only(is_distinctive)),
            timing_method: result.timing_method,
            values,
        };
        let create = || DeviceResults {
            label: label.into(),
            driver: device.driver.clone(),
            rows: Vec::new(),
        };
        let index = find_or_push(&mut self.devices, |known| known.label == label, create);
        self.devices[index].rows.push(row);
    }
}

fn get_values(result: &CellResult) -> Vec<(Column, f64)> {
    let describe_time = |name: &str, watched| Column {
        name: name.into(),
        unit: "ms".into(),
        better: Better::Lower,
        watched,
    };
    let describe_metric = |metric: &Metric| Column {
        name: metric.name.to_string(),
        unit: metric.unit.to_string(),
        better: metric.better,
        watched: metric.role != Role::Explains,
    };
    let mut values = Vec::new();
    if !result.disturbed {
        values.push((describe_time("frame_ms", true), result.frame_ms.mean));
        values.push((describe_time("frame_ms.p95", false), result.frame_ms.p95));
        values.push((describe_time("frame_ms.max", false), result.frame_ms.max));
        values.extend(result.cpu_ms.map(|ms| (describe_time("cpu_ms", false), ms.mean)));
        let stages = result.stages.iter();
        values.extend(
            stages.map(|(name, ms)| (describe_time(&format!("stages.{name}"), false), ms.mean)),
        );
    }
    values.extend(result.counter_metrics.iter().filter_map(|metric| {
        Some((describe_metric(metric), result.counters.get(&*metric.name)?.mean))
    }));
    values.extend(
        result.figures.iter().map(|figure| (describe_metric(&figure.metric), figure.value)),
    );
    values
}

/// The index of the first item of `list` that `matches`, which is created if there is none.
fn find_or_push<T>(
    list: &mut Vec<T>,
    matches: impl Fn(&T) -> bool,
    create: impl FnOnce() -> T,
) -> usize {
    list.iter().position(matches).unwrap_or_else(|| {
        list.push(create());
        list.len() - 1
    })
}
