//! The gate on a real driver: what must fail it, and what must not.

use crate::support::{LOOSE, Project, TINY, edit_color, find_verdict};

/// Without checks, an edit to one file leaves the other pipelines in the driver's cache.
const EDITED: &str = "--shaders edited --set shaders.checks=false";

#[test]
fn a_gate_is_green_only_once_it_has_a_baseline_of_this_very_case() {
    let project = Project::tiny();
    project.run("gate").exits(4).says("no baseline").says("accept");
    project.run("gate --bisect --no-such-flag").exits(125);
    project.run("gate --bisect").exits(125);
    project.run("accept").exits(0).says("tiny/orbit");
    let passed = find_verdict(&project.run("gate --json --bisect").exits(0), "software-adapter");
    assert_eq!(
        [&passed["time"], &passed["work"], &passed["picture"]],
        ["not-judged", "pass", "pass"]
    );
    project.run("gate --bisect").exits(0).says("each commit is compared with its own");
    project.run("gate --adapter none-such").exits(2);
    project.run("accept").exits(2).says("the latest command left no run");
    edit_color(&project, "color *= 0.5;");
    std::fs::rename(project.path("edited"), project.path("shaders")).unwrap();
    project.run("gate").exits(2).says("add `--shaders shaders`");
    project.run("gate scenes").exits(3).says("shaders/ has edits");
    project.write("old/clear.wgsl", include_str!("../../shaders/clear.wgsl"));
    project.run("gate --against-shaders old").exits(2).says("add `--shaders shaders`");
    project.write("shaders/stray.wgsl", "");
    project.run("gate").exits(3).says("shaders/ has edits");
    std::fs::remove_dir_all(project.path("shaders")).unwrap();
    project.run("gate --set frames=3").exits(4);
    project.run("gate --baselines elsewhere").exits(4);
    project.write("scenes/tiny.toml", TINY.replace("seed = 1", "seed = 2"));
    find_verdict(&project.run("gate --json").exits(1), "assets-changed");
    project.write("scenes/tiny.toml", TINY.replace("orbit = {}", "orbit = { distance = 5 }"));
    find_verdict(&project.run("gate --json").exits(4), "cameras-changed");
}

#[test]
fn a_shader_that_drops_one_meshlet_fails_with_its_images_saved() {
    let project = Project::with_baseline(&TINY.replace("[settings]", "[settings]\nlod.error = 0"));
    project.edit_shader("cull_meshlets.wgsl", "if in_cut(", "if item.y != 5u && in_cut(");
    let outcome = project.run(&format!("gate {EDITED} --json --out out")).exits(1);
    let failed = find_verdict(&outcome, "picture-changed");
    let old = &outcome.json()["cases"][0]["baseline"];
    for image in [&failed["differences"][0], &old["key_frames"][0]] {
        assert!(project.path("out").join(image["file"].as_str().unwrap()).is_file());
    }
    let render = failed["reproduce"][1].as_str().unwrap();
    assert!(render.contains(EDITED), "{render}");
    project
        .run(
            render
                .split_once(" render ")
                .map(|(_, rest)| format!("render {rest}"))
                .unwrap()
                .as_str(),
        )
        .exits(0);
}

#[test]
fn a_setting_that_draws_more_fails_on_work_and_run_only_shows_it() {
    let project = Project::with_baseline(
        &TINY.replace("[settings]", "[settings]\nlod.error = 0").replace("2_000", "20_000"),
    );
    let more = "--set cull.cone=false --set cull.occlusion=false --json";
    let failed = find_verdict(&project.run(&format!("gate {more} --bisect")).exits(1), "more-work");
    assert_eq!([&failed["work"], &failed["picture"]], ["regressed", "pass"]);
    assert!(failed["environment"].to_string().contains("cull.cone: true -> false"));
    find_verdict(&project.run(&format!("run {more}")).exits(0), "more-work");
}

#[test]
fn rounding_passes_but_a_frame_without_a_stored_image_does_not() {
    let project = Project::with_baseline(TINY);
    edit_color(&project, "color += 1.0 / 255.0;");
    let gate = format!("gate {EDITED} --json");
    find_verdict(&project.run(&gate).exits(0), "rounding");
    project.run(&format!("{gate} --set gate.picture=0")).exits(1);

    let project =
        Project::with_baseline(&TINY.replace("[settings]", "[settings]\ncheck.pictures = 1"));
    edit_color(&project, "color += 1.0 / 255.0;");
    find_verdict(&project.run(&gate).exits(3), "frames-not-compared");
    // The one stored frame looks the other way round the orbit.
    edit_color(
        &project,
        "if frame.camera.forward.z < -0.5 && all(pixel < vec2(12u)) { color.g += 0.5; }",
    );
    find_verdict(&project.run(&gate).exits(1), "changed-between-key-frames");
    let paired = format!("{gate} {LOOSE} --against {}", env!("CARGO_BIN_EXE_meshgate"));
    let failed = find_verdict(&project.run(&paired).exits(1), "picture-changed");
    assert_eq!(failed["differences"].as_array().unwrap().len(), 1);
}

#[test]
fn a_slower_shader_fails_a_paired_gate_and_its_stage_is_named() {
    let project = Project::tiny();
    let work = "var s = pixel.x + 1u; for (var i = 0u; i < 40000u; i++) { s ^= s << 13u; s ^= s >> 17u; s ^= s << 5u; }";
    edit_color(&project, &format!("{work} if s == 0u {{ color = vec3(0.0); }}"));
    let line = format!(
        "gate {EDITED} --set time.laps=1 --json --against {}",
        env!("CARGO_BIN_EXE_meshgate")
    );
    let outcome = project.run(&line).exits(1);
    let failed = find_verdict(&outcome, "slower");
    assert_eq!([&failed["stage"], &failed["work"], &failed["picture"]], ["shade", "pass", "pass"]);
    let replicates = outcome.json()["cases"][0]["replicates"].as_array().unwrap().len();
    assert!(replicates >= 6, "a failure rests on more than one batch");
}

#[test]
fn both_sides_of_a_pair_get_the_same_shader_checks() {
    let project = Project::tiny();
    let line = format!(
        "gate --shaders edited {LOOSE} --json --against {}",
        env!("CARGO_BIN_EXE_meshgate")
    );
    for (comment, checks) in [("", "false"), ("// edited\n", "true")] {
        project.edit_shader("shade.wgsl", "@compute", &format!("{comment}@compute"));
        let outcome = project.run(&line).exits(0);
        assert_eq!(outcome.stdout.contains("same-sides"), comment.is_empty());
        let case = &outcome.json()["cases"][0];
        assert_eq!(
            [case, &case["baseline"]].map(|side| &side["chosen"]["shaders.checks"]),
            [checks; 2]
        );
    }
}

#[test]
fn a_pair_says_what_it_judged_in_place_of_what_was_meant() {
    let project = Project::new();
    project.edit_shader("hardware_mesh.wgsl", "@task", "// edited\n@task");
    edit_color(&project, "// edited");
    let small = "--path orbit --set size=32x24 --set frames=2";
    let outcome = project.run(&format!(
        "gate {EDITED} {LOOSE} {small} --against {} --json",
        env!("CARGO_BIN_EXE_meshgate")
    ));
    let outcome =
        outcome.exits(3).says("the built-in scenes").says("the edits to hardware_mesh.wgsl;");
    assert_eq!(outcome.stdout.contains("no GPU was found"), outcome.json()["device"]["software"]);
}

#[test]
fn a_vanished_path_or_scene_is_not_green_until_it_is_pruned() {
    let project = Project::with_baseline(&format!(
        "{TINY}\n[[paths]]\nname = \"far\"\nframes = 1\norbit = {{}}"
    ));
    project.run("gate --path far").exits(0);
    project.write("scenes/tiny.toml", TINY);
    assert_eq!(project.run("gate --json").exits(4).json()["vanished"][0], "tiny/far");
    std::fs::rename(project.path("scenes/tiny.toml"), project.path("scenes/small.toml")).unwrap();
    let vanished = project.run("gate --json").exits(4).json()["vanished"].take();
    assert_eq!(vanished, serde_json::json!(["tiny/far", "tiny/orbit"]));
    project.run("accept --prune").exits(0).says("removed   tiny/far");
    project.run("gate").exits(0);
}

#[test]
fn budgets_need_no_baseline_and_must_name_a_result() {
    let project = Project::new();
    project.write("scenes/tiny.toml", format!("{TINY}\n[budgets]\nvisible_meshlets.p99 = 1"));
    find_verdict(&project.run("gate --json").exits(1), "budget-broken");
    project.run("run").exits(0).says("over its budget");
    project.write("scenes/tiny.toml", format!("{TINY}\n[budgets]\nvisible_meshlet.p99 = 1"));
    project.run("gate").exits(2).says("did you mean `visible_meshlets.p99`");
}

#[test]
fn calibrate_finds_no_false_alarm_in_unchanged_code() {
    let project = Project::tiny();
    let found = project.run("calibrate --trials 4 --set time.laps=1 --json").exits(0).json();
    let case = &found["cases"][0];
    assert_eq!([&case["paired"]["trials"], &case["paired"]["false_alarms"]], [4, 0]);
    assert!(case["stored"].is_null() && !project.path("baselines").exists());
}
