//! The limits that a case is judged by.

use crate::schema::{Finding, Sides, Status};
use crate::settings::common::TOLERANCE;
use crate::settings::gate::{CPU_TOLERANCE, HITCH_TOLERANCE, IMAGE_TOLERANCE};
use crate::settings::{Ratio, Setting, Settings};
use std::collections::BTreeMap;

/// `gate.hitch_tolerance` by default, as a multiple of `gate.tolerance`.
pub(super) const HITCH_FACTOR: f64 = 5.0;

/// The settings that are limits.
pub(super) const LIMIT_SETTINGS: [Setting; 4] =
    [TOLERANCE, HITCH_TOLERANCE, CPU_TOLERANCE, IMAGE_TOLERANCE];

/// The largest changes that pass. Those of time are ratios.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    pub tolerance: f64,
    pub hitch_tolerance: f64,
    pub cpu_tolerance: f64,
    /// A FLIP error.
    pub image_tolerance: f64,
    /// The growth that an approval allows on top of those, by statistic.
    pub approved_changes: BTreeMap<String, f64>,
}

impl Limits {
    pub fn from_settings(settings: &Settings) -> Self {
        let Ratio(tolerance) = settings.get(&TOLERANCE);
        let hitch_tolerance = settings.optional::<Ratio>(&HITCH_TOLERANCE);
        Self {
            tolerance,
            hitch_tolerance: hitch_tolerance.map_or(HITCH_FACTOR * tolerance, |ratio| ratio.0),
            cpu_tolerance: settings.get::<Ratio>(&CPU_TOLERANCE).0,
            image_tolerance: settings.get(&IMAGE_TOLERANCE),
            approved_changes: BTreeMap::new(),
        }
    }

    /// The stricter of the two sides' limits, so that a change cannot loosen what it is judged by, and a
    /// finding for each loosened limit. `overrides` come from the command line, and apply to both sides.
    pub(super) fn from_sides(
        settings: Sides<&Settings>,
        overrides: &Settings,
    ) -> (Self, Vec<Finding>) {
        let settings = settings.map(|side| side.overlaid(overrides));
        let Sides { baseline, candidate } = settings.as_ref().map(Self::from_settings);
        let mut findings = Vec::new();
        let mut choose = |setting: &Setting, baseline: f64, candidate: f64| {
            let is_given =
                settings.baseline.text(&setting.key) != settings.candidate.text(&setting.key);
            if candidate > baseline && is_given {
                let format = |value| {
                    if *setting == IMAGE_TOLERANCE {
                        format!("{value}")
                    } else {
                        Ratio(value).to_string()
                    }
                };
                let message = format!(
                    "{} was loosened to {}; the baseline's {} applies until the change is accepted",
                    setting.key,
                    format(candidate),
                    format(baseline)
                );
                findings.push(Finding::new(Status::Pass, "limit-loosened", message));
            }
            baseline.min(candidate)
        };
        let limits = Self {
            tolerance: choose(&TOLERANCE, baseline.tolerance, candidate.tolerance),
            hitch_tolerance: choose(
                &HITCH_TOLERANCE,
                baseline.hitch_tolerance,
                candidate.hitch_tolerance,
            ),
            cpu_tolerance: choose(&CPU_TOLERANCE, baseline.cpu_tolerance, candidate.cpu_tolerance),
            image_tolerance: choose(
                &IMAGE_TOLERANCE,
                baseline.image_tolerance,
                candidate.image_tolerance,
            ),
            approved_changes: BTreeMap::new(),
        };
        (limits, findings)
    }
}
