//! The `counts` buffer: queue lengths and counters, and the metrics that come from them.

use crate::schema::{Metric, Role};

/// A work queue. It has a length in the `counts` buffer for each phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// Tiles of the triangles that are too large for their meshlet's workgroup.
    Tiles,
    /// Branches of the LOD tree.
    Branches,
    /// Meshlets that may be in the cut.
    Candidates,
    /// Visible meshlets for the compute rasteriser.
    Compute,
    /// Visible meshlets for the hardware.
    Hardware,
    /// Visible meshlets that the compute rasteriser draws several at a time.
    Small,
    /// The nodes of the pixels' lists of transparent fragments.
    Fragments,
}

impl Queue {
    pub const ALL: [Self; 7] = [
        Self::Tiles,
        Self::Branches,
        Self::Candidates,
        Self::Compute,
        Self::Hardware,
        Self::Small,
        Self::Fragments,
    ];

    /// The word that holds its length in the early phase; the next is the late phase's.
    pub const fn word(self) -> usize {
        2 * self as usize
    }
}

/// A total over both phases, as its word in the `counts` buffer.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    HiddenInstances = 2 * Queue::ALL.len() as isize,
    Instances,
    Frustum,
    Cone,
    Occlusion,
    Triangles,
    TrianglesCarry,
}

impl Count {
    pub const ALL: [Self; 7] = [
        Self::HiddenInstances,
        Self::Instances,
        Self::Frustum,
        Self::Cone,
        Self::Occlusion,
        Self::Triangles,
        Self::TrianglesCarry,
    ];
}

/// From here on, for each queue word, the length that the queue needed when it overflowed.
pub const PEAKS: usize = Count::TrianglesCarry as usize + 1;
pub const WORDS: usize = PEAKS + 2 * Queue::ALL.len();

pub const METRICS: &[Metric] = &[
    Metric::new("visible_instances", "instances", "instances passed culling"),
    Metric::new("tested_meshlets", "meshlets", "meshlets were tested"),
    Metric::new("frustum_rejected", "meshlets", "meshlets failed the frustum test")
        .higher_is_better(),
    Metric::new("cone_rejected", "meshlets", "meshlets failed the cone test").higher_is_better(),
    Metric::new("occlusion_rejected", "meshlets", "meshlets failed the occlusion test")
        .higher_is_better(),
    Metric::new("visible_meshlets", "meshlets", "meshlets passed every test"),
    Metric::new("late_meshlets", "meshlets", "meshlets were drawn in the late phase"),
    Metric::new("drawn_triangles", "triangles", "triangles were drawn")
        .judged(Role::StandsInForTime, 0.01),
    Metric::new("shadow_meshlets", "meshlets", "meshlets were drawn into shadow maps"),
    Metric::new("shadow_triangles", "triangles", "triangles were drawn into shadow maps")
        .judged(Role::StandsInForTime, 0.01),
];

/// One frame's work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub instances: u64,
    /// By the frustum, the cone and occlusion.
    pub rejected: [u64; 3],
    /// In each phase.
    pub meshlets: [u64; 2],
    pub triangles: u64,
    /// Over all shadow cascades.
    pub shadow_meshlets: u64,
    pub shadow_triangles: u64,
}

impl Work {
    /// Reads the `counts` buffer, in which each shadow cascade's words follow the camera's.
    pub fn from_words(words: &[u32]) -> Self {
        let cascades = words.chunks(WORDS).skip(1).map(Self::from_words);
        let count = |count: Count| u64::from(words[count as usize]);
        let length = |queue: Queue, phase: usize| u64::from(words[queue.word() + phase]);
        Self {
            instances: count(Count::Instances),
            rejected: [Count::Frustum, Count::Cone, Count::Occlusion].map(count),
            meshlets: [0, 1].map(|phase| {
                [Queue::Compute, Queue::Hardware, Queue::Small]
                    .map(|queue| length(queue, phase))
                    .iter()
                    .sum()
            }),
            triangles: count(Count::TrianglesCarry) << 32 | count(Count::Triangles),
            shadow_meshlets: cascades.clone().flat_map(|work| work.meshlets).sum(),
            shadow_triangles: cascades.map(|work| work.triangles).sum(),
        }
    }

    /// The values of [`METRICS`].
    pub fn values(self) -> Vec<u64> {
        let ([frustum, cone, occlusion], [early, late]) = (self.rejected, self.meshlets);
        let tested = frustum + cone + occlusion + early + late;
        vec![
            self.instances,
            tested,
            frustum,
            cone,
            occlusion,
            early + late,
            late,
            self.triangles,
            self.shadow_meshlets,
            self.shadow_triangles,
        ]
    }
}
