//! Turns measurements into verdicts, ranks and change points. Everything here is a pure function.

mod anchor;
pub mod approval;
mod attribution;
pub mod budgets;
mod change_points;
mod comparison;
mod counters;
pub mod effects;
mod environment;
mod explanation;
pub mod frame_selection;
mod holes;
pub mod image;
mod image_difference;
mod image_verdict;
mod limits;
pub mod lineage;
mod machine;
pub mod power;
pub mod ranking;
mod reproduce;
pub mod shards;
#[cfg(test)]
mod simulations;
pub mod statistics;
mod stopping_rule;
#[cfg(test)]
mod tests;
mod time_test;
mod timing;
mod timing_data;
pub mod trends;
mod verdict;

pub use anchor::{find_creep, get_next_anchor};
pub use comparison::{CaseComparison, CaseInput, Policy};
pub use counters::find_blank_frames;
pub use image_verdict::compare_severity;
pub use limits::Limits;
pub use reproduce::{REPRODUCE_VARIABLE, build_accept_command};
pub use stopping_rule::{Batch, StoppingRule};
pub use time_test::{MIN_DRIFT, TimeTest};
pub use timing_data::TimingData;
pub use verdict::{Evidence, compare_case};
