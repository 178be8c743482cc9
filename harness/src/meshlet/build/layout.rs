//! Orders a part's vertices by first use, which follows the groups through space and so keeps each
//! meshlet's references short, and encodes them.

use super::{
    FIRST_FITTED_LEVEL, Node, TASK_SIZE,
    attributes::VertexAttributes,
    box_tree::Aabb,
    cluster::Cluster,
    quantize::Grid,
    source::{Part, Source},
    vertex::{self, BLOCK_SIZE, GRID_SIZE, Slot, Vertex},
};
use crate::settings::meshlet::VertexLayout;
use bytemuck::Zeroable;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Meshlets whose vertices one task orders.
const BATCH_SIZE: usize = 256;
/// In [`VertexOrder::vertices`]: no vertex.
const PADDING: u32 = u32::MAX;
/// In [`VertexOrder::vertices`]: the second half of a slot that the previous vertex fills.
const WHOLE_SLOT: u32 = u32::MAX - 1;

pub struct VertexOrder<'a> {
    source: &'a Source<'a>,
    part: &'a Part<'a>,
    is_quantized: bool,
    /// The source vertex for each index of the baked mesh.
    vertices: Vec<u32>,
    /// The grid step of each block. Empty in the exact format.
    block_steps: Vec<f32>,
}

impl<'a> VertexOrder<'a> {
    /// Replaces the source vertices of `clusters` with indices into the baked mesh. `scratch` has an element
    /// for each source vertex, and only those of `part` are written.
    pub fn new(
        source: &'a Source<'a>,
        part: &'a Part<'a>,
        grid: Option<Grid>,
        layout: VertexLayout,
        clusters: &mut [Cluster],
        groups: &[Node],
        scratch: &[AtomicU32],
    ) -> Self {
        let mut order = Self {
            source,
            part,
            is_quantized: grid.is_some(),
            vertices: Vec::new(),
            block_steps: Vec::new(),
        };
        if layout == VertexLayout::Local {
            let vertices = clusters.iter_mut().flat_map(|cluster| &mut cluster.vertices);
            order.vertices =
                vertices.zip(0..).map(|(vertex, index)| std::mem::replace(vertex, index)).collect();
            return order;
        }
        // A fitted level copies the few vertices that it shares with finer ones, to keep references short.
        let get_level = |cluster: &Cluster| {
            groups[cluster.bounds.group as usize].level.max(FIRST_FITTED_LEVEL - 1)
        };
        for section in clusters.chunk_by_mut(|a, b| get_level(a) == get_level(b)) {
            let step = grid.map(|grid| grid.get_step(get_level(&section[0])));
            order.add_section(section, step, scratch);
        }
        order
    }

    /// Adds the vertices of meshlets that share them. Each vertex goes to the first batch that uses it.
    fn add_section(&mut self, clusters: &mut [Cluster], step: Option<f32>, scratch: &[AtomicU32]) {
        let visit_vertices = |visit: &(dyn Fn(u32, &[u32]) + Sync)| {
            clusters.par_chunks(BATCH_SIZE).enumerate().for_each(|(index, batch)| {
                batch.iter().for_each(|cluster| visit(index as u32, &cluster.vertices));
            });
        };
        visit_vertices(&|index, vertices| {
            vertices.iter().for_each(|&v| scratch[v as usize].store(index, Relaxed))
        });
        visit_vertices(&|index, vertices| {
            for owner in vertices
                .iter()
                .map(|&v| &scratch[v as usize])
                .filter(|owner| owner.load(Relaxed) > index)
            {
                owner.fetch_min(index, Relaxed);
            }
        });
        let order_batch = |(index, batch): (usize, &[Cluster])| {
            let mut vertices = Vec::new();
            for &vertex in batch.iter().flat_map(|cluster| &cluster.vertices) {
                if scratch[vertex as usize].load(Relaxed) == index as u32 {
                    scratch[vertex as usize].store(PADDING, Relaxed);
                    vertices.push(vertex);
                }
            }
            step.map(|step| arrange_blocks(self.source, &vertices, step)).unwrap_or(vertices)
        };
        let batches: Vec<Vec<u32>> =
            clusters.par_chunks(BATCH_SIZE).enumerate().map(order_batch).collect();
        let first_index = self.vertices.len();
        batches.iter().for_each(|batch| self.vertices.extend_from_slice(batch));
        if let Some(step) = step {
            self.block_steps.resize(self.vertices.len() / BLOCK_SIZE, step);
        }
        let added = self.vertices.par_iter().with_min_len(TASK_SIZE).enumerate().skip(first_index);
        added.filter(|(_, vertex)| **vertex < WHOLE_SLOT).for_each(|(index, &vertex)| {
            scratch[vertex as usize].store(index as u32, Relaxed);
        });
        clusters.par_iter_mut().with_min_len(BATCH_SIZE).for_each(|cluster| {
            cluster
                .vertices
                .iter_mut()
                .for_each(|vertex| *vertex = scratch[*vertex as usize].load(Relaxed));
        });
    }

    pub fn is_compact(&self) -> bool {
        !self.block_steps.is_empty()
    }

    pub fn iter_source_vertices(&self) -> impl ParallelIterator<Item = u32> {
        self.vertices
            .par_iter()
            .with_min_len(TASK_SIZE)
            .copied()
            .filter(|&vertex| vertex < WHOLE_SLOT)
    }

    /// An attribute for each vertex index, or nothing unless `is_present`.
    pub fn gather_attribute<T: Zeroable + Send>(
        &self,
        is_present: bool,
        select: impl Fn(VertexAttributes) -> T + Sync,
    ) -> Vec<T> {
        let vertices = if is_present { &self.vertices[..] } else { &[] };
        let get_value = |&vertex: &u32| match vertex {
            PADDING | WHOLE_SLOT => T::zeroed(),
            _ => select(self.source.get_attributes(self.part, vertex)),
        };
        vertices.par_iter().with_min_len(TASK_SIZE).map(get_value).collect()
    }

    pub fn encode_slots(&self) -> Vec<Slot> {
        if !self.is_compact() {
            let vertices = self.vertices.par_iter().with_min_len(TASK_SIZE);
            return vertices.map(|&vertex| bytemuck::cast(self.get_vertex(vertex))).collect();
        }
        let mut slots = vec![[0; 4]; self.vertices.len() / 2];
        let blocks = slots.par_chunks_mut(BLOCK_SIZE / 2).zip(self.vertices.par_chunks(BLOCK_SIZE));
        blocks.zip(&self.block_steps).with_min_len(TASK_SIZE / BLOCK_SIZE).for_each(
            |((slots, vertices), &step)| {
                let pairs = vertices.as_chunks::<2>().0;
                let halves = pairs
                    .iter()
                    .filter(|pair| pair[1] != WHOLE_SLOT)
                    .flatten()
                    .filter(|&&v| v != PADDING);
                let origin =
                    Aabb::from_points(halves.map(|&vertex| self.source.get_position(vertex)))
                        .min
                        .into();
                let encode_half = |vertex: u32| match vertex {
                    PADDING => [0; 2],
                    _ => vertex::encode_half_slot(self.get_vertex(vertex), origin, step),
                };
                for (slot, &pair) in slots.iter_mut().zip(pairs) {
                    *slot = match pair {
                        [vertex, WHOLE_SLOT] => vertex::encode_whole_slot(self.get_vertex(vertex)),
                        _ => bytemuck::cast(pair.map(encode_half)),
                    };
                }
                slots[0] = vertex::encode_block_header(origin, step);
            },
        );
        slots
    }

    /// Both layouts round alike, so that they draw the same image.
    fn get_vertex(&self, source_vertex: u32) -> Vertex {
        let normal =
            vertex::encode_normal(self.source.get_attributes(self.part, source_vertex).normal);
        Vertex {
            position: self.source.get_position(source_vertex),
            normal: if self.is_quantized { vertex::quantize_normal(normal) } else { normal },
        }
    }
}

/// Lays `vertices` out in whole blocks of the compact format.
fn arrange_blocks(source: &Source, vertices: &[u32], step: f32) -> Vec<u32> {
    let (mut blocks, mut aabb, mut free_half) = (Vec::new(), Aabb::EMPTY, None);
    for &vertex in vertices {
        let position = source.get_position(vertex);
        let is_on_grid = (position / step).as_i64vec3().as_vec3() * step == position;
        let fits = |aabb: Aabb| {
            is_on_grid
                && aabb.add_point(position).get_size().max_element() < GRID_SIZE as f32 * step
        };
        if let Some(index) = free_half.take_if(|_| fits(aabb)) {
            (blocks[index], aabb) = (vertex, aabb.add_point(position));
            continue;
        }
        if blocks.len().is_multiple_of(BLOCK_SIZE) {
            blocks.extend([PADDING; 2]);
            (aabb, free_half) = (Aabb::EMPTY, None);
        }
        if fits(aabb) {
            (aabb, free_half) = (aabb.add_point(position), Some(blocks.len() + 1));
            blocks.extend([vertex, PADDING]);
        } else {
            blocks.extend([vertex, WHOLE_SLOT]);
        }
    }
    blocks.resize(blocks.len().next_multiple_of(BLOCK_SIZE), PADDING);
    blocks
}
