//! Disjoint sets that threads may merge concurrently. The root of a set is its lowest element,
//! whatever the order of the merges.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct UnionFind {
    parents: Vec<AtomicU32>,
}

impl UnionFind {
    pub fn new(element_count: usize) -> Self {
        Self { parents: (0..element_count as u32).map(AtomicU32::new).collect() }
    }

    pub fn find_root(&self, mut element: u32) -> u32 {
        loop {
            let parent = self.parents[element as usize].load(Relaxed);
            let grandparent = self.parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            // Path halving. Any ancestor is a valid parent, so a racing store does no harm.
            self.parents[element as usize].store(grandparent, Relaxed);
            element = grandparent;
        }
    }

    pub fn merge_sets(&self, mut first: u32, mut second: u32) {
        loop {
            (first, second) = (self.find_root(first), self.find_root(second));
            let (low, high) = (first.min(second), first.max(second));
            let parent = &self.parents[high as usize];
            if low == high || parent.compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }

    /// Numbers the sets from 0. Returns the number of each element's set, and the set count.
    pub fn label_sets(&self) -> (Vec<u32>, usize) {
        let (mut labels, mut set_count) = (Vec::with_capacity(self.parents.len()), 0);
        for element in 0..self.parents.len() as u32 {
            let root = self.find_root(element);
            labels.push(if root == element { set_count } else { labels[root as usize] });
            set_count += u32::from(root == element);
        }
        (labels, set_count as usize)
    }
}
