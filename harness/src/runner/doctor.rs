//! Tries an adapter and its timer, in a worker of its own.

use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::scheduler::Scheduler;
use super::worker_pool::CANDIDATE;
use crate::error::Result;
use crate::schema::{Clock, Device, Health, get_median, get_quantile};
use meshgate_sdk::SampleSet;
use meshgate_sdk::protocol::AdapterEntry;
use schemars::JsonSchema;
use serde::Serialize;

const TEST_MS: f64 = 150.0;
const MIN_FRAME_COUNT: u32 = 10;
const MAX_FRAME_COUNT: u32 = 2000;

/// The result of testing an adapter.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub device: Device,
    /// A value of `--adapter` that picks it.
    pub adapter: String,
    /// Why it cannot be used.
    pub error: Option<String>,
    /// Of the features that the workload asks for, those that it has.
    pub features: Vec<String>,
    pub timer: Option<TimerTest>,
    pub health: Option<Health>,
}

/// The control workload, timed many times.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct TimerTest {
    pub clock: Clock,
    pub control_ms: f64,
    /// The range of the middle 80% of the samples, over their median.
    pub spread: f64,
    pub samples: usize,
    pub discarded: u32,
    /// The time that the adapter reported, over the time that the host waited.
    pub share_of_wall_time: f64,
    /// What is wrong with the timer, if anything is.
    pub warning: Option<String>,
}

/// Opens the adapter `entry`, builds `case` on it, and runs the control workload.
pub fn diagnose_adapter(launch: &Launch, entry: AdapterEntry, case: &CaseSpec) -> Diagnosis {
    let AdapterEntry { device, adapter } = entry;
    let launch = Launch { adapter: Some(adapter.clone()), ..launch.clone() };
    let mut diagnosis =
        Diagnosis { device, adapter, error: None, features: Vec::new(), timer: None, health: None };
    diagnosis.error =
        test_adapter(launch, case, &mut diagnosis).err().map(|error| error.to_string());
    diagnosis
}

fn test_adapter(launch: Launch, case: &CaseSpec, diagnosis: &mut Diagnosis) -> Result<()> {
    let Scheduler { pool, guard } = &mut Scheduler::start(&[launch], 1, &[])?;
    diagnosis.features.clone_from(&pool.get_info(CANDIDATE).features);
    let worker = pool.list_workers(CANDIDATE)[0];
    // An adapter that runs the control workload may still lack what the real one needs.
    let open_case = pool.open_cases(vec![(case.clone(), vec![worker])]).remove(0)?;
    pool.close_cases(&[open_case])?;
    let frame_ms =
        get_median(&guard.time_control(pool, worker, MIN_FRAME_COUNT)?.get_frame_times());
    let frame_count = ((TEST_MS / frame_ms) as u32).clamp(MIN_FRAME_COUNT, MAX_FRAME_COUNT);
    diagnosis.timer =
        Some(TimerTest::from_samples(&guard.time_control(pool, worker, frame_count)?));
    diagnosis.health = guard.read_health();
    Ok(())
}

impl TimerTest {
    fn from_samples(set: &SampleSet) -> Self {
        let ms: Vec<f64> = set.get_frame_times();
        let control_ms = get_median(&ms);
        let spread =
            (get_quantile(&ms, 0.9) - get_quantile(&ms, 0.1)) / control_ms.max(f64::MIN_POSITIVE);
        let share = ms.iter().sum::<f64>() / (set.wall_seconds * 1e3);
        let warning = if set.clock == Clock::Wall {
            Some("there are no working timestamps, so frames are timed by the host, with no stages")
        } else if set.discarded_count as usize * 20 > ms.len() {
            Some("many timestamps are invalid")
        } else if !(0.25..=1.05).contains(&share) {
            Some("the timestamps disagree with the host's clock; consider --set time.clock=wall")
        } else if spread > 0.1 {
            Some("times scatter widely; gate in paired mode, and see `calibrate`")
        } else {
            None
        };
        let (clock, samples, discarded) = (set.clock, ms.len(), set.discarded_count);
        let warning = warning.map(String::from);
        Self { clock, control_ms, spread, samples, discarded, share_of_wall_time: share, warning }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use meshgate_sdk::FrameSample;

    #[test]
    fn a_timer_with_the_wrong_tick_is_detected() {
        let get_warning = |ms| {
            let samples = vec![FrameSample { gpu_ms: ms, ..FrameSample::default() }; 100];
            TimerTest::from_samples(&SampleSet {
                samples,
                wall_seconds: 0.11,
                ..SampleSet::default()
            })
            .warning
        };
        assert_eq!(get_warning(1.0), None);
        assert!(
            [0.02, 40.0]
                .map(get_warning)
                .iter()
                .flatten()
                .filter(|w| w.contains("disagree"))
                .count()
                == 2
        );
    }
}
