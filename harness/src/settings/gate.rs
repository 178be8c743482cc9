//! Settings of the gate, beside `gate.tolerance`.

use super::{Domain, Setting, common::CLOCK};

pub const SECONDS: Setting = Setting::new(
    "gate.seconds",
    "30",
    Domain::Number(0.0, 86_400.0),
    "How long a case is sampled before its time is called inconclusive.",
);
pub const IMAGE_TOLERANCE: Setting = Setting::new(
    "gate.picture",
    "0.02",
    Domain::Number(0.0, 1.0),
    "The largest FLIP error that passes in an image's worst region. Up to the default, a frame must also differ only by rounding. 0 requires identical pixels.",
);
pub const HITCH_TOLERANCE: Setting = Setting::new(
    "gate.hitch_tolerance",
    "",
    Domain::Percent,
    "The largest slowdown of one frame that passes. By default, five times `gate.tolerance`.",
);
pub const CPU_TOLERANCE: Setting = Setting::new(
    "gate.cpu_tolerance",
    "10%",
    Domain::Percent,
    "The largest growth of the host's time to record and submit a frame that passes.",
);
pub const BASELINE_MEGABYTES: Setting = Setting::new(
    "gate.baseline_megabytes",
    "3",
    Domain::Number(0.0, 10_000.0),
    "The size limit of a baseline, which holds the image of every frame that fits.",
);

/// Whether the setting `key` affects what is recorded, and not only how that is judged or shown.
pub fn affects_results(key: &str) -> bool {
    !key.starts_with("gate.") && !key.starts_with("report.")
}

/// Whether the setting `key` affects the work or its clock, and not only the amount of sampling.
pub fn changes_workload(key: &str) -> bool {
    let is_sampling = key.starts_with("check.") || key.starts_with("time.") && key != CLOCK.key;
    affects_results(key) && !is_sampling
}

/// The declarations in this file.
pub const ALL: &[Setting] =
    &[HITCH_TOLERANCE, CPU_TOLERANCE, SECONDS, IMAGE_TOLERANCE, BASELINE_MEGABYTES];
