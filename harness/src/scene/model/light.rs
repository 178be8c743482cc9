//! The lights that a file brings, as glTF's `KHR_lights_punctual` defines them.

use glam::{Affine3, Vec3};

/// A light without extent. It casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// How it spreads.
    pub kind: LightKind,
    /// Linear colour times intensity. An irradiance of π makes a white, matte surface white.
    pub intensity: Vec3,
    /// In world space.
    pub position: Vec3,
    /// The unit vector along which a directional or spot light shines.
    pub direction: Vec3,
    /// The distance at which a point or spot light has faded out. It may be infinite.
    pub range: f32,
    /// An index into [`Scene::objects`](crate::Scene::objects).
    pub object: u32,
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel rays.
    Directional,
    /// Equal in all directions.
    Point,
    /// A cone, with angles from its axis in radians.
    Spot {
        /// Where it starts to fade.
        inner_angle: f32,
        /// Where it ends.
        outer_angle: f32,
    },
}

impl Light {
    /// The light of an asset that `transform` places, which lights that asset as it did before.
    pub(in crate::scene) fn apply_transform(self, transform: Affine3) -> Self {
        let scale = libm::cbrtf(transform.matrix3.determinant().abs()).max(1e-9);
        let gain = if self.kind == LightKind::Directional { 1.0 } else { scale * scale };
        Self {
            intensity: (self.intensity * gain).min(Vec3::MAX),
            position: transform.transform_point3(self.position),
            direction: transform.transform_vector3(self.direction).normalize_or(self.direction),
            range: self.range * scale,
            ..self
        }
    }
}
