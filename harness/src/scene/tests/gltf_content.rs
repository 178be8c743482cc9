//! Skins, morph targets, materials and lights.

use super::{assert_near, assert_refused, gltf::Gltf, load_with, png};
use crate::scene::{LightKind, Minification};
use glam::{Mat4, Vec3, Vec4};
use serde_json::json;

/// Vertex 0 follows joint 0, vertex 1 joint 1, and vertex 2 both equally.
fn build_skinned_triangle(inverse_binds: [Mat4; 2]) -> Gltf {
    let mut gltf = Gltf::new();
    let joints = gltf.accessor("VEC4", 5121, 3, &[0, 1, 0, 0].repeat(3));
    let weights =
        gltf.floats("VEC4", &[[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0]]);
    let binds = gltf.floats("MAT4", &inverse_binds.map(|matrix| matrix.to_cols_array()));
    gltf.primitive()["attributes"] =
        json!({ "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights });
    gltf.0["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": binds }]);
    gltf.0["nodes"] = json!([{ "mesh": 0, "skin": 0, "scale": [0.01, 0.01, 0.01] }, {}, {}]);
    gltf
}

#[test]
fn the_joints_alone_place_a_skinned_mesh() {
    let mut gltf = build_skinned_triangle([Mat4::from_scale(Vec3::splat(2.0)); 2]);
    assert_near(gltf.load().unwrap().scene.bounds().max, [2.0, 2.0, 0.0]);
    gltf.0["nodes"][1]["translation"] = json!([0, 0, -1]);
    gltf.0["nodes"][2]["translation"] = json!([0, 4, 0]);
    let bounds = gltf.load().unwrap().scene.bounds();
    assert_near(bounds.min, [0.0, 0.0, -1.0]);
    assert_near(bounds.max, [2.0, 4.0, 0.0]);
    gltf.0["skins"][0]["joints"] = json!([1, 9]);
    assert_refused(gltf.load(), &["node index 9 is out of range"]);
}

#[test]
fn copies_of_a_posed_character_share_its_mesh() {
    let mut gltf = build_skinned_triangle([Mat4::IDENTITY; 2]);
    gltf.0["scenes"] = json!([]);
    gltf.0["skins"] = json!([{ "joints": [1, 2] }, { "joints": [4, 5] }]);
    gltf.0["nodes"] = json!([
        { "mesh": 0, "skin": 0 }, { "children": [2] }, { "translation": [0.3, 0, 0] },
        { "mesh": 0, "skin": 1 }, { "children": [5], "translation": [7.1, 0, 0] }, { "translation": [0.3, 0, 0] },
    ]);
    let scene = gltf.load().unwrap().scene;
    assert_eq!((scene.meshes.len(), scene.instances.len()), (1, 2));
    assert_near(scene.bounds().max, [8.4, 1.0, 0.0]);
}

#[test]
fn default_morph_weights_apply_and_a_nodes_weights_override_them() {
    let mut gltf = Gltf::new();
    let offsets = gltf.floats("VEC3", &[[0.0, 0.0, 4.0]; 3]);
    gltf.primitive()["targets"] = json!([{ "POSITION": 0 }, { "POSITION": offsets }]);
    gltf.0["meshes"][0]["weights"] = json!([0.5, 0.25]);
    assert_near(gltf.load().unwrap().scene.bounds().max, [1.5, 1.5, 1.0]);
    gltf.0["nodes"][0]["weights"] = json!([0, -1]);
    assert_near(gltf.load().unwrap().scene.bounds().max, [1.0, 1.0, -4.0]);
}

#[test]
fn a_primitive_without_a_material_has_the_default_one_and_metadata_is_accepted() {
    let mut gltf = Gltf::new();
    gltf.0["extensionsRequired"] = json!(["KHR_xmp_json_ld"]);
    let material = gltf.load().unwrap().scene.materials.remove(0);
    assert_eq!((material.base_color, material.metallic, material.roughness), (Vec4::ONE, 1.0, 1.0));
}

#[test]
fn material_extensions_tangents_and_filters_reach_the_scene() {
    let load_scene = |material| {
        let mut gltf = Gltf::new();
        let (normals, tangents) = (
            gltf.floats("VEC3", &[[0.0, 0.0, 1.0]; 3]),
            gltf.floats("VEC4", &[[0.0, 2.0, 0.0, -1.0]; 3]),
        );
        *gltf.primitive() = json!({ "material": 0, "attributes": { "POSITION": 0, "NORMAL": normals, "TANGENT": tangents } });
        gltf.0["materials"] = json!([material]);
        gltf.0["textures"] = json!([{ "source": 0, "sampler": 0 }]);
        gltf.0["samplers"] = json!([{ "minFilter": 9985 }]);
        gltf.0["images"] = json!([{ "uri": "a.png" }]);
        load_with(&[("a.gltf", gltf.0.to_string().as_bytes()), ("a.png", &png(1, 1))])
            .unwrap()
            .scene
    };
    let scene = load_scene(
        json!({ "normalTexture": { "index": 0 }, "emissiveFactor": [1, 0.5, 0], "extensions": {
        "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
        "KHR_materials_anisotropy": { "anisotropyStrength": 0.5, "anisotropyRotation": std::f32::consts::FRAC_PI_2 },
        "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": 0.25 },
        "KHR_materials_iridescence": { "iridescenceFactor": 1, "iridescenceThicknessMaximum": 900 },
        "KHR_materials_ior": { "ior": 2 },
        "KHR_materials_transmission": { "transmissionFactor": 0.5 },
        "KHR_materials_volume": { "thicknessFactor": 2, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 0] },
    } }),
    );
    let material = &scene.materials[0];
    assert_near(material.emissive, [4.0, 2.0, 0.0]);
    assert_near(material.specular, [0.111; 3]);
    assert_near(material.anisotropy.extend(material.diffuse_transmission), [0.0, 0.5, 0.25]);
    assert_near(material.iridescence_thickness.extend(material.iridescence), [100.0, 900.0, 1.0]);
    assert_near(material.transmission_color * material.transmission, [0.5, 0.125, 0.0]);
    assert_eq!(material.normal_texture.unwrap().minification, Minification::LinearMipmapNearest);
    assert_eq!(scene.meshes[0].tangents[0], Vec4::new(0.0, 1.0, 0.0, -1.0));

    let glossy = json!({ "specularFactor": [1, 0.5, 0], "glossinessFactor": 0.25 });
    let scene = load_scene(
        json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": glossy, "KHR_materials_unlit": {} } }),
    );
    let material = &scene.materials[0];
    assert!(material.unlit && material.specular_glossiness && scene.meshes[0].tangents.is_empty());
    assert_eq!((material.metallic, material.roughness, material.specular.y), (0.0, 0.75, 0.5));
}

#[test]
fn lights_move_with_their_object_and_photometric_intensities_are_converted() {
    for (intensity, expected) in [(5.0, 5.0), (6830.0, 10.0)] {
        let mut gltf = Gltf::new();
        gltf.0["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": intensity, "range": 9 }] } });
        gltf.0["nodes"] = json!([{ "mesh": 0, "children": [1] }, { "translation": [0, 0, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } }]);
        let text = b"[[objects]]\nfile = 'a.gltf'\nscale = 2\nrepeat = { count = [2, 1, 1], step = [5, 0, 0] }";
        let scene = load_with(&[("a.toml", text), ("a.gltf", gltf.0.to_string().as_bytes())])
            .unwrap()
            .scene;
        let [_, light] = scene.lights[..] else { panic!("{:?}", scene.lights) };
        assert_eq!((light.kind, light.range), (LightKind::Point, 18.0));
        assert_near(light.position, [5.0, 0.0, 4.0]);
        assert_near(light.intensity, [4.0 * expected; 3]);
        assert_eq!(scene.objects[light.object as usize].name, "a.gltf > (lights)");
    }
}
