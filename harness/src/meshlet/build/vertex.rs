//! The two vertex formats, both in slots of 16 bytes. `geometry.wgsl` decodes the same.
//!
//! In the exact format, vertex `i` is slot `i`, a [`Vertex`]. In the compact format it is half of slot
//! `i / 2`, and each block of [`BLOCK_SIZE`] halves starts with a slot that holds an origin and a step.
//!
//! | Word | Bits, from the lowest |
//! |---|---|
//! | 0 | X in steps from the origin (14), Y (14), the low bits of the normal's X (4) |
//! | 1 | zero (1), the high bits of the normal's X (7), Z (14), the normal's Y (10) |
//!
//! A vertex off the grid or out of the block's range takes a whole slot instead: a [`Vertex`] with the
//! lowest bit of its last word set.

use bytemuck::{Pod, Zeroable, cast};
use glam::{UVec3, Vec2, Vec3};

pub type Slot = [u32; 4];
/// Vertex indices in a block of the compact format. The first two hold no vertex.
pub const BLOCK_SIZE: usize = 64;
pub const BLOCK_SLOT_COUNT: usize = BLOCK_SIZE / 2;
/// Grid points along each axis of a block.
pub const GRID_SIZE: u32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    /// Octahedral, as two signed normalised halves; the upper hemisphere is +Z.
    pub normal: [i16; 2],
}

/// A unit vector as [`Vertex::normal`] holds it.
pub fn encode_normal(normal: Vec3) -> [i16; 2] {
    let flat = normal.truncate() / normal.abs().element_sum().max(f32::MIN_POSITIVE);
    let folded = (1.0 - Vec2::new(flat.y, flat.x).abs()) * (flat + 0.0).signum();
    let point = if normal.z < 0.0 { folded } else { flat };
    (point * 32767.0).round().to_array().map(|value| value as i16)
}

/// Rounds an encoded normal to the 11 and 10 bits of the compact format.
pub fn quantize_normal([x, y]: [i16; 2]) -> [i16; 2] {
    [x.saturating_add(16) & !31, y.saturating_add(32) & !63]
}

pub fn encode_block_header(origin: Vec3, step: f32) -> Slot {
    origin.extend(step).to_array().map(f32::to_bits)
}

/// `vertex` has a quantized normal, and lies on the grid and in the range of its block.
pub fn encode_half_slot(vertex: Vertex, origin: Vec3, step: f32) -> [u32; 2] {
    let UVec3 { x, y, z } = ((vertex.position - origin) / step).as_uvec3();
    let normal: u32 = cast(vertex.normal);
    [x | y << 14 | (normal >> 5) << 28, ((normal >> 8) & 0xfe) | z << 8 | (normal & 0xffc0_0000)]
}

/// `vertex` has a quantized normal.
pub fn encode_whole_slot(vertex: Vertex) -> Slot {
    let [x, y, z, normal]: Slot = cast(vertex);
    [x, y, z, normal | 1]
}

#[cfg(test)]
pub fn decode_compact_vertex(slots: &[Slot], index: usize) -> Vertex {
    let slot @ [x, y, z, last_word] = slots[index / 2];
    if last_word & 1 != 0 {
        return cast([x, y, z, last_word & !1]);
    }
    let header = glam::Vec4::from(slots[index / BLOCK_SIZE * BLOCK_SLOT_COUNT].map(f32::from_bits));
    let [low, high] = slot.as_chunks().0[index % 2];
    let steps = UVec3::new(low, low >> 14, high >> 8) & (GRID_SIZE - 1);
    Vertex {
        position: header.truncate() + steps.as_vec3() * header.w,
        normal: cast((low >> 28) << 5 | (high & 0xfe) << 8 | (high & 0xffc0_0000)),
    }
}
