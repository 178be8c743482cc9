//! The stored documents, as plain data.

mod approval;
mod baseline;
mod conditions;
mod history;
mod history_entry;
mod matrix;
mod measurement;
mod plan;
mod run;
mod samples;
mod sides;
mod stats;
mod sweep;
mod verdict;
pub(crate) mod words;

pub use approval::{Approval, Fingerprint};
pub use baseline::{Anchor, BASELINE_SCHEMA, Baseline, Noise};
pub use conditions::{Conditions, Health};
pub use history::{ChangePoint, History, Point, Trend};
pub use history_entry::{Column, HISTORY_ENTRY_SCHEMA, HistoryEntry, Row};
pub use matrix::{Agreement, Cell, CellResult, CellStatus, Likeness, Matrix};
pub use measurement::{Measurement, ProcessorTime, Series, TimingMethod};
pub use meshgate_sdk::{
    Better, Clock, Device, KeyFrame, Metric, ObjectCost, Reading, Role, SelfCheck, Thumbnail,
};
pub use plan::{CellId, Plan, Shard};
pub use run::{Case, Provenance, Run, SCHEMA};
pub use samples::{RawSamples, get_frame_medians};
pub use sides::Sides;
pub use stats::{Stats, get_median, get_quantile};
pub use sweep::{Axis, Effect, Interval, Sweep, Variant, VariantStatus, Winner};
pub use verdict::{
    Budget, Change, Comparison, Finding, FrameDifference, ImageLimit, Outcome, Statistic, Status,
    TimeMetric, Verdict,
};
