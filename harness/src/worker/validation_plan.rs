//! The frames of a validation iteration whose images are read back or self-checked.

use crate::analysis::frame_selection::spread_frames;
use crate::scene::Camera;
use std::collections::BTreeSet;

/// Lists of frame indices.
#[derive(Clone, Debug, Default)]
pub struct ValidationPlan {
    /// Those to read back as images.
    pub images: Vec<u32>,
    /// Those to draw again through the reference path.
    pub self_check: Vec<u32>,
    /// Those whose drawn triangles are counted for each object.
    pub object_counts: Vec<u32>,
}

#[cfg(test)]
impl ValidationPlan {
    /// An image and a self-check for each of `frame_count` frames.
    pub fn for_every_frame(frame_count: u32) -> Self {
        let frames = Vec::from_iter(0..frame_count);
        Self { images: frames.clone(), self_check: frames, ..Self::default() }
    }
}

/// Selects `count` frames for the self-check, or all of a shorter path.
pub(super) fn select_self_check_frames(cameras: &[Camera], count: u32) -> Vec<u32> {
    let frame_count = cameras.len() as u32;
    let count = count.min(frame_count);
    // Culling that depends on the previous frame fails first where the camera jumps.
    let mut selected: BTreeSet<u32> =
        rank_by_camera_jump(cameras).take(count as usize / 3).collect();
    for frame in spread_frames(count - selected.len() as u32, frame_count).chain(0..frame_count) {
        if selected.len() < count as usize {
            selected.insert(frame);
        }
    }
    selected.into_iter().collect()
}

/// Frames, by how far the camera has moved and turned since the previous frame, farthest first.
fn rank_by_camera_jump(cameras: &[Camera]) -> impl Iterator<Item = u32> {
    let get_distance = |[from, to]: &[Camera; 2]| from.position.distance(to.position);
    let max_distance = cameras.array_windows().map(get_distance).fold(f32::MIN_POSITIVE, f32::max);
    let get_jump = |pair @ [from, to]: &[Camera; 2]| {
        get_distance(pair) / max_distance + from.rotation.angle_between(to.rotation)
    };
    let mut jumps: Vec<(u32, f32)> = (1..).zip(cameras.array_windows().map(get_jump)).collect();
    jumps.sort_by(|a, b| b.1.total_cmp(&a.1));
    jumps.into_iter().map(|(frame, _)| frame)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Projection;
    use glam::Vec3;

    fn build_path(frame_count: u32, cut_frame: u32) -> Vec<Camera> {
        let projection = Projection::Perspective { yfov: 1.0, near: 0.1, far: 10.0 };
        let build_camera = |frame| {
            let x = frame as f32 + if frame >= cut_frame { 50.0 } else { 0.0 };
            Camera::looking_at(Vec3::X * x, Vec3::Z, projection)
        };
        (0..frame_count).map(build_camera).collect()
    }

    #[test]
    fn the_frame_after_a_cut_is_self_checked() {
        let frames = select_self_check_frames(&build_path(100, 41), 6);
        assert!(frames.contains(&41) && frames.len() == 6, "{frames:?}");
    }

    #[test]
    fn a_short_path_is_checked_whole() {
        for count in 1..=4 {
            assert_eq!(
                select_self_check_frames(&build_path(count, 2), 6),
                Vec::from_iter(0..count)
            );
        }
    }
}
