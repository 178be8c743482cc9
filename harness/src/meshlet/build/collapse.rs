//! Halves a group's triangles with meshopt's simplifiers, with its border locked.

use super::{
    attributes::{AttributeSet, WeightedAttributes},
    charts,
    group::{Group, Reduction},
};
use glam::Vec3;
use meshopt::{SimplifyOptions, SimplifyVertex};

const MAX_ATTEMPT_COUNT: usize = 5;
/// A measured error of this many times the estimate is worth another attempt.
const OUTLIER_RATIO: f32 = 4.0;
/// The same for fitted levels, which have few groups.
const FITTED_OUTLIER_RATIO: f32 = 1.1;
/// A collapse across a seam moves the border between two charts by about this many edge lengths.
const SEAM_ERROR_PER_EDGE: f32 = 0.5;

/// Collapses edges once. With `is_fitted`, the unlocked vertices that stay move to fit the surface.
pub fn collapse_edges(group: &Group, is_fitted: bool) -> Reduction {
    collapse_with_locks(group, &get_locks(group), is_fitted)
}

/// Collapses edges and measures the deviation. One bad collapse, such as of a spike's tip, would set
/// the error of this group and of all above it, so the farthest vertex is locked for another attempt.
pub fn collapse_edges_with_retries(group: &Group, is_fitted: bool) -> Reduction {
    let mut locks = get_locks(group);
    let outlier_ratio = if is_fitted { FITTED_OUTLIER_RATIO } else { OUTLIER_RATIO };
    let run_attempt = |locks: &[SimplifyVertex]| {
        let mut reduction = collapse_with_locks(group, locks, is_fitted);
        let farthest_vertex = group.measure_deviation(&mut reduction, |_| true);
        let is_outlier = reduction.error > reduction.estimated_error * outlier_ratio;
        let outlier = farthest_vertex.filter(|_| is_outlier && group.is_reduced(&reduction));
        (reduction, outlier)
    };
    let (mut best, mut outlier) = run_attempt(&locks);
    for _ in 1..MAX_ATTEMPT_COUNT {
        let Some(vertex) = outlier else { break };
        // Even a locked vertex goes when its triangles do, so the second time it keeps one.
        let mut triangles = group.triangles.iter().filter(|_| !locks[vertex].is_empty());
        let triangle = triangles.find(|triangle| triangle.contains(&(vertex as u32)));
        for &corner in triangle.unwrap_or(&[vertex as u32; 3]) {
            locks[corner as usize] = SimplifyVertex::Lock;
        }
        let reduction;
        (reduction, outlier) = run_attempt(&locks);
        if group.is_reduced(&reduction) && reduction.error < best.error {
            best = reduction;
        }
    }
    best
}

/// Merges nearby vertices whatever their connections, for a topology that blocks edge collapses.
pub fn merge_vertices(group: &Group) -> Reduction {
    let indices = meshopt::simplify_sloppy_with_locks(
        group.triangles.as_flattened(),
        &group.patch.get_adapter(),
        &get_locks(group),
        3 * group.target_triangle_count,
        1.0,
        None,
    );
    // Along a locked seam, merging leaves triangles with two corners at one position.
    let has_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|vertex| group.primary_vertices[vertex as usize]);
        a != b && b != c && c != a
    };
    let triangles = indices.as_chunks().0.iter().copied().filter(has_area).collect();
    let mut reduction = group.create_reduction(triangles, group.compute_mean_edge_length());
    group.measure_deviation(&mut reduction, |_| true);
    reduction
}

fn get_locks(group: &Group) -> Vec<SimplifyVertex> {
    let to_flag = |&is_locked| if is_locked { SimplifyVertex::Lock } else { SimplifyVertex::None };
    group.is_locked.iter().map(to_flag).collect()
}

/// Keeps the seams between charts, unless they block the reduction or crossing them has less error.
fn collapse_with_locks(group: &Group, locks: &[SimplifyVertex], is_fitted: bool) -> Reduction {
    let mut seam_vertices = charts::iter_seam_vertices(group).peekable();
    if seam_vertices.peek().is_none() {
        return run_simplifier(group, locks, group.attribute_set, is_fitted);
    }
    let mut protected_locks = locks.to_vec();
    seam_vertices.for_each(|vertex| protected_locks[vertex] |= SimplifyVertex::Protect);
    let within_charts = run_simplifier(group, &protected_locks, group.attribute_set, is_fitted);
    let seam_error = SEAM_ERROR_PER_EDGE * group.compute_mean_edge_length();
    let is_reduced = group.is_reduced(&within_charts);
    if is_reduced && within_charts.error <= seam_error {
        return within_charts;
    }
    // The difference between two charts' texture coordinates is no measure of error.
    let attribute_set = AttributeSet { has_uvs: [false; 2], ..group.attribute_set };
    let mut across_charts = run_simplifier(group, locks, attribute_set, false);
    across_charts.error = across_charts.error.max(seam_error);
    across_charts.estimated_error = across_charts.error;
    let is_better = group.is_reduced(&across_charts)
        && (!is_reduced || across_charts.error * 1.25 < within_charts.error);
    if is_better { across_charts } else { within_charts }
}

fn run_simplifier(
    group: &Group,
    locks: &[SimplifyVertex],
    attribute_set: AttributeSet,
    is_fitted: bool,
) -> Reduction {
    let options = SimplifyOptions::ErrorAbsolute
        | SimplifyOptions::ErrorClamped
        | SimplifyOptions::Permissive;
    let mut attributes =
        WeightedAttributes::new(&group.attributes, attribute_set, &group.triangles);
    let WeightedAttributes { values, weights, .. } = &mut attributes;
    let (stride, target_index_count) = (size_of_val(&weights[..]), 3 * group.target_triangle_count);
    let (mut error, mut fitted_positions) = (0.0, Vec::<Vec3>::new());
    let indices = if is_fitted {
        let mut indices = group.triangles.as_flattened().to_vec();
        fitted_positions.clone_from(&group.patch.positions);
        let index_count = meshopt::simplify_with_update(
            &mut indices,
            bytemuck::cast_slice_mut(&mut fitted_positions),
            values,
            weights,
            stride,
            Some(locks),
            target_index_count,
            f32::MAX,
            options,
            Some(&mut error),
        );
        indices.truncate(index_count);
        indices
    } else {
        meshopt::simplify_with_attributes_and_locks(
            group.triangles.as_flattened(),
            &group.patch.get_adapter(),
            values,
            weights,
            stride,
            locks,
            target_index_count,
            f32::MAX,
            options,
            Some(&mut error),
        )
    };
    // On a plane the estimate is zero, and rounding alone would look like an outlier.
    let mut reduction =
        group.create_reduction(indices.as_chunks().0.to_vec(), error.max(f32::EPSILON));
    if is_fitted
        && fitted_positions.iter().all(|position| (position / group.patch.scale).is_finite())
    {
        for vertex in indices.iter().map(|&v| v as usize).filter(|&v| !group.is_locked[v]) {
            reduction.positions[group.primary_vertices[vertex] as usize] = fitted_positions[vertex];
        }
        group.propagate_positions(&mut reduction.positions);
        let originals = group.attributes.iter().enumerate();
        reduction.fitted_attributes = Some(
            originals.map(|(index, &original)| attributes.read_vertex(index, original)).collect(),
        );
    }
    reduction
}
