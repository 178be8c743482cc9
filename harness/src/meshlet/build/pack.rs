//! Lays each part of a graph out as the GPU reads it.

use super::{
    BRANCH_WIDTH, Baked, Level, Meshlet, MeshletBounds, NO_GROUP, Node, Options, TASK_SIZE, bounds,
    cluster::Cluster,
    graph::{Graph, PartGraph},
    layout::VertexOrder,
    simplify::Context,
    topology,
};
use glam::Vec3;
use rayon::prelude::*;
use std::sync::atomic::AtomicU32;

/// Meshlets that one task encodes.
const BATCH_SIZE: usize = 256;

/// A bake for each part. Parts that share a group each get a copy of it, with their own meshlets. The
/// copies have the same error and LOD sphere, so instances with one transform choose the same cut.
pub fn pack_graph(context: Context, Graph { groups, parts }: Graph) -> Vec<Baked> {
    let Context { source, quantization, options, borders, .. } = context;
    drop(borders);
    let vertices = (0..source.positions.len()).into_par_iter().with_min_len(TASK_SIZE);
    let scratch: Vec<AtomicU32> = vertices.map(|_| AtomicU32::new(0)).collect();
    let pack_part =
        |(index, PartGraph { mut clusters, border_vertices, stuck_groups }): (usize, PartGraph)| {
            if clusters.is_empty() {
                return Baked::default();
            }
            let (part, grid) = (&source.parts[index], quantization.grids[index]);
            let order = VertexOrder::new(
                &source,
                part,
                grid,
                options.layout,
                &mut clusters,
                &groups,
                &scratch,
            );
            let (own_groups, meshlet_bounds) = select_groups(&groups, &clusters);
            let (meshlets, topology) = encode_meshlets(&groups, clusters, &options);
            let (branches, levels) = build_levels(&own_groups, &meshlet_bounds);

            let center = bounds::find_center(
                meshlet_bounds[..levels[0].end_meshlet as usize].iter().map(|b| b.sphere),
            );
            let get_distance =
                |position: &Vec3| position.as_dvec3().distance_squared(center.as_dvec3()).to_bits();
            let positions = order.iter_source_vertices().map(|vertex| source.get_position(vertex));
            let lod_spheres = own_groups.iter().chain(&branches).map(|node| node.lod_sphere);
            let set = part.get_attribute_set();
            Baked {
                sphere: bounds::enclose_points_at(
                    center,
                    positions.max_by_key(get_distance).into_iter(),
                ),
                lod_radius: bounds::compute_enclosing_radius(center, lod_spheres),
                vertices: order.encode_slots().into(),
                is_compact: order.is_compact(),
                uvs: [0, 1].map(|i| {
                    order.gather_attribute(set.has_uvs[i], |vertex| vertex.uvs[i].to_array()).into()
                }),
                colors: order.gather_attribute(set.has_colors, |vertex| vertex.color).into(),
                tangents: order
                    .gather_attribute(!part.mesh.tangents.is_empty(), |vertex| vertex.tangent)
                    .into(),
                has_normals: set.has_normals,
                topology: topology.into(),
                meshlets: meshlets.into(),
                bounds: meshlet_bounds.into(),
                groups: own_groups.into(),
                branches: branches.into(),
                levels: levels.into(),
                border_vertices,
                stuck_groups,
            }
        };
    parts.into_par_iter().enumerate().map(pack_part).collect()
}

/// The groups that have any of `clusters`, and the meshlets' bounds with indices into those groups.
fn select_groups(all_groups: &[Node], clusters: &[Cluster]) -> (Vec<Node>, Vec<MeshletBounds>) {
    let (mut groups, mut old_indices, mut first_child) = (Vec::new(), Vec::new(), 0);
    for members in clusters.chunk_by(|a, b| a.bounds.group == b.bounds.group) {
        let (old_index, child_count) = (members[0].bounds.group, members.len() as u32);
        groups.push(Node { first_child, child_count, ..all_groups[old_index as usize] });
        old_indices.push(old_index);
        first_child += child_count;
    }
    // A meshlet's source had triangles of the same part, so only `NO_GROUP` is not found.
    let find_group = |old_index: u32| {
        old_indices.binary_search(&old_index).map_or(NO_GROUP, |index| index as u32)
    };
    let get_bounds = |&Cluster { bounds, .. }: &Cluster| MeshletBounds {
        group: find_group(bounds.group),
        source: find_group(bounds.source),
        ..bounds
    };
    (groups, clusters.par_iter().with_min_len(BATCH_SIZE).map(get_bounds).collect())
}

fn encode_meshlets(
    groups: &[Node],
    clusters: Vec<Cluster>,
    options: &Options,
) -> (Vec<Meshlet>, Vec<u32>) {
    let encode_batch = |batch: Vec<Cluster>| {
        let mut words = Vec::new();
        let encode_cluster = |Cluster { vertices, triangles, bounds, .. }| {
            topology::encode_meshlet(
                &vertices,
                &triangles,
                groups[bounds.group as usize].level,
                options,
                &mut words,
            )
        };
        (batch.into_iter().map(encode_cluster).collect(), words)
    };
    let batches: Vec<(Vec<Meshlet>, Vec<u32>)> =
        clusters.into_par_iter().chunks(BATCH_SIZE).map(encode_batch).collect();
    let (mut meshlets, mut word_count) = (Vec::new(), 0);
    for (batch, words) in &batches {
        meshlets.extend(
            batch
                .iter()
                .map(|meshlet| Meshlet { topology: word_count + meshlet.topology, ..*meshlet }),
        );
        word_count += words.len() as u32;
    }
    let mut topology = vec![0; word_count as usize + 1];
    let mut rest = &mut topology[..];
    let destinations: Vec<&mut [u32]> =
        batches.iter().filter_map(|(_, words)| rest.split_off_mut(..words.len())).collect();
    destinations
        .into_par_iter()
        .zip(batches)
        .for_each(|(destination, (_, words))| destination.copy_from_slice(&words));
    (meshlets, topology)
}

fn build_levels(all_groups: &[Node], meshlet_bounds: &[MeshletBounds]) -> (Vec<Node>, Vec<Level>) {
    let (mut branches, mut levels, mut first_child) = (Vec::new(), Vec::new(), 0);
    let find_max_error = |nodes: &[Node]| nodes.iter().map(|node| node.error).fold(0.0, f32::max);
    for groups in all_groups.chunk_by(|a, b| a.level == b.level) {
        let first_branch = branches.len() as u32;
        for children in groups.chunks(BRANCH_WIDTH as usize) {
            branches.push(Node {
                sphere: bounds::enclose_spheres(children.iter().map(|child| child.sphere)),
                lod_sphere: bounds::enclose_spheres(children.iter().map(|child| child.lod_sphere)),
                error: find_max_error(children),
                first_child,
                child_count: children.len() as u32,
                level: children[0].level,
            });
            first_child += children.len() as u32;
        }
        let first_meshlet = groups[0].first_child;
        let end_meshlet = first_meshlet + groups.iter().map(|group| group.child_count).sum::<u32>();
        let meshlets = &meshlet_bounds[first_meshlet as usize..end_meshlet as usize];
        let source_errors = meshlets
            .iter()
            .map(|m| all_groups.get(m.source as usize).map_or(0.0, |group| group.error));
        levels.push(Level {
            first_meshlet,
            end_meshlet,
            first_branch,
            end_branch: branches.len() as u32,
            least_source_error: source_errors.fold(f32::MAX, f32::min),
            largest_group_error: find_max_error(groups),
        });
    }
    (branches, levels)
}
