//! Times a batch: the sides of a gate or the variants of a sweep alternate on one device in short time
//! slices, so that the machine's variation affects all of them alike.

use super::case_spec::CaseSpec;
use super::device_guard::DeviceGuard;
use super::launch::Launch;
use super::worker_pool::{CANDIDATE, Call, OpenCase, WorkerPool};
use crate::error::{Error, Result};
use crate::schema::{Clock, TimingMethod};
use crate::settings::common::{ITERATIONS, TIMESTAMPS};
use meshgate_sdk::protocol::WarmUp;
use meshgate_sdk::{FrameRange, SampleSet};
use std::ops::Range;
use std::time::{Duration, Instant};

/// A time slice is long compared with the cost of switching, and short compared with a burst of noise.
const TIME_SLICE_MS: f64 = 15.0;
const MAX_ITERATION_COUNT: f64 = 10.0;
/// The addresses of a build's buffers move all its times together, by far more than one iteration differs
/// from the next. So a worker's iterations are spread over up to this many builds, in the first batch and
/// in later ones.
const MAX_BUILD_COUNTS: [u32; 2] = [5, 10];
/// A case that takes longer than this to rebuild keeps the build that it then has.
const MAX_REBUILD_DURATION: Duration = Duration::from_secs(1);
/// The number of frames on which a truncated case is timed.
pub const TRUNCATED_FRAME_COUNT: u32 = 3;

/// How to time a batch.
#[derive(Clone, Debug, Default)]
pub struct BatchPlan {
    /// The number of earlier batches, which alternates the order of the cases.
    pub index: usize,
    /// Most cases end with their first batch, so only later ones use many builds.
    pub is_later_batch: bool,
    /// Whether the cases are rebuilt between iterations.
    pub rebuilds: bool,
    /// By case: one whose iteration would take longer is timed on a few frames only.
    pub iteration_timeouts_ms: Vec<Option<f64>>,
}

/// One case's samples from one worker.
#[derive(Clone, Debug, Default)]
pub struct CaseSamples {
    pub method: TimingMethod,
    /// The samples behind `frame_ms`.
    pub frames: SampleSet,
    /// Empty unless the method is [`TimingMethod::Frame`].
    pub stages: SampleSet,
    /// Whether only [`TRUNCATED_FRAME_COUNT`] frames were timed.
    pub is_truncated: bool,
}

/// The samples that the cases took alternately, each in one worker.
#[derive(Clone, Debug)]
pub struct Replicate {
    pub cases: Vec<CaseSamples>,
    /// Why none of them may be judged.
    pub disturbance: Option<String>,
}

/// A pool of workers that holds its device.
pub struct Scheduler {
    pub pool: WorkerPool,
    pub guard: DeviceGuard,
}

impl Scheduler {
    /// Starts `worker_count` workers for each of `launches`, and waits until the device is free.
    pub fn start(
        launches: &[Launch],
        worker_count: usize,
        first_cases: &[CaseSpec],
    ) -> Result<Self> {
        let mut pool = WorkerPool::new(launches);
        pool.resize_groups(worker_count, first_cases)?;
        let (first, last) = (pool.get_info(CANDIDATE), pool.get_info(launches.len() - 1));
        if (&first.device, &first.pci_bus_id) != (&last.device, &last.pci_bus_id) {
            let cause = format!(
                "one side opened {}, but the other {}; select one with --adapter",
                first.device, last.device
            );
            return Err(Error::Input(cause));
        }
        Ok(Self { guard: DeviceGuard::acquire(first)?, pool })
    }

    pub fn is_software(&self) -> bool {
        self.pool.get_info(CANDIDATE).device.software
    }

    /// Warms up each of `cases`, and returns its milliseconds for an iteration.
    pub fn warm_up_cases(&mut self, cases: &[OpenCase]) -> Result<Vec<f64>> {
        let warm_up = |case: &OpenCase| {
            Ok(self.guard.warm_up(&mut self.pool, case, 0)? * f64::from(case.info.frame_count))
        };
        cases.iter().map(warm_up).collect()
    }

    /// The number of iterations for each of `cases`, whose iterations take `iteration_ms`. Cases of
    /// similar speed get the same number.
    pub fn count_iterations(&self, cases: &[OpenCase], iteration_ms: &[f64]) -> Vec<u32> {
        let duration_ms = match (self.is_software(), cases.len()) {
            (false, 1) => 120.0,
            (false, _) => 100.0,
            (true, 1) => 1000.0,
            (true, 2) => 300.0,
            (true, _) => 100.0,
        };
        let fastest_ms = iteration_ms.iter().copied().fold(f64::INFINITY, f64::min);
        let count = |(case, &ms): (&OpenCase, &f64)| {
            let ms = if ms < 2.0 * fastest_ms { fastest_ms } else { ms };
            let filling = (duration_ms / ms).round().clamp(1.0, MAX_ITERATION_COUNT) as u32;
            case.get_settings().optional(&ITERATIONS).unwrap_or(filling).max(1)
        };
        cases.iter().zip(iteration_ms).map(count).collect()
    }

    /// Times `cases`, which have equally many workers, and returns a replicate for each worker.
    pub fn time_batch(&mut self, cases: &[OpenCase], plan: &BatchPlan) -> Result<Vec<Replicate>> {
        let (is_software, iteration_ms) = (self.is_software(), self.warm_up_cases(cases)?);
        let mut iteration_counts = self.count_iterations(cases, &iteration_ms);
        let create_samples = |(index, case): (usize, &OpenCase)| {
            let timeout_ms = plan.iteration_timeouts_ms.get(index).copied().flatten();
            let is_truncated = case.info.frame_count > 3 * TRUNCATED_FRAME_COUNT
                && timeout_ms.is_some_and(|ms| iteration_ms[index] > ms);
            let method = match &*case.get_settings().get::<String>(&TIMESTAMPS) {
                "frame" if !is_truncated => TimingMethod::Frame,
                "auto" if !is_truncated && !is_software => TimingMethod::Frame,
                _ => TimingMethod::Stages,
            };
            CaseSamples { method, is_truncated, ..CaseSamples::default() }
        };
        let empty = Replicate {
            cases: cases.iter().enumerate().map(create_samples).collect(),
            disturbance: None,
        };
        for (count, _) in iteration_counts
            .iter_mut()
            .zip(&empty.cases)
            .filter(|(_, samples)| samples.is_truncated)
        {
            *count = 0;
        }
        let mut replicates = vec![empty; cases[0].workers.len()];
        let fastest_ms = iteration_ms.iter().copied().fold(f64::INFINITY, f64::min);
        // Later batches on a GPU rebuild for each half iteration.
        let parts_per_iteration =
            if plan.rebuilds && plan.is_later_batch && !is_software { 2 } else { 1 };
        let slices_per_part =
            (fastest_ms / TIME_SLICE_MS / f64::from(parts_per_iteration)).ceil().max(1.0) as u32;
        let schedule = Schedule {
            frame_counts: cases.iter().map(|case| case.info.frame_count).collect(),
            slices_per_iteration: parts_per_iteration
                * slices_per_part.min(cases[0].info.frame_count),
            iteration_counts,
        };
        let part_count = schedule.iteration_counts.iter().max().unwrap_or(&0) * parts_per_iteration;
        let mut build_count = match (plan.rebuilds, is_software) {
            (false, _) => 1,
            // A software adapter builds slowly, and only its paired times are judged.
            (true, true) => cases.len() as u32,
            (true, false) => MAX_BUILD_COUNTS[usize::from(plan.is_later_batch)],
        };
        let mut done_count = 0;
        while done_count < part_count {
            if done_count > 0 {
                let started = Instant::now();
                self.pool.rebuild_cases(cases)?;
                build_count =
                    if started.elapsed() > MAX_REBUILD_DURATION { 1 } else { build_count };
            }
            let parts = done_count..done_count + (part_count - done_count).div_ceil(build_count);
            let slices_per_part = schedule.slices_per_iteration / parts_per_iteration;
            for (index, replicate) in replicates.iter_mut().enumerate() {
                // The first frames of a build pay for compilation. The warm-up has drawn the first worker's.
                for case in cases.iter().filter(|_| index > 0 || done_count > 0) {
                    self.pool.call_worker(Call::new(
                        case,
                        index,
                        WarmUp { slot: case.slot, min_duration_ms: None },
                    ))?;
                }
                let slices = parts.start * slices_per_part..parts.end * slices_per_part;
                for (case_index, range) in schedule.list_slices(slices, plan.index + index) {
                    self.add_slice(cases, (case_index, index), range, false, replicate)?;
                }
            }
            (done_count, build_count) = (parts.end, (build_count - 1).max(1));
        }
        for (index, replicate) in replicates.iter_mut().enumerate() {
            self.time_remainder(cases, index, replicate)?;
        }
        Ok(replicates)
    }

    /// Times the frames of truncated cases, and the stages of the cases that time them apart.
    fn time_remainder(
        &mut self,
        cases: &[OpenCase],
        index: usize,
        replicate: &mut Replicate,
    ) -> Result<()> {
        for (case_index, case) in cases.iter().enumerate() {
            let (frame_count, samples) = (case.info.frame_count, &replicate.cases[case_index]);
            if samples.is_truncated {
                for start in (0..TRUNCATED_FRAME_COUNT)
                    .map(|part| frame_count * part / TRUNCATED_FRAME_COUNT)
                {
                    self.add_slice(
                        cases,
                        (case_index, index),
                        FrameRange { start, count: 1 },
                        false,
                        replicate,
                    )?;
                }
            } else if samples.method == TimingMethod::Frame && samples.frames.clock == Clock::Gpu {
                self.add_slice(
                    cases,
                    (case_index, index),
                    FrameRange { start: 0, count: frame_count },
                    true,
                    replicate,
                )?;
            }
        }
        Ok(())
    }

    /// Times `range` of one case in one worker. A disturbed replicate is not judged, so it gets only the
    /// first slice of each case.
    fn add_slice(
        &mut self,
        cases: &[OpenCase],
        (case_index, index): (usize, usize),
        range: FrameRange,
        is_for_stages: bool,
        replicate: &mut Replicate,
    ) -> Result<()> {
        let CaseSamples { method, frames, stages, .. } = &mut replicate.cases[case_index];
        let set = if is_for_stages { stages } else { frames };
        if replicate.disturbance.is_none() || set.wall_seconds == 0.0 && set.samples.is_empty() {
            let with_stages = is_for_stages || *method == TimingMethod::Stages;
            let slice = self.guard.time_slice(
                &mut self.pool,
                (&cases[case_index], index),
                range,
                with_stages,
            )?;
            set.append(slice.samples);
            replicate.disturbance = replicate.disturbance.take().or(slice.disturbance);
        }
        Ok(())
    }
}

/// The division of some cases' iterations into time slices.
struct Schedule {
    frame_counts: Vec<u32>,
    iteration_counts: Vec<u32>,
    slices_per_iteration: u32,
}

impl Schedule {
    /// The case's index and the frames of each of `slices`, which are counted on from one iteration to the
    /// next. The order of the cases reverses from slice to slice and from iteration to iteration, starting
    /// by the parity of `phase`. A single case takes all its slices at once.
    fn list_slices(&self, slices: Range<u32>, phase: usize) -> Vec<(usize, FrameRange)> {
        let get_range = |case: usize, slices: Range<u32>| {
            let frame_count = u64::from(self.frame_counts[case]);
            let get_position = |slice: u32| {
                let position =
                    u64::from(slice) * frame_count / u64::from(self.slices_per_iteration);
                position.min(u64::from(self.iteration_counts[case]) * frame_count) as u32
            };
            let (start, end) = (get_position(slices.start), get_position(slices.end));
            (end > start).then_some((case, FrameRange { start, count: end - start }))
        };
        let case_count = self.frame_counts.len();
        if case_count == 1 {
            return Vec::from_iter(get_range(0, slices));
        }
        let list_cases = |slice: u32| {
            let parity = (slice / self.slices_per_iteration + slice % self.slices_per_iteration)
                as usize
                + phase;
            let order = (0..case_count)
                .map(move |i| if parity.is_multiple_of(2) { i } else { case_count - 1 - i });
            order.filter_map(move |case| get_range(case, slice..slice + 1))
        };
        slices.flat_map(list_cases).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_slices(
        frame_counts: &[u32],
        iteration_counts: &[u32],
        slices: Range<u32>,
    ) -> Vec<(usize, u32, u32)> {
        let schedule = Schedule {
            frame_counts: frame_counts.into(),
            iteration_counts: iteration_counts.into(),
            slices_per_iteration: 2,
        };
        schedule
            .list_slices(slices, 0)
            .into_iter()
            .map(|(case, range)| (case, range.start, range.count))
            .collect()
    }

    #[test]
    fn each_side_starts_each_slice_equally_often() {
        let expected = [
            (0, 0, 3),
            (1, 0, 3),
            (1, 3, 4),
            (0, 3, 4),
            (1, 7, 3),
            (0, 7, 3),
            (0, 10, 4),
            (1, 10, 4),
        ];
        assert_eq!(list_slices(&[7, 7], &[2, 2], 0..4), expected);
    }

    #[test]
    fn a_single_case_takes_its_slices_at_once() {
        assert_eq!(list_slices(&[7], &[2], 1..4), [(0, 3, 11)]);
    }

    #[test]
    fn cases_may_differ_in_their_frames_and_iterations() {
        let expected = [(1, 0, 2), (1, 2, 2), (0, 0, 1), (0, 1, 1)];
        assert_eq!(list_slices(&[1, 4, 9], &[2, 1, 0], 0..4), expected);
    }
}
