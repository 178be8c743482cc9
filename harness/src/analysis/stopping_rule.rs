//! When to stop sampling a case.

use super::statistics::get_relative_margin;
use super::time_test::{InconclusiveReason, InterimAnalysis, TimeAnalysis, TimeTest};
use super::timing_data::TimingData;
use crate::schema::{Outcome, Sides};

/// A case that looks slower gets this many batches, however long they take.
const MIN_SUSPECT_BATCH_COUNT: u32 = 3;
/// A baseline's own error never shrinks, so its margin should be at most this share of the tolerance.
const BASELINE_MARGIN_SHARE: f64 = 0.25;
/// Divided by the tolerance, the maximum number of batches for that: three at 2%.
const BASELINE_BATCH_FACTOR: f64 = 0.06;

/// The valid replicates of one batch of new processes.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The baseline's data is empty unless the sides are paired.
    pub data: Sides<TimingData>,
    /// The time that the batch took.
    pub seconds: f64,
    /// Whether disturbed replicates were left out.
    pub is_disturbed: bool,
}

/// Takes batches until time is decided or the timeout expires.
#[derive(Clone, Debug)]
pub struct StoppingRule {
    /// Absent if time is not judged.
    test: Option<TimeTest>,
    remaining_seconds: f64,
    /// The tolerance that the result should be precise enough for, if it may become a baseline.
    baseline_tolerance: Option<f64>,
    data: Sides<TimingData>,
    batch_count: u32,
    analysis: Option<TimeAnalysis>,
    is_decided: bool,
}

impl StoppingRule {
    /// A rule that runs `test` against the data of a `stored` baseline, or against a paired side if that is empty.
    pub fn new(test: Option<TimeTest>, stored: TimingData, timeout_seconds: f64) -> Self {
        Self {
            test,
            remaining_seconds: timeout_seconds,
            baseline_tolerance: None,
            data: Sides { baseline: stored, candidate: TimingData::default() },
            batch_count: 0,
            analysis: None,
            is_decided: false,
        }
    }

    /// Unless time simply passes, also samples until the result would make a baseline for `tolerance`.
    /// Those batches leave the analysis as it is.
    #[must_use]
    pub fn with_baseline_precision(self, tolerance: f64) -> Self {
        Self { baseline_tolerance: Some(tolerance), ..self }
    }

    /// Adds a batch, and analyzes all the samples so far.
    pub fn add_samples(&mut self, Batch { data, seconds, is_disturbed }: Batch) {
        let new_count = data.candidate.count_replicates();
        self.data.baseline.append(data.baseline);
        self.data.candidate.append(data.candidate);
        self.batch_count += 1;
        self.remaining_seconds -= seconds;
        if self.is_decided {
            return;
        }
        let interim = InterimAnalysis::Next { number: self.batch_count, new_count };
        self.analysis =
            self.test.as_ref().and_then(|test| test.analyze(self.data.as_ref(), interim));
        self.is_decided = match &self.analysis {
            Some(analysis) => !self.needs_more_samples(analysis),
            None => {
                !(is_disturbed
                    && self.data.candidate.count_replicates() < 2
                    && self.has_time_left())
            }
        };
    }

    /// Whether no further batch should be taken.
    pub fn is_finished(&self) -> bool {
        self.is_decided && !self.needs_more_precision()
    }

    /// The latest conclusion on time.
    pub fn get_analysis(&self) -> Option<&TimeAnalysis> {
        self.analysis.as_ref()
    }

    fn has_time_left(&self) -> bool {
        self.remaining_seconds > 0.0
    }

    fn needs_more_samples(&self, analysis: &TimeAnalysis) -> bool {
        let can_improve = self.has_time_left() && !analysis.is_limited_by_baseline;
        match analysis.inconclusive_reason {
            _ if analysis.comparisons.iter().any(|c| c.outcome == Outcome::Regressed) => false,
            // More samples would only measure the same machine again.
            Some(InconclusiveReason::Machine) => self.batch_count == 1,
            _ if analysis.is_suspect => can_improve || self.batch_count < MIN_SUSPECT_BATCH_COUNT,
            Some(_) => can_improve,
            None => false,
        }
    }

    fn needs_more_precision(&self) -> bool {
        let outcome = self.analysis.as_ref().map(|analysis| analysis.outcome);
        let is_imprecise = |tolerance: f64| {
            let margin = get_relative_margin(self.data.candidate.get_frame_times());
            self.batch_count < (BASELINE_BATCH_FACTOR / tolerance).round() as u32
                && margin.is_some_and(|margin| margin > BASELINE_MARGIN_SHARE * tolerance)
        };
        !matches!(outcome, Some(Outcome::Pass | Outcome::Regressed))
            && self.has_time_left()
            && self.baseline_tolerance.is_some_and(is_imprecise)
    }
}
