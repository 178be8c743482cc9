//! Geometry and cameras far from zero keep their precision.

use super::{area, cameras, gltf::Gltf, load, load_with};
use crate::scene::Scene;
use glam::{DVec3, Vec3, dvec3};
use serde_json::json;

const CORNER: DVec3 = dvec3(500_000.11, 120.5, 5_400_000.07);
const POINTS: [&str; 3] =
    ["500000.11 120.5 5400000.07", "500001.11 120.5 5400000.07", "500000.11 121.5 5400000.07"];

fn write_obj() -> String {
    POINTS.map(|point| format!("v {point}\n")).concat() + "f 1 2 3\n"
}

#[track_caller]
fn assert_at(scene: &Scene, point: Vec3, expected: DVec3) {
    let actual = point.as_dvec3() + scene.origin;
    assert!(actual.abs_diff_eq(expected, 1e-3), "{actual} is not {expected}");
}

#[test]
fn each_format_keeps_millimetres_at_utm_coordinates() {
    let properties = ["x", "y", "z"].map(|axis| format!("property double {axis}\n")).concat();
    let faces = "element face 1\nproperty list uchar int vertex_indices\n";
    let ply = format!(
        "ply\nformat ascii 1.0\nelement vertex 3\n{properties}{faces}end_header\n{}\n3 0 1 2\n",
        POINTS.join("\n")
    );
    let stl = format!(
        "solid\nfacet\n{}endloop\nendsolid\n",
        POINTS.map(|point| format!("vertex {point}\n")).concat()
    );
    let mut gltf = Gltf::new();
    gltf.0["nodes"][0]["translation"] = json!(CORNER.to_array());
    for (name, text) in
        [("a.obj", write_obj()), ("a.ply", ply), ("a.stl", stl), ("a.gltf", gltf.0.to_string())]
    {
        let scene = load(name, text).unwrap().scene;
        assert_at(&scene, scene.bounds().min, CORNER);
        assert!((area(&scene) - 0.5).abs() < 1e-4, "{name}");
    }
}

#[test]
fn a_scene_file_places_objects_and_cameras_in_the_files_coordinates() {
    let load_scene = |rest: &str| {
        let text = format!("[[objects]]\nfile = 'a.obj'\n{rest}");
        let log = b"x,y,z,yaw\n500000.3,121,5400002.2,0\n";
        load_with(&[("a.toml", text.as_bytes()), ("a.obj", write_obj().as_bytes()), ("a.csv", log)])
            .unwrap()
    };
    let keys =
        "keys = [{ position = [500000.3, 121, 5400002.2], target = [500000.3, 121, 5400000] }]";
    let orbit =
        "orbit = { center = [500000.3, 121, 5400000.2], distance = 2, start = 0, elevation = 0 }";
    for path in [keys, orbit, "file = 'a.csv'"] {
        let ball = "[[objects]]\nsculpt = { triangles = 8, relief = 0 }\nposition = [500003.3, 121, 5400000.2]";
        let loaded = load_scene(&format!("{ball}\n[[paths]]\n{path}"));
        assert_at(
            &loaded.scene,
            cameras(&loaded)[0].position,
            dvec3(500_000.3, 121.0, 5_400_002.2),
        );
        assert_at(&loaded.scene, loaded.scene.bounds().max, dvec3(500_004.3, 122.0, 5_400_001.2));
    }
    let scene = load_scene("position = [-500000.11, -120.5, -5400000.07]").scene;
    assert_at(&scene, scene.bounds().max, dvec3(1.0, 1.0, 0.0));
}
