//! A user's copies of the shaders.

use super::rig::*;
use super::shapes::*;
use crate::error::Error;
use crate::gpu::Shaders;
use crate::meshlet::wgsl::FILES;
use glam::Vec3;

/// A rig whose `file` has `new` in place of `old`, and the line on which that stands.
fn edited(file: &str, old: &str, new: &str) -> (Rig, usize) {
    let text = FILES.iter().find(|built_in| built_in.0 == file).unwrap().1;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text.replacen(old, new, 1)).unwrap();
    let line = text.lines().position(|line| line.contains(old)).unwrap() + 1;
    (Rig { shaders: Shaders::load(FILES, Some(folder.path())).unwrap(), ..Rig::new() }, line)
}

#[test]
fn wrong_culling_fails_the_self_check_which_names_the_meshlet() {
    let scene = alone(ball(8)).with(
        wall(-glam::Vec2::ONE, glam::Vec2::ONE, 0.0),
        paint(1.0, 0.0, 0.0),
        [at(Vec3::X * 2.0, 0.5)],
    );
    let (rig, _) =
        edited("cull.wgsl", "return outside &&", "return (outside || sphere.x > 1.5) &&");
    let lap = rig.raw_lap(&scene, &[look(Vec3::Z * 5.0, Vec3::ZERO)]).unwrap();
    assert!(
        lap.mismatches[0].message.contains("meshlet 0 of `part 1`"),
        "{}",
        lap.mismatches[0].message
    );
}

#[test]
fn errors_show_the_users_file_and_line() {
    for (file, old, new) in [
        ("lighting.wgsl", "let diffuse = inputs", "let diffuse = input"),
        ("pyramid.wgsl", "return min(pairs.x, pairs.y);", "return pairs;"),
    ] {
        let (rig, line) = edited(file, old, new);
        let Error::Input(message) = rig.refusal(&alone(ball(8))) else { panic!() };
        assert!(
            message.contains(&format!("{}{file}:", std::path::MAIN_SEPARATOR))
                && message.contains(&format!("{line} │")),
            "{message}"
        );
    }
}

#[test]
fn a_variable_that_names_no_resource_is_refused() {
    let (rig, _) = edited(
        "bounds_aos.wgsl",
        "return bounds[meshlet];",
        "return bound[meshlet]; }\n@group(0) @binding(20) var<storage> bound: array<Bounds>; fn unused() {",
    );
    let message = rig.refusal(&alone(ball(8))).to_string();
    assert!(message.contains("`bound`") && message.contains("did you mean `bounds`?"), "{message}");
}

#[test]
fn override_constants_are_settings() {
    let (rig, _) = edited(
        "lighting.wgsl",
        "const LIGHT = vec3(2.6, 2.5, 2.3);",
        "@id(7) override LIGHT: f32 = 2.0; // override NOT = 1;\n/* /* */\noverride NOR = 1; */ override ON = true;",
    );
    let keys: Vec<_> = rig.shaders.settings().into_iter().map(|setting| setting.key).collect();
    assert_eq!(keys, ["shader.LIGHT", "shader.ON"]);
    let hash = |settings| {
        rig.clone().set(settings).lap(&alone(ball(8)), &[look(Vec3::Z * 3.0, Vec3::ZERO)]).hashes
    };
    assert!(
        hash("") == hash("shader.light=2 shader.on=false") && hash("") != hash("shader.LIGHT=0.5")
    );
}

#[test]
fn a_file_written_for_another_contract_is_refused_with_the_upgrade_step() {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in FILES {
        let (first_line, body) = text.split_once('\n').unwrap();
        assert_eq!(first_line, "// shader contract 2", "{name}");
        let path = directory.path().join(name);
        for (header, version) in [("", 1), ("// shader contract 3\r\n", 3)] {
            std::fs::write(&path, format!("{header}{body}")).unwrap();
            let message = Shaders::load(FILES, Some(directory.path())).unwrap_err().to_string();
            let expected = [name, &*format!("shader contract {version},"), "init --with-shaders"];
            assert!(expected.iter().all(|part| message.contains(part)), "{message}");
        }
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn only_a_real_edit_counts_as_one_and_a_stray_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let load = || Shaders::load(FILES, Some(folder.path()));
    assert!(load().unwrap_err().to_string().contains("no .wgsl file"));
    let (name, text) = FILES[0];
    std::fs::write(
        folder.path().join(name.to_uppercase()),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    )
    .unwrap();
    assert!(!load().unwrap().edited() && load().unwrap().hash() == Rig::new().shaders.hash());
    std::fs::write(folder.path().join("shading.wgsl"), "").unwrap();
    assert!(load().unwrap_err().to_string().contains("did you mean `shade.wgsl`?"));
}
