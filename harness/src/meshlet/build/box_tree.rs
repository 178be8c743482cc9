//! Axis-aligned boxes, and a hierarchy over boxes that are already in a spatially coherent order.

use glam::{Vec3, Vec3A};
use std::ops::{ControlFlow, Range};

const FAN_OUT: usize = 8;

#[derive(Clone, Copy)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::add_point)
    }

    pub fn add_point(self, point: Vec3) -> Self {
        self.merge(Self { min: point.into(), max: point.into() })
    }

    pub fn merge(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn expand(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn get_size(&self) -> Vec3A {
        self.max - self.min
    }

    pub fn intersects(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    pub fn compute_distance_squared(&self, point: Vec3A) -> f32 {
        point.distance_squared(point.max(self.min).min(self.max))
    }
}

pub struct BoxTree {
    /// The leaves, then a box for each [`FAN_OUT`] boxes of the previous level.
    levels: Vec<Vec<Aabb>>,
}

impl BoxTree {
    pub fn new(leaves: Vec<Aabb>) -> Self {
        let merge_boxes = |boxes: &[Aabb]| boxes.iter().copied().fold(Aabb::EMPTY, Aabb::merge);
        let mut levels = vec![leaves];
        while let Some(last) = levels.last().filter(|last| last.len() > FAN_OUT) {
            levels.push(last.chunks(FAN_OUT).map(merge_boxes).collect());
        }
        Self { levels }
    }

    /// Calls `visit` for each leaf that passes `test`, until it breaks. `test` must hold for every
    /// box around a box for which it holds. The leaves near the index `first_leaf` come first.
    pub fn visit_leaves(
        &self,
        first_leaf: usize,
        test: impl Fn(&Aabb) -> bool,
        mut visit: impl FnMut(usize) -> ControlFlow<()>,
    ) {
        let mut node = first_leaf;
        if self.visit_nodes(0, node..node + 1, &test, &mut visit).is_break() {
            return;
        }
        for level in 0..self.levels.len() {
            let first_sibling = node / FAN_OUT * FAN_OUT;
            for siblings in [node + 1..first_sibling + FAN_OUT, first_sibling..node] {
                if self.visit_nodes(level, siblings, &test, &mut visit).is_break() {
                    return;
                }
            }
            node /= FAN_OUT;
        }
    }

    fn visit_nodes(
        &self,
        level: usize,
        nodes: Range<usize>,
        test: &impl Fn(&Aabb) -> bool,
        visit: &mut impl FnMut(usize) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let boxes = &self.levels[level];
        for node in (nodes.start..nodes.end.min(boxes.len())).filter(|&node| test(&boxes[node])) {
            match level {
                0 => visit(node)?,
                _ => {
                    self.visit_nodes(level - 1, node * FAN_OUT..(node + 1) * FAN_OUT, test, visit)?
                }
            }
        }
        ControlFlow::Continue(())
    }
}
