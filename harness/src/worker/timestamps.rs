//! The rules by which a frame's timestamps become a sample.

/// A span's start and end, in ticks.
pub(super) type TickRange = [u64; 2];

/// Converts timestamps to milliseconds.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub tick_ns: f64,
    /// No frame can have taken longer than the host waited.
    pub max_frame_ms: f64,
}

impl Timer {
    pub fn convert_ticks(self, ticks: u64) -> f64 {
        (ticks as f64 * self.tick_ns).round() / 1e6
    }

    /// The time from the earliest start to the latest end, since passes may overlap. Returns `None`
    /// if the timestamps are invalid.
    pub fn get_frame_ms(self, spans: &[TickRange]) -> Option<f64> {
        // A pass with no work may give two zeros, but so does one whose timestamps were lost. At
        // either end of the frame that would shorten it.
        let (first, last) = (spans.first()?, spans.last()?);
        let get_written = || spans.iter().filter(|&&span| span != [0, 0]);
        let has_invalid_span = get_written().any(|&[start, end]| start == 0 || end < start);
        // A counter that wrapped between two passes puts the last before the first.
        if has_invalid_span || first[0] == 0 || last[1] < first[0] {
            return None;
        }
        let start = get_written().map(|span| span[0]).min()?;
        let end = get_written().map(|span| span[1]).max()?;
        Some(self.convert_ticks(end - start)).filter(|&ms| ms > 0.0 && ms <= self.max_frame_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMER: Timer = Timer { tick_ns: 1000.0, max_frame_ms: 1000.0 };

    #[test]
    fn a_frame_spans_overlapping_and_empty_passes() {
        assert_eq!(TIMER.get_frame_ms(&[[1000, 2000], [1500, 9000], [4000, 6000]]), Some(8.0));
        assert_eq!(TIMER.get_frame_ms(&[[1000, 3000], [0, 0], [3000, 3000]]), Some(2.0));
    }

    #[test]
    fn impossible_or_lost_timestamps_give_no_time() {
        let wrap = 1 << 36;
        let invalid: [&[TickRange]; 10] = [
            &[],
            &[[0, 0]],
            &[[5, 5]],
            &[[0, 900]],
            &[[0, 0], [100, 200]],
            &[[100, 200], [0, 0]],
            &[[100, 200], [400, 300]],
            &[[wrap - 10, 20]],
            &[[wrap - 20, wrap - 10], [5, 20]],
            &[[1, 5_000_000]],
        ];
        for spans in invalid {
            assert_eq!(TIMER.get_frame_ms(spans), None, "{spans:?}");
        }
    }
}
