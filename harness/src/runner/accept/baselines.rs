//! Turns the cases of a run into stored baselines.

use super::changes::{are_equivalent, describe_changes};
use super::{AcceptOptions, Action, Part, SelectedCases, Update, refuse_unless_forced};
use crate::analysis::statistics::{get_relative_deviation, get_relative_error};
use crate::analysis::{CaseComparison, CaseInput, Limits, Policy, get_next_anchor};
use crate::error::{Error, Result};
use crate::schema::words::format_percent;
use crate::schema::{BASELINE_SCHEMA, Baseline, Case, Measurement, Run, Sides};
use crate::settings::gate::BASELINE_MEGABYTES;
use crate::store::{BaselineStore, BaselineWithImages, EncodedImages, SavedRun, read_key_frames};
use std::path::{Path, PathBuf};

/// Stores the selected cases, and removes the baselines of the selected vanished ones.
pub(super) fn store_baselines(
    saved: &SavedRun,
    selected: &SelectedCases,
    root: &Path,
    options: &AcceptOptions,
) -> Result<(PathBuf, Vec<Update>)> {
    let (run, store) = (&saved.run, BaselineStore::new(root, &saved.run));
    for case in selected
        .measured
        .iter()
        .filter(|_| !run.device.software && options.only != Some(Part::Images))
    {
        refuse_unless_forced(case, find_time_objection(run, case), options)?;
    }
    let writer = (!options.dry_run).then(|| store.lock_for_writing()).transpose()?;
    let (mut updates, mut accepted) = (Vec::new(), Vec::new());
    for case in &selected.measured {
        let previous = store.read_replaced(case)?;
        refuse_unless_forced(
            case,
            previous.as_ref().and_then(|previous| find_other_source(previous, case)),
            options,
        )?;
        let next = build_baseline(saved, case, previous.as_ref(), &store.get_directory(), options)?;
        let sides = previous.as_ref().map(|baseline| Sides { baseline, candidate: &next.baseline });
        let has_same_images = |previous: &Baseline| {
            let stored = read_key_frames(&store.get_directory(), &previous.measurement.key_frames);
            stored.is_ok_and(|stored| next.images.keys().all(|frame| stored.contains_key(frame)))
        };
        let (action, changes) = match sides {
            None => (Action::New, Vec::new()),
            Some(sides) if are_equivalent(sides) && has_same_images(sides.baseline) => {
                (Action::Unchanged, Vec::new())
            }
            Some(sides) => (Action::Replaced, describe_changes(sides)),
        };
        updates.push(Update { id: case.id.clone(), action, changes });
        accepted.extend((action != Action::Unchanged).then_some(next));
    }
    if let Some(writer) = writer {
        writer.save_baselines(accepted)?;
        drop(writer);
        if !selected.vanished.is_empty() {
            store.remove_cases(&selected.vanished)?;
        }
    }
    updates.extend(selected.vanished.iter().map(|&id| Update {
        id: id.into(),
        action: Action::Removed,
        changes: Vec::new(),
    }));
    Ok((store.get_directory(), updates))
}

/// Why the times of `case` would make a poor baseline.
fn find_time_objection(run: &Run, case: &Case) -> Option<String> {
    if run.provenance.debug_build {
        return Some("it was timed by a debug build; build with --release".into());
    } else if let Some(cause) = &case.conditions.persistent_disturbance {
        return Some(format!("its times are unreliable: {cause}"));
    }
    let Some((error, deviation)) =
        get_relative_error(&case.replicates).zip(get_relative_deviation(&case.replicates))
    else {
        return Some("it was timed in a single process; raise time.workers".into());
    };
    // Later runs could not pass against a baseline whose own error fills the tolerance.
    (2.0 * error > Limits::from_settings(&case.settings).tolerance).then(|| {
        format!(
            "its processes differ by {}, too noisy for its tolerance; raise time.workers",
            format_percent(deviation).replace('+', "±")
        )
    })
}

/// Two files of one name give one case id, so accepting one would destroy the other's baseline.
fn find_other_source(previous: &Baseline, case: &Case) -> Option<String> {
    let sources = Sides { baseline: &previous.measurement.source, candidate: &case.source };
    let files = sources
        .filter_map(|source| Path::new(source).canonicalize().ok().filter(|file| file.is_file()))?;
    (!files.are_equal()).then(|| {
        format!(
            "it is from {}, and its baseline is from {}; rename one of the files",
            sources.candidate, sources.baseline
        )
    })
}

/// The baseline that replaces `previous`, whose images are in `directory`.
fn build_baseline(
    saved: &SavedRun,
    case: &Case,
    previous: Option<&Baseline>,
    directory: &Path,
    options: &AcceptOptions,
) -> Result<BaselineWithImages> {
    let mut baseline = convert_case(&saved.run, case, previous.filter(|_| !options.new_anchor));
    let mut images = read_key_frames(&saved.directory, &case.key_frames)?;
    if let Some(part) = options.only {
        let policy = Policy::default();
        let is_comparable = |previous: &&Baseline| {
            CaseComparison::new(
                Sides { baseline: *previous, candidate: &baseline }.map(Into::into),
                &policy,
            )
            .find_mismatch()
            .is_none()
        };
        let describe = || {
            Error::Input(format!(
                "{} has no baseline with these cameras to keep a part of; drop --only",
                case.id
            ))
        };
        let previous = previous.filter(is_comparable).ok_or_else(describe)?.clone();
        baseline = match part {
            Part::Images => replace_images(previous, baseline),
            Part::Times => {
                images = read_key_frames(directory, &previous.measurement.key_frames)?;
                replace_images(baseline, previous)
            }
        };
    }
    if let Some(previous) = previous {
        images.extend(read_valid_images(&previous.measurement, &baseline.measurement, directory));
    }
    let max_bytes = (baseline.measurement.settings.get::<f64>(&BASELINE_MEGABYTES) * 1e6) as usize;
    let mut next = BaselineWithImages { baseline, images };
    next.fit_to_size(max_bytes).map(|()| next)
}

/// The readable images of `previous` whose frames are the same in `next`. A passing gate stores few of its own.
fn read_valid_images(
    previous: &Measurement,
    next: &Measurement,
    directory: &Path,
) -> EncodedImages {
    let is_same = |frame: u32| {
        Sides { baseline: previous, candidate: next }
            .map(|m| m.per_frame.image_hashes.get(frame as usize))
            .are_equal()
    };
    let key_frames = previous.key_frames.iter().filter(|key| is_same(key.frame));
    key_frames
        .filter_map(|key| read_key_frames(directory, std::slice::from_ref(key)).ok())
        .flatten()
        .collect()
}

fn convert_case(run: &Run, case: &Case, previous: Option<&Baseline>) -> Baseline {
    let input = CaseInput::new(run, case);
    let mut measurement = Measurement {
        processor_replicates: Vec::new(),
        stage_samples: Vec::new(),
        ..case.measurement.clone()
    };
    // Raw samples serve only the test for stalls, and a software adapter's stored times are never judged.
    measurement.samples.retain(|_| !run.device.software);
    let Measurement { per_frame, replicates, samples, .. } = &mut measurement;
    samples.iter_mut().for_each(|set| set.stages.clear());
    let raw = samples.iter_mut().flat_map(|set| [&mut set.gpu_ms, &mut set.cpu_ms]);
    let series =
        per_frame.stages.values_mut().chain([&mut per_frame.frame_ms, &mut per_frame.cpu_ms]);
    for ms in series.chain(replicates).chain(raw).flatten() {
        // Five digits are finer than any timer, and keep the file small.
        *ms = format!("{ms:.4e}").parse().unwrap_or(*ms);
    }
    let mut provenance = run.provenance.clone();
    if let Some(program) = provenance.command.first_mut() {
        // Baselines are committed, and the program's directory is of no use in them.
        *program = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into();
    }
    Baseline {
        schema: BASELINE_SCHEMA,
        device: run.device.clone(),
        variant: run.variant.clone(),
        provenance,
        anchor: get_next_anchor(previous, &input),
        driver_fingerprint: input.driver_fingerprint,
        measurement,
    }
}

/// `baseline`, with the image results of `source`.
fn replace_images(mut baseline: Baseline, source: Baseline) -> Baseline {
    baseline.driver_fingerprint = source.driver_fingerprint;
    let (target, source) = (&mut baseline.measurement, source.measurement);
    target.image_hash = source.image_hash;
    target.per_frame.image_hashes = source.per_frame.image_hashes;
    target.per_frame.thumbnails = source.per_frame.thumbnails;
    baseline
}
