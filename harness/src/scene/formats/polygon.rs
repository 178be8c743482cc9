//! Cuts a polygon of n corners into n - 2 triangles that cover it and keep its winding.

use earcut::Earcut;
use glam::{DVec2, DVec3, Vec3};

/// Scratch space, kept from one polygon to the next.
#[derive(Default)]
pub struct Cutter {
    points: Vec<DVec3>,
    flat: Vec<DVec2>,
    earcut: Earcut<f64>,
    corners: Vec<u32>,
}

impl Cutter {
    /// Three corner numbers for each triangle. There are at least three `points`.
    pub fn cut(&mut self, points: impl Iterator<Item = Vec3>) -> &[u32] {
        self.flatten(points);
        let (flat, count) = (&self.flat, self.flat.len());
        let turn = |a: usize, b: usize, c: usize| (flat[b] - flat[a]).perp_dot(flat[c] - flat[a]);
        // Where every triangle of the fan faces forwards, the fan covers the polygon exactly.
        let fans = (2..count).all(|corner| turn(0, corner - 1, corner) >= 0.0);
        self.corners.clear();
        if fans || !flat.iter().all(|point| point.is_finite()) {
            self.corners.extend((2..count as u32).flat_map(|corner| [0, corner - 1, corner]));
            return &self.corners;
        }
        self.earcut.earcut(flat.iter().map(DVec2::to_array), &[], &mut self.corners);
        for [a, b, c] in self.corners.as_chunks_mut::<3>().0 {
            if turn(*a as usize, *b as usize, *c as usize) < 0.0 {
                std::mem::swap(b, c);
            }
        }
        self.restore_dropped_corners();
        &self.corners
    }

    /// Projects along the normal's longest axis, so that the polygon runs counter-clockwise.
    fn flatten(&mut self, points: impl Iterator<Item = Vec3>) {
        self.points.clear();
        self.points.extend(points.map(|point| point.as_dvec3()));
        let origin = self.points[0];
        let area = |pair: &[DVec3]| (pair[0] - origin).cross(pair[1] - origin);
        let normal: DVec3 = self.points.windows(2).map(area).sum();
        let axis = normal.abs().max_position();
        let project =
            |p: DVec3| DVec2::new(p[(axis + 1) % 3], p[(axis + 2) % 3] * normal[axis].signum());
        self.flat.clear();
        self.flat.extend(self.points.iter().map(|&point| project(point - origin)));
    }

    /// Ear clipping skips corners that lie in line. Their slivers keep the count and close T-junctions.
    fn restore_dropped_corners(&mut self) {
        let count = self.flat.len() as u32;
        let wanted = 3 * (count as usize - 2);
        if self.corners.len() < wanted {
            let mut used = vec![false; count as usize];
            self.corners.iter().for_each(|&corner| used[corner as usize] = true);
            let mut anchor = used.iter().rposition(|&used| used).unwrap_or(0) as u32;
            for corner in (anchor + 1..anchor + count).map(|corner| corner % count) {
                match used[corner as usize] {
                    true => anchor = corner,
                    false => self.corners.extend([anchor, corner, (corner + 1) % count]),
                }
            }
        }
        self.corners.resize(wanted, 0);
    }
}
