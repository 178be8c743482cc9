//! A chart is a connected region of one part with continuous texture coordinates, on one side of any
//! fold. A triangle must take all its attributes from one chart.

use super::{
    group::{Group, Reduction},
    union_find::UnionFind,
};
use glam::Vec3;
use std::collections::BTreeMap;

/// Normals with a lower cosine are on the two sides of a fold.
const FOLD_COSINE: f32 = -0.8;

/// A vertex that a triangle needs at a position outside its chart.
pub struct ChartVertex {
    /// The group's vertex that gives the position.
    pub position_vertex: u32,
    /// The group's vertex that gives the attributes and the part.
    pub attribute_vertex: u32,
}

/// The vertices that are in another chart than the primary vertex at their position.
pub fn iter_seam_vertices(group: &Group) -> impl Iterator<Item = usize> {
    let primary_vertices = group.primary_vertices.iter().map(|&primary| primary as usize);
    let is_seam = |&(vertex, primary): &(usize, usize)| {
        vertex != primary && !is_continuous(group, vertex, primary)
    };
    primary_vertices.enumerate().filter(is_seam).map(|(vertex, _)| vertex)
}

fn is_continuous(group: &Group, first: usize, second: usize) -> bool {
    let (a, b) = (&group.attributes[first], &group.attributes[second]);
    group.parts[first] == group.parts[second]
        && a.uvs == b.uvs
        && a.tangent[3] == b.tangent[3]
        && a.normal.dot(b.normal) > FOLD_COSINE
}

/// Gives each triangle whose corners are in different charts the chart of most of its corners. The
/// vertices that this needs are returned, and their indices follow those of the group's vertices.
pub fn repair_triangles(group: &Group, reduction: &mut Reduction) -> Vec<ChartVertex> {
    let has_one_part = group.parts.iter().all(|&part| part == group.parts[0]);
    if has_one_part && iter_seam_vertices(group).next().is_none() {
        return Vec::new();
    }
    let (charts, chart_count) = label_charts(group);
    let mut chart_members = vec![Vec::new(); chart_count];
    charts.iter().zip(0_u32..).for_each(|(&chart, v)| chart_members[chart as usize].push(v));

    let get_position = |vertex: u32| group.patch.positions[vertex as usize];
    let find_nearest = |vertices: &[u32], point: Vec3| {
        let distances = vertices.iter().map(|&v| (get_position(v).distance_squared(point), v));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(vertices[0], |(_, vertex)| vertex)
    };
    let (mut added, mut replacements) = (Vec::new(), BTreeMap::new());
    for corners in &mut reduction.triangles {
        let chart = match corners.map(|vertex| charts[vertex as usize]) {
            [a, b, c] if a == b || a == c => a,
            [_, b, c] if b == c => b,
            _ => {
                let centroid = corners.map(get_position).iter().sum::<Vec3>() / 3.0;
                charts[find_nearest(corners, centroid) as usize]
            }
        };
        for corner in corners.iter_mut().filter(|corner| charts[**corner as usize] != chart) {
            let position_vertex = group.primary_vertices[*corner as usize];
            *corner = *replacements.entry((position_vertex, chart)).or_insert_with(|| {
                let members = &chart_members[chart as usize];
                let attribute_vertex = find_nearest(members, get_position(position_vertex));
                if group.primary_vertices[attribute_vertex as usize] == position_vertex {
                    return attribute_vertex;
                }
                added.push(ChartVertex { position_vertex, attribute_vertex });
                (charts.len() + added.len() - 1) as u32
            });
        }
    }
    added
}

/// The chart of each vertex, and the chart count.
fn label_charts(group: &Group) -> (Vec<u32>, usize) {
    let charts = UnionFind::new(group.parts.len());
    for &[a, b, c] in &group.triangles {
        charts.merge_sets(a, b);
        charts.merge_sets(a, c);
    }
    for (vertex, &primary) in group.primary_vertices.iter().enumerate() {
        if is_continuous(group, vertex, primary as usize) {
            charts.merge_sets(vertex as u32, primary);
        }
    }
    charts.label_sets()
}
