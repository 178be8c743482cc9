//! Finds the positions that more than one set of meshlets uses.

use super::{TASK_SIZE, cluster::Cluster, source::Source};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SHARED: u32 = u32::MAX;

#[derive(Default)]
pub struct Borders {
    /// By position ID: the index of the one set that uses it, or [`SHARED`].
    owners: Vec<AtomicU32>,
}

impl Borders {
    /// Marks the borders between `sets`. It touches only the positions that they use.
    pub fn mark_borders(&mut self, source: &Source, sets: &[impl AsRef<[Cluster]> + Sync]) {
        let added = (self.owners.len()..source.positions.len()).into_par_iter();
        self.owners.par_extend(added.with_min_len(TASK_SIZE).map(|_| AtomicU32::new(0)));
        self.visit_owners(source, sets, |set, owner| owner.store(set, Relaxed));
        // Whichever set wrote last, every other one now finds a different index.
        self.visit_owners(source, sets, |set, owner| {
            if owner.load(Relaxed) != set {
                owner.store(SHARED, Relaxed);
            }
        });
    }

    pub fn is_shared(&self, position_id: u32) -> bool {
        self.owners[position_id as usize].load(Relaxed) == SHARED
    }

    /// The number of vertices of `clusters` that lie on a marked border.
    pub fn count_shared_vertices(&self, source: &Source, clusters: &[Cluster]) -> u64 {
        let is_shared = |vertex: &&u32| self.is_shared(source.get_position_id(**vertex));
        let clusters = clusters.par_iter().with_min_len(64);
        clusters.map(|cluster| cluster.vertices.iter().filter(is_shared).count() as u64).sum()
    }

    fn visit_owners(
        &self,
        source: &Source,
        sets: &[impl AsRef<[Cluster]> + Sync],
        visit: impl Fn(u32, &AtomicU32) + Sync,
    ) {
        sets.par_iter().with_min_len(16).enumerate().for_each(|(index, set)| {
            for cluster in set.as_ref() {
                for &vertex in &cluster.vertices {
                    visit(index as u32, &self.owners[source.get_position_id(vertex) as usize]);
                }
            }
        });
    }
}
