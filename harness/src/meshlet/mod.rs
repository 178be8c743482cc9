//! The meshlet pipeline, as one [`Workload`](crate::worker::Workload).

mod attribution;
pub mod build;
mod cascades;
mod counters;
mod identity;
mod options;
mod passes;
mod renderer;
mod resources;
#[cfg(test)]
mod tests;
mod wgsl;

pub use renderer::MeshletRenderer;
