use super::{assert_near, assert_refused, load, load_with, png, triangles};
use crate::{Result, scene::LoadedScene};
use base64::prelude::*;
use serde_json::{Value, json};

/// A glTF under construction: at first, one node with one triangle.
pub struct Gltf(pub Value);

impl Gltf {
    pub fn new() -> Self {
        let mut gltf = Self(json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }, {}],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [], "bufferViews": [], "buffers": [],
        }));
        gltf.floats("VEC3", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        gltf
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.0[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes));
        let buffer = self.push("buffers", json!({ "uri": uri }));
        self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }))
    }

    pub fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({ "bufferView": view, "type": shape, "componentType": component, "count": count }))
    }

    pub fn floats<const N: usize>(&mut self, shape: &str, values: &[[f32; N]]) -> usize {
        self.accessor(shape, 5126, values.len(), bytemuck::cast_slice(values.as_flattened()))
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    pub fn load(&self) -> Result<LoadedScene> {
        load("a.gltf", self.0.to_string())
    }
}

#[test]
fn transforms_and_gpu_instances_compose_down_the_hierarchy() {
    let mut gltf = Gltf::new();
    let shifts = gltf.floats("VEC3", &[[0.0; 3], [0.0, 0.0, 4.0]]);
    let instancing =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": shifts } } });
    gltf.0["nodes"] = json!([
        { "children": [1], "translation": [10, 0, 0], "scale": [2, 2, 2] },
        { "mesh": 0, "rotation": [0, 0, 1, 0], "extensions": instancing },
        { "mesh": 0, "translation": [99, 0, 0], "name": "in no scene" },
    ]);
    let scene = gltf.load().unwrap().scene;
    assert_eq!(scene.triangles(), 2);
    assert_near(scene.bounds().min, [8.0, -2.0, 0.0]);
    assert_near(scene.bounds().max, [10.0, 0.0, 8.0]);
}

#[test]
fn strided_quantised_and_sparse_values_are_decoded() {
    let mut gltf = Gltf::new();
    let packed = gltf.accessor("VEC3", 5120, 3, &[0x80, 0, 0, 9, 127, 0, 0, 9, 0, 0, 0]);
    let (places, values) = (gltf.view(&[2]), gltf.view(&[0, 127, 0]));
    gltf.0["bufferViews"][packed]["byteStride"] = json!(4);
    gltf.0["accessors"][packed]["normalized"] = json!(true);
    gltf.0["accessors"][packed]["sparse"] = json!({
        "count": 1, "indices": { "bufferView": places, "componentType": 5121 }, "values": { "bufferView": values },
    });
    gltf.primitive()["attributes"]["POSITION"] = json!(packed);
    assert_eq!(
        gltf.load().unwrap().scene.meshes[0].positions,
        [-glam::Vec3::X, glam::Vec3::X, glam::Vec3::Y]
    );
}

#[test]
fn strips_and_fans_keep_their_winding_and_drop_unused_vertices() {
    for (mode, order) in [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut gltf = Gltf::new();
        let square = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
        let points = gltf.floats("VEC3", &[&[[f32::NAN; 3]; 90][..], &square].concat());
        let indices = gltf.accessor("SCALAR", 5121, 4, &order.map(|corner| corner + 90));
        *gltf.primitive() =
            json!({ "attributes": { "POSITION": points }, "indices": indices, "mode": mode });
        let scene = gltf.load().unwrap().scene;
        let normals = triangles(&scene.meshes[0]).map(|[a, b, c]| (b - a).cross(c - a).z);
        assert_eq!(Vec::from_iter(normals), [1.0, 1.0]);
    }
}

#[test]
fn meshopt_streams_are_decoded_and_damage_is_refused() {
    let points = [[0.0_f32; 3], [5.0, 0.0, 0.0], [0.0, 7.0, 0.0]];
    let stream = meshopt::encode_vertex_buffer(&points).unwrap();
    let load = |length: usize, stride: usize, count: usize| {
        let mut gltf = Gltf::new();
        let buffer = gltf.view(&stream);
        gltf.0["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] = json!({
            "buffer": buffer, "byteLength": length, "byteStride": stride, "count": count, "mode": "ATTRIBUTES",
        });
        gltf.load()
    };
    assert_near(load(stream.len(), 12, 3).unwrap().scene.bounds().max, [5.0, 7.0, 0.0]);
    assert_refused(load(stream.len() - 1, 12, 3), &["damaged"]);
    assert_refused(load(stream.len(), 13, 3), &["do not go together"]);
    assert_refused(load(stream.len(), 12, 1 << 30), &["cannot hold"]);
}

#[test]
fn copies_of_one_geometry_become_one_mesh() {
    let mut gltf = Gltf::new();
    for height in [1.0, 2.0] {
        let points = gltf.floats("VEC3", &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, height, 0.0]]);
        let mesh = gltf
            .push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": points } }] }));
        gltf.push("nodes", json!({ "mesh": mesh }));
    }
    gltf.0["scenes"][0]["nodes"] = json!([0, 1, 2]);
    let scene = gltf.load().unwrap().scene;
    assert_eq!(Vec::from_iter(scene.instances.iter().map(|instance| instance.mesh)), [0, 0, 1]);
}

#[test]
fn textures_are_transformed_and_a_missing_one_is_a_warning() {
    let mut gltf = Gltf::new();
    let transform = json!({ "offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [0.5, 1], "texCoord": 1 });
    gltf.0["materials"] = json!([{
        "alphaMode": "BLEND",
        "normalTexture": { "index": 0 },
        "pbrMetallicRoughness": { "baseColorTexture": { "index": 1, "extensions": { "KHR_texture_transform": transform } } },
    }]);
    gltf.0["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    gltf.0["images"] = json!([{ "uri": "a b.png" }, { "uri": "a%20b.png" }]);
    gltf.primitive()["material"] = json!(0);
    let loaded =
        load_with(&[("a.gltf", gltf.0.to_string().as_bytes()), ("a b.png", &png(1, 1))]).unwrap();
    let texture = loaded.scene.materials[0].base_color_texture.unwrap();
    assert_eq!((texture.image, texture.uv_set), (0, 1));
    assert_near(
        texture.texture_from_uv.transform_point2(glam::Vec2::X).extend(0.0),
        [0.0, 0.5, 0.0],
    );
    assert!(loaded.scene.materials[0].blended && loaded.notes.is_empty());
}

#[test]
fn exporters_oddities_do_not_stop_a_file() {
    let mut gltf = Gltf::new();
    gltf.primitive()["attributes"]["TEXCOORD_0"] = json!(0);
    gltf.0["accessors"][0]["count"] = json!(3.0);
    gltf.0["nodes"][0] = json!({ "mesh": 0, "camera": 0, "children": null });
    gltf.0["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 0 } }]);
    let loaded = gltf.load().unwrap();
    assert_eq!(loaded.scene.meshes[0].uvs[0][1], glam::Vec2::X);
    assert!(loaded.notes[0].contains("its camera is not used: camera 0 has an impossible"));
    assert_eq!(loaded.paths[0].frames(), 60);
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_cause() {
    type Damage = fn(&mut Gltf);
    let cases: [(Damage, &str); 12] = [
        (|g| g.0["asset"]["version"] = json!("1.0"), "glTF 1.0"),
        (|g| g.0["extensionsRequired"] = json!(["ACME_fur"]), "unknown extension `ACME_fur`"),
        (|g| g.0["nodes"] = json!([{ "children": [1] }, { "children": [0] }]), "cycle"),
        (
            |g| {
                g.0["nodes"] = (1..=2000)
                    .map(|n| json!({ "children": Vec::from_iter(n..2000.min(n + 1)) }))
                    .collect()
            },
            "levels of nodes",
        ),
        (|g| g.0["nodes"][0]["mesh"] = json!(7), "mesh index 7 is out of range"),
        (|g| g.0["nodes"][0]["scale"] = json!([1e300, 1, 1]), "from the origin"),
        (|g| g.0["accessors"][0]["count"] = json!(300_000_000), "more than its buffer view"),
        (
            |g| {
                g.0["accessors"][0] =
                    json!({ "type": "VEC3", "componentType": 5126, "count": 300_000_000 })
            },
            "no buffer view",
        ),
        (|g| g.0["bufferViews"][0]["byteOffset"] = json!(u64::MAX), "cut short"),
        (|g| g.0["buffers"][0]["uri"] = json!("gone.bin"), "`gone.bin`: no such file"),
        (
            |g| g.primitive()["indices"] = json!(g.accessor("SCALAR", 5121, 3, &[0, 1, 3])),
            "index 3 is out of range",
        ),
        (
            |g| {
                g.primitive()["attributes"]["POSITION"] =
                    json!(g.floats("VEC3", &[[f32::NAN; 3]; 3]))
            },
            "NaN",
        ),
    ];
    for (damage, cause) in cases {
        let mut gltf = Gltf::new();
        damage(&mut gltf);
        assert_refused(gltf.load(), &["a.gltf: ", cause]);
    }
    assert_refused(load("a.gltf", &Gltf::new().0.to_string()[..99]), &["cut short"]);
    assert_refused(load("a.glb", b"glTF\x02\0\0\0\xff\0\0\0"), &["claims 255 bytes"]);
}

#[test]
fn only_local_files_are_named() {
    for name in ["scheme://place/a.bin", r"\\place\a.bin"] {
        let refusal = crate::scene::formats::beside(std::path::Path::new(""), name).unwrap_err();
        assert!(refusal.contains("not a local file"));
    }
}
