//! Verdicts on a stored run, edited to stand for a GPU's.

use crate::analysis::{CaseComparison, CaseInput, Evidence, MIN_DRIFT, Policy, compare_case};
use crate::schema::{
    Budget, FrameDifference, Measurement, ObjectCost, Outcome, RawSamples, Role, Run, Sides, Stats,
    Status, Thumbnail, TimingMethod, Verdict,
};
use crate::settings::{Settings, common, gate};
use std::ops::Range;

const FRAME_COUNT: usize = 100;
const ITERATION_COUNT: usize = 5;

fn build_gpu_run() -> Run {
    let mut run: Run =
        serde_json::from_str(include_str!("../../../tests/formats/run-1/run.json")).unwrap();
    run.device.software = false;
    let case = &mut run.cases[0].measurement;
    case.frames = FRAME_COUNT as u32;
    case.conditions.control_ms = Some(1.0);
    case.replicates = [0.999, 1.0, 1.0, 1.001].map(|ms| vec![ms; FRAME_COUNT]).into();
    let count = FRAME_COUNT * ITERATION_COUNT;
    let build_samples = |medians: &Vec<f64>| RawSamples {
        frame_index: (0..FRAME_COUNT as u32).cycle().take(count).collect(),
        gpu_ms: medians.repeat(ITERATION_COUNT),
        cpu_ms: vec![0.05; count],
        stages: case.stages.keys().map(|name| (name.clone(), vec![0.1; count])).collect(),
        ..RawSamples::default()
    };
    case.samples = case.replicates.iter().map(build_samples).collect();
    let series = &mut case.per_frame;
    series.frame_ms = vec![1.0; FRAME_COUNT];
    series.image_hashes = vec!["same".into(); FRAME_COUNT];
    series.thumbnails = vec![Thumbnail::from_sums(&[0; 432], [16, 9]); FRAME_COUNT];
    series.stages.values_mut().for_each(|ms| *ms = vec![0.1; FRAME_COUNT]);
    series.counters.values_mut().for_each(|counts| *counts = vec![100; FRAME_COUNT]);
    run
}

fn add_time(case: &mut Measurement, frames: Range<usize>, ms: f64) {
    let series = &mut case.per_frame;
    let raster = series.stages.get_mut("raster").unwrap();
    for times in case.replicates.iter_mut().chain([&mut series.frame_ms, raster]) {
        times[frames.clone()].iter_mut().for_each(|time| *time += ms);
    }
}

fn add_triangles(case: &mut Measurement) {
    case.counters.get_mut("drawn_triangles").unwrap().mean *= 1.5;
}

fn set_value(case: &mut Measurement, pair: &str) {
    case.settings = case
        .settings
        .overlaid(&Settings::parse(&[common::ALL, gate::ALL].concat(), &[pair]).unwrap());
}

fn judge_runs(
    policy: Policy,
    frame_differences: Vec<FrameDifference>,
    edit: impl FnOnce(&mut Sides<Run>),
) -> Verdict {
    let mut runs = Sides { baseline: build_gpu_run(), candidate: build_gpu_run() };
    edit(&mut runs);
    let (sides, policy) = (
        runs.as_ref().map(|run| CaseInput::new(run, &run.cases[0])),
        Policy { drift: MIN_DRIFT, ..policy },
    );
    let time = CaseComparison::new(sides.clone(), &policy).analyze_time();
    let evidence = Evidence { time, frame_differences, ..Evidence::default() };
    compare_case(Some(sides.baseline), &sides.candidate, &policy, &evidence).unwrap()
}

fn judge_sides(edit: impl FnOnce(&mut Measurement, &mut Measurement)) -> Verdict {
    judge_runs(Policy::default(), Vec::new(), |runs| {
        edit(&mut runs.baseline.cases[0].measurement, &mut runs.candidate.cases[0].measurement);
    })
}

fn judge_candidate(edit: impl FnOnce(&mut Measurement)) -> Verdict {
    judge_sides(|_, candidate| edit(candidate))
}

fn get_conclusion(verdict: &Verdict) -> (Status, &str) {
    (
        verdict.status,
        &verdict.findings.iter().find(|finding| finding.status == verdict.status).unwrap().reason,
    )
}

#[test]
fn a_slowdown_is_traced_to_its_stage_frames_and_counter() {
    let verdict = judge_candidate(|case| {
        add_time(case, 21..41, 0.5);
        case.per_frame.counters.get_mut("visible_meshlets").unwrap()[21..41].fill(114);
    });
    let cause = "raster, frames 21-40; 14% more meshlets passed every test";
    assert_eq!(verdict.summary, format!("tiny/orbit +10.0% [9.8, 10.2]; {cause}"));
    assert!(verdict.reproduce[1].contains("--frame 31"));
    assert_eq!(judge_candidate(|case| add_time(case, 0..FRAME_COUNT, 0.1)).stretch, Some([0, 99]));
}

#[test]
fn several_slow_frames_fail_on_the_p95_and_one_as_a_hitch() {
    let several = judge_candidate(|case| add_time(case, 10..20, 0.2));
    assert_eq!(get_conclusion(&several), (Status::Regressed, "slower"));
    assert!(several.summary.contains("p95 +20.0%"), "{}", several.summary);
    let one = judge_candidate(|case| add_time(case, 37..38, 0.2));
    assert_eq!(
        (get_conclusion(&one), &one.hitch_frames[..]),
        ((Status::Regressed, "hitch"), &[37][..])
    );
    assert!(
        one.summary.contains("worst frame +20.0%") && one.summary.ends_with("raster, frame 37"),
        "{}",
        one.summary
    );
    assert_eq!(judge_candidate(|case| add_time(case, 37..38, 0.08)).status, Status::Pass);
}

#[test]
fn random_stalls_fail_with_their_stage_and_frames() {
    let verdict = judge_candidate(|case| {
        for (offset, set) in case.samples.iter_mut().enumerate() {
            for index in (offset..set.gpu_ms.len()).step_by(31) {
                set.gpu_ms[index] += 1.0;
                set.stages.get_mut("shade").unwrap()[index] += 1.0;
            }
        }
    });
    assert_eq!(
        (get_conclusion(&verdict), verdict.stage.as_deref()),
        ((Status::Regressed, "stalls"), Some("shade"))
    );
    assert!(
        verdict.hitch_frames.contains(&31)
            && verdict.summary.contains("shade, at random in frames 0-"),
        "{}",
        verdict.summary
    );
}

#[test]
fn cpu_time_fails_only_when_it_has_clearly_regressed() {
    let judge = |is_paired, factors: [f64; 4]| {
        let verdict = judge_runs(Policy { is_paired, ..Policy::default() }, Vec::new(), |runs| {
            for (set, factor) in runs.candidate.cases[0].measurement.samples.iter_mut().zip(factors)
            {
                set.cpu_ms.iter_mut().for_each(|ms| *ms *= factor);
            }
        });
        (verdict.status, verdict.cpu_time)
    };
    assert_eq!(judge(true, [1.25; 4]), (Status::Regressed, Outcome::Regressed));
    assert_eq!(judge(true, [0.8, 1.6, 1.1, 1.5]), (Status::Pass, Outcome::Inconclusive));
    assert_eq!(judge(false, [1.25; 4]), (Status::Pass, Outcome::Inconclusive));
    assert_eq!(judge(false, [2.0; 4]), (Status::Regressed, Outcome::Regressed));
}

#[test]
fn triangles_are_judged_wherever_time_cannot_vouch_for_them() {
    assert_eq!(judge_candidate(add_triangles).status, Status::Pass);
    let judge_with_more_triangles = |is_paired, edit: fn(&mut Run)| {
        let verdict = judge_runs(Policy { is_paired, ..Policy::default() }, Vec::new(), |runs| {
            [&mut runs.baseline, &mut runs.candidate].into_iter().for_each(edit);
            add_triangles(&mut runs.candidate.cases[0].measurement);
        });
        verdict.work
    };
    assert_eq!(
        judge_with_more_triangles(true, |run| run.device.software = true),
        Outcome::Regressed
    );
    let loosen: fn(&mut Run) = |run| set_value(&mut run.cases[0].measurement, "gate.tolerance=6%");
    assert_eq!(judge_with_more_triangles(false, loosen), Outcome::Regressed);
}

#[test]
fn times_of_another_driver_or_method_are_never_an_improvement() {
    let judge_faster = |edit: fn(&mut Run)| {
        let verdict = judge_runs(Policy::default(), Vec::new(), |runs| {
            add_time(&mut runs.candidate.cases[0].measurement, 0..FRAME_COUNT, -0.2);
            edit(&mut runs.candidate);
        });
        assert_eq!(
            [verdict.time, verdict.work, verdict.image],
            [Outcome::NotJudged, Outcome::Pass, Outcome::Pass]
        );
        (verdict.status, verdict.findings[0].reason.clone())
    };
    assert_eq!(
        judge_faster(|run| run.device.driver = "newer".into()),
        (Status::Inconclusive, "driver-changed".into())
    );
    let change_method: fn(&mut Run) =
        |run| run.cases[0].measurement.timing_method = TimingMethod::Frame;
    assert_eq!(judge_faster(change_method), (Status::Inconclusive, "method-changed".into()));
}

#[test]
fn shader_checks_a_slow_machine_and_disturbances_are_not_blamed_on_the_change() {
    let judge_slower = |edit: fn(&mut Measurement)| {
        judge_candidate(|case| {
            add_time(case, 0..FRAME_COUNT, 0.1);
            edit(case);
        })
    };
    let enable_checks: fn(&mut Measurement) =
        |case| drop(case.chosen.insert("shaders.checks".into(), "true".into()));
    assert_eq!(
        get_conclusion(&judge_slower(enable_checks)),
        (Status::Inconclusive, "checks-changed")
    );
    assert_eq!(judge_candidate(enable_checks).status, Status::Pass);
    let slow_machine = judge_slower(|case| case.conditions.control_ms = Some(1.1));
    assert_eq!(get_conclusion(&slow_machine), (Status::Inconclusive, "machine-changed"));
    let disturbed =
        judge_slower(|case| case.conditions.persistent_disturbance = Some("heat".into()));
    assert_eq!(get_conclusion(&disturbed), (Status::Inconclusive, "disturbed"));
}

#[test]
fn a_step_of_the_clock_neither_hides_nor_creates_a_small_slowdown() {
    let get_outcome = |step: f64, slowdown: f64| {
        let verdict = judge_candidate(|case| {
            case.conditions.control_ms = Some(1.0 + step);
            let (followed, total) =
                (0.7 * step, case.stages.values().map(|ms| ms.mean).sum::<f64>());
            case.stages.values_mut().for_each(|ms| ms.mean *= 1.0 + followed);
            case.stages.get_mut("clear").unwrap().mean += slowdown * total;
            add_time(case, 0..FRAME_COUNT, followed + slowdown);
        });
        verdict.time
    };
    for step in [-0.007, 0.007] {
        assert_eq!(
            [0.0, 0.025].map(|slowdown| get_outcome(step, slowdown)),
            [Outcome::Pass, Outcome::Regressed]
        );
    }
    assert_eq!(get_outcome(-0.02, 0.025), Outcome::Inconclusive);
}

#[test]
fn new_geometry_is_judged_with_wider_limits_on_meshlet_quality() {
    let judge_remodelled = |loss: f64| {
        judge_candidate(|case| {
            case.geometry_hash = "other".into();
            case.figures.iter_mut().find(|f| f.metric.name == "meshlet_fill").unwrap().value *=
                1.0 - loss;
        })
    };
    assert_eq!([judge_remodelled(0.1).time, judge_remodelled(0.1).work], [Outcome::Pass; 2]);
    assert_eq!(get_conclusion(&judge_remodelled(0.3)), (Status::Regressed, "more-work"));
}

#[test]
fn a_failure_leads_with_the_object_that_changed() {
    let verdict = judge_sides(|baseline, candidate| {
        let build_object =
            |name: &str, content_hash: &str, triangles, texture_bytes, drawn| ObjectCost {
                name: name.into(),
                content_hash: content_hash.into(),
                triangles,
                texture_bytes,
                drawn_triangles: Some(drawn),
                ..ObjectCost::default()
            };
        baseline.objects = vec![
            build_object("floor.obj", "a", 2, 0, 2.0),
            build_object("helmet.glb", "b", 10, 0, 10.0),
        ];
        candidate.objects = vec![
            build_object("floor.obj", "a", 2, 0, 31.0),
            build_object("helmet.glb", "c", 160, 64 << 20, 81.0),
        ];
        add_time(candidate, 0..FRAME_COUNT, 0.1);
    });
    let expected = "tiny/orbit: helmet.glb: triangles x16, textures +64.0 MiB, 71% of the added drawn triangles; +10.0%";
    assert!(verdict.summary.starts_with(expected), "{}", verdict.summary);
}

#[test]
fn a_case_that_hides_its_results_does_not_pass() {
    let unrecorded =
        judge_candidate(|case| case.figures.retain(|f| f.metric.role != Role::Quality));
    assert_eq!(get_conclusion(&unrecorded), (Status::NotComparable, "metric-vanished"));
    let unsampled = judge_candidate(|case| case.replicates.clear());
    assert_eq!(get_conclusion(&unsampled), (Status::Inconclusive, "too-few-samples"));
    let wrong = judge_candidate(|case| case.self_check.failures.push("a hole".into()));
    assert_eq!(
        (get_conclusion(&wrong), wrong.image),
        ((Status::Regressed, "self-check"), Outcome::Regressed)
    );
    let empty = judge_candidate(|case| {
        _ = case.counters.insert("drawn_triangles".into(), Stats::default())
    });
    for verdict in [empty, judge_candidate(|case| case.is_blank = true)] {
        assert_eq!(get_conclusion(&verdict), (Status::Inconclusive, "sees-nothing"));
    }
    assert_eq!(judge_candidate(|case| case.image_hash = "other".into()).image, Outcome::Regressed);
}

#[test]
fn a_changed_frame_passes_only_if_it_was_compared() {
    let judge_images = |compared: &[u32], thumbnail_level: u32| {
        let differences = compared.iter().map(|&frame| FrameDifference {
            frame,
            passed: true,
            ..Default::default()
        });
        let verdict = judge_runs(Policy::default(), differences.collect(), |runs| {
            let series = &mut runs.candidate.cases[0].measurement.per_frame;
            [7, 50].into_iter().for_each(|frame| series.image_hashes[frame] = "other".into());
            series.thumbnails[7] = Thumbnail::from_sums(&[thumbnail_level; 432], [16, 9]);
        });
        (verdict.image, verdict.findings[0].reason.clone())
    };
    assert_eq!(judge_images(&[7, 50], 0), (Outcome::Pass, "rounding".into()));
    assert_eq!(judge_images(&[50], 2), (Outcome::Inconclusive, "frames-not-compared".into()));
    assert_eq!(judge_images(&[50], 40), (Outcome::Regressed, "changed-between-key-frames".into()));
}

#[test]
fn a_change_cannot_loosen_its_own_limits_but_the_command_line_can() {
    let judge_loosened = |overrides: &[&str]| {
        let policy = Policy {
            overrides: Settings::parse(common::ALL, overrides).unwrap(),
            ..Policy::default()
        };
        judge_runs(policy, Vec::new(), |runs| {
            set_value(&mut runs.candidate.cases[0].measurement, "gate.tolerance=50%");
            add_time(&mut runs.candidate.cases[0].measurement, 0..FRAME_COUNT, 0.1);
        })
    };
    let verdict = judge_loosened(&[]);
    assert!(
        verdict.status == Status::Regressed
            && verdict.findings.iter().any(|f| f.reason == "limit-loosened")
    );
    assert_eq!(judge_loosened(&["gate.tolerance=50%"]).status, Status::Pass);
    let budget = Budget {
        metric: "drawn_triangles.mean".into(),
        max_growth: Some(0.2),
        ..Budget::default()
    };
    let removed = judge_sides(|baseline, candidate| {
        baseline.budgets = vec![budget];
        add_triangles(candidate);
    });
    assert!(
        removed.summary.contains("is +50.0%")
            && removed.summary.contains("over its budget of +20%")
    );
}

#[test]
fn disturbed_times_break_no_budget() {
    let judge_budget = |disturbance: Option<&str>| {
        let verdict = judge_candidate(|case| {
            case.cpu_ms = Some(Stats::from_values(&[0.05]));
            case.budgets =
                vec![Budget { metric: "cpu_ms.mean".into(), max: Some(0.0), ..Budget::default() }];
            case.conditions.persistent_disturbance = disturbance.map(String::from);
        });
        (verdict.budget, verdict.status)
    };
    assert_eq!(judge_budget(None), (Outcome::Regressed, Status::Regressed));
    assert_eq!(judge_budget(Some("it throttled")), (Outcome::Inconclusive, Status::Inconclusive));
}
