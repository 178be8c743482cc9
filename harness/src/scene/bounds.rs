//! The exact box around a scene's triangles, without visiting every instance's vertices.

use super::model::{Instance, Scene};
use glam::Vec3;
use rayon::prelude::*;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least coordinates.
    pub min: Vec3,
    /// The greatest coordinates.
    pub max: Vec3,
}

impl Bounds {
    const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(super) fn around(points: &[Vec3]) -> Self {
        points.iter().fold(Self::EMPTY, |all, &p| all.union(Self { min: p, max: p }))
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub(super) fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// The corner that lies farthest along `direction`.
    fn corner(self, direction: Vec3) -> Vec3 {
        Vec3::select(direction.cmplt(Vec3::ZERO), self.min, self.max)
    }
}

impl Scene {
    /// The least box in world space that holds every instance's triangles.
    pub fn bounds(&self) -> Bounds {
        let mut uses = vec![0_u32; self.meshes.len()];
        self.instances.iter().for_each(|instance| uses[instance.mesh as usize] += 1);
        let mut points: Vec<_> = self.meshes.iter().map(|_| Vec::new()).collect();
        let trees: Vec<Tree> = (&self.meshes, &mut points, uses)
            .into_par_iter()
            .map(|(mesh, copy, uses)| {
                // Sorting the vertices costs about as much as visiting them this often.
                if uses < 16 {
                    return Tree::leaf(&mesh.positions);
                }
                copy.clone_from(&mesh.positions);
                Tree::over(copy)
            })
            .collect();
        let extend = |all, instance: &Instance| trees[instance.mesh as usize].extend(all, instance);
        // A spread sample first: in a grid's own order, every row would push the box out.
        let sample = self.instances.iter().rev().step_by(97).fold(Bounds::EMPTY, extend);
        self.instances.par_iter().fold(|| sample, extend).reduce(|| sample, Bounds::union)
    }
}

/// Nested boxes over a mesh's vertices.
struct Tree<'a> {
    bounds: Bounds,
    points: &'a [Vec3],
    halves: Option<Box<[Self; 2]>>,
}

impl<'a> Tree<'a> {
    fn leaf(points: &'a [Vec3]) -> Self {
        Self { bounds: Bounds::around(points), points, halves: None }
    }

    fn over(points: &'a mut [Vec3]) -> Self {
        if points.len() <= 32 {
            return Self::leaf(points);
        }
        let bounds = Bounds::around(points);
        let (axis, middle) = (bounds.size().max_position(), points.len() / 2);
        points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
        let (low, high) = points.split_at_mut(middle);
        Self { bounds, points: &[], halves: Some(Box::new([Self::over(low), Self::over(high)])) }
    }

    fn extend(&self, mut all: Bounds, instance: &Instance) -> Bounds {
        let transform = instance.world_from_object;
        for axis in 0..3 {
            let (row, offset) = (transform.matrix3.row(axis), transform.translation[axis]);
            all.max[axis] = self.reach(row, offset, all.max[axis]);
            all.min[axis] = -self.reach(-row, -offset, -all.min[axis]);
        }
        all
    }

    /// The greater of `best` and every vertex's `direction · vertex + offset`.
    fn reach(&self, direction: Vec3, offset: f32, best: f32) -> f32 {
        // Rounding is monotonic, so no vertex beats its box's corner.
        let along = |point: Vec3| direction.dot(point) + offset;
        let ceiling = |tree: &Self| along(tree.bounds.corner(direction));
        if ceiling(self) <= best {
            return best;
        }
        let Some([a, b]) = self.halves.as_deref() else {
            return self.points.iter().fold(best, |best, &point| best.max(along(point)));
        };
        let (first, second) = if ceiling(a) > ceiling(b) { (a, b) } else { (b, a) };
        second.reach(direction, offset, first.reach(direction, offset, best))
    }
}
