//! Fits the sun's shadow cascades to a camera.

use crate::scene::{Camera, Projection};
use glam::{Vec2, Vec3, Vec3Swizzles};

/// Of unit length.
pub const TOWARDS_SUN: Vec3 = Vec3::new(0.48, 0.8, 0.36);
pub const MAX_CASCADE_COUNT: usize = 4;
/// The weight of logarithmic splits against uniform ones.
const LOGARITHMIC_WEIGHT: f32 = 0.9;
/// Bounds the ratio of the last split to the first, so that a tiny near plane wastes no cascade.
const MAX_SPLIT_RATIO: f32 = 1000.0;
/// Leaves space around a cascade for the offset of a lookup, and for the snapping of its centre.
const MARGIN_TEXELS: f32 = 14.0;

/// What the cascades of a case have in common.
pub struct CascadeLayout {
    pub cascade_count: u32,
    /// Texels on a side.
    pub size: u32,
    /// The width of the camera's image over its height.
    pub aspect: f32,
    /// Of a box around every instance.
    pub scene_corners: [Vec3; 2],
}

impl CascadeLayout {
    /// An orthographic camera for each slice of the part of the scene that `camera` sees, the nearest first.
    /// Each starts on the sun's side of the whole scene, so that it sees every caster.
    pub fn fit_cascades(&self, camera: &Camera) -> impl Iterator<Item = Camera> {
        let [low, high] = self.scene_corners;
        let (scene_centre, scene_radius) = (low.midpoint(high), low.distance(high) * 0.51);
        let forward = camera.rotation * Vec3::NEG_Z;
        let (Projection::Perspective { near, far, .. }
        | Projection::Orthographic { near, far, .. }) = camera.projection;
        let centre_distance = (scene_centre - camera.position).dot(forward);
        let half_depth = ((high - low) / 2.0).dot(forward.abs());
        let start = near.max(centre_distance - half_depth);
        let end = far.min(centre_distance + half_depth).max(start);

        // The radius of the view at distance 0, and its growth with distance.
        let diagonal = Vec2::new(self.aspect, 1.0).length();
        let (base_radius, slope) = match camera.projection {
            Projection::Perspective { yfov, .. } => (0.0, libm::tanf(yfov / 2.0) * diagonal),
            Projection::Orthographic { half_height, .. } => (half_height * diagonal, 0.0),
        };
        let get_split = move |index: u32| {
            let share = index as f32 / self.cascade_count as f32;
            let (uniform, first) =
                (start + (end - start) * share, start.max(end / MAX_SPLIT_RATIO));
            match index == 0 || slope == 0.0 {
                true => uniform,
                false => {
                    uniform
                        + (first * libm::powf(end / first, share) - uniform) * LOGARITHMIC_WEIGHT
                }
            }
        };
        let sun = Camera::looking_at(TOWARDS_SUN, Vec3::ZERO, camera.projection).rotation;
        (0..self.cascade_count).map(move |index| {
            // The smallest sphere around the slice, which keeps its size while the camera turns.
            let (front, back) = (get_split(index), get_split(index + 1));
            let distance = (front.midpoint(back) * (1.0 + slope * slope)).min(back);
            let radius = Vec2::new(back - distance, base_radius + slope * back).length();
            let (centre, radius) = match radius < scene_radius {
                true => (camera.position + forward * distance, radius),
                false => (scene_centre, scene_radius),
            };
            // Sizes and positions change in steps, so that shadows keep their texels while the camera moves.
            let radius = radius * (1.0 + 2.0 * MARGIN_TEXELS / self.size as f32);
            let half_height = libm::exp2f((libm::log2f(radius) * 8.0).ceil() / 8.0);
            let texel_size = 2.0 * half_height / self.size as f32;
            let offset =
                ((sun.inverse() * (centre - scene_centre)).xy() / texel_size).round() * texel_size;
            Camera {
                position: scene_centre + sun * offset.extend(scene_radius),
                rotation: sun,
                projection: Projection::Orthographic {
                    half_height,
                    near: 0.0,
                    far: 2.0 * scene_radius,
                },
            }
        })
    }
}
