//! A circle around the scene, fitted to its bounds.

use super::{lens::Lens, route};
use crate::scene::{bounds::Bounds, camera::Camera, model::Scene};
use glam::Vec3;
use std::f32::consts::{PI, TAU};

#[derive(Clone, Debug)]
pub struct Orbit {
    center: Vec3,
    distance: Option<f32>,
    approach: f32,
    /// This and the next two are in radians.
    elevation: f32,
    start: f32,
    sweep: f32,
}

impl Orbit {
    pub fn new(given: &route::Orbit, scene: &Scene, bounds: Bounds) -> Self {
        let (mut start, mut elevation) = (30_f32.to_radians(), 20_f32.to_radians());
        // A sheet is invisible from behind, so start in front of it.
        if sheet_normal(scene, bounds).is_some_and(|n| n.dot(direction(start, elevation)) < 0.0) {
            (start, elevation) = (start + PI, -elevation);
        }
        Self {
            center: given
                .center
                .map_or(bounds.center(), |center| center.subtract_origin(scene.origin)),
            distance: given.distance.map(|distance| distance.0),
            approach: given.approach.map_or(1.0, |approach| approach.0),
            elevation: given.elevation.map_or(elevation, |degrees| degrees.0.to_radians()),
            start: given.start.map_or(start, |degrees| degrees.0.to_radians()),
            sweep: TAU * given.turns.map_or(1.0, |turns| turns.0),
        }
    }

    pub fn camera(&self, frame: u32, count: u32, lens: &Lens, aspect: f32) -> Camera {
        let reach = lens.radius + self.center.distance(lens.center);
        let half_view = libm::atanf(libm::tanf(lens.yfov / 2.0) * aspect.min(1.0));
        let first = self.distance.unwrap_or(reach / libm::sinf(half_view));
        // The last frame stops a step short, so that a whole turn does not draw a view twice.
        let progress = frame as f32 / count as f32;
        let distance = first * libm::powf(self.approach, progress);
        let away = direction(self.start + self.sweep * progress, self.elevation);
        let position = self.center + away * distance;
        // Seen from outside, the near plane can stand off in proportion, which spares depth bits.
        let clearance = ((distance - reach) / 10.0).min(lens.far.unwrap_or(f32::MAX) / 2.0);
        let lens = Lens { near: lens.near.or(Some(clearance.max(lens.near()))), ..*lens };
        let projection = lens.projection(lens.yfov, position);
        Camera { position, ..Camera::looking_at(away, Vec3::ZERO, projection) }
    }
}

fn direction(azimuth: f32, elevation: f32) -> Vec3 {
    let ((x, z), (y, level)) = (libm::sincosf(azimuth), libm::sincosf(elevation));
    Vec3::new(x * level, y, z * level)
}

/// The side that the first mesh faces, if the scene lies in a plane of two axes.
fn sheet_normal(scene: &Scene, bounds: Bounds) -> Option<Vec3> {
    let flat = bounds.size().min_element() <= bounds.size().max_element() * 1e-4;
    let instance = scene.instances.first().filter(|_| flat)?;
    let (mesh, matrix) =
        (&scene.meshes[instance.mesh as usize], instance.world_from_object.matrix3);
    mesh.indices.as_chunks::<3>().0.iter().find_map(|corners| {
        let [a, b, c] = corners.map(|index| matrix * mesh.positions[index as usize]);
        ((b - a).cross(c - a) * matrix.determinant().signum()).try_normalize()
    })
}
