//! One workload, built for one scene, in this process.

use super::descriptor::ErasedWorkload;
use super::descriptor::WorkloadDescriptor;
use super::recorder::Recorder;
use super::workload::{Description, Setup};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Shaders, checks_in_force, picture};
use crate::scene::Scene;
use crate::schema::{Case, Clock, Metric};
use crate::settings::common::{CLOCK, SIZE};
use crate::settings::{Settings, Size};

/// The maximum number of consecutive buffer reallocations before an iteration fails.
const MAX_REALLOCATION_COUNT: u32 = 32;

/// A built workload, ready to be validated, timed or rendered along any cameras.
pub struct Session {
    pub(super) gpu: Gpu,
    pub(crate) workload: Box<dyn ErasedWorkload>,
    pub(super) counters: &'static [Metric],
    pub(super) recorder: Recorder,
    pub(super) clock: Clock,
    /// The frame that follows from the workload's state, if a timed range left it.
    pub(super) next_frame: Option<u32>,
    checks: bool,
}

impl Session {
    /// Builds the workload at the `size` that `settings` give.
    pub fn new(
        descriptor: &WorkloadDescriptor,
        gpu: &Gpu,
        scene: &Scene,
        settings: &Settings,
        shaders: &Shaders,
    ) -> Result<Self> {
        let size: Size = settings.get(&SIZE);
        let max_side = gpu.device.limits().max_texture_dimension_2d;
        if size.width.max(size.height) > max_side {
            let cause = format!(
                "`size` is {size}, but this adapter's images have at most {max_side} pixels a side"
            );
            return Err(Error::Unsupported(cause));
        }
        if let Some(metric) =
            descriptor.counters.iter().find(|metric| Case::has_field(&metric.name))
        {
            let name = &metric.name;
            return Err(Error::Failed(format!(
                "a counter cannot be named `{name}`, as every case has that field"
            )));
        }
        let _spacers = allocate_spacers(gpu);
        let built = (descriptor.build)(&Setup { gpu, scene, size, settings, shaders });
        let fault = gpu.fault();
        let workload = built?;
        fault?;
        picture::validate(workload.image(), size)?;
        // Uploads hold their staging memory until they have run.
        gpu.wait(gpu.queue.submit([]))?;
        let has_timer = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let uses_timestamps = has_timer && settings.get::<String>(&CLOCK) != "wall";
        Ok(Self {
            gpu: gpu.clone(),
            workload,
            counters: descriptor.counters,
            recorder: Recorder::new(gpu),
            clock: if uses_timestamps { Clock::Gpu } else { Clock::Wall },
            next_frame: None,
            checks: checks_in_force(settings, shaders),
        })
    }

    /// What the workload says of itself, and what the harness chose for it.
    pub fn describe(&self) -> Description {
        let mut description = self.workload.describe();
        description.chosen.push(("shaders.checks", self.checks.to_string()));
        description
    }

    /// Repeats `draw` until none of the workload's buffers overflows.
    pub(super) fn retry_until_buffers_fit<T>(
        &mut self,
        mut draw: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MAX_REALLOCATION_COUNT {
            let result = draw(self)?;
            let grew = self.workload.grow(&self.gpu)?;
            self.gpu.fault()?;
            if !grew {
                return Ok(result);
            }
            self.next_frame = None;
        }
        Err(Error::Failed(format!(
            "the workload's buffers still overflow after growing {MAX_REALLOCATION_COUNT} times"
        )))
    }
}

/// Buffers of random sizes, from 256 bytes to 8 MiB, which move those that are made next. Without
/// them a process would give each build the addresses of the previous one, and so the same bias.
fn allocate_spacers(gpu: &Gpu) -> Vec<wgpu::Buffer> {
    let spacer = |scale: u64| {
        gpu.buffer("spacer", fastrand::u64(1..=8) * scale, wgpu::BufferUsages::STORAGE)
    };
    [8, 11, 14, 17, 20]
        .into_iter()
        .filter(|_| !gpu.is_software())
        .map(|bits| spacer(1 << bits))
        .collect()
}
