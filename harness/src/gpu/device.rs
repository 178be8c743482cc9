//! An open device.

use super::{Shaders, adapter, pipeline_cache::PipelineCache};
use crate::error::{Error, Result};
use crate::settings::{Settings, common::SHADER_CHECKS};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use wgpu::Features;

static WAITS_ENDED: AtomicU64 = AtomicU64::new(0);

/// A count that grows whenever this process sees GPU work end: its sign of life.
pub fn pulse() -> u64 {
    WAITS_ENDED.load(Ordering::Relaxed)
}

/// Whether shaders run with wgpu's bounds and loop checks, and indirect calls with its validation.
pub fn checks_in_force(settings: &Settings, shaders: &Shaders) -> bool {
    settings.optional(&SHADER_CHECKS).unwrap_or(shaders.edited())
}

/// The device features that a workload asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// An adapter without these is unsupported.
    pub required: Features,
    /// Enabled where the adapter has them.
    pub optional: Features,
}

/// A device with its queue, opened with the adapter's own limits.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// Creates resources.
    pub device: wgpu::Device,
    /// Takes uploads while a workload is set up.
    pub queue: wgpu::Queue,
    /// What the adapter says of itself.
    pub info: wgpu::AdapterInfo,
    /// Where the adapter falls short of WebGPU.
    pub downlevel: wgpu::DownlevelCapabilities,
    faults: Arc<Faults>,
    pipeline_cache: Option<Arc<PipelineCache>>,
}

/// wgpu's errors, which would otherwise be panics.
#[derive(Debug, Default)]
struct Faults {
    first: Mutex<Option<String>>,
    lost: OnceLock<String>,
}

impl Gpu {
    /// Opens the best adapter that `adapter` names. With `checks`, wgpu validates indirect calls.
    pub fn open(adapter: Option<&str>, needs: Needs, checks: bool) -> Result<Self> {
        let mut first_error = None;
        for candidate in adapter::candidates(adapter, checks)? {
            match Self::on(&candidate, needs, checks) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(adapter::no_adapter))
    }

    fn on(adapter: &wgpu::Adapter, needs: Needs, checks: bool) -> Result<Self> {
        let info = adapter.get_info();
        let named = adapter::device(&info);
        let missing = needs.required - adapter.features();
        if !missing.is_empty() {
            return Err(Error::Unsupported(format!("{named} lacks the features {missing}")));
        }
        let downlevel = adapter.get_downlevel_capabilities();
        if !downlevel.flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS) {
            return Err(Error::Unsupported(format!("{named} has no compute shaders")));
        }
        let own = Features::TIMESTAMP_QUERY
            | Features::TIMESTAMP_QUERY_INSIDE_PASSES
            | Features::PIPELINE_CACHE
            | Features::PIPELINE_STATISTICS_QUERY;
        let mut features = (needs.required | needs.optional | own) & adapter.features();
        // Lavapipe 22 crashes on a statistics query that follows a compute pipeline's immediates,
        // which wgpu's validation of indirect calls also uses.
        if adapter::is_lavapipe(&info) && (checks || features.contains(Features::IMMEDIATES)) {
            features.remove(Features::PIPELINE_STATISTICS_QUERY);
        }
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: adapter.limits(),
            // SAFETY: this only admits features that wgpu may still have bugs in; a workload gets
            // them by asking, and its failures stay within a worker process.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            // Several workers share one device, so none should reserve large blocks.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|e| Error::Failed(format!("{named} would not open: {e}")))?;
        let faults = Faults::watching(&device);
        let pipeline_cache = PipelineCache::open(&device, &info).map(Arc::new);
        Ok(Self { device, queue, info, downlevel, faults, pipeline_cache })
    }

    /// For a pipeline descriptor's `cache`.
    pub(crate) fn get_pipeline_cache(&self) -> Option<&wgpu::PipelineCache> {
        self.pipeline_cache.as_ref().map(|stored| &stored.cache)
    }

    /// Keeps the pipelines compiled so far for later processes.
    pub(crate) fn save_pipeline_cache(&self) {
        self.pipeline_cache.iter().for_each(|cache| cache.save());
    }

    /// Whether the adapter runs on the CPU.
    pub fn is_software(&self) -> bool {
        adapter::is_software(&self.info)
    }

    /// Fails if the device is lost, or wgpu has reported an error since the last call.
    pub fn fault(&self) -> Result<()> {
        let first = self.faults.first.lock().unwrap_or_else(PoisonError::into_inner).take();
        let fault = first.or_else(|| self.faults.lost.get().cloned());
        fault.map_or(Ok(()), |text| Err(Error::Failed(text)))
    }

    /// Waits for the queue, and returns `range` of a buffer that has `COPY_SRC` usage.
    pub fn read(&self, buffer: &wgpu::Buffer, range: std::ops::Range<u64>) -> Result<Vec<u8>> {
        let staging = self.readback_buffer(range.end - range.start);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, range.start, &staging, 0, staging.size());
        let submission = self.queue.submit([encoder.finish()]);
        self.mapped(&staging, submission, <[u8]>::to_vec)
    }

    /// A buffer for [`Gpu::mapped`].
    pub(crate) fn readback_buffer(&self, size: u64) -> wgpu::Buffer {
        self.buffer("readback", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)
    }

    /// Waits for the submission that last wrote a readback buffer, and shows `look` its bytes.
    pub(crate) fn mapped<T>(
        &self,
        buffer: &wgpu::Buffer,
        written_by: Option<wgpu::SubmissionIndex>,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait(written_by)?;
        let view = buffer.get_mapped_range(..);
        let seen = look(&view.map_err(|e| Error::Failed(format!("readback failed: {e}")))?);
        buffer.unmap();
        Ok(seen)
    }

    /// Waits for one submission, or for all.
    pub(crate) fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.fault()?;
        let polled = self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        self.fault()?;
        polled.map_err(|e| Error::Failed(format!("waiting for the device failed: {e}")))?;
        WAITS_ENDED.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

impl Faults {
    fn watching(device: &wgpu::Device) -> Arc<Self> {
        let faults = Arc::new(Self::default());
        let (on_error, on_loss) = (faults.clone(), faults.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            let text = match error {
                wgpu::Error::OutOfMemory { .. } => "the device is out of memory".into(),
                error => format!("wgpu reported: {}", error.to_string().trim()),
            };
            // Later errors are echoes of the first.
            on_error.first.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(text);
        }));
        device.set_device_lost_callback(move |reason, text| {
            on_loss
                .lost
                .get_or_init(|| format!("the device was lost ({reason:?}) {text}").trim().into());
        });
        faults
    }
}
