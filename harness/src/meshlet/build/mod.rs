//! Turns a mesh into meshlets, a LOD graph and a tree over its groups.

mod array;
mod assembly;
mod attributes;
mod baked;
mod borders;
mod bounds;
mod box_tree;
mod cache;
mod charts;
mod cluster;
mod collapse;
mod components;
mod coverage;
mod entry;
mod graph;
mod greedy;
mod group;
mod key;
mod layers;
mod layout;
mod offset;
mod pack;
mod partition;
mod patch;
mod progress;
mod quality;
mod quantize;
mod reduce;
mod sheets;
mod simplify;
mod source;
mod surface;
#[cfg(test)]
mod tests;
mod topology;
mod union_find;
mod vertex;
mod weld;

pub use baked::{BRANCH_WIDTH, Baked, Level, Meshlet, MeshletBounds, NO_GROUP, Node};
pub use quality::quality;
pub use vertex::{BLOCK_SLOT_COUNT, Slot};

use crate::{
    Result,
    scene::{Mesh, Scene},
    settings::{
        Settings,
        meshlet::{self, Builder, VertexLayout},
    },
};

/// Parallel passes hand out at min this many items to a task, so small meshes stay on one core.
const TASK_SIZE: usize = 4096;
/// From this level on, vertices move to fit the surface. A subset of the source's vertices would
/// shrink everything convex, but new ones for finer levels would take too much memory.
const FIRST_FITTED_LEVEL: u32 = 4;

/// The settings that shape a bake. They come only from checked settings, which meshopt relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    max_vertices: usize,
    max_triangles: usize,
    builder: Builder,
    layout: VertexLayout,
    is_compact: bool,
}

impl Options {
    /// Reads the `meshlet` settings, `layout.vertices` and `layout.compact`.
    pub fn from_settings(settings: &Settings) -> Self {
        // Settings that were read back from a file have not been through their domains.
        let limit = |setting, min| settings.get::<usize>(setting).clamp(min, 256);
        Self {
            max_vertices: limit(&meshlet::MESHLET_VERTICES, 3),
            max_triangles: limit(&meshlet::MESHLET_TRIANGLES, 1),
            builder: settings.get(&meshlet::MESHLET_BUILDER),
            layout: settings.get(&meshlet::LAYOUT_VERTICES),
            is_compact: settings.get(&meshlet::LAYOUT_COMPACT),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::from_settings(&Settings::default())
    }
}

/// Bakes each of the scene's meshes, or loads it from the user's cache.
pub fn bake_scene(scene: &Scene, options: &Options) -> Result<Vec<Baked>> {
    Ok(cache::Cache::from_environment().bake_scene(scene, options))
}

/// Bakes `meshes` together on all cores, with no cache. The result does not depend on the core count.
fn bake_assembly(
    meshes: &[&Mesh],
    locks_open_borders: bool,
    options: &Options,
    progress: &progress::Progress,
) -> Vec<Baked> {
    let (context, graph) =
        graph::build_graph(source::Source::new(meshes), locks_open_borders, options, progress);
    pack::pack_graph(context, graph)
}

/// Bakes one mesh alone, with no cache.
pub fn bake_mesh(mesh: &Mesh, options: &Options) -> Baked {
    bake_assembly(&[mesh], false, options, &progress::Progress::new(mesh.triangles()))
        .swap_remove(0)
}
