//! Figures that say how good a scene's meshlets are. Each mesh counts once, whatever its instances.

use super::{Baked, Options};
use crate::{
    scene::Scene,
    schema::{Metric, Reading, Role},
};

/// A count grows with the geometry, so an asset that grows fails on it.
const fn count(name: &'static str, unit: &'static str, phrase: &'static str) -> Metric {
    Metric::new(name, unit, phrase).judged(Role::Judged, 0.05)
}

const fn ratio(name: &'static str, unit: &'static str, phrase: &'static str) -> Metric {
    Metric::new(name, unit, phrase).judged(Role::Quality, 0.05)
}

const MESHLETS: Metric = count("meshlets", "meshlets", "meshlets at full detail");
const ALL_MESHLETS: Metric = count("meshlets_all_levels", "meshlets", "meshlets over all levels");
const FILL: Metric = ratio("meshlet_fill", "ratio", "meshlet fill").higher_is_better();
const VERTICES: Metric = ratio("vertices_per_triangle", "ratio", "meshlet vertices per triangle");
const BORDER: Metric = ratio("border_share", "ratio", "meshlet vertices on a border");
/// It follows from the shape, so it says nothing of quality once that has changed.
const CONES: Metric = ratio("cone_usefulness", "ratio", "views that a meshlet's cone rejects")
    .higher_is_better()
    .judged(Role::Judged, 0.05);
const LEVELS: Metric = Metric::new("lod_levels", "levels", "levels of detail").higher_is_better();
const STUCK: Metric = count("stuck_groups", "groups", "groups that would not simplify");
const BYTES: Metric = ratio("bytes_per_triangle", "bytes", "bytes of geometry per triangle");

/// The quality of `baked`, which holds a bake for each of the scene's meshes.
pub fn quality(scene: &Scene, baked: &[Baked], options: &Options) -> Vec<Reading> {
    debug_assert_eq!(scene.meshes.len(), baked.len());
    let total = |figure: fn(&Baked) -> f64| baked.iter().map(figure).fold(0.0, |a, b| a + b);
    let per = |sum: f64, count: f64| sum / count.max(1.0);
    let meshlets = total(|b| b.finest().len() as f64);
    let triangles = total(|b| b.finest().iter().map(|m| f64::from(m.triangle_count)).sum());
    let vertices = total(|b| b.finest().iter().map(|m| f64::from(m.vertex_count)).sum());
    vec![
        MESHLETS.reading(meshlets),
        ALL_MESHLETS.reading(total(|b| b.meshlets.len() as f64)),
        FILL.reading(per(triangles, meshlets * options.max_triangles as f64)),
        VERTICES.reading(per(vertices, triangles)),
        BORDER.reading(per(total(|b| b.border_vertices as f64), vertices)),
        CONES.reading(per(total(rejected_views), meshlets)),
        LEVELS.reading(baked.iter().map(|b| b.levels.len()).max().unwrap_or(0) as f64),
        STUCK.reading(total(|b| b.stuck_groups as f64)),
        BYTES.reading(per(total(geometry_bytes), triangles)),
    ]
}

/// The share of all directions from which each level-0 cone rejects its meshlet, summed.
fn rejected_views(baked: &Baked) -> f64 {
    let finest = &baked.bounds[..baked.finest().len()];
    finest.iter().map(|bounds| (1.0 - f64::from(bounds.cone[3]) / 127.0) / 2.0).sum()
}

/// Everything that the GPU holds, but for texture coordinates, colours and tangents.
fn geometry_bytes(baked: &Baked) -> f64 {
    let sizes = [
        size_of_val(&baked.vertices[..]),
        size_of_val(&baked.topology[..]),
        size_of_val(&baked.meshlets[..]),
        size_of_val(&baked.bounds[..]),
        size_of_val(&baked.groups[..]),
        size_of_val(&baked.branches[..]),
        size_of_val(&baked.levels[..]),
    ];
    sizes.iter().sum::<usize>() as f64
}
