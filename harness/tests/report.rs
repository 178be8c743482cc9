//! `report`, `schema` and `completions`, as a user runs them.

use crate::support::{Outcome, Project};
use std::path::Path;

#[test]
fn a_saved_run_is_reported_in_every_format() {
    let project = Project::tiny();
    let printed = project.run("run --out one").exits(0).stdout;
    assert!(printed.lines().all(|line| line.chars().count() <= 80), "{printed}");
    assert_eq!(project.run("report").exits(0).stdout, printed);
    for format in [
        "html",
        "markdown",
        "csv",
        "csv-frames",
        "junit",
        "bencher",
        "bencher-v1",
        "openmetrics",
        "github-benchmark",
        "trace",
    ] {
        let report = project.run(&format!("report one --format {format}")).exits(0).stdout;
        assert!(report.replace("&#x2f;", "/").contains("tiny/orbit"), "{format}");
    }
    std::fs::copy(project.path("one/run.json"), project.path("one/renamed.json")).unwrap();
    let page = project.run("report one/renamed.json --format html").exits(0).stdout;
    assert!(page == project.read("one/report.html") && page.contains("data:image/png"));
    for flag in ["--no-pictures", "--set report.pictures=false"] {
        let page = project.run(&format!("report one --format html {flag}")).exits(0).stdout;
        assert!(!page.contains("data:image"));
    }
}

#[test]
fn ci_gets_a_step_summary_and_colour_obeys_the_environment() {
    let project = Project::tiny();
    let mut run = project.command("run --out one --set report.pictures=false");
    Outcome::of(run.env("GITHUB_STEP_SUMMARY", project.path("summary.md"))).exits(0);
    assert!(project.read("summary.md").starts_with("## Measured 1 case"));
    assert!(!project.read("one/report.html").contains("data:image"));
    let mut report = project.command("report one");
    report.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
    assert!(Outcome::of(&mut report).stdout.contains('\u{1b}'));
    assert!(!Outcome::of(report.env("NO_COLOR", "1")).stdout.contains('\u{1b}'));
}

#[test]
fn what_is_not_a_record_is_refused_by_name() {
    let project = Project::tiny();
    project.write("other.json", r#"{"schema": 1}"#);
    project.write("cut/sweep.json", r#"{"schema": 1, "vari"#);
    project.run("report scenes").exits(2).says("scenes: holds no run.json");
    project.run("report other.json").exits(2).says("other.json: is not a run");
    project.run("report cut").exits(2).says("is not a meshgate sweep");
    project.run("report missing").exits(2).says("missing");
    project.run("report").exits(2).says("no run was made");
}

#[test]
fn the_schemas_in_the_repository_are_fresh() {
    let project = Project::new();
    project.run("schema --out fresh").exits(0);
    let files = |folder: &Path| {
        let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let named =
            paths.map(|path| (path.file_name().unwrap().to_owned(), std::fs::read(path).unwrap()));
        named.collect::<std::collections::BTreeMap<_, _>>()
    };
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("reports/schemas");
    assert!(
        files(&project.path("fresh")) == files(&kept),
        "run `cargo run -- schema --out reports/schemas`"
    );
    assert_eq!(
        project.run("schema run").exits(0).json(),
        project.read_json("fresh/run.schema.json")
    );
}

#[test]
fn bash_completes_commands_and_formats() {
    let project = Project::new();
    project.write("completions", project.run("completions bash").exits(0).stdout);
    let complete = r#". ./completions; COMP_WORDS=(meshgate report --format ju); COMP_CWORD=3
        _meshgate meshgate ju --format; echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    assert_eq!(
        Outcome::of(bash.args(["-c", complete]).current_dir(project.path(""))).stdout,
        "junit\n"
    );
}
