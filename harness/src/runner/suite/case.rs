//! The path of one case, from opening it to its verdict.

use super::images::{add_baseline_images, build_image_request, compare_sides};
use super::{Purpose, SuiteState};
use crate::analysis::approval::fingerprint_change;
use crate::analysis::{
    CaseComparison, CaseInput, Evidence, Limits, Policy, REPRODUCE_VARIABLE, StoppingRule,
    TimingData, build_accept_command, compare_case,
};
use crate::error::Result;
use crate::runner::case_spec::CaseSpec;
use crate::runner::evidence::{ImageComparison, conclude_case};
use crate::runner::progress::Progress;
use crate::runner::sampler::{CaseSampler, count_workers};
use crate::runner::scheduler::Scheduler;
use crate::runner::suite_checks::{describe_missing_gpu, select_changed_shaders};
use crate::runner::worker_pool::{BASELINE, CANDIDATE};
use crate::schema::{Case, Conditions, Finding, Measurement, Sides, Status};
use crate::settings::gate::SECONDS;
use crate::store::{BaselineWithImages, RunDirectory};
use meshgate_sdk::protocol::ValidateFrames;
use std::path::Path;
use std::time::Instant;

impl SuiteState<'_> {
    /// Measures and judges the case whose sides are `specs`, and which began at `started`.
    pub(super) fn run_case(
        &mut self,
        scheduler: &mut Scheduler,
        specs: Vec<CaseSpec>,
        started: Instant,
        directory: &mut RunDirectory,
        progress: &mut Progress,
    ) -> Result<Case> {
        let (purpose, is_software) = (self.suite.purpose, scheduler.is_software());
        progress.set_activity("loading");
        let worker_count = count_workers(&specs, is_software, true, purpose != Purpose::Measure);
        let mut sampler =
            directory.begin_on_failure(CaseSampler::open_sides(scheduler, specs, worker_count))?;
        let stored = self.load_stored_baseline(&mut sampler, progress)?;
        directory.begin_writing()?;
        let (directory, start_seconds) =
            (directory.get_path(), Some(started.elapsed().as_secs_f64()));

        progress.set_activity("timing");
        let first_batch = sampler.sample_batch()?;
        progress.set_activity("validating");
        let needs_all_images =
            self.baseline_run.is_none() && (purpose == Purpose::Measure || stored.is_none());
        sampler.validate_frames(|side, case| {
            let mut images = build_image_request(case, directory, needs_all_images);
            images.frames.retain(|_| side == CANDIDATE);
            Some(ValidateFrames {
                slot: case.slot,
                images,
                with_self_check: side == CANDIDATE,
                frame_limit: None,
            })
        })?;

        let measurements = sampler.get_measurements(Conditions::default())?;
        let mut evidence =
            self.collect_evidence(&sampler, &measurements[CANDIDATE], stored.as_ref(), directory);
        let change = self.baseline_run.as_ref().map(|_| {
            let sides = Sides { baseline: BASELINE, candidate: CANDIDATE }
                .map(|i| CaseInput::new(self.get_run(i), &measurements[i]));
            fingerprint_change(
                sides.as_ref(),
                self.programs.as_ref().map(|hashes| hashes.as_ref().map(String::as_str)),
            )
        });
        let (id, label) = (&measurements[CANDIDATE].id, self.run.device.get_label());
        let approval =
            change.as_ref().and_then(|change| self.approvals.find_approval(id, change, &label));
        let describe = |(name, _): &(String, _)| {
            Finding::new(Status::Pass, "approved", format!("approved by approvals/{name}"))
        };
        evidence.findings.extend(approval.as_ref().map(describe));
        let policy = Policy {
            is_paired: change.is_some(),
            case_count: self.suite.case_count,
            drift: self.drift,
            overrides: self.suite.overrides.clone(),
            approval: approval.map(|(_, approval)| approval),
            image_policy: None,
        };

        let (baseline, candidate) = self.get_inputs(&measurements, stored.as_ref());
        let mut uncompiled = select_changed_shaders(
            &sampler.validations[CANDIDATE].uncompiled_shaders,
            baseline.as_ref().map(|input| input.provenance),
            candidate.provenance,
        );
        uncompiled.retain(|_| policy.approval.is_none());
        let comparison = baseline.clone().map(|baseline| {
            CaseComparison::new(Sides { baseline, candidate: candidate.clone() }, &policy)
        });
        let mut images = ImageComparison::default();
        if let Some(comparison) = &comparison {
            progress.set_activity("comparing images");
            if stored.is_some()
                && !needs_all_images
                && !comparison.get_measurements().map(|side| &side.image_hash).are_equal()
            {
                add_baseline_images(&mut sampler, directory)?;
            }
            images = compare_sides(
                &mut sampler,
                comparison,
                stored.as_ref().map(|stored| &stored.images),
                directory,
            )?;
            evidence.frame_differences.clone_from(&images.differences);
        }

        // `run` judges its samples once, and a case that has already failed needs no more of them.
        let is_sequential = purpose != Purpose::Measure;
        let has_failed = is_sequential
            && compare_case(baseline, &candidate, &policy, &evidence)?.status == Status::Regressed;
        let test =
            comparison.as_ref().and_then(CaseComparison::get_time_test).filter(|_| is_sequential);
        let stored_data = stored
            .as_ref()
            .map(|stored| TimingData::from(&stored.baseline.measurement))
            .unwrap_or_default();
        let settings = &candidate.measurement.settings;
        let mut rule = StoppingRule::new(test, stored_data, settings.get(&SECONDS));
        if !policy.is_paired && !is_software {
            rule = rule.with_baseline_precision(Limits::from_settings(settings).tolerance);
        }
        rule.add_samples(first_batch);
        if !has_failed {
            sampler.sample_until_decided(&mut rule, |number| {
                progress.set_activity(&format!("timing batch {number}"))
            })?;
        }

        let conditions = Conditions { start_seconds, ..sampler.close_cases()? };
        let measurements = sampler.get_measurements(conditions)?;
        let (baseline, candidate) = self.get_inputs(&measurements, stored.as_ref());
        evidence.time = match baseline.clone() {
            Some(baseline) if !is_sequential => {
                CaseComparison::new(Sides { baseline, candidate: candidate.clone() }, &policy)
                    .analyze_time()
            }
            _ => rule.get_analysis().cloned(),
        };
        evidence.stopped_early = has_failed;
        let mut case =
            conclude_case(baseline, &candidate, &policy, &evidence, (&images, directory))?;
        // Where no baseline is required, a case without one has a verdict only if something is wrong.
        case.verdict.take_if(|verdict| case.baseline.is_none() && verdict.findings.is_empty());
        if let (None, Some(cause)) = (&case.verdict, &case.conditions.persistent_disturbance) {
            progress.print_warning(&format!("the times of {} are unreliable: {cause}", case.id));
        }
        self.uncompiled_shaders.push(uncompiled);
        Ok(Case { change, ..case })
    }

    /// The stored baseline, unless the gate is paired. Either way, the candidate gets the baseline's cameras.
    fn load_stored_baseline(
        &self,
        sampler: &mut CaseSampler,
        progress: &mut Progress,
    ) -> Result<Option<BaselineWithImages>> {
        let measurements = sampler.get_measurements(Conditions::default())?;
        let candidate = &measurements[CANDIDATE];
        let stored = match self.baseline_run.is_none().then(|| self.store.load_baseline(candidate))
        {
            // The measurement is worth keeping, not least to replace a damaged baseline.
            Some(Err(error)) if self.suite.purpose == Purpose::Measure => {
                progress.print_warning(&error.to_string());
                None
            }
            result => result.transpose()?.flatten(),
        };
        let baseline = measurements
            .get(BASELINE)
            .or(stored.as_ref().map(|stored| &stored.baseline.measurement));
        if let Some(Measurement { camera_hash, camera_fit, .. }) = baseline
            && *camera_hash != candidate.camera_hash
            && ![&Vec::new(), &candidate.camera_fit].contains(&camera_fit)
        {
            sampler.refit_cameras(camera_fit.clone())?;
        }
        Ok(stored)
    }

    /// The baseline's input, if there is one, and the candidate's.
    fn get_inputs<'a>(
        &'a self,
        measurements: &'a [Measurement],
        stored: Option<&'a BaselineWithImages>,
    ) -> (Option<CaseInput<'a>>, CaseInput<'a>) {
        let paired = measurements
            .get(BASELINE)
            .map(|measurement| CaseInput::new(self.get_run(BASELINE), measurement));
        (
            paired.or(stored.map(|stored| (&stored.baseline).into())),
            CaseInput::new(&self.run, &measurements[CANDIDATE]),
        )
    }

    /// What is known of the circumstances of `measurement`.
    fn collect_evidence(
        &self,
        sampler: &CaseSampler,
        measurement: &Measurement,
        stored: Option<&BaselineWithImages>,
        directory: &Path,
    ) -> Evidence {
        let (mut findings, device) = (Vec::new(), &self.run.device);
        if self.is_new_case(&measurement.id) {
            let message =
                "the baseline's scenes lack this case, so both sides drew the candidate's";
            findings.push(Finding::new(Status::Pass, "new-case", message));
        } else if stored.is_some()
            && self.suite.purpose != Purpose::Measure
            && device.software
            && self.suite.launch.adapter.is_none()
        {
            findings.extend(
                self.store
                    .list_gpus_with(measurement)
                    .next()
                    .map(|gpu| describe_missing_gpu(&gpu, device)),
            );
        } else if stored.is_none()
            && self.baseline_run.is_none()
            && self.suite.purpose == Purpose::Gate
        {
            let Measurement { frames, width, height, .. } = measurement;
            let message = format!(
                "no baseline of {frames} frames at {width}x{height} in {}; if this run is right, accept it: `{}`",
                self.store.get_directory().display(),
                build_accept_command(&CaseInput::new(&self.run, measurement), directory)
            );
            findings.push(Finding::new(Status::NotComparable, "no-baseline", message));
        }
        Evidence {
            anchor: stored.map(|stored| stored.baseline.anchor.clone()),
            findings,
            gate_command: std::env::var(REPRODUCE_VARIABLE)
                .ok()
                .filter(|command| !command.is_empty()),
            is_refitted: sampler.cases[CANDIDATE].info.is_refitted,
            ..Evidence::default()
        }
    }
}
