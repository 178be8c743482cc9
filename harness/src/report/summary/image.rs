//! How much a case's images differ from the baseline's.

use super::{Text, Tone};
use crate::analysis::compare_severity;
use crate::report::words;
use crate::schema::{Case, FrameDifference};

fn find_worst_frame(case: &Case) -> Option<&FrameDifference> {
    case.verdict.as_ref()?.frame_differences.iter().max_by(|a, b| compare_severity(a, b))
}

/// The FLIP error of the worst frame, weighted by the square root of the share of it that differs by
/// more than rounding; 0 if every frame passed. From 0 to 1, it ranks beside a relative slowdown.
pub fn estimate_damage(case: &Case) -> f64 {
    let pixel_count = (f64::from(case.width) * f64::from(case.height)).max(1.0);
    find_worst_frame(case).filter(|worst| !worst.passed).map_or(0.0, |worst| {
        let share = (worst.edge_pixels as f64 + worst.outlier_pixels as f64) / pixel_count;
        worst.flip_error * share.sqrt()
    })
}

/// The worst frame's amount beside its limit, in the measure that decides its verdict.
pub fn describe_damage(case: &Case) -> Option<Text> {
    let (worst, limit) = (find_worst_frame(case)?, case.verdict.as_ref()?.image_limit?);
    let describe_pixels = |count: u64, limit: u64, noun: &str| {
        let [count, limit] = [count, limit].map(|pixels| words::format_count(pixels as f64));
        format!("{count} {noun} (limit {limit})")
    };
    let has_excess_outliers = worst.outlier_pixels > limit.outlier_pixels;
    let has_excess_edges = worst.edge_pixels > limit.edge_pixels;
    let text = if !worst.passed && has_excess_outliers {
        describe_pixels(worst.outlier_pixels, limit.outlier_pixels, "px")
    } else if !worst.passed && has_excess_edges {
        describe_pixels(worst.edge_pixels, limit.edge_pixels, "edge px")
    } else if worst.passed || worst.flip_error > limit.flip_error {
        format!("FLIP {} (limit {})", words::format_number(worst.flip_error), limit.flip_error)
    } else if limit.flip_error == 0.0 {
        describe_pixels(worst.changed_pixels, 0, "px")
    } else {
        describe_pixels(worst.edge_pixels.saturating_add(worst.outlier_pixels), 0, "px, clustered")
    };
    Some(if worst.passed { Tone::Quiet } else { Tone::Bad }.on(text))
}
