//! Nothing of the user's is lost, and `accept` takes only the run that was meant.

use crate::support::{Outcome, Project, TINY, files, get_second_lavapipe};

fn read_baselines(project: &Project) -> Vec<Vec<u8>> {
    files(&project.path("baselines")).iter().map(|file| std::fs::read(file).unwrap()).collect()
}

#[test]
fn accept_takes_no_older_run_after_any_measuring_command() {
    let project = Project::tiny();
    project.run("run --set time.laps=1 --out first").exits(0);
    for command in [
        "gate scenes/typo.toml",
        "gate --no-such-flag",
        "matrix --adapter none-such",
        "compare first absent",
    ] {
        project.write("reports/runs/latest", "first");
        project.run(command).exits(2);
        project.run("accept").exits(2).says("the latest command left no run");
    }
}

#[test]
fn accepting_an_unchanged_software_run_changes_no_file() {
    let project = Project::with_baseline(TINY);
    let before = read_baselines(&project);
    project.run("gate --set time.laps=1").exits(0);
    project.run("accept").exits(0).says("unchanged tiny/orbit");
    assert!(read_baselines(&project) == before);
}

#[test]
fn prune_removes_only_the_selected_cases() {
    let project = Project::with_baseline(&format!(
        "{TINY}\n[[paths]]\nname = \"far\"\nframes = 1\norbit = {{}}"
    ));
    project.write("scenes/tiny.toml", TINY);
    project.run("gate --set time.laps=1").exits(4);
    assert!(!project.run("accept --case tiny/orbit --prune").exits(0).stdout.contains("removed"));
    project.run("accept --case tiny/far --prune").exits(0).says("removed   tiny/far");
}

#[test]
fn a_file_with_the_same_stem_does_not_replace_a_baseline() {
    let project = Project::new();
    project.write("helmet/scene.toml", TINY);
    project.write("car/scene.toml", TINY.replace("seed = 1", "seed = 2"));
    project.run("run helmet --set time.laps=1").exits(0);
    project.run("accept").exits(0);
    project.run("run car --set time.laps=1").exits(0);
    project.run("accept").exits(2).says("helmet/scene.toml").says("car/scene.toml");
}

#[test]
fn out_keeps_foreign_files_and_the_earlier_run_after_a_typo() {
    let project = Project::tiny();
    for name in ["report.html", "run.csv", "run.json"] {
        project.write(&format!("{name}.d/{name}"), "mine");
        project.run(&format!("run --out {name}.d")).exits(2).says("was not written by meshgate");
        assert_eq!(project.read(&format!("{name}.d/{name}")), "mine");
    }
    project.run("run --set time.laps=1 --out result").exits(0);
    let earlier = project.read("result/run.json");
    project.write("scenes/unit.toml", format!("{TINY}\n[budgets]\nframe_ms.p90 = 4"));
    project.run("run --out result").exits(2).says("frame_ms.p90");
    assert_eq!(project.read("result/run.json"), earlier);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_error_does_not_abort_a_bisection() {
    let project = Project::with_baseline(TINY);
    Outcome::of(
        &mut project.in_shell(r#"exec "$0" "$@" 2>/dev/full"#, "gate --bisect --set time.laps=1"),
    )
    .exits(0);
}

#[test]
#[ignore = "needs MESHGATE_TEST_LAVAPIPE_ICD"]
fn fleet_devices_of_one_model_have_baselines_of_their_own() {
    let project = Project::tiny();
    let device = |name| format!("[[devices]]\nname = \"{name}\"\nadapter = \"vulkan\"\n");
    let environment = format!("env = {{ VK_ICD_FILENAMES = \"{}\" }}", get_second_lavapipe());
    project.write("fleet.toml", device("old") + &device("new") + &environment);
    project.run("matrix --fleet fleet.toml --out result --set time.laps=1").exits(0);
    for name in ["old", "new"] {
        project
            .run(&format!("accept result/cells/{name}/tiny.orbit"))
            .exits(0)
            .says("new       tiny/orbit");
    }
    project
        .run("matrix --fleet fleet.toml --require-baselines --set gate.picture=0 --set time.laps=1")
        .exits(0);
}
