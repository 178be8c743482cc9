//! The analysis input for time: one side's samples, by metric.

use crate::schema::{Measurement, RawSamples, TimeMetric, get_frame_medians};
use std::collections::BTreeMap;

/// One side's times. A replicate is one worker process.
#[derive(Clone, Debug, Default)]
pub struct TimingData {
    pub metrics: BTreeMap<TimeMetric, MetricSamples>,
    /// The control workload's milliseconds in each batch.
    pub control_ms: BTreeMap<TimeMetric, Vec<f64>>,
    /// Each stage's mean milliseconds in each batch.
    pub stage_ms: BTreeMap<String, Vec<f64>>,
}

/// One metric's values, with an item for each replicate.
#[derive(Clone, Debug, Default)]
pub struct MetricSamples {
    /// Each frame's median.
    pub medians: Vec<Vec<f64>>,
    /// Every sample, with its frame's index. Empty if the record has no raw samples.
    pub raw: Vec<Vec<(u32, f64)>>,
}

impl MetricSamples {
    /// The replicates in `range`.
    pub(super) fn slice_replicates(&self, range: std::ops::Range<usize>) -> Self {
        let medians = self.medians.get(range.clone()).unwrap_or_default().to_vec();
        Self { medians, raw: self.raw.get(range).unwrap_or_default().to_vec() }
    }
}

impl TimingData {
    /// The number of replicates.
    pub fn count_replicates(&self) -> usize {
        self.get_frame_times().len()
    }

    /// For each replicate, each frame's median elapsed time.
    pub fn get_frame_times(&self) -> &[Vec<f64>] {
        self.metrics.get(&TimeMetric::Frame).map_or(&[], |samples| &samples.medians)
    }

    /// Adds a later batch. A metric that some replicates lack is dropped.
    pub fn append(&mut self, later: Self) {
        for (metric, samples) in later.metrics {
            let all = self.metrics.entry(metric).or_default();
            all.medians.extend(samples.medians);
            all.raw.extend(samples.raw);
        }
        let replicate_count = self.count_replicates();
        self.metrics.retain(|_, samples| samples.medians.len() == replicate_count);
        for (metric, values) in later.control_ms {
            self.control_ms.entry(metric).or_default().extend(values);
        }
        for (stage, values) in later.stage_ms {
            self.stage_ms.entry(stage).or_default().extend(values);
        }
    }
}

impl From<&Measurement> for TimingData {
    fn from(measurement: &Measurement) -> Self {
        let get_raw = |get_column: fn(&RawSamples) -> &Vec<f64>| -> Vec<Vec<(u32, f64)>> {
            let columns = measurement.samples.iter().map(|set| set.index_column(get_column(set)));
            let columns: Vec<Vec<_>> = columns.map(Iterator::collect).collect();
            if columns.iter().any(Vec::is_empty) { Vec::new() } else { columns }
        };
        let raw_cpu = get_raw(|set| &set.cpu_ms);
        let get_medians = |raw: &Vec<_>| get_frame_medians(raw.iter().copied(), measurement.frames);
        let metrics = [
            (TimeMetric::Frame, measurement.replicates.clone(), get_raw(|set| &set.gpu_ms)),
            (
                TimeMetric::Processor,
                measurement.processor_replicates.clone(),
                get_raw(|set| &set.processor_ms),
            ),
            (TimeMetric::Cpu, raw_cpu.iter().map(get_medians).collect(), raw_cpu),
        ];
        let recorded = metrics.into_iter().filter(|(_, medians, _)| !medians.is_empty());
        let conditions = &measurement.conditions;
        let controls = [
            (TimeMetric::Frame, conditions.control_ms),
            (TimeMetric::Cpu, conditions.control_cpu_ms),
        ];
        Self {
            metrics: recorded
                .map(|(metric, medians, raw)| (metric, MetricSamples { medians, raw }))
                .collect(),
            control_ms: controls
                .into_iter()
                .filter_map(|(metric, ms)| Some((metric, vec![ms?])))
                .collect(),
            stage_ms: measurement
                .stages
                .iter()
                .map(|(name, ms)| (name.clone(), vec![ms.mean]))
                .collect(),
        }
    }
}
