use super::{assert_near, assert_sound, cameras, load, load_with, select, triangles};
use crate::scene::{Bounds, camera_hash};
use std::collections::HashSet;

/// Baselines hold these hashes, so they may differ neither between machines nor between releases.
#[test]
fn built_in_scenes_keep_their_hashes() {
    let found = ["city", "field", "interior", "sculpt"].map(|name| {
        let loaded = select(name).unwrap()[0].load().unwrap();
        assert_sound(&loaded.scene);
        format!("{} {}", loaded.scene.geometry_hash(), camera_hash(&cameras(&loaded)))
    });
    let expected = [
        "30d20f853ce1a99f 4b8e031048db97fa",
        "6b1899a0efd6781c 1192b0ff0a76bc7b",
        "a7889c3192fad753 d2ee2d59bd57f4d6",
        "85a6a6367058b8a3 b2051dddff67a9fc",
    ];
    assert_eq!(found, expected);
}

#[test]
fn geometry_follows_the_seed_and_not_the_thread_count() {
    for generator in ["sculpt", "terrain", "field", "city", "interior"] {
        let hash = |seed: u32, threads: usize| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let size = if generator == "city" { "detail = 1" } else { "triangles = 20_000" };
            let text = format!("[[objects]]\n{generator} = {{ seed = {seed}, {size} }}");
            pool.install(|| load("a.toml", text).unwrap().scene.geometry_hash())
        };
        assert_eq!(hash(1, 1), hash(1, 3), "{generator}");
        assert_ne!(hash(1, 1), hash(2, 1), "{generator}");
    }
}

#[test]
fn a_sculpt_is_closed_and_faces_outwards() {
    let scene = load("a.toml", "[[objects]]\nsculpt.triangles = 800").unwrap().scene;
    let mesh = &scene.meshes[0];
    assert_eq!(mesh.triangles(), 800);
    let corners = mesh.indices.as_chunks::<3>().0;
    let edges: HashSet<_> =
        corners.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    assert_eq!(edges.len(), 2400);
    assert!(edges.iter().all(|&(a, b)| edges.contains(&(b, a))));
    assert!(triangles(mesh).all(|[a, b, c]| (b - a).cross(c - a).dot(a) > 0.0));
}

#[test]
fn a_field_stands_copies_of_a_file_on_the_ground() {
    let text = b"[[objects]]\nfield = { file = 'a.obj', count = 10, ground = false }";
    let model = b"v 500 100 0\nv 600 100 0\nv 500 300 0\nf 1 2 3\n";
    let scene = load_with(&[("a.toml", text), ("a.obj", model)]).unwrap().scene;
    assert_eq!((scene.meshes.len(), scene.instances.len()), (1, 10));
    let Bounds { min, max } = scene.bounds();
    assert!(min.y.abs() < 1e-5 && (1.2..=2.4).contains(&max.y) && max.x < 8.0, "{min} {max}");
}

#[test]
fn bounds_equal_those_of_every_vertex_of_every_instance() {
    let text = "[[objects]]\nsculpt.triangles = 500\nrotation = [30, 0, 70]\nscale = [1, -2, 0.5]\n\
                scatter = { count = 300, size = [3, 0, 40], scale = [0.5, 2] }";
    let scene = load("a.toml", text).unwrap().scene;
    let placed = scene.instances.iter().flat_map(|instance| {
        scene.meshes[0].positions.iter().map(|&p| instance.world_from_object.transform_point3(p))
    });
    let (found, expected) = (scene.bounds(), Bounds::around(&Vec::from_iter(placed)));
    assert_near(found.min, expected.min.into());
    assert_near(found.max, expected.max.into());
}

#[test]
fn a_forest_and_a_plant_have_the_parts_that_their_parameters_give() {
    let text = "[[objects]]\nforest = { trees = 5, leaves = 7 }\n[[objects]]\nplant = { pipes = 9, sides = 6 }";
    let scene = load("a.toml", text).unwrap().scene;
    let get_triangle_count =
        |name| scene.objects.iter().find(|object| object.name == name).unwrap().triangle_count;
    assert_eq!(
        ["forest > crowns", "plant > pipes"].map(get_triangle_count),
        [5 * 7 * 2, 9 * 6 * 2]
    );
    assert!(
        scene
            .instances
            .iter()
            .all(|instance| instance.world_from_object.matrix3.determinant() > 0.0)
    );
    assert!(
        scene
            .materials
            .iter()
            .any(|material| material.two_sided && material.alpha_cutoff.is_some())
    );
}
