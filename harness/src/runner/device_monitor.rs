//! What NVML says of a GPU. Nothing here changes the GPU's state.

use super::process::count_worker_processes;
use crate::schema::Health;
use meshgate_sdk::protocol::WorkerInfo;
use nvml_wrapper::bitmasks::device::ThrottleReasons as Reasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::{Device, Nvml};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Listing processes is slow compared with a time slice.
const PROCESS_LIST_INTERVAL: Duration = Duration::from_millis(500);
/// A clock that has not risen after this much work is locked, or rated higher than it ever runs.
const CLOCK_RISE_TIMEOUT: Duration = Duration::from_secs(2);
const HARDWARE_SLOWDOWNS: Reasons = Reasons::HW_SLOWDOWN
    .union(Reasons::HW_THERMAL_SLOWDOWN)
    .union(Reasons::HW_POWER_BRAKE_SLOWDOWN);
const THROTTLES: Reasons =
    HARDWARE_SLOWDOWNS.union(Reasons::SW_POWER_CAP).union(Reasons::SW_THERMAL_SLOWDOWN);

/// A GPU's state at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct DeviceState {
    clock_mhz: u32,
    rated_clock_mhz: u32,
    memory_clock_mhz: u32,
    celsius: u32,
    throttles: Reasons,
    other_processes: u32,
}

impl DeviceState {
    /// Why a time slice that ended in this state is unlike one that ended in the `reference` state.
    pub fn find_disturbance(&self, reference: &Self) -> Option<String> {
        let (now, before) = (self.clock_mhz, reference.clock_mhz);
        if self.throttles.intersects(HARDWARE_SLOWDOWNS) {
            Some("the GPU slowed itself for heat or power".into())
        } else if now.abs_diff(before) > before / 10 {
            Some(format!("the GPU's clock moved from {before} to {now} MHz"))
        } else if self.other_processes > reference.other_processes {
            Some("another process began to use the GPU".into())
        } else {
            None
        }
    }

    /// Widens `health` to cover this state.
    pub fn add_to_health(&self, health: &mut Option<Health>) {
        let health =
            health.get_or_insert(Health { lowest_clock_mhz: u32::MAX, ..Health::default() });
        health.lowest_clock_mhz = health.lowest_clock_mhz.min(self.clock_mhz);
        health.highest_clock_mhz = health.highest_clock_mhz.max(self.clock_mhz);
        health.memory_clock_mhz = self.memory_clock_mhz;
        health.highest_celsius = health.highest_celsius.max(self.celsius);
        health.other_processes = health.other_processes.max(self.other_processes);
        health.throttling.extend(self.throttles.iter_names().map(|named| named.0.to_lowercase()));
        health.throttling.sort();
        health.throttling.dedup();
    }
}

/// The clock of a GPU at work. One that has had little to do can hold a lower one steadily.
#[derive(Default)]
pub(super) struct ClockTarget {
    /// Where the clock stayed, if it would not rise to its rating.
    attainable_mhz: Option<u32>,
}

impl ClockTarget {
    /// Whether a warm-up may end in this state, having `waited` so long for the clock.
    pub fn is_reached(&mut self, now: &DeviceState, waited: Duration) -> bool {
        if waited > CLOCK_RISE_TIMEOUT {
            self.attainable_mhz = Some(now.clock_mhz);
        }
        self.attainable_mhz = self.attainable_mhz.map(|attainable| attainable.max(now.clock_mhz));
        let target = self.attainable_mhz.unwrap_or(now.rated_clock_mhz);
        now.clock_mhz >= target - target / 10 || !now.throttles.is_empty()
    }
}

/// Watches one GPU.
pub(super) struct DeviceMonitor {
    nvml: Nvml,
    index: u32,
    rated_clock_mhz: u32,
    process_count: Option<(Instant, u32)>,
}

impl DeviceMonitor {
    /// None where NVML is missing, or does not know which of its GPUs this is.
    pub fn find(worker: &WorkerInfo) -> Option<Self> {
        let nvml = (!worker.device.software).then(Nvml::init)?.ok()?;
        let by_bus =
            nvml.device_by_pci_bus_id(worker.pci_bus_id.as_str()).and_then(|gpu| gpu.index());
        let is_the_only_one = || {
            let name = nvml.device_by_index(0).and_then(|gpu| gpu.name());
            nvml.device_count().is_ok_and(|count| count == 1)
                && name.is_ok_and(|name| worker.device.name.contains(&name))
        };
        let index = by_bus.ok().or_else(|| is_the_only_one().then_some(0))?;
        let rated = nvml.device_by_index(index).and_then(|gpu| gpu.max_clock_info(Clock::Graphics));
        Some(Self { index, rated_clock_mhz: rated.unwrap_or(0), process_count: None, nvml })
    }

    pub fn read_state(&mut self) -> Option<DeviceState> {
        let gpu = self.nvml.device_by_index(self.index).ok()?;
        let clock_mhz = gpu.clock_info(Clock::Graphics).ok()?;
        let recent = self.process_count.filter(|(time, _)| time.elapsed() < PROCESS_LIST_INTERVAL);
        let process_count = self
            .process_count
            .insert(recent.unwrap_or_else(|| (Instant::now(), count_other_processes(&gpu))));
        Some(DeviceState {
            clock_mhz,
            rated_clock_mhz: self.rated_clock_mhz,
            memory_clock_mhz: gpu.clock_info(Clock::Memory).unwrap_or(0),
            celsius: gpu.temperature(TemperatureSensor::Gpu).unwrap_or(0),
            throttles: gpu
                .current_throttle_reasons()
                .map_or(Reasons::empty(), |all| all & THROTTLES),
            other_processes: process_count.1,
        })
    }
}

/// Counted and not matched by id, since a container's ids are not the driver's.
fn count_other_processes(gpu: &Device<'_>) -> u32 {
    let lists = [gpu.running_graphics_processes(), gpu.running_compute_processes()];
    let ids: BTreeSet<u32> =
        lists.into_iter().flatten().flatten().map(|process| process.pid).collect();
    (ids.len() as u32).saturating_sub(count_worker_processes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: DeviceState = DeviceState {
        clock_mhz: 1980,
        rated_clock_mhz: 1980,
        memory_clock_mhz: 2619,
        celsius: 40,
        throttles: Reasons::empty(),
        other_processes: 1,
    };

    #[test]
    fn a_fallen_clock_a_slowdown_or_a_new_process_disturbs_a_time_slice() {
        let describe = |now: DeviceState| now.find_disturbance(&REFERENCE).unwrap_or_default();
        assert_eq!(
            describe(DeviceState {
                clock_mhz: 1900,
                throttles: Reasons::SW_POWER_CAP,
                ..REFERENCE
            }),
            ""
        );
        assert!(
            describe(DeviceState { clock_mhz: 345, ..REFERENCE }).contains("from 1980 to 345 MHz")
        );
        assert!(
            describe(DeviceState { throttles: Reasons::HW_THERMAL_SLOWDOWN, ..REFERENCE })
                .contains("slowed itself")
        );
        assert!(
            describe(DeviceState { other_processes: 2, ..REFERENCE }).contains("another process")
        );
    }

    #[test]
    fn a_warm_up_waits_for_the_full_clock_but_only_once_for_one_that_is_locked() {
        let at_clock = |clock_mhz| DeviceState { clock_mhz, ..REFERENCE };
        let (mut target, no_wait) = (ClockTarget::default(), Duration::ZERO);
        assert!(
            target.is_reached(&at_clock(1900), no_wait)
                && !target.is_reached(&at_clock(1005), no_wait)
        );
        assert!(target.is_reached(
            &DeviceState { throttles: Reasons::SW_POWER_CAP, ..at_clock(1005) },
            no_wait
        ));
        assert!(target.is_reached(&at_clock(1400), 2 * CLOCK_RISE_TIMEOUT));
        assert!(
            target.is_reached(&at_clock(1400), no_wait)
                && !target.is_reached(&at_clock(1005), no_wait)
        );
        assert!(
            target.is_reached(&at_clock(1980), no_wait)
                && !target.is_reached(&at_clock(1400), no_wait)
        );
    }

    #[test]
    fn health_keeps_the_extremes() {
        let (mut health, capped) =
            (None, DeviceState { clock_mhz: 1700, throttles: Reasons::SW_POWER_CAP, ..REFERENCE });
        [capped, REFERENCE, capped].iter().for_each(|state| state.add_to_health(&mut health));
        let Health { lowest_clock_mhz, highest_clock_mhz, throttling, .. } = health.unwrap();
        assert_eq!((lowest_clock_mhz, highest_clock_mhz), (1700, 1980));
        assert_eq!(throttling, ["sw_power_cap"]);
    }
}
