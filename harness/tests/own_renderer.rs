//! Users' own workloads, built as an outside crate: the example, and one that fails in each way.

use crate::support::{Outcome, Project, TINY};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const EXAMPLE: &str = include_str!("../examples/forward.rs");

/// The directory of the outside crate's programs. It shares this build's profile and target directory,
/// so that no dependency is compiled again.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let (root, scratch) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let (directory, target) = (scratch.join("outside"), scratch.parent().unwrap());
    let ours: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    let path = |name: &str| root.join(name).to_str().unwrap().to_owned();
    let (meshgate, example, faulty) =
        (path(""), path("harness/examples/forward.rs"), path("harness/tests/outside/faulty.rs"));
    let (profile, for_tests) = (ours["profile"].clone(), ours["dev-dependencies"].clone());
    let mut manifest = toml::toml! {
        package = { name = "outside", edition = "2024" }
        workspace = {}
        bin = [{ name = "outside-forward", path = example }, { name = "outside-faulty", path = faulty }]
        profile = profile
        dependencies = for_tests
    };
    let mut add = |keys: &[&str], entry: toml::Table| {
        let table = keys[1..].iter().fold(&mut manifest[keys[0]], |table, key| &mut table[*key]);
        table.as_table_mut().unwrap().extend(entry);
    };
    add(&["dependencies"], toml::toml! { meshgate = { path = meshgate } });
    add(&["profile", "dev", "package"], toml::toml! { meshgate = { opt-level = 0 } });
    std::fs::create_dir_all(&directory).unwrap();
    std::fs::write(directory.join("Cargo.toml"), manifest.to_string()).unwrap();
    std::fs::copy(root.join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    Outcome::of(
        cargo.args(["build", "--offline", "--target-dir"]).arg(target).current_dir(directory),
    )
    .exits(0);
    target.join("debug")
});

fn project(program: &str) -> Project {
    let project = Project::using(
        &PROGRAMS.join(format!("outside-{program}{}", std::env::consts::EXE_SUFFIX)),
    );
    project.write("scenes/tiny.toml", TINY);
    project
}

#[test]
fn the_example_is_short() {
    assert!(EXAMPLE.lines().count() < 150);
}

#[test]
fn an_outside_renderer_is_gated_and_fails_when_its_image_breaks() {
    let project = project("forward");
    let run = project.run("run --adapter software --json").exits(0).json();
    assert_eq!(run["provenance"]["workload"], "forward");
    assert!(run["cases"][0]["stages"]["draw"]["p50"].as_f64().unwrap() > 0.0);
    project.run("accept").exits(0);
    project.run("gate --adapter software").exits(0);
    project.run("init --with-shaders").exits(0);
    let shader = project.read("shaders/forward.wgsl");
    project.write("shaders/forward.wgsl", shader.replace("0.1 + 0.7", "0.9 - 0.7"));
    for broken in ["--shaders shaders", "--set forward.light=0.5"] {
        let gate =
            project.run(&format!("gate scenes/tiny.toml --adapter software --json {broken}"));
        assert_eq!(gate.exits(1).json()["cases"][0]["verdict"]["picture"], "regressed");
    }
}

#[test]
fn each_failure_of_a_worker_exits_5_with_the_case_and_the_cause() {
    let project = project("faulty");
    for (fault, cause) in [
        ("panic", "the renderer's own words"),
        ("abort", "crashed"),
        ("lose", "device"),
        ("allocate", "too large"),
        ("endless --set time.limit=1", "no progress for 1 s"),
    ] {
        project
            .run(&format!("run --adapter software --set fault={fault}"))
            .exits(5)
            .says("error: tiny/orbit: ")
            .says(cause);
    }
}

#[test]
fn what_a_workload_prints_goes_to_standard_error() {
    let outcome = project("faulty").run("run --json --set fault=chatter").exits(0);
    assert_eq!(outcome.json()["complete"], true);
    assert!(outcome.stderr.contains("chatter"));
}

#[test]
fn a_failed_self_check_exits_1_and_keeps_both_images() {
    let project = project("faulty");
    project.run("run --out run --set fault=reference").exits(1).says("(5, 3)");
    assert!(project.path("run/frames/tiny.orbit-0-reference.png").exists());
}

#[test]
fn a_missing_feature_is_named() {
    let project = project("faulty");
    Outcome::of(project.command("run --adapter gl").env("FAULTY_NEEDS_RAYS", "1"))
        .exits(2)
        .says("RAY_QUERY");
}

#[test]
fn a_matrix_fails_an_adapter_that_has_baselines_and_no_longer_opens() {
    let project = project("faulty");
    let status = || {
        let mut matrix = project.command("matrix --adapter gl --json");
        Outcome::of(matrix.env("FAULTY_NEEDS_RAYS", "1")).json()["cells"][0]["status"].take()
    };
    assert_eq!(status(), "skipped");
    project.run("run --adapter gl").exits(0);
    project.run("accept").exits(0);
    assert_eq!(status(), "failed");
}

#[test]
fn criterion_gets_the_frame_and_each_stage() {
    let outcome = project("faulty")
        .run("--bench --warm-up-time 0.01 --measurement-time 0.05 --nresamples 1001");
    outcome.exits(0).says("tiny/orbit/frame ").says("tiny/orbit/fill ").says("time:");
}

/// Starts a run that hangs on the software driver, and returns it with its worker's id.
fn hanging_run(project: &Project) -> (Child, String) {
    let mut command = project.command("run --adapter software --set fault=endless --out hung");
    let mut run = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let worker = lines.find_map(|line| line.strip_prefix("worker ").map(String::from));
    (run, worker.unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_second_run_waits_for_the_first_whose_death_frees_the_gpu_and_ends_its_worker() {
    let project = project("faulty");
    let (mut first, worker) = hanging_run(&project);
    let mut second = project.command("run --adapter software");
    let mut second = second.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(second.stderr.take().unwrap()).lines().map(Result::unwrap);
    let waited = lines.any(|line| line.contains("waiting for another run"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(second.wait().unwrap().success() && waited);

    // A process that has ended, reaped or not, has no program.
    let (program, deadline) =
        (format!("/proc/{worker}/exe"), Instant::now() + Duration::from_secs(30));
    while std::fs::read_link(&program).is_ok() {
        assert!(Instant::now() < deadline, "worker {worker} outlived its parent");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn a_variant_that_crashes_its_worker_takes_no_other_with_it() {
    let line = "sweep --axis fault=abort,none,lose --set time.workers=1 --seconds 0 --json";
    let sweep = project("faulty").run(line).exits(5).json();
    assert_eq!(sweep["winner"]["settings"]["fault"], "none");
    assert_eq!([1, 2].map(|index| &sweep["variants"][index]["status"]), ["failed"; 2]);
}
