//! A sweep's record, from the rounds so far.

use super::{SweepRunner, variant::VariantState};
use crate::analysis::{effects::estimate_effects, ranking::RankedVariant};
use crate::error::Result;
use crate::runner::assembly::assemble_measurement;
use crate::runner::scheduler::TRUNCATED_FRAME_COUNT;
use crate::schema::{
    Axis, Conditions, Measurement, Metric, Reading, SCHEMA, Sweep, Variant, VariantStatus,
};

const BAKE_SECONDS: Metric =
    Metric::new("bake_seconds", "s", "time to bake, or to load from the cache");
/// A terminal has room for few figures, so these come first where the workload has them.
const LEADING_FIGURES: [&str; 5] =
    ["meshlet_fill", "gpu_bytes", "bake_seconds", "visible_meshlets", "drawn_triangles"];

impl SweepRunner<'_> {
    /// The record, without a winner.
    pub(super) fn build_record(&self) -> Result<Sweep> {
        let (mut variants, mut stage_order) = (Vec::new(), Vec::new());
        for ranked in self.rank_remaining() {
            let measurements = self.assemble_cases(&self.variants[ranked.variant])?;
            for stage in measurements.iter().flat_map(|measurement| &measurement.stage_order) {
                if !stage_order.contains(stage) {
                    stage_order.push(stage.clone());
                }
            }
            variants.push(describe_variant(&self.variants[ranked.variant], ranked, &measurements));
        }
        variants.extend(self.variants.iter().filter_map(|variant| {
            let exclusion = variant.exclusion.clone()?;
            Some(Variant::without_rank(
                variant.settings.clone(),
                exclusion.status,
                Some(exclusion.reason),
            ))
        }));
        let current = &self.variants[self.current_index];
        Ok(Sweep {
            schema: SCHEMA,
            complete: false,
            device: self.run.device.clone(),
            provenance: self.run.provenance.clone(),
            cases: self.cases.iter().map(|case| case.spec.id.clone()).collect(),
            axes: self.grid.keys().map(|key| self.describe_axis(key)).collect(),
            effects: estimate_effects(&self.grid.axes, &variants),
            variants,
            stage_order,
            winner: None,
            current: current.exclusion.is_none().then(|| current.settings.clone()),
            findings: self.run.findings.clone(),
        })
    }

    fn describe_axis(&self, key: &str) -> Axis {
        let mut values: Vec<String> = Vec::new();
        for value in
            self.grid.axes.iter().flat_map(|axis| &axis.steps).filter_map(|step| step.text(key))
        {
            if values.iter().all(|known| known != value) {
                values.push(value.into());
            }
        }
        Axis { key: key.into(), values }
    }

    /// A measurement of each case that `variant` ran.
    fn assemble_cases(&self, variant: &VariantState) -> Result<Vec<Measurement>> {
        let measurements = self.cases.iter().enumerate().filter_map(|(index, case)| {
            let validated = case.get_validated(&case.lineage.get_changes(&variant.settings))?;
            let samples: Vec<_> = variant.samples.iter().map(|round| &round[index]).collect();
            let measurement = assemble_measurement(
                &validated.case,
                &validated.validation,
                &samples,
                Conditions::default(),
            );
            Some(measurement.map(|mut measurement| {
                measurement.figures.push(BAKE_SECONDS.reading(case.get_bake_seconds(validated)));
                measurement
            }))
        });
        measurements.collect()
    }
}

fn describe_variant(
    state: &VariantState,
    ranked: RankedVariant,
    measurements: &[Measurement],
) -> Variant {
    let status = if ranked.is_eliminated { VariantStatus::Dropped } else { VariantStatus::Ok };
    let reason = format!(
        "too slow for a whole iteration, so timed on {TRUNCATED_FRAME_COUNT} frames and checked on the first"
    );
    let mut variant = Variant {
        rank: Some(ranked.rank),
        rounds: state.rounds.len() as u32,
        frame_ms: Some(ranked.frame_ms),
        behind_best: Some(ranked.behind_best),
        figures: average_figures(measurements),
        ..Variant::without_rank(
            state.settings.clone(),
            status,
            state.is_truncated().then_some(reason),
        )
    };
    let frame_count: f64 =
        measurements.iter().map(|measurement| f64::from(measurement.frames)).sum();
    for measurement in measurements {
        for (stage, ms) in &measurement.stages {
            *variant.stages.entry(stage.clone()).or_default() +=
                ms.mean * f64::from(measurement.frames) / frame_count;
        }
    }
    variant
}

/// The mean over the cases of each figure and counter that all of them have.
fn average_figures(measurements: &[Measurement]) -> Vec<Reading> {
    let list_readings = |measurement: &Measurement| -> Vec<Reading> {
        let get_mean = |metric: &Metric| {
            Some(metric.clone().reading(measurement.counters.get(&*metric.name)?.mean))
        };
        measurement
            .figures
            .iter()
            .cloned()
            .chain(measurement.counter_metrics.iter().filter_map(get_mean))
            .collect()
    };
    let all: Vec<_> = measurements.iter().map(list_readings).collect();
    let get_mean = |Reading { metric, .. }: &Reading| {
        let values = all.iter().map(|readings| {
            Some(readings.iter().find(|each| each.metric.name == metric.name)?.value)
        });
        Some(metric.clone().reading(values.sum::<Option<f64>>()? / all.len() as f64))
    };
    let mut figures: Vec<_> = all.iter().take(1).flatten().filter_map(get_mean).collect();
    figures.sort_by_key(|each| {
        LEADING_FIGURES.iter().position(|name| *name == each.metric.name).unwrap_or(usize::MAX)
    });
    figures
}
