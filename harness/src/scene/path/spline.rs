//! Catmull-Rom curves through a scene file's keys, broken at cuts.

use super::{lens::Lens, route::Key};
use crate::scene::camera::Camera;
use glam::DVec3;

/// A position, a target, and in `x` a field of view.
type Point = [DVec3; 3];

/// Spans of equal duration, each with its four control points.
#[derive(Clone, Debug)]
pub struct Spline(Vec<[Point; 4]>);

impl Spline {
    /// `keys` is not empty. A cut takes no time, and a key alone between cuts holds for a span.
    pub fn new(keys: &[Key], yfov: f32, origin: DVec3) -> Self {
        let point = |key: &Key| {
            let yfov = key.fov.map_or(yfov, |fov| fov.0.to_radians());
            let [position, target] =
                [key.position, key.target].map(|point| point.subtract_origin(origin).as_dvec3());
            [position, target, DVec3::X * f64::from(yfov)]
        };
        let mut spans = Vec::new();
        for shot in keys.chunk_by(|_, next| !next.cut) {
            let at = |index: usize| point(&shot[index.min(shot.len() - 1)]);
            // A mirrored neighbour keeps the speed steady up to a shot's ends.
            let mirror = |end: Point, inner: Point| [0, 1, 2].map(|i| end[i] * 2.0 - inner[i]);
            for index in 0..shot.len().max(2) - 1 {
                let (from, to) = (at(index), at(index + 1));
                let before = if index > 0 { at(index - 1) } else { mirror(from, to) };
                let after = if index + 2 < shot.len() { at(index + 2) } else { mirror(to, from) };
                spans.push([before, from, to, after]);
            }
        }
        Self(spans)
    }

    pub fn camera(&self, progress: f64, lens: &Lens) -> Camera {
        let along = progress * self.0.len() as f64;
        let span = (along as usize).min(self.0.len() - 1);
        let ([before, from, to, after], t) = (self.0[span], along - span as f64);
        let [position, target] = [0, 1].map(|i| {
            let [a, b, c, d] = crate::scene::rig::hermite(t);
            let (leaving, arriving) = ((to[i] - before[i]) / 2.0, (after[i] - from[i]) / 2.0);
            (from[i] * a + leaving * b + to[i] * c + arriving * d).as_vec3()
        });
        // A curve could overshoot to a field of view that does not exist.
        let yfov = from[2].lerp(to[2], t).x as f32;
        Camera::looking_at(position, target, lens.projection(yfov, position))
    }
}
