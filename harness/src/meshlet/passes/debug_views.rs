//! Debugging views: the last frame's lists drawn again, perhaps from another camera.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use super::{Passes, cull::bounds_file, raster::Raster};
use crate::error::Result;
use crate::meshlet::{resources::uniform::Slot, wgsl::DebugView};
use crate::worker::Frame;

const PHASES: [Slot; 2] = [Slot::Early, Slot::Late];

/// Records `view`. Its own pipelines are compiled here, so that measured runs never pay for them.
pub fn draw(
    context: &Context,
    passes: &Passes,
    frame: &mut Frame<'_>,
    view: DebugView,
) -> Result<()> {
    let kernel = |entry, launch| {
        let files = ["queues.wgsl", "cull.wgsl", bounds_file(context), "views.wgsl"];
        Kernel::new(context, &[&context.get_shading_files(), &files], entry, launch)
    };
    let run = |frame: &mut Frame<'_>, kernel: &Kernel, slot| {
        frame.compute_pass("view", |pass| kernel.run(pass, slot))
    };

    let counting = (view == DebugView::Overdraw)
        .then(|| Raster::with_visibility_file(context, "visibility_overdraw.wgsl"))
        .transpose()?;
    let raster = counting.as_ref().unwrap_or(&passes.raster);
    context.view.reset_tile_queue(frame);
    run(frame, &passes.clear, Slot::Early);
    passes.shade.clear(frame);
    PHASES.iter().for_each(|&phase| raster.draw(context, frame, phase));
    raster.finish(context, frame, &PHASES);
    run(frame, &passes.pyramid, Slot::Early);

    match view {
        DebugView::Shaded | DebugView::Spheres | DebugView::Normal | DebugView::Depth => {
            passes.shade.draw(frame)
        }
        _ => run(frame, &kernel("paint_view", Launch::pixels(context))?, Slot::Late),
    }
    if view == DebugView::Spheres {
        let outline = kernel("outline_spheres", Launch::items(context, u64::MAX))?;
        PHASES.iter().for_each(|&phase| run(frame, &outline, phase));
    }
    Ok(())
}
