//! The parent's exclusive use of a device, through which all timing goes.

use super::device_monitor::{ClockTarget, DeviceMonitor, DeviceState};
use super::worker_pool::{Call, OpenCase, WorkerId, WorkerPool};
use crate::error::Result;
use crate::schema::{Conditions, Health};
use crate::store::DeviceLock;
use meshgate_sdk::protocol::{TimeControl, TimeFrames, WarmUp, WorkerInfo};
use meshgate_sdk::{FrameRange, SampleSet};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const MAX_RETRY_COUNT: u32 = 3;
/// A GPU that is idle for this long may have lowered its clock.
const IDLE_DURATION: Duration = Duration::from_millis(500);
/// A low clock can be stable for a while before it rises.
const COLD_WARM_UP_MS: f64 = 100.0;

type MonitorLoader = Box<dyn FnOnce() -> Option<DeviceMonitor> + Send>;

/// Holds a device's lock, monitors its state, and retries disturbed time slices.
pub struct DeviceGuard {
    _lock: DeviceLock,
    /// NVML is slow to start, so it starts while the first case is loaded.
    monitor: LazyLock<Option<DeviceMonitor>, MonitorLoader>,
    is_software: bool,
    /// The state at the end of the last warm-up.
    reference_state: Option<DeviceState>,
    clock_target: ClockTarget,
    last_busy: Option<Instant>,
    conditions: Conditions,
}

/// The samples of one time slice.
pub struct TimeSlice {
    pub samples: SampleSet,
    /// Why they must not be judged.
    pub disturbance: Option<String>,
}

impl DeviceGuard {
    /// Waits until no other command is using the device of `worker`.
    pub fn acquire(worker: &WorkerInfo) -> Result<Self> {
        let (lock, is_software, worker) =
            (DeviceLock::acquire(worker)?, worker.device.software, worker.clone());
        let loader = std::thread::spawn(move || DeviceMonitor::find(&worker));
        Ok(Self {
            _lock: lock,
            monitor: LazyLock::new(Box::new(|| loader.join().ok().flatten())),
            is_software,
            reference_state: None,
            clock_target: ClockTarget::default(),
            last_busy: None,
            conditions: Conditions::default(),
        })
    }

    /// Draws until `case` takes a stable time in the worker `replicate`, and returns a frame's milliseconds.
    pub fn warm_up(
        &mut self,
        pool: &mut WorkerPool,
        case: &OpenCase,
        replicate: usize,
    ) -> Result<f64> {
        LazyLock::force(&self.monitor);
        let (mut min_ms, mut started) = (if self.is_cold() { COLD_WARM_UP_MS } else { 0.0 }, None);
        loop {
            let request = WarmUp { slot: case.slot, min_duration_ms: Some(min_ms) };
            let frame_ms = pool.call_worker(Call::new(case, replicate, request))?.frame_ms;
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            self.reference_state = self.read_state();
            if self.reference_state.is_none_or(|state| self.clock_target.is_reached(&state, waited))
            {
                return Ok(frame_ms);
            }
            min_ms = COLD_WARM_UP_MS;
        }
    }

    /// Times `range`, again if it is disturbed. A slice that stays disturbed is returned with the reason.
    pub fn time_slice(
        &mut self,
        pool: &mut WorkerPool,
        (case, replicate): (&OpenCase, usize),
        range: FrameRange,
        with_stages: bool,
    ) -> Result<TimeSlice> {
        let (mut retry_count, mut discarded_count) = (0, 0);
        loop {
            if retry_count > 0 || !self.is_software && self.is_cold() {
                self.warm_up(pool, case, replicate)?;
            }
            let samples = pool.call_worker(Call::new(
                case,
                replicate,
                TimeFrames { slot: case.slot, range, with_stages },
            ))?;
            let state = self.read_state();
            let is_unreadable = samples.discarded_count as usize * 4 > samples.samples.len();
            let disturbance = (state.zip(self.reference_state))
                .and_then(|(state, reference)| state.find_disturbance(&reference))
                .or_else(|| is_unreadable.then(|| "many timestamps were invalid".into()));
            discarded_count += samples.discarded_count;
            let Some(reason) = disturbance.clone().filter(|_| retry_count < MAX_RETRY_COUNT) else {
                state.inspect(|state| state.add_to_health(&mut self.conditions.health));
                return Ok(TimeSlice {
                    samples: SampleSet { discarded_count, ..samples },
                    disturbance,
                });
            };
            (retry_count, self.last_busy) = (retry_count + 1, None);
            self.conditions.retry_count += 1;
            if !self.conditions.disturbances.contains(&reason) {
                self.conditions.disturbances.push(reason);
            }
        }
    }

    /// Times `frame_count` frames of the control workload in `worker`. Call it while the GPU is warm.
    pub fn time_control(
        &mut self,
        pool: &mut WorkerPool,
        worker: WorkerId,
        frame_count: u32,
    ) -> Result<SampleSet> {
        let call = Call { worker, case: None, request: TimeControl { frame_count } };
        pool.call_worker(call).map_err(|error| error.about("the control workload"))
    }

    /// What has been observed since the last call.
    pub fn take_conditions(&mut self) -> Conditions {
        std::mem::take(&mut self.conditions)
    }

    /// The GPU's current state.
    pub fn read_health(&mut self) -> Option<Health> {
        let mut health = None;
        self.monitor.as_mut()?.read_state()?.add_to_health(&mut health);
        health
    }

    fn is_cold(&self) -> bool {
        self.last_busy.is_none_or(|time| time.elapsed() > IDLE_DURATION)
    }

    /// The state in which the work that just ended has left the GPU.
    fn read_state(&mut self) -> Option<DeviceState> {
        self.last_busy = Some(Instant::now());
        self.monitor.as_mut()?.read_state()
    }
}
