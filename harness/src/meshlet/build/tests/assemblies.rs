//! Which meshes are baked together.

use super::{bake_together, create_instance, shapes::*};
use crate::{
    meshlet::build::{
        Options, assembly::find_assemblies, bake_assembly, bake_mesh, progress::Progress,
        tests::cuts::cut,
    },
    scene::Scene,
};
use glam::{Affine3, Vec3};

fn list_assemblies(scene: &Scene, max_triangle_count: u64) -> Vec<(Vec<usize>, bool)> {
    let assemblies = find_assemblies(scene, max_triangle_count).into_iter();
    assemblies.map(|assembly| (assembly.meshes, assembly.locks_open_borders)).collect()
}

#[test]
fn meshes_with_one_transform_and_touching_boxes_join_up_to_the_limit() {
    let meshes =
        [0.0, 0.0, 1.0, 5.0, 2.0].map(|x| moved(&terrain(4), |p| p + Vec3::X * x)).to_vec();
    let [first, second] = [Vec3::Y, Vec3::Z].map(Affine3::from_translation);
    let instances =
        (0..5).map(|mesh| create_instance(mesh, if mesh == 1 { second } else { first })).collect();
    let scene = Scene { meshes, instances, ..Scene::default() };
    assert_eq!(
        list_assemblies(&scene, 96),
        [(vec![0, 2, 4], false), (vec![1], false), (vec![3], false)]
    );
    assert_eq!(
        list_assemblies(&scene, 95),
        [(vec![0, 2], true), (vec![1], false), (vec![3], false), (vec![4], true)]
    );
}

#[test]
fn meshes_that_are_never_drawn_together_do_not_join_through_a_shared_mesh() {
    let [first, second] = [Vec3::Y, Vec3::Z].map(Affine3::from_translation);
    let instances = [(0, first), (1, first), (0, second), (2, second)];
    let instances = instances.map(|(mesh, transform)| create_instance(mesh, transform)).to_vec();
    let scene = Scene { meshes: vec![terrain(4); 3], instances, ..Scene::default() };
    assert_eq!(list_assemblies(&scene, u64::MAX), [(vec![0, 1], false), (vec![2], false)]);
}

#[test]
fn an_assembly_that_the_limit_cut_keeps_its_open_borders() {
    let mesh = terrain(30);
    let baked = &bake_assembly(&[&mesh], true, &Options::default(), &Progress::new(0))[0];
    let coarsest = cut(baked, |error, _| error == f32::MAX);
    let positions: Vec<Vec3> =
        coarsest.as_flattened().iter().map(|&v| baked.get_vertex(v).position).collect();
    let mut border = mesh.positions.iter().filter(|p| p.x.fract() == 0.0 || p.z.fract() == 0.0);
    assert!(coarsest.len() < 300 && border.all(|position| positions.contains(position)));
}

#[test]
fn a_neighbor_that_shares_no_border_leaves_a_mesh_its_own_graph() {
    let sphere = seamed_sphere(24);
    let wall = sheet(1, 1, |p| Vec3::new(0.0, p.x * 8.0 - 4.0, p.y * 8.0 - 4.0));
    assert!(bake_together(&[sphere.clone(), wall])[0] == bake_mesh(&sphere, &Options::default()));
}
