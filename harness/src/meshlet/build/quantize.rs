//! Moves the vertices of dense meshes to a power-of-two grid, so that the compact format holds them
//! without further loss. Every later step sees the moved positions, so bounds and borders agree.

use super::{
    FIRST_FITTED_LEVEL, TASK_SIZE,
    box_tree::Aabb,
    source::{Part, Source},
    vertex::GRID_SIZE,
};
use glam::Vec3;
use rayon::prelude::*;

/// A mesh with fewer triangles would save little, and keeps its exact vertices.
const MIN_TRIANGLE_COUNT: u64 = 4096;
/// The median edge is at least this many grid steps long.
const STEPS_PER_MEDIAN_EDGE: f32 = 256.0;
/// A position stays exact if an edge or a gap to another layer is shorter than this many steps.
pub const STEPS_PER_FEATURE: f32 = 16.0;
/// A mesh with a larger share of exact positions keeps them all.
const MAX_EXACT_SHARE: f64 = 0.25;
const EDGE_SAMPLE_COUNT: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Grid {
    step: f32,
    max_step: f32,
}

impl Grid {
    /// The step for the vertices of `level`. Edges double every second level, and fitted levels have
    /// vertices of their own.
    pub fn get_step(self, level: u32) -> f32 {
        let doubling_count = if level < FIRST_FITTED_LEVEL { 0 } else { (level / 2).min(31) };
        (self.step * (1_u32 << doubling_count) as f32).min(self.max_step)
    }
}

pub fn snap_position(position: Vec3, step: f32) -> Vec3 {
    (position / step).round() * step + 0.0
}

pub struct Quantization {
    /// For each part; `None` if all its vertices are exact.
    pub grids: Vec<Option<Grid>>,
    /// By position ID.
    pub is_exact: Vec<bool>,
}

/// Quantizes the parts of `source` that allow it. `clearances` is the result of `find_clearances`.
pub fn quantize_source(source: &mut Source, clearances: &[f32], is_enabled: bool) -> Quantization {
    // Another mesh may continue an open border, and its grid would differ.
    let mut is_exact = source.is_open_border.clone();
    let mut grids = vec![None; source.parts.len()];
    for (index, grid) in grids.iter_mut().enumerate().filter(|_| is_enabled) {
        let part = &source.parts[index];
        let Some(Grid { step, max_step }) = choose_grid(source, part) else { continue };
        let min_length = step * STEPS_PER_FEATURE;
        let list_fine_vertices = |vertices: [u32; 3]| {
            let [a, b, c] = vertices.map(|vertex| source.get_position(vertex));
            let shortest =
                a.distance_squared(b).min(b.distance_squared(c)).min(c.distance_squared(a));
            let ids = vertices.map(|vertex| source.get_position_id(vertex));
            let clearance = clearances.get(ids[0] as usize);
            let is_fine = shortest < min_length * min_length
                || clearance.is_some_and(|c| c.abs() < min_length);
            is_fine.then_some(ids)
        };
        let fine_ids: Vec<[u32; 3]> =
            source.iter_triangles(part).filter_map(list_fine_vertices).collect();
        fine_ids.as_flattened().iter().for_each(|&id| is_exact[id as usize] = true);

        let first_vertex = part.first_vertex as usize;
        let vertices = first_vertex..first_vertex + part.mesh.positions.len();
        let ids = source.position_ids[vertices.clone()].par_iter().with_min_len(TASK_SIZE);
        let exact_count = ids.clone().filter(|&&id| is_exact[id as usize]).count();
        if exact_count as f64 <= MAX_EXACT_SHARE * vertices.len() as f64 {
            let positions = ids.zip(&mut source.positions[vertices]);
            positions.filter(|(id, _)| !is_exact[**id as usize]).for_each(|(_, position)| {
                *position = snap_position(*position, step);
            });
            *grid = Some(Grid { step, max_step });
        }
    }
    Quantization { grids, is_exact }
}

fn choose_grid(source: &Source, part: &Part) -> Option<Grid> {
    let triangle_count = part.mesh.triangles();
    if triangle_count < MIN_TRIANGLE_COUNT {
        return None;
    }
    let sample_edge = |index: u64| {
        let corners =
            source.get_triangle(part, (index * triangle_count / EDGE_SAMPLE_COUNT) as u32)?;
        let [start, end] = [index, index + 1].map(|i| source.get_position(corners[i as usize % 3]));
        Some(start.distance(end))
    };
    let mut lengths: Vec<f32> = (0..EDGE_SAMPLE_COUNT).filter_map(sample_edge).collect();
    lengths.sort_unstable_by(f32::total_cmp);
    let aabb = compute_box(&part.mesh.positions);
    let round_down = |value: f32| f32::from_bits(value.to_bits() & 0x7f80_0000);
    let box_step = round_down(aabb.get_size().max_element() / GRID_SIZE as f32);
    let step = round_down(lengths.get(lengths.len() / 2)? / STEPS_PER_MEDIAN_EDGE).min(box_step);
    // Outside this range, squared lengths or coordinates over `step` are not normal numbers.
    let is_valid =
        (1e-18..1e15).contains(&step) && (aabb.min.abs().max(aabb.max.abs()) / step).is_finite();
    is_valid.then_some(Grid { step, max_step: 2.0 * box_step })
}

pub fn compute_box(positions: &[Vec3]) -> Aabb {
    let boxes =
        positions.par_chunks(TASK_SIZE).map(|chunk| Aabb::from_points(chunk.iter().copied()));
    boxes.reduce(|| Aabb::EMPTY, Aabb::merge)
}
