//! The precision of the compact formats.

use super::{options, raster::decode_normal, shapes::*};
use crate::{
    meshlet::build::{Baked, Options, bake_mesh, vertex::Vertex},
    scene::Mesh,
};
use glam::{Vec2, Vec3};

/// The vertex of each level-0 corner, with its index in the source, which [`label_vertices`] stored.
fn list_corners(baked: &Baked) -> impl Iterator<Item = (usize, Vertex)> {
    let indices = baked.finest().iter().flat_map(|meshlet| baked.triangles(meshlet)).flatten();
    indices.map(|index| (baked.uvs[1][index as usize][0] as usize, baked.get_vertex(index)))
}

fn label_vertices(mut mesh: Mesh) -> Mesh {
    mesh.uvs[1] = (0..mesh.positions.len()).map(|index| Vec2::splat(index as f32)).collect();
    mesh
}

#[test]
fn quantized_vertices_are_within_the_stated_precision() {
    for offset in [0.0, 40.0, 3e4] {
        let mesh = label_vertices(moved(&create_bumpy_sphere(36, 1.0), |p| p + offset));
        let baked = bake_mesh(&mesh, &Options::default());
        assert!(baked.is_compact);
        for (index, vertex) in list_corners(&baked) {
            // The box is under 2.2 wide.
            assert!((vertex.position - mesh.positions[index]).abs().max_element() <= 2.2 / 32768.0);
            assert!(
                decode_normal(vertex.normal).distance(mesh.normals[index]) < 0.3_f32.to_radians()
            );
        }
    }
}

#[test]
fn open_borders_and_fine_details_stay_exact() {
    // The first columns are a thousand times narrower than the others.
    let get_x = |u: f32| if u < 0.1 { u * 1e-3 } else { u } + 0.3;
    let mesh = label_vertices(sheet(60, 60, |uv| {
        Vec3::new(get_x(uv.x), uv.y * 0.7, (uv.x * uv.y).sin() * 1e-4)
    }));
    let baked = bake_mesh(&mesh, &Options::default());
    let is_exact = |&(index, vertex): &(usize, Vertex)| vertex.position == mesh.positions[index];
    let needs_precision = |&(index, _): &(usize, Vertex)| {
        let uv = mesh.uvs[0][index];
        uv.x < 0.09 || uv.y == 0.0 || uv.max_element() == 1.0
    };
    assert!(baked.is_compact && !list_corners(&baked).all(|corner| is_exact(&corner)));
    assert!(list_corners(&baked).filter(needs_precision).all(|corner| is_exact(&corner)));
    let plain = bake_mesh(&mesh, &options("layout.compact=false"));
    assert!(!plain.is_compact && list_corners(&plain).all(|corner| is_exact(&corner)));
}

#[test]
fn both_vertex_layouts_decode_to_the_same_triangles() {
    let mesh = create_bumpy_sphere(40, 1.0);
    let [shared, local] = ["layout.vertices=shared", "layout.vertices=local"].map(|words| {
        let baked = bake_mesh(&mesh, &options(words));
        let indices = baked.meshlets.iter().flat_map(|meshlet| baked.triangles(meshlet)).flatten();
        indices
            .map(|index| (baked.get_vertex(index), baked.uvs[0][index as usize]))
            .collect::<Vec<_>>()
    });
    assert!(shared == local);
}

#[test]
fn tangents_follow_their_vertices() {
    let mut mesh = label_vertices(seamed_sphere(36));
    let create_tangent = |normal: &Vec3| normal.any_orthonormal_vector().extend(normal.y.signum());
    mesh.tangents = mesh.normals.iter().map(create_tangent).collect();
    let baked = bake_mesh(&mesh, &Options::default());
    for index in baked.finest().iter().flat_map(|meshlet| baked.triangles(meshlet)).flatten() {
        let expected = mesh.tangents[baked.uvs[1][index as usize][0] as usize];
        let stored = glam::Vec4::from(baked.tangents[index as usize].map(f32::from)) / 127.0;
        assert!(stored.distance(expected) < 0.01, "{stored} for {expected}");
    }
}
