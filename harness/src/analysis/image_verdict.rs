//! The verdict on a case's images, from every frame's hash and thumbnail and the frames that were compared.

use super::comparison::{Aspect, CaseComparison};
use super::explanation::describe_frames;
use super::image::ImagePolicy;
use super::image_difference::ROUNDING_LEVELS;
use crate::schema::words::pluralize_count;
use crate::schema::{Finding, FrameDifference, ImageLimit, Outcome, Sides, Status, Thumbnail};
use std::collections::{BTreeMap, BTreeSet};

const MIN_STUCK_IMAGE_COUNT: usize = 4;

impl CaseComparison<'_> {
    /// The frames whose hashes differ.
    pub fn list_changed_frames(&self) -> Vec<u32> {
        let measurements = self.get_measurements();
        let differs = |&frame: &u32| {
            let hashes = measurements.map(|side| side.per_frame.image_hashes.get(frame as usize));
            hashes.baseline.is_none() || !hashes.are_equal()
        };
        (0..measurements.candidate.frames).filter(differs).collect()
    }

    pub fn get_image_policy(&self) -> ImagePolicy {
        let is_same_driver = self.sides.as_ref().map(|side| &side.driver_fingerprint).are_equal();
        self.policy
            .image_policy
            .unwrap_or(ImagePolicy::new(self.limits.image_tolerance, is_same_driver))
    }

    pub(super) fn get_image_limit(&self) -> ImageLimit {
        self.get_image_policy().get_limit(self.count_pixels())
    }

    fn count_pixels(&self) -> u64 {
        let candidate = self.sides.candidate.measurement;
        u64::from(candidate.width) * u64::from(candidate.height)
    }

    /// The conclusion on the images, and the frame to look at. `compared` has the changed frames of
    /// which both sides have an image, in order.
    pub(super) fn judge_images(&self, compared: &[FrameDifference]) -> (Aspect, Option<u32>) {
        let (measurements, changed) = (self.get_measurements(), self.list_changed_frames());
        let fail = |reason, message| {
            Aspect::new(Outcome::Regressed, Finding::new(Status::Regressed, reason, message))
        };
        if changed.is_empty() {
            let has_images =
                measurements.candidate.per_frame.image_hashes.iter().any(|hash| !hash.is_empty());
            let aspect = match measurements.map(|side| &side.image_hash).are_equal() {
                true => Aspect {
                    outcome: if has_images { Outcome::Pass } else { Outcome::NotJudged },
                    findings: Vec::new(),
                },
                false => fail("picture-changed", "the image hash changed".into()),
            };
            return (aspect, None);
        }
        let count = format!(
            "{} of {}",
            changed.len(),
            pluralize_count(measurements.candidate.frames as usize, "frame")
        );
        if let Some(worst) = find_worst_frame(compared).filter(|worst| !worst.passed) {
            let message =
                format!("the image changed in {count}; {}", self.describe_difference(worst));
            return (fail("picture-changed", message), Some(worst.frame));
        }
        if let Some(FrameDifference { frame, position: [x, y], .. }) =
            self.find_stuck_pixel(compared)
        {
            let message = format!(
                "the image changed in {count}; the pixel at ({x}, {y}) differs whatever the view"
            );
            return (fail("picture-changed", message), Some(*frame));
        }
        let is_uncompared =
            |frame: &u32| compared.binary_search_by_key(frame, |each| each.frame).is_err();
        let uncompared: Vec<u32> = changed.into_iter().filter(is_uncompared).collect();
        if let Some(frame) = self.find_certain_change(&uncompared) {
            let message = format!(
                "the image changed in {count}; frame {frame}, which is not stored, exceeds the limit"
            );
            return (fail("changed-between-key-frames", message), Some(frame));
        }
        if let Some(&first) = uncompared.first() {
            let message = format!(
                "the image changed in {count}, and one side has no image of {}; pair the sides with --against, \
                 or inspect the frames and run `accept --only pictures`",
                describe_frames(&uncompared)
            );
            let finding = Finding::new(Status::Inconclusive, "frames-not-compared", message);
            return (Aspect::new(Outcome::Inconclusive, finding), Some(first));
        }
        let finding = match find_worst_frame(compared)
            .filter(|_| self.get_image_policy().is_perceptual())
        {
            Some(FrameDifference { flip_error, .. }) => {
                let limit = self.limits.image_tolerance;
                let message = format!(
                    "{count} changed, with FLIP error up to {flip_error:.2} (gate.picture is {limit})"
                );
                Finding::new(Status::Pass, "within-picture-limit", message)
            }
            None => {
                Finding::new(Status::Pass, "rounding", format!("{count} changed by rounding only"))
            }
        };
        (Aspect::new(Outcome::Pass, finding), None)
    }

    /// A frame whose worst pixel is beyond rounding at the same position in several different images.
    /// Rounding moves with the view, so that is a defect, however few pixels it has.
    fn find_stuck_pixel<'d>(&self, compared: &'d [FrameDifference]) -> Option<&'d FrameDifference> {
        let (hashes, policy) =
            (&self.get_measurements().baseline.per_frame.image_hashes, self.get_image_policy());
        let mut images_by_position: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        let mut candidates = compared.iter().filter(|each| each.outlier_pixels > 0);
        let is_stuck = |each: &&FrameDifference| {
            let images = images_by_position.entry(each.position).or_default();
            images.insert(hashes.get(each.frame as usize));
            images.len() >= MIN_STUCK_IMAGE_COUNT.max(compared.len() / 2 + 1)
        };
        candidates
            .find(is_stuck)
            .filter(|_| matches!(policy, ImagePolicy::SameDriver(_)) && !policy.is_perceptual())
    }

    fn describe_difference(&self, difference: &FrameDifference) -> String {
        let FrameDifference { frame, flip_error, position: [x, y], object, .. } = difference;
        let (policy, limit) = (self.get_image_policy(), self.get_image_limit());
        let pixels = if let ImagePolicy::MovedSurfaces(_) = policy {
            return format!("frame {frame} has a hole at ({x}, {y})");
        } else if policy == ImagePolicy::Identical {
            format!("{} pixels", difference.changed_pixels)
        } else if difference.outlier_pixels <= limit.outlier_pixels
            && difference.edge_pixels > limit.edge_pixels
        {
            format!("{} edge pixels (limit {})", difference.edge_pixels, limit.edge_pixels)
        } else if difference.outlier_pixels > limit.outlier_pixels {
            format!(
                "{} pixels away from edges (limit {})",
                difference.outlier_pixels, limit.outlier_pixels
            )
        } else if difference.edge_pixels + difference.outlier_pixels == 0 {
            format!(
                "{} pixels, by up to {} levels",
                difference.changed_pixels, difference.max_difference
            )
        } else {
            format!(
                "a cluster of up to {} pixels",
                difference.edge_pixels + difference.outlier_pixels
            )
        };
        let object = object.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        format!(
            "frame {frame} differs in {pixels}, most at ({x}, {y}){object}, with FLIP error {flip_error:.2} \
             (gate.picture is {})",
            limit.flip_error
        )
    }

    /// One of `frames`, which have no image, whose hash or thumbnail proves a change beyond the limit.
    fn find_certain_change(&self, frames: &[u32]) -> Option<u32> {
        let (policy, limit) = (self.get_image_policy(), self.get_image_limit());
        match policy {
            ImagePolicy::Identical => return frames.first().copied(),
            ImagePolicy::MovedSurfaces(_) => return None,
            _ => {}
        }
        let get_distance = |&frame: &u32| {
            let thumbnails = self
                .get_measurements()
                .filter_map(|side| side.per_frame.thumbnails.get(frame as usize));
            thumbnails.map(|Sides { baseline, candidate }| baseline.get_distance(candidate))
        };
        let cell_pixels =
            self.count_pixels() as f64 / f64::from(Thumbnail::GRID[0] * Thumbnail::GRID[1]);
        // A cell's mean can move by rounding, by its own quantisation, and by the pixels that may differ.
        // Moved edges cross a cell in lines, so they cannot all lie in one.
        let free_pixels =
            limit.outlier_pixels as f64 + (limit.edge_pixels as f64).min(cell_pixels.sqrt());
        let max_distance = f64::from(ROUNDING_LEVELS + 1) + 255.0 * free_pixels / cell_pixels;
        let max_distance =
            max_distance.max(if policy.is_perceptual() { 255.0 * limit.flip_error } else { 0.0 });
        let worst = frames.iter().copied().max_by_key(get_distance)?;
        (f64::from(get_distance(&worst)?) > max_distance).then_some(worst)
    }
}

/// Orders frames by how badly they differ: failures first, then by FLIP error and by pixel count.
pub fn compare_severity(a: &FrameDifference, b: &FrameDifference) -> std::cmp::Ordering {
    let count_pixels =
        |each: &FrameDifference| (each.outlier_pixels, each.edge_pixels, each.changed_pixels);
    (b.passed.cmp(&a.passed))
        .then(a.flip_error.total_cmp(&b.flip_error))
        .then(count_pixels(a).cmp(&count_pixels(b)))
        .then(b.frame.cmp(&a.frame))
}

fn find_worst_frame(compared: &[FrameDifference]) -> Option<&FrameDifference> {
    compared.iter().max_by(|a, b| compare_severity(a, b))
}
