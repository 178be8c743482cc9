//! Moving instances as `animate.wgsl` reads them.

use super::{geometry::Geometry, heap::ABSENT, instances::MIRRORED, memory::Memory};
use crate::error::{Error, Result};
use crate::meshlet::build::Baked;
use crate::scene::{
    FRAME_SECONDS, MovingInstance, NodeBound, Player, Scene, compute_largest_stretch,
};
use crate::worker::Frame;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3, Vec3, Vec4};
use wgpu::BufferUsages as Usage;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuMovingInstance {
    pub world_from_file: [Vec4; 3],
    pub node_from_object: [Vec4; 3],
    pub mesh_sphere: Vec4,
    pub pivot: Vec3,
    pub turns_per_second: f32,
    pub amplitude: Vec3,
    pub cycles_per_second: f32,
    pub phase: f32,
    pub index: u32,
    pub node: u32,
    pub padding: u32,
}

pub struct MotionResources {
    pub instance_count: u32,
    player: Player,
    moving_instances: wgpu::Buffer,
    animation_state: wgpu::Buffer,
}

impl MotionResources {
    /// None if nothing moves under `selection`, the value of `scene.animation`. Otherwise it
    /// extends the corners and the flags of `geometry` to hold in every frame.
    pub fn upload(
        memory: &mut Memory<'_>,
        scene: &Scene,
        baked: &[Baked],
        selection: &str,
        geometry: &mut Geometry,
    ) -> Result<Option<Self>> {
        let player = scene.motion.animations.create_player(selection);
        let player = player.map_err(|cause| Error::Input(format!("`scene.animation`: {cause}")))?;
        let bounds = player.compute_bounds();
        let mut records = Vec::new();
        for &(mut moving) in &scene.motion.instances {
            moving.attachment.take_if(|attachment| !bounds[attachment.node].is_driven);
            if moving.attachment.is_none() && moving.oscillation.is_none() {
                continue;
            }
            let instance = &scene.instances[moving.index as usize];
            let mesh_sphere = Vec4::from(baked[instance.mesh as usize].sphere);
            let swept =
                compute_swept_sphere(&moving, instance.world_from_object, mesh_sphere, &bounds);
            let [low, high] = geometry.corners;
            geometry.corners =
                [low.min(swept.truncate() - swept.w), high.max(swept.truncate() + swept.w)];
            if moving.attachment.is_some_and(|attachment| bounds[attachment.node].may_mirror) {
                geometry.flags |= MIRRORED;
            }
            let (world_from_file, node, node_from_object) = match moving.attachment {
                Some(to) => (to.world_from_file, to.node as u32, to.node_from_object),
                None => (Affine3::IDENTITY, ABSENT, instance.world_from_object),
            };
            let oscillation = moving.oscillation.unwrap_or_default();
            records.push(GpuMovingInstance {
                world_from_file: get_rows(world_from_file),
                node_from_object: get_rows(node_from_object),
                mesh_sphere,
                pivot: oscillation.pivot,
                turns_per_second: oscillation.turns_per_second,
                amplitude: oscillation.amplitude,
                cycles_per_second: oscillation.cycles_per_second,
                phase: oscillation.phase,
                index: moving.index,
                node,
                padding: 0,
            });
        }
        if records.is_empty() {
            return Ok(None);
        }
        // With space for one node at least, which the shader's binding must have.
        let state_bytes = (size_of::<Vec4>() * (1 + 3 * bounds.len().max(1))) as u64;
        Ok(Some(Self {
            instance_count: records.len() as u32,
            player,
            moving_instances: memory.upload("moving_instances", &records, Usage::STORAGE)?,
            animation_state: memory.buffer(
                "animation_state",
                state_bytes,
                Usage::STORAGE | Usage::COPY_DST,
            )?,
        }))
    }

    /// Uploads the frame's time and the transforms of the nodes.
    pub fn upload_state(&self, frame: &mut Frame<'_>) {
        let time = Vec4::X * (f64::from(frame.index) * FRAME_SECONDS) as f32;
        let nodes = self.player.compute_transforms(frame.index).into_iter();
        let rows = nodes.flat_map(|node| {
            get_rows(Affine3::from_cols_array(&node.to_cols_array().map(|value| value as f32)))
        });
        let state = Vec::from_iter([time].into_iter().chain(rows));
        frame.write_buffer(&self.animation_state, bytemuck::cast_slice(&state));
    }

    /// Under their names in WGSL.
    pub fn list_buffers(&self) -> [(&'static str, &wgpu::Buffer); 2] {
        [("moving_instances", &self.moving_instances), ("animation_state", &self.animation_state)]
    }
}

fn get_rows(transform: Affine3) -> [Vec4; 3] {
    [0, 1, 2].map(|axis| transform.matrix3.row(axis).extend(transform.translation[axis]))
}

fn transform_sphere(transform: Affine3, sphere: Vec4) -> Vec4 {
    let stretch = compute_largest_stretch(transform.matrix3.as_dmat3()) as f32;
    transform.transform_point3(sphere.truncate()).extend(sphere.w * stretch)
}

/// A sphere that holds the instance in every frame.
fn compute_swept_sphere(
    moving: &MovingInstance,
    rest: Affine3,
    mesh_sphere: Vec4,
    bounds: &[NodeBound],
) -> Vec4 {
    let sphere = moving.attachment.map_or(transform_sphere(rest, mesh_sphere), |attachment| {
        let (local, bound) =
            (transform_sphere(attachment.node_from_object, mesh_sphere), bounds[attachment.node]);
        let radius = bound.radius + bound.stretch * f64::from(local.truncate().length() + local.w);
        transform_sphere(attachment.world_from_file, bound.centre.extend(radius).as_vec4())
    });
    moving.oscillation.map_or(sphere, |oscillation| {
        let radius = oscillation.pivot.distance(sphere.truncate())
            + sphere.w
            + oscillation.amplitude.length();
        oscillation.pivot.extend(radius)
    })
}
