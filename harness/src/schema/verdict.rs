//! The gate's conclusion on a case.

use meshgate_sdk::KeyFrame;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The conclusion on one aspect of a case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Pass,
    Improved,
    Regressed,
    Inconclusive,
    #[default]
    NotJudged,
}

/// The conclusion on a case or a run, from best to worst; a run takes the worst of its cases'.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Inconclusive,
    NotComparable,
    Regressed,
    #[default]
    Failed,
}

impl Status {
    /// The process's exit code.
    pub fn get_exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Regressed => 1,
            Self::Inconclusive => 3,
            Self::NotComparable => 4,
            Self::Failed => 5,
        }
    }
}

/// A limit on one of a case's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    /// Such as `frame_ms.p95`, `stages.raster.mean`, `visible_meshlets.p99` or a figure's name.
    pub metric: String,
    /// The least value that passes.
    pub min: Option<f64>,
    /// The greatest value that passes.
    pub max: Option<f64>,
    /// The greatest growth over the baseline that passes; 0.2 is 20% more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_growth: Option<f64>,
}

/// A relative change with its confidence interval; 0.05 is 5% more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// A time that is recorded for each frame.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
pub enum TimeMetric {
    /// Elapsed time on the case's clock.
    #[default]
    #[serde(rename = "frame_ms")]
    #[strum(serialize = "frame_ms")]
    Frame,
    /// A software adapter's processor time over all threads.
    #[serde(rename = "processor_ms")]
    #[strum(serialize = "processor_ms")]
    Processor,
    /// The host's time to record and submit the frame.
    #[serde(rename = "cpu_ms")]
    #[strum(serialize = "cpu_ms")]
    Cpu,
}

/// A summary of a time over a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Statistic {
    Mean,
    P95,
    /// Each frame's time on its own. The change is that of the worst frame.
    EachFrame,
    /// The share of raw samples that far exceed their frame's median. The change is a difference of shares.
    OutlierRate,
}

/// One statistic of one time, compared between the sides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub metric: TimeMetric,
    pub statistic: Statistic,
    pub change: Change,
    /// The largest change that passes.
    pub limit: f64,
    pub outcome: Outcome,
    /// For `each-frame`, the frames whose estimate exceeds the limit, the worst first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<u32>,
}

impl Comparison {
    /// Such as `frame_ms.mean`.
    pub fn get_name(&self) -> String {
        format!("{}.{}", self.metric, self.statistic)
    }
}

/// How one frame's image differs from the baseline's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FrameDifference {
    pub frame: u32,
    /// Pixels that differ at all.
    pub changed_pixels: u64,
    /// Pixels that differ by more than rounding, but as they would if an edge moved by one pixel.
    pub edge_pixels: u64,
    /// The other pixels that differ by more than rounding.
    pub outlier_pixels: u64,
    /// The largest difference in any channel, in levels.
    pub max_difference: u8,
    /// The mean FLIP error of the worst region, from 0 to 1.
    pub flip_error: f64,
    /// A changed pixel in the worst region.
    pub position: [u32; 2],
    /// The object at that pixel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    pub passed: bool,
}

/// The largest difference in a frame that passes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageLimit {
    pub edge_pixels: u64,
    pub outlier_pixels: u64,
    /// `gate.picture`.
    pub flip_error: f64,
}

/// One reason behind a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// A stable kebab-case code, such as `slower` or `no-baseline`.
    pub reason: String,
    pub status: Status,
    pub message: String,
}

impl Finding {
    pub fn new(status: Status, reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), status, message: message.into() }
    }

    /// The worst status among `findings`; a pass if there are none.
    pub fn get_worst_status(findings: &[Self]) -> Status {
        findings.iter().map(|finding| finding.status).max().unwrap_or(Status::Pass)
    }
}

/// The conclusion on a case, with its evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub status: Status,
    pub time: Outcome,
    /// It affects `status` only if it is `regressed`.
    #[serde(default)]
    pub cpu_time: Outcome,
    pub work: Outcome,
    #[serde(rename = "picture")]
    pub image: Outcome,
    pub budget: Outcome,
    /// The verdict and its cause, in one line.
    pub summary: String,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// The largest slowdown that passes.
    pub tolerance: f64,
    /// The time that `time`, `mean_change` and `p95_change` refer to.
    #[serde(default)]
    pub time_metric: TimeMetric,
    pub mean_change: Option<Change>,
    pub p95_change: Option<Change>,
    /// Every statistic of time that was compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    /// The stage that grew most.
    pub stage: Option<String>,
    /// The first and last frame of the range that slowed most.
    pub stretch: Option<[u32; 2]>,
    /// The frames of a `hitch` or `stalls` finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hitch_frames: Vec<u32>,
    /// Images that show where frames differ from the baseline's, the worst first.
    pub differences: Vec<KeyFrame>,
    /// Each changed frame that was compared, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frame_differences: Vec<FrameDifference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_limit: Option<ImageLimit>,
    /// What differs between the two sides, besides the results.
    pub environment: Vec<String>,
    /// Commands that reproduce the finding.
    pub reproduce: Vec<String>,
}
