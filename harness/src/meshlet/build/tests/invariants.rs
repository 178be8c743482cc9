//! The promises of `baked.rs`, each checked the slow and plain way.

use super::{options, shapes::*};
use crate::{
    meshlet::build::{BRANCH_WIDTH, Baked, Meshlet, NO_GROUP, Node, Options, bake_mesh, quality},
    scene::{Mesh, Scene},
    settings::meshlet::{Builder, VertexLayout},
};
use glam::{DVec3, Vec2, Vec3, Vec4};
use std::{collections::BTreeSet, ops::Range};
use strum::VariantNames;

fn children(node: &Node) -> Range<usize> {
    node.first_child as usize..(node.first_child + node.child_count) as usize
}

fn corners(baked: &Baked, meshlet: &Meshlet) -> Vec<[DVec3; 3]> {
    let position = |vertex: u32| baked.get_vertex(vertex).position.as_dvec3();
    baked.triangles(meshlet).map(|triangle| triangle.map(position)).collect()
}

fn holds(outer: [f32; 4], inner: [f32; 4]) -> bool {
    let [outer, inner] = [outer, inner].map(|sphere| Vec4::from(sphere).as_dvec4());
    outer.is_finite() && outer.truncate().distance(inner.truncate()) + inner.w <= outer.w
}

fn checked_bake(mesh: &Mesh, options: &Options) -> Baked {
    let baked = bake_mesh(mesh, options);
    // `compact.rs` compares quantized vertices with the source's.
    if !options.is_compact || mesh.triangles() < 4096 {
        check_finest_level(mesh, &baked);
    }
    check_tree(&baked);
    for index in 0..baked.meshlets.len() {
        check_meshlet(&baked, index, options);
        check_cone(&baked, index);
    }
    baked
}

/// Level 0 is the source's triangles, with their winding and attributes.
fn check_finest_level(mesh: &Mesh, baked: &Baked) {
    let facts = |position: Vec3, uv: Option<Vec2>, color: Option<&[u8; 4]>| {
        let uv = uv.map(|uv| uv.to_array().map(f32::to_bits));
        ((position + 0.0).to_array().map(f32::to_bits), uv, color.copied())
    };
    let source =
        |v: usize| facts(mesh.positions[v], mesh.uvs[0].get(v).copied(), mesh.colors.get(v));
    let stored = |v: usize| {
        let uv = baked.uvs[0].get(v).map(|&uv| Vec2::from(uv));
        facts(baked.get_vertex(v as u32).position, uv, baked.colors.get(v))
    };
    let expected = mesh.indices.as_chunks::<3>().0.iter().map(|t| t.map(|v| source(v as usize)));
    let mut expected: Vec<_> =
        expected.filter(|[a, b, c]| a.0 != b.0 && b.0 != c.0 && c.0 != a.0).collect();
    let found = baked.finest().iter().flat_map(|meshlet| baked.triangles(meshlet));
    let mut found: Vec<_> = found.map(|t| t.map(|v| stored(v as usize))).collect();
    for triangles in [&mut expected, &mut found] {
        for corners in triangles.iter_mut() {
            let first = (0..3).min_by_key(|&corner| corners[corner]).unwrap();
            corners.rotate_left(first);
        }
        triangles.sort_unstable();
    }
    assert!(expected == found, "{} triangles became {}", expected.len(), found.len());
}

fn check_tree(baked: &Baked) {
    assert!(baked.groups.iter().flat_map(children).eq(0..baked.meshlets.len()));
    assert!(baked.branches.iter().flat_map(children).eq(0..baked.groups.len()));
    let all = Vec3::from_slice(&baked.sphere).extend(baked.lod_radius).into();
    let sources: BTreeSet<u32> = baked.bounds.iter().map(|bounds| bounds.source).collect();
    for (group, id) in baked.groups.iter().zip(0..) {
        assert!((1..=32).contains(&group.child_count) && group.error > 0.0);
        assert_eq!(group.error == f32::MAX, !sources.contains(&id), "a group leads nowhere");
        assert!(baked.bounds[children(group)].iter().all(|bounds| bounds.group == id));
    }
    for (branch, id) in baked.branches.iter().zip(0..) {
        let level = baked.levels[branch.level as usize];
        assert!((level.first_branch..level.end_branch).contains(&id));
        assert!(branch.child_count <= BRANCH_WIDTH && holds(all, branch.lod_sphere));
        for group in &baked.groups[children(branch)] {
            assert!(
                holds(branch.sphere, group.sphere) && holds(branch.lod_sphere, group.lod_sphere)
            );
            assert!(group.error <= branch.error && branch.error <= level.largest_group_error);
            assert_eq!(group.level, branch.level);
        }
    }
}

fn check_meshlet(baked: &Baked, index: usize, options: &Options) {
    let (meshlet, bounds) = (&baked.meshlets[index], baked.bounds[index]);
    let (group, level) =
        (baked.groups[bounds.group as usize], baked.levels[usize::from(meshlet.level)]);
    let vertices: BTreeSet<u32> = baked.triangles(meshlet).flatten().collect();
    assert_eq!(vertices.len(), usize::from(meshlet.vertex_count));
    assert_eq!(vertices.first(), Some(&meshlet.first_vertex));
    assert_eq!(bounds.triangle_count, u32::from(meshlet.triangle_count));
    assert!(vertices.len() <= options.max_vertices);
    assert!(usize::from(meshlet.triangle_count) <= options.max_triangles);
    assert!(options.layout == VertexLayout::Shared || meshlet.reference_bits == 0);
    assert!((level.first_meshlet..level.end_meshlet).contains(&(index as u32)));
    for vertex in vertices {
        let point = baked.get_vertex(vertex).position.extend(0.0).into();
        let spheres = [bounds.sphere, group.sphere, group.lod_sphere, baked.sphere];
        assert!(spheres.iter().all(|&sphere| holds(sphere, point)));
    }
    assert_eq!(bounds.source == NO_GROUP, meshlet.level == 0);
    if let Some(source) = baked.groups.get(bounds.source as usize) {
        assert!(group.error >= source.error * 1.0001 && source.error >= level.least_source_error);
        assert!(holds(group.lod_sphere, source.lod_sphere));
        assert_eq!(source.level + 1, group.level);
    }
}

/// Wherever either form of the cone test rejects the meshlet, every triangle faces away.
fn check_cone(baked: &Baked, index: usize) {
    let (bounds, triangles) = (baked.bounds[index], corners(baked, &baked.meshlets[index]));
    let [x, y, z, cutoff] = bounds.cone.map(|value| f64::from(value) / 127.0);
    let (axis, sphere) = (DVec3::new(x, y, z), Vec4::from(bounds.sphere).as_dvec4());
    let mut random = fastrand::Rng::with_seed(index as u64);
    for _ in 0..12 {
        let view = (DVec3::from([(); 3].map(|()| random.f64() - 0.5)) + axis / 4.0).normalize();
        let distance = sphere.w / random.f64().max(1e-3);
        let eye = sphere.truncate() - view * distance;
        let normal = |&[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a);
        if view.dot(axis) >= cutoff {
            assert!(triangles.iter().all(|t| normal(t).dot(view) >= 0.0));
        }
        if distance * view.dot(axis) >= cutoff * distance + sphere.w {
            assert!(triangles.iter().all(|t| normal(t).dot(t[0] - eye) >= 0.0));
        }
    }
}

fn figure(mesh: &Mesh, baked: &Baked, name: &str) -> f64 {
    let scene = Scene { meshes: vec![mesh.clone()], ..Scene::default() };
    let readings = quality(&scene, std::slice::from_ref(baked), &Options::default());
    readings.iter().find(|reading| reading.metric.name == name).unwrap().value
}

fn coarsest_triangles(baked: &Baked) -> u32 {
    let first = baked.levels.last().unwrap().first_meshlet as usize;
    baked.bounds[first..].iter().map(|bounds| bounds.triangle_count).sum()
}

#[test]
fn every_builder_layout_and_extreme_size_keeps_the_contract() {
    let sizes = [(3, 1), (3, 256), (256, 1), (4, 2), (33, 17), (64, 96), (255, 255), (256, 256)];
    for builder in Builder::VARIANTS {
        for ((vertices, triangles), layout) in
            sizes.iter().zip(VertexLayout::VARIANTS.iter().cycle())
        {
            let options = options(&format!(
                "meshlet.builder={builder} layout.vertices={layout} \
                 meshlet.vertices={vertices} meshlet.triangles={triangles}"
            ));
            assert!(checked_bake(&seamed_sphere(12), &options).levels.len() > 2, "{options:?}");
            checked_bake(&soup(100, 1), &Options { is_compact: vertices % 2 == 0, ..options });
        }
    }
}

#[test]
fn bounds_hold_far_from_the_origin_and_at_any_scale() {
    for (scale, offset) in [(1.0, 1e4), (1.0, 3e6), (1e-30, 0.0), (1e30, 0.0), (1e-3, -50.0)] {
        let mesh = moved(&terrain(30), |position| position * scale + offset);
        assert!(checked_bake(&mesh, &Options::default()).levels.len() > 1, "{scale} {offset}");
    }
}

#[test]
fn coordinates_at_the_end_of_the_float_range_still_bake() {
    let mesh = moved(&seamed_sphere(20), |position| position * f32::MAX);
    check_finest_level(&mesh, &bake_mesh(&mesh, &Options::default()));
}

#[test]
fn tangled_repeated_and_collinear_triangles_keep_the_contract() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (points, side) = (random.u32(3..200), random.u8(1..9));
        let point = |_| Vec3::from([(); 3].map(|()| f32::from(random.u8(..=side))));
        let positions: Vec<Vec3> = (0..points).map(point).collect();
        let mesh = Mesh {
            uvs: [
                (0..points).map(|_| Vec2::splat(f32::from(random.u8(..2)))).collect(),
                Vec::new(),
            ],
            indices: (0..3 * random.u32(1..2500)).map(|_| random.u32(..points)).collect(),
            positions,
            ..Mesh::default()
        };
        let builder = Builder::VARIANTS[seed as usize % 3];
        checked_bake(&mesh, &options(&format!("meshlet.builder={builder}")));
    }
}

#[test]
fn degenerate_triangles_alone_give_no_levels() {
    let mesh = moved(&terrain(3), |_| Vec3::ONE);
    let baked = checked_bake(&mesh, &Options::default());
    assert!(baked.levels.is_empty() && baked.meshlets.is_empty());
    assert_eq!(figure(&mesh, &baked, "meshlet_fill"), 0.0);
}

#[test]
fn separate_triangles_are_held_to_the_vertex_limit() {
    let baked = checked_bake(&soup(128, 2), &options("meshlet.vertices=64 meshlet.triangles=128"));
    assert_eq!(baked.finest().len(), 128_usize.div_ceil(64 / 3));
}

#[test]
fn faceted_seamed_and_loose_meshes_simplify_to_a_handful_of_triangles() {
    let sphere = seamed_sphere(32);
    let (flat, leaning) = (faceted(&sphere, 0.0), faceted(&sphere, 0.1));
    let charts = (0..flat.positions.len()).map(|v| Vec2::new(v as f32, (v % 3) as f32)).collect();
    let charted = Mesh { uvs: [charts, Vec::new()], ..flat.clone() };
    for (case, mesh) in [sphere, flat, leaning, charted, soup(4000, 3)].iter().enumerate() {
        let baked = checked_bake(mesh, &Options::default());
        let (levels, left) = (baked.levels.len(), coarsest_triangles(&baked));
        assert!((6..=12).contains(&levels) && left <= 32, "{case}: {levels} levels, {left} left");
    }
}

#[test]
fn normals_are_kept_unless_they_only_repeat_the_faces() {
    let sphere = seamed_sphere(8);
    let flat = bake_mesh(&faceted(&sphere, 0.0), &Options::default());
    assert_eq!((flat.has_normals, flat.vertices.len()), (false, 16 * 7 + 2));
    assert!(bake_mesh(&faceted(&sphere, 0.1), &Options::default()).has_normals);
    let smooth = bake_mesh(&sphere, &Options::default());
    for index in smooth.finest().iter().flat_map(|meshlet| smooth.triangles(meshlet)).flatten() {
        let vertex = smooth.get_vertex(index);
        let [x, y] = vertex.normal.map(|value| f32::from(value) / 32767.0);
        let z = 1.0 - x.abs() - y.abs();
        let unfold = |value: f32| value + z.min(0.0) * value.signum();
        assert!(Vec3::new(unfold(x), unfold(y), z).normalize().distance(vertex.position) < 2e-4);
    }
}

#[test]
fn a_large_mesh_bakes_well_and_alike_on_any_number_of_threads() {
    let mesh = terrain(150);
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let baked = on(1).install(|| checked_bake(&mesh, &Options::default()));
    assert!(baked == on(7).install(|| bake_mesh(&mesh, &Options::default())));

    let figure = |name| figure(&mesh, &baked, name);
    assert!(figure("meshlet_fill") > 0.9 && figure("vertices_per_triangle") < 0.72);
    assert!((0.4..0.55).contains(&figure("border_share")) && figure("cone_usefulness") > 0.1);
    assert!(figure("bytes_per_triangle") < 11.0 && figure("stuck_groups") == 0.0);
}

#[test]
fn the_figures_of_a_flat_grid_are_those_worked_out_by_hand() {
    // Two rows of 31 quads fill two meshlets' 64 vertices, and the row between them is shared.
    let mesh = sheet(31, 2, |point| point.extend(0.0));
    let baked = bake_mesh(&mesh, &options("meshlet.builder=scan"));
    let figure = |name| figure(&mesh, &baked, name);
    assert_eq!((figure("meshlets"), figure("meshlet_fill")), (2.0, 62.0 / 96.0));
    assert_eq!((figure("vertices_per_triangle"), figure("border_share")), (64.0 / 62.0, 0.5));
    assert!((0.49..0.5).contains(&figure("cone_usefulness")));
}
