//! `meshgate matrix` and `merge`, on the software drivers.

use crate::support::{Outcome, Project, get_second_lavapipe};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const MATRIX: &str = "matrix --set time.laps=1 --json";
const VULKAN: &str = "[[devices]]\nname = 'first'\nadapter = 'lavapipe'\n";
const GONE: &str = "[[devices]]\nname = 'gone'\nadapter = 'none-such'\n";

fn cells<'a>(matrix: &'a Value, pointer: &str) -> Vec<&'a Value> {
    let cells = matrix["cells"].as_array().unwrap().iter();
    cells.map(|cell| cell.pointer(pointer).unwrap_or(&Value::Null)).collect()
}

/// Waits for `parent` to have a worker, and kills it.
#[cfg(target_os = "linux")]
fn kill_worker(parent: u32) {
    let is_worker = |id: &String| {
        let read = |file| std::fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
        read("status").contains(&format!("PPid:\t{parent}\n"))
            && read("cmdline").contains("__worker")
    };
    let ids = || {
        std::fs::read_dir("/proc").unwrap().filter_map(|e| e.ok()?.file_name().into_string().ok())
    };
    let worker = (0..10_000).find_map(|_| ids().find(is_worker)).unwrap();
    assert!(
        Command::new("sh").args(["-c", &format!("kill -9 {worker}")]).status().unwrap().success()
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs MESHGATE_TEST_LAVAPIPE_ICD"]
fn a_killed_cell_costs_only_itself_and_a_killed_matrix_resumes_to_a_full_grid() {
    let icd = get_second_lavapipe();
    let project = Project::tiny();
    let newer = format!("name = 'newer'\nadapter = 'lavapipe'\nenv.VK_ICD_FILENAMES = {icd:?}");
    let gl = "name = 'gl'\nadapter = 'gl llvmpipe'";
    project.write("fleet.toml", format!("{VULKAN}[[devices]]\n{newer}\n[[devices]]\n{gl}"));
    let line = format!("{MATRIX} --fleet fleet.toml --axis raster.path=auto,compute --out m");
    let mut run = project.command(&line).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.starts_with("[2/6]")));
    kill_worker(run.id());
    assert!(said.any(|line| line.starts_with("[4/6]")));
    run.kill().unwrap();
    run.wait().unwrap();

    let stopped = project.read_json("m/matrix.json");
    assert_eq!(cells(&stopped, "/status")[..3], ["ok", "failed", "ok"]);
    assert_eq!(stopped["complete"], false);
    project.run(&line).exits(2).says("add --resume");
    project.run(&format!("{line} --resume --set frames=2")).exits(2).says("cannot be resumed");

    let matrix = project.run(&format!("{line} --resume")).exits(0).json();
    assert_eq!(cells(&matrix, "/status"), ["ok", "ok", "ok", "ok", "ok", "skipped"]);
    assert_eq!(cells(&matrix, "/device"), ["first", "first", "newer", "newer", "gl", "gl"]);
    assert_eq!(cells(&matrix, "/result/frame_ms")[0], cells(&stopped, "/result/frame_ms")[0]);
    assert_ne!(matrix["devices"]["first"]["driver"], matrix["devices"]["newer"]["driver"]);
    for agreement in &cells(&matrix, "/result/agreement")[2..5] {
        assert!(
            agreement["against"] == "first" && agreement["likeness"] != "different",
            "{agreement}"
        );
    }
}

#[test]
fn with_no_fleet_every_adapter_is_covered_and_held_to_its_baseline() {
    let project = Project::tiny();
    let matrix = project.run(&format!("{MATRIX} --adapter software --out m")).exits(0).json();
    assert_eq!(cells(&matrix, "/device"), ["vulkan-llvmpipe", "gl-llvmpipe"]);
    assert_eq!(cells(&matrix, "/case"), ["tiny/orbit"; 2]);
    project.run("accept m").exits(2).says("cells/DEVICE/CASE");
    project.run("accept m/cells/vulkan-llvmpipe/tiny.orbit").exits(0);
    project.write("m/run.json", project.read("m/cells/gl-llvmpipe/tiny.orbit/run.json"));
    project.run("history m").exits(2).says("name one of them");
    let worse = project
        .run(&format!("{MATRIX} --adapter lavapipe --set cull.cone=false --set lod.error=0"));
    assert_eq!(cells(&worse.exits(1).json(), "/result/verdict/work"), ["regressed"]);
}

#[test]
fn a_cell_that_is_not_gated_does_not_pass_in_silence() {
    let project = Project::tiny();
    let line = format!("{MATRIX} --adapter gl");
    project.run(&line).exits(0).says("1 cell had no baseline");
    project.run(&format!("{line} --require-baselines --axis lod.error=1,2")).exits(4);
    project.run(&format!("{line} --require-baselines --out m")).exits(4);
    project.run("accept m/cells/gl-llvmpipe/tiny.orbit").exits(0);
    let status = || {
        let matrix = project.run(&format!("{line} --set raster.path=compute")).json();
        cells(&matrix, "/status")[0].clone()
    };
    assert_eq!(status(), "skipped");
    // As if an older build had been able to run it.
    let file = "baselines/gl-llvmpipe/tiny.orbit.96x64.4f.json";
    let mut baseline = project.read_json(file);
    baseline["case"]["settings"]["raster.path"] = "compute".into();
    baseline["device"]["driver"] = "an older one".into();
    project.write(file, baseline.to_string());
    assert_eq!(status(), "failed");
}

#[test]
fn a_missing_device_fails_unless_that_is_known_and_an_unexpected_pass_is_told() {
    let project = Project::tiny();
    project.write("fleet.toml", GONE);
    let matrix = project.run(&format!("{MATRIX} --fleet fleet.toml")).exits(5).json();
    assert_eq!(cells(&matrix, "/status"), ["failed"]);
    project.write("fleet.toml", format!("{VULKAN}{GONE}[[known-failures]]\ncase = 'tiny'"));
    let told = project.run("matrix --set time.laps=1 --fleet fleet.toml").exits(0);
    told.says("on first: unexpected pass").says("on gone: known failure");
}

#[test]
fn a_cell_is_stopped_at_its_time_limit_though_it_makes_progress() {
    let line = "matrix --adapter lavapipe --set frames=100000 --cell-seconds 3 --json";
    let matrix = Project::tiny().run(line).exits(5).json();
    assert!(cells(&matrix, "/reason")[0].to_string().contains("time limit of 3 s"), "{matrix}");
}

#[test]
fn the_plans_shards_merge_only_if_they_are_its_parts_each_once() {
    let project = Project::tiny();
    project.write("fleet.toml", format!("axes.lod.error = [1, 2, 3]\n{VULKAN}"));
    let matrix = format!("{MATRIX} --fleet fleet.toml");
    let plan = project.run(&format!("{matrix} --plan --shards 2")).exits(0).json();
    let job = |shard, count| json!({"device": "first", "shard": shard, "cell_count": count});
    assert_eq!(plan["jobs"], json!([job("1/2", 2), job("2/2", 1)]));
    project.run(&format!("{matrix} --device first --shard 1/2 --out a")).exits(0);
    project.run(&format!("{matrix} --device first --shard 2/2 --out b")).exits(0);

    let merged = project.run("merge b a/matrix.json --out all --json").exits(0).json();
    assert_eq!(cells(&merged, "/settings/lod.error"), ["1", "2", "3"]);
    let is_there =
        |run: &&Value| project.path(&format!("all/{}/run.json", run.as_str().unwrap())).exists();
    assert!(cells(&merged, "/run").iter().all(is_there));
    project.run("history all").exits(0).says("No change point in");
    project.run("history a").exits(2).says("part of a matrix");

    project.run("merge a b a").exits(2).says("both have tiny/orbit [lod.error=1] on first");
    project.run("merge a").exits(2).says("no shard has 1 of the plan's 3 cells");
    project.run("merge a b --out a").exits(2).says("is one of the inputs");
    let gapped = project.run("merge a --allow-gaps --json").exits(5).json();
    assert_eq!(cells(&gapped, "/status"), ["ok", "failed", "ok"]);
    for (pointer, cause) in [
        ("/provenance/commit", "the commit is"),
        ("/provenance/shader_hash", "the shader hash is"),
        ("/plan/fingerprint", "planned with other"),
        ("/devices/first/driver", "`first` is"),
        ("/cells/0/device", "no shard has"),
    ] {
        let mut other = project.read_json("b/matrix.json");
        *other.pointer_mut(pointer).unwrap() = "../other".into();
        project.write("c/matrix.json", other.to_string());
        project.run("merge a c").exits(2).says(cause);
    }
}

#[test]
#[cfg(unix)]
fn kills_a_full_disk_and_a_second_writer_lose_no_cell() {
    let project = Project::tiny();
    let line = format!("{MATRIX} --adapter lavapipe --axis lod.error=1,2,3 --out m --resume");
    let saved = || {
        let text = std::fs::read_to_string(project.path("m/matrix.json"));
        let matrix = text.map_or(json!({"cells": []}), |text| serde_json::from_str(&text).unwrap());
        cells(&matrix, "/result/frame_ms")
            .into_iter()
            .filter(|ms| !ms.is_null())
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut kept = Vec::new();
    for moment in crate::support::random_moments(5, 1500) {
        let mut writers = [0, 1].map(|_| {
            project.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        });
        std::thread::sleep(moment);
        writers.iter_mut().for_each(|writer| drop((writer.kill(), writer.wait())));
        assert!(kept.iter().all(|cell| saved().contains(cell)));
        kept = saved();
    }
    Outcome::of(&mut project.on_a_full_disk(&line)).exits(5).says("cannot write");
    assert_eq!(saved(), kept);
    assert_eq!(cells(&project.run(&line).exits(0).json(), "/status"), ["ok"; 3]);
}
