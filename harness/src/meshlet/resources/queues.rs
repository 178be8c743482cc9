//! The work queues: how large they start, and how they grow.

use super::{SceneResources, instances::MASKED, memory::Memory, targets::Targets};
use crate::error::{Error, Result};
use crate::meshlet::build::Baked;
use crate::meshlet::counters::{PEAKS, Queue};
use crate::meshlet::options::Options;
use crate::scene::{Material, Scene};
use crate::settings::meshlet::RasterPath;
use wgpu::BufferUsages as Usage;

/// The meshlets that one task shader launches.
pub const TASK_MESHLETS: u32 = 128;

/// The items that each queue holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacities(pub [u64; Queue::ALL.len()]);

impl Queue {
    /// The bytes that an item takes in the queue's largest buffer.
    fn item_bytes(self) -> u64 {
        match self {
            Self::Tiles => 64,
            // A node has 12; the rest leaves space for the heads of the lists.
            Self::Fragments => 16,
            _ => 8,
        }
    }
}

impl Capacities {
    /// The most that the scene could ever queue.
    pub fn ceiling(scene: &Scene, baked: &[Baked], options: &Options) -> Self {
        let total = |each: fn(&Baked) -> usize| -> u64 {
            scene.instances.iter().map(|instance| each(&baked[instance.mesh as usize]) as u64).sum()
        };
        let meshlets = total(|mesh| mesh.meshlets.len());
        Self(Queue::ALL.map(|queue| match queue {
            _ if options.path == RasterPath::Direct => 0,
            Queue::Tiles | Queue::Compute if !options.uses_compute() => 0,
            Queue::Hardware if !options.uses_hardware() => 0,
            Queue::Small if options.get_small_batch_size() == 1 => 0,
            Queue::Fragments if !scene.materials.iter().any(Material::is_transparent) => 0,
            Queue::Tiles | Queue::Fragments => u64::MAX,
            Queue::Branches => total(|mesh| mesh.branches.len()),
            Queue::Candidates | Queue::Compute | Queue::Hardware | Queue::Small => meshlets,
        }))
    }

    /// A start that most frames of this many pixels fit, within these capacities.
    pub fn first_guess(self, pixels: u64) -> Self {
        let usual = pixels.clamp(1 << 16, 1 << 21) / 2;
        Self(
            Queue::ALL.map(|queue| {
                self.of(queue).min(if queue == Queue::Tiles { usual / 4 } else { usual })
            }),
        )
    }

    /// These capacities with none for `queue`.
    pub fn without(mut self, queue: Queue) -> Self {
        self.0[queue as usize] = 0;
        self
    }

    pub fn of(self, queue: Queue) -> u64 {
        self.0[queue as usize]
    }

    /// Capacities that hold the peaks in the `counts` buffer's `words`, if any queue overflowed.
    pub fn grown(self, words: &[u32], binding_limit: u64) -> Option<Self> {
        let grown = Self(Queue::ALL.map(|queue| {
            let peaks = &words[PEAKS + queue.word()..];
            match u64::from(peaks[0].max(peaks[1])) {
                0 => self.of(queue),
                // An overflow upstream hides work, so add a margin where a binding has it.
                peak => (peak + peak / 2)
                    .next_power_of_two()
                    .min(binding_limit / queue.item_bytes())
                    .max(peak),
            }
        }));
        (grown != self).then_some(grown)
    }
}

pub struct Queues {
    pub capacities: Capacities,
    /// Those that both phases use, under their names in WGSL.
    shared: Vec<(&'static str, wgpu::Buffer)>,
    /// Those of each phase.
    phases: [Vec<(&'static str, wgpu::Buffer)>; 2],
    pub meshlet_launches: wgpu::Buffer,
    pub tile_launches: wgpu::Buffer,
    pub commands: wgpu::Buffer,
    pub indexed_draws: wgpu::Buffer,
}

impl Queues {
    pub fn new(
        memory: &mut Memory<'_>,
        capacities: Capacities,
        scene: &SceneResources,
        targets: &Targets,
        options: &Options,
    ) -> Result<Self> {
        let max_task_count =
            u64::from(memory.gpu.device.limits().max_task_workgroups_per_dimension);
        let listed = capacities.of(Queue::Hardware);
        // A mesh shader names a triangle by its slot and its number, in one word.
        let max_listed_count =
            (max_task_count * u64::from(TASK_MESHLETS)).min(1 << (32 - options.triangle_bits()));
        if options.path == RasterPath::Mesh && listed > max_listed_count {
            return Err(Error::Unsupported(format!(
                "`raster.path=mesh` cannot launch {listed} meshlets in a frame"
            )));
        }
        let bytes = |queue: Queue| capacities.of(queue) * queue.item_bytes();
        let mut named = |name: &'static str, bytes: u64| {
            memory
                .buffer(name, bytes, Usage::STORAGE | Usage::COPY_SRC)
                .map(|buffer| (name, buffer))
        };
        let masked_tile_count =
            if scene.geometry.flags & MASKED == 0 { 0 } else { capacities.of(Queue::Tiles) };
        let fragment_word_count = match capacities.of(Queue::Fragments) {
            0 => 0,
            node_count => 1 + targets.visibility.size() / 8 + 3 * node_count,
        };
        let shared = vec![
            named("fragment_lists", fragment_word_count * 4)?,
            named("hidden_instances", u64::from(scene.instance_count) * 4)?,
            named("large_triangles", bytes(Queue::Tiles))?,
            named("tile_queue", capacities.of(Queue::Tiles) * 4)?,
            named("large_triangle_masks", masked_tile_count * 48)?,
            named("branch_queue", bytes(Queue::Branches))?,
        ];
        let mut phase = || -> Result<_> {
            Ok(vec![
                named("candidates", bytes(Queue::Candidates))?,
                named("compute_list", bytes(Queue::Compute))?,
                named("small_list", bytes(Queue::Small))?,
                named("hardware_list", bytes(Queue::Hardware))?,
            ])
        };
        let [mut early, mut late] = [phase()?, phase()?];
        early.push(("late_candidates", late[0].1.clone()));
        // The late phase defers nothing, and may not bind what it reads for writing too.
        late.push(named("late_candidates", 0)?);

        let draw_bytes = size_of::<wgpu::util::DrawIndexedIndirectArgs>() as u64;
        let draws = if options.path == RasterPath::MultiDraw { listed } else { 0 };
        let mut indirect = |name: &str, bytes: u64| {
            memory.buffer(name, bytes, Usage::STORAGE | Usage::INDIRECT | Usage::COPY_DST)
        };
        Ok(Self {
            capacities,
            shared,
            phases: [early, late],
            meshlet_launches: indirect("meshlet_launches", 32)?,
            tile_launches: indirect("tile_launches", 32)?,
            commands: indirect("commands", 32)?,
            indexed_draws: indirect("indexed_draws", draws * draw_bytes)?,
        })
    }

    /// The buffers of one phase, under their names in WGSL.
    pub fn named(&self, phase: usize) -> impl Iterator<Item = (&'static str, &wgpu::Buffer)> {
        self.shared.iter().chain(&self.phases[phase]).map(|(name, buffer)| (*name, buffer)).chain([
            ("meshlet_launches", &self.meshlet_launches),
            ("tile_launches", &self.tile_launches),
            ("commands", &self.commands),
            ("indexed_draws", &self.indexed_draws),
        ])
    }
}
