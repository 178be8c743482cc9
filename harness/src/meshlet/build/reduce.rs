//! Chooses how a group loses half its triangles: the method with the least error that makes progress.

use super::{
    collapse,
    components::{Component, Components, compute_area},
    coverage,
    group::{Group, Reduction},
};

/// Separating triangles is tried if the error is this many times that of removing a mean triangle.
const SEPARATION_ERROR_RATIO: f32 = 3.0;
/// The same for tubes. Their separate sides each face one way, so coverage varies more with the view.
const TUBE_SEPARATION_ERROR_RATIO: f32 = 8.0;
/// A component is sparse if its area is under this share of the square of its box's diagonal.
/// Its triangles then seldom overlap on the screen, wherever they move.
const MAX_SPARSE_AREA: f32 = 0.2;
/// The dilated sides of a tube overlap each other on the screen, which this much more area makes up for.
const TUBE_TRANSFER_RATIO: f32 = 1.4;

/// Returns the group that the reduction indexes, and its components. If no method makes progress,
/// the reduction has the group's own triangles.
pub fn reduce_group(group: Group, is_fitted: bool) -> (Group, Components, Reduction) {
    let components = Components::new(&group);
    let mut reduction = collapse_group(&group, &components, is_fitted);
    if !group.is_reduced(&reduction) {
        reduction = collapse::merge_vertices(&group);
        if components.list.iter().any(|component| component.is_thin) {
            let new_area = compute_area(&reduction.positions, &reduction.triangles);
            reduction.error =
                reduction.error.max(coverage::compute_area_error(components.area, new_area));
        }
    }
    let error = if group.is_reduced(&reduction) { reduction.error } else { f32::INFINITY };
    if let Some(result) = reduce_separate_triangles(&group, &components, error) {
        return result;
    } else if !group.is_reduced(&reduction) {
        reduction = group.create_reduction(group.triangles.clone(), 0.0);
    }
    (group, components, reduction)
}

/// Edge collapses, with the coverage of thin components repaired.
fn collapse_group(group: &Group, components: &Components, is_fitted: bool) -> Reduction {
    let is_mostly_thin =
        components.list.len() > 1 && components.is_majority(|component| component.is_thin);
    let mut reduction = if coverage::has_only_cards(components) {
        group.create_reduction(Vec::new(), 0.0)
    } else if is_mostly_thin {
        // Retries would only lock vertices of components that are restored anyway.
        collapse::collapse_edges(group, false)
    } else {
        collapse::collapse_edges_with_retries(group, is_fitted)
    };
    if !coverage::preserve_coverage(group, components, 1.0, &mut reduction) && is_mostly_thin {
        group.measure_deviation(&mut reduction, |_| true);
    }
    reduction
}

/// A net or a branching twig is one component, which can neither collapse nor be removed. So each of
/// its triangles becomes a component. `None` unless that at least halves `error`.
fn reduce_separate_triangles(
    group: &Group,
    components: &Components,
    error: f32,
) -> Option<(Group, Components, Reduction)> {
    let is_separable = |component: &Component| {
        component.is_thin
            && !coverage::is_card(component)
            && component.area < MAX_SPARSE_AREA * component.aabb.get_size().length_squared()
    };
    let removal_error =
        coverage::compute_area_error(0.0, 2.0 * components.area / group.triangles.len() as f32);
    let is_tubular = components.is_majority(|component| component.mean_normal.length() < 0.5);
    let error_ratio = if is_tubular { TUBE_SEPARATION_ERROR_RATIO } else { SEPARATION_ERROR_RATIO };
    if error < error_ratio * removal_error || !components.is_majority(is_separable) {
        return None;
    }
    let transfer_ratio = if is_tubular { TUBE_TRANSFER_RATIO } else { 1.0 };
    let group = group.separate_triangles(|vertex| {
        is_separable(&components.list[components.labels[vertex] as usize])
    });
    let components = Components::new(&group);
    let mut reduction = group.create_reduction(group.triangles.clone(), 0.0);
    coverage::preserve_coverage(&group, &components, transfer_ratio, &mut reduction);
    // The copies of a vertex become new vertices, even where they have not moved.
    reduction.fitted_attributes = Some(group.attributes.clone());
    (group.is_reduced(&reduction) && 2.0 * reduction.error < error)
        .then_some((group, components, reduction))
}
