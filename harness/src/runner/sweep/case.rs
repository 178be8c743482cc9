//! One case of a sweep, and whether each variant's images are valid on it.

use super::batch::{Job, JobResult};
use crate::analysis::image::ImagePolicy;
use crate::analysis::lineage::Lineage;
use crate::analysis::{CaseComparison, CaseInput, Evidence, Policy, compare_case};
use crate::error::Result;
use crate::runner::assembly::assemble_measurement;
use crate::runner::case_spec::CaseSpec;
use crate::runner::evidence::{FRAMES_DIRECTORY, compare_frames, get_image_prefix, select_images};
use crate::runner::worker_pool::OpenCase;
use crate::schema::{Conditions, Measurement, Outcome, Run, Sides, Status, words};
use crate::settings::{Settings, gate::IMAGE_TOLERANCE};
use crate::store::read_key_frames;
use meshgate_sdk::protocol::ValidationResult;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// A variant is truncated if its iteration is this long, and this many times the base settings'.
const MIN_TRUNCATED_MS: f64 = 1000.0;
const MIN_TRUNCATED_FACTOR: f64 = 8.0;
/// The number of variants that are open at once, and the GPU memory that they may hold.
const MAX_BATCH_SIZE: f64 = 32.0;
const MAX_BATCH_BYTES: f64 = (4_u64 << 30) as f64;

/// A variant's validation iteration.
pub struct ValidatedVariant {
    pub case: OpenCase,
    pub validation: ValidationResult,
    pub is_truncated: bool,
    /// Why its images are wrong.
    pub defect: Option<String>,
}

/// Its variants are named by their [`Lineage::get_changes`].
pub struct SweepCase {
    pub spec: CaseSpec,
    pub lineage: Lineage,
    /// `None` for a variant that could not be drawn.
    validated: HashMap<Settings, Option<ValidatedVariant>>,
    /// The variants that others are compared with.
    references: HashSet<Settings>,
    /// The milliseconds of an iteration with the base settings.
    pub base_iteration_ms: f64,
}

impl SweepCase {
    pub fn new(spec: CaseSpec, lineage: Lineage, variants: &[Settings]) -> Self {
        let references = variants
            .iter()
            .flat_map(|variant| lineage.list_ancestors(&lineage.get_changes(variant)))
            .collect();
        Self {
            spec,
            lineage,
            validated: HashMap::new(),
            references,
            base_iteration_ms: f64::INFINITY,
        }
    }

    /// The last of a variant's ancestors, or itself.
    pub fn get_root(&self, changes: &Settings) -> Settings {
        self.lineage.list_ancestors(changes).last().unwrap_or_else(|| changes.clone())
    }

    pub fn get_validated(&self, changes: &Settings) -> Option<&ValidatedVariant> {
        self.validated.get(changes)?.as_ref()
    }

    pub fn was_tried(&self, changes: &Settings) -> bool {
        self.validated.contains_key(changes)
    }

    /// The time to prepare `variant`: the longest among those with the same figures, since the others
    /// found its result in the cache.
    pub fn get_bake_seconds(&self, variant: &ValidatedVariant) -> f64 {
        let infos = self.validated.values().flatten().map(|other| &other.case.info);
        infos
            .filter(|info| info.figures == variant.case.info.figures)
            .map(|info| info.prepare_seconds)
            .fold(0.0, f64::max)
    }

    /// The number of variants that fit on the GPU together, judged by the largest so far.
    pub fn get_batch_size(&self) -> usize {
        let figures =
            self.validated.values().flatten().flat_map(|variant| &variant.validation.figures);
        let bytes =
            figures.filter(|figure| figure.metric.unit == "bytes").map(|figure| figure.value);
        (MAX_BATCH_BYTES / bytes.fold(1.0, f64::max)).clamp(1.0, MAX_BATCH_SIZE) as usize
    }

    /// The job for a variant, which is validated until that has covered every frame.
    pub fn build_job(&self, changes: &Settings, may_truncate: bool) -> Job {
        let is_validated = self.get_validated(changes).is_some_and(|variant| !variant.is_truncated);
        let may_truncate = may_truncate && !is_validated && self.get_root(changes) != *changes;
        Job {
            spec: self.spec.with_settings(changes),
            image_prefix: (!is_validated).then(|| {
                get_image_prefix(FRAMES_DIRECTORY, &words::append_variant(&self.spec.id, changes))
            }),
            iteration_timeout_ms: may_truncate
                .then(|| MIN_TRUNCATED_MS.max(MIN_TRUNCATED_FACTOR * self.base_iteration_ms)),
        }
    }

    /// Judges and keeps the validation in `result`. The variant's ancestors must have been added before it.
    pub fn add_result(
        &mut self,
        changes: &Settings,
        result: Option<&mut JobResult>,
        run: &Run,
        directory: &Path,
    ) -> Result<()> {
        let Some(result) = result else {
            self.validated.entry(changes.clone()).or_default();
            return Ok(());
        };
        let Some(validation) = result.validation.take() else { return Ok(()) };
        let mut variant = ValidatedVariant {
            case: result.case.clone(),
            validation,
            is_truncated: result.samples.is_truncated,
            defect: None,
        };
        variant.defect = self
            .find_defect(changes, &variant, run, directory)?
            .map(|cause| format!("{}: {cause}", self.spec.id));
        if variant.defect.is_none() && !self.references.contains(changes) {
            variant
                .validation
                .key_frames
                .iter()
                .for_each(|key| drop(std::fs::remove_file(directory.join(&key.file))));
        }
        self.validated.insert(changes.clone(), Some(variant));
        Ok(())
    }

    fn find_defect(
        &self,
        changes: &Settings,
        variant: &ValidatedVariant,
        run: &Run,
        directory: &Path,
    ) -> Result<Option<String>> {
        if let Some(failure) = variant.validation.self_check.failures.first() {
            return Ok(Some(format!("self-check: {failure}")));
        }
        let mut ancestors = self
            .lineage
            .list_ancestors(changes)
            .filter_map(|name| Some((self.get_validated(&name)?, name)));
        let Some((reference, name)) =
            ancestors.find(|(ancestor, _)| ancestor.defect.is_none() && !ancestor.is_truncated)
        else {
            return Ok(None);
        };
        let tolerance = variant.case.get_settings().get(&IMAGE_TOLERANCE);
        let Some(image_policy) =
            ImagePolicy::from_leeway(self.lineage.get_leeway(&name, changes), tolerance)
        else {
            return Ok(None);
        };
        let frame_count = variant.validation.image_hashes.len();
        let (reference, variant) =
            (reference.assemble_frames(frame_count)?, variant.assemble_frames(frame_count)?);
        let measurements = Sides { baseline: &reference, candidate: &variant };
        let policy = Policy { image_policy: Some(image_policy), ..Policy::default() };
        let comparison =
            CaseComparison::new(measurements.map(|side| CaseInput::new(run, side)), &policy);
        let compared = compare_frames(image_policy, &comparison.list_changed_frames(), |frames| {
            let Sides { baseline, candidate } =
                measurements.map(|side| read_key_frames(directory, &side.key_frames));
            Ok(Sides { baseline: baseline?, candidate: candidate? }
                .map(|images| select_images(&images, frames)))
        })?;
        let evidence = Evidence { frame_differences: compared.differences, ..Evidence::default() };
        let verdict = compare_case(
            Some(comparison.sides.baseline),
            &comparison.sides.candidate,
            &policy,
            &evidence,
        )?;
        let is_image_failure = |finding: &&crate::schema::Finding| {
            finding.status == Status::Regressed && finding.message.starts_with("the image")
        };
        let finding = verdict
            .findings
            .iter()
            .find(is_image_failure)
            .filter(|_| verdict.image == Outcome::Regressed);
        let files = compared.worst.first().and_then(|(worst, _)| {
            measurements.filter_map(|side| {
                Some(&side.key_frames.iter().find(|key| key.frame == worst.frame)?.file)
            })
        });
        let files = files
            .map(|files| format!("; compare {} with {}", files.candidate, files.baseline))
            .unwrap_or_default();
        let name = if name.is_empty() {
            "the base settings".into()
        } else {
            words::format_settings(&name)
        };
        Ok(finding.map(|finding| format!("against {name}, {}{files}", finding.message)))
    }
}

impl ValidatedVariant {
    /// The images of the first `frame_count` frames, as a measurement without times or budgets.
    fn assemble_frames(&self, frame_count: usize) -> Result<Measurement> {
        let mut validation = self.validation.clone();
        validation.image_hashes.truncate(frame_count);
        let measurement =
            assemble_measurement(&self.case, &validation, &[], Conditions::default())?;
        Ok(Measurement { frames: frame_count as u32, budgets: Vec::new(), ..measurement })
    }
}
