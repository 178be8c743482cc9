//! Closest-point queries on a simplified surface. The simplifier's own error is a mean distance to
//! planes, which misses a spike that shortens or a thin part that vanishes.

use super::box_tree::{Aabb, BoxTree};
use glam::{Vec3, Vec3A};
use std::{cell::Cell, ops::ControlFlow};

pub struct Surface {
    triangles: Vec<[Vec3A; 3]>,
    tree: BoxTree,
    /// Queries come in a coherent order, so each starts at the triangle that the last one found.
    last_triangle: usize,
}

#[derive(Clone, Copy)]
pub struct ClosestPoint {
    pub triangle: usize,
    pub distance_squared: f32,
    /// Barycentric coordinates.
    pub weights: Vec3A,
}

impl Surface {
    pub fn new(positions: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let corners = triangles.iter().map(|corners| corners.map(|v| positions[v as usize]));
        Self {
            tree: BoxTree::new(corners.clone().map(Aabb::from_points).collect()),
            triangles: corners.map(|corners| corners.map(Vec3A::from)).collect(),
            last_triangle: 0,
        }
    }

    /// The closest point within `max_distance` on a triangle for which `is_eligible` holds, or the
    /// first one found for which `is_sufficient` holds.
    pub fn find_closest_point(
        &mut self,
        point: Vec3,
        max_distance: f32,
        is_eligible: impl Fn(usize) -> bool,
        is_sufficient: impl Fn(&ClosestPoint) -> bool,
    ) -> Option<ClosestPoint> {
        let (point, mut closest) = (Vec3A::from(point), None);
        let limit = Cell::new(max_distance * max_distance);
        let is_in_range = |aabb: &Aabb| aabb.compute_distance_squared(point) <= limit.get();
        self.tree.visit_leaves(self.last_triangle, is_in_range, |triangle| {
            if is_eligible(triangle) {
                let (distance_squared, weights) = project_point(point, self.triangles[triangle]);
                if distance_squared <= limit.get() {
                    limit.set(distance_squared);
                    let found = ClosestPoint { triangle, distance_squared, weights };
                    if is_sufficient(closest.insert(found)) {
                        return ControlFlow::Break(());
                    }
                }
            }
            ControlFlow::Continue(())
        });
        closest.inspect(|closest| self.last_triangle = closest.triangle)
    }

    /// The greatest distance from one of `points` to the surface, and that point's index. If none is
    /// farther than `min_distance`, returns that and no index.
    pub fn measure_deviation(
        &mut self,
        points: impl Iterator<Item = (usize, Vec3)>,
        min_distance: f32,
    ) -> (f32, Option<usize>) {
        let mut farthest = (min_distance, None);
        for (index, point) in points {
            if self.find_closest_point(point, farthest.0, |_| true, |_| true).is_none()
                && let Some(closest) = self.find_closest_point(point, f32::MAX, |_| true, |_| false)
            {
                farthest = (closest.distance_squared.sqrt().max(farthest.0), Some(index));
            }
        }
        farthest
    }
}

/// The squared distance from `point` to a triangle, and the barycentric coordinates of the closest point.
pub fn project_point(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> (f32, Vec3A) {
    // The edge opposite each corner, after the offset of `point` from the edge's start.
    let edges = [(point - b, c - b), (point - c, a - c), (point - a, b - a)];
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let areas = Vec3A::from(edges.map(|(offset, edge)| edge.cross(offset).dot(normal)));
    if areas.min_element() > 0.0 {
        let height = (point - a).dot(normal);
        return (height * height, areas / areas.element_sum());
    }
    let mut closest = (f32::INFINITY, Vec3A::ZERO);
    for (corner, (offset, edge)) in edges.into_iter().enumerate() {
        let along =
            (offset.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let distance_squared = offset.distance_squared(edge * along);
        if distance_squared < closest.0 {
            let [start, end] = [1, 2].map(|step| Vec3A::AXES[(corner + step) % 3]);
            closest = (distance_squared, start.lerp(end, along));
        }
    }
    closest
}

/// A triangle's normal, with twice its area as length.
pub fn compute_area_normal(positions: &[Vec3], corners: [u32; 3]) -> Vec3A {
    let [a, b, c] = corners.map(|vertex| Vec3A::from(positions[vertex as usize]));
    (b - a).cross(c - a)
}

/// The sum of the lengths of a triangle's edges.
pub fn compute_perimeter(positions: &[Vec3], corners: [u32; 3]) -> f32 {
    let [a, b, c] = corners.map(|vertex| Vec3A::from(positions[vertex as usize]));
    a.distance(b) + b.distance(c) + c.distance(a)
}
