//! Gathers frames into submissions. A submission holds whole frames, so no frame waits for the CPU.

use super::frame::{Frame, Granularity};
use crate::error::Result;
use crate::gpu::{Gpu, Queries};
use crate::scene::Camera;
use rayon::prelude::*;
use std::time::{Duration, Instant};
use wgpu::util::StagingBelt;

/// wgpu does most of its work when an encoder is finished, so small encoders spread it over the cores.
const FRAMES_PER_ENCODER: usize = 4;
const MAX_FRAMES_PER_SUBMISSION: usize = 96;
const STAGING_CHUNK_BYTES: u64 = 1 << 16;

/// The queries that frames write.
#[derive(Clone, Copy, Debug)]
pub(super) enum QueryMode {
    None,
    FrameTimestamps,
    StageTimestamps,
    Statistics(wgpu::PipelineStatisticsTypes),
}

/// Records frames and submits them.
pub(super) struct Recorder {
    gpu: Gpu,
    staging: StagingBelt,
    encoders: Vec<wgpu::CommandEncoder>,
    frame_count: usize,
    queries: Option<Queries>,
    granularity: Granularity,
    /// The latest estimate of a frame's duration.
    frame_duration: Option<Duration>,
}

/// Finished command buffers that have not been submitted.
pub(super) struct EncodedFrames {
    commands: Vec<wgpu::CommandBuffer>,
    results: Option<wgpu::Buffer>,
    /// For each frame, its share of the time that finishing its encoder took.
    pub encode_durations: Vec<Duration>,
}

/// Commands that the GPU may still be executing.
pub(super) struct Submission {
    index: Option<wgpu::SubmissionIndex>,
    results: Option<wgpu::Buffer>,
}

impl Recorder {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            staging: StagingBelt::new(gpu.device.clone(), STAGING_CHUNK_BYTES),
            encoders: Vec::new(),
            frame_count: 0,
            queries: None,
            granularity: Granularity::Pass,
            frame_duration: None,
        }
    }

    /// Drops whatever a failure left unsubmitted, and sets the queries of the frames that follow.
    pub fn reset_queries(&mut self, mode: QueryMode) {
        self.encoders.clear();
        self.frame_count = 0;
        let inside_passes = wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES;
        self.granularity = match mode {
            QueryMode::StageTimestamps if self.gpu.device.features().contains(inside_passes) => {
                Granularity::StageInsidePass
            }
            QueryMode::StageTimestamps => Granularity::PassPerStage,
            _ => Granularity::Pass,
        };
        let query_type = match mode {
            QueryMode::None => None,
            QueryMode::Statistics(types) => Some(wgpu::QueryType::PipelineStatistics(types)),
            _ => Some(wgpu::QueryType::Timestamp),
        };
        self.queries = query_type.map(|query_type| Queries::new(&self.gpu, query_type));
    }

    /// Notes that `frame_count` frames took `duration`, so that submissions stay short on a slow adapter.
    pub fn update_frame_duration(&mut self, frame_count: usize, duration: Duration) {
        self.frame_duration = Some(duration / frame_count.max(1) as u32);
    }

    /// The number of frames that take about `duration`: at least one, and at most a submission's.
    pub fn count_frames_in(&self, duration: Duration) -> usize {
        let count = self.frame_duration.map_or(1.0, |frame| duration.div_duration_f64(frame));
        (count as usize).clamp(1, MAX_FRAMES_PER_SUBMISSION)
    }

    /// Whether the recorded frames should be submitted now.
    pub fn is_full(&self) -> bool {
        let duration = Duration::from_millis(if self.gpu.is_software() { 200 } else { 20 });
        self.frame_count >= self.count_frames_in(duration)
            || self.queries.as_ref().is_some_and(Queries::nearly_full)
    }

    /// Starts a frame. If `is_queried`, each of its passes adds values to the submission's results.
    pub fn begin_frame(&mut self, index: u32, camera: Camera, is_queried: bool) -> Frame<'_> {
        if self.frame_count.is_multiple_of(FRAMES_PER_ENCODER) {
            self.encoders.push(self.gpu.device.create_command_encoder(&Default::default()));
        }
        self.frame_count += 1;
        Frame {
            index,
            camera,
            encoder: self.encoders.last_mut().expect("the first frame adds an encoder"),
            staging: &mut self.staging,
            queries: self.queries.as_mut().filter(|_| is_queried),
            granularity: self.granularity,
            open_pass: None,
            spans: Vec::new(),
        }
    }

    /// Turns the recorded frames into command buffers.
    pub fn finish_frames(&mut self) -> EncodedFrames {
        let frame_count = std::mem::take(&mut self.frame_count);
        let mut last = self.gpu.device.create_command_encoder(&Default::default());
        let results =
            self.queries.as_mut().and_then(|queries| queries.resolve(&self.gpu, &mut last));
        self.staging.finish_and_recall_on_submit(&last);
        self.encoders.push(last);
        let finish_encoder = |encoder: wgpu::CommandEncoder| {
            let started = Instant::now();
            (encoder.finish(), started.elapsed())
        };
        let (commands, durations): (Vec<_>, Vec<Duration>) =
            self.encoders.par_drain(..).map(finish_encoder).unzip();
        let get_share = |frame: usize| {
            let encoder = frame / FRAMES_PER_ENCODER;
            let sharer_count = FRAMES_PER_ENCODER.min(frame_count - encoder * FRAMES_PER_ENCODER);
            durations[encoder] / sharer_count as u32
        };
        EncodedFrames {
            commands,
            results,
            encode_durations: (0..frame_count).map(get_share).collect(),
        }
    }

    pub fn submit_frames(&mut self) -> Submission {
        self.finish_frames().submit(&self.gpu)
    }
}

impl EncodedFrames {
    pub fn submit(self, gpu: &Gpu) -> Submission {
        Submission { index: gpu.queue.submit(self.commands), results: self.results }
    }
}

impl Submission {
    /// Waits for the GPU, and returns the values of the submission's queries.
    pub fn wait_for_results(self, gpu: &Gpu) -> Result<Vec<u64>> {
        match &self.results {
            Some(buffer) => gpu.mapped(buffer, self.index, bytemuck::pod_collect_to_vec),
            None => gpu.wait(self.index).map(|()| Vec::new()),
        }
    }
}
