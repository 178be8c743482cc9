//! The pixels in which two images differ, and the perceptual error of the worst region.

use crate::schema::Sides;
use image::{Rgba, RgbaImage};
use nv_flip::FlipImageRgb8;
use std::collections::{BTreeMap, HashSet};

/// Colours that are at most this many levels apart in each channel differ by rounding.
pub(super) const ROUNDING_LEVELS: u8 = 2;
/// A pixel is clustered if [`CLUSTER_PIXEL_COUNT`] differing pixels lie within this distance of it.
const CLUSTER_RADIUS: u32 = 3;
const CLUSTER_PIXEL_COUNT: usize = 6;
/// FLIP is slow, so it sees only the most changed tiles, each with a border for its filters.
const TILE_SIZE: u32 = 32;
const MAX_TILE_COUNT: usize = 8;
const TILE_BORDER: u32 = 8;
/// FLIP's error is averaged over squares of this radius.
const REGION_RADIUS: u32 = 2;
/// A close viewing distance: FLIP's usual 67 would blur a small meshlet away.
const PIXELS_PER_DEGREE: f32 = 20.0;

const EDGE_COLOR: Rgba<u8> = Rgba([255, 208, 0, 255]);
const OUTLIER_COLOR: Rgba<u8> = Rgba([255, 0, 32, 255]);
/// Added to the blue channel of a pixel that differs by rounding.
const ROUNDING_BLUE: u8 = 96;

/// A column and a row.
pub(super) type Position = [u32; 2];

/// The pixels that differ between two images of one size.
#[derive(Default)]
pub(super) struct PixelClasses {
    pub changed_count: u64,
    /// Those that differ by more than one level.
    pub multi_level_count: u64,
    /// Beyond rounding, but each image's colour lies within the range that the other has nearby.
    pub edges: Vec<Position>,
    /// The other pixels beyond rounding.
    pub outliers: Vec<Position>,
    pub max_difference: u8,
    pub max_position: Position,
}

impl PixelClasses {
    pub fn new(Sides { baseline, candidate }: Sides<&RgbaImage>) -> Self {
        let mut classes = Self::default();
        let pixels = baseline.enumerate_pixels().zip(candidate.pixels());
        for ((x, y, &before), &after) in pixels.filter(|((.., before), after)| before != after) {
            let distance = get_distance(before, after);
            classes.changed_count += 1;
            classes.multi_level_count += u64::from(distance > 1);
            if distance > classes.max_difference {
                (classes.max_difference, classes.max_position) = (distance, [x, y]);
            }
            if distance > ROUNDING_LEVELS {
                let is_edge = is_in_local_range(baseline, [x, y], after)
                    && is_in_local_range(candidate, [x, y], before);
                if is_edge { &mut classes.edges } else { &mut classes.outliers }.push([x, y]);
            }
        }
        classes
    }
}

/// Whether each channel of `color` lies, but for rounding, within its range over `position` and its neighbours.
fn is_in_local_range(image: &RgbaImage, position: Position, Rgba(color): Rgba<u8>) -> bool {
    let (mut min, mut max) = ([u8::MAX; 4], [0; 4]);
    for Rgba(pixel) in list_neighbors(position, 1, image.dimensions()).map(|near| image[near]) {
        (0..4).for_each(|c| (min[c], max[c]) = (min[c].min(pixel[c]), max[c].max(pixel[c])));
    }
    (0..4).all(|c| color[c].abs_diff(color[c].clamp(min[c], max[c])) <= ROUNDING_LEVELS)
}

fn get_distance(Rgba(a): Rgba<u8>, Rgba(b): Rgba<u8>) -> u8 {
    let get_channel = |channel: usize| a[channel].abs_diff(b[channel]);
    get_channel(0).max(get_channel(1)).max(get_channel(2)).max(get_channel(3))
}

/// The pixels of an image of `size` that lie within `radius` of a position, itself included.
pub(super) fn list_neighbors(
    [x, y]: Position,
    radius: u32,
    size: (u32, u32),
) -> impl Iterator<Item = (u32, u32)> {
    let get_range =
        |center: u32, side: u32| center.saturating_sub(radius)..(center + radius + 1).min(side);
    let columns = get_range(x, size.0);
    get_range(y, size.1).flat_map(move |y| columns.clone().map(move |x| (x, y)))
}

/// Those of `positions` that are not isolated, in an image of `size`.
pub(super) fn select_clustered(positions: &[Position], size: (u32, u32)) -> Vec<Position> {
    let marked: HashSet<(u32, u32)> = positions.iter().map(|&[x, y]| (x, y)).collect();
    let required_count = CLUSTER_PIXEL_COUNT.min(size.0 as usize * size.1 as usize);
    let is_clustered = |&position: &Position| {
        list_neighbors(position, CLUSTER_RADIUS, size).filter(|near| marked.contains(near)).count()
            >= required_count
    };
    positions.iter().copied().filter(is_clustered).collect()
}

/// The mean FLIP error of the worst region, counting only the change at `positions`, and the most
/// changed of those positions in that region.
pub(super) fn find_worst_region(
    images: Sides<&RgbaImage>,
    positions: &[Position],
) -> Option<(f64, Position)> {
    let get_change =
        |&[x, y]: &Position| get_distance(images.baseline[(x, y)], images.candidate[(x, y)]);
    let mut tiles: BTreeMap<Position, (u64, Vec<Position>)> = BTreeMap::new();
    for position in positions {
        let (weight, members) =
            tiles.entry(position.map(|value| value / TILE_SIZE * TILE_SIZE)).or_default();
        *weight += u64::from(get_change(position));
        members.push(*position);
    }
    let mut tiles = Vec::from_iter(tiles);
    tiles.sort_by_key(|(_, (weight, _))| std::cmp::Reverse(*weight));
    let mut filtered = (!tiles.is_empty()).then(|| images.baseline.clone())?;
    positions.iter().for_each(|&[x, y]| filtered[(x, y)] = images.candidate[(x, y)]);
    let score_tile = |(corner, (_, members)): &(Position, (u64, Vec<Position>))| {
        let (error, center) = find_worst_in_tile(Sides { candidate: &filtered, ..images }, *corner);
        let get_offset = |&&[x, y]: &&Position| {
            x.abs_diff(center[0]).max(y.abs_diff(center[1])).max(REGION_RADIUS)
        };
        let nearest =
            members.iter().min_by_key(|member| (get_offset(member), u8::MAX - get_change(member)));
        (error, *nearest.unwrap_or(&center))
    };
    tiles.iter().take(MAX_TILE_COUNT).map(score_tile).max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The highest regional FLIP error near the tile at `corner`, and that region's centre.
fn find_worst_in_tile(images: Sides<&RgbaImage>, corner: Position) -> (f64, Position) {
    let [left, top] = corner.map(|start| start.saturating_sub(TILE_BORDER));
    let width = (corner[0] + TILE_SIZE + TILE_BORDER).min(images.baseline.width()) - left;
    let height = (corner[1] + TILE_SIZE + TILE_BORDER).min(images.baseline.height()) - top;
    let list_positions = || (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
    let run_flip = |channels: [usize; 3]| {
        let bytes = images.map(|image| -> Vec<u8> {
            list_positions()
                .flat_map(|[x, y]| channels.map(|c| image[(left + x, top + y)][c]))
                .collect()
        });
        if bytes.are_equal() {
            return vec![0.0; bytes.baseline.len() / 3];
        }
        let Sides { baseline, candidate } =
            bytes.map(|bytes| FlipImageRgb8::with_data(width, height, &bytes));
        nv_flip::flip(baseline, candidate, PIXELS_PER_DEGREE).to_vec()
    };
    // FLIP has no alpha channel, so it sees that as a grey image.
    let errors: Vec<f32> =
        run_flip([0, 1, 2]).iter().zip(run_flip([3; 3])).map(|(c, a)| c.max(a)).collect();
    let average_region = |[x, y]: Position| {
        let neighbors = list_neighbors([x, y], REGION_RADIUS, (width, height));
        let (sum, count) = neighbors.fold((0.0, 0.0), |(sum, count), (x, y)| {
            (sum + f64::from(errors[(y * width + x) as usize]), count + 1.0)
        });
        (sum / count, [left + x, top + y])
    };
    list_positions().map(average_region).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

/// The candidate in dim grey, with rounding in blue, edge pixels in yellow and outliers in red.
pub fn draw_difference(images: Sides<&RgbaImage>) -> RgbaImage {
    let (width, height) = images.candidate.dimensions();
    if !images.map(RgbaImage::dimensions).are_equal() {
        return RgbaImage::from_pixel(width, height, OUTLIER_COLOR);
    }
    let mut map = RgbaImage::from_fn(width, height, |x, y| {
        let pixels = images.map(|image| image[(x, y)]);
        let grey = pixels.candidate[1] / 4;
        Rgba([grey, grey, grey + if pixels.are_equal() { 0 } else { ROUNDING_BLUE }, 255])
    });
    let classes = PixelClasses::new(images);
    for (positions, color) in [(classes.edges, EDGE_COLOR), (classes.outliers, OUTLIER_COLOR)] {
        positions.into_iter().for_each(|[x, y]| map[(x, y)] = color);
    }
    map
}
