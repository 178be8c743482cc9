//! The processor time of this process. On a software adapter that is the work of drawing, which
//! other programs hardly change.

use std::time::Duration;

/// A reading of the process's clock, which counts every thread.
#[derive(Clone, Copy)]
pub(super) struct ProcessorClock(Duration);

impl ProcessorClock {
    /// The current reading, where the system has a fine enough clock.
    pub fn read() -> Option<Self> {
        cfg_select! {
            target_os = "linux" => {
                let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
                time.try_into().ok().map(Self)
            }
            _ => None,
        }
    }

    /// The milliseconds since this reading.
    pub fn get_elapsed_ms(self) -> Option<f64> {
        self.get_ms_until(Self::read()?)
    }

    fn get_ms_until(self, Self(end): Self) -> Option<f64> {
        // Some sandboxes count whole scheduler ticks, which are too coarse for a frame.
        let is_coarse =
            [self.0, end].iter().all(|time| time.subsec_nanos().is_multiple_of(1_000_000));
        (end > self.0 && !is_coarse).then(|| (end - self.0).as_secs_f64() * 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarse_or_stopped_clock_gives_no_time() {
        let get_ms = |microseconds: [u64; 2]| {
            let [start, end] = microseconds.map(Duration::from_micros).map(ProcessorClock);
            start.get_ms_until(end)
        };
        assert_eq!(get_ms([10_000, 12_500]), Some(2.5));
        assert_eq!([[10_000, 30_000], [12_500, 12_500]].map(get_ms), [None; 2]);
    }
}
