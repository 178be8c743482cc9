//! The order in which a path's frames are stored as images.

use std::collections::HashSet;

/// The number of images that every run stores.
pub const KEY_FRAME_COUNT: u32 = 4;

/// The middle frames of `count` equal ranges. The ends are avoided, since an orbit's two ends are one view.
pub fn spread_frames(count: u32, frame_count: u32) -> impl Iterator<Item = u32> {
    let (count, frame_count) = (u64::from(count), u64::from(frame_count));
    (0..count).map(move |range| ((2 * range + 1) * frame_count / (2 * count)) as u32)
}

/// Every frame once, in an order whose every prefix is spread over the path.
pub fn order_frames(frame_count: u32) -> Vec<u32> {
    let double =
        |&count: &u32| (count < frame_count).then(|| count.saturating_mul(2).min(frame_count));
    let counts = std::iter::successors(Some(KEY_FRAME_COUNT.min(frame_count)), double);
    let levels = counts.flat_map(|count| {
        let mut frames: Vec<(u32, u32)> = (0..).zip(spread_frames(count, frame_count)).collect();
        frames.sort_by_key(|(index, _)| index.reverse_bits());
        frames.into_iter().map(|(_, frame)| frame)
    });
    let mut seen = HashSet::new();
    levels.filter(|&frame| seen.insert(frame)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_starts_with_the_key_frames_and_holds_each_frame_once() {
        assert_eq!(order_frames(100)[..6], [12, 62, 37, 87, 6, 56]);
        for frame_count in 1..70 {
            let mut frames = order_frames(frame_count);
            frames.sort();
            assert_eq!(frames, Vec::from_iter(0..frame_count));
        }
    }
}
