//! Finds what is missing from an image whose surfaces may have moved a little.
//!
//! Another LOD cut shifts edges and shades more coarsely, but each colour still lies within the
//! range that the other image has nearby. A hole shows a solid patch that does not.

use super::image_difference::list_neighbors;
use crate::schema::Sides;
use image::RgbaImage;

/// Levels by which coarser shading may leave the range nearby. Valid cuts of a rough rock, which
/// keep other normals, come to nearly 40.
const SHADING_LEVELS: u8 = 48;
/// A hole fills a square of this radius, to which slivers and specks do not come.
const HOLE_RADIUS: u32 = 2;

/// The centre of a patch that one of `images` has and the other lacks, given that surfaces may have
/// moved by `distance` pixels. The images are of one size.
pub(super) fn find_hole(
    Sides { baseline, candidate }: Sides<&RgbaImage>,
    distance: f32,
) -> Option<[u32; 2]> {
    let radius = (distance.ceil() as u32).min(baseline.width().max(baseline.height())) + 1;
    find_patch(baseline, candidate, radius).or_else(|| find_patch(candidate, baseline, radius))
}

fn find_patch(image: &RgbaImage, reference: &RgbaImage, radius: u32) -> Option<[u32; 2]> {
    let size = image.dimensions();
    let is_foreign = |(x, y): (u32, u32)| {
        (0..4).any(|channel| {
            let level = image[(x, y)][channel];
            let (low, high) =
                (level.saturating_sub(SHADING_LEVELS), level.saturating_add(SHADING_LEVELS));
            let list_nearby =
                || list_neighbors([x, y], radius, size).map(|at| reference[at][channel]);
            match reference[(x, y)][channel] {
                darker if darker < low => list_nearby().all(|near| near < low),
                lighter if lighter > high => list_nearby().all(|near| near > high),
                _ => false,
            }
        })
    };
    let inner = |side: u32| HOLE_RADIUS..side.saturating_sub(HOLE_RADIUS);
    let mut centers = inner(size.1).flat_map(|y| inner(size.0).map(move |x| [x, y]));
    centers.find(|&[x, y]| {
        is_foreign((x, y)) && list_neighbors([x, y], HOLE_RADIUS, size).all(is_foreign)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::Rgba;

    fn find_in(baseline: &RgbaImage, candidate: &RgbaImage, distance: f32) -> Option<[u32; 2]> {
        find_hole(Sides { baseline, candidate }, distance)
    }

    /// A striped ball before a dark background.
    fn draw_ball(shift: f32, tint: u8) -> RgbaImage {
        RgbaImage::from_fn(96, 96, |x, y| {
            let x = x as f32 - shift;
            let grey = tint + if ((x / 7.0) as u32).is_multiple_of(2) { 110 } else { 190 };
            let inside = (x - 48.0).hypot(y as f32 - 48.0) < 36.0;
            Rgba(if inside { [grey, grey, grey, 255] } else { [10, 10, 20, 255] })
        })
    }

    #[test]
    fn surfaces_may_move_by_the_error_and_no_further() {
        assert_eq!(find_in(&draw_ball(0.0, 0), &draw_ball(2.0, 12), 2.0), None);
        assert!(find_in(&draw_ball(0.0, 0), &draw_ball(14.0, 0), 2.0).is_some());
        assert_eq!(find_in(&draw_ball(0.0, 0), &draw_ball(14.0, 0), 14.0), None);
    }

    #[test]
    fn a_hole_of_a_small_meshlets_size_is_found_in_either_image() {
        let mut with_hole = draw_ball(1.0, 0);
        list_neighbors([40, 50], 3, (96, 96))
            .for_each(|at| with_hole[at] = Rgba([10, 10, 20, 255]));
        assert_eq!(find_in(&draw_ball(0.0, 0), &with_hole, 2.0), Some([39, 49]));
        assert_eq!(find_in(&with_hole, &draw_ball(0.0, 0), 2.0), Some([39, 49]));
    }
}
