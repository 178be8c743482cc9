//! The one sampler: it takes a case's samples in batches, and validates its frames.

use super::assembly::assemble_measurement;
use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::scheduler::{BatchPlan, Replicate, Scheduler};
use super::worker_pool::{BASELINE, CANDIDATE, Call, OpenCase};
use crate::analysis::{Batch, StoppingRule, TimingData};
use crate::error::Result;
use crate::schema::{Conditions, Measurement, Sides, get_median};
use crate::settings::common::WORKERS;
use meshgate_sdk::protocol::{
    CaptureImages, IdentifyObject, ImageRequest, ValidateFrames, ValidationResult,
};
use meshgate_sdk::{KeyFrame, SampleSet};
use std::time::Instant;

/// The worker processes for each side in a batch.
const BATCH_SIZE: usize = 4;
/// The same in a software adapter's later batches, where each takes seconds and two more mostly decide a case.
const LATER_SOFTWARE_BATCH_SIZE: usize = 2;
const CONTROL_FRAME_COUNT: u32 = 15;

/// The number of workers for each of the sides `specs`. Times that `may_be_judged` need two.
pub fn count_workers(
    specs: &[CaseSpec],
    is_software: bool,
    is_first_batch: bool,
    may_be_judged: bool,
) -> usize {
    let requested = specs[CANDIDATE].settings.optional(&WORKERS);
    let min_count = if may_be_judged { 2 } else { 1 };
    match (is_software, specs.len()) {
        // These times are never judged.
        (true, 1) => requested.unwrap_or(1),
        (true, _) if !is_first_batch => {
            requested.unwrap_or(LATER_SOFTWARE_BATCH_SIZE).max(min_count)
        }
        _ => requested.unwrap_or(BATCH_SIZE).max(min_count),
    }
}

/// Starts the workers for the sides `specs` of a suite's first case.
pub fn start_scheduler(
    launches: &[Launch],
    specs: &[CaseSpec],
    may_be_judged: bool,
) -> Result<Scheduler> {
    // Workers start concurrently, so their number is guessed before the device is known.
    let count = count_workers(specs, launches[CANDIDATE].expects_software(), true, may_be_judged);
    Scheduler::start(launches, count, specs)
}

/// The samples of the sides of one case, or of some variants of it. Lists are in the order of `cases`.
pub struct CaseSampler<'a> {
    scheduler: &'a mut Scheduler,
    pub cases: Vec<OpenCase>,
    pub plan: BatchPlan,
    /// Empty results until [`CaseSampler::validate_frames`].
    pub validations: Vec<ValidationResult>,
    replicates: Vec<Replicate>,
    /// The control workload's samples after each batch.
    controls: Vec<SampleSet>,
}

impl<'a> CaseSampler<'a> {
    /// A sampler of `cases`, which are open in the pool of `scheduler`.
    pub fn new(scheduler: &'a mut Scheduler, cases: Vec<OpenCase>, plan: BatchPlan) -> Self {
        let validations = vec![ValidationResult::default(); cases.len()];
        Self { scheduler, cases, plan, validations, replicates: Vec::new(), controls: Vec::new() }
    }

    /// Opens each of the sides `specs` in `worker_count` workers of its group.
    pub fn open_sides(
        scheduler: &'a mut Scheduler,
        specs: Vec<CaseSpec>,
        worker_count: usize,
    ) -> Result<Self> {
        let cases = open_in_groups(scheduler, specs, worker_count)?;
        Ok(Self::new(scheduler, cases, BatchPlan { rebuilds: true, ..BatchPlan::default() }))
    }

    /// Opens the candidate again, with its cameras fitted as `camera_fit` gives.
    pub fn refit_cameras(&mut self, camera_fit: Vec<f32>) -> Result<()> {
        let (pool, case) = (&mut self.scheduler.pool, &mut self.cases[CANDIDATE]);
        pool.close_cases(std::slice::from_ref(case))?;
        let spec = CaseSpec { camera_fit: Some(camera_fit), ..case.spec.clone() };
        *case = pool.open_cases(vec![(spec, case.workers.clone())]).remove(0)?;
        Ok(())
    }

    /// Times a batch in the current workers, and returns its replicates.
    pub fn time_batch(&mut self) -> Result<&[Replicate]> {
        let (first_index, replicates) =
            (self.replicates.len(), self.scheduler.time_batch(&self.cases, &self.plan)?);
        self.replicates.extend(replicates);
        (self.plan.index, self.plan.is_later_batch) = (self.plan.index + 1, true);
        Ok(&self.replicates[first_index..])
    }

    /// Times a batch of one or two sides and the control workload, as the stopping rule takes them.
    pub fn sample_batch(&mut self) -> Result<Batch> {
        let (started, first_index) = (Instant::now(), self.replicates.len());
        self.time_batch()?;
        let Scheduler { pool, guard } = &mut *self.scheduler;
        self.controls.push(guard.time_control(
            pool,
            self.cases[CANDIDATE].workers[0],
            CONTROL_FRAME_COUNT,
        )?);
        let batch = &self.replicates[first_index..];
        let valid: Vec<&Replicate> =
            batch.iter().filter(|replicate| replicate.disturbance.is_none()).collect();
        let conditions =
            describe_controls(&self.controls[self.controls.len() - 1..], Conditions::default());
        let get_data = |side: usize| match side < self.cases.len() && !valid.is_empty() {
            true => self
                .assemble_side(side, &valid, conditions.clone())
                .map(|side| TimingData::from(&side)),
            false => Ok(TimingData::default()),
        };
        Ok(Batch {
            data: Sides { baseline: get_data(BASELINE)?, candidate: get_data(CANDIDATE)? },
            seconds: started.elapsed().as_secs_f64(),
            is_disturbed: valid.len() < batch.len(),
        })
    }

    /// The same, in `worker_count` new processes for each side.
    pub fn sample_in_new_processes(&mut self, worker_count: usize) -> Result<Batch> {
        let (started, specs) =
            (Instant::now(), self.cases.iter().map(|case| case.spec.clone()).collect());
        self.scheduler.pool.stop_workers();
        self.cases = open_in_groups(self.scheduler, specs, worker_count)?;
        let batch = self.sample_batch()?;
        Ok(Batch { seconds: started.elapsed().as_secs_f64(), ..batch })
    }

    /// Adds batches to `rule` until it is finished. `on_batch` gets the number of each before it starts.
    pub fn sample_until_decided(
        &mut self,
        rule: &mut StoppingRule,
        on_batch: impl Fn(usize),
    ) -> Result<()> {
        let specs: Vec<CaseSpec> = self.cases.iter().map(|case| case.spec.clone()).collect();
        let worker_count = count_workers(&specs, self.scheduler.is_software(), false, true);
        while !rule.is_finished() {
            on_batch(self.plan.index + 1);
            rule.add_samples(self.sample_in_new_processes(worker_count)?);
        }
        Ok(())
    }

    /// Draws the validation iteration of each case for which `build_request` gives a request. Call it
    /// after timing, since the self-check may leave a worker with larger buffers than the others have.
    pub fn validate_frames(
        &mut self,
        build_request: impl Fn(usize, &OpenCase) -> Option<ValidateFrames>,
    ) -> Result<()> {
        let requests = self
            .cases
            .iter()
            .enumerate()
            .filter_map(|(i, case)| Some((i, Call::new(case, 0, build_request(i, case)?))));
        let (indices, calls): (Vec<usize>, Vec<_>) = requests.unzip();
        for (index, result) in indices.into_iter().zip(self.scheduler.pool.call_workers(calls)) {
            self.validations[index] = result?;
        }
        Ok(())
    }

    /// Writes further images. Each of `requests` has its case's index.
    pub fn capture_images(
        &mut self,
        requests: Vec<(usize, ImageRequest)>,
    ) -> Result<Vec<Vec<KeyFrame>>> {
        let build_call = |(index, images): (usize, ImageRequest)| {
            Call::new(&self.cases[index], 0, CaptureImages { slot: self.cases[index].slot, images })
        };
        let results =
            self.scheduler.pool.call_workers(requests.into_iter().map(build_call).collect());
        results.into_iter().map(|result| Ok(result?.key_frames)).collect()
    }

    /// The name of the object that the case `index` shows at `pixel` in the frame `frame_index`.
    pub fn identify_object(
        &mut self,
        index: usize,
        frame_index: u32,
        pixel: [u32; 2],
    ) -> Result<Option<String>> {
        let request = IdentifyObject { slot: self.cases[index].slot, frame_index, pixel };
        Ok(self.scheduler.pool.call_worker(Call::new(&self.cases[index], 0, request))?.name)
    }

    /// Each case's measurement so far, with `conditions`. It holds disturbed replicates only if fewer than
    /// two others exist, and then says so.
    pub fn get_measurements(&self, conditions: Conditions) -> Result<Vec<Measurement>> {
        let valid_count =
            self.replicates.iter().filter(|replicate| replicate.disturbance.is_none()).count();
        let replicates: Vec<&Replicate> = self
            .replicates
            .iter()
            .filter(|replicate| replicate.disturbance.is_none() || valid_count < 2)
            .collect();
        let persistent_disturbance =
            replicates.iter().find_map(|replicate| replicate.disturbance.clone());
        let conditions =
            describe_controls(&self.controls, Conditions { persistent_disturbance, ..conditions });
        (0..self.cases.len())
            .map(|side| self.assemble_side(side, &replicates, conditions.clone()))
            .collect()
    }

    /// Frees the cases' resources, and returns what the device guard has observed.
    pub fn close_cases(&mut self) -> Result<Conditions> {
        self.scheduler
            .pool
            .close_cases(&self.cases)
            .map(|()| self.scheduler.guard.take_conditions())
    }

    fn assemble_side(
        &self,
        side: usize,
        replicates: &[&Replicate],
        conditions: Conditions,
    ) -> Result<Measurement> {
        let samples: Vec<_> = replicates.iter().map(|replicate| &replicate.cases[side]).collect();
        assemble_measurement(&self.cases[side], &self.validations[side], &samples, conditions)
    }
}

fn open_in_groups(
    scheduler: &mut Scheduler,
    specs: Vec<CaseSpec>,
    worker_count: usize,
) -> Result<Vec<OpenCase>> {
    let pool = &mut scheduler.pool;
    pool.resize_groups(worker_count, &specs)?;
    let assignments = specs
        .into_iter()
        .enumerate()
        .map(|(group, spec)| (spec, pool.list_workers(group)))
        .collect();
    pool.open_cases(assignments).into_iter().collect()
}

/// `conditions`, with the median over the batches of the control workload's times.
fn describe_controls(controls: &[SampleSet], conditions: Conditions) -> Conditions {
    let get_typical = |get_ms: fn(&meshgate_sdk::FrameSample) -> Option<f64>| {
        let batches =
            controls.iter().map(|set| set.samples.iter().filter_map(get_ms).collect::<Vec<_>>());
        let medians: Vec<f64> =
            batches.filter(|times| !times.is_empty()).map(|times| get_median(&times)).collect();
        (!medians.is_empty()).then(|| get_median(&medians))
    };
    Conditions {
        control_ms: get_typical(|s| Some(s.gpu_ms)),
        control_cpu_ms: get_typical(|s| s.cpu_ms),
        ..conditions
    }
}
