//! Keeps a simplified layer on its own side of its neighbour. The two change level independently, so
//! each stays behind its own previous surface once its error could close half the gap.

use super::{
    components::Components,
    group::{Group, Reduction},
    layers::{NO_LAYER, merge_clearances},
    surface::{ClosestPoint, Surface, compute_area_normal},
};
use glam::{Vec3, Vec3A};

/// A layer whose accumulated error is under this share of its clearance needs no offset.
pub const SAFE_CLEARANCE_SHARE: f32 = 0.25;
/// Covers the extremes that lie between the sampled points.
const OFFSET_MARGIN: f32 = 1.25;
/// Bounds the offset of a triangle whose locked corners carry most of a point's weight.
const MIN_UNLOCKED_WEIGHT: f32 = 0.25;

/// Moves the vertices of `reduction` away from the neighbouring layer, and raises its error to match.
/// `clearances` has a value for each vertex of `group`, in its scale, as has `inherited_error`.
/// Returns the clearances of the primary vertices, with those of the removed vertices passed on.
pub fn offset_layers(
    group: &Group,
    components: &Components,
    clearances: &[f32],
    inherited_error: f32,
    reduction: &mut Reduction,
) -> Vec<f32> {
    let accumulated_error = libm::hypotf(inherited_error, reduction.error);
    let get_primary = |vertex: u32| group.primary_vertices[vertex as usize] as usize;
    let mut normals = vec![Vec3A::ZERO; clearances.len()];
    for &corners in &reduction.triangles {
        let normal = compute_area_normal(&reduction.positions, corners);
        corners.iter().for_each(|&vertex| normals[get_primary(vertex)] += normal);
    }
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());

    let mut surface = Surface::new(&reduction.positions, &reduction.triangles);
    let (mut new_clearances, mut offsets) = (clearances.to_vec(), vec![0.0_f32; clearances.len()]);
    let positions = &group.patch.positions;
    // The two surfaces are farthest apart at the removed vertices, and where long old edges cross new ones.
    let removed_vertices =
        (0..clearances.len()).filter(|&vertex| normals[get_primary(vertex as u32)] == Vec3A::ZERO);
    let find_longest_edge = |&[a, b, c]: &[u32; 3]| {
        let edges = [[a, b], [b, c], [c, a]].map(|edge| edge.map(|vertex| vertex as usize));
        edges
            .into_iter()
            .max_by_key(|&[start, end]| positions[start].distance_squared(positions[end]).to_bits())
    };
    let needs_offset =
        |vertex: usize| accumulated_error > SAFE_CLEARANCE_SHARE * clearances[vertex].abs();
    let edges = group
        .triangles
        .iter()
        .filter(|corners| needs_offset(corners[0] as usize))
        .filter_map(find_longest_edge);
    let passes_clearance_on = clearances.contains(&NO_LAYER);
    let vertices = removed_vertices.filter(|&vertex| passes_clearance_on || needs_offset(vertex));
    for [start, end] in vertices.map(|vertex| [vertex; 2]).chain(edges) {
        let (clearance, label) = (clearances[start], components.labels[start]);
        let component = &components.list[label as usize];
        // The hull of a wire is much thicker than the wire.
        if clearance == NO_LAYER || (component.is_thin && component.mean_normal.length() < 0.5) {
            continue;
        }
        let point = positions[start].midpoint(positions[end]);
        let is_same_layer = |triangle: usize| {
            let corners = reduction.triangles[triangle].map(|vertex| vertex as usize);
            components.labels[corners[0]] == label
                && corners.iter().any(|&corner| group.parts[corner] == group.parts[start])
        };
        let is_sufficient = |closest: &ClosestPoint| {
            closest.distance_squared <= reduction.error * reduction.error * 1e-4
                || closest.weights.min_element() > 0.0
        };
        let Some(closest) =
            surface.find_closest_point(point, 1.5 * reduction.error, is_same_layer, is_sufficient)
        else {
            continue;
        };
        let corners = reduction.triangles[closest.triangle];
        let normal = compute_area_normal(&reduction.positions, corners).normalize_or_zero();
        let height = Vec3A::from(reduction.positions[corners[0] as usize] - point).dot(normal);
        let excess = if needs_offset(start) { height * clearance.signum() } else { 0.0 };
        let is_unlocked = corners.map(|vertex| f32::from(!group.is_locked[vertex as usize]));
        let weight = closest.weights.dot(is_unlocked.into()).max(MIN_UNLOCKED_WEIGHT);
        for vertex in corners.map(get_primary) {
            if clearances[vertex] == NO_LAYER {
                new_clearances[vertex] = merge_clearances(new_clearances[vertex], clearance);
            }
            if !group.is_locked[vertex] && new_clearances[vertex].signum() == clearance.signum() {
                let offset =
                    OFFSET_MARGIN * excess / (weight * normals[vertex].dot(normal).max(0.5));
                offsets[vertex] = offsets[vertex].max(offset);
            }
        }
    }
    for (vertex, &offset) in offsets.iter().enumerate().filter(|(_, offset)| **offset > 0.0) {
        let direction = Vec3::from(normals[vertex]) * -new_clearances[vertex].signum();
        reduction.positions[vertex] += direction * offset;
        reduction.error = reduction.error.max(offset);
    }
    group.propagate_positions(&mut reduction.positions);
    new_clearances
}
