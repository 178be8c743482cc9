//! Measures a runner's noise, by pairing unchanged code with itself.

use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::progress::Progress;
use super::sampler::{CaseSampler, count_workers, start_scheduler};
use super::scheduler::Scheduler;
use super::worker_pool::CANDIDATE;
use crate::analysis::power::{Power, estimate_drift, estimate_power};
use crate::analysis::{Batch, Limits, TimeTest};
use crate::error::{Error, Result};
use crate::schema::{Conditions, Device};
use crate::settings::gate::SECONDS;
use schemars::JsonSchema;
use serde::Serialize;

/// What the gate can do on this runner.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Calibration {
    pub device: Device,
    /// The largest likely difference between two runs of the same code. Absent on a software adapter.
    pub drift: Option<f64>,
    pub cases: Vec<CaseCalibration>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CaseCalibration {
    pub id: String,
    pub tolerance: f64,
    pub paired: Power,
    /// Absent on a software adapter, whose stored times are never judged.
    pub stored: Option<Power>,
}

/// Times `trial_count` batches of new processes for each case, and replays the gate's stopping rule on them.
pub fn calibrate_runner(
    launch: &Launch,
    cases: &[CaseSpec],
    trial_count: usize,
) -> Result<Calibration> {
    let mut scheduler = start_scheduler(
        &[launch.clone(), launch.clone()],
        &[cases[0].clone(), cases[0].clone()],
        true,
    )?;
    let device = scheduler.pool.get_info(CANDIDATE).device.clone();
    let mut progress = Progress::new(cases.len() * trial_count);
    let batches =
        cases.iter().map(|case| sample_trials(&mut scheduler, case, trial_count, &mut progress));
    let batches = batches.collect::<Result<Vec<_>>>()?;
    let drift = batches
        .iter()
        .map(|batches| estimate_drift(batches))
        .reduce(f64::max)
        .filter(|_| !device.software);
    let replay_case = |(case, batches): (&CaseSpec, &Vec<Batch>)| {
        let limits = Limits::from_settings(&case.settings);
        let test = TimeTest {
            limits,
            case_count: cases.len(),
            is_paired: true,
            has_same_host: true,
            drift: 0.0,
        };
        let replay = |test: &TimeTest| estimate_power(batches, test, case.settings.get(&SECONDS));
        CaseCalibration {
            id: case.id.clone(),
            tolerance: test.limits.tolerance,
            paired: replay(&test),
            stored: drift
                .map(|drift| replay(&TimeTest { drift, is_paired: false, ..test.clone() })),
        }
    };
    Ok(Calibration { cases: cases.iter().zip(&batches).map(replay_case).collect(), device, drift })
}

fn sample_trials(
    scheduler: &mut Scheduler,
    case: &CaseSpec,
    trial_count: usize,
    progress: &mut Progress,
) -> Result<Vec<Batch>> {
    let specs = vec![case.clone(); 2];
    let worker_count = count_workers(&specs, scheduler.is_software(), true, true);
    let mut sampler = CaseSampler::open_sides(scheduler, specs, worker_count)?;
    progress.print_notes(&sampler.cases[CANDIDATE].info.notes);
    let mut batches = Vec::new();
    for trial in 0..trial_count {
        progress.start_step(&format!("{}, trial {}", case.id, trial + 1));
        // Every trial is timed as a first batch is, in alternating order.
        sampler.plan.is_later_batch = false;
        batches.push(if trial == 0 {
            sampler.sample_batch()
        } else {
            sampler.sample_in_new_processes(worker_count)
        }?);
    }
    let Conditions { disturbances, .. } = sampler.close_cases()?;
    if batches.iter().any(|batch| batch.is_disturbed) {
        return Err(Error::Failed(format!(
            "this runner cannot be calibrated now: {}",
            disturbances.join("; ")
        )));
    }
    Ok(batches)
}
