//! The two sides of a case, and whether they are comparable.

use super::image::ImagePolicy;
use super::limits::Limits;
use crate::schema::{
    Approval, Baseline, Device, Finding, Measurement, Outcome, Provenance, Run, Sides, Status,
};
use crate::settings::Settings;

/// The analysis input for one side: a measurement, with its origin.
#[derive(Clone, Debug)]
pub struct CaseInput<'a> {
    pub device: &'a Device,
    pub provenance: &'a Provenance,
    pub measurement: &'a Measurement,
    /// See [`Provenance::get_driver_fingerprint`].
    pub driver_fingerprint: String,
}

impl<'a> CaseInput<'a> {
    /// `measurement`, as taken in `run`.
    pub fn new(Run { device, provenance, .. }: &'a Run, measurement: &'a Measurement) -> Self {
        Self {
            device,
            provenance,
            measurement,
            driver_fingerprint: provenance.get_driver_fingerprint(device),
        }
    }
}

impl<'a> From<&'a Baseline> for CaseInput<'a> {
    fn from(
        Baseline { device, provenance, measurement, driver_fingerprint, .. }: &'a Baseline,
    ) -> Self {
        Self { device, provenance, measurement, driver_fingerprint: driver_fingerprint.clone() }
    }
}

/// How a case is judged.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Whether the sides ran alternately on one device.
    pub is_paired: bool,
    /// The number of cases that share the false-alarm rate.
    pub case_count: usize,
    /// The difference between two unpaired runs of the same code.
    pub drift: f64,
    /// The values of `--set`, which apply to both sides' limits.
    pub overrides: Settings,
    /// The approval that matches this change.
    pub approval: Option<Approval>,
    /// Replaces the policy that follows from the sides' drivers.
    pub image_policy: Option<ImagePolicy>,
}

/// A case before and after a change.
#[derive(Clone, Debug)]
pub struct CaseComparison<'a> {
    pub sides: Sides<CaseInput<'a>>,
    pub policy: &'a Policy,
    pub limits: Limits,
    pub(super) limit_findings: Vec<Finding>,
}

/// The conclusion on one aspect of a case, with its reasons.
#[derive(Default)]
pub(super) struct Aspect {
    pub outcome: Outcome,
    pub findings: Vec<Finding>,
}

impl Aspect {
    pub fn new(outcome: Outcome, finding: Finding) -> Self {
        Self { outcome, findings: vec![finding] }
    }
}

impl<'a> CaseComparison<'a> {
    pub fn new(sides: Sides<CaseInput<'a>>, policy: &'a Policy) -> Self {
        let mut settings = sides.as_ref().map(|side| &side.measurement.settings);
        if policy.approval.is_some() {
            settings.baseline = settings.candidate;
        }
        let (mut limits, limit_findings) = Limits::from_sides(settings, &policy.overrides);
        if let Some(approval) = &policy.approval {
            limits.approved_changes.clone_from(&approval.time_changes);
        }
        Self { sides, policy, limits, limit_findings }
    }

    pub fn get_measurements(&self) -> Sides<&'a Measurement> {
        self.sides.as_ref().map(|side| side.measurement)
    }

    /// Why the sides' results say nothing about each other, if so.
    pub fn find_mismatch(&self) -> Option<Finding> {
        let Sides { baseline, candidate } = self.sides.as_ref().map(|side| {
            let (Measurement { frames, width, height, .. }, device) =
                (side.measurement, side.device);
            [
                ("other-device", format!("{} ({})", device.get_model(), device.backend)),
                ("other-workload", format!("`{}`", side.provenance.workload)),
                ("other-size", format!("{frames} frames of {width}x{height}")),
            ]
        });
        let has_same_cameras = self.get_measurements().map(|side| &side.camera_hash).are_equal();
        let (reason, message) = match baseline.into_iter().zip(candidate).find(|(b, c)| b != c) {
            Some(((reason, baseline), (_, candidate))) => {
                (reason, format!("{candidate} cannot be compared with {baseline}"))
            }
            None if has_same_cameras => return None,
            None => (
                "cameras-changed",
                "the cameras changed; if that is intended, accept this run".into(),
            ),
        };
        Some(Finding::new(Status::NotComparable, reason, message))
    }
}
