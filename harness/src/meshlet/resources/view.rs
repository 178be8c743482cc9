//! The resources of one view of a scene: the camera's, or a shadow cascade's.

use super::SceneResources;
use super::memory::Memory;
use super::queues::{Capacities, Queues};
use super::targets::Targets;
use super::uniform::{FrameUniform, Slot};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::meshlet::cascades::MAX_CASCADE_COUNT;
use crate::meshlet::counters::{PEAKS, WORDS};
use crate::meshlet::options::Options;
use crate::worker::Frame;

/// For each phase, an indirect dispatch of no workgroups and a queue length of 0.
const EMPTY_DISPATCHES: [u32; 8] = [0, 1, 1, 0, 0, 1, 1, 0];
const COUNT_BYTES: u64 = WORDS as u64 * 4;
const SHADOW_MAP_NAMES: [&str; MAX_CASCADE_COUNT] =
    ["shadow_map0", "shadow_map1", "shadow_map2", "shadow_map3"];

const SHADOW_PYRAMID_NAMES: [&str; MAX_CASCADE_COUNT] =
    ["shadow_pyramid0", "shadow_pyramid1", "shadow_pyramid2", "shadow_pyramid3"];

pub struct ViewResources {
    pub targets: Targets,
    pub queues: Queues,
    queue_bytes: u64,
    /// The views whose depths shadow this one, the finest first. They have none of their own.
    pub cascades: Vec<ViewResources>,
}

/// What a view's queues are created from, beside their capacities.
pub struct QueueSource<'a> {
    pub gpu: &'a Gpu,
    pub binding_limit: u64,
    pub scene: &'a SceneResources,
    pub options: &'a Options,
}

impl QueueSource<'_> {
    fn create_queues(&self, capacities: Capacities, targets: &Targets) -> Result<(Queues, u64)> {
        Memory::tally(self.gpu, self.binding_limit, "the work queues", |memory| {
            Queues::new(memory, capacities, self.scene, targets, self.options)
        })
    }
}

impl ViewResources {
    pub fn new(
        source: &QueueSource<'_>,
        targets: Targets,
        capacities: Capacities,
        cascades: Vec<Self>,
    ) -> Result<Self> {
        let (queues, queue_bytes) = source.create_queues(capacities, &targets)?;
        Ok(Self { targets, queues, queue_bytes, cascades })
    }

    /// With those of the cascades.
    pub fn get_queue_bytes(&self) -> u64 {
        self.queue_bytes + self.cascades.iter().map(Self::get_queue_bytes).sum::<u64>()
    }

    /// Replaces the queues that have overflowed, the cascades' too, and returns whether there were any.
    /// `words` are those of the `counts` buffer.
    pub fn grow_queues(&mut self, source: &QueueSource<'_>, words: &[u32]) -> Result<bool> {
        let mut has_grown = false;
        for (cascade, words) in self.cascades.iter_mut().zip(words.chunks(WORDS).skip(1)) {
            has_grown |= cascade.grow_queues(source, words)?;
        }
        let Some(capacities) = self.queues.capacities.grown(words, source.binding_limit) else {
            return Ok(has_grown);
        };
        source.gpu.queue.write_buffer(&self.targets.counts, 0, &[0; WORDS * 4]);
        (self.queues, self.queue_bytes) = source.create_queues(capacities, &self.targets)?;
        Ok(true)
    }

    /// Empties the queues and the counters, the cascades' too.
    pub fn reset_queues(&self, frame: &mut Frame<'_>) {
        frame.write_buffer(&self.targets.counts, &[0; PEAKS * 4]);
        frame.write_buffer(&self.queues.meshlet_launches, bytemuck::cast_slice(&EMPTY_DISPATCHES));
        self.reset_tile_queue(frame);
        self.cascades.iter().for_each(|cascade| cascade.reset_queues(frame));
    }

    /// Empties the rasteriser's own queue, so that it can draw the lists of visible meshlets again.
    pub fn reset_tile_queue(&self, frame: &mut Frame<'_>) {
        frame.write_buffer(&self.queues.tile_launches, bytemuck::cast_slice(&EMPTY_DISPATCHES));
    }

    /// Copies each cascade's counts behind this view's, so that one readback has them all.
    pub fn gather_counts(&self, frame: &mut Frame<'_>) {
        for (index, cascade) in (1..).zip(&self.cascades) {
            let (source, destination) = (&cascade.targets.counts, &self.targets.counts);
            frame.encoder().copy_buffer_to_buffer(
                source,
                0,
                destination,
                index * COUNT_BYTES,
                COUNT_BYTES,
            );
        }
    }

    /// Each resource of `slot` under its name in WGSL.
    pub fn get_bindings(
        &self,
        slot: Slot,
    ) -> impl Iterator<Item = (String, wgpu::BindingResource<'_>)> {
        let Targets { frame, counts, visibility, pyramid, shadow_views, image_view, .. } =
            &self.targets;
        let size = size_of::<FrameUniform>() as u64;
        let uniform = wgpu::BufferBinding {
            buffer: frame,
            offset: slot as u64 * size,
            size: wgpu::BufferSize::new(size),
        };
        // The shaders name the buffers of every cascade, so with fewer cascades they repeat.
        let cascades = self.cascades.iter().map(|cascade| &cascade.targets).cycle();
        (self.queues.named(slot.phase()))
            .chain([
                ("counts", counts),
                ("visibility", visibility),
                ("visibility_halves", visibility),
                ("pyramid", pyramid),
                ("shadow_views", shadow_views),
            ])
            .chain(
                SHADOW_MAP_NAMES
                    .into_iter()
                    .zip(cascades.clone().map(|targets| &targets.visibility)),
            )
            .chain(SHADOW_PYRAMID_NAMES.into_iter().zip(cascades.map(|targets| &targets.pyramid)))
            .map(|(name, buffer)| (name, buffer.as_entire_binding()))
            .chain([
                ("frame", wgpu::BindingResource::Buffer(uniform)),
                ("image", wgpu::BindingResource::TextureView(image_view)),
            ])
            .map(|(name, resource)| (name.to_owned(), resource))
    }
}
