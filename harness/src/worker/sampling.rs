//! Timed frames. They read back timestamps and nothing else.

use super::frame::Span;
use super::processor_time::ProcessorClock;
use super::recorder::{QueryMode, Submission};
use super::session::Session;
use super::timestamps::{TickRange, Timer};
use crate::error::Result;
use crate::scene::Camera;
use crate::schema::{Clock, get_median};
use meshgate_sdk::{FrameRange, FrameSample, SampleSet};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Untimed work before a range on a GPU, which refills the caches that other workers evicted.
const LEAD_IN_DURATION: Duration = Duration::from_millis(1);
const WARM_UP_ROUND_MS: f64 = 8.0;
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(2);

/// A timed frame whose results are not back yet.
struct PendingFrame {
    iteration: u32,
    frame_index: u32,
    spans: Vec<Span>,
    cpu_duration: Duration,
}

/// A submission that holds timed frames.
struct PendingSubmission {
    submission: Submission,
    frames: Vec<PendingFrame>,
    submit_time: Instant,
    processor_clock: Option<ProcessorClock>,
}

impl Session {
    /// Times `range`, and each stage too if `with_stages`.
    pub fn time_frames(
        &mut self,
        cameras: &[Camera],
        range: FrameRange,
        with_stages: bool,
    ) -> Result<SampleSet> {
        let (started, frame_count) = (Instant::now(), cameras.len() as u32);
        let samples = self.retry_until_buffers_fit(|session| {
            session.recorder.reset_queries(match session.clock {
                Clock::Wall => QueryMode::None,
                Clock::Gpu if with_stages => QueryMode::StageTimestamps,
                Clock::Gpu => QueryMode::FrameTimestamps,
            });
            session.draw_lead_in(cameras, range.start % frame_count)?;
            let samples = session.sample_range(cameras, range, with_stages)?;
            session.recorder.reset_queries(QueryMode::None);
            session.next_frame = Some(range.start.saturating_add(range.count) % frame_count);
            Ok(samples)
        })?;
        Ok(SampleSet { wall_seconds: started.elapsed().as_secs_f64(), ..samples })
    }

    /// Draws the first frames of a build, which pay for compilation, and tests the timer. Returns a
    /// frame's milliseconds.
    pub(super) fn draw_first_frames(&mut self, cameras: &[Camera]) -> Result<f64> {
        let time_range = |session: &mut Self, start, count| {
            session.time_frames(cameras, FrameRange { start, count }, false)
        };
        let mut set = time_range(self, 0, 1)?;
        set.append(time_range(self, 1, 1)?);
        if set.samples.is_empty() {
            set = time_range(self, 2, 6)?;
        }
        if set.samples.is_empty() {
            self.clock = Clock::Wall;
            set = time_range(self, 0, 1)?;
        }
        Ok(set.samples.last().map_or(0.0, |sample| sample.gpu_ms))
    }

    /// Draws for at least `min_duration`, and on a GPU until frame times are stable. Returns a
    /// frame's milliseconds.
    pub fn warm_up(&mut self, cameras: &[Camera], min_duration: Duration) -> Result<f64> {
        let started = Instant::now();
        let mut round_ms = vec![self.draw_first_frames(cameras)?];
        if self.gpu.is_software() {
            return Ok(round_ms[0]);
        }
        let count = (WARM_UP_ROUND_MS / round_ms[0]).clamp(2.0, 64.0) as u32;
        while started.elapsed() < min_duration
            || !is_stable(&round_ms) && started.elapsed() < WARM_UP_TIMEOUT
        {
            let round = self.time_frames(cameras, FrameRange { start: 0, count }, false)?;
            round_ms.push(get_median(&round.get_frame_times()));
        }
        Ok(round_ms[round_ms.len() - 1])
    }

    /// Gives the workload the history that frame `start` has in an iteration.
    fn draw_lead_in(&mut self, cameras: &[Camera], start: u32) -> Result<()> {
        let is_software = self.gpu.is_software();
        let has_history = self.next_frame.take() == Some(start) || start == 0;
        if has_history && is_software {
            return Ok(());
        }
        self.workload.reset();
        let count =
            if is_software { 2 } else { self.recorder.count_frames_in(LEAD_IN_DURATION).max(2) }
                as u32;
        let indices = if start == 0 {
            0..count.min(cameras.len() as u32)
        } else {
            start.saturating_sub(count)..start
        };
        for index in indices {
            self.workload.draw(&mut self.recorder.begin_frame(
                index,
                cameras[index as usize],
                false,
            ));
        }
        // Only timestamps can separate these frames from those that follow.
        if is_software || self.clock == Clock::Wall {
            self.recorder.submit_frames().wait_for_results(&self.gpu)?;
        }
        Ok(())
    }

    fn sample_range(
        &mut self,
        cameras: &[Camera],
        range: FrameRange,
        with_stages: bool,
    ) -> Result<SampleSet> {
        // A GPU gets its next frames before it finishes these. On a software adapter, recording
        // meanwhile would take cores from the timed frames. The wall clock times one frame at a time.
        let is_wall_clock = self.clock == Clock::Wall;
        let max_pending_count = if self.gpu.is_software() || is_wall_clock { 0 } else { 2 };
        let mut positions = range.get_frames(cameras.len() as u32).peekable();
        let (mut pending, started) = (VecDeque::new(), Instant::now());
        let mut set = SampleSet { clock: self.clock, ..SampleSet::default() };
        while positions.peek().is_some() {
            let mut frames = Vec::new();
            while let Some((iteration, frame_index)) = positions
                .next_if(|_| frames.is_empty() || !is_wall_clock && !self.recorder.is_full())
            {
                frames.push(self.record_frame(cameras, iteration, frame_index));
            }
            pending.push_back(self.submit_timed_frames(frames));
            let kept_count = if positions.peek().is_some() { max_pending_count } else { 0 };
            for submission in pending.drain(..pending.len().saturating_sub(kept_count)) {
                self.collect_samples(submission, started, with_stages, &mut set)?;
            }
        }
        Ok(set)
    }

    fn record_frame(
        &mut self,
        cameras: &[Camera],
        iteration: u32,
        frame_index: u32,
    ) -> PendingFrame {
        if frame_index == 0 {
            self.workload.reset();
        }
        let mut frame = self.recorder.begin_frame(frame_index, cameras[frame_index as usize], true);
        let started = Instant::now();
        self.workload.draw(&mut frame);
        let spans = std::mem::take(&mut frame.spans);
        drop(frame);
        PendingFrame { iteration, frame_index, spans, cpu_duration: started.elapsed() }
    }

    fn submit_timed_frames(&mut self, mut frames: Vec<PendingFrame>) -> PendingSubmission {
        let (encoded, is_software) = (self.recorder.finish_frames(), self.gpu.is_software());
        // Lead-in frames come first in the submission.
        let submitted_count = encoded.encode_durations.len() as u32;
        for (frame, duration) in frames.iter_mut().rev().zip(encoded.encode_durations.iter().rev())
        {
            frame.cpu_duration += *duration;
        }
        let processor_clock = is_software.then(ProcessorClock::read).flatten();
        let submit_time = Instant::now();
        let submission = encoded.submit(&self.gpu);
        // A software adapter may draw inside the call, which is not the host's work.
        if !is_software {
            let share = submit_time.elapsed() / submitted_count;
            frames.iter_mut().for_each(|frame| frame.cpu_duration += share);
        }
        PendingSubmission { submission, frames, submit_time, processor_clock }
    }

    /// Waits for a submission, and adds its frames to `set`. Sampling began at `started`.
    fn collect_samples(
        &mut self,
        PendingSubmission { submission, frames, submit_time, processor_clock }: PendingSubmission,
        started: Instant,
        with_stages: bool,
        set: &mut SampleSet,
    ) -> Result<()> {
        let mut timestamps = submission.wait_for_results(&self.gpu)?.into_iter();
        let wall_ms = submit_time.elapsed().as_nanos() as f64 / 1e6;
        let processor_ms = processor_clock.and_then(ProcessorClock::get_elapsed_ms);
        let tick_ns = f64::from(self.gpu.queue.get_timestamp_period());
        let timer = Timer { tick_ns, max_frame_ms: started.elapsed().as_secs_f64() * 1100.0 };
        let first_index = set.samples.len();
        for PendingFrame { iteration, frame_index, spans, cpu_duration } in &frames {
            let ticks = pair_timestamps(spans, &mut timestamps, self.gpu.is_software());
            let gpu_ms =
                if self.clock == Clock::Wall { Some(wall_ms) } else { timer.get_frame_ms(&ticks) };
            let Some(gpu_ms) = gpu_ms else {
                set.discarded_count += 1;
                continue;
            };
            let mut stage_ticks = Vec::new();
            for (span, [start, end]) in spans.iter().zip(ticks) {
                if with_stages && self.clock == Clock::Gpu {
                    let index = set.intern_stage(span.stage);
                    stage_ticks.resize(stage_ticks.len().max(index + 1), 0);
                    stage_ticks[index] += end - start;
                }
            }
            set.samples.push(FrameSample {
                frame_index: *frame_index,
                iteration: *iteration,
                gpu_ms,
                cpu_ms: Some(cpu_duration.as_nanos().max(1) as f64 / 1e6),
                processor_ms: None,
                stages: stage_ticks.into_iter().map(|ticks| timer.convert_ticks(ticks)).collect(),
            });
        }
        let added = &mut set.samples[first_index..];
        if !added.is_empty() {
            let total_ms: f64 = added.iter().map(|sample| sample.gpu_ms).sum();
            self.recorder
                .update_frame_duration(added.len(), Duration::from_secs_f64(total_ms / 1e3));
            let processor_ms = processor_ms.filter(|_| added.len() == frames.len());
            for sample in added {
                let to_share = |ms: f64| (ms * sample.gpu_ms / total_ms * 1e6).round() / 1e6;
                sample.processor_ms = processor_ms.map(to_share);
            }
        }
        Ok(())
    }
}

/// Takes the start and the end of each of `spans` from `timestamps`.
fn pair_timestamps(
    spans: &[Span],
    timestamps: &mut impl Iterator<Item = u64>,
    is_software: bool,
) -> Vec<TickRange> {
    let mut end = 0;
    let read_span = |span: &Span| {
        let start = if span.is_continuation { end } else { timestamps.next().unwrap_or(0) };
        end = timestamps.next().unwrap_or(0);
        // llvmpipe writes timestamps from several threads, so a short pass may seem to end before it starts.
        if end != 0 && is_software {
            end = end.max(start);
        }
        [start, end]
    };
    spans.iter().map(read_span).collect()
}

/// Whether the last three of `round_ms` agree within 2%.
fn is_stable(round_ms: &[f64]) -> bool {
    let agree = |last: &[f64; 3]| last.iter().all(|a| last.iter().all(|b| *a <= b * 1.02));
    round_ms.last_chunk().is_some_and(agree)
}

#[cfg(test)]
mod tests {
    use super::is_stable;

    #[test]
    fn warm_up_continues_while_the_clock_rises() {
        assert!(!is_stable(&[1.0, 1.0]) && !is_stable(&[4.9, 2.0, 1.1, 1.0]));
        assert!(is_stable(&[4.9, 1.01, 1.0, 1.005]));
    }
}
