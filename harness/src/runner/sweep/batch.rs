//! Measures some variants of one case together: they are built concurrently, and timed alternately.

use crate::error::{Error, Result};
use crate::runner::case_spec::CaseSpec;
use crate::runner::sampler::CaseSampler;
use crate::runner::scheduler::{BatchPlan, CaseSamples, Scheduler};
use crate::runner::suite::build_image_request;
use crate::runner::worker_pool::{CANDIDATE, OpenCase};
use meshgate_sdk::protocol::{ImageRequest, ValidateFrames, ValidationResult};
use std::path::Path;

/// The number of times that a disturbed batch is timed again.
const MAX_RETRY_COUNT: usize = 2;

/// One variant of one case, to be measured.
pub struct Job {
    pub spec: CaseSpec,
    /// The start of its images' paths. Without one, it is not validated.
    pub image_prefix: Option<String>,
    /// If an iteration would take longer, it is timed on a few frames and validated on the first.
    pub iteration_timeout_ms: Option<f64>,
}

/// What a [`Job`] measured.
pub struct JobResult {
    pub case: OpenCase,
    pub samples: CaseSamples,
    pub validation: Option<ValidationResult>,
    /// Why the times are unreliable.
    pub disturbance: Option<String>,
}

/// Runs jobs in the workers of one device.
pub struct BatchRunner {
    pub scheduler: Scheduler,
    pub max_worker_count: usize,
    /// The number of earlier batches.
    pub index: usize,
}

impl BatchRunner {
    /// Measures `jobs`, with images in `directory`. A crash, a hang or a full GPU ends the other jobs too,
    /// so a failure counts only if it recurs alone.
    pub fn run_batch(&mut self, jobs: &[Job], directory: &Path) -> Result<Vec<Result<JobResult>>> {
        let mut results = self.try_batch(jobs, directory)?;
        for (job, result) in jobs.iter().zip(&mut results).filter(|_| jobs.len() > 1) {
            if matches!(result, Err(Error::Failed(_))) {
                *result = self.try_batch(std::slice::from_ref(job), directory)?.remove(0);
            }
        }
        Ok(results)
    }

    fn try_batch(&mut self, jobs: &[Job], directory: &Path) -> Result<Vec<Result<JobResult>>> {
        let pool = &mut self.scheduler.pool;
        let worker_count =
            jobs.len().min(self.max_worker_count).max(pool.list_workers(CANDIDATE).len());
        pool.resize_groups(worker_count, std::slice::from_ref(&jobs[0].spec))?;
        let workers = pool.list_workers(CANDIDATE).into_iter().cycle();
        let opened = pool.open_cases(
            jobs.iter()
                .zip(workers)
                .map(|(job, worker)| (job.spec.clone(), vec![worker]))
                .collect(),
        );
        let (open_jobs, cases): (Vec<&Job>, Vec<OpenCase>) = jobs
            .iter()
            .zip(&opened)
            .filter_map(|(job, case)| Some((job, case.clone().ok()?)))
            .unzip();
        let measured = if cases.is_empty() {
            Ok(Vec::new())
        } else {
            self.measure_cases(&open_jobs, cases, directory)
        };
        let mut measured = measured.map(Vec::into_iter);
        let mut take_result = |_| match &mut measured {
            Ok(results) => Ok(results.next().expect("each open case has a result")),
            // Which job caused the error is known only once each has run alone.
            Err(error) if open_jobs.len() > 1 => Err(Error::Failed(error.to_string())),
            Err(error) => Err(error.clone()),
        };
        let results: Vec<_> =
            opened.into_iter().map(|case| case.and_then(&mut take_result)).collect();
        if measured.is_err() || results.iter().any(|result| matches!(result, Err(Error::Failed(_))))
        {
            self.scheduler.pool.stop_workers();
        }
        Ok(results)
    }

    fn measure_cases(
        &mut self,
        jobs: &[&Job],
        cases: Vec<OpenCase>,
        directory: &Path,
    ) -> Result<Vec<JobResult>> {
        let iteration_timeouts_ms = jobs.iter().map(|job| job.iteration_timeout_ms).collect();
        let plan = BatchPlan { index: self.index, iteration_timeouts_ms, ..BatchPlan::default() };
        self.index += 1;
        let mut sampler = CaseSampler::new(&mut self.scheduler, cases, plan);
        let mut replicate = sampler.time_batch()?[0].clone();
        for _ in 0..MAX_RETRY_COUNT {
            if replicate.disturbance.is_some() {
                replicate = sampler.time_batch()?[0].clone();
            }
        }
        sampler.validate_frames(|index, case| {
            let mut images = ImageRequest {
                prefix: jobs[index].image_prefix.clone()?,
                ..build_image_request(case, directory, false)
            };
            let frame_limit = replicate.cases[index].is_truncated.then_some(1);
            // A truncated variant is compared on the first frame alone.
            images.frames.retain(|&frame| frame != 0 && frame_limit.is_none());
            images.frames.insert(0, 0);
            Some(ValidateFrames {
                slot: case.slot,
                images,
                with_self_check: frame_limit.is_none(),
                frame_limit,
            })
        })?;
        sampler.close_cases()?;
        let parts =
            sampler.cases.into_iter().zip(sampler.validations).zip(replicate.cases).zip(jobs);
        let build_result = |(((case, validation), samples), job): (
            ((OpenCase, ValidationResult), CaseSamples),
            &&Job,
        )| JobResult {
            case,
            samples,
            validation: job.image_prefix.is_some().then_some(validation),
            disturbance: replicate.disturbance.clone(),
        };
        Ok(parts.map(build_result).collect())
    }
}
