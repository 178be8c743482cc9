use super::*;
use crate::report::markdown;
use crate::schema::{Change, Clock, FrameDifference, ImageLimit, Metric};

fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn terminal(run: &Run) -> String {
    plain(&of_run(run, Format::Text))
}

#[test]
fn the_worst_case_comes_first_and_the_verdict_last() {
    let text = terminal(&mixed_run());
    let table = text.lines().skip_while(|line| !line.starts_with("case ")).skip(1);
    let ids: Vec<_> = table.take(4).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(ids, ["d/slowest", "b/slow", "c/noisy", "a/fine"]);
    assert!(text.ends_with("Regressed: 2 of 4 cases\nd/slowest: regressed in raster\n"), "{text}");
}

#[test]
fn only_a_finished_run_with_every_case_passed_is_called_passed() {
    let passed = || samples::run("GPU", vec![samples::judged("a/b", "raster", "pass", 0.0)]);
    let title = |run: &Run| of_run(run, Format::Markdown).lines().next().unwrap().to_string();
    assert_eq!(title(&passed()), "## ✅ Passed: 1 case");
    assert!(title(&Run { complete: false, ..passed() }).starts_with("## ⚠️ Unfinished"));
    assert_eq!(
        title(&Run { vanished: vec!["c/d".into()], ..passed() }),
        "## ⚠️ Not comparable: 1 of 2 cases"
    );
    let mut run = samples::run("GPU", vec![samples::case("a/b", "raster", 1.0)]);
    assert_eq!(title(&run), "## Measured 1 case");
    run.cases[0].self_check.failures.push("frame 0 differs".into());
    assert_eq!(title(&run), "## ❌ Regressed: 1 case");
}

#[test]
fn a_wall_clock_run_says_so_and_lists_no_stages() {
    let mut case = samples::case("a/b", "raster", 1.0);
    (case.clock, case.stages, case.stage_order) = (Clock::Wall, Default::default(), vec![]);
    let text = terminal(&samples::run("GPU", vec![case]));
    assert!(
        text.contains("wall-clock ms") && !text.contains("GPU ms") && !text.contains("cull"),
        "{text}"
    );
}

#[test]
fn long_names_and_many_devices_fit_eighty_columns() {
    let name = "a-long-name/都市の通り-of-a-camera-path";
    let wide = samples::matrix(name, 12, "ok");
    let wide = render(Document::Matrix(&wide), Format::Text, None).unwrap();
    assert_eq!(plain(&wide).matches("1.50").count(), 13);
    for text in of_every_kind(name, Format::Text).iter().chain([&wide]).map(|text| plain(text)) {
        // Indented lines are commands to paste.
        let mut lines = text.lines().filter(|line| !line.starts_with("  "));
        assert!(lines.all(|line| textwrap::core::display_width(line) <= 80), "{text}");
    }
}

#[test]
fn names_cannot_steer_a_terminal_or_a_ci_runner() {
    for text in of_every_kind(&format!("::stop-commands::x ##[error] {AWKWARD}"), Format::Text) {
        assert!(plain(&text).contains(r"\u{1b}[31m"), "{text}");
        assert!(!text.contains("##["));
        assert!(!plain(&text).lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}

#[test]
fn names_stay_text_in_markdown() {
    for text in of_every_kind(AWKWARD, Format::Markdown) {
        assert!(
            text.contains(
                "&lt;/script&gt;&lt;img src=x&gt; \"q\" 'a' \\|\\`\\*b\\*\\` \\@\u{2060}team\\\\n"
            ),
            "{text}"
        );
        let mut prose = text.split("```").step_by(2);
        assert!(prose.all(|part| !part.contains("<img") && !part.contains("@team")), "{text}");
    }
}

#[test]
fn markdown_of_thousands_of_cases_fits_a_comment_and_keeps_the_worst() {
    let case = |index: u32| {
        samples::judged(&format!("scene/{index}"), "raster", "regressed", f64::from(index))
    };
    let text = of_run(&samples::run("GPU", (0..2000).map(case).collect()), Format::Markdown);
    assert!((50_000..=65_536).contains(&text.len()), "{}", text.len());
    assert!(text.contains("### ❌ scene/1999\n") && text.contains("Cut to fit"));
    assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
}

#[test]
fn a_step_summary_is_added_to_but_never_pushed_past_its_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let earlier = "x".repeat((1 << 20) - 1500);
    std::fs::write(&file, &earlier).unwrap();
    for _ in 0..20 {
        markdown::append(Document::Run(&mixed_run()), file.path()).unwrap();
    }
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(text.len() <= 1 << 20);
    assert!(text.strip_prefix(&earlier).unwrap().contains("Regressed: 2 of 4 cases"));
}

#[test]
fn a_sweeps_winner_is_ready_to_paste() {
    let mut sweep = samples::sweep("x");
    let settings = serde_json::json!({"cull.cone": "false", "meshlet.vertices": "64", "size": "64x48", "odd key": "it's"});
    sweep.winner.as_mut().unwrap().settings = serde_json::from_value(settings).unwrap();
    let text = render(Document::Sweep(&sweep), Format::Markdown, None).unwrap();
    let code: Vec<_> = text.split("```").skip(1).step_by(2).map(str::trim).collect();
    assert_eq!(
        code[0],
        r"--set cull.cone=false --set meshlet.vertices=64 --set 'odd key=it'\''s' --set size=64x48"
    );
    let pasted: toml::Table = code[1].parse().unwrap();
    assert_eq!(pasted["settings"]["meshlet"]["vertices"].as_integer(), Some(64));
    assert_eq!(pasted["settings"]["odd key"].as_str(), Some("it's"));
}

#[test]
fn a_history_names_the_commits_of_its_latest_loss() {
    let text = render(Document::History(&samples::history("x")), Format::Markdown, None).unwrap();
    assert!(
        text.contains("1 for the worse") && text.contains("+100.0% on 2026-03-03 (c2..c3)"),
        "{text}"
    );
}

#[test]
fn a_terminal_table_never_splits_a_name() {
    for length in [20, 45, 120] {
        let name = format!("Box With Spaces/{}-path", "long-".repeat(length / 5));
        let run = samples::run("GPU", vec![samples::judged(&name, "raster", "regressed", 0.1)]);
        let (matrix, history) = (samples::matrix(&name, 3, "ok"), samples::history(&name));
        for document in
            [Document::Run(&run), Document::Matrix(&matrix), Document::History(&history)]
        {
            let text = plain(&crate::report::text(document));
            let mut table = text.lines().skip_while(|line| !line.starts_with("case "));
            assert!(table.nth(1).unwrap().starts_with(&name), "{text}");
        }
    }
}

#[test]
fn image_damage_ranks_a_case_and_stands_beside_its_limit() {
    let create_case = |id, outlier_pixels, flip_error| {
        let mut case = samples::judged(id, "raster", "regressed", 0.0);
        (case.measurement.width, case.measurement.height) = (100, 100);
        let verdict = case.verdict.as_mut().unwrap();
        verdict.frame_differences =
            vec![FrameDifference { outlier_pixels, flip_error, ..FrameDifference::default() }];
        verdict.image_limit =
            Some(ImageLimit { edge_pixels: 2, outlier_pixels: 3, flip_error: 0.02 });
        case
    };
    let slower = samples::judged("b/slower", "raster", "regressed", 0.1);
    let cases = vec![create_case("a/speck", 4, 0.3), slower, create_case("c/broken", 9000, 0.9)];
    let text = terminal(&samples::run("GPU", cases));
    let rows: Vec<_> = text.lines().skip_while(|line| !line.starts_with("case ")).skip(1).collect();
    assert!(rows[0].starts_with("c/broken") && rows[0].contains("9000 px (limit 3)"), "{text}");
    assert!(rows[1].starts_with("b/slower") && rows[2].starts_with("a/speck"), "{text}");
}

#[test]
fn a_sweep_leads_with_the_gain_over_the_current_settings() {
    let mut sweep = samples::sweep("x");
    let render_sweep = |sweep: &_| render(Document::Sweep(sweep), Format::Markdown, None).unwrap();
    for (variant, bytes) in sweep.variants.iter_mut().zip([150.0, 100.0]) {
        variant.figures = vec![Metric::new("scene_bytes", "bytes", "").reading(bytes)];
    }
    sweep.current = Some(sweep.variants[0].settings.clone());
    assert!(render_sweep(&sweep).starts_with("## ✅ The current settings win"));
    sweep.current = Some(sweep.variants[1].settings.clone());
    for (high, title) in [(-0.2, "## ✅ Fastest: "), (0.1, "## ⚠️ Fastest, but not confirmed")]
    {
        sweep.winner.as_mut().unwrap().against_current =
            Some(Change { estimate: -0.3, low: -0.4, high });
        let text = render_sweep(&sweep);
        assert!(text.starts_with(title) && text.contains("| 2 | current | slow |"), "{text}");
        assert!(
            text.contains("frame time -30.0%") && text.contains("scene_bytes +50.0%"),
            "{text}"
        );
    }
}
