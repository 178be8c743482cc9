//! Finds surfaces that lie close above one another, such as a coat on a body or a decal on a wall.

use super::{
    box_tree::{Aabb, BoxTree},
    cluster::Cluster,
    source::{Part, Source},
    union_find::UnionFind,
};
use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// The clearance of a position that is near no other layer.
pub const NO_LAYER: f32 = f32::INFINITY;
/// The widest gap between two layers, as a share of the diagonal of the assembly's box.
const MAX_RELATIVE_GAP: f32 = 0.025;
/// A narrower gap, as a share of the same diagonal, is rounding.
const MIN_RELATIVE_GAP: f32 = 1e-7;
/// Surfaces whose normals have a lower cosine cross each other, and are not layers.
const MIN_COSINE: f32 = 0.8;
const RAYS_PER_MESHLET: usize = 3;
/// A meshlet of this many separate cards casts no rays: cards never bend, and would hit many others.
const MIN_FOLIAGE_CARD_COUNT: usize = 8;

/// A part, and a connected component of it.
type LayerId = (u32, u32);

/// Returns the clearance of each position ID: the signed distance along its normal to the nearest other
/// layer. It is positive where that layer covers this one. Without layers, the result is empty.
pub fn find_clearances(source: &Source, clusters: &[&Cluster]) -> Vec<f32> {
    let Some(finder) = LayerFinder::new(source, clusters) else { return Vec::new() };
    let sample_meshlet = |index| finder.find_contacts(index, RAYS_PER_MESHLET);
    let contacts: Vec<Contact> = (0..clusters.len())
        .into_par_iter()
        .filter(|&index| !finder.is_foliage[index])
        .flat_map_iter(sample_meshlet)
        .collect();
    if contacts.is_empty() {
        return Vec::new();
    }
    // Both sides of a contact are marked, so that the surface under a small decal is found too.
    let mut cluster_clearances = vec![[NO_LAYER; 2]; clusters.len()];
    for (index, clearance) in contacts.iter().flat_map(|contact| contact.sides) {
        let stored = &mut cluster_clearances[index][usize::from(clearance < 0.0)];
        *stored = merge_clearances(*stored, clearance);
    }
    let list_vertex_clearances = |(index, &[above, below]): (usize, &[f32; 2])| -> Vec<(u32, f32)> {
        let vertices = &clusters[index].vertices;
        match (above != NO_LAYER, below != NO_LAYER) {
            (false, false) => Vec::new(),
            // A middle layer must stay in front wherever the top layer ends.
            (true, true) => {
                let contacts = finder.find_contacts(index, usize::MAX).into_iter();
                contacts
                    .flat_map(|c| {
                        c.corners.map(|corner| (vertices[usize::from(corner)], c.sides[0].1))
                    })
                    .collect()
            }
            _ => vertices.iter().map(|&vertex| (vertex, merge_clearances(above, below))).collect(),
        }
    };
    let lists: Vec<_> =
        cluster_clearances.par_iter().enumerate().map(list_vertex_clearances).collect();
    let mut clearances = vec![NO_LAYER; source.positions.len()];
    for (vertex, clearance) in lists.into_iter().flatten() {
        let stored = &mut clearances[source.get_position_id(vertex) as usize];
        *stored = merge_clearances(*stored, clearance);
    }
    clearances
}

/// The stricter of two clearances. A covered layer is hidden, so what lies below it does not matter.
pub fn merge_clearances(first: f32, second: f32) -> f32 {
    let get_rank = |value: f32| (value == NO_LAYER, value < 0.0, value.abs());
    if get_rank(second) < get_rank(first) { second } else { first }
}

struct Hit {
    meshlet: usize,
    layer: LayerId,
    distance: f32,
    cosine: f32,
}

struct Contact {
    /// The triangle that cast the ray.
    corners: [u8; 3],
    /// The index and the clearance of its meshlet, then of the meshlet that was hit.
    sides: [(usize, f32); 2],
}

struct LayerFinder<'a> {
    source: &'a Source<'a>,
    clusters: &'a [&'a Cluster],
    /// Over position IDs.
    components: UnionFind,
    /// For each meshlet, the layer of all its vertices if they have just one.
    uniform_layers: Vec<Option<LayerId>>,
    is_foliage: Vec<bool>,
    tree: BoxTree,
    diagonal: f32,
}

/// Whether two components of `part` can differ in colour.
fn has_varying_color(part: &Part) -> bool {
    let set = part.get_attribute_set();
    set.has_colors || set.has_uvs.contains(&true)
}

impl<'a> LayerFinder<'a> {
    /// `None` if there is only one layer.
    fn new(source: &'a Source<'a>, clusters: &'a [&'a Cluster]) -> Option<Self> {
        if source.parts.len() == 1 && !has_varying_color(&source.parts[0]) {
            return None;
        }
        let components = UnionFind::new(source.positions.len());
        let colored_parts = source.parts.par_iter().filter(|part| has_varying_color(part));
        colored_parts.flat_map(|part| source.iter_triangles(part)).for_each(|vertices| {
            let [a, b, c] = vertices.map(|vertex| source.get_position_id(vertex));
            components.merge_sets(a, b);
            components.merge_sets(a, c);
        });
        let mut finder = Self {
            source,
            clusters,
            components,
            uniform_layers: Vec::new(),
            is_foliage: Vec::new(),
            tree: BoxTree::new(Vec::new()),
            diagonal: 0.0,
        };
        let summarize_layers = |cluster: &&Cluster| {
            let mut layers: Vec<_> =
                cluster.vertices.iter().map(|&v| finder.get_layer(cluster.part, v)).collect();
            layers.sort_unstable();
            layers.dedup();
            let is_foliage = layers.len() >= MIN_FOLIAGE_CARD_COUNT
                && 4 * layers.len() >= cluster.triangles.len();
            ((layers.len() == 1).then(|| layers[0]), is_foliage)
        };
        let (layers, is_foliage): (Vec<_>, Vec<_>) =
            clusters.par_iter().map(summarize_layers).unzip();
        if layers.iter().all(|layer| layer.is_some() && *layer == layers[0]) {
            return None;
        }
        finder.is_foliage = is_foliage;
        let compute_box = |cluster: &&Cluster| {
            Aabb::from_points(cluster.vertices.iter().map(|&v| source.get_position(v)))
        };
        let boxes: Vec<Aabb> = clusters.par_iter().map(compute_box).collect();
        finder.diagonal = boxes.iter().copied().fold(Aabb::EMPTY, Aabb::merge).get_size().length();
        (finder.uniform_layers, finder.tree) = (layers, BoxTree::new(boxes));
        Some(finder)
    }

    fn get_layer(&self, part: u32, vertex: u32) -> LayerId {
        match has_varying_color(&self.source.parts[part as usize]) {
            true => (part, self.components.find_root(self.source.get_position_id(vertex))),
            false => (part, 0),
        }
    }

    fn get_corners(&self, cluster: &Cluster, triangle: [u8; 3]) -> [Vec3A; 3] {
        triangle
            .map(|corner| self.source.get_position(cluster.vertices[usize::from(corner)]).into())
    }

    /// Casts rays both ways along the normals of up to `ray_count` triangles of the meshlet at `index`.
    fn find_contacts(&self, index: usize, ray_count: usize) -> Vec<Contact> {
        let (cluster, mut contacts) = (self.clusters[index], Vec::new());
        let min_gap = self.diagonal * MIN_RELATIVE_GAP;
        let stride = cluster.triangles.len().div_ceil(ray_count);
        for &corners in cluster.triangles.iter().skip(stride / 2).step_by(stride) {
            let [a, b, c] = self.get_corners(cluster, corners);
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            let layer = self.get_layer(cluster.part, cluster.vertices[usize::from(corners[0])]);
            self.cast_ray(index, layer, a + (b - a + c - a) / 3.0, normal, |hit| {
                let [own, other] = if hit.cosine > MIN_COSINE {
                    // Of coincident layers, the later one wins the depth test.
                    let tie = if hit.layer > layer { min_gap } else { -min_gap };
                    let clearance = if hit.distance.abs() > min_gap { hit.distance } else { tie };
                    [clearance, -clearance]
                } else if hit.cosine < -MIN_COSINE && hit.distance < -min_gap {
                    // Back to back, as a lining: each shows through the other if it is two-sided.
                    [hit.distance; 2]
                } else {
                    return;
                };
                contacts.push(Contact { corners, sides: [(index, own), (hit.meshlet, other)] });
            });
        }
        contacts
    }

    /// Reports each triangle outside `layer` within the widest gap of `origin`, on the meshlet at `index`.
    fn cast_ray(
        &self,
        index: usize,
        layer: LayerId,
        origin: Vec3A,
        direction: Vec3A,
        mut report_hit: impl FnMut(Hit),
    ) {
        let (min_gap, max_gap) =
            (self.diagonal * MIN_RELATIVE_GAP, self.diagonal * MAX_RELATIVE_GAP);
        let inverse_direction = (direction + 1e-20).recip();
        let is_crossed = |aabb: &Aabb| {
            let Aabb { min, max } = aabb.expand(min_gap);
            let [near, far] = [min, max].map(|corner| (corner - origin) * inverse_direction);
            near.min(far).max_element().max(-max_gap) <= near.max(far).min_element().min(max_gap)
        };
        self.tree.visit_leaves(index, is_crossed, |meshlet| {
            let cluster = self.clusters[meshlet];
            let is_own_layer = self.uniform_layers[meshlet] == Some(layer);
            for &corners in if is_own_layer { &[][..] } else { &cluster.triangles } {
                let intersection =
                    intersect_line(origin, direction, self.get_corners(cluster, corners));
                let Some((distance, cosine)) = intersection else { continue };
                let other_layer =
                    self.get_layer(cluster.part, cluster.vertices[usize::from(corners[0])]);
                if other_layer != layer && distance.abs() <= max_gap {
                    report_hit(Hit { meshlet, layer: other_layer, distance, cosine });
                }
            }
            ControlFlow::Continue(())
        });
    }
}

/// The signed distance along `direction` to a triangle, and the cosine between its normal and `direction`.
fn intersect_line(origin: Vec3A, direction: Vec3A, corners: [Vec3A; 3]) -> Option<(f32, f32)> {
    let [a, b, c] = corners.map(|corner| corner - origin);
    let sides = Vec3::new(
        a.cross(b - a).dot(direction),
        b.cross(c - b).dot(direction),
        c.cross(a - c).dot(direction),
    );
    if sides.min_element() < 0.0 && sides.max_element() > 0.0 {
        return None;
    }
    let normal = (b - a).cross(c - a).try_normalize()?;
    let cosine = normal.dot(direction);
    Some((a.dot(normal) / cosine, cosine))
}
