//! Instances as the shaders read them.

use crate::meshlet::build::Baked;
use crate::scene::{Instance, Material, compute_largest_stretch};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

pub const MIRRORED: u32 = 1;
pub const TWO_SIDED: u32 = 2;
pub const MASKED: u32 = 4;
pub const NO_CONE: u32 = 8;
pub const NORMALS: u32 = 16;
pub const COLORS: u32 = 32;
pub const TEXTURED: u32 = 64;
pub const TRANSPARENT: u32 = 128;
pub const MATERIAL_SHIFT: u32 = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuInstance {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
    pub scale: f32,
    pub first_meshlet: u32,
    pub mesh: u32,
    pub flags: u32,
}

/// An instance's record, and its bounding sphere in world space.
pub fn pack(
    instance: &Instance,
    mesh: &Baked,
    first_meshlet: u32,
    material: &Material,
) -> (GpuInstance, Vec4) {
    let transform = instance.world_from_object;
    let linear = transform.matrix3.as_dmat3();
    let scale = compute_largest_stretch(linear);
    let determinant = linear.determinant();
    // The eye has no trustworthy place in the object space of a flattened instance.
    let flattened = determinant.abs() <= 1e-6 * scale.powi(3);
    let flags = [
        (MIRRORED, determinant < 0.0),
        (TWO_SIDED, material.two_sided),
        (MASKED, material.alpha_cutoff.is_some()),
        (TRANSPARENT, material.is_transparent()),
        (NO_CONE, material.two_sided || flattened),
        (NORMALS, mesh.has_normals),
        (COLORS, !mesh.colors.is_empty()),
        (
            TEXTURED,
            material.list_textures().iter().any(Option::is_some) || material.needs_tangents(),
        ),
    ];
    let row = |axis: usize| transform.matrix3.row(axis).extend(transform.translation[axis]);
    let scale = (scale as f32).max(1e-30);
    let record = GpuInstance {
        x: row(0),
        y: row(1),
        z: row(2),
        scale,
        first_meshlet,
        mesh: instance.mesh,
        flags: flags.iter().map(|&(flag, on)| u32::from(on) * flag).sum::<u32>()
            | instance.material << MATERIAL_SHIFT,
    };

    let (centre, radius) = (Vec3::from_slice(&mesh.sphere), mesh.sphere[3]);
    let rounding = 1e-6
        * (transform.translation.abs().element_sum()
            + (centre.abs().element_sum() + radius) * scale);
    (record, transform.transform_point3(centre).extend(radius * scale + rounding))
}
