//! The object into which a workload records one frame.

use crate::gpu::Queries;
use crate::scene::Camera;
use wgpu::util::StagingBelt;

/// One frame's commands. Frame time runs from the start of its first pass to the end of its last.
pub struct Frame<'a> {
    /// The frame's index on the path, from 0.
    pub index: u32,
    /// Its point of view.
    pub camera: Camera,
    pub(super) encoder: &'a mut wgpu::CommandEncoder,
    pub(super) staging: &'a mut StagingBelt,
    pub(super) queries: Option<&'a mut Queries>,
    pub(super) granularity: Granularity,
    /// The compute pass in which the next compute stage may continue.
    pub(super) open_pass: Option<wgpu::ComputePass<'a>>,
    pub(super) spans: Vec<Span>,
}

/// Where a frame's timestamps are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Granularity {
    /// At the ends of each pass. Consecutive compute stages share one pass.
    Pass,
    /// After each stage, inside a pass that consecutive compute stages share.
    StageInsidePass,
    /// At the ends of each pass, with a pass for each stage.
    PassPerStage,
}

/// One timed interval of a frame.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub stage: &'static str,
    /// Whether it starts at the previous span's end, and so has only an end timestamp.
    pub is_continuation: bool,
}

type QuerySlot<'a> = Option<(&'a wgpu::QuerySet, u32)>;

fn reserve_timestamps<'a>(queries: &'a mut Option<&mut Queries>, count: u32) -> QuerySlot<'a> {
    queries
        .as_mut()
        .filter(|queries| queries.are_timestamps())
        .map(|queries| queries.reserve(count))
}

fn reserve_statistics<'a>(queries: &'a mut Option<&mut Queries>) -> QuerySlot<'a> {
    queries.as_mut().filter(|queries| !queries.are_timestamps()).map(|queries| queries.reserve(1))
}

/// wgpu's two kinds of pass have these methods, but share no trait.
macro_rules! record_with_statistics {
    ($pass:expr, $queries:expr, $record:expr) => {{
        let (pass, slot) = ($pass, reserve_statistics($queries));
        if let Some((set, index)) = slot {
            pass.begin_pipeline_statistics_query(set, index);
        }
        $record(pass);
        if slot.is_some() {
            pass.end_pipeline_statistics_query();
        }
    }};
}

impl Frame<'_> {
    /// Records compute work, timed as `stage`. Stages with one name add up.
    ///
    /// Where timestamps allow it, consecutive stages share one pass: opening another can cost the
    /// GPU more than a small stage does.
    pub fn compute_pass(
        &mut self,
        stage: &'static str,
        record: impl FnOnce(&mut wgpu::ComputePass<'_>),
    ) {
        let is_continuation = self.open_pass.is_some();
        let stamps_inside = self.granularity == Granularity::StageInsidePass;
        if !is_continuation || stamps_inside {
            self.spans.push(Span { stage, is_continuation });
        }
        let pass = self.open_pass.get_or_insert_with(|| {
            let slot = reserve_timestamps(&mut self.queries, if stamps_inside { 1 } else { 2 });
            let timestamp_writes =
                slot.map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(first),
                    end_of_pass_write_index: (!stamps_inside).then_some(first + 1),
                });
            let descriptor = wgpu::ComputePassDescriptor { label: Some(stage), timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.push_debug_group(stage);
        record_with_statistics!(&mut *pass, &mut self.queries, record);
        pass.pop_debug_group();
        if stamps_inside && let Some((set, index)) = reserve_timestamps(&mut self.queries, 1) {
            pass.write_timestamp(set, index);
        }
        if self.granularity == Granularity::PassPerStage {
            self.open_pass = None;
        }
    }

    /// Opens a render pass, timed as `stage`.
    pub fn render_pass(
        &mut self,
        stage: &'static str,
        descriptor: wgpu::RenderPassDescriptor<'_>,
        record: impl FnOnce(&mut wgpu::RenderPass<'_>),
    ) {
        self.open_pass = None;
        self.spans.push(Span { stage, is_continuation: false });
        let slot = reserve_timestamps(&mut self.queries, 2);
        let timestamp_writes = slot.map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        });
        let descriptor =
            wgpu::RenderPassDescriptor { label: Some(stage), timestamp_writes, ..descriptor };
        let mut pass = self.encoder.begin_render_pass(&descriptor);
        record_with_statistics!(&mut pass, &mut self.queries, record);
    }

    /// Writes `bytes`, a multiple of 4 in length, to the start of `buffer` before the passes opened after this call.
    ///
    /// Many frames are submitted together, so `Queue::write_buffer` would give all of them the last frame's data.
    pub fn write_buffer(&mut self, buffer: &wgpu::Buffer, bytes: &[u8]) {
        self.open_pass = None;
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            self.staging.write_buffer(self.encoder, buffer, 0, size).copy_from_slice(bytes);
        }
    }

    /// The encoder, for copies and clears between passes.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.open_pass = None;
        self.encoder
    }
}
