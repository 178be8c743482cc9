//! Judges one saved run against another, with no GPU.

use super::evidence::{
    FRAMES_DIRECTORY, ImageComparison, compare_frames, conclude_case, get_image_prefix,
    select_images,
};
use crate::analysis::{CaseComparison, CaseInput, Evidence, MIN_DRIFT, Policy};
use crate::error::Result;
use crate::schema::{Finding, KeyFrame, Measurement, Run, Sides, Status};
use crate::settings::Settings;
use crate::store::{
    BaselineStore, RecordKind, RunDirectory, SavedRun, read_key_frames, write_atomic,
};
use std::path::Path;

/// Returns the candidate's run with a verdict on each case, and the directory that it and its images are
/// in. `overrides` replace the limits of both sides.
pub fn compare_runs(
    saved: Sides<&SavedRun>,
    overrides: &Settings,
    baselines: &Path,
    out: Option<&Path>,
) -> Result<(Run, RunDirectory)> {
    let Sides { baseline, candidate } = saved;
    for side in [baseline, candidate] {
        side.check_complete()?;
        side.run
            .cases
            .iter()
            .try_for_each(|case| read_key_frames(&side.directory, &case.key_frames).map(drop))?;
    }
    let noise = BaselineStore::new(baselines, &candidate.run).read_noise()?;
    let policy = Policy {
        case_count: candidate.run.cases.len(),
        drift: noise.map_or(0.0, |noise| noise.drift).max(MIN_DRIFT),
        overrides: overrides.clone(),
        ..Policy::default()
    };
    let directory = RunDirectory::create_apart_from(
        RecordKind::Run,
        out,
        &[&baseline.directory, &candidate.directory],
    )?;
    let is_kept = |id: &String| candidate.run.cases.iter().any(|case| case.id == *id);
    let is_same_run = baseline.run == candidate.run;
    let mut run = Run {
        cases: Vec::new(),
        vanished: baseline
            .run
            .cases
            .iter()
            .map(|case| case.id.clone())
            .filter(|id| !is_kept(id))
            .collect(),
        findings: Vec::from_iter(
            is_same_run
                .then(|| Finding::new(Status::Pass, "same-sides", "both sides are the same run")),
        ),
        stale_approvals: Vec::new(),
        ..candidate.run.clone()
    };
    for case in &candidate.run.cases {
        let candidate_images = read_key_frames(&candidate.directory, &case.key_frames)?;
        let copy_image = |(&frame, bytes): (&u32, &Vec<u8>)| {
            let file = format!("{}-{frame}.png", get_image_prefix(FRAMES_DIRECTORY, &case.id));
            write_atomic(&directory.get_path().join(&file), bytes)
                .map(|()| KeyFrame { frame, file })
        };
        let key_frames = candidate_images.iter().map(copy_image).collect::<Result<_>>()?;
        let measurement = Measurement {
            key_frames,
            settings: case.settings.overlaid(overrides),
            ..case.measurement.clone()
        };
        let input = CaseInput::new(&candidate.run, &measurement);
        let counterpart = baseline.run.cases.iter().find(|other| other.id == case.id);
        let counterpart = counterpart.map(|other| CaseInput::new(&baseline.run, other));
        let (mut evidence, mut images) = (Evidence::default(), ImageComparison::default());
        match counterpart.clone().map(|baseline| {
            CaseComparison::new(Sides { baseline, candidate: input.clone() }, &policy)
        }) {
            Some(comparison) if comparison.find_mismatch().is_none() => {
                let baseline_images = read_key_frames(
                    &baseline.directory,
                    &comparison.sides.baseline.measurement.key_frames,
                )?;
                let all = Sides { baseline: &baseline_images, candidate: &candidate_images };
                let load_images = |frames: &[u32]| Ok(all.map(|side| select_images(side, frames)));
                images = compare_frames(
                    comparison.get_image_policy(),
                    &comparison.list_changed_frames(),
                    load_images,
                )?;
                (evidence.time, evidence.frame_differences) =
                    (comparison.analyze_time(), images.differences.clone());
            }
            Some(_) => {}
            None => evidence.findings.push(Finding::new(
                Status::NotComparable,
                "no-baseline",
                "the baseline run has no such case",
            )),
        }
        run.cases.push(conclude_case(
            counterpart,
            &input,
            &policy,
            &evidence,
            (&images, directory.get_path()),
        )?);
    }
    directory.write_record(&run).map(|()| (run, directory))
}
