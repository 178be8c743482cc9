//! One frame's point of view.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

/// A camera that looks down its own -Z, with +Y up. The image's size sets its aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In world space.
    pub position: Vec3,
    /// Turns view space into world space.
    pub rotation: Quat,
    /// How view space reaches the image.
    pub projection: Projection,
}

/// A lens. Distances are along the view direction, and `near < far`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// A pinhole.
    Perspective {
        /// The vertical field of view in radians.
        yfov: f32,
        /// Above zero.
        near: f32,
        /// May be infinite.
        far: f32,
    },
    /// Parallel rays.
    Orthographic {
        /// Half of the height in view.
        half_height: f32,
        /// Zero or more.
        near: f32,
        /// Finite.
        far: f32,
    },
}

impl Camera {
    /// A camera at `position` that faces `target`, without roll.
    pub fn looking_at(position: Vec3, target: Vec3, projection: Projection) -> Self {
        let back = (position - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        let rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
        Self { position, rotation, projection }
    }

    /// The matrix into wgpu's clip space, with reversed depth: 1 at the near plane and 0 at the far one.
    pub fn clip_from_world(&self, aspect: f32) -> Mat4 {
        let (scale, z, w) = match self.projection {
            Projection::Perspective { yfov, near, far } => {
                let slope = near / (far - near);
                let (z, w) = (Vec4::new(0.0, 0.0, slope, -1.0), Vec4::Z * near * (1.0 + slope));
                (1.0 / libm::tanf(yfov / 2.0), z, w)
            }
            Projection::Orthographic { half_height, near, far } => {
                let slope = 1.0 / (far - near);
                (1.0 / half_height, Vec4::Z * slope, Vec4::new(0.0, 0.0, far * slope, 1.0))
            }
        };
        Mat4::from_cols(Vec4::X * scale / aspect, Vec4::Y * scale, z, w)
            * Mat4::from_quat(self.rotation.inverse())
            * Mat4::from_translation(-self.position)
    }
}
