//! The child process, which runs a [`Workload`] and records what it did. It does not depend on meshlets.

mod benchmark;
mod control;
mod descriptor;
mod frame;
mod local;
mod objects;
mod pipeline_statistics;
mod processor_time;
mod recorder;
mod sampling;
mod serve;
mod server;
mod session;
#[cfg(test)]
mod tests;
mod timestamps;
mod validation;
mod validation_plan;
mod view;
mod workload;

pub use crate::gpu::Needs;
pub use benchmark::bench;
pub use descriptor::WorkloadDescriptor;
pub use frame::Frame;
pub use local::LocalCase;
pub use objects::list_object_costs;
pub use serve::serve_requests;
pub use workload::{Description, Setup, Workload};
#[cfg(test)]
pub use {
    meshgate_sdk::protocol::ViewRequest, session::Session, validation::ValidationIteration,
    validation_plan::ValidationPlan,
};
