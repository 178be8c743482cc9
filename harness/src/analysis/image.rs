//! The one rule by which two images of a frame are compared.

use super::holes::find_hole;
use super::image_difference::{PixelClasses, find_worst_region};
use crate::schema::{FrameDifference, ImageLimit, Sides};
use crate::settings::{Leeway, Settings, gate::IMAGE_TOLERANCE};
use image::RgbaImage;

pub use super::image_difference::draw_difference;

/// The pixels that may differ by more than rounding, as a constant and a count for each million pixels.
type PixelAllowance = (u64, u64);

const SAME_DRIVER_EDGES: PixelAllowance = (2, 50);
const SAME_DRIVER_OUTLIERS: PixelAllowance = (0, 10);
/// On one driver, at most one pixel in this many may differ by more than one level.
const SAME_DRIVER_MULTI_LEVEL_DIVISOR: u64 = 100;
const OTHER_DRIVER_EDGES: PixelAllowance = (32, 20_000);
const OTHER_DRIVER_OUTLIERS: PixelAllowance = (4, 500);

/// How far two images may differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImagePolicy {
    /// Every pixel is the same.
    Identical,
    /// One driver drew both, so they may differ by rounding and in a few isolated pixels. It holds `gate.picture`.
    SameDriver(f64),
    /// Two drivers drew them, so edges may also move by a pixel. It holds `gate.picture`.
    OtherDriver(f64),
    /// Surfaces may move by this many pixels and be shaded more coarsely, but none may be missing.
    MovedSurfaces(f32),
}

impl ImagePolicy {
    /// The policy for `tolerance`, the value of `gate.picture`.
    pub fn new(tolerance: f64, is_same_driver: bool) -> Self {
        match (tolerance == 0.0, is_same_driver) {
            (true, _) => Self::Identical,
            (_, true) => Self::SameDriver(tolerance),
            _ => Self::OtherDriver(tolerance),
        }
    }

    /// The policy between two variants of a sweep; `None` if their images are not comparable.
    pub fn from_leeway(leeway: Leeway, tolerance: f64) -> Option<Self> {
        match leeway {
            Leeway::Exact => Some(Self::Identical),
            Leeway::Rounding => Some(Self::new(tolerance, false)),
            Leeway::Pixels(distance) => Some(Self::MovedSurfaces(distance)),
            Leeway::Any => None,
        }
    }

    /// The largest difference that counts as rounding in an image of `pixel_count` pixels.
    pub fn get_limit(self, pixel_count: u64) -> ImageLimit {
        let (allowances, flip_error) = match self {
            Self::SameDriver(tolerance) => ([SAME_DRIVER_EDGES, SAME_DRIVER_OUTLIERS], tolerance),
            Self::OtherDriver(tolerance) => {
                ([OTHER_DRIVER_EDGES, OTHER_DRIVER_OUTLIERS], tolerance)
            }
            _ => ([(0, 0); 2], 0.0),
        };
        let [edge_pixels, outlier_pixels] = allowances
            .map(|(constant, per_million)| constant + pixel_count * per_million / 1_000_000);
        ImageLimit { edge_pixels, outlier_pixels, flip_error }
    }

    /// Whether `gate.picture` is above its default, which lets a difference pass on its FLIP error alone.
    pub fn is_perceptual(self) -> bool {
        self.get_limit(0).flip_error > Settings::default().get(&IMAGE_TOLERANCE)
    }

    /// Compares the `images` of `frame`. If their sizes differ, so does every pixel.
    pub fn compare_images(self, frame: u32, images: Sides<&RgbaImage>) -> FrameDifference {
        let pixel_count = images.candidate.pixels().len() as u64;
        let mut difference = FrameDifference { frame, ..FrameDifference::default() };
        if !images.map(RgbaImage::dimensions).are_equal() {
            let [changed_pixels, outlier_pixels] = [pixel_count; 2];
            return FrameDifference {
                changed_pixels,
                outlier_pixels,
                flip_error: 1.0,
                ..difference
            };
        }
        if let Self::MovedSurfaces(distance) = self {
            let hole = find_hole(images, distance);
            return FrameDifference {
                position: hole.unwrap_or_default(),
                passed: hole.is_none(),
                ..difference
            };
        }
        let (classes, limit) = (PixelClasses::new(images), self.get_limit(pixel_count));
        difference.changed_pixels = classes.changed_count;
        difference.edge_pixels = classes.edges.len() as u64;
        difference.outlier_pixels = classes.outliers.len() as u64;
        difference.max_difference = classes.max_difference;
        let are_edges_within_limit = difference.edge_pixels <= limit.edge_pixels;
        let is_within_counts =
            are_edges_within_limit && difference.outlier_pixels <= limit.outlier_pixels;
        let tolerates_edges = matches!(self, Self::OtherDriver(_)) && are_edges_within_limit;
        let mut significant = classes.outliers;
        significant.extend(classes.edges.into_iter().filter(|_| !tolerates_edges));
        if is_within_counts {
            significant = super::image_difference::select_clustered(
                &significant,
                images.candidate.dimensions(),
            );
        }
        (difference.flip_error, difference.position) =
            find_worst_region(images, &significant).unwrap_or((0.0, classes.max_position));
        let is_imperceptible = difference.flip_error <= limit.flip_error;
        difference.passed = match self {
            Self::Identical => difference.changed_pixels == 0,
            _ if self.is_perceptual() => is_imperceptible,
            Self::SameDriver(_) => {
                is_within_counts
                    && significant.is_empty()
                    && classes.multi_level_count
                        <= limit.edge_pixels.max(pixel_count / SAME_DRIVER_MULTI_LEVEL_DIVISOR)
            }
            _ => is_within_counts && is_imperceptible,
        };
        difference
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::Rgba;

    const SAME: ImagePolicy = ImagePolicy::SameDriver(0.02);
    const OTHER: ImagePolicy = ImagePolicy::OtherDriver(0.02);

    /// A shaded wall up to column `edge`, beside a dark background.
    fn draw_wall(edge: u32) -> RgbaImage {
        RgbaImage::from_fn(160, 90, |x, y| match x < edge {
            true => Rgba([90 + (x / 2) as u8, 100 + (y / 2) as u8, 110, 255]),
            false => Rgba([10, 10, 20, 255]),
        })
    }

    fn compare_with_wall(policy: ImagePolicy, candidate: &RgbaImage) -> FrameDifference {
        policy.compare_images(0, Sides { baseline: &draw_wall(100), candidate })
    }

    /// Whether `candidate` passes on the same driver, and on another.
    fn get_passes(candidate: &RgbaImage) -> [bool; 2] {
        [SAME, OTHER].map(|policy| compare_with_wall(policy, candidate).passed)
    }

    fn darken_patch(size: [u32; 2], channels: std::ops::Range<usize>, levels: u8) -> RgbaImage {
        let mut image = draw_wall(100);
        for (x, y) in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| (30 + x, 29 + y))) {
            image[(x, y)].0[channels.clone()].iter_mut().for_each(|level| *level -= levels);
        }
        image
    }

    #[test]
    fn rounding_and_an_isolated_edge_pixel_pass() {
        let (mut random, mut image) = (fastrand::Rng::with_seed(1), draw_wall(100));
        image[(100, 40)] = image[(99, 40)];
        for Rgba(pixel) in image.pixels_mut() {
            pixel[..3].iter_mut().for_each(|level| *level += random.u8(..=1));
        }
        let difference = compare_with_wall(SAME, &image);
        assert_eq!((difference.edge_pixels, difference.outlier_pixels), (1, 0));
        assert!(difference.changed_pixels > 10_000 && get_passes(&image) == [true; 2]);
        assert!(!compare_with_wall(ImagePolicy::new(0.0, true), &image).passed);
    }

    #[test]
    fn a_shifted_edge_passes_only_on_another_driver() {
        assert_eq!(get_passes(&draw_wall(101)), [false, true]);
    }

    #[test]
    fn scattered_wrong_pixels_are_bounded_on_any_driver() {
        let scatter_pixels = |spacing: u32| {
            let mut image = draw_wall(100);
            let selected = image
                .enumerate_pixels_mut()
                .filter(|(x, y, _)| x % spacing == 3 && y % spacing == 3);
            selected.for_each(|(.., pixel)| *pixel = Rgba([255, 0, 255, 255]));
            image
        };
        assert_eq!(
            [200, 20].map(|spacing| get_passes(&scatter_pixels(spacing))),
            [[false, true], [false; 2]]
        );
        assert!(!compare_with_wall(ImagePolicy::SameDriver(0.03), &scatter_pixels(5)).passed);
    }

    #[test]
    fn a_small_hole_fails_even_in_front_of_a_similar_surface() {
        for (size, levels) in [([5, 4], 5), ([3, 3], 30), ([24, 1], 20), ([30, 40], 3)] {
            assert_eq!(get_passes(&darken_patch(size, 0..3, levels)), [false; 2], "{size:?}");
        }
        let [x, y] = compare_with_wall(SAME, &darken_patch([5, 5], 0..3, 50)).position;
        assert!((30..35).contains(&x) && (29..34).contains(&y));
    }

    #[test]
    fn a_raised_tolerance_judges_by_flip_error_alone() {
        let passes = |levels| {
            compare_with_wall(ImagePolicy::SameDriver(0.3), &darken_patch([30, 40], 0..3, levels))
                .passed
        };
        assert_eq!([4, 80].map(passes), [true, false]);
    }

    #[test]
    fn alpha_size_and_single_pixel_images_count() {
        assert_eq!(get_passes(&darken_patch([6, 6], 3..4, 40)), [false; 2]);
        assert_eq!(get_passes(&RgbaImage::new(8, 8)), [false; 2]);
        let (black, red) = (RgbaImage::new(1, 1), RgbaImage::from_pixel(1, 1, Rgba([99, 0, 0, 0])));
        assert!(!OTHER.compare_images(0, Sides { baseline: &black, candidate: &red }).passed);
    }

    #[test]
    fn the_difference_image_has_a_colour_for_each_class_of_pixel() {
        let mut image = draw_wall(101);
        (image[(5, 5)][0], image[(20, 20)][0]) = (image[(5, 5)][0] + 1, 255);
        let map = draw_difference(Sides { baseline: &draw_wall(100), candidate: &image });
        let colors = [(150, 5), (5, 5), (100, 5), (20, 20)].map(|position| map[position].0);
        assert_eq!(
            colors,
            [[2, 2, 2, 255], [25, 25, 121, 255], [255, 208, 0, 255], [255, 0, 32, 255]]
        );
    }
}
