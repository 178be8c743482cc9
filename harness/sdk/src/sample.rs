//! Raw frame times.

use serde::{Deserialize, Serialize};

/// The clock that timed a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// The GPU's timestamps.
    #[default]
    Gpu,
    /// The host's clock around each frame, with no stages.
    Wall,
}

/// Consecutive frames to time. Positions run on from one iteration of the path to the next, so on a
/// path of `n` frames, position `p` is frame `p % n` of iteration `p / n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameRange {
    /// The first position.
    pub start: u32,
    /// The number of frames.
    pub count: u32,
}

impl FrameRange {
    /// The iteration and the frame index of each position, on a path of `frame_count` frames.
    pub fn get_frames(self, frame_count: u32) -> impl Iterator<Item = (u32, u32)> {
        (self.start..self.start.saturating_add(self.count))
            .map(move |position| (position / frame_count, position % frame_count))
    }
}

/// One frame, timed once. Times are in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrameSample {
    /// The frame's index on its path.
    pub frame_index: u32,
    /// The iteration of the path, from 0.
    pub iteration: u32,
    /// The frame's time on [`SampleSet::clock`].
    pub gpu_ms: f64,
    /// The host's time to record and submit the frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_ms: Option<f64>,
    /// On a software adapter, the processor time of drawing the frame, over all threads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processor_ms: Option<f64>,
    /// In the order of [`SampleSet::stage_names`]. Stages past its end did not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<f64>,
}

/// Samples from one process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SampleSet {
    /// The clock behind [`FrameSample::gpu_ms`].
    pub clock: Clock,
    /// In the order in which the stages first ran.
    pub stage_names: Vec<String>,
    /// In the order in which they were taken.
    pub samples: Vec<FrameSample>,
    /// The number of frames whose timestamps were invalid.
    pub discarded_count: u32,
    /// The wall time that sampling took.
    pub wall_seconds: f64,
}

impl SampleSet {
    /// Adds the samples of `later`, matching stages by name.
    pub fn append(&mut self, later: Self) {
        let indices: Vec<usize> =
            later.stage_names.iter().map(|name| self.intern_stage(name)).collect();
        for sample in later.samples {
            let mut stages = vec![0.0; if indices.is_empty() { 0 } else { self.stage_names.len() }];
            indices.iter().zip(&sample.stages).for_each(|(&index, &ms)| stages[index] = ms);
            self.samples.push(FrameSample { stages, ..sample });
        }
        if later.clock == Clock::Wall {
            self.clock = Clock::Wall;
        }
        self.discarded_count += later.discarded_count;
        self.wall_seconds += later.wall_seconds;
    }

    /// The index of the stage `name`, which is added if it is new.
    pub fn intern_stage(&mut self, name: &str) -> usize {
        self.stage_names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.stage_names.push(name.into());
            self.stage_names.len() - 1
        })
    }

    /// Each sample's [`FrameSample::gpu_ms`].
    pub fn get_frame_times(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.gpu_ms).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appended_samples_are_matched_by_stage_name() {
        let build_set = |names: [&str; 2], stages: [f64; 2]| SampleSet {
            stage_names: names.map(String::from).into(),
            samples: vec![FrameSample { stages: stages.into(), ..FrameSample::default() }],
            ..SampleSet::default()
        };
        let mut set = build_set(["a", "b"], [1.0, 2.0]);
        set.append(build_set(["c", "a"], [5.0, 4.0]));
        assert_eq!(set.stage_names, ["a", "b", "c"]);
        assert_eq!(set.samples[1].stages, [4.0, 0.0, 5.0]);
    }

    #[test]
    fn a_range_continues_into_the_next_iteration() {
        let frames: Vec<_> = FrameRange { start: 5, count: 3 }.get_frames(3).collect();
        assert_eq!(frames, [(1, 2), (2, 0), (2, 1)]);
    }
}
