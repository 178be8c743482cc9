//! Measures and judges a list of cases. `run`, `gate` and each cell of a matrix are one suite.

mod case;
mod images;

pub(super) use images::build_image_request;

use super::approvals::ApprovalIndex;
use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::preflight::check_cases;
use super::progress::Progress;
use super::provenance::create_run;
use super::sampler::start_scheduler;
use super::suite_checks::{ALL_NEW_REASON, Selection, find_uncompiled_shaders};
use super::worker_pool::{BASELINE, CANDIDATE};
use crate::analysis::MIN_DRIFT;
use crate::error::Result;
use crate::schema::words::pluralize_count;
use crate::schema::{Case, Finding, Run, Sides, Status};
use crate::settings::{Settings, common::SHADER_CHECKS};
use crate::store::{BaselineStore, RunDirectory};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

/// The reason for running a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To make a baseline. A difference from the stored one is shown, but not sampled further.
    Measure,
    /// To reach a verdict on each case that has a baseline.
    GateIfPossible,
    /// To reach a verdict on every case.
    Gate,
}

/// The baseline side of a paired gate.
pub struct PairedBaseline {
    pub launch: Launch,
    /// They override the case's settings on this side.
    pub overrides: Settings,
    /// The directory of this side's scenes, and every case that the same selection has there.
    pub scenes: Option<(PathBuf, Vec<CaseSpec>)>,
}

/// What to run.
pub struct Suite {
    pub purpose: Purpose,
    /// At least one.
    pub cases: Vec<CaseSpec>,
    /// What the scenes hold, if cases that have vanished from them are to be reported.
    pub selection: Option<Selection>,
    pub launch: Launch,
    /// Without it, cases are judged against the stored baselines.
    pub paired: Option<PairedBaseline>,
    /// The directory of baselines and approvals.
    pub baselines: PathBuf,
    /// The values of `--set`.
    pub overrides: Settings,
    /// The number of cases that share the false-alarm rate.
    pub case_count: usize,
    /// Findings on the suite that are known before it runs.
    pub findings: Vec<Finding>,
    /// See [`Run::fleet_device`] and [`Run::variant`].
    pub fleet_device: Option<String>,
    pub variant: Settings,
}

/// A finished suite.
pub struct SuiteResult {
    pub run: Run,
    /// For each case, the changed shader files that it did not compile.
    pub uncompiled_shaders: Vec<BTreeSet<String>>,
}

/// What the cases of a running suite share.
struct SuiteState<'a> {
    suite: &'a Suite,
    /// The candidate's run so far.
    run: Run,
    /// The paired baseline's device and provenance.
    baseline_run: Option<Run>,
    /// Hashes of the sides' programs, if they differ.
    programs: Option<Sides<String>>,
    store: BaselineStore,
    drift: f64,
    approvals: ApprovalIndex,
    uncompiled_shaders: Vec<BTreeSet<String>>,
}

impl Suite {
    /// A suite of `cases` against the stored `baselines`.
    pub fn new(
        purpose: Purpose,
        cases: Vec<CaseSpec>,
        launch: Launch,
        baselines: PathBuf,
        overrides: Settings,
    ) -> Self {
        let (selection, paired, findings, fleet_device, variant) = Default::default();
        let case_count = cases.len();
        Self {
            purpose,
            cases,
            selection,
            launch,
            paired,
            baselines,
            overrides,
            case_count,
            findings,
            fleet_device,
            variant,
        }
    }

    /// `case`, as each side is to open it.
    fn get_side_specs(&self, case: &CaseSpec) -> Vec<CaseSpec> {
        let baseline = self.paired.as_ref().map(|paired| {
            paired.find_case(&case.id).unwrap_or(case).with_settings(&paired.overrides)
        });
        [case.clone()].into_iter().chain(baseline).collect()
    }
}

impl PairedBaseline {
    /// The case `id` in this side's own scenes.
    fn find_case(&self, id: &str) -> Option<&CaseSpec> {
        self.scenes.iter().flat_map(|(_, cases)| cases).find(|case| case.id == id)
    }
}

/// Runs `suite`, and saves its record and images in `directory` as the cases finish.
pub fn run_suite(
    suite: &Suite,
    directory: &mut RunDirectory,
    progress: &mut Progress,
) -> Result<SuiteResult> {
    let mut started = Some(Instant::now());
    let launches = Vec::from_iter(
        [&suite.launch].into_iter().chain(suite.paired.iter().map(|p| &p.launch)).cloned(),
    );
    let mut sides: Vec<Vec<CaseSpec>> =
        suite.cases.iter().map(|case| suite.get_side_specs(case)).collect();
    let mut scheduler = directory.begin_on_failure(start_scheduler(
        &launches,
        &sides[0],
        suite.purpose != Purpose::Measure,
    ))?;
    let mut runs = (0..launches.len()).map(|group| create_run(scheduler.pool.get_info(group)));
    let mut state =
        SuiteState::new(suite, runs.next().expect("there is a candidate"), runs.next())?;
    state.adjust_specs(&mut sides)?;
    directory.begin_on_failure(check_cases(&mut scheduler, &sides, true))?;
    for specs in sides {
        progress.start_step(&specs[CANDIDATE].id);
        let started = started.take().unwrap_or_else(Instant::now);
        match state.run_case(&mut scheduler, specs, started, directory, progress) {
            Ok(case) => state.run.cases.push(case),
            Err(error) => {
                if !state.run.cases.is_empty() {
                    let _ = directory.write_record(&state.run);
                }
                return Err(error);
            }
        }
        if state.run.cases.len() < suite.cases.len() {
            directory.append_case(&state.run)?;
        }
    }
    let result = state.finish();
    directory.write_record(&result.run).map(|()| result)
}

impl<'a> SuiteState<'a> {
    fn new(suite: &'a Suite, run: Run, baseline_run: Option<Run>) -> Result<Self> {
        let fleet_device =
            suite.fleet_device.clone().filter(|name| *name != run.device.get_label());
        let run = Run {
            fleet_device,
            variant: suite.variant.clone(),
            findings: suite.findings.clone(),
            ..run
        };
        let store = BaselineStore::new(&suite.baselines, &run);
        let (programs, approvals, uncompiled_shaders) = Default::default();
        let mut state = Self {
            suite,
            run,
            baseline_run,
            programs,
            store,
            drift: 0.0,
            approvals,
            uncompiled_shaders,
        };
        match &suite.paired {
            Some(paired) => state.prepare_paired(paired)?,
            None => {
                state.drift =
                    state.store.read_noise()?.map_or(0.0, |noise| noise.drift).max(MIN_DRIFT)
            }
        }
        Ok(state)
    }

    fn prepare_paired(&mut self, paired: &PairedBaseline) -> Result<()> {
        let programs =
            Sides { baseline: &paired.launch.program, candidate: &self.suite.launch.program };
        if !programs.map(|program| program.get_file()).are_equal() {
            let hashes = Sides {
                baseline: programs.baseline.hash_file()?,
                candidate: programs.candidate.hash_file()?,
            };
            self.programs = (!hashes.are_equal()).then_some(hashes);
        }
        self.approvals = ApprovalIndex::load(
            &self.suite.baselines,
            paired.scenes.as_ref().map(|(root, _)| root.as_path()),
        )?;
        if let (Some((_, cases)), Some(selection)) = (&paired.scenes, &self.suite.selection) {
            let is_vanished =
                |id: &String| !selection.ids.contains(id) && !self.approvals.approves_removal(id);
            self.run.vanished =
                cases.iter().map(|case| case.id.clone()).filter(is_vanished).collect();
        }
        // Without stored baselines, nothing else would show that the gate ran on another device than was meant.
        if self.run.device.software && self.suite.launch.adapter.is_none() {
            let message = "no GPU was found, so a software adapter was timed; --adapter with the GPU's name makes that an error";
            self.run.findings.push(Finding::new(Status::Pass, "no-gpu", message));
        }
        Ok(())
    }

    /// Gives both sides the same shader checks, or the candidate its stored baseline's camera fit.
    fn adjust_specs(&mut self, sides: &mut [Vec<CaseSpec>]) -> Result<()> {
        if let Some(baseline_run) = &self.baseline_run {
            // By default, only the side with edited shaders would pay for checks.
            let has_edits =
                [baseline_run, &self.run].iter().any(|run| !run.provenance.shader_edits.is_empty());
            for spec in sides.iter_mut().flatten().filter(|spec| {
                has_edits && spec.settings.optional::<bool>(&SHADER_CHECKS).is_none()
            }) {
                spec.settings.set(&[SHADER_CHECKS], &SHADER_CHECKS.key, "true")?;
            }
            return Ok(());
        }
        let baselines = match self.store.list_baselines() {
            // A new measurement is what replaces a damaged baseline.
            Err(_) if self.suite.selection.is_none() => Vec::new(),
            result => result?,
        };
        for spec in sides.iter_mut().map(|specs| &mut specs[CANDIDATE]) {
            let measurement = baselines
                .iter()
                .map(|baseline| &baseline.measurement)
                .find(|each| each.id == spec.id);
            spec.camera_fit =
                measurement.map(|each| each.camera_fit.clone()).filter(|fit| !fit.is_empty());
        }
        self.run.vanished = self
            .suite
            .selection
            .iter()
            .flat_map(|selection| selection.find_vanished(&baselines))
            .collect();
        Ok(())
    }

    /// Adds the findings that need every case.
    fn finish(self) -> SuiteResult {
        let is_approved = |case: &Case| {
            case.verdict
                .iter()
                .flat_map(|verdict| &verdict.findings)
                .any(|f| f.reason == "approved")
        };
        let are_all_new =
            self.run.cases.iter().all(|case| self.is_new_case(&case.id) && !is_approved(case));
        let Self { suite, mut run, uncompiled_shaders, .. } = self;
        // A matrix checks its cells together.
        if suite.selection.is_some() {
            run.findings.extend(find_uncompiled_shaders(uncompiled_shaders.iter()));
        }
        if are_all_new {
            let message = "the directory of --against-scenes has none of these cases; correct it, or accept this run";
            run.findings.push(Finding::new(Status::Inconclusive, ALL_NEW_REASON, message));
        }
        let changes = run.cases.iter().map(|case| case.change.as_ref());
        if changes.clone().all(|change| {
            change.is_some_and(|sides| sides.as_ref().map(|s| (&s.inputs, &s.program)).are_equal())
        }) {
            let message = "both sides have the same program, shaders, scenes and settings";
            run.findings.push(Finding::new(Status::Pass, "same-sides", message));
        }
        run.stale_approvals = self.approvals.list_stale();
        if !run.stale_approvals.is_empty() {
            let message = format!(
                "{} no longer apply; `accept` removes them",
                pluralize_count(run.stale_approvals.len(), "approval")
            );
            run.findings.push(Finding::new(Status::Pass, "stale-approvals", message));
        }
        SuiteResult { run: Run { complete: true, ..run }, uncompiled_shaders }
    }

    /// Whether the baseline side lacks the case `id`, and draws the candidate's scene instead.
    fn is_new_case(&self, id: &str) -> bool {
        self.suite
            .paired
            .as_ref()
            .is_some_and(|paired| paired.scenes.is_some() && paired.find_case(id).is_none())
    }

    fn get_run(&self, side: usize) -> &Run {
        self.baseline_run.as_ref().filter(|_| side == BASELINE).unwrap_or(&self.run)
    }
}
