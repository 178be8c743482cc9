//! One frame or debugging view, as an image.

use super::recorder::QueryMode;
use super::session::Session;
use crate::error::{Error, Result};
use crate::gpu::picture::Snapshot;
use crate::scene::Camera;
use image::RgbaImage;
use meshgate_sdk::protocol::ViewRequest;
use std::time::Instant;

impl Session {
    /// Draws the path up to the requested frame, so that it has the history that it has in an iteration.
    pub fn render_view(&mut self, cameras: &[Camera], request: &ViewRequest) -> Result<RgbaImage> {
        let ViewRequest { frame_index, view, frozen_frame } = request;
        let last = frozen_frame.unwrap_or(*frame_index);
        let (highest, count) = (last.max(*frame_index), cameras.len());
        if highest as usize >= count {
            let cause =
                format!("there is no frame {highest}; the path has {count}, counted from 0");
            return Err(Error::Input(cause));
        }
        self.next_frame = None;
        let snapshot = Snapshot::new(&self.gpu, self.workload.image());
        self.retry_until_buffers_fit(|session| {
            session.draw_history(&cameras[..last as usize])?;
            session.run_in_debugger_capture(|Self { workload, recorder, gpu, .. }| {
                workload.draw(&mut recorder.begin_frame(last, cameras[last as usize], false));
                let mut frame =
                    recorder.begin_frame(*frame_index, cameras[*frame_index as usize], false);
                if view != ViewRequest::SHADED || frozen_frame.is_some() {
                    workload.draw_view(&mut frame, view)?;
                }
                snapshot.take(frame.encoder(), workload.image());
                drop(frame);
                recorder.submit_frames().wait_for_results(gpu).map(drop)
            })
        })?;
        snapshot.read_image(&self.gpu)
    }

    fn draw_history(&mut self, cameras: &[Camera]) -> Result<()> {
        self.recorder.reset_queries(QueryMode::None);
        self.workload.reset();
        let started = Instant::now();
        for (index, &camera) in cameras.iter().enumerate() {
            self.workload.draw(&mut self.recorder.begin_frame(index as u32, camera, false));
            if self.recorder.is_full() || index + 1 == cameras.len() {
                self.recorder.submit_frames().wait_for_results(&self.gpu)?;
                self.recorder.update_frame_duration(index + 1, started.elapsed());
            }
        }
        Ok(())
    }

    /// Runs `work` as one capture of a graphics debugger, if one is attached.
    fn run_in_debugger_capture(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: captures never nest, since only this function starts one, and the device is idle.
        unsafe { self.gpu.device.start_graphics_debugger_capture() };
        let result = work(self);
        // SAFETY: it ends the capture that was started above.
        unsafe { self.gpu.device.stop_graphics_debugger_capture() };
        result
    }
}
