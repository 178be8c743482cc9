//! One worker process's raw samples, stored by column.

use super::stats::get_median;
use meshgate_sdk::{FrameSample, SampleSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Each list has one value for each timed frame, or is empty if that value was not recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawSamples {
    pub frame_index: Vec<u32>,
    pub iteration: Vec<u32>,
    /// The frame's time on the case's `clock`.
    pub gpu_ms: Vec<f64>,
    /// The host's time to record and submit the frame.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cpu_ms: Vec<f64>,
    /// On a software adapter, the processor time of drawing it, over all threads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub processor_ms: Vec<f64>,
    /// Milliseconds for each stage.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stages: BTreeMap<String, Vec<f64>>,
}

impl From<&SampleSet> for RawSamples {
    fn from(set: &SampleSet) -> Self {
        let get_column = |get_value: &dyn Fn(&FrameSample) -> Option<f64>| -> Vec<f64> {
            set.samples.iter().map(get_value).collect::<Option<_>>().unwrap_or_default()
        };
        let get_stage = |(index, name): (usize, &String)| {
            (name.clone(), get_column(&|sample| sample.stages.get(index).copied().or(Some(0.0))))
        };
        Self {
            frame_index: set.samples.iter().map(|sample| sample.frame_index).collect(),
            iteration: set.samples.iter().map(|sample| sample.iteration).collect(),
            gpu_ms: set.get_frame_times(),
            cpu_ms: get_column(&|sample| sample.cpu_ms),
            processor_ms: get_column(&|sample| sample.processor_ms),
            stages: set.stage_names.iter().enumerate().map(get_stage).collect(),
        }
    }
}

impl RawSamples {
    /// Pairs each value of `column`, one of this set's lists, with its frame's index.
    pub fn index_column<'a>(&'a self, column: &'a [f64]) -> impl Iterator<Item = (u32, f64)> {
        self.frame_index.iter().copied().zip(column.iter().copied())
    }
}

/// Each frame's median over `samples`, which are frame indices with values. A frame with no sample
/// takes its neighbour's median. Empty if there is no sample at all.
pub fn get_frame_medians(samples: impl Iterator<Item = (u32, f64)>, frame_count: u32) -> Vec<f64> {
    let mut by_frame = vec![Vec::new(); frame_count as usize];
    for (frame_index, value) in samples.filter(|sample| sample.0 < frame_count) {
        by_frame[frame_index as usize].push(value);
    }
    let Some(first) = by_frame.iter().find(|values| !values.is_empty()) else { return Vec::new() };
    let mut latest = get_median(first);
    let get_next = |values: &Vec<f64>| {
        if !values.is_empty() {
            latest = get_median(values);
        }
        latest
    };
    by_frame.iter().map(get_next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_without_samples_takes_its_neighbours_median() {
        let samples = [(1, 3.0), (3, 9.0), (1, 5.0), (7, 1.0)];
        assert_eq!(get_frame_medians(samples.into_iter(), 4), [4.0, 4.0, 4.0, 9.0]);
        assert!(get_frame_medians([].into_iter(), 4).is_empty());
    }
}
