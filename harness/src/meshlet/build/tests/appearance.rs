//! Coarse levels look like the source: layers keep their order, and thin parts keep their coverage.

use super::{
    bake_together,
    raster::{Sample, View},
    shapes::*,
};
use crate::{meshlet::build::Baked, scene::Mesh};
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::PI;

const PIXEL_SIZES: [f32; 4] = [0.025, 0.05, 0.1, 0.2];

/// The largest share of samples with another key than the source's, over several pixel sizes.
fn measure_mismatch<K: PartialEq>(
    bakes: &[Baked],
    is_two_sided: bool,
    get_key: impl Fn(&Sample) -> K,
) -> f32 {
    let measure_view = |pixel_size: f32| {
        let view = View::new(pixel_size, is_two_sided);
        let (source, coarse) = (view.draw_cut(bakes, 0.0), view.draw_cut(bakes, 1.0));
        assert!(coarse.triangle_count * 2 < source.triangle_count, "no reduction at {pixel_size}");
        coarse.compute_mismatch(&source, &get_key)
    };
    PIXEL_SIZES.map(measure_view).into_iter().fold(0.0, f32::max)
}

/// Asserts that every cut covers what the source covers. Returns the most triangles for a covered pixel.
fn assert_coverage(name: &str, mesh: Mesh, is_two_sided: bool) -> f32 {
    let bakes = bake_together(&[mesh]);
    let source = View::new(0.02, is_two_sided).draw_cut(&bakes, 0.0);
    let source_area = source.count_covered_pixels() * 0.02 * 0.02;
    let measure_view = |pixel_size: f32| {
        let view = View::new(pixel_size, is_two_sided);
        let expected = source_area / (pixel_size * pixel_size);
        let coarse = view.draw_cut(&bakes, 1.0);
        let (ratio, density) =
            (coarse.count_covered_pixels() / expected, coarse.triangle_count as f32 / expected);
        assert!((0.8..1.2).contains(&ratio), "{name}: coverage {ratio} at {pixel_size}");
        density
    };
    PIXEL_SIZES.map(measure_view).into_iter().fold(0.0, f32::max)
}

fn set_uvs(mesh: Mesh, u: f32) -> Mesh {
    Mesh { uvs: [vec![Vec2::new(u, 0.0); mesh.positions.len()], Vec::new()], ..mesh }
}

fn create_curtain(cell_count: u32) -> Mesh {
    let get_position = |p: Vec2| p.extend(0.1 * (6.0 * p.x).sin() * (3.0 * p.y).cos());
    let mut mesh = sheet(cell_count, cell_count, |uv| get_position(uv * 2.0 - 1.0));
    let get_normal = |p: &Vec3| {
        let [across, up] =
            [Vec2::X, Vec2::Y].map(|axis| get_position(p.truncate() + axis * 1e-3) - p);
        across.cross(up).normalize()
    };
    mesh.normals = mesh.positions.iter().map(get_normal).collect();
    mesh
}

fn reverse_faces(mesh: &Mesh) -> Mesh {
    let normals = mesh.normals.iter().map(|normal| -normal).collect();
    Mesh { normals, indices: mesh.indices.iter().rev().copied().collect(), ..mesh.clone() }
}

#[test]
fn a_coat_stays_outside_its_body() {
    let layers = [create_bumpy_sphere(48, 1.0), create_bumpy_sphere(40, 1.006)];
    assert!(measure_mismatch(&bake_together(&layers), false, |sample| sample.mesh) < 0.005);
    let [body, coat] = layers;
    let one_mesh = join_meshes([set_uvs(coat, 1.0), set_uvs(body, 0.0)]);
    assert!(
        measure_mismatch(&bake_together(&[one_mesh]), false, |sample| sample.uv.x > 0.5) < 0.005
    );
}

#[test]
fn decals_and_stacked_layers_stay_above_their_base() {
    let base = create_bumpy_sphere(48, 1.0);
    let create_layer = |radius: f32, min_v: f32| {
        select_triangles(&create_bumpy_sphere(48, radius), |uv| {
            (min_v..0.7).contains(&uv.y) && uv.x < 0.4
        })
    };
    let bakes = bake_together(&[create_layer(1.001, 0.3), base, create_layer(1.002, 0.5)]);
    assert!(measure_mismatch(&bakes, false, |sample| sample.mesh) < 0.01);
}

#[test]
fn duplicated_back_faces_keep_their_own_normals() {
    let front = set_uvs(create_curtain(48), 0.0);
    let copied = reverse_faces(&front);
    // A reversed quad is often cut along its other diagonal.
    let quads = front.indices.as_chunks().0.iter();
    let indices = quads.flat_map(|&[a, b, c, _, d, _]| [a, d, b, a, c, d]).collect();
    let recut = Mesh { indices, ..copied.clone() };
    for meshes in [
        vec![join_meshes([front.clone(), copied.clone()])],
        vec![join_meshes([recut, front.clone()])],
        vec![front, copied],
    ] {
        let bakes = bake_together(&meshes);
        assert!(
            measure_mismatch(&bakes, false, |sample| (sample.mesh, sample.has_front_normals))
                < 0.005
        );
        let behind = View { rotation: Quat::from_rotation_y(PI), ..View::new(0.05, false) };
        let (source, coarse) = (behind.draw_cut(&bakes, 0.0), behind.draw_cut(&bakes, 1.0));
        assert!(
            coarse.compute_mismatch(&source, |sample| (sample.mesh, sample.has_front_normals))
                < 0.005
        );
        assert!(coarse.count_covered_pixels() > 0.95 * source.count_covered_pixels());
    }
}

#[test]
fn wires_keep_their_coverage() {
    let create_pair = |index: u32| {
        let offset = index as f32 / 19.5 - 1.0;
        let upright =
            create_wire(Vec3::new(offset, -1.0, 0.0), Vec3::new(offset, 1.0, 0.0), 0.003, 10);
        [moved(&upright, |p| Vec3::new(-p.y, p.x, p.z + 0.006)), upright]
    };
    let fence = join_meshes((0..40).flat_map(create_pair));
    assert_coverage("fence", fence, false);
    let bend = |p: Vec3| p + Vec3::new((3.0 * p.y).sin(), 0.0, (4.0 * p.y + 9.0 * p.x).cos()) * 0.1;
    let hair = join_meshes((0..40).map(|index| moved(&create_pair(index)[1], bend)));
    assert_coverage("hair", hair, false);
    // Each twig starts with the last ring of its parent, so the bush is one component.
    let mut random = fastrand::Rng::with_seed(1);
    let mut twigs = vec![create_wire(Vec3::ZERO, Vec3::Y * 0.1, 0.003, 2)];
    for _ in 0..300 {
        let mut twig = twigs[random.usize(..twigs.len())].clone();
        let ring = twig.positions[14..].to_vec();
        let mut end = Vec3::new(random.f32(), random.f32(), random.f32()) * 1.6 - 0.8;
        end.y = ring[0].y + 0.12;
        let offset = (end - ring[0]).clamp_length_max(0.2) / 2.0;
        twig.positions =
            (0..21).map(|index| ring[index % 7] + offset * (index / 7) as f32).collect();
        twigs.push(twig);
    }
    assert_coverage("bush", join_meshes(twigs), false);
}

/// A flat grid of 30 by 30 holes, between bars that take `bar_share` of a cell's side.
fn create_lattice(bar_share: f32) -> Mesh {
    let get_coordinate = |t: f32| {
        let line = (t * 61.0).round();
        ((line / 2.0).floor() + line % 2.0 * bar_share) / 15.0 - 1.0
    };
    let grid = sheet(61, 61, |uv| Vec3::new(get_coordinate(uv.x), get_coordinate(uv.y), 0.0));
    select_triangles(&grid, |uv| (uv * 61.0).as_uvec2().to_array().iter().any(|cell| cell % 2 == 0))
}

#[test]
fn a_connected_lattice_keeps_its_coverage() {
    assert!(assert_coverage("sparse lattice", create_lattice(0.12), true) < 8.0);
    assert_coverage("dense lattice", create_lattice(0.35), true);
}

#[test]
fn leaves_reduce_and_keep_their_coverage() {
    let leaves = create_leaves(4000, Vec2::new(0.04, 0.025), 1);
    let doubled = join_meshes([reverse_faces(&leaves), leaves.clone()]);
    assert!(assert_coverage("leaves", leaves, true) < 8.0);
    assert!(assert_coverage("doubled leaves", doubled, false) < 16.0);
    assert_coverage("needles", create_leaves(3000, Vec2::new(0.2, 0.004), 2), true);
}

#[test]
fn a_scan_with_many_charts_reduces_and_keeps_each_triangle_in_one_chart() {
    let sphere = create_bumpy_sphere(64, 1.0);
    let corners = sphere.indices.chunks(3).enumerate().flat_map(|(triangle, corners)| {
        // Charts of 4 by 4 quads, far apart in texture space.
        let (column, row) = (triangle / 2 % 128 / 4, triangle / 2 / 128 / 4);
        corners
            .iter()
            .map(move |&vertex| (vertex as usize, ((row * 32 + column) * 37 % 512) as f32))
    });
    let scan = Mesh {
        positions: corners.clone().map(|(vertex, _)| sphere.positions[vertex]).collect(),
        normals: corners.clone().map(|(vertex, _)| sphere.normals[vertex]).collect(),
        uvs: [
            corners.map(|(vertex, chart)| sphere.uvs[0][vertex] / 2.0 + Vec2::X * chart).collect(),
            Vec::new(),
        ],
        indices: (0..sphere.indices.len() as u32).collect(),
        ..Mesh::default()
    };
    let baked = &bake_together(std::slice::from_ref(&scan))[0];
    for triangle in baked.meshlets.iter().flat_map(|meshlet| baked.triangles(meshlet)) {
        let [a, b, c] = triangle.map(|vertex| (baked.uvs[0][vertex as usize][0] + 0.25).floor());
        assert!(a == b && b == c, "a triangle spans the charts {a}, {b} and {c}");
    }
    assert_eq!(baked.stuck_groups, 0);
    assert!(assert_coverage("scan", scan, false) < 8.0);
}

#[test]
fn groups_whose_simplification_is_too_coarse_to_be_chosen_count_as_stuck() {
    // Its holes can neither close nor move without changing its coverage.
    assert!(bake_together(&[create_lattice(0.35)])[0].stuck_groups > 0);
    assert_eq!(bake_together(&[create_leaves(2000, Vec2::splat(0.03), 3)])[0].stuck_groups, 0);
}
