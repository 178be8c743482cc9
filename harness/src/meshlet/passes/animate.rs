//! Gives the moving instances their transforms for the frame.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use crate::error::Result;
use crate::meshlet::resources::uniform::Slot;
use crate::worker::Frame;

pub struct Animate {
    /// Absent in a scene where nothing moves.
    kernel: Option<Kernel>,
}

impl Animate {
    pub fn new(context: &Context) -> Result<Self> {
        let kernel = context.scene.motion.as_ref().map(|motion| {
            let launch = Launch::items(context, motion.instance_count.into());
            Kernel::new(context, &[&["animate.wgsl"]], "animate", launch)
        });
        Ok(Self { kernel: kernel.transpose()? })
    }

    /// Must follow the frame's uploads, since one of those would end its pass.
    pub fn run(&self, frame: &mut Frame<'_>) {
        if let Some(kernel) = &self.kernel {
            frame.compute_pass("animate", |pass| kernel.run(pass, Slot::Early));
        }
    }
}
