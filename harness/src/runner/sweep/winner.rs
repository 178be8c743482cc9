//! Measures a sweep's winner again, against the current settings.

use super::SweepRunner;
use super::variant::VariantState;
use crate::analysis::ranking::{estimate_frame_time, estimate_relative_time};
use crate::error::{Error, Result};
use crate::schema::words::{format_growth, format_interval, format_percent};
use crate::schema::{Finding, Sides, Status, Sweep, Winner};
use std::path::Path;

/// The number of processes in which each is measured.
pub(super) const REPLICATE_COUNT: usize = 3;
/// A winner that needs this much more memory than the current settings gets a finding.
const MAX_MEMORY_GROWTH: f64 = 0.05;

impl SweepRunner<'_> {
    /// Takes new samples of the variant `index`, since selecting the fastest biases its first ones.
    pub(super) fn remeasure_winner(&mut self, index: usize, directory: &Path) -> Result<Winner> {
        self.progress.start_step("the winner again");
        let current = &self.variants[self.current_index];
        let has_current =
            index != self.current_index && current.exclusion.is_none() && !current.is_truncated();
        let indices =
            Vec::from_iter([index].into_iter().chain(has_current.then_some(self.current_index)));
        let mut states: Vec<_> = indices
            .iter()
            .map(|&index| VariantState::new(self.variants[index].settings.clone()))
            .collect();
        self.batches.max_worker_count =
            self.batches.max_worker_count.max(REPLICATE_COUNT * indices.len());
        for (position, result) in self
            .run_round(&indices.repeat(REPLICATE_COUNT), false, directory)?
            .into_iter()
            .enumerate()
        {
            states[position % indices.len()].add_round(result);
        }
        let winner = states.remove(0);
        if let Some(exclusion) = winner.exclusion {
            return Err(Error::Failed(exclusion.reason).about("the winner"));
        }
        // A truncated variant is many times slower, so its first samples suffice.
        let current = states.first().unwrap_or(&self.variants[self.current_index]);
        let against_current =
            (index != self.current_index && current.exclusion.is_none()).then(|| {
                estimate_relative_time(Sides {
                    baseline: &current.rounds,
                    candidate: &winner.rounds,
                })
            });
        Ok(Winner {
            frame_ms: estimate_frame_time(&winner.rounds),
            settings: winner.settings,
            against_current,
        })
    }
}

/// What speaks against adopting the winner of `sweep`.
pub(super) fn list_winner_findings(sweep: &Sweep) -> Vec<Finding> {
    let Some((winner, current)) = sweep.winner.as_ref().zip(sweep.current.as_ref()) else {
        return Vec::new();
    };
    let unconfirmed = winner.against_current.filter(|change| change.high >= 0.0).map(|change| {
        let (estimate, range) = (format_percent(change.estimate), format_interval(change));
        let message = format!("measured again, the winner is not surely faster than the current settings: {estimate} ({range})");
        Finding::new(Status::Pass, "gain-unconfirmed", message)
    });
    let figures = Sides { baseline: current, candidate: &winner.settings }.filter_map(|settings| {
        Some(&sweep.variants.iter().find(|variant| variant.settings == *settings)?.figures)
    });
    let memory = figures
        .iter()
        .flat_map(|figures| figures.candidate.iter().zip(std::iter::repeat(figures.baseline)));
    let memory = memory.filter(|(figure, _)| figure.metric.unit == "bytes").filter_map(
        |(figure, current)| {
            let before =
                current.iter().find(|other| other.metric.name == figure.metric.name)?.value;
            let message = format!(
                "the winner needs more memory: {} {}",
                figure.metric.name,
                format_growth(before, figure.value)
            );
            (figure.value > before * (1.0 + MAX_MEMORY_GROWTH))
                .then(|| Finding::new(Status::Pass, "more-memory", message))
        },
    );
    unconfirmed.into_iter().chain(memory).collect()
}
