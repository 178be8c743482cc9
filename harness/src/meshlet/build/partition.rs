//! Gathers neighbours: triangles into chunks, meshlets into groups, and groups into branches.

use super::{
    BRANCH_WIDTH, Options, TASK_SIZE,
    box_tree::Aabb,
    cluster::Cluster,
    patch::{Patch, VertexRemap},
    source::Source,
};
use glam::{Quat, Vec3};
use rayon::prelude::*;

/// The most meshlets that one task gathers into groups.
const BLOCK_SIZE: usize = 1024;
/// The triangles that a group aims for. More leave less border locked, but switch level together.
const GROUP_TRIANGLE_COUNT: usize = 2304;
/// The number of items for each one that decides the planes of [`split_spatially`].
const SAMPLE_STRIDE: usize = 61;

#[derive(Clone, Copy)]
struct Point {
    position: Vec3,
    index: u32,
}

/// A k-d tree whose leaves are runs of points.
enum KdTree {
    Leaf(usize),
    Split { axis: usize, coordinate: f32, children: Box<[KdTree; 2]> },
}

/// Orders `points` so that each run of `run_length` lies close together and is sorted by index.
/// The leaves of the returned tree count the runs from `first_run`.
fn sort_points(points: &mut [Point], run_length: usize, first_run: usize) -> KdTree {
    if points.len() <= run_length {
        points.sort_unstable_by_key(|point| point.index);
        return KdTree::Leaf(first_run);
    }
    let axis =
        Aabb::from_points(points.iter().map(|point| point.position)).get_size().max_position();
    let left_run_count = points.len().div_ceil(run_length) / 2;
    let (_, median, _) = points.select_nth_unstable_by(left_run_count * run_length, |a, b| {
        a.position[axis].total_cmp(&b.position[axis]).then(a.index.cmp(&b.index))
    });
    let coordinate = median.position[axis];
    let (left, right) = points.split_at_mut(left_run_count * run_length);
    let is_small = left.len() < TASK_SIZE;
    let mut sort_left = || sort_points(left, run_length, first_run);
    let mut sort_right = || sort_points(right, run_length, first_run + left_run_count);
    let children =
        if is_small { (sort_left(), sort_right()) } else { rayon::join(sort_left, sort_right) };
    KdTree::Split { axis, coordinate, children: Box::new(children.into()) }
}

/// The length of the fewest equal runs of at most `max_length` that hold `count` items.
fn compute_run_length(count: usize, max_length: usize) -> usize {
    count.div_ceil(count.div_ceil(max_length).max(1)).max(1)
}

/// Splits the indices below `count` into ascending lists of about `chunk_size` nearby items. The planes
/// come from a sample, so that no pass over all items is serial.
pub fn split_spatially(
    count: usize,
    chunk_size: usize,
    get_position: impl Fn(u32) -> Vec3 + Sync,
) -> Vec<Vec<u32>> {
    if count <= chunk_size {
        return vec![(0..count as u32).collect()];
    }
    let sample_indices = (0..count as u32).into_par_iter().step_by(SAMPLE_STRIDE);
    let mut samples: Vec<Point> =
        sample_indices.map(|index| Point { position: get_position(index), index }).collect();
    let run_length = compute_run_length(samples.len(), chunk_size / SAMPLE_STRIDE);
    let (tree, chunk_count) =
        (sort_points(&mut samples, run_length, 0), samples.len().div_ceil(run_length));
    const RANGE_COUNT: usize = 64;
    let classify_range = |range: usize| {
        let mut chunks = vec![Vec::new(); chunk_count];
        for index in
            (range * count / RANGE_COUNT) as u32..((range + 1) * count / RANGE_COUNT) as u32
        {
            let (position, mut node) = (get_position(index).to_array(), &tree);
            loop {
                node = match node {
                    KdTree::Split { axis, coordinate, children }
                        if position[*axis] < *coordinate =>
                    {
                        &children[0]
                    }
                    KdTree::Split { children, .. } => &children[1],
                    KdTree::Leaf(chunk) => break chunks[*chunk].push(index),
                };
            }
        }
        chunks
    };
    let ranges: Vec<Vec<Vec<u32>>> = (0..RANGE_COUNT).into_par_iter().map(classify_range).collect();
    let join_chunk =
        |chunk: usize| ranges.iter().map(|range| &range[chunk][..]).collect::<Vec<_>>().concat();
    (0..chunk_count).into_par_iter().map(join_chunk).collect()
}

/// Gathers a level's meshlets into groups of at most 32. Each run of [`BRANCH_WIDTH`] groups is close.
pub fn group_clusters(
    source: &Source,
    clusters: Vec<Cluster>,
    level: u32,
    options: &Options,
) -> Vec<Vec<Cluster>> {
    // meshopt goes up to a third over its target.
    let target_size =
        (GROUP_TRIANGLE_COUNT / options.max_triangles.min(2 * options.max_vertices)).clamp(8, 24);
    if clusters.len() <= target_size + target_size / 3 {
        return vec![clusters];
    }
    let get_center = |index: u32| Vec3::from_slice(&clusters[index as usize].bounds.sphere);
    // No group crosses a block's border. Rotating the axes moves those borders at every level, or
    // the same vertices would stay locked to the end.
    let rotation = Quat::from_xyzw(0.3, 0.5, 0.2, 0.7).normalize();
    let rotation = (0..level).fold(Quat::IDENTITY, |product, _| product * rotation);
    let indices = (0..clusters.len() as u32).into_par_iter().with_min_len(TASK_SIZE);
    let mut points: Vec<Point> = indices
        .map(|index| Point { position: rotation * (get_center(index) / 4.0), index })
        .collect();
    let block_size = compute_run_length(points.len(), BLOCK_SIZE);
    sort_points(&mut points, block_size, 0);
    let blocks = points.par_chunks(block_size);
    let groups: Vec<Vec<u32>> =
        blocks.flat_map_iter(|block| group_block(source, &clusters, block, target_size)).collect();

    let locate_group = |(index, members): (usize, &Vec<u32>)| Point {
        position: members.iter().map(|&member| get_center(member) / members.len() as f32).sum(),
        index: index as u32,
    };
    let mut order: Vec<Point> = groups.par_iter().enumerate().map(locate_group).collect();
    sort_points(&mut order, BRANCH_WIDTH as usize, 0);
    order.par_chunks_mut(BRANCH_WIDTH as usize).for_each(|branch| drop(sort_points(branch, 1, 0)));

    let mut clusters: Vec<Option<Cluster>> = clusters.into_iter().map(Some).collect();
    let mut take_members = |members: &[u32]| {
        members.iter().filter_map(|&index| clusters[index as usize].take()).collect()
    };
    order.iter().map(|point| take_members(&groups[point.index as usize])).collect()
}

/// Groups meshlets by the positions that they share, so that seams do not keep them apart.
fn group_block(
    source: &Source,
    clusters: &[Cluster],
    block: &[Point],
    target_size: usize,
) -> Vec<Vec<u32>> {
    let members = block.iter().map(|point| &clusters[point.index as usize].vertices);
    let vertex_counts: Vec<u32> = members.clone().map(|vertices| vertices.len() as u32).collect();
    let index_count = vertex_counts.iter().sum::<u32>() as usize;
    let (mut remap, mut indices) = (VertexRemap::new(index_count), Vec::with_capacity(index_count));
    for vertices in members {
        indices.extend(vertices.iter().map(|&vertex| source.get_position_id(vertex)));
    }
    indices.iter_mut().for_each(|index| *index = remap.insert_vertex(*index));
    let patch = Patch::new(source, remap);
    let mut group_indices = vec![0; block.len()];
    let group_count = meshopt::partition_clusters_with_positions(
        &mut group_indices,
        &indices,
        &vertex_counts,
        &patch.get_adapter(),
        target_size,
    );
    let mut groups = vec![Vec::new(); group_count];
    for (point, group_index) in block.iter().zip(group_indices) {
        groups[group_index as usize].push(point.index);
    }
    groups
}
