//! Changes that the gate must not pass, and the suite-level checks that `gate` and `matrix` share.

use crate::support::{
    LOOSE, Outcome, Project, TINY, edit_color, find_verdict, get_second_lavapipe,
};

const RED: &str = "seed = 1 }\nmaterial = { color = [1, 0, 0] }";

#[test]
fn scattered_pixels_and_a_shifted_image_are_not_rounding() {
    let project = Project::with_baseline(TINY);
    let gate = "gate --shaders edited --set shaders.checks=false --json";
    edit_color(
        &project,
        "if pixel.x % 24u == 0u && pixel.y % 24u == 0u { color = vec3(1.0, 0.0, 1.0); }",
    );
    let verdict = find_verdict(&project.run(gate).exits(1), "picture-changed");
    assert_eq!(verdict["frame_differences"].as_array().unwrap().len(), 4);
    project.edit_shader(
        "shade.wgsl",
        "textureStore(image, pixel,",
        "textureStore(image, vec2((pixel.x + 1u) % 96u, pixel.y),",
    );
    find_verdict(&project.run(gate).exits(1), "picture-changed");
}

#[test]
fn one_stuck_pixel_and_a_bias_of_two_levels_are_not_rounding() {
    // At this size, one outlier in a frame is within the allowance.
    let project = Project::with_baseline(&TINY.replace("96x64", "400x260"));
    let faults = [
        ("if all(pixel == vec2(3u)) { color = vec3(1.0); }", "whatever the view"),
        ("color += 2.0 / 255.0;", "picture-changed"),
    ];
    for (statement, expected) in faults {
        edit_color(&project, statement);
        project
            .run("gate --shaders edited --set shaders.checks=false --set time.laps=1 --json")
            .exits(1)
            .says(expected);
    }
}

#[test]
fn a_changed_asset_is_judged_and_named_and_cannot_loosen_its_own_limit() {
    let project = Project::with_baseline(TINY);
    project.write("scenes/tiny.toml", TINY.replace("2_000", "20_000"));
    let verdict = find_verdict(&project.run("gate --json").exits(1), "more-work");
    assert_eq!(verdict["findings"][0]["reason"], "assets-changed");
    assert!(verdict["summary"].as_str().unwrap().contains("triangles x"), "{verdict:#}");
    project.write(
        "scenes/tiny.toml",
        TINY.replace("seed = 1 }", RED).replace("[settings]", "[settings]\ngate.picture = 1"),
    );
    project.run("gate").exits(1).says("gate.picture");
}

#[test]
fn reordered_objects_change_nothing() {
    let second = "[[objects]]\nsculpt = { triangles = 500, seed = 3 }\nposition = [3, 0, 0]\n";
    let project = Project::with_baseline(&format!("{TINY}\n{second}"));
    project.write("scenes/tiny.toml", TINY.replace("[[objects]]", &format!("{second}[[objects]]")));
    project.run("gate").exits(0);
}

#[test]
fn an_approval_passes_its_own_change_alone_and_is_pruned_once_stale() {
    let project = Project::new();
    project.write("base/scenes/tiny.toml", TINY);
    project.write("scenes/tiny.toml", TINY.replace("seed = 1 }", RED));
    let gate = format!("gate --against-scenes base {LOOSE} --json");
    project
        .run(&format!("gate --against-scenes base/scenes {LOOSE}"))
        .exits(3)
        .says("none of these cases");
    find_verdict(&project.run(&gate).exits(1), "assets-changed");
    project.run("accept").exits(0).says("approved  tiny/orbit");
    find_verdict(&project.run(&gate).exits(0), "approved");
    project
        .write("scenes/tiny.toml", TINY.replace("seed = 1 }", &RED.replace("1, 0, 0", "0, 0, 1")));
    find_verdict(&project.run(&gate).exits(1), "picture-changed");
    project.write("scenes/tiny.toml", TINY);
    project.run(&gate).exits(0).says("stale-approvals");
    project.run("accept").exits(0).says("removed");
    assert_eq!(project.path("baselines/approvals").read_dir().unwrap().count(), 0);
}

#[test]
fn a_loose_time_tolerance_does_not_excuse_more_work() {
    let project = Project::new();
    project.write(
        "scenes/tiny.toml",
        TINY.replace("[settings]", "[settings]\nlod.error = 0").replace("2_000", "20_000"),
    );
    let gate = format!(
        "gate {LOOSE} --set cull.occlusion=false --set cull.cone=false --against-set cull.cone=true --json"
    );
    find_verdict(&project.run(&gate).exits(1), "more-work");
}

#[test]
fn blank_frames_and_an_unreadable_texture_never_pass() {
    let project = Project::new();
    let keys = "keys = [{ position = [0, 0, 3], target = [0, 0, 0] }, { position = [1, 0, 3], target = [0, 0, 0] }]";
    project.write(
        "scenes/tiny.toml",
        TINY.replace("orbit = {}", keys).replace("seed = 1 }", "seed = 1 }\nscale = 100"),
    );
    project.run("run --set time.laps=1").exits(0);
    project.run("accept").exits(2).says("--force");
    project.run("accept --force").exits(0);
    project.run("gate --set time.laps=1").exits(3);
    project.run("report --format markdown").exits(0).says("nothing");

    project.write(
        "q.obj",
        "mtllib q.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n",
    );
    project.write("q.mtl", "newmtl m\nmap_Kd t.png\n");
    project.write("t.png", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 4096\n");
    project.run("gate q.obj --against-set cull.cone=true").exits(2).says("t.png");
}

#[test]
fn an_edit_that_was_not_judged_stands_in_every_report() {
    let project = Project::with_baseline(TINY);
    project.edit_shader("hardware_mesh.wgsl", "@task", "not WGSL\n@task");
    project
        .run("gate --shaders edited --set shaders.checks=false")
        .exits(3)
        .says("hardware_mesh.wgsl");
    for format in ["markdown", "junit", "html"] {
        project.run(&format!("report --format {format}")).exits(0).says("hardware_mesh.wgsl");
    }
}

#[test]
fn a_matrix_makes_the_checks_of_a_gate_with_or_without_axes() {
    let project = Project::with_baseline(&format!(
        "{TINY}\n[[paths]]\nname = \"far\"\nframes = 1\norbit = {{}}"
    ));
    let matrix = "matrix --adapter vulkan --set time.laps=1";
    project.write("scenes/tiny.toml", TINY);
    project.run(matrix).exits(4).says("tiny/far");
    project.write("scenes/tiny.toml", TINY.replace("seed = 1 }", RED));
    project.run(&format!("{matrix} --axis cull.cone=true,false")).exits(1);
    edit_color(&project, "color *= 0.5;");
    std::fs::rename(project.path("edited"), project.path("shaders")).unwrap();
    project.run(matrix).exits(2).says("add `--shaders shaders`");
}

#[test]
fn a_deleted_scene_is_missed_in_another_clone() {
    let project = Project::tiny();
    project.write("scenes/other.toml", TINY);
    project.run(&format!("run {} --set time.laps=1", project.path("scenes").display())).exits(0);
    project.run("accept --baselines clone/baselines").exits(0);
    project.write("clone/scenes/tiny.toml", TINY);
    let outcome = Outcome::of(project.command("gate --json").current_dir(project.path("clone")));
    assert_eq!(outcome.exits(4).json()["vanished"][0], "other/orbit");
}

#[test]
#[ignore = "needs MESHGATE_TEST_LAVAPIPE_ICD"]
fn a_new_driver_passes_but_does_not_excuse_a_change_in_any_frame() {
    let scene = TINY.replace("frames = 4", "frames = 12");
    let project = Project::with_baseline(&scene);
    let run_gate = |flags| {
        Outcome::of(
            project
                .command(&format!("gate --json {flags}"))
                .env("VK_ICD_FILENAMES", get_second_lavapipe()),
        )
    };
    assert!(
        find_verdict(&run_gate("").exits(0), "software-adapter")["environment"]
            .to_string()
            .contains("driver: ")
    );
    edit_color(
        &project,
        "if frame.camera.forward.z < -0.9 && all(pixel < vec2(5u)) { color = vec3(1.0, 0.0, 0.0); }",
    );
    find_verdict(
        &run_gate("--shaders edited --set shaders.checks=false").exits(1),
        "picture-changed",
    );
}
