//! GPU memory: what every view of a scene shares, and what each view has of its own.

pub mod geometry;
pub mod heap;
pub mod indices;
pub mod instances;
pub mod materials;
pub mod memory;
mod mipmaps;
pub mod motion;
pub mod queues;
mod scene;
pub mod targets;
mod texture_arrays;
pub mod textures;
pub mod uniform;
mod view;

pub use scene::SceneResources;
pub use view::{QueueSource, ViewResources};
