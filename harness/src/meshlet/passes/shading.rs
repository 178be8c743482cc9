//! From the visibility buffer and the lists of transparent fragments to the image.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use crate::error::Result;
use crate::meshlet::resources::uniform::Slot;
use crate::worker::Frame;

pub struct Shading {
    opaque: Kernel,
    /// In a scene with transparency, the kernels that clear and composite its fragment lists.
    transparency: Option<(Kernel, Kernel)>,
}

impl Shading {
    pub fn new(context: &Context) -> Result<Self> {
        let compile = |files: &[&str], entry| {
            Kernel::new(
                context,
                &[&context.get_shading_files(), files],
                entry,
                Launch::pixels(context),
            )
        };
        let compile_transparency = || {
            let files = ["queues.wgsl", context.get_transparency_file(), "transparency.wgsl"];
            Ok((
                compile(&files, "clear_fragment_lists")?,
                compile(&files, "composite_transparency")?,
            ))
        };
        let binning_file = format!("binning_{}.wgsl", context.options.binning);
        let (opaque, transparency) = rayon::join(
            || compile(&[&binning_file, "shade.wgsl"], "shade"),
            || context.scene.geometry.has_transparency().then(compile_transparency).transpose(),
        );
        Ok(Self { opaque: opaque?, transparency: transparency? })
    }

    /// Empties the fragment lists, before anything is rasterised.
    pub fn clear(&self, frame: &mut Frame<'_>) {
        if let Some((clear, _)) = &self.transparency {
            frame.compute_pass("clear", |pass| clear.run(pass, Slot::Early));
        }
    }

    pub fn draw(&self, frame: &mut Frame<'_>) {
        frame.compute_pass("shade", |pass| self.opaque.run(pass, Slot::Early));
        if let Some((_, composite)) = &self.transparency {
            frame.compute_pass("transparency", |pass| composite.run(pass, Slot::Early));
        }
    }
}
