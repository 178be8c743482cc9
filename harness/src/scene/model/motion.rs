//! Which instances move, and how.

use crate::scene::animation::Animations;
use glam::{Affine3, Vec3};

/// A scene's moving instances. [`Scene::instances`](super::Scene::instances) has them at rest.
#[derive(Clone, Debug, Default)]
pub struct Motion {
    pub(crate) instances: Vec<MovingInstance>,
    pub(crate) animations: Animations,
}

#[derive(Clone, Copy, Debug)]
pub struct MovingInstance {
    /// An index into the instances of its scene or prefab.
    pub index: u32,
    pub attachment: Option<Attachment>,
    /// Applied after the attachment.
    pub oscillation: Option<Oscillation>,
}

/// The instance's transform is `world_from_file`, times its node's transform, times `node_from_object`.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    /// An index into [`Animations::nodes`].
    pub node: usize,
    pub world_from_file: Affine3,
    pub node_from_object: Affine3,
}

/// A spin about a vertical axis, and then a sine wave along a line. It is in world space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oscillation {
    /// A point on the axis.
    pub pivot: Vec3,
    pub turns_per_second: f32,
    pub amplitude: Vec3,
    pub cycles_per_second: f32,
    /// Of the wave at time 0, in cycles.
    pub phase: f32,
}
