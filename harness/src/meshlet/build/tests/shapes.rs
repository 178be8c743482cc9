//! Meshes that have caught bakers out.

use crate::Mesh;
use glam::{Vec2, Vec3};
use std::f32::consts::{PI, TAU};

/// A grid of quads over the unit square, with `place` giving each corner's position.
pub fn sheet(across: u32, down: u32, place: impl Fn(Vec2) -> Vec3) -> Mesh {
    let row = across + 1;
    let uv = |i: u32| Vec2::new((i % row) as f32 / across as f32, (i / row) as f32 / down as f32);
    let quads = (0..row * down).filter(|i| i % row != across);
    Mesh {
        positions: (0..row * (down + 1)).map(uv).map(place).collect(),
        uvs: [(0..row * (down + 1)).map(uv).collect(), Vec::new()],
        indices: quads.flat_map(|i| [0, 1, row, 1, row + 1, row].map(|step| i + step)).collect(),
        ..Mesh::default()
    }
}

/// A closed unit sphere with a texture seam from pole to pole, and degenerate triangles at the poles.
pub fn seamed_sphere(rings: u32) -> Mesh {
    let mut mesh = sheet(2 * rings, rings, |uv| {
        let (around, down) = (uv.x.fract() * TAU, uv.y * PI);
        let radius = if uv.y == 1.0 { 0.0 } else { down.sin() };
        Vec3::new(radius * around.cos(), down.cos(), radius * around.sin())
    });
    mesh.normals = mesh.positions.clone();
    mesh
}

/// Rough, open ground with nothing but positions.
pub fn terrain(side: u32) -> Mesh {
    let height =
        |p: Vec2| (p.x * 9.0).sin() * (p.y * 7.0).cos() / 8.0 + (p.x * p.y * 90.0).sin() / 99.0;
    Mesh { uvs: Default::default(), ..sheet(side, side, |p| Vec3::new(p.y, height(p), p.x)) }
}

/// The same triangles, each with vertices of its own and a normal `lean` away from its face's.
pub fn faceted(mesh: &Mesh, lean: f32) -> Mesh {
    let positions: Vec<Vec3> = mesh.indices.iter().map(|&v| mesh.positions[v as usize]).collect();
    let normal = |&[a, b, c]: &[Vec3; 3]| {
        [((b - a).cross(c - a).normalize_or_zero() + lean * Vec3::X).normalize_or(Vec3::Y); 3]
    };
    Mesh {
        normals: positions.as_chunks().0.iter().flat_map(normal).collect(),
        indices: (0..positions.len() as u32).collect(),
        positions,
        ..Mesh::default()
    }
}

/// Small coloured triangles that share nothing, scattered through the unit cube.
pub fn soup(triangles: u32, seed: u64) -> Mesh {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32());
    let corners = |_| {
        let centre = point();
        [(); 3].map(|()| centre + point() / 20.0)
    };
    Mesh {
        positions: (0..triangles).flat_map(corners).collect(),
        colors: (0..3 * triangles).map(u32::to_le_bytes).collect(),
        indices: (0..3 * triangles).collect(),
        ..Mesh::default()
    }
}

pub fn moved(mesh: &Mesh, place: impl Fn(Vec3) -> Vec3) -> Mesh {
    Mesh { positions: mesh.positions.iter().copied().map(place).collect(), ..mesh.clone() }
}

/// One mesh with the triangles of `meshes`, which have the same attributes.
pub fn join_meshes(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut joined = Mesh::default();
    for mesh in meshes {
        let first_vertex = joined.positions.len() as u32;
        joined.indices.extend(mesh.indices.iter().map(|index| index + first_vertex));
        joined.positions.extend(mesh.positions);
        joined.normals.extend(mesh.normals);
        joined.uvs[0].extend(&mesh.uvs[0]);
        joined.colors.extend(mesh.colors);
    }
    joined
}

/// The triangles of `mesh` whose mean texture coordinates pass `is_selected`.
pub fn select_triangles(mesh: &Mesh, is_selected: impl Fn(Vec2) -> bool) -> Mesh {
    let get_mean_uv =
        |corners: &[u32]| corners.iter().map(|&v| mesh.uvs[0][v as usize] / 3.0).sum();
    let corners = mesh.indices.chunks(3).filter(|corners| is_selected(get_mean_uv(corners)));
    let indices: Vec<u32> = corners.flatten().copied().collect();
    let mut vertices = indices.clone();
    vertices.sort_unstable();
    vertices.dedup();
    Mesh {
        positions: vertices.iter().map(|&v| mesh.positions[v as usize]).collect(),
        normals: vertices.iter().filter_map(|&v| mesh.normals.get(v as usize)).copied().collect(),
        uvs: [vertices.iter().map(|&v| mesh.uvs[0][v as usize]).collect(), Vec::new()],
        indices: indices.iter().map(|v| vertices.binary_search(v).unwrap() as u32).collect(),
        ..Mesh::default()
    }
}

/// A sphere of `radius` with bumps, so that it has convex, concave and saddle regions.
pub fn create_bumpy_sphere(ring_count: u32, radius: f32) -> Mesh {
    let get_height = |p: Vec3| 0.08 * (5.0 * p.x).sin() * (4.0 * p.y).sin() * (3.0 * p.z).cos();
    moved(&seamed_sphere(ring_count), |p| p * radius * (1.0 + get_height(p)))
}

/// An open tube from `start` to `end`.
pub fn create_wire(start: Vec3, end: Vec3, radius: f32, segment_count: u32) -> Mesh {
    let (across, up) = (end - start).normalize().any_orthonormal_pair();
    let tube = sheet(6, segment_count, |uv| {
        let (sine, cosine) = (uv.x.fract() * TAU).sin_cos();
        start.lerp(end, uv.y) + (across * cosine + up * sine) * radius
    });
    Mesh { uvs: Default::default(), ..tube }
}

/// Separate textured quads of `size`, turned at random, in the unit ball.
pub fn create_leaves(count: u32, size: Vec2, seed: u64) -> Mesh {
    let mut random = fastrand::Rng::with_seed(seed);
    let points =
        std::iter::repeat_with(|| Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0);
    let mut points = points.filter(|point| point.length() < 1.0);
    join_meshes((0..count).map(|_| {
        let [center, normal] = [(); 2].map(|()| points.next().unwrap());
        let (along, across) = normal.normalize().any_orthonormal_pair();
        sheet(1, 1, |uv| center + along * (uv.x - 0.5) * size.x + across * (uv.y - 0.5) * size.y)
    }))
}
