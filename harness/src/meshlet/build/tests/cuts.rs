//! What the GPU would draw: cuts through the graph, as it chooses them.

use super::{bake_together, options, shapes::*};
use crate::{
    meshlet::build::{Baked, Options, bake_mesh, surface},
    scene::Mesh,
};
use glam::{Vec2, Vec3, Vec3A};
use std::collections::{BTreeSet, HashMap};

/// The triangles drawn when `too_coarse` judges each group's error and LOD sphere.
pub fn cut(baked: &Baked, too_coarse: impl Fn(f32, [f32; 4]) -> bool) -> Vec<[u32; 3]> {
    let refines =
        |id: u32| baked.groups.get(id as usize).is_some_and(|g| too_coarse(g.error, g.lod_sphere));
    let meshlets = baked.meshlets.iter().zip(baked.bounds.iter());
    let drawn = meshlets.filter(|(_, bounds)| refines(bounds.group) && !refines(bounds.source));
    drawn.flat_map(|(meshlet, _)| baked.triangles(meshlet)).collect()
}

fn position(baked: &Baked, vertex: u32) -> Vec3 {
    baked.get_vertex(vertex).position
}

/// Edges, by position, that are not walked as often one way as the other.
fn open_edges(triangles: impl Iterator<Item = [Vec3; 3]>) -> usize {
    let mut balance = HashMap::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|position| (position + 0.0).to_array().map(f32::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from.min(to), from.max(to))).or_insert(0) +=
                if from < to { 1 } else { -1 };
        }
    }
    balance.values().filter(|&&count| count != 0).count()
}

fn distance(point: Vec3, triangles: &[[Vec3A; 3]]) -> f32 {
    let squares = triangles.iter().map(|&corners| surface::project_point(point.into(), corners).0);
    squares.fold(f32::MAX, f32::min).sqrt()
}

#[test]
fn every_cut_of_a_seamed_or_faceted_sphere_is_closed() {
    for (mesh, settings) in [
        (seamed_sphere(70), ""),
        (faceted(&seamed_sphere(24), 0.1), "meshlet.builder=spatial layout.vertices=local"),
        (seamed_sphere(24), "meshlet.builder=scan meshlet.triangles=7"),
        // Enough meshlets to be grouped in several blocks.
        (seamed_sphere(40), "meshlet.triangles=3"),
    ] {
        let baked = bake_mesh(&mesh, &options(settings));
        let mut sizes = Vec::new();
        for step in 0..24 {
            let threshold = 1e-4 * 1.6_f32.powi(step);
            let eye = Vec3::new(1.2, 0.1 * step as f32 - 1.0, 0.0);
            let triangles = cut(&baked, |error, sphere| {
                error / (eye.distance(Vec3::from_slice(&sphere)) - sphere[3]).max(0.1) >= threshold
            });
            assert!(!triangles.is_empty());
            assert_eq!(
                open_edges(triangles.iter().map(|t| t.map(|v| position(&baked, v)))),
                0,
                "`{settings}` at {threshold}"
            );
            sizes.push(triangles.len());
        }
        sizes.dedup();
        assert!(sizes.len() > 6, "`{settings}` gave only {sizes:?}");
    }
}

#[test]
fn every_cut_of_a_sphere_with_several_materials_is_closed_and_its_seams_simplify() {
    let sphere = seamed_sphere(48);
    let get_material = |uv: Vec2| ((uv.x * 8.0) as u32 + 2 * (uv.y * 4.0) as u32) % 4;
    let mut parts =
        [0, 1, 2, 3].map(|material| select_triangles(&sphere, |uv| get_material(uv) == material));
    // Parts need not have the same attributes.
    (parts[1].uvs, parts[2].normals) = Default::default();
    let bakes = bake_together(&parts);
    let mut triangle_count = 0;
    for step in 0..20 {
        let (threshold, eye) =
            (1e-3 * 1.5_f32.powi(step), Vec3::new(1.2, 0.1 * step as f32 - 1.0, 0.0));
        let is_too_coarse = |error: f32, sphere: [f32; 4]| {
            error / (eye.distance(Vec3::from_slice(&sphere)) - sphere[3]).max(0.1) >= threshold
        };
        let list_triangles = |baked: &Baked| -> Vec<[Vec3; 3]> {
            cut(baked, is_too_coarse).iter().map(|t| t.map(|v| position(baked, v))).collect()
        };
        let triangles: Vec<[Vec3; 3]> = bakes.iter().flat_map(list_triangles).collect();
        triangle_count = triangles.len();
        assert_eq!(open_edges(triangles.into_iter()), 0, "at {threshold}");
    }
    // Locked seams would keep over 1,000.
    assert!((4..200).contains(&triangle_count), "{triangle_count}");
}

#[test]
fn an_error_of_zero_draws_the_source_even_where_simplifying_loses_nothing() {
    let baked = bake_mesh(&sheet(30, 30, |point| point.extend(0.0)), &Options::default());
    assert_eq!(cut(&baked, |error, _| error > 0.0).len(), 1800);
    assert!(cut(&baked, |error, _| error >= 0.01).len() <= 32);
}

#[test]
fn no_source_vertex_is_left_far_beyond_the_stated_error() {
    let needle = |p: Vec2| Vec3::new(p.x, if p == Vec2::splat(0.5) { 3.0 } else { 0.0 }, p.y);
    let wire = moved(&seamed_sphere(16), |p| p * Vec3::new(0.002, 1.0, 0.002));
    let bare = |mesh| Mesh { uvs: Default::default(), normals: Vec::new(), ..mesh };
    let meshes = [seamed_sphere(24), terrain(36), sheet(24, 24, needle), wire];
    for (case, mesh) in meshes.map(bare).iter().enumerate() {
        let baked = bake_mesh(mesh, &Options::default());
        for level in &baked.levels[..baked.levels.len() - 1] {
            let allowed = level.largest_group_error;
            let corners = |triangle: &[u32; 3]| triangle.map(|v| position(&baked, v).into());
            let drawn: Vec<_> =
                cut(&baked, |error, _| error > allowed).iter().map(corners).collect();
            let points = mesh.positions.iter().step_by(1 + drawn.len() / 200);
            let worst = points.map(|&point| distance(point, &drawn)).fold(0.0, f32::max);
            assert!(worst <= 1.25 * allowed, "{case}: strays {worst}, states {allowed}");
        }
    }
}

#[test]
fn the_quick_deviation_is_the_exhaustive_one() {
    let (points, kept) = (soup(150, 5).positions, (0..200 / 3 * 3).collect::<Vec<u32>>());
    let triangles: Vec<[Vec3A; 3]> =
        points[..kept.len()].as_chunks().0.iter().map(|t: &[Vec3; 3]| t.map(Vec3A::from)).collect();
    let exhaustive = points.iter().map(|&point| distance(point, &triangles)).fold(0.0, f32::max);
    assert!(
        (surface::Surface::new(&points, kept.as_chunks().0)
            .measure_deviation(points.iter().copied().enumerate(), 0.0)
            .0
            - exhaustive)
            .abs()
            < 1e-6
    );

    let corners = [Vec3A::ZERO, Vec3A::X * 4.0, Vec3A::Y * 4.0];
    let squares = [(1.0, 1.0, 3.0), (2.0, -2.0, 0.0), (7.0, 0.0, 4.0)]
        .map(|point| surface::project_point(point.into(), corners).0);
    assert_eq!(squares, [9.0, 4.0, 25.0]);
}

#[test]
fn no_triangle_reaches_across_a_texture_seam_until_the_sphere_is_a_few_pixels_wide() {
    let baked = bake_mesh(&seamed_sphere(32), &Options::default());
    for allowed in [0.003, 0.01, 0.03, 0.1] {
        for triangle in cut(&baked, |error, _| error >= allowed) {
            let around = triangle.iter().filter(|&&v| position(&baked, v).y.abs() < 1.0);
            let around: Vec<f32> = around.map(|&v| baked.uvs[0][v as usize][0]).collect();
            assert!(around.iter().all(|u| (u - around[0]).abs() < 0.6), "{allowed}: {around:?}");
        }
    }
}

#[test]
fn coarse_levels_keep_a_spheres_volume() {
    let baked =
        bake_mesh(&Mesh { uvs: Default::default(), ..seamed_sphere(40) }, &Options::default());
    let last = baked.levels.last().unwrap().first_meshlet as usize;
    let triangles = baked.meshlets[last..].iter().flat_map(|meshlet| baked.triangles(meshlet));
    let corners = triangles.map(|triangle| triangle.map(|vertex| position(&baked, vertex)));
    let share = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum::<f32>() / 4.189;
    // So few triangles, with their corners on the sphere, would hold about two thirds of it.
    assert!((0.75..1.1).contains(&share), "{share}");
}

#[test]
fn textures_and_colours_follow_vertices_that_move() {
    let mut mesh = moved(&terrain(48), |p| p.with_y(p.y / 8.0));
    let paint = |p: Vec3| [p.x, p.z, 0.25, 1.0].map(|value| (value * 255.0).round() as u8);
    let map = |p: Vec3| [Vec2::new(p.x, p.z), Vec2::new(7.0 - p.z, p.x)];
    mesh.uvs = [0, 1].map(|set| mesh.positions.iter().map(|&p| map(p)[set]).collect());
    mesh.colors = mesh.positions.iter().copied().map(paint).collect();
    let baked = bake_mesh(&mesh, &Options::default());
    let indices: BTreeSet<u32> =
        baked.meshlets.iter().flat_map(|m| baked.triangles(m)).flatten().collect();
    assert!(indices.len() > mesh.positions.len());
    for (index, vertex) in
        indices.into_iter().map(|index| (index as usize, baked.get_vertex(index)))
    {
        let (uvs, color) = (map(vertex.position), paint(vertex.position));
        let slid = [0, 1].map(|set| uvs[set].distance(baked.uvs[set][index].into()));
        assert!(slid[0].max(slid[1]) < 0.01, "{slid:?}");
        assert!(color.iter().zip(baked.colors[index]).all(|(a, b)| a.abs_diff(b) < 8));
    }
}
