//! The sun's shadow cascades: more views through the culling and raster passes.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use super::{cull::Cull, raster::Raster};
use crate::error::Result;
use crate::meshlet::resources::{ViewResources, uniform::Slot};
use crate::worker::Frame;
use rayon::prelude::*;

const RECEIVER_FILES: &[&str] = &["shadow_lookup.wgsl", "shadow_receivers.wgsl"];
const RASTER_STAGE: &str = "shadow-raster";

struct Cascade {
    clear_receivers: Kernel,
    clear: Kernel,
    cull: Cull,
    raster: Raster,
}

impl Cascade {
    /// With their stages, in order. Each needs the results of the one before.
    fn list_kernels(&self) -> impl Iterator<Item = (&'static str, &Kernel)> {
        (self.cull.list_kernels().map(|kernel| ("shadow-cull", kernel)))
            .chain(self.raster.list_kernels().map(|kernel| (RASTER_STAGE, kernel)))
    }
}

pub struct Shadows {
    cascades: Vec<Cascade>,
    /// Absent without cascades.
    mark_receivers: Option<Kernel>,
}

impl Shadows {
    /// `context` is the camera's.
    pub fn new(context: &Context) -> Result<Self> {
        let create_cascade = |view: &ViewResources| {
            let context = &Context { view, ..*context };
            let [columns, rows] = view.targets.blocks;
            let launch = Launch::items(context, (columns * rows).into());
            Ok(Cascade {
                clear_receivers: Kernel::new(
                    context,
                    &[RECEIVER_FILES],
                    "clear_receivers",
                    launch,
                )?,
                clear: Kernel::new(
                    context,
                    &[&["clear_depth.wgsl"]],
                    "clear_depth",
                    Launch::blocks(context),
                )?,
                cull: Cull::new(context)?,
                raster: Raster::with_visibility_file(context, "visibility_depth.wgsl")?,
            })
        };
        let cascades = &context.view.cascades;
        let create_marking =
            || Kernel::new(context, &[RECEIVER_FILES], "mark_receivers", Launch::pixels(context));
        Ok(Self {
            cascades: cascades.par_iter().map(create_cascade).collect::<Result<_>>()?,
            mark_receivers: (!cascades.is_empty()).then(create_marking).transpose()?,
        })
    }

    /// Must come before a [`Shadows::draw`] with `occlusion`. At the start of a frame it needs no barrier.
    pub fn clear_receivers(&self, frame: &mut Frame<'_>) {
        if !self.cascades.is_empty() {
            frame.compute_pass("shadow-clear", |pass| {
                self.cascades
                    .iter()
                    .for_each(|cascade| cascade.clear_receivers.run(pass, Slot::Early))
            });
        }
    }

    /// Draws every cascade in one phase, once the camera's visibility buffer is complete. With
    /// `occlusion`, it leaves out the casters that shadow nothing in that buffer.
    pub fn draw(&self, context: &Context, frame: &mut Frame<'_>, occlusion: bool) {
        let Some(mark_receivers) = &self.mark_receivers else { return };
        if occlusion {
            frame.compute_pass("shadow-receivers", |pass| mark_receivers.run(pass, Slot::Early));
        }
        for (step, (stage, _)) in self.cascades[0].list_kernels().enumerate() {
            // wgpu puts the barrier for a buffer's first use in a pass before the pass. So with a pass
            // for each step, the cascades run side by side, where in one pass each would wait for the last.
            if self.cascades.len() > 1 {
                frame.encoder();
            }
            if step == 0 {
                frame.compute_pass("shadow-clear", |pass| {
                    self.cascades.iter().for_each(|cascade| cascade.clear.run(pass, Slot::Early))
                });
            }
            let kernels =
                self.cascades.iter().filter_map(|cascade| cascade.list_kernels().nth(step));
            frame.compute_pass(stage, |pass| {
                kernels.for_each(|(_, kernel)| kernel.run(pass, Slot::Early))
            });
        }
        for (cascade, view) in self.cascades.iter().zip(&context.view.cascades) {
            cascade.raster.draw_with_hardware(
                &Context { view, ..*context },
                frame,
                RASTER_STAGE,
                Slot::Early,
            );
        }
    }
}
