//! Keeps the screen coverage of thin components, such as wires and leaves. Each is far below a pixel,
//! so distance alone would let them all vanish.
//!
//! A component that edge collapses only shrank is dilated to its old area. One that they destroyed is
//! restored, and whole components are removed instead, each giving its area to a neighbour.

use super::{
    box_tree::{Aabb, BoxTree},
    components::{
        Component, Components, compute_area, compute_area_gradients, compute_projected_areas,
    },
    group::{Group, Reduction},
};
use glam::{Vec3, Vec3A};
use std::{cell::Cell, ops::ControlFlow};

/// A smaller relative change in area needs no dilation.
const AREA_TOLERANCE: f32 = 0.03;
/// Smoothing alone keeps a component's area within these ratios over one level. Outside them it has
/// lost parts or closed holes, and counts as thin.
const SOLID_AREA_RATIOS: std::ops::Range<f32> = 0.7..1.1;
/// Dilation cannot repair a component that keeps less than this share of its area.
const MIN_AREA_RATIO: f32 = 0.35;
/// The largest change in the projected area along one direction, relative to the mean of all.
const PROJECTED_AREA_TOLERANCE: f32 = 0.25;
/// A component with no more triangles is a card. Any collapse would cut its texture.
const MAX_CARD_TRIANGLE_COUNT: usize = 4;
/// Moving or losing a surface of area `a` counts as an error of this times the square root of `a`.
const ERROR_PER_ROOT_AREA: f32 = 0.45;
/// Area moves only between components whose mean normals are this close, so that it stays visible
/// from the same side.
const MAX_NORMAL_DISTANCE: f32 = 1.2;
/// The largest factor by which a component's area grows in one level.
const MAX_GROWTH: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unchanged,
    Collapsed,
    /// It has its old triangles again, because the collapses changed its coverage.
    Restored,
    Removed,
}

struct Outcome {
    state: State,
    /// What the collapses left of it.
    collapsed_triangles: Vec<[u32; 3]>,
}

struct Repair<'a> {
    group: &'a Group,
    components: &'a Components,
    outcomes: Vec<Outcome>,
    positions: Vec<Vec3>,
    dilator: Dilator<'a>,
    triangle_count: usize,
    error: f32,
}

/// Whether no component of the group can lose a triangle without being destroyed.
pub fn has_only_cards(components: &Components) -> bool {
    components.list.iter().all(is_card)
}

pub fn is_card(component: &Component) -> bool {
    component.triangles.len() <= MAX_CARD_TRIANGLE_COUNT
}

/// Repairs `reduction`, the result of edge collapses. Returns whether it needed that.
/// A removed component gives `transfer_ratio` times its area to its neighbour.
pub fn preserve_coverage(
    group: &Group,
    components: &Components,
    transfer_ratio: f32,
    reduction: &mut Reduction,
) -> bool {
    let mut repair = Repair {
        group,
        components,
        outcomes: Vec::new(),
        positions: reduction.positions.clone(),
        dilator: Dilator::new(group),
        triangle_count: 0,
        error: 0.0,
    };
    for (index, triangles) in
        components.split_triangles(&reduction.triangles).into_iter().enumerate()
    {
        let state = repair.repair_component(index, &triangles);
        repair.outcomes.push(Outcome { state, collapsed_triangles: triangles });
        repair.triangle_count += repair.get_triangles(index).len();
    }
    let has_state = |state| repair.outcomes.iter().any(|outcome| outcome.state == state);
    if repair.error == 0.0 && !has_state(State::Restored) && group.is_reduced(reduction) {
        return false;
    }
    if has_state(State::Collapsed) {
        repair.error = repair.error.max(reduction.estimated_error);
    }
    repair.remove_components(transfer_ratio);
    repair.accept_collapses(reduction);

    let indices = 0..components.list.len();
    reduction.triangles = indices.flat_map(|index| repair.get_triangles(index)).copied().collect();
    group.propagate_positions(&mut repair.positions);
    (reduction.positions, reduction.error) = (repair.positions, repair.error);
    let get_state = |vertex: usize| repair.outcomes[components.labels[vertex] as usize].state;
    if let Some(attributes) = &mut reduction.fitted_attributes {
        let restored = (0..attributes.len()).filter(|&v| get_state(v) == State::Restored);
        restored.for_each(|vertex| attributes[vertex] = group.attributes[vertex]);
    }
    group.measure_deviation(reduction, |vertex| get_state(vertex) == State::Collapsed);
    true
}

/// The error of a change in surface area from `old_area` to `new_area`.
pub fn compute_area_error(old_area: f32, new_area: f32) -> f32 {
    ERROR_PER_ROOT_AREA * (old_area - new_area).abs().sqrt()
}

impl Repair<'_> {
    fn get_triangles(&self, index: usize) -> &[[u32; 3]] {
        match self.outcomes[index].state {
            State::Unchanged | State::Restored => &self.components.list[index].triangles,
            State::Collapsed => &self.outcomes[index].collapsed_triangles,
            State::Removed => &[],
        }
    }

    /// Dilates or restores the component at `index`, of which the collapses left `triangles`.
    fn repair_component(&mut self, index: usize, triangles: &[[u32; 3]]) -> State {
        let (component, old_positions) =
            (&self.components.list[index], &self.group.patch.positions);
        let area_ratio = compute_area(&self.positions, triangles) / component.area;
        let is_changed = triangles != component.triangles;
        if component.area == 0.0 || (!component.is_thin && SOLID_AREA_RATIOS.contains(&area_ratio))
        {
            return if is_changed { State::Collapsed } else { State::Unchanged };
        }
        if is_changed && !is_card(component) && area_ratio > MIN_AREA_RATIO {
            let distance = match (area_ratio - 1.0).abs() > AREA_TOLERANCE {
                true => self.dilator.dilate(&mut self.positions, triangles, component.area),
                false => 0.0,
            };
            let old_areas = compute_projected_areas(old_positions, &component.triangles);
            let new_areas = compute_projected_areas(&self.positions, triangles);
            // The mean projected area is half the area.
            let tolerance = PROJECTED_AREA_TOLERANCE * component.area / 2.0;
            let area_change = compute_area(&self.positions, triangles) / component.area - 1.0;
            if area_change.abs() <= 2.0 * AREA_TOLERANCE
                && old_areas.iter().zip(new_areas).all(|(old, new)| (old - new).abs() <= tolerance)
            {
                self.error = self.error.max(distance);
                return State::Collapsed;
            }
        }
        copy_positions(self.group, &mut self.positions, old_positions, &component.triangles);
        if is_changed { State::Restored } else { State::Unchanged }
    }

    fn has_progressed(&self) -> bool {
        self.triangle_count * 5 <= self.group.triangles.len() * 4
    }

    /// Whether a step of `error` is worth the triangles that it saves.
    fn is_acceptable(&self, error: f32) -> bool {
        self.triangle_count > self.group.target_triangle_count
            && (!self.has_progressed() || error <= 2.0 * self.error)
    }

    /// Removes the smallest unlocked components, and dilates a similar neighbour for each.
    fn remove_components(&mut self, transfer_ratio: f32) {
        let is_candidate = |&index: &usize| {
            let component = &self.components.list[index];
            let is_minimal = component.is_thin || self.outcomes[index].state == State::Restored;
            is_minimal && !component.has_locked_vertex && !self.get_triangles(index).is_empty()
        };
        let indices = (0..self.outcomes.len()).filter(is_candidate);
        let mut candidates: Vec<Candidate> =
            indices.map(|index| self.create_candidate(index)).collect();
        let tree = BoxTree::new(
            candidates.iter().map(|c| Aabb { min: c.center, max: c.center }).collect(),
        );
        // Areas that differ only by rounding are ordered by a hash, so that removals spread evenly.
        let mut order: Vec<usize> = (0..candidates.len()).collect();
        order.sort_by_cached_key(|&i| {
            (candidates[i].area.to_bits() >> 20, (i as u32).wrapping_mul(0x9e37_79b9))
        });
        for donor_index in order {
            let donor = candidates[donor_index];
            if donor.target_area != donor.area || !self.is_acceptable(0.0) {
                continue;
            }
            let Some((separation, recipient)) = find_recipient(&candidates, &tree, donor_index)
            else {
                continue;
            };
            // Half of a closed component faces away.
            let front_area = donor.area * (1.0 + donor.mean_normal.length()) / 2.0;
            let error = separation.min(compute_area_error(0.0, 2.0 * front_area));
            if self.is_acceptable(error) {
                candidates[recipient].target_area += transfer_ratio * donor.area;
                candidates[donor_index].target_area = f32::INFINITY;
                self.triangle_count -= self.get_triangles(donor.index).len();
                (self.outcomes[donor.index].state, self.error) =
                    (State::Removed, self.error.max(error));
            }
        }
        for recipient in
            candidates.iter().filter(|c| c.target_area.is_finite() && c.target_area > c.area)
        {
            let triangles = self.get_triangles(recipient.index).to_vec();
            let distance =
                self.dilator.dilate(&mut self.positions, &triangles, recipient.target_area);
            self.error = self.error.max(distance);
            // Its collapses no longer apply to it.
            self.outcomes[recipient.index].collapsed_triangles = triangles;
        }
    }

    fn create_candidate(&self, index: usize) -> Candidate {
        let component = &self.components.list[index];
        let projected_areas =
            compute_projected_areas(&self.group.patch.positions, &component.triangles);
        Candidate {
            index,
            part: self.group.parts[component.triangles[0][0] as usize],
            center: (component.aabb.min + component.aabb.max) / 2.0,
            radius: component.aabb.get_size().length() / 2.0,
            mean_normal: component.mean_normal,
            projected_shares: projected_areas.map(|area| area / component.area),
            area: component.area,
            target_area: component.area,
        }
    }

    /// Where removals saved too little, takes destructive collapses after all, with the lost area as error.
    fn accept_collapses(&mut self, reduction: &Reduction) {
        let compute_error = |(index, outcome): (usize, &Outcome)| {
            let (component, triangles) =
                (&self.components.list[index], &outcome.collapsed_triangles);
            if outcome.state != State::Restored || triangles.len() == component.triangles.len() {
                return None;
            }
            let old_areas =
                compute_projected_areas(&self.group.patch.positions, &component.triangles);
            let new_areas = compute_projected_areas(&reduction.positions, triangles);
            let errors = old_areas
                .iter()
                .zip(new_areas)
                .map(|(&old, new)| compute_area_error(2.0 * old, 2.0 * new));
            Some((errors.fold(reduction.estimated_error, f32::max), index))
        };
        let mut errors: Vec<(f32, usize)> =
            self.outcomes.iter().enumerate().filter_map(compute_error).collect();
        errors.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (error, index) in errors {
            let triangles = &self.outcomes[index].collapsed_triangles;
            let saved_count = self.components.list[index].triangles.len() - triangles.len();
            if !self.has_progressed() && saved_count < self.triangle_count {
                copy_positions(self.group, &mut self.positions, &reduction.positions, triangles);
                self.outcomes[index].state =
                    if triangles.is_empty() { State::Removed } else { State::Collapsed };
                self.triangle_count -= saved_count;
                self.error = self.error.max(error);
            }
        }
    }
}

fn copy_positions(
    group: &Group,
    destination: &mut [Vec3],
    source: &[Vec3],
    triangles: &[[u32; 3]],
) {
    for &vertex in triangles.as_flattened() {
        for vertex in [vertex, group.primary_vertices[vertex as usize]] {
            destination[vertex as usize] = source[vertex as usize];
        }
    }
}

/// A component that may be removed, or take the area of one that is.
#[derive(Clone, Copy)]
struct Candidate {
    index: usize,
    part: u32,
    center: Vec3A,
    radius: f32,
    mean_normal: Vec3A,
    /// The projected areas, over `area`.
    projected_shares: [f32; 6],
    area: f32,
    /// With the areas that it has taken. Infinite once it is removed.
    target_area: f32,
}

impl Candidate {
    fn can_merge_into(&self, other: &Self) -> bool {
        other.target_area + self.area <= MAX_GROWTH * other.area
            && other.part == self.part
            && other.index != self.index
            && other.mean_normal.distance_squared(self.mean_normal)
                < MAX_NORMAL_DISTANCE * MAX_NORMAL_DISTANCE
    }

    /// An estimate of the Hausdorff distance between the two.
    fn compute_separation(&self, other: &Self) -> f32 {
        let shares = self.projected_shares.iter().zip(other.projected_shares);
        let rotation = shares.map(|(own, other)| (own - other).abs()).fold(0.0, f32::max);
        let rotation = rotation.max(self.mean_normal.distance(other.mean_normal) / 2.0);
        self.center.distance(other.center)
            + (self.radius - other.radius).abs()
            + 2.0 * rotation * self.radius
    }
}

/// The separation and the index of the nearest candidate that can take the area of the one at
/// `donor_index`. `tree` holds their centres.
fn find_recipient(
    candidates: &[Candidate],
    tree: &BoxTree,
    donor_index: usize,
) -> Option<(f32, usize)> {
    let (donor, min_separation, mut recipient) =
        (&candidates[donor_index], Cell::new(f32::INFINITY), None);
    let is_near = |aabb: &Aabb| {
        aabb.compute_distance_squared(donor.center) < min_separation.get() * min_separation.get()
    };
    tree.visit_leaves(donor_index, is_near, |index| {
        if donor.can_merge_into(&candidates[index]) {
            let separation = donor.compute_separation(&candidates[index]);
            if separation < min_separation.get() {
                min_separation.set(separation);
                recipient = Some((separation, index));
            }
        }
        ControlFlow::Continue(())
    });
    recipient
}

/// Moves vertices along the gradient of area: an open border moves outwards, a tube thickens, and a
/// flat interior stays.
struct Dilator<'a> {
    group: &'a Group,
    /// By primary vertex: the gradient, and the sum of the lengths of its terms.
    gradients: Vec<(Vec3A, f32)>,
}

impl<'a> Dilator<'a> {
    const ITERATION_COUNT: usize = 4;

    fn new(group: &'a Group) -> Self {
        Self { group, gradients: Vec::new() }
    }

    /// Brings the area of `triangles` to `target_area` by Newton's method. Returns the largest displacement.
    fn dilate(&mut self, positions: &mut [Vec3], triangles: &[[u32; 3]], target_area: f32) -> f32 {
        let Self { group, gradients } = self;
        gradients.resize(positions.len(), Default::default());
        let primary_triangles: Vec<[u32; 3]> =
            triangles.iter().map(|t| t.map(|v| group.primary_vertices[v as usize])).collect();
        let mut vertices: Vec<usize> =
            primary_triangles.as_flattened().iter().map(|&v| v as usize).collect();
        vertices.sort_unstable();
        vertices.dedup();
        vertices.retain(|&vertex| !group.is_locked[vertex]);
        let old_positions: Vec<Vec3> = vertices.iter().map(|&vertex| positions[vertex]).collect();
        for _ in 0..Self::ITERATION_COUNT {
            vertices
                .iter()
                .for_each(|&vertex| gradients[vertex] = (Vec3A::ZERO, f32::MIN_POSITIVE));
            for &corners in &primary_triangles {
                for (&vertex, term) in
                    corners.iter().zip(compute_area_gradients(positions, corners))
                {
                    let (sum, length_sum) = &mut gradients[vertex as usize];
                    (*sum, *length_sum) = (*sum + term, *length_sum + term.length());
                }
            }
            let get_direction = |vertex: usize| gradients[vertex].0 / gradients[vertex].1;
            let derivative: f32 =
                vertices.iter().map(|&v| get_direction(v).dot(gradients[v].0)).sum();
            let step = (target_area - compute_area(positions, &primary_triangles)) / derivative;
            // A nearly flat surface with a locked border has no way to grow.
            if step.is_nan() || step.abs() > target_area.sqrt() {
                break;
            }
            for &vertex in &vertices {
                let moved = positions[vertex] + Vec3::from(get_direction(vertex) * step);
                positions[vertex] =
                    if (moved / group.patch.scale).is_finite() { moved } else { positions[vertex] };
            }
        }
        for &vertex in triangles.as_flattened() {
            positions[vertex as usize] =
                positions[group.primary_vertices[vertex as usize] as usize];
        }
        vertices
            .iter()
            .zip(old_positions)
            .map(|(&v, old)| positions[v].distance(old))
            .fold(0.0, f32::max)
    }
}
