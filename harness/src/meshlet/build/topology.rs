//! The bit fields of a meshlet's triangles and vertex references. `geometry.wgsl` decodes the same.
//!
//! Vertices are sorted along the meshlet, and triangles by their lowest corner. That corner then grows
//! almost linearly with the triangle's index, and the other two are close above it. So a triangle is:
//!
//! | Bits | Value |
//! |---|---|
//! | delta bits | corner 1, minus corner 0, minus 1 |
//! | delta bits | the same for corner 2 |
//! | residual bits | corner 0, minus its prediction, plus half the field's range |
//!
//! Without `layout.compact`, a triangle is three plain corners instead.
//! After the triangles, with no padding, comes each vertex's distance from [`Meshlet::first_vertex`].

use super::{Meshlet, Options};
use glam::Vec3;

/// [`Meshlet::corner_slope`] has this many fractional bits.
const SLOPE_SHIFT: u32 = 6;

/// Sorts a meshlet's `vertices`, which lie at `points` around `center`, and its `triangles`.
pub fn sort_meshlet(
    points: &[Vec3],
    center: Vec3,
    vertices: &mut [u32],
    triangles: &mut [[u8; 3]],
) {
    let offsets = points.iter().map(|point| point - center);
    let farthest =
        offsets.clone().max_by_key(|offset| offset.length_squared().to_bits()).unwrap_or_default();
    let axis = farthest / farthest.length_squared();
    // A coordinate from -1 to 1, above the vertex's index.
    let compute_key = |(offset, index): (Vec3, u32)| {
        u32::from(((offset.dot(axis) + 1.0) * 32767.0) as u16) << 8 | index
    };
    let mut keys: Vec<u32> = offsets.zip(0..).map(compute_key).collect();
    keys.sort_unstable();
    let mut new_indices = [0; 256];
    for (new_index, key) in keys.iter_mut().enumerate() {
        new_indices[*key as usize & 0xff] = new_index as u8;
        *key = vertices[*key as usize & 0xff];
    }
    vertices.copy_from_slice(&keys);

    let renumber = |corners: &[u8; 3]| {
        let [a, b, c] = corners.map(|corner| u32::from(new_indices[usize::from(corner)]));
        (a << 16 | b << 8 | c).min(b << 16 | c << 8 | a).min(c << 16 | a << 8 | b)
    };
    keys.clear();
    keys.extend(triangles.iter().map(renumber));
    keys.sort_unstable();
    for (corners, key) in triangles.iter_mut().zip(keys) {
        *corners = [16, 8, 0].map(|shift| (key >> shift) as u8);
    }
}

fn predict_corner(corner_slope: u8, triangle: u32) -> u32 {
    (triangle * u32::from(corner_slope)) >> SLOPE_SHIFT
}

/// Appends the bit fields of a sorted meshlet to `words`. `vertices` are indices into the baked mesh.
pub fn encode_meshlet(
    vertices: &[u32],
    triangles: &[[u8; 3]],
    level: u32,
    options: &Options,
    words: &mut Vec<u32>,
) -> Meshlet {
    let (first_vertex, last_vertex) =
        vertices.iter().fold((u32::MAX, 0), |(min, max), &v| (min.min(v), max.max(v)));
    let is_contiguous = vertices.iter().copied().eq(first_vertex..=last_vertex);
    let reference_bits = if is_contiguous { 0 } else { (last_vertex - first_vertex).bit_width() };

    // The least-squares line through the origin.
    let indexed = || triangles.iter().map(|corners| corners.map(u32::from)).zip(0_u32..);
    let (product_sum, square_sum) = indexed()
        .fold((0, 1), |(products, squares), ([a, ..], t)| (products + a * t, squares + t * t));
    let corner_slope =
        (((product_sum << SLOPE_SHIFT) + square_sum / 2) / square_sum).min(255) as u8;
    let get_residual =
        |corner: u32, triangle: u32| corner as i32 - predict_corner(corner_slope, triangle) as i32;
    let (mut delta_mask, mut residual_mask) = (0, 0);
    for ([a, b, c], triangle) in indexed() {
        delta_mask |= (b - a - 1) | (c - a - 1);
        let residual = get_residual(a, triangle);
        residual_mask |= (residual ^ residual >> 31) as u32;
    }
    let (delta_bits, residual_bits) = match options.is_compact {
        true => (delta_mask.bit_width(), residual_mask.bit_width() + 1),
        false => ((options.max_vertices - 1).bit_width(), 0),
    };
    let corner_widths = (residual_bits << 4 | delta_bits) as u8;

    let topology = words.len() as u32;
    let (mut pending, mut pending_bits) = (0_u64, 0);
    let mut write_field = |value: u32, width: u32| {
        pending |= u64::from(value) << pending_bits;
        pending_bits += width;
        if pending_bits >= 32 {
            words.push(pending as u32);
            (pending, pending_bits) = (pending >> 32, pending_bits - 32);
        }
    };
    for ([a, b, c], triangle) in indexed() {
        let residual = (get_residual(a, triangle) + (1 << residual_bits >> 1)) as u32;
        let [low, middle, high] =
            if options.is_compact { [b - a - 1, c - a - 1, residual] } else { [a, b, c] };
        write_field(
            (high << delta_bits | middle) << delta_bits | low,
            get_widths(corner_widths)[2],
        );
    }
    if !is_contiguous {
        vertices.iter().for_each(|vertex| write_field(vertex - first_vertex, reference_bits));
    }
    // Flushes a word that is part full, and no other.
    write_field(0, 31);
    Meshlet {
        topology,
        first_vertex,
        vertex_count: vertices.len() as u16,
        triangle_count: triangles.len() as u16,
        reference_bits: reference_bits as u8,
        level: level as u8,
        corner_widths,
        corner_slope,
    }
}

fn read_field(words: &[u32], meshlet: &Meshlet, first_bit: u32, width: u32) -> u32 {
    let word = (meshlet.topology + first_bit / 32) as usize;
    let pair = u64::from(words[word]) | u64::from(words[word + 1]) << 32;
    (pair >> (first_bit % 32)) as u32 & ((1 << width) - 1)
}

/// The bits of a delta, of a residual, and of a whole triangle.
fn get_widths(corner_widths: u8) -> [u32; 3] {
    let [delta_bits, residual_bits] = [corner_widths & 15, corner_widths >> 4].map(u32::from);
    [
        delta_bits,
        residual_bits,
        2 * delta_bits + if residual_bits == 0 { delta_bits } else { residual_bits },
    ]
}

/// The corners of a triangle, counted within `meshlet`.
pub fn decode_corners(words: &[u32], meshlet: &Meshlet, triangle: u32) -> [u32; 3] {
    let [delta_bits, residual_bits, triangle_bits] = get_widths(meshlet.corner_widths);
    let field = read_field(words, meshlet, triangle * triangle_bits, triangle_bits);
    let [low, middle] = [field, field >> delta_bits].map(|bits| bits & ((1 << delta_bits) - 1));
    let high = field >> (2 * delta_bits);
    if residual_bits == 0 {
        return [low, middle, high];
    }
    let first = predict_corner(meshlet.corner_slope, triangle) + high - (1 << residual_bits >> 1);
    [first, first + 1 + low, first + 1 + middle]
}

/// The index in the baked mesh of a corner of `meshlet`.
pub fn decode_vertex_index(words: &[u32], meshlet: &Meshlet, corner: u32) -> u32 {
    let first_bit = u32::from(meshlet.triangle_count) * get_widths(meshlet.corner_widths)[2];
    match u32::from(meshlet.reference_bits) {
        0 => meshlet.first_vertex + corner,
        width => {
            meshlet.first_vertex + read_field(words, meshlet, first_bit + corner * width, width)
        }
    }
}
