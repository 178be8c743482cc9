//! The validation iteration: every frame's counters and hash, and the images and self-check of some frames.

use super::pipeline_statistics::PipelineStatistics;
use super::session::Session;
use super::validation_plan::ValidationPlan;
use crate::error::{Error, Result};
use crate::gpu::picture::{Digest, Hasher, Snapshot};
use crate::scene::Camera;
use crate::schema::{Reading, Thumbnail};
use image::RgbaImage;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// The number of an iteration's self-check failures whose images are kept.
const MAX_MISMATCH_IMAGE_COUNT: usize = 3;

/// The results of a validation iteration.
#[derive(Clone, Debug, Default)]
pub struct ValidationIteration {
    /// For each frame.
    pub hashes: Vec<String>,
    pub thumbnails: Vec<Thumbnail>,
    /// For each counter, its value in each frame.
    pub counters: BTreeMap<String, Vec<u64>>,
    /// The number of frames that are of one colour.
    pub blank_frame_count: u32,
    pub images: BTreeMap<u32, RgbaImage>,
    /// The frames that were drawn again; empty if the workload has no reference path.
    pub self_checked: Vec<u32>,
    pub mismatches: Vec<Mismatch>,
    /// For each frame of [`ValidationPlan::object_counts`], the drawn triangles by object index.
    pub drawn_triangles: Vec<Vec<u64>>,
    /// The adapter's pipeline statistics, if it has any.
    pub statistics: Vec<Reading>,
}

/// A frame that failed the self-check.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub frame: u32,
    pub message: String,
    /// The frame and its reference, for the first few mismatches.
    pub images: Option<[RgbaImage; 2]>,
}

impl Session {
    /// Draws one iteration from the reset state, and reads back what `plan` specifies.
    pub fn validate_frames(
        &mut self,
        cameras: &[Camera],
        plan: &ValidationPlan,
    ) -> Result<ValidationIteration> {
        self.next_frame = None;
        let mut hasher = Hasher::new(&self.gpu, self.workload.image().format());
        let snapshot = Snapshot::new(&self.gpu, self.workload.image());
        self.retry_until_buffers_fit(|session| {
            let statistics = PipelineStatistics::new(&session.gpu);
            let (hasher, snapshot, result) = (&mut hasher, &snapshot, Default::default());
            Validator { session, hasher, snapshot, statistics, result }.run_plan(cameras, plan)
        })
    }
}

struct Validator<'a> {
    session: &'a mut Session,
    hasher: &'a mut Hasher,
    snapshot: &'a Snapshot,
    statistics: PipelineStatistics,
    result: ValidationIteration,
}

impl Validator<'_> {
    fn run_plan(
        mut self,
        cameras: &[Camera],
        plan: &ValidationPlan,
    ) -> Result<ValidationIteration> {
        let [images, self_check, object_counts] =
            [&plan.images, &plan.self_check, &plan.object_counts]
                .map(|frames| BTreeSet::from_iter(frames.iter().copied()));
        self.session.recorder.reset_queries(self.statistics.get_query_mode());
        self.session.workload.reset();
        while self.result.hashes.len() < cameras.len() {
            let last = self.draw_submission(cameras, |frame| {
                [&images, &self_check, &object_counts].iter().any(|frames| frames.contains(&frame))
            })?;
            let Session { gpu, workload, .. } = &*self.session;
            if images.contains(&last) {
                self.result.images.insert(last, self.snapshot.read_image(gpu)?);
            }
            if object_counts.contains(&last) {
                self.result.drawn_triangles.push(workload.read_drawn_triangles(gpu)?);
            }
            if self_check.contains(&last) {
                self.compare_with_reference(last, cameras[last as usize])?;
            }
        }
        self.result.statistics = self.statistics.get_means(cameras.len());
        Ok(self.result)
    }

    /// Draws one submission's frames, ending early at a frame that `needs_snapshot`. Returns the last frame's index.
    fn draw_submission(
        &mut self,
        cameras: &[Camera],
        needs_snapshot: impl Fn(u32) -> bool,
    ) -> Result<u32> {
        let Session { gpu, workload, recorder, .. } = &mut *self.session;
        let (started, first) = (Instant::now(), self.result.hashes.len());
        let counter_bytes = workload.counter_buffer().map_or(0, wgpu::Buffer::size);
        let stride = Digest::BYTES + counter_bytes;
        let capacity = recorder.count_frames_in(Duration::MAX).min(cameras.len() - first);
        let rows = gpu.readback_buffer(stride * capacity as u64);
        let mut drawn_count = 0;
        for (index, &camera) in (first as u32..).zip(&cameras[first..first + capacity]) {
            let mut frame = recorder.begin_frame(index, camera, true);
            workload.draw(&mut frame);
            let (encoder, offset) = (frame.encoder(), stride * drawn_count as u64);
            let digest = self.hasher.hash(gpu, encoder, workload.image());
            encoder.copy_buffer_to_buffer(digest, 0, &rows, offset, Digest::BYTES);
            if let Some(counts) = workload.counter_buffer() {
                encoder.copy_buffer_to_buffer(
                    counts,
                    0,
                    &rows,
                    offset + Digest::BYTES,
                    counter_bytes,
                );
            }
            drawn_count += 1;
            if needs_snapshot(index) {
                self.snapshot.take(encoder, workload.image());
            }
            drop(frame);
            if needs_snapshot(index) || recorder.is_full() {
                break;
            }
        }
        self.statistics.add_values(&recorder.submit_frames().wait_for_results(gpu)?);
        let words: Vec<u32> = gpu.mapped(&rows, None, bytemuck::pod_collect_to_vec)?;
        recorder.update_frame_duration(drawn_count, started.elapsed());
        words
            .chunks(stride as usize / 4)
            .take(drawn_count)
            .try_for_each(|row| self.add_frame(row))?;
        Ok((first + drawn_count - 1) as u32)
    }

    /// Adds a frame, from the words of its digest and counter buffer.
    fn add_frame(&mut self, row: &[u32]) -> Result<()> {
        let (digest, words) = row.split_at(Digest::BYTES as usize / 4);
        let digest: &Digest = bytemuck::from_bytes(bytemuck::cast_slice(digest));
        self.result.hashes.push(digest.hash());
        let image = self.session.workload.image();
        self.result.thumbnails.push(digest.thumbnail([image.width(), image.height()]));
        self.result.blank_frame_count += u32::from(digest.is_flat());
        let (declared, counts) = (self.session.counters, self.session.workload.count(words));
        if counts.len() != declared.len() {
            let (expected, actual) = (declared.len(), counts.len());
            let cause = format!("the workload declares {expected} counters, but gives {actual}");
            return Err(Error::Failed(cause));
        }
        for (metric, count) in declared.iter().zip(counts) {
            self.result.counters.entry(metric.name.to_string()).or_default().push(count);
        }
        Ok(())
    }

    /// Draws the reference for the frame in the snapshot, and compares the two.
    fn compare_with_reference(&mut self, index: u32, camera: Camera) -> Result<()> {
        let Session { gpu, workload, recorder, .. } = &mut *self.session;
        let mut frame = recorder.begin_frame(index, camera, false);
        let has_reference = workload.draw_reference(&mut frame);
        let digest =
            has_reference.then(|| self.hasher.hash(gpu, frame.encoder(), workload.image()));
        drop(frame);
        let submission = recorder.submit_frames();
        let Some(digest) = digest else { return submission.wait_for_results(gpu).map(drop) };
        let digest: Digest = bytemuck::pod_read_unaligned(&gpu.read(digest, 0..Digest::BYTES)?);
        self.result.self_checked.push(index);
        if digest.hash() == self.result.hashes[index as usize] {
            return Ok(());
        }
        let drawn = self.snapshot.read_image(gpu)?;
        self.snapshot.take(recorder.begin_frame(index, camera, false).encoder(), workload.image());
        recorder.submit_frames();
        let reference = self.snapshot.read_image(gpu)?;
        let pairs = drawn.enumerate_pixels().zip(reference.pixels());
        let differing: Vec<_> =
            pairs.filter(|((.., a), b)| a != b).map(|((x, y, _), _)| [x, y]).collect();
        let count = differing.len();
        let mut message = format!("frame {index} differs from its reference in {count} pixels");
        // The middle pixel is likelier than the first to lie inside the missing geometry.
        if let Some(&[x, y]) = differing.get(count / 2) {
            message += &format!(", such as ({x}, {y})");
            message.extend(workload.explain(gpu, [x, y])?.map(|cause| format!(": {cause}")));
        }
        let keeps_images = self.result.mismatches.len() < MAX_MISMATCH_IMAGE_COUNT;
        let images = keeps_images.then_some([drawn, reference]);
        self.result.mismatches.push(Mismatch { frame: index, message, images });
        Ok(())
    }
}
