//! `run`, `render`, `inspect`, `init` and `doctor`, and the frame around them.

use crate::support::{Outcome, Project, TINY, files};
use serde_json::json;
use std::process::Stdio;

const TRIANGLE: &str = "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n";

#[test]
fn with_no_command_the_folder_s_scenes_are_run_and_recorded() {
    let project = Project::tiny();
    let run =
        project.run("--json --out run --set time.workers=2 --set time.laps=3").exits(0).json();
    assert_eq!(run, project.read_json("run/run.json"));
    assert_eq!((&run["schema"], &run["complete"]), (&json!(1), &json!(true)));
    let case = &run["cases"][0];
    assert_eq!((&case["id"], &case["clock"]), (&json!("tiny/orbit"), &json!("gpu")));
    assert_eq!((&case["timed_laps"], case["replicates"].as_array().unwrap().len()), (&json!(6), 2));
    for stats in [
        &case["frame_ms"],
        &case["stages"]["shade"],
        &case["visible_meshlets"],
        &case["drawn_triangles"],
    ] {
        let values = ["p1", "p50", "p95", "p99", "max"].map(|name| stats[name].as_f64().unwrap());
        assert!(values[0] > 0.0 && values.is_sorted(), "{stats}");
    }
    assert_eq!(case["self_check"], json!({ "frames": [0, 1, 2, 3], "failures": [] }));
    assert_eq!(
        (&case["chosen"]["shaders.checks"], &run["provenance"]["wgpu_flags"]),
        (&json!("false"), &json!([]))
    );
    assert!(case["conditions"]["control_ms"].as_f64().unwrap() > 0.0);
    assert!(
        project.read("run/run.csv").contains("tiny/orbit")
            && project.path("run/report.html").exists()
    );

    project.run("render scenes/tiny.toml --frame 2 -o two.png").exits(0);
    let key_frame = project.path("run").join(case["key_frames"][2]["file"].as_str().unwrap());
    assert!(image::open(key_frame).unwrap() == image::open(project.path("two.png")).unwrap());
}

#[test]
fn settings_on_both_sides_of_the_command_all_apply() {
    let line =
        "--set time.clock=wall --adapter GL run --set shaders.checks=true --set frames=2 --json";
    let run = Project::tiny().run(line).exits(0).json();
    let case = &run["cases"][0];
    assert_eq!(
        (&case["clock"], &case["stages"], &case["frames"]),
        (&json!("wall"), &json!({}), &json!(2))
    );
    assert!(case["frame_ms"]["p1"].as_f64().unwrap() > 0.0);
    assert_eq!(run["device"]["backend"], "gl");
    assert_eq!(run["provenance"]["wgpu_flags"], json!(["VALIDATION_INDIRECT_CALL"]));
}

#[test]
fn wgpu_s_checks_leave_the_picture_alone() {
    let project = Project::tiny();
    let [checked, unchecked] = [true, false].map(|checks| {
        let line = format!(
            "run --adapter lavapipe --set shaders.checks={checks} --set time.laps=1 --json"
        );
        project.run(&line).exits(0).json()["cases"][0]["image_hash"].take()
    });
    assert!(checked.is_string() && checked == unchecked);
}

#[test]
fn lavapipe_compiles_no_more_shaders_for_more_cameras() {
    let project = Project::tiny();
    let compiled = |frames: u32| {
        let mut run = project.command(&format!("run --adapter lavapipe --set frames={frames}"));
        run.env("MESA_SHADER_CACHE_DIR", project.path("mesa"))
            .env_remove("MESA_SHADER_CACHE_DISABLE");
        Outcome::of(run.arg("--set=time.laps=1")).exits(0);
        files(&project.path("mesa")).len()
    };
    let few = compiled(2);
    assert!(few > 1 && compiled(7) == few);
}

#[test]
fn a_new_constant_is_gated_against_shaders_that_lack_it() {
    let project = Project::tiny();
    project.run("init plain --with-shaders").exits(0);
    project.edit_shader(
        "lighting.wgsl",
        "const LIGHT = vec3(2.6, 2.5, 2.3);",
        "override LIGHT = 2.0;",
    );
    let sides = "--shaders edited --set shader.LIGHT=0.2 --against-shaders plain/shaders";
    let gate = project.run(&format!("gate {sides} --set gate.seconds=0 --set time.laps=1"));
    gate.exits(1).says("the image changed");
}

#[test]
fn a_command_to_paste_stays_on_one_line() {
    let directory = "a-folder-with-a-name-so-long-that-the-line-would-be-wrapped-just-before-it";
    let gate = Project::tiny().run(&format!("gate --set time.laps=1 --out {directory}"));
    gate.exits(4).says(&format!("meshgate accept {directory}"));
}

#[test]
fn a_path_that_sees_nothing_is_inconclusive() {
    let project = Project::new();
    let away = "[[paths]]\nname = \"away\"\nframes = 1\nkeys = [{ position = [0, 0, 9], target = [0, 0, 20] }]";
    project.write("tiny.toml", format!("{TINY}\n{away}"));
    let outcome = project.run("run tiny.toml").exits(0).says("tiny/away: inconclusive");
    assert!(!outcome.stdout.contains("tiny/orbit: inconclusive"));
}

#[test]
fn bad_usage_exits_2_with_its_cause_and_leaves_no_run() {
    let project = Project::tiny();
    project.write("cut.obj", "v 0 0 0\nf 1 2 3\n");
    for (line, cause) in [
        ("run missing.obj", "missing.obj"),
        ("run cut.obj", "cut.obj"),
        ("run --set lod.eror=1", "did you mean `lod.error`?"),
        ("run --set gate.tolerance=1e39%", "cannot be"),
        ("run --set size", "KEY=VALUE"),
        ("run --set size=0x0", "WIDTHxHEIGHT"),
        ("run --adapter voodoo", "no adapter matches `voodoo`"),
        ("run --path orbt", "did you mean `orbit`?"),
        ("run --shaders nowhere", "nowhere"),
        ("inspcet", "'inspect'"),
        ("run --frobnicate", "--frobnicate"),
        ("render scenes/tiny.toml --frame 4", "no frame 4"),
        ("render scenes/tiny.toml --view x-ray", "x-ray"),
        ("render scenes/tiny.toml -o scenes/tiny.toml", ".png"),
        ("render full", "several scenes"),
    ] {
        assert_eq!(project.run(line).exits(2).says(cause).stdout, "");
    }
    assert!(!project.path("reports").exists() && !project.path("frame.png").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_driver_inspect_works_and_the_rest_exit_5() {
    let project = Project::new();
    project.write("one.obj", TRIANGLE);
    let bare = |line| {
        let variables = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
        Outcome::of(
            project.command(line).envs(variables.map(|name| (name, project.path("none.json")))),
        )
    };
    project.write("nightly/run.json", include_str!("formats/run-1/run.json"));
    bare("run one.obj --out nightly").exits(5).says("no graphics adapter");
    assert!(!project.path("nightly/run.json").exists());
    project.run("accept").exits(2).says("the latest command left no run");
    bare("doctor").exits(5).says("no graphics adapter");
    let facts = bare("inspect one.obj --json").exits(0).json();
    assert_eq!((&facts["triangles"], &facts["meshlets"]), (&json!(1), &json!(1)));
    assert_eq!(facts["bounds"], json!({ "min": [0.0, 0.0, 0.0], "max": [2.0, 3.0, 0.0] }));
    assert!(facts["bake_seconds"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_debugger_s_render_is_the_worker_s() {
    let project = Project::tiny();
    let picture = |flags: &str| {
        project.run(&format!("render scenes/tiny.toml --frame 1 {flags}")).exits(0);
        std::fs::read(project.path("frame.png")).unwrap()
    };
    project.run("render scenes/tiny.toml --out named.png").exits(0);
    assert!(project.path("named.png").exists() && !project.path("frame.png").exists());
    let normals = picture("--view normal");
    assert!(normals == picture("--view normal --debugger") && normals != picture(""));
}

#[test]
fn doctor_tests_each_adapter_and_says_how_to_pick_it() {
    let project = Project::new();
    let all = project.run("doctor --adapter software --json").exits(0).json();
    let all = all["adapters"].as_array().unwrap();
    assert!(
        all.iter().all(|adapter| adapter["timer"]["samples"].as_u64().unwrap() >= 10),
        "{all:?}"
    );
    let gl = all.iter().find(|adapter| adapter["device"]["backend"] == "gl").unwrap();
    let picked = Outcome::of(
        project.command("doctor --json --adapter").arg(gl["adapter"].as_str().unwrap()),
    );
    assert_eq!(picked.exits(0).json()["adapters"][0]["device"], gl["device"]);
}

#[test]
fn init_writes_a_project_that_runs_and_overwrites_nothing() {
    let project = Project::new();
    project.write(".github/workflows/meshgate.yml", "mine");
    project.run("init --with-shaders").exits(0).says("kept  .github/workflows/meshgate.yml");
    assert_eq!(project.read(".github/workflows/meshgate.yml"), "mine");
    let run =
        project.run("--shaders shaders --set size=64x48 --set frames=2 --json").exits(0).json();
    assert_eq!(run["cases"][1]["id"], "starter/flight");
}

#[test]
fn help_lists_examples_and_every_setting() {
    Project::new()
        .run("--help")
        .exits(0)
        .says("Examples:")
        .says("raster.path [default: auto]")
        .says("gate.tolerance");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let project = Project::tiny();
    for line in ["inspect", "inspect --json", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(line);
        let status =
            command.stderr(writer.try_clone().unwrap()).stdout(Stdio::from(writer)).status();
        assert_eq!(status.unwrap().code(), Some(0), "{line}");
    }
}
