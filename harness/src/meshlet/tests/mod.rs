//! The renderer on real drivers, in scenes that the tests build.

mod attribution;
mod capacity;
mod culling;
mod layouts;
mod lod;
mod materials;
mod motion;
mod occlusion;
mod rasterising;
mod rig;
mod shaders;
mod shadows;
mod shapes;
mod spans;
mod textures;
mod translation;
mod transparency;
mod views;
