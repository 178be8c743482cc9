//! The protocol between meshgate and the processes that it measures, and a client for it.
//!
//! The crate does not depend on wgpu, so a program keeps its own graphics stack.

#![warn(missing_docs)]

pub mod client;
mod device;
mod error;
mod frame;
mod metric;
pub mod protocol;
mod sample;

pub use device::Device;
pub use error::{Error, Result};
pub use frame::{KeyFrame, SelfCheck, Thumbnail};
pub use metric::{Better, Metric, ObjectCost, Reading, Role};
pub use sample::{Clock, FrameRange, FrameSample, SampleSet};
