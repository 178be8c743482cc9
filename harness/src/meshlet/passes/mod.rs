//! The passes, and their order in a frame.

mod animate;
mod compute_raster;
mod context;
mod cull;
pub mod debug_views;
mod direct;
mod graphics;
mod hardware_raster;
mod kernel;
mod raster;
mod shading;
mod shadows;

pub use animate::Animate;
pub use context::{Context, Environment};
pub use direct::Direct;

use crate::error::Result;
use crate::meshlet::resources::uniform::Slot;
use crate::worker::Frame;
use cull::Cull;
use kernel::{Kernel, Launch};
use raster::Raster;
use shading::Shading;
use shadows::Shadows;

pub struct Passes {
    clear: Kernel,
    cull: Cull,
    raster: Raster,
    pyramid: Kernel,
    shadows: Shadows,
    shade: Shading,
}

impl Passes {
    /// Compiles every stage, side by side.
    pub fn new(context: &Context) -> Result<Self> {
        let on_screen = || -> Result<_> {
            Ok((
                Kernel::new(context, &[&["clear.wgsl"]], "clear", Launch::blocks(context))?,
                Kernel::new(
                    context,
                    &[&["pyramid.wgsl"]],
                    "build_pyramid",
                    Launch::blocks(context),
                )?,
            ))
        };
        let ((on_screen, shade), (cull, (raster, shadows))) = rayon::join(
            || rayon::join(on_screen, || Shading::new(context)),
            || {
                rayon::join(
                    || Cull::new(context),
                    || rayon::join(|| Raster::new(context), || Shadows::new(context)),
                )
            },
        );
        let (clear, pyramid) = on_screen?;
        Ok(Self { clear, cull: cull?, raster: raster?, pyramid, shadows: shadows?, shade: shade? })
    }

    /// Records a frame, whose queues must be empty. Without `occlusion` it has one phase, and leaves the pyramid alone.
    pub fn draw(&self, context: &Context, frame: &mut Frame<'_>, occlusion: bool) {
        let run = |frame: &mut Frame<'_>, stage, kernel: &Kernel| {
            frame.compute_pass(stage, |pass| kernel.run(pass, Slot::Early))
        };
        if occlusion {
            self.shadows.clear_receivers(frame);
        }
        run(frame, "clear", &self.clear);
        self.shade.clear(frame);
        self.cull.early(frame);
        self.raster.draw(context, frame, Slot::Early);
        if occlusion {
            run(frame, "pyramid", &self.pyramid);
            self.cull.retest(frame);
            self.raster.draw(context, frame, Slot::Late);
            run(frame, "pyramid-late", &self.pyramid);
        }
        self.raster.finish(context, frame, &Slot::ALL[..1 + usize::from(occlusion)]);
        self.shadows.draw(context, frame, occlusion);
        self.shade.draw(frame);
        context.view.gather_counts(frame);
    }
}
