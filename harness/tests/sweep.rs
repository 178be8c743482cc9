//! `meshgate sweep`, on a software adapter.

use crate::support::{Project, TINY};
use serde_json::{Value, json};

const QUICK: &str = "--adapter software --set time.laps=1 --seconds 0 --json";

/// Each variant's values, in the order of their keys, and what `field` holds for it.
fn by_variant(sweep: &Value, field: &str) -> Value {
    let entry = |variant: &Value| {
        let values = variant["settings"].as_object().unwrap().values();
        (values.filter_map(Value::as_str).collect::<Vec<_>>().join(" "), variant[field].clone())
    };
    Value::Object(sweep["variants"].as_array().unwrap().iter().map(entry).collect())
}

#[test]
fn the_cheaper_variant_wins_and_what_the_adapter_lacks_is_skipped() {
    let project = Project::tiny();
    project.write("scenes/tiny.toml", TINY.replace("96x64", "1024x768"));
    let axes = "--axis size=512x384,32x24 --axis raster.path=indirect,compute";
    let line = format!("sweep {axes} --set time.laps=1 --seconds 0 --json --adapter gl --out s");
    let sweep = project.run(&line).exits(0).json();
    let ranks = by_variant(&sweep, "rank");
    assert_eq!([&ranks["indirect 32x24"], &ranks["compute 32x24"]], [&json!(1), &Value::Null]);
    assert_eq!(sweep["winner"]["settings"], json!({"raster.path": "indirect", "size": "32x24"}));
    assert_eq!(sweep["current"], json!({"raster.path": "auto", "size": "1024x768"}));
    assert!(
        sweep["winner"]["against_current"]["estimate"].as_f64().unwrap() < -0.5,
        "{}",
        sweep["winner"]
    );
    let (best, skipped) = (&sweep["variants"][0], &sweep["variants"][4]);
    assert!(skipped["status"] == "skipped" && skipped["reason"].to_string().contains("lacks"));
    let figures = [0, 1, 2].map(|index| &best["figures"][index]["name"]);
    assert_eq!(figures, ["meshlet_fill", "gpu_bytes", "bake_seconds"]);
    assert!(sweep["effects"][0]["change"].as_f64().unwrap() < -0.5, "{}", sweep["effects"]);
    assert_eq!(project.read_json("s/sweep.json"), sweep);
    project.run("report s").exits(0).says("--set raster.path=indirect --set size=32x24");
}

#[test]
fn a_variant_that_loses_meshlets_cannot_win_even_with_another_cut() {
    let project = Project::tiny();
    project.write(
        "scenes/tiny.toml",
        TINY.replace("[settings]", "[settings]\nmeshlet.triangles = 64\ncull.workgroup = 64"),
    );
    // The flaw is in the reference frames too, so the self-check cannot see it.
    let flaw = "&& !((CULL_WORKGROUP == 32u || MAX_TRIANGLES == 124u) && item.y % 3u == 0u)";
    let test = "if in_cut(instance, bounds)";
    project.edit_shader("cull_meshlets.wgsl", test, &format!("{test} {flaw}"));
    let axes = "--axis meshlet.triangles/cull.workgroup=64/32,64/64,124/64";
    let line = format!("sweep {axes} {QUICK} --shaders edited --set size=192x128");
    let sweep = project.run(&line).exits(0).json();
    let statuses = json!({"32 64": "wrong-picture", "64 64": "ok", "64 124": "wrong-picture"});
    assert_eq!(by_variant(&sweep, "status"), statuses);
    assert_eq!(by_variant(&sweep, "rank"), json!({"32 64": null, "64 64": 1, "64 124": null}));
    let reasons = by_variant(&sweep, "reason");
    assert!(reasons["32 64"].to_string().contains("against the base settings, the image changed"));
    assert!(reasons["64 124"].to_string().contains("has a hole at ("));
}

#[test]
fn a_dry_run_counts_the_variants_and_leaves_nothing_behind() {
    let project = Project::tiny();
    project.write(
        "mine.toml",
        "[axes]\nlod.error = [0.5, 1]\n[[exclude]]\nlod.error = 1\ncull.cone = false",
    );
    let plan = project
        .run(&format!("sweep --grid mine.toml --grid culls --dry-run {QUICK}"))
        .exits(0)
        .json();
    assert!(plan["count"] == 12 && plan["expected_seconds"].as_f64().unwrap() > 0.0, "{plan}");
    assert!(!project.path("reports").exists());
}

#[test]
fn a_grid_that_makes_no_sense_is_refused_before_a_device_opens() {
    let project = Project::tiny();
    let wide: Vec<String> = (32..=256).map(|size| size.to_string()).collect();
    let huge = format!("--axis cull.workgroup={0} --axis raster.workgroup={0}", wide.join(","));
    for (flags, cause) in [
        ("", "nothing to compare"),
        ("--grid workgroup", "did you mean `workgroups`"),
        ("--axis cull.cone=true,false --set cull.cone=true", "both set and an axis"),
        ("--axis cull.cone=true,false --axis lod.error=1 --zip", "zipped axes"),
        ("--axis cull.cone=true --exclude cull.cone=true", "leave no variant"),
        ("--axis cull.cone=true --exclude lod.error=1", "not an axis"),
        (&huge, "more than the limit of 4096"),
    ] {
        project.run(&format!("sweep {flags} --adapter none-such")).exits(2).says(cause);
    }
}
