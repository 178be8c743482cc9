//! The culling passes, which turn instances into lists of visible meshlets.

use super::context::Context;
use super::kernel::{Kernel, Launch};
use crate::error::Result;
use crate::meshlet::build::BRANCH_WIDTH;
use crate::meshlet::{counters::Queue, resources::uniform::Slot};
use crate::settings::meshlet::BoundsLayout;
use crate::worker::Frame;
use rayon::prelude::*;

pub struct Cull {
    /// Each with the name of its early stage, in order.
    kernels: Vec<(&'static str, Kernel)>,
}

/// The file that reads meshlet bounds.
pub fn bounds_file(context: &Context) -> &'static str {
    match context.options.bounds {
        BoundsLayout::Soa => "bounds_soa.wgsl",
        BoundsLayout::Aos => "bounds_aos.wgsl",
    }
}

impl Cull {
    pub fn new(context: &Context) -> Result<Self> {
        let append = format!("append_{}.wgsl", context.options.append);
        let capacities = context.view.queues.capacities;
        let stages = [
            ("cull-instances", context.scene.instance_count.into()),
            ("walk-tree", capacities.of(Queue::Branches) * u64::from(BRANCH_WIDTH)),
            ("cull-meshlets", capacities.of(Queue::Candidates)),
        ];
        let kernels = stages.into_par_iter().map(|(stage, items)| {
            let entry = stage.replace('-', "_");
            let files = [
                "queues.wgsl",
                "dispatch.wgsl",
                &append,
                "cull.wgsl",
                bounds_file(context),
                &format!("{entry}.wgsl"),
            ];
            Ok((stage, Kernel::new(context, &[&files], &entry, Launch::items(context, items))?))
        });
        Ok(Self { kernels: kernels.collect::<Result<_>>()? })
    }

    /// In order.
    pub fn list_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().map(|(_, kernel)| kernel)
    }

    /// Tests everything, against the last frame's pyramid.
    pub fn early(&self, frame: &mut Frame<'_>) {
        for (stage, kernel) in &self.kernels {
            frame.compute_pass(stage, |pass| kernel.run(pass, Slot::Early));
        }
    }

    /// Tests what that pyramid hid, against this frame's.
    pub fn retest(&self, frame: &mut Frame<'_>) {
        frame.compute_pass("retest", |pass| {
            self.list_kernels().for_each(|kernel| kernel.run(pass, Slot::Late))
        });
    }
}
