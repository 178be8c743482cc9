//! The projection of a camera path.

use super::route::Route;
use crate::scene::{bounds::Bounds, camera::Projection, error::Parsed};
use glam::Vec3;

/// The vertical field of view in degrees, where nothing else gives one.
const FOV: f32 = 50.0;

pub fn check_planes(near: f32, far: f32) -> Parsed<()> {
    if near < far { Ok(()) } else { Err(format!("`far` ({far}) must be beyond `near` ({near})")) }
}

/// A path's projection, with what it leaves open fitted to the scene.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    pub yfov: f32,
    pub half_height: Option<f32>,
    pub near: Option<f32>,
    pub far: Option<f32>,
    /// A sphere around the scene.
    pub center: Vec3,
    pub radius: f32,
}

impl Lens {
    pub fn new(route: &Route, bounds: Bounds) -> Parsed<Self> {
        let (center, radius) = (bounds.center(), bounds.size().length() / 2.0);
        let lens = Self {
            yfov: route.fov.map_or(FOV, |fov| fov.0).to_radians(),
            half_height: route.orthographic.map(|height| height.0 / 2.0),
            near: route.near.map(|near| near.0),
            far: route.far.map(|far| far.0),
            center,
            // Even a scene that is one point needs a camera that stands apart from it.
            radius: radius.max(center.length() * 1e-6).max(1e-12),
        };
        check_planes(lens.near(), lens.far.unwrap_or(f32::INFINITY)).map(|()| lens)
    }

    pub fn near(&self) -> f32 {
        self.near.unwrap_or((self.radius / 100.0).min(0.1))
    }

    pub fn projection(&self, yfov: f32, position: Vec3) -> Projection {
        let near = self.near();
        match self.half_height {
            None => Projection::Perspective { yfov, near, far: self.far.unwrap_or(f32::INFINITY) },
            Some(half_height) => {
                let beyond = 2.0 * (near + position.distance(self.center) + self.radius);
                Projection::Orthographic { half_height, near, far: self.far.unwrap_or(beyond) }
            }
        }
    }
}
