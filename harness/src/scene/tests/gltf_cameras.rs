use super::{assert_near, assert_refused, cameras, forward, gltf::Gltf, load_with};
use crate::{
    Result,
    scene::{LoadedScene, Projection},
};
use serde_json::json;

/// A camera 5 behind a scaled parent, whose `path` is animated; and a still, orthographic one.
fn animated<const N: usize>(path: &str, interpolation: &str, values: &[[f32; N]]) -> Gltf {
    let mut gltf = Gltf::new();
    let (input, output) =
        (gltf.floats("SCALAR", &[[1.0], [3.0]]), gltf.floats(&format!("VEC{N}"), values));
    gltf.push("nodes", json!({ "children": [2], "scale": [2, 2, 2] }));
    gltf.push("nodes", json!({ "camera": 0, "translation": [0, 0, 2.5], "name": "Chase" }));
    gltf.push("nodes", json!({ "camera": 1, "translation": [0, 9, 0] }));
    gltf.0["scenes"][0]["nodes"] = json!([0, 1, 3]);
    gltf.0["cameras"] = json!([
        { "type": "perspective", "perspective": { "yfov": 1, "znear": 0.5 } },
        { "type": "orthographic", "name": "Map", "orthographic": { "ymag": 3, "znear": 0, "zfar": 20 } },
    ]);
    gltf.0["animations"] = json!([{ "name": "Idle" }, {
        "channels": [{ "sampler": 0, "target": { "node": 1, "path": path } }, { "target": { "path": "pointer" } }],
        "samplers": [{ "input": input, "output": output, "interpolation": interpolation }],
    }]);
    gltf
}

fn in_scene(rest: &str) -> Result<LoadedScene> {
    let gltf = animated("translation", "LINEAR", &[[0.0; 3], [8.0, 0.0, 0.0]]).0.to_string();
    let text = format!("[[objects]]\nfile = 'a.gltf'\n{rest}");
    load_with(&[("a.toml", text.as_bytes()), ("a.gltf", gltf.as_bytes())])
}

#[test]
fn an_animated_parent_gives_a_frame_for_each_keyframe_and_interpolates_between() {
    let (zero, end) = ([0.0; 3], [8.0, 0.0, 0.0]);
    let cubic = [zero, zero, [0.0, 4.0, 0.0], zero, end, zero];
    for (interpolation, values, quarter) in [
        ("STEP", &[zero, end][..], [0.0, 0.0, 5.0]),
        ("LINEAR", &[zero, end], [2.0, 0.0, 5.0]),
        ("CUBICSPLINE", &cubic, [1.25, 1.125, 5.0]),
    ] {
        let loaded = animated("translation", interpolation, values).load().unwrap();
        let own = cameras(&loaded);
        assert_eq!(own.len(), 2);
        assert_near(own[1].position, [8.0, 0.0, 5.0]);
        assert_eq!(
            own[0].projection,
            Projection::Perspective { yfov: 1.0, near: 0.5, far: f32::INFINITY }
        );
        assert_near(loaded.paths[0].cameras(5, 1.0)[1].position, quarter);
    }
}

#[test]
fn rotations_take_the_short_way_at_a_steady_rate() {
    let quarter_turn = [0.0, -0.5_f32.sqrt(), 0.0, -0.5_f32.sqrt()];
    let loaded =
        animated("rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], quarter_turn]).load().unwrap();
    let camera = loaded.paths[0].cameras(4, 1.0)[1];
    assert_near(camera.position, [2.5, 0.0, 4.330]);
    assert_near(forward(&camera), [-0.5, 0.0, -0.866]);
}

#[test]
fn a_placed_file_takes_its_camera_with_it() {
    assert_near(cameras(&in_scene("position = [0, 7, 0]").unwrap())[1].position, [8.0, 7.0, 5.0]);
}

#[test]
fn a_camera_is_chosen_by_name_or_number() {
    let path = |keys: &str| in_scene(&format!("[[paths]]\nfile = 'a.gltf'\n{keys}"));
    for choice in ["camera = 1", "camera = 'map'"] {
        let still = cameras(&path(choice).unwrap());
        let lens = Projection::Orthographic { half_height: 3.0, near: 0.0, far: 20.0 };
        assert_eq!((still.len(), still[0].position.y, still[0].projection), (1, 9.0, lens));
    }
    assert_eq!(cameras(&path("camera = 'Chase'\nanimation = 1").unwrap()).len(), 2);
    assert_refused(path("camera = 'Chaze'"), &["did you mean `Chase`?"]);
    assert_refused(path("animation = 'Idle'"), &["does not move the camera"]);
}
