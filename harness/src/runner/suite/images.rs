//! Obtains the images of a case that is being sampled.

use crate::analysis::CaseComparison;
use crate::analysis::frame_selection::{KEY_FRAME_COUNT, order_frames, spread_frames};
use crate::error::{Error, Result};
use crate::runner::evidence::{
    FRAMES_DIRECTORY, ImageComparison, compare_frames, get_image_prefix, select_images,
};
use crate::runner::sampler::CaseSampler;
use crate::runner::worker_pool::{BASELINE, CANDIDATE, OpenCase};
use crate::schema::Sides;
use crate::settings::{common::CHECK_IMAGES, gate::BASELINE_MEGABYTES};
use crate::store::{EncodedImages, read_key_frames};
use meshgate_sdk::protocol::ImageRequest;
use std::path::Path;

/// The decoded images that a worker may hold while it finds out how many fit into a baseline.
const MAX_DECODED_BYTES: u64 = 256 << 20;
/// A run's files may exceed a baseline's size limit by this factor, since `accept` recompresses them.
const RECOMPRESSION_FACTOR: f64 = 1.5;

/// The request for the key frames of `case`, or if `for_baseline` for every frame that may fit into one.
pub(in crate::runner) fn build_image_request(
    case: &OpenCase,
    directory: &Path,
    for_baseline: bool,
) -> ImageRequest {
    let (settings, info) = (case.get_settings(), &case.info);
    let prefix = get_image_prefix(FRAMES_DIRECTORY, &case.spec.id);
    let request = ImageRequest { directory: directory.into(), prefix, ..ImageRequest::default() };
    match settings.optional::<u32>(&CHECK_IMAGES) {
        None if for_baseline => {
            let frame_bytes = 4 * u64::from(info.width) * u64::from(info.height);
            let mut frames = order_frames(info.frame_count);
            frames.truncate(
                (MAX_DECODED_BYTES / frame_bytes.max(1)).max(KEY_FRAME_COUNT.into()) as usize
            );
            let max_bytes = Some(
                (settings.get::<f64>(&BASELINE_MEGABYTES) * 1e6 * RECOMPRESSION_FACTOR) as u64,
            );
            ImageRequest { frames, max_bytes, ..request }
        }
        count => {
            let count = count.unwrap_or(KEY_FRAME_COUNT).min(info.frame_count);
            ImageRequest { frames: spread_frames(count, info.frame_count).collect(), ..request }
        }
    }
}

/// Writes the candidate's images that a baseline would hold, since a run whose images changed may be accepted.
pub(super) fn add_baseline_images(sampler: &mut CaseSampler, directory: &Path) -> Result<()> {
    let request = build_image_request(&sampler.cases[CANDIDATE], directory, true);
    if request.frames.len() > sampler.validations[CANDIDATE].key_frames.len() {
        sampler.validations[CANDIDATE].key_frames =
            sampler.capture_images(vec![(CANDIDATE, request)])?.remove(0);
    }
    Ok(())
}

/// Compares every changed frame that the baseline can supply: those among its `stored` images, or any in a
/// paired gate. The worst frame's difference names its object.
pub(super) fn compare_sides(
    sampler: &mut CaseSampler,
    comparison: &CaseComparison,
    stored: Option<&EncodedImages>,
    directory: &Path,
) -> Result<ImageComparison> {
    let mut frames = if comparison.find_mismatch().is_none() {
        comparison.list_changed_frames()
    } else {
        Vec::new()
    };
    frames.retain(|frame| stored.is_none_or(|images| images.contains_key(frame)));
    let mut result = compare_frames(comparison.get_image_policy(), &frames, |frames| {
        let mut written = sampler.validations[CANDIDATE].key_frames.clone();
        written.retain(|key| frames.contains(&key.frame));
        let mut images = Sides {
            baseline: stored.map(|images| select_images(images, frames)).unwrap_or_default(),
            candidate: read_key_frames(directory, &written)?,
        };
        let scratch = tempfile::Builder::new()
            .prefix(".partial-")
            .tempdir_in(directory)
            .map_err(|e| Error::writing(directory, e))?;
        let mut requests = Vec::new();
        for (side, known) in [(CANDIDATE, &images.candidate), (BASELINE, &images.baseline)] {
            let frames: Vec<u32> =
                frames.iter().copied().filter(|frame| !known.contains_key(frame)).collect();
            let request = ImageRequest {
                frames,
                directory: scratch.path().into(),
                prefix: side.to_string(),
                max_bytes: None,
            };
            requests.extend((!request.frames.is_empty()).then_some((side, request)));
        }
        let sides: Vec<usize> = requests.iter().map(|(side, _)| *side).collect();
        for (side, key_frames) in sides.into_iter().zip(sampler.capture_images(requests)?) {
            let target =
                if side == CANDIDATE { &mut images.candidate } else { &mut images.baseline };
            target.extend(read_key_frames(scratch.path(), &key_frames)?);
        }
        Ok(images)
    })?;
    if let Some((worst, _)) = result.worst.first().filter(|(worst, _)| !worst.passed) {
        let mut object = sampler.identify_object(CANDIDATE, worst.frame, worst.position)?;
        // Geometry that went missing leaves the background.
        if object.is_none() && stored.is_none() {
            object = sampler.identify_object(BASELINE, worst.frame, worst.position)?;
        }
        result
            .differences
            .iter_mut()
            .filter(|each| each.frame == worst.frame)
            .for_each(|each| each.object.clone_from(&object));
    }
    Ok(result)
}
