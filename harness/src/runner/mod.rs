//! The parent process: starts workers, samples cases and runs each command's loop. It depends on
//! neither wgpu nor scenes.

pub mod accept;
mod approvals;
mod assembly;
pub mod calibrate;
mod case_spec;
pub mod compare;
mod connection;
mod device_guard;
mod device_monitor;
pub mod doctor;
mod evidence;
mod launch;
pub mod matrix;
mod preflight;
mod process;
mod progress;
mod provenance;
pub mod render;
mod sampler;
mod scheduler;
pub mod suite;
pub mod suite_checks;
pub mod sweep;
#[cfg(test)]
mod tests;
mod worker_pool;

pub use case_spec::CaseSpec;
pub use launch::{Launch, Program};
pub use progress::Progress;
pub use provenance::collect_provenance;
pub use worker_pool::list_adapters;
