//! The raster stage: whichever rasterisers the path uses, into the visibility buffer.

use super::kernel::Kernel;
use super::{compute_raster::ComputeRaster, context::Context, hardware_raster::HardwareRaster};
use crate::error::Result;
use crate::meshlet::resources::uniform::Slot;
use crate::worker::Frame;

pub struct Raster {
    compute: Option<ComputeRaster>,
    hardware: Option<HardwareRaster>,
}

impl Raster {
    /// The stage that keeps each pixel's nearest triangle.
    pub fn new(context: &Context) -> Result<Self> {
        Self::with_visibility_file(
            context,
            if context.options.wide_atomics {
                "visibility_u64.wgsl"
            } else {
                "visibility_u32.wgsl"
            },
        )
    }

    /// A stage whose fragments go to the `write_visibility` of `visibility_file`.
    pub fn with_visibility_file(context: &Context, visibility_file: &str) -> Result<Self> {
        let (compute, hardware) = rayon::join(
            || {
                context
                    .options
                    .uses_compute()
                    .then(|| ComputeRaster::new(context, visibility_file))
                    .transpose()
            },
            || {
                context
                    .options
                    .uses_hardware()
                    .then(|| HardwareRaster::new(context, visibility_file))
                    .transpose()
            },
        );
        Ok(Self { compute: compute?, hardware: hardware? })
    }

    /// Draws one phase's lists. Their depths are then in the visibility buffer.
    pub fn draw(&self, context: &Context, frame: &mut Frame<'_>, slot: Slot) {
        let stage = match slot {
            Slot::Early => "raster",
            Slot::Late => "raster-late",
            Slot::EarlyLower | Slot::LateLower => "raster-identity",
        };
        frame.compute_pass(stage, |pass| {
            self.list_kernels().for_each(|kernel| kernel.run(pass, slot))
        });
        self.draw_with_hardware(context, frame, stage, slot);
    }

    /// The compute work of a phase, in order.
    pub fn list_kernels(&self) -> impl Iterator<Item = &Kernel> {
        (self.compute.iter().flat_map(ComputeRaster::list_kernels))
            .chain(self.hardware.iter().map(|hardware| &hardware.commands))
    }

    /// The render pass that follows those kernels, on the paths that have one.
    pub fn draw_with_hardware(
        &self,
        context: &Context,
        frame: &mut Frame<'_>,
        stage: &'static str,
        slot: Slot,
    ) {
        self.hardware.iter().for_each(|hardware| hardware.draw(context, frame, stage, slot));
    }

    /// Completes the words of the phases drawn, where one atomic could not write them whole.
    pub fn finish(&self, context: &Context, frame: &mut Frame<'_>, phases: &[Slot]) {
        if !context.options.wide_atomics {
            phases.iter().for_each(|phase| self.draw(context, frame, phase.lower()));
        }
    }
}
