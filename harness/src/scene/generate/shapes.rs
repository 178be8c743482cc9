//! The surfaces that generators are made of.

use crate::scene::model::{Mesh, smooth_normals};
use glam::{Affine3, Mat3, Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;
use std::f32::consts::TAU;

/// A grid over the unit square, whose front sees `u` run right and `v` run up.
/// Its texture repeats `tiles` times.
pub fn patch([across, up]: [u32; 2], tiles: Vec2, point: impl Fn(Vec2) -> Vec3 + Sync) -> Mesh {
    let row = across + 1;
    let place =
        |index| vec2((index % row) as f32 / across as f32, (index / row) as f32 / up as f32);
    let vertices = || (0..row * (up + 1)).into_par_iter().with_min_len(4096).map(place);
    let cell = |cell| {
        let corner = cell / across * row + cell % across;
        [corner, corner + 1, corner + row + 1, corner, corner + row + 1, corner + row]
    };
    let mut mesh =
        smooth(vertices().map(&point).collect(), (0..across * up).flat_map(cell).collect());
    mesh.uvs[0] = vertices().map(|uv| vec2(uv.x, 1.0 - uv.y) * tiles).collect();
    mesh
}

pub fn smooth(positions: Vec<Vec3>, indices: Vec<u32>) -> Mesh {
    Mesh { normals: smooth_normals(&positions, &indices), positions, indices, ..Mesh::default() }
}

/// Two triangles from `corner`, with a texture that repeats every `tile`.
pub fn quad(corner: Vec3, right: Vec3, up: Vec3, tile: f32) -> Mesh {
    let tiles = vec2(right.length(), up.length()) / tile;
    patch([1, 1], tiles, |uv| corner + right * uv.x + up * uv.y)
}

/// A square that faces up, centred on the origin, in `cells` by `cells` pieces.
pub fn ground(side: f32, cells: u32, tile: f32) -> Mesh {
    patch([cells; 2], Vec2::splat(side / tile), |uv| vec3(uv.x - 0.5, 0.0, 0.5 - uv.y) * side)
}

/// A box between two corners.
pub fn block(min: Vec3, max: Vec3, tile: f32) -> Mesh {
    let [x, y, z] = Vec3::AXES.map(|axis| axis * (max - min));
    let faces = [
        (min + z, x, y),
        (min + x, -x, y),
        (min + x + z, -z, y),
        (min, z, y),
        (min + y + z, x, -z),
        (min, x, z),
    ];
    joined(faces.map(|(corner, right, up)| quad(corner, right, up, tile)))
}

/// A surface around the Y axis, with `radius` of the angle and of the height's share.
pub fn lathe(cells: [u32; 2], height: f32, radius: impl Fn(f32, f32) -> f32 + Sync) -> Mesh {
    let mut mesh = patch(cells, Vec2::ONE, |uv| {
        let angle = uv.x % 1.0 * TAU;
        let ((x, z), radius) = (libm::sincosf(angle), radius(angle, uv.y));
        vec3(x * radius, uv.y * height, z * radius)
    });
    for ring in mesh.normals.chunks_mut(cells[0] as usize + 1) {
        let seam = (ring[0] + ring[ring.len() - 1]).normalize_or(Vec3::Y);
        (ring[0], ring[ring.len() - 1]) = (seam, seam);
    }
    mesh
}

/// One mesh of several patches.
pub fn joined(parts: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut whole = Mesh::default();
    for part in parts {
        let first = whole.positions.len() as u32;
        whole.indices.extend(part.indices.iter().map(|index| index + first));
        whole.positions.extend(part.positions);
        whole.normals.extend(part.normals);
        whole.uvs[0].extend(&part.uvs[0]);
    }
    whole
}

/// A placement at `position`, turned about Y.
pub fn standing(position: Vec3, turn: f32, scale: f32) -> Affine3 {
    Affine3::from_mat3_translation(Mat3::from_rotation_y(turn) * scale, position)
}

/// 0 below `from` and 1 above `to`, with a smooth rise between.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
