//! A piece of a mesh with its own small vertex arrays, so that work on it does not grow with the mesh.

use super::{bounds::compute_unit_scale, source::Source};
use glam::Vec3;
use meshopt::VertexDataAdapter;

/// Assigns indices from 0 to source vertices, in the order of their first use.
pub struct VertexRemap {
    /// The source vertex for each index.
    pub vertices: Vec<u32>,
    /// An open-addressed table of indices, plus one.
    slots: Vec<u32>,
}

impl VertexRemap {
    /// For at most `capacity` distinct vertices.
    pub fn new(capacity: usize) -> Self {
        let slots = vec![0; (capacity + capacity / 4 + 1).next_power_of_two()];
        Self { vertices: Vec::with_capacity(capacity), slots }
    }

    #[inline]
    pub fn insert_vertex(&mut self, vertex: u32) -> u32 {
        let mut slot = (u64::from(vertex).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot].checked_sub(1) {
                Some(index) if self.vertices[index as usize] == vertex => return index,
                Some(_) => slot += 1,
                None => {
                    self.vertices.push(vertex);
                    self.slots[slot] = self.vertices.len() as u32;
                    return self.slots[slot] - 1;
                }
            }
        }
    }
}

pub struct Patch {
    /// The source vertex for each of the patch's.
    pub vertices: Vec<u32>,
    /// Multiplied by `scale`, so that squares and areas neither overflow nor underflow.
    pub positions: Vec<Vec3>,
    /// A power of two, which loses no precision.
    pub scale: f32,
}

impl Patch {
    pub fn new(source: &Source, VertexRemap { vertices, .. }: VertexRemap) -> Self {
        let mut positions: Vec<Vec3> = vertices.iter().map(|&v| source.get_position(v)).collect();
        let magnitudes = positions.iter().fold(Vec3::ZERO, |max, position| max.max(position.abs()));
        let scale = compute_unit_scale(magnitudes.max_element());
        positions.iter_mut().for_each(|position| *position *= scale);
        Self { vertices, positions, scale }
    }

    pub fn get_adapter(&self) -> VertexDataAdapter<'_> {
        VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), size_of::<Vec3>(), 0)
            .expect("positions are whole vertices")
    }
}
