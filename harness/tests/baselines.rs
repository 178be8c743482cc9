//! `accept` and `compare`, on a stored run that needs no GPU.
//!
//! `formats/` holds a sample of each format version. Those files never change: every release must read them.

use crate::support::{Outcome, Project};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

const DIRECTORY: &str = "baselines/vulkan-llvmpipe";
const FILE: &str = "baselines/vulkan-llvmpipe/tiny.orbit.96x64.4f.json";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { fs::copy(from, to).map(drop).unwrap() }
    }
}

pub fn sample(project: &Project, name: &str, directory: &str) {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("harness/tests/formats");
    copy(&formats.join(name), &project.path(directory));
}

/// Puts the sample run in `directory`, edited.
pub fn saved(project: &Project, directory: &str, edit: impl FnOnce(&mut Value)) {
    sample(project, "run-1", directory);
    let file = format!("{directory}/run.json");
    let mut run = project.read_json(&file);
    edit(&mut run);
    project.write(&file, run.to_string());
}

/// Makes a run one from a release build on a GPU, whose processes took `times`.
pub fn on_a_gpu(run: &mut Value, times: &[f64]) {
    run["device"]["software"] = false.into();
    run["provenance"]["debug_build"] = false.into();
    let case = &mut run["cases"][0];
    case["replicates"] = times.iter().map(|ms| json!([ms, ms, ms, ms])).collect();
    case["frame_ms"]["mean"] = times[0].into();
}

/// Gives a run other pictures, by swapping its key frames and their hashes.
fn repainted(run: &mut Value) {
    let case = &mut run["cases"][0];
    case["image_hash"] = "other".into();
    case["per_frame"]["image_hashes"].as_array_mut().unwrap().reverse();
    let keys = case["key_frames"].as_array_mut().unwrap();
    (keys[0]["file"], keys[1]["file"]) = (keys[1]["file"].clone(), keys[0]["file"].clone());
}

/// The stored baseline's image hash, once it is seen to be whole.
#[track_caller]
fn whole(project: &Project) -> Value {
    let mut case = project.read_json(FILE)["case"].take();
    for key in case["key_frames"].as_array().unwrap() {
        image::open(project.path(DIRECTORY).join(key["file"].as_str().unwrap())).unwrap();
    }
    case["image_hash"].take()
}

fn two_runs() -> Project {
    let project = Project::new();
    saved(&project, "a", |_| {});
    saved(&project, "b", repainted);
    project
}

#[test]
fn format_1_still_opens() {
    let project = two_runs();
    sample(&project, "baselines-1", "baselines");
    let update = project.run("accept a --dry-run --json").exits(0).json()["cases"][0].take();
    assert_eq!(update, json!({"id": "tiny/orbit", "action": "unchanged", "changes": []}));
    project.run("compare a a/run.json").exits(0).says("the same run");
    project.run("compare a b").exits(1).says("the image changed");
}

#[test]
fn compare_judges_a_gpus_time_and_misses_no_case() {
    let project = Project::new();
    saved(&project, "old", |run| on_a_gpu(run, &[1.0, 1.001, 0.999, 1.0]));
    saved(&project, "new", |run| on_a_gpu(run, &[1.05, 1.051, 1.049, 1.05]));
    project.run("compare old new").exits(1).says("+5.0% [");
    project.run("compare old new --set gate.tolerance=6%").exits(0);
    project.run("compare old new --set lod.error=2").exits(2);
    project.run("compare old new --path orbit --path none").exits(2);
    saved(&project, "unfinished", |run| run["complete"] = false.into());
    project.run("compare old unfinished").exits(2);
    project.run("compare old a-typo").exits(2);
    saved(&project, "other", |run| run["cases"][0]["id"] = "tiny/other".into());
    assert_eq!(
        project.run("compare old other --json").exits(4).json()["vanished"][0],
        "tiny/orbit"
    );
    project.run("accept").exits(2).says("no run was made");
}

#[test]
fn accept_refuses_runs_that_would_make_poor_baselines() {
    let project = Project::new();
    let refused = |why: &str, edit: &dyn Fn(&mut Value)| {
        saved(&project, "run", |run| {
            on_a_gpu(run, &[1.0, 1.001, 0.999]);
            edit(run);
        });
        project.run("accept run").exits(2).says(why);
        assert!(!project.path(FILE).exists());
    };
    refused("stopped before its last case", &|run| run["complete"] = false.into());
    refused("no cases", &|run| run["cases"] = json!([]));
    refused("self-check", &|run| run["cases"][0]["self_check"]["failures"] = json!(["a hole"]));
    refused("nothing is drawn", &|run| run["cases"][0]["drawn_triangles"]["mean"] = 0.into());
    refused("too noisy", &|run| on_a_gpu(run, &[1.0, 1.2, 0.9]));
    refused("unreliable", &|run| run["cases"][0]["conditions"]["stayed_disturbed"] = "heat".into());
    refused("one image hash", &|run| run["cases"][0]["per_frame"]["image_hashes"] = json!([]));
    refused("gate.tolerance", &|run| run["cases"][0]["settings"]["gate.tolerance"] = "x".into());
    refused("not a file inside", &|run| run["cases"][0]["key_frames"][0]["file"] = "../x".into());
    refused("debug build", &|run| run["provenance"]["debug_build"] = true.into());
    project.run("accept run --case tiny/orbid").exits(2).says("did you mean `tiny/orbit`");
    project.run("accept run --case tiny --force").exits(0);
}

#[test]
fn images_can_be_accepted_apart_from_times() {
    let project = Project::new();
    saved(&project, "a", |run| on_a_gpu(run, &[1.0; 3]));
    saved(&project, "b", |run| {
        on_a_gpu(run, &[2.0; 3]);
        repainted(run);
    });
    project.run("accept b --only pictures").exits(2).says("drop --only");
    project.run("accept a").exits(0);
    let (first, before) = (whole(&project), project.read(FILE));
    project.run("accept b --dry-run").exits(0).says("frame_ms +100.0%").says("image changes");
    assert_eq!(project.read(FILE), before);
    let state = || (whole(&project), project.read_json(FILE)["case"]["frame_ms"]["mean"].take());
    project.run("accept b --only times").exits(0);
    assert_eq!(state(), (first, json!(2.0)));
    project.run("accept a").exits(0);
    project.run("accept b --only pictures").exits(0);
    assert_eq!(state(), (json!("other"), json!(1.0)));
    assert_eq!(fs::read_dir(project.path(FILE.trim_end_matches(".json"))).unwrap().count(), 2);
}

#[test]
fn ten_accepted_losses_of_one_percent_show() {
    let project = Project::new();
    let accept = |losses, flags: &str| {
        saved(&project, "run", |run| on_a_gpu(run, &[1.01_f64.powi(losses); 3]));
        project.run(&format!("accept run {flags}")).exits(0)
    };
    (0..10).for_each(|losses| drop(accept(losses, "")));
    accept(10, "").says("frame_ms +1.0%").says("frame_ms is 10.5% worse");
    assert!(!accept(10, "--new-anchor").stdout.contains("worse"));
    accept(0, "");
    accept(5, "").says("frame_ms is 5.1% worse");
}

#[test]
fn a_conflicted_or_newer_baseline_is_named_and_left_as_it_is() {
    let project = Project::tiny();
    saved(&project, "a", |_| {});
    sample(&project, "baselines-1", "baselines");
    let sound = project.read(FILE);
    let conflicted = sound.replacen('\n', "\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", 1);
    let newer = sound.replace("\"schema\": 1", "\"schema\": 2");
    for (text, cause) in
        [(conflicted, "line 2 starts a merge conflict"), (newer, "upgrade meshgate")]
    {
        project.write(FILE, &text);
        for line in ["accept a --force", "gate --adapter llvmpipe"] {
            project.run(line).exits(2).says(cause).says("tiny.orbit.96x64.4f.json");
        }
        assert_eq!(project.read(FILE), text);
    }
}

#[test]
fn a_runner_that_lost_its_gpu_is_not_green_on_the_software_adapter() {
    let project = Project::tiny();
    project.run("run --set time.laps=1").exits(0);
    project.run("accept").exits(0);
    saved(&project, "gpu", |run| {
        on_a_gpu(run, &[1.0; 3]);
        run["device"]["name"] = "Some GPU".into();
    });
    project.run("accept gpu").exits(0);
    project.run("gate").exits(3).says("Some GPU has a baseline too");
    project.run("gate --adapter llvmpipe").exits(0);
}

#[test]
fn kills_and_concurrent_writers_leave_the_old_baseline_or_the_new() {
    let project = two_runs();
    let started = Instant::now();
    project.run("accept a").exits(0);
    let (life, first) = (started.elapsed(), whole(&project));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let start = |line| project.command(line).stdout(Stdio::null()).spawn().unwrap();
        let mut both = ["accept a", "accept b"].map(start);
        random.shuffle(&mut both);
        std::thread::sleep(life.mul_f64(random.f64()));
        both[0].kill().unwrap();
        both[0].wait().unwrap();
        assert!(both[1].wait().unwrap().success());
        assert!([&first, &json!("other")].contains(&&whole(&project)));
    }
    project.run("accept a").exits(0);
    assert_eq!(
        fs::read_dir(project.path(DIRECTORY)).unwrap().count(),
        3,
        "a lock, a file, a folder"
    );
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_space_leaves_the_old_baseline() {
    let project = two_runs();
    project.run("accept a").exits(0);
    let before = (project.read(FILE), whole(&project));
    // Limits in blocks of 512 bytes: too few for a picture, and then for the JSON file alone.
    for blocks in [0, 1, before.0.len() / 512 - 1] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" accept b");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_meshgate")]).current_dir(project.path(""));
        Outcome::of(&mut shell).exits(5).says("cannot write");
        assert_eq!((project.read(FILE), whole(&project)), before);
    }
}
