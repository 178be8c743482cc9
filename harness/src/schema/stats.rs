//! Summaries over a path's frames.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Percentiles, mean and maximum of one value for each frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    pub p1: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub mean: f64,
    pub max: f64,
}

impl Stats {
    /// Summarises `values`; all zeros if there are none.
    pub fn from_values(values: &[f64]) -> Self {
        let sorted = sort_values(values);
        let get_rank = |share| interpolate_rank(&sorted, share);
        let mean = values.iter().fold(0.0, |sum, value| sum + value) / values.len().max(1) as f64;
        Self {
            p1: get_rank(0.01),
            p50: get_rank(0.5),
            p95: get_rank(0.95),
            p99: get_rank(0.99),
            mean,
            max: get_rank(1.0),
        }
    }

    /// Each statistic's name and value.
    pub fn get_named_values(self) -> [(&'static str, f64); 6] {
        let Self { p1, p50, p95, p99, mean, max } = self;
        [("mean", mean), ("p1", p1), ("p50", p50), ("p95", p95), ("p99", p99), ("max", max)]
    }
}

/// The value below which `share` of `values` lie, interpolated between ranks; 0 if there are none.
pub fn get_quantile(values: &[f64], share: f64) -> f64 {
    interpolate_rank(&sort_values(values), share)
}

/// The median of `values`; 0 if there are none.
pub fn get_median(values: &[f64]) -> f64 {
    get_quantile(values, 0.5)
}

fn sort_values(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

fn interpolate_rank(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return 0.0 };
    let rank = share * last as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_interpolate_between_ranks() {
        let values: Vec<f64> = (0..=200).rev().map(f64::from).collect();
        let expected =
            Stats { p1: 2.0, p50: 100.0, p95: 190.0, p99: 198.0, mean: 100.0, max: 200.0 };
        assert_eq!(Stats::from_values(&values), expected);
        assert_eq!(get_median(&[4.0, 1.0]), 2.5);
        assert_eq!(Stats::from_values(&[7.0]).p99, 7.0);
    }
}
