use super::{gltf::Gltf, load, load_with, png, select};
use crate::scene::{Scene, SceneObject};
use serde_json::json;

const OBJ: &[u8] =
    b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wood\nf 1 2 3\nusemtl iron\nf 3 2 1\n";
const MTL: &[u8] = b"newmtl wood\nmap_Kd a.png\nnewmtl iron\nKd 1 1 1\n";

fn list_names(scene: &Scene) -> Vec<&str> {
    scene.objects.iter().map(|object| object.name.as_str()).collect()
}

#[test]
fn objects_are_named_after_files_nodes_and_meshes() {
    let mut gltf = Gltf::new();
    gltf.0["meshes"][0]["name"] = json!("Glass");
    gltf.0["nodes"] = json!([
        { "name": "Visor", "children": [1, 2, 3] },
        { "mesh": 0 },
        { "mesh": 0, "name": "Glass" },
        { "mesh": 0, "name": "Visor" },
    ]);
    let text = b"[[objects]]\nfile = 'h.gltf'\nscatter = { count = 50, size = [9, 9, 9] }\n\
                 [[objects]]\nsculpt = { triangles = 8, seed = 3 }";
    let scene =
        load_with(&[("a.toml", text), ("h.gltf", gltf.0.to_string().as_bytes())]).unwrap().scene;
    let actual = scene.objects.iter().map(|o| (&*o.name, o.instance_count, o.triangle_count));
    let expected = [
        ("h.gltf > Glass", 50, 50),
        ("h.gltf > Visor > Glass", 100, 100),
        ("sculpt (seed 3)", 1, 8),
    ];
    assert_eq!(Vec::from_iter(actual), expected);
    assert_eq!(list_names(&Gltf::new().load().unwrap().scene), ["a.gltf"]);
}

#[test]
fn the_object_count_is_bounded() {
    let build_file = |node_count: usize| {
        let mut gltf = Gltf::new();
        let create_node =
            |i| json!({ "mesh": 0, "name": format!("{}.{i:03}", ["Bolt", "Nut"][i % 2]) });
        gltf.0["nodes"] = (0..node_count).map(create_node).collect();
        gltf.0["scenes"] = json!([]);
        gltf
    };
    assert_eq!(
        list_names(&build_file(300).load().unwrap().scene),
        ["a.gltf > Bolt", "a.gltf > Nut"]
    );

    let file = build_file(250).0.to_string();
    let names = ["a.gltf", "b.gltf", "c.gltf", "d.gltf", "e.gltf"];
    let text = names.map(|name| format!("[[objects]]\nfile = '{name}'\n")).concat();
    let files = names.map(|name| (name, file.as_bytes()));
    let scene = load_with(&[&[("a.toml", text.as_bytes())], &files[..]].concat()).unwrap().scene;
    assert_eq!(scene.objects.len(), 1 + 4 * 250);

    let create_table = |seed| format!("[[objects]]\nsculpt = {{ triangles = 8, seed = {seed} }}\n");
    let scene = load("a.toml", String::from_iter((0..1100).map(create_table))).unwrap().scene;
    assert_eq!((scene.objects.len(), scene.objects[0].instance_count), (1024, 77));
}

#[test]
fn an_edit_changes_only_the_hash_of_its_object() {
    let load_objects = |position: &str, obj: &[u8], mtl: &[u8], image: &[u8]| {
        let text =
            format!("[[objects]]\nfile = 'a.obj'\n[[objects]]\nsculpt.triangles = 8\n{position}");
        let files = [("a.toml", text.as_bytes()), ("a.obj", obj), ("a.mtl", mtl), ("a.png", image)];
        load_with(&files).unwrap().scene.objects
    };
    let baseline = load_objects("", OBJ, MTL, &png(2, 4));
    assert_eq!(Vec::from_iter(baseline.iter().map(|object| object.texture_bytes)), [0, 32, 0]);
    let list_changed = |candidate: Vec<SceneObject>| {
        let pairs = candidate.into_iter().zip(&baseline);
        Vec::from_iter(pairs.filter(|(a, b)| a.content_hash != b.content_hash).map(|(a, _)| a.name))
    };
    let edit = |bytes, from, to| String::from_utf8_lossy(bytes).replace(from, to).into_bytes();
    let (obj, mtl) = (edit(OBJ, "f 3 2 1", "f 2 1 3"), edit(MTL, "Kd 1", "Kd 0"));
    assert_eq!(list_changed(load_objects("scale = 2", OBJ, MTL, &png(2, 4))), ["sculpt"]);
    assert_eq!(list_changed(load_objects("", &obj, MTL, &png(2, 4))), ["a.obj > iron"]);
    assert_eq!(list_changed(load_objects("", OBJ, &mtl, &png(2, 4))), ["a.obj > iron"]);
    assert_eq!(list_changed(load_objects("", OBJ, MTL, &png(4, 2))), ["a.obj > wood"]);
}

#[test]
fn the_order_of_tables_changes_nothing() {
    let mut tables = [
        "[[objects]]\nsculpt.triangles = 8\nmaterial.roughness = 1\n",
        "[[objects]]\nsculpt.triangles = 8\n",
        "[[objects]]\nfile = 'a.obj'\nscatter = { count = 3, size = [9, 0, 9] }\n",
        "[[objects]]\nfield = { count = 2, file = 'a.obj' }\n",
    ];
    let load_scene = |text: String| {
        let files =
            [("a.toml", text.as_bytes()), ("a.obj", OBJ), ("a.mtl", MTL), ("a.png", &png(1, 1))];
        let scene = load_with(&files).unwrap().scene;
        (scene.geometry_hash(), scene.instances, scene.materials, scene.objects)
    };
    let expected = load_scene(tables.concat());
    for _ in 1..tables.len() {
        tables.rotate_left(1);
        assert_eq!(load_scene(tables.concat()), expected);
    }
}

#[test]
fn an_image_that_several_files_name_is_stored_once() {
    let text = b"[[objects]]\nfile = 'a.obj'\n[[objects]]\nfile = 'b.obj'\n[[objects]]\nfile = 'c/a.obj'\n\
                 [[objects]]\nfield = { count = 1, triangles = 8 }";
    let image = png(2, 2);
    let files = [
        ("a.toml", &text[..]),
        ("a.obj", OBJ),
        ("b.obj", OBJ),
        ("a.mtl", MTL),
        ("a.png", &image),
        ("c/a.obj", OBJ),
        ("c/a.mtl", MTL),
        ("c/a.png", &image),
    ];
    let scene = load_with(&files).unwrap().scene;
    assert_eq!(Vec::from_iter(scene.images.iter().map(|image| image.width())), [2, 128, 128]);
    let texture_bytes = scene.objects.iter().map(|object| object.texture_bytes).filter(|&n| n > 0);
    assert_eq!(Vec::from_iter(texture_bytes), [16, 16, 16, 2 * 4 * 128 * 128]);
}

#[test]
fn a_built_in_scene_has_a_few_objects() {
    let scene = select("field").unwrap()[0].load().unwrap().scene;
    assert_eq!(Vec::from_iter(scene.objects.iter().map(|object| object.instance_count)), [1, 900]);
}
