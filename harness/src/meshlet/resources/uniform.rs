//! The uniform that every pass reads.

use crate::scene::{Camera, Projection};
use crate::settings::Size;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// A camera as the shaders use it; `frame.wgsl` describes the fields.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ViewUniform {
    pub right: Vec3,
    pub focal: f32,
    pub down: Vec3,
    pub near: f32,
    pub forward: Vec3,
    pub far_depth: f32,
    pub eye: Vec3,
    pub perspective: f32,
    pub depth_scale: f32,
    pub depth_offset: f32,
    pub reach: f32,
    pub unused: f32,
}

impl ViewUniform {
    /// The uniform of `camera` in a scene that lies between `corners`.
    pub fn new(camera: &Camera, size: Size, corners: [Vec3; 2]) -> Self {
        // Above the least depth that a visibility word holds, so that the background hides what is clamped to that.
        const FARTHEST: f32 = 1.0 / (1u32 << 31) as f32;
        // Keeping a linear depth away from 0 leaves room below for what lies past the far plane.
        const LEAST_ORTHOGRAPHIC: f32 = 1.0 / 1024.0;
        let half_height = size.height as f32 / 2.0;
        let common = Self {
            right: camera.rotation * Vec3::X,
            down: camera.rotation * Vec3::NEG_Y,
            forward: camera.rotation * Vec3::NEG_Z,
            eye: camera.position,
            reach: (corners[0] - camera.position)
                .abs()
                .max((corners[1] - camera.position).abs())
                .length(),
            ..Self::default()
        };
        match camera.projection {
            Projection::Perspective { yfov, near, far } => Self {
                focal: half_height / libm::tanf(yfov / 2.0),
                near,
                far_depth: (near / far).max(FARTHEST),
                perspective: 1.0,
                depth_offset: near,
                ..common
            },
            Projection::Orthographic { half_height: half_view, near, far } => {
                // Hardware paths divide by depth, so it must stay positive where the scene passes the far plane.
                let depth_scale = (LEAST_ORTHOGRAPHIC - 1.0) / (far - near).max(2.0 * common.reach);
                Self {
                    focal: half_height / half_view,
                    near,
                    far_depth: 1.0 + (far - near) * depth_scale,
                    depth_scale,
                    depth_offset: 1.0 - near * depth_scale,
                    ..common
                }
            }
        }
    }
}

/// `Frame` in `frame.wgsl`, padded to the alignment of a uniform binding.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniform {
    pub camera: ViewUniform,
    pub occluder: ViewUniform,
    pub size: [u32; 2],
    pub blocks: [u32; 2],
    pub phase: u32,
    pub tests: u32,
    pub lod_error: f32,
    pub instance_count: u32,
    pub instance_shift: u32,
    pub depth_mask: u32,
    pub word_half: u32,
    pub view: u32,
    pub min_pyramid_level: u32,
    pub padding: [u32; 11],
}

/// Which copy of [`FrameUniform`], and which lists, a pass is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Before the frame's first pyramid.
    Early,
    /// After it.
    Late,
    /// The early lists again, for the visibility word's lower half.
    EarlyLower,
    /// The late lists again.
    LateLower,
}

impl Slot {
    pub const ALL: [Self; 4] = [Self::Early, Self::Late, Self::EarlyLower, Self::LateLower];

    pub fn phase(self) -> usize {
        self as usize % 2
    }

    /// The slot that draws the same lists for the lower half.
    pub fn lower(self) -> Self {
        Self::ALL[2 + self.phase()]
    }
}
