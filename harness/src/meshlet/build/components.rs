//! The connected components of a group, and the measures of shape that decide their screen coverage.

use super::{
    box_tree::Aabb,
    group::Group,
    surface::{compute_area_normal, compute_perimeter},
    union_find::UnionFind,
};
use glam::{Vec3, Vec3A};

/// A component is thin if its width is under this many mean edge lengths. The width is the area over
/// its derivative under an outward offset: a tube's radius, or half the breadth of a strip.
const MAX_THIN_WIDTH: f32 = 0.45;
/// The axes of an icosahedron.
const VIEW_DIRECTIONS: [Vec3A; 6] = {
    let (a, b) = (0.525_731_1, 0.850_650_8);
    [
        Vec3A::new(0.0, a, b),
        Vec3A::new(0.0, -a, b),
        Vec3A::new(a, b, 0.0),
        Vec3A::new(-a, b, 0.0),
        Vec3A::new(b, 0.0, a),
        Vec3A::new(b, 0.0, -a),
    ]
};

pub struct Component {
    pub triangles: Vec<[u32; 3]>,
    pub area: f32,
    /// The sum of the triangles' unit normals, weighted by their shares of `area`.
    pub mean_normal: Vec3A,
    pub aabb: Aabb,
    pub has_locked_vertex: bool,
    /// Whether a further collapse is likely to change its coverage.
    pub is_thin: bool,
}

pub struct Components {
    /// The index of each vertex's component.
    pub labels: Vec<u32>,
    pub list: Vec<Component>,
    pub area: f32,
}

impl Components {
    pub fn new(group: &Group) -> Self {
        let (sets, positions) = (UnionFind::new(group.parts.len()), &group.patch.positions);
        group
            .primary_vertices
            .iter()
            .zip(0..)
            .for_each(|(&primary, v)| sets.merge_sets(v, primary));
        for &[a, b, c] in &group.triangles {
            sets.merge_sets(a, b);
            sets.merge_sets(a, c);
        }
        let (labels, count) = sets.label_sets();
        let mut gradients = vec![Vec3A::ZERO; labels.len()];
        let measure_component = |triangles: Vec<[u32; 3]>| {
            let (mut area, mut normal_sum, mut perimeter_sum) = (0.0, Vec3A::ZERO, 0.0);
            for &corners in &triangles {
                let normal = compute_area_normal(positions, corners) / 2.0;
                (area, normal_sum) = (area + normal.length(), normal_sum + normal);
                perimeter_sum += compute_perimeter(positions, corners);
                for (&vertex, gradient) in
                    corners.iter().zip(compute_area_gradients(positions, corners))
                {
                    gradients[group.primary_vertices[vertex as usize] as usize] += gradient;
                }
            }
            let mean_normal = normal_sum / area.max(f32::MIN_POSITIVE);
            let mean_edge_length = perimeter_sum / (3 * triangles.len()) as f32;
            let component = Component {
                triangles,
                area,
                mean_normal,
                aabb: Aabb::EMPTY,
                has_locked_vertex: false,
                is_thin: false,
            };
            (component, mean_edge_length)
        };
        let (mut list, mean_edge_lengths): (Vec<Component>, Vec<f32>) =
            split_triangles(&labels, count, &group.triangles)
                .into_iter()
                .map(measure_component)
                .unzip();
        let mut area_derivatives = vec![0.0; count];
        for (vertex, label) in labels.iter().map(|&label| label as usize).enumerate() {
            list[label].aabb = list[label].aabb.add_point(positions[vertex]);
            match group.is_locked[vertex] {
                true => list[label].has_locked_vertex = true,
                false => area_derivatives[label] += gradients[vertex].length(),
            }
        }
        for (index, component) in list.iter_mut().enumerate() {
            component.is_thin = component.area
                < MAX_THIN_WIDTH * mean_edge_lengths[index] * area_derivatives[index];
        }
        Self { area: list.iter().map(|component| component.area).sum(), labels, list }
    }

    /// Whether the components for which `predicate` holds have most of the triangles.
    pub fn is_majority(&self, predicate: impl Fn(&Component) -> bool) -> bool {
        let get_vote =
            |c: &Component| c.triangles.len() as isize * if predicate(c) { 1 } else { -1 };
        self.list.iter().map(get_vote).sum::<isize>() > 0
    }

    /// Sorts the result of edge collapses by component.
    pub fn split_triangles(&self, triangles: &[[u32; 3]]) -> Vec<Vec<[u32; 3]>> {
        split_triangles(&self.labels, self.list.len(), triangles)
    }
}

fn split_triangles(labels: &[u32], count: usize, triangles: &[[u32; 3]]) -> Vec<Vec<[u32; 3]>> {
    let mut lists = vec![Vec::new(); count];
    let get_label = |corners: &[u32; 3]| labels[corners[0] as usize] as usize;
    for run in triangles.chunk_by(|a, b| get_label(a) == get_label(b)) {
        lists[get_label(&run[0])].extend_from_slice(run);
    }
    lists
}

pub fn compute_area(positions: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    triangles.iter().map(|&t| compute_area_normal(positions, t).length() / 2.0).sum()
}

/// The projected area of `triangles` along six directions, without occlusion.
pub fn compute_projected_areas(positions: &[Vec3], triangles: &[[u32; 3]]) -> [f32; 6] {
    let mut areas = [0.0; 6];
    for &corners in triangles {
        let normal = compute_area_normal(positions, corners) / 2.0;
        for (area, direction) in areas.iter_mut().zip(VIEW_DIRECTIONS) {
            *area += normal.dot(direction).abs();
        }
    }
    areas
}

/// The derivative of a triangle's area by the position of each corner.
#[inline]
pub fn compute_area_gradients(positions: &[Vec3], corners: [u32; 3]) -> [Vec3A; 3] {
    let [a, b, c] = corners.map(|vertex| Vec3A::from(positions[vertex as usize]));
    let normal = (b - a).cross(c - a).normalize_or_zero() / 2.0;
    [c - b, a - c, b - a].map(|opposite_edge| normal.cross(opposite_edge))
}
