//! Compares the two sides' images, and writes a judged case with its worst frames to the run directory.

use crate::analysis::image::{ImagePolicy, draw_difference};
use crate::analysis::{CaseInput, Evidence, Policy, compare_case, compare_severity};
use crate::error::{Error, Result};
use crate::schema::words::to_file_name;
use crate::schema::{Case, FrameDifference, KeyFrame, Measurement, Sides};
use crate::store::{EncodedImages, decode_image, write_atomic, write_image};
use image::RgbaImage;
use rayon::prelude::*;
use std::path::Path;

/// Frames are loaded this many at a time.
const CHUNK_FRAME_COUNT: usize = 32;
/// Once a frame has failed, the comparison ends after this many.
const MAX_FAILED_CASE_FRAME_COUNT: usize = 256;
/// The number of changed frames whose images and difference are written.
const MAX_SHOWN_FRAME_COUNT: usize = 4;

/// The subdirectory of a run directory for the candidate's images.
pub const FRAMES_DIRECTORY: &str = "frames";

/// The result of comparing some frames.
#[derive(Default)]
pub struct ImageComparison {
    /// In the order of the frames.
    pub differences: Vec<FrameDifference>,
    /// The frames that differ most, the worst first, with their PNG files' bytes.
    pub worst: Vec<(FrameDifference, Sides<Vec<u8>>)>,
}

/// The start of the relative paths of the images of the case `id`.
pub fn get_image_prefix(subdirectory: &str, id: &str) -> String {
    format!("{subdirectory}/{}", to_file_name(id))
}

/// The items of `images` for `frames`.
pub fn select_images(images: &EncodedImages, frames: &[u32]) -> EncodedImages {
    frames.iter().filter_map(|frame| Some((*frame, images.get(frame)?.clone()))).collect()
}

/// Compares those of `frames` for which `load_images` gives both sides' images.
pub fn compare_frames(
    policy: ImagePolicy,
    frames: &[u32],
    mut load_images: impl FnMut(&[u32]) -> Result<Sides<EncodedImages>>,
) -> Result<ImageComparison> {
    let mut result = ImageComparison::default();
    for chunk in frames.chunks(CHUNK_FRAME_COUNT) {
        let Sides { mut baseline, candidate } = load_images(chunk)?;
        let pairs = candidate.into_iter().filter_map(|(frame, candidate)| {
            Some((frame, Sides { baseline: baseline.remove(&frame)?, candidate }))
        });
        let compare = |(frame, files): (u32, Sides<Vec<u8>>)| {
            Ok((policy.compare_images(frame, decode_sides(frame, &files)?.as_ref()), files))
        };
        let compared: Vec<_> =
            Vec::from_iter(pairs).into_par_iter().map(compare).collect::<Result<_>>()?;
        result.differences.extend(compared.iter().map(|(difference, _)| difference.clone()));
        result.worst.extend(compared);
        result.worst.sort_by(|a, b| compare_severity(&b.0, &a.0));
        result.worst.truncate(MAX_SHOWN_FRAME_COUNT);
        if result.differences.len() >= MAX_FAILED_CASE_FRAME_COUNT && !result.worst[0].0.passed {
            break;
        }
    }
    Ok(result)
}

fn decode_sides(frame: u32, files: &Sides<Vec<u8>>) -> Result<Sides<RgbaImage>> {
    let decode = |bytes: &[u8], side| {
        decode_image(bytes).map_err(|cause| {
            Error::Input(format!("the {side}'s image of frame {frame} is damaged: {cause}"))
        })
    };
    Ok(Sides {
        baseline: decode(&files.baseline, "baseline")?,
        candidate: decode(&files.candidate, "candidate")?,
    })
}

/// Judges `candidate`, and returns the case that a run stores. The worst frames of `images` are written
/// to the run `directory`.
pub fn conclude_case(
    baseline: Option<CaseInput>,
    candidate: &CaseInput,
    policy: &Policy,
    evidence: &Evidence,
    (images, directory): (&ImageComparison, &Path),
) -> Result<Case> {
    let mut verdict = compare_case(baseline.clone(), candidate, policy, evidence)?;
    let mut measurement = candidate.measurement.clone();
    let write_frame = |(difference, files): &(FrameDifference, Sides<Vec<u8>>)| {
        let [baseline, candidate, map] =
            ["baseline", FRAMES_DIRECTORY, "differences"].map(|subdirectory| {
                let file = format!(
                    "{}-{}.png",
                    get_image_prefix(subdirectory, &measurement.id),
                    difference.frame
                );
                KeyFrame { frame: difference.frame, file }
            });
        write_atomic(&directory.join(&baseline.file), &files.baseline)?;
        write_atomic(&directory.join(&candidate.file), &files.candidate)?;
        write_image(
            &directory.join(&map.file),
            &draw_difference(decode_sides(difference.frame, files)?.as_ref()),
        )?;
        Ok(((baseline, candidate), map))
    };
    let written: Vec<_> = images.worst.par_iter().map(write_frame).collect::<Result<_>>()?;
    let (mut baseline_frames, candidate_frames): (Vec<_>, Vec<_>);
    ((baseline_frames, candidate_frames), verdict.differences) = written.into_iter().unzip();
    measurement.key_frames.extend(candidate_frames);
    for key_frames in [&mut baseline_frames, &mut measurement.key_frames] {
        key_frames.sort_by_key(|key| key.frame);
        key_frames.dedup_by_key(|key| key.frame);
    }
    let baseline = baseline.map(|input| {
        Box::new(Measurement {
            key_frames: baseline_frames,
            stage_samples: Vec::new(),
            ..input.measurement.clone()
        })
    });
    Ok(Case { measurement, verdict: Some(verdict), baseline, change: None })
}
