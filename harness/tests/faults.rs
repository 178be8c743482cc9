//! Stored files that are old, damaged or oddly named, and commands that are cut short.

use crate::baselines::{on_a_gpu, sample, saved};
use crate::support::Project;
use serde_json::json;
use std::fs;

const DIRECTORY: &str = "baselines/vulkan-llvmpipe";

#[test]
fn the_first_format_of_each_record_is_read_and_a_newer_one_refused() {
    let project = Project::new();
    for (kind, row) in [
        ("matrix", "raster.path=auto"),
        ("sweep", "cull.cone=false"),
        ("history", "drawn_triangles"),
    ] {
        sample(&project, &format!("{kind}-1"), kind);
        project.run(&format!("report {kind} --format csv")).exits(0).says(row);
        project.run(&format!("report {kind} --format html")).exits(0);
        let file = format!("{kind}/{kind}.json");
        let mut newer = project.read_json(&file);
        newer["schema"] = 2.into();
        project.write("newer.json", newer.to_string());
        project.run("report newer.json").exits(2).says("upgrade meshgate");
    }
    project.run("merge matrix --out merged").exits(0);
    project.run("history merged --store nights").exits(0);
}

#[test]
fn the_first_format_of_a_calibration_widens_the_interval() {
    let project = Project::new();
    for (name, ms) in [("old", 1.0), ("new", 1.1)] {
        saved(&project, name, |run| on_a_gpu(run, &[ms; 3]));
    }
    project.run("compare old new").exits(1);
    sample(&project, "noise-1", "baselines");
    project.run("compare old new").exits(3);
}

#[test]
fn a_run_that_powershell_saved_is_read() {
    let project = Project::new();
    saved(&project, "a", |_| {});
    let text = format!("\u{feff}{}", project.read("a/run.json"));
    project.write("a/run.json", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    project.run("accept a").exits(0);
}

#[test]
fn a_run_is_not_lost_to_a_command_that_reads_it() {
    let project = Project::new();
    ["a", "b"].into_iter().for_each(|name| saved(&project, name, |_| {}));
    let before = project.read("a/run.json");
    project.run("history a --out a").exits(0);
    project.run("compare a b --out ./a/").exits(2).says("is one of the inputs");
    assert_eq!(project.read("a/run.json"), before);
}

#[test]
fn bad_input_leaves_the_run_that_out_holds() {
    let project = Project::tiny();
    project.run("run --out kept --set time.laps=1").exits(0);
    let record = project.read("kept/run.json");
    project.write("broken.obj", "v 0 0 0\nf 1 2 3\n");
    project.edit_shader("shade.wgsl", "textureStore(", "textureStor(");
    for command in ["run", "gate"] {
        for mistake in ["broken.obj", "--adapter none-such", "--shaders edited"] {
            project.run(&format!("{command} {mistake} --out kept")).exits(2);
            assert_eq!(project.read("kept/run.json"), record, "{command} {mistake}");
        }
    }
    project.run("accept").exits(2).says("the latest command left no run");
    project.run("accept kept").exits(0);
}

#[test]
fn a_truncated_image_does_not_become_a_baseline() {
    let project = Project::new();
    saved(&project, "a", |_| {});
    let picture = "a/frames/tiny.orbit-3.png";
    project.write(picture, &fs::read(project.path(picture)).unwrap()[..1000]);
    project.run("accept a").exits(2).says("tiny.orbit-3.png: is truncated");
}

#[test]
fn an_accept_that_fails_on_its_last_case_changes_none_and_the_users_files_stay() {
    let project = Project::new();
    saved(&project, "a", |_| {});
    project.run("accept a").exits(0);
    let [file, note] =
        [".json", "/1-before.png"].map(|end| format!("{DIRECTORY}/tiny.orbit.96x64.4f{end}"));
    project.write(&note, "mine");
    let before = project.read(&file);
    saved(&project, "b", |run| {
        run["cases"][0]["image_hash"] = "other".into();
        run["cases"] = json!([run["cases"][0], run["cases"][0]]);
        run["cases"][1]["id"] = "tiny/last".into();
    });
    project.write(&format!("{DIRECTORY}/tiny.last.96x64.4f"), "in the way");
    project.run("accept b").exits(5).says("cannot write");
    assert_eq!([project.read(&file), project.read(&note)], [before, "mine".into()]);
}

#[test]
fn names_in_records_lead_to_no_write_outside_the_output_folders() {
    let project = Project::new();
    let far = project.path("far").display().to_string();
    for (index, name) in ["../../../far", r"..\..\..\far", &far, "..", ""].into_iter().enumerate() {
        saved(&project, "in/run", |run| {
            run["device"]["name"] = name.into();
            run["device"]["backend"] = name.into();
            run["cases"][0]["id"] = name.into();
        });
        sample(&project, "matrix-1", "in/shard");
        let shard = project.read("in/shard/matrix.json");
        let quoted = json!(name).to_string();
        let shard = shard.replace("\"gl-llvmpipe\"", &quoted).replace("\"tiny/orbit\"", &quoted);
        project.write("in/shard/matrix.json", shard.replace("cells/gl", "../../../far"));
        for line in [
            "accept in/run --baselines out/deep",
            "compare in/run in/run --out out/deep",
            "merge in/shard --out out/deep",
            "history in/run in/shard --store out/deep --out out/deep",
        ] {
            project.run(&line.replace("deep", &format!("deep/{index}"))).exits(0);
        }
    }
    let count = |directory| fs::read_dir(project.path(directory)).unwrap().count();
    assert_eq!(["", "in", "out", "out/deep"].map(count), [2, 2, 1, 5]);
}

#[test]
#[cfg(unix)]
fn a_link_among_the_baselines_is_not_written_through() {
    let project = Project::new();
    saved(&project, "a", |_| {});
    project.write("diary", "mine");
    fs::create_dir_all(project.path(DIRECTORY)).unwrap();
    std::os::unix::fs::symlink(project.path("diary"), project.path(DIRECTORY).join(".lock"))
        .unwrap();
    project.run("accept a").exits(0);
    fs::create_dir(project.path("out")).unwrap();
    std::os::unix::fs::symlink(project.path("diary"), project.path("out/history.json")).unwrap();
    project.run("history a --out out").exits(2).says("was not written by meshgate");
    assert_eq!(project.read("diary"), "mine");
}

#[test]
#[cfg(unix)]
fn a_worker_that_dies_or_hangs_before_its_device_opens_exits_5_with_the_case() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::tiny();
    for (end, limit, cause) in
        [("kill -9 $$", 60.0, "memory ran out"), ("exec sleep 600", 0.1, "no progress for 2 s")]
    {
        project.write("old", format!("#!/bin/sh\nprintf '\\036meshgate/2 \\n'\n{end}\n"));
        fs::set_permissions(project.path("old"), fs::Permissions::from_mode(0o755)).unwrap();
        let line = format!("gate --against old --adapter software --set time.limit={limit}");
        project.run(&line).exits(5).says("tiny/orbit: ").says(cause);
    }
}
