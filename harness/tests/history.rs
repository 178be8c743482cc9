//! `meshgate history` and its store.

use crate::support::{Outcome, Project, random_moments};
use serde_json::{Value, json};
use std::process::Stdio;

/// A store entry of format 1, which every later release must read.
const SAMPLE: &str = include_str!("formats/nights-1/1.json");

type Change<'a> = &'a dyn Fn(&mut Value);

/// A project with a real run, and a way to write it to `NIGHT.json` as that of another day.
fn create_history_project() -> (Project, impl Fn(&Project, usize, Change) -> String) {
    let project = Project::tiny();
    let run = project.run("run --adapter lavapipe --set time.laps=1 --json").exits(0).json();
    (project, move |project: &Project, day: usize, change: Change| {
        let mut run = run.clone();
        run["provenance"]["started"] = format!("{}-01-01T02:00:00Z", 2000 + day).into();
        run["provenance"]["commit"] = format!("c{day}").into();
        change(&mut run);
        project.write(&format!("{day}.json"), run.to_string());
        format!("{day}.json")
    })
}

fn read_series(project: &Project, flags: &str) -> Vec<Value> {
    let history = project.run(&format!("history {flags} --json")).exits(0).json();
    history["series"].as_array().unwrap().clone()
}

#[test]
fn steps_are_given_as_commit_ranges_and_a_series_outlasts_its_driver() {
    let (project, write) = create_history_project();
    let day = |day: usize| {
        write(&project, day, &|run| {
            let level = [2.0, 2.4, 2.1][day / 8];
            run["cases"][0]["frame_ms"]["mean"] = (level + 0.005 * (day * 7 % 5) as f64).into();
            if day >= 16 {
                run["device"]["name"] = "llvmpipe (LLVM 99.1.0, 256 bits)".into();
                run["device"]["driver"] = "Mesa 99".into();
            }
        })
    };
    let files: Vec<String> = (0..24).rev().chain([3]).map(day).collect();
    let all = read_series(&project, &files.join(" "));
    let [triangles, time, _] = ["drawn_triangles", "frame_ms", "scene_bytes"]
        .map(|name| all.iter().find(|each| each["metric"] == name).expect(name));
    assert_eq!(
        [&time["device"], &time["case"], &time["metric"]],
        ["vulkan-llvmpipe", "tiny/orbit", "frame_ms"]
    );
    assert_eq!(time["points"].as_array().unwrap().len(), 24);
    let steps = time["change_points"].as_array().unwrap().iter();
    let steps: Vec<_> =
        steps.map(|step| json!([step["commits"], step["driver_changed"]])).collect();
    assert_eq!(steps, [json!(["c7..c8", false]), json!(["c15..c16", true])]);
    assert_eq!(triangles["change_points"], json!([]));
    assert_eq!(
        read_series(&project, "--since 2020-01-01")[0]["points"].as_array().unwrap().len(),
        4
    );

    let smaller = write(&project, 30, &|run| run["cases"][0]["width"] = 48.into());
    assert_eq!(read_series(&project, &smaller)[0]["case"], "tiny/orbit (4 frames of 48x64)");
    let unfinished = write(&project, 31, &|run| run["complete"] = false.into());
    project.run(&format!("history {unfinished}")).exits(2).says("stopped before");
}

#[test]
#[cfg(unix)]
fn concurrent_writers_kills_and_a_full_disk_lose_no_night() {
    let (project, write) = create_history_project();
    let add = |day| format!("history {}", write(&project, day, &|_| {}));
    let commits = || -> Vec<Value> {
        read_series(&project, "")[0]["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(|p| p["commit"].clone())
            .collect()
    };
    let mut finished = Vec::new();
    for (trial, moment) in random_moments(20, 60).enumerate() {
        let [mut victim, mut survivor] = [0, 1].map(|i| {
            project
                .command(&add(2 * trial + i))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        });
        std::thread::sleep(moment);
        drop((victim.kill(), victim.wait()));
        assert!(survivor.wait().unwrap().success());
        finished.push(json!(format!("c{}", 2 * trial + 1)));
    }
    let stored = commits();
    assert!(finished.iter().all(|commit| stored.contains(commit)));
    Outcome::of(&mut project.on_a_full_disk(&add(5000))).exits(5).says("cannot write");
    assert_eq!(commits(), stored);
}

#[test]
fn the_first_format_is_read_and_a_damaged_or_newer_entry_is_named_and_left() {
    let project = Project::new();
    project.run("history").exits(2).says("there is no history here");
    project.write("history/1.json", SAMPLE);
    let found = read_series(&project, "--metric stages --metric frame_ms");
    let found: Vec<_> =
        found.iter().map(|s| json!([s["device"], s["metric"], s["points"][0]["value"]])).collect();
    let expected = json!([
        ["gl", "frame_ms", 8.5],
        ["vulkan", "frame_ms", 4.25],
        ["vulkan", "stages.raster", 1.5]
    ]);
    assert_eq!(Value::from(found), expected);
    project.run("history --metric frame").exits(2).says("did you mean `frame_ms`");

    for (text, cause) in [
        (SAMPLE.replace("\"schema\": 1", "\"schema\": 2"), "upgrade meshgate"),
        (format!("<<<<<<< HEAD\n{SAMPLE}"), "merge conflict"),
        (SAMPLE[..SAMPLE.len() / 2].into(), "is not a meshgate history entry"),
    ] {
        project.write("history/2.json", &text);
        project.run("history").exits(2).says("2.json").says(cause);
        assert_eq!(project.read("history/2.json"), text);
    }
    for odd in ["-1", "0", "1e38", "1e-44", "null", "1, 2, 3, 4, 5"] {
        project.write("history/2.json", SAMPLE.replace("4.25", odd).replace("2026", "é"));
        project.run("history").exits(0);
    }
}
