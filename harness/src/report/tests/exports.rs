use super::*;
use crate::schema::{Finding, Matrix, Stats, Status, Sweep};
use serde_json::{Value, json};
use std::collections::HashMap;

const DASHBOARD_FORMATS: [Format; 4] =
    [Format::Bencher, Format::BencherV1, Format::GithubBenchmark, Format::Openmetrics];

fn rows(csv: &str) -> Vec<HashMap<String, String>> {
    ::csv::Reader::from_reader(csv.as_bytes()).deserialize().collect::<Result<_, _>>().unwrap()
}

fn parsed(run: &Run, format: Format) -> Value {
    serde_json::from_str(&of_run(run, format)).unwrap()
}

fn one_case() -> Run {
    samples::run("GPU", vec![samples::case("a/b", "raster", 100.0)])
}

#[test]
fn csv_has_a_row_with_a_unit_for_each_statistic() {
    let rows = rows(&of_run(&one_case(), Format::Csv));
    assert_eq!(rows.len(), 6 * 5);
    let row =
        rows.iter().find(|row| row["metric"] == "stage.cull" && row["statistic"] == "p50").unwrap();
    assert_eq!(
        [&row["case"], &row["unit"], &row["value"], &row["device"]],
        ["a/b", "ms", "25", "GPU"]
    );
}

#[test]
fn csv_of_frames_leaves_blank_what_a_case_lacks() {
    let run = samples::run(
        "GPU",
        vec![samples::case("a/b", "one", 100.0), samples::case("c/d", "two", 1.0)],
    );
    let rows = rows(&of_run(&run, Format::CsvFrames));
    let second = ["frame", "frame_ms", "stage.one_ms", "stage.two_ms", "one", "image_hash"]
        .map(|key| &rows[1][key]);
    assert_eq!((rows.len(), second.map(String::as_str)), (8, ["1", "100", "80", "", "20", "b"]));
}

#[test]
fn no_csv_field_is_a_formula() {
    for csv in [Format::Csv, Format::CsvFrames]
        .into_iter()
        .flat_map(|format| of_every_kind(AWKWARD, format))
    {
        let rows = rows(&csv);
        assert_eq!(rows[0]["case"], format!("'{AWKWARD}"));
        assert!(
            rows.iter()
                .flatten()
                .all(|(title, field)| !title.starts_with('=') && !field.starts_with('='))
        );
    }
}

#[test]
fn series_names_hold_across_drivers_and_commits() {
    let mut later = one_case();
    (later.device.driver, later.provenance.commit) = ("Driver 9".into(), None);
    let bencher = parsed(&one_case(), Format::Bencher);
    assert_eq!(bencher, parsed(&later, Format::Bencher));
    let names: Vec<_> = bencher["a/b"].as_object().unwrap().keys().map(String::as_str).collect();
    let expected = "frame max (ms), frame mean (ms), frame p50 (ms), frame p95 (ms), frame p99 (ms), \
        hits max (things), hits mean (things), hits p95 (things), \
        raster max (things), raster mean (things), raster p95 (things), stage.cull mean (ms), stage.raster mean (ms)";
    assert_eq!(names.join(", "), expected);
    let mean = ["lower_value", "value", "upper_value"]
        .map(|key| bencher["a/b"]["frame mean (ms)"][key].as_f64().unwrap().round());
    assert_eq!(mean, [99.0, 100.0, 101.0]);
}

#[test]
fn github_benchmark_holds_only_what_should_be_small() {
    let entries = parsed(&one_case(), Format::GithubBenchmark);
    assert_eq!(
        entries[0],
        json!({"name": "a/b: frame mean", "unit": "ms", "value": 100.0, "range": "± 1.00", "extra": "GPU, Driver 1.2"})
    );
    assert!(!entries.to_string().contains("hits"));
}

#[test]
fn a_variant_with_a_wrong_picture_reaches_no_dashboard() {
    let text = render(Document::Sweep(&samples::sweep("x")), Format::Bencher, None).unwrap();
    let benchmarks: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap();
    assert_eq!(benchmarks.keys().collect::<Vec<_>>(), ["x [x=slow]", "x [x=x]"]);
}

#[test]
fn junit_is_green_only_for_a_pass() {
    let run = Run { complete: false, vanished: vec!["e/gone".into()], ..mixed_run() };
    assert!(
        of_run(&run, Format::Junit).contains(r#"tests="6" skipped="0" failures="2" errors="3""#),
        "{}",
        of_run(&run, Format::Junit)
    );
    let junit = |status| {
        render(Document::Matrix(&samples::matrix("x", 1, status)), Format::Junit, None).unwrap()
    };
    assert!(junit("failed").contains("<error") && junit("skipped").contains("<skipped"));
    assert!(!junit("ok").contains("<error"));
}

#[test]
fn names_stay_text_in_junit() {
    for xml in of_every_kind(&format!("{AWKWARD}]]>\0\u{ffff}"), Format::Junit) {
        assert!(
            xml.contains("&lt;/script&gt;") && !xml.contains(['\0', '\u{1b}', '\u{ffff}']),
            "{xml}"
        );
    }
}

#[test]
fn trace_slices_never_overlap_though_stages_outlast_their_frame() {
    let trace = parsed(&mixed_run(), Format::Trace);
    let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let mut ends = HashMap::new();
    for slice in slices {
        let (start, length) = (slice["ts"].as_f64().unwrap(), slice["dur"].as_f64().unwrap());
        let end = ends.insert((slice["pid"].as_u64(), slice["tid"].as_u64()), start + length);
        assert!(end.unwrap_or(0.0) <= start, "{slice}");
    }
    assert_eq!(ends.len(), 4 * 2 * 2);
    assert_eq!(trace["traceEvents"][3]["dur"], 1800.0);
}

#[test]
fn a_format_that_makes_no_sense_is_refused_with_advice() {
    let error = render(Document::History(&samples::history("x")), Format::Trace, None).unwrap_err();
    assert_eq!(
        error,
        crate::Error::Input(
            "a history has no `trace` form; try `csv`, `markdown` or `html`".into()
        )
    );
}

#[test]
fn cpu_time_and_its_maximum_reach_every_export() {
    let mut run = one_case();
    let case = &mut run.cases[0].measurement;
    case.per_frame.cpu_ms = vec![1.0, 1.0, 1.0, 125.0];
    case.cpu_ms = Some(Stats::from_values(&case.per_frame.cpu_ms));
    let is_maximum = |row: &&HashMap<_, _>| row["metric"] == "cpu_ms" && row["statistic"] == "max";
    assert_eq!(rows(&of_run(&run, Format::Csv)).iter().find(is_maximum).unwrap()["value"], "125");
    assert_eq!(rows(&of_run(&run, Format::CsvFrames))[3]["cpu_ms"], "125");
    assert_eq!(parsed(&run, Format::Bencher)["a/b"]["cpu_ms max (ms)"]["value"], 125.0);
    assert_eq!(parsed(&run, Format::BencherV1)["a/b"][0]["measures"]["cpu_ms (ms)"]["max"], 125.0);
    assert!(of_run(&run, Format::GithubBenchmark).contains("a/b: cpu_ms max"));
    let sample =
        r#"meshgate_cpu_seconds{device="GPU",backend="vulkan",case="a/b",statistic="max"} 0.125"#;
    assert!(of_run(&run, Format::Openmetrics).lines().any(|line| line == sample));
}

#[test]
fn no_dashboard_gets_an_unfinished_document() {
    let run = Run { complete: false, ..one_case() };
    let sweep = Sweep { complete: false, ..samples::sweep("x") };
    let matrix = Matrix { complete: false, ..samples::matrix("x", 1, "ok") };
    for document in [Document::Run(&run), Document::Sweep(&sweep), Document::Matrix(&matrix)] {
        for format in DASHBOARD_FORMATS {
            let result = render(document, format, None);
            std::assert_matches!(result, Err(crate::Error::Input(why)) if why.contains("unfinished"));
        }
    }
}

#[test]
fn bencher_v1_stays_within_benchers_limits_and_keeps_variants_distinct() {
    let long_name = "é".repeat(40);
    let mut matrix = samples::matrix("x", 3, "ok");
    for (index, cell) in matrix.cells.iter_mut().enumerate() {
        let axis_count = if index < 2 { 1 } else { 8 };
        let axes = (0..axis_count).map(|axis| (format!("k{axis}"), format!("{long_name}{index}")));
        cell.settings = serde_json::from_value(axes.collect()).unwrap();
        cell.device = "device".into();
    }
    let text = render(Document::Matrix(&matrix), Format::BencherV1, None).unwrap();
    let benchmarks: HashMap<String, Vec<Value>> = serde_json::from_str(&text).unwrap();
    assert_eq!((benchmarks.len(), benchmarks["x"].len()), (3, 2));
    assert_ne!(benchmarks["x"][0]["parameters"], benchmarks["x"][1]["parameters"]);
    for entry in benchmarks.values().flatten() {
        let parameters = entry["parameters"].as_object().unwrap();
        assert!(parameters.len() <= 8 && parameters["device"] == "device");
        assert!(parameters.values().all(|value| value.as_str().unwrap().len() <= 64));
    }
    let frame = &parsed(&one_case(), Format::BencherV1)["a/b"][0]["measures"]["frame (ms)"];
    let metrics: Vec<_> = frame.as_object().unwrap().keys().collect();
    assert_eq!(metrics, ["lower_value", "max", "p50", "p95", "p99", "upper_value", "value"]);
}

#[test]
fn a_finding_on_the_whole_suite_is_in_every_report() {
    let findings = vec![Finding::new(Status::Inconclusive, "unused-shader", "nothing compiles it")];
    let passed = samples::run("GPU", vec![samples::judged("a/b", "raster", "pass", 0.0)]);
    let run = Run { findings: findings.clone(), ..passed };
    let sweep = Sweep { findings: findings.clone(), ..samples::sweep("x") };
    let matrix = Matrix { findings, ..samples::matrix("x", 1, "ok") };
    for document in [Document::Run(&run), Document::Sweep(&sweep), Document::Matrix(&matrix)] {
        let export = |format| render(document, format, None).unwrap();
        for format in [Format::Text, Format::Markdown, Format::Html] {
            assert!(export(format).contains("nothing compiles it"), "{format:?}");
        }
        assert!(export(Format::Markdown).starts_with("## ⚠️"));
        assert!(export(Format::Junit).contains(r#"<error message="nothing compiles it""#));
        let sample = r#"meshgate_findings{reason="unused-shader",status="inconclusive"} 1"#;
        assert!(export(Format::Openmetrics).contains(sample));
    }
}
