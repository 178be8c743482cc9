//! Builds the LOD graph of an assembly, level by level.

use super::{
    NO_GROUP, Node, Options,
    borders::Borders,
    bounds,
    cluster::{self, Cluster},
    group::is_stuck,
    layers, partition,
    progress::Progress,
    quantize,
    simplify::{Context, Simplified, simplify_group},
    source::Source,
};
use rayon::prelude::*;

/// A level with no more triangles than this is the last: a subgroup draws it in one step.
const MIN_TRIANGLE_COUNT: usize = 32;
/// Errors grow by at least this factor, so that a shader's rounding cannot reverse their order.
const ERROR_GROWTH: f32 = 1.0 + 2e-4;
/// A group is stuck if it is still drawn when its triangles are this many times smaller than its error
/// on a side. At `lod.error=1`, that is 25 triangles for a pixel of surface.
const MAX_ERROR_PER_TRIANGLE_SIZE: f32 = 5.0;

pub struct Graph {
    /// Sorted by level. [`Node::first_child`] and [`Node::child_count`] are set when a part is packed.
    pub groups: Vec<Node>,
    pub parts: Vec<PartGraph>,
}

#[derive(Default)]
pub struct PartGraph {
    /// Sorted by group.
    pub clusters: Vec<Cluster>,
    pub border_vertices: u64,
    pub stuck_groups: u64,
}

/// The groups of one island at one level.
struct IslandLevel {
    groups: Vec<Vec<Cluster>>,
    nodes: Vec<Node>,
    /// One for each group, or none at the island's last level.
    results: Vec<Simplified>,
}

/// A stuck group passes its triangles on unchanged, to be tried again among other neighbours. So each
/// level covers its whole island, and only the last has groups that end the graph.
pub fn build_graph<'a>(
    mut source: Source<'a>,
    locks_open_borders: bool,
    options: &Options,
    progress: &Progress,
) -> (Context<'a>, Graph) {
    let parts = (0..source.parts.len() as u32).into_par_iter();
    let mut part_clusters: Vec<Vec<Cluster>> =
        parts.map(|part| cluster::cut_part(&source, part, options)).collect();
    let all_clusters: Vec<&Cluster> = part_clusters.iter().flatten().collect();
    let clearances = layers::find_clearances(&source, &all_clusters);
    let mut borders = Borders::default();
    borders.mark_borders(
        &source,
        &all_clusters.into_iter().map(std::slice::from_ref).collect::<Vec<_>>(),
    );
    let quantization = quantize::quantize_source(&mut source, &clearances, options.is_compact);
    part_clusters.par_iter_mut().flatten().for_each(|cluster| cluster.finish(&source, NO_GROUP));

    let mut graph = Graph { groups: Vec::new(), parts: Vec::new() };
    let mut islands = vec![Vec::new(); source.parts.len()];
    for (part, clusters) in source.parts.iter().zip(part_clusters) {
        let border_vertices = borders.count_shared_vertices(&source, &clusters);
        graph.parts.push(PartGraph { border_vertices, ..PartGraph::default() });
        islands[part.island as usize].extend(clusters);
    }
    islands.retain(|clusters| !clusters.is_empty());
    let mut context = Context {
        source,
        borders,
        quantization,
        clearances,
        locks_open_borders,
        options: *options,
    };
    let mut level = 0;
    while !islands.is_empty() {
        islands = graph.add_level(&mut context, islands, level, progress);
        level += 1;
    }
    (context, graph)
}

impl Graph {
    /// Groups and stores the meshlets of each island. Returns those of the next level.
    fn add_level(
        &mut self,
        context: &mut Context,
        islands: Vec<Vec<Cluster>>,
        level: u32,
        progress: &Progress,
    ) -> Vec<Vec<Cluster>> {
        let group_island = |clusters| {
            partition::group_clusters(&context.source, clusters, level, &context.options)
        };
        let islands: Vec<Vec<Vec<Cluster>>> = islands.into_par_iter().map(group_island).collect();
        context
            .borders
            .mark_borders(&context.source, &islands.iter().flatten().collect::<Vec<_>>());
        let simplify_island = |groups: Vec<Vec<Cluster>>| {
            let is_last = count_triangles(groups.iter().flatten()) <= MIN_TRIANGLE_COUNT;
            let process_group = |members: &Vec<Cluster>| {
                let node = self.create_node(&context.source, members, level);
                progress.add_simplified_triangles(count_triangles(members));
                (node, (!is_last).then(|| simplify_group(context, members, level + 1, node.error)))
            };
            let (nodes, results): (Vec<_>, Vec<_>) =
                groups.par_iter().with_max_len(1).map(process_group).unzip();
            IslandLevel { groups, nodes, results: results.into_iter().flatten().collect() }
        };
        let islands: Vec<IslandLevel> = islands.into_par_iter().map(simplify_island).collect();

        let mut continued = Vec::new();
        for island in islands {
            let first_group = self.groups.len();
            let mut results = self.store_island(island);
            results.iter_mut().for_each(|result| result.add_vertices(context));
            continued.extend((!results.is_empty()).then_some((first_group, results)));
        }
        let finish_island = |(first_group, results): (usize, Vec<Simplified>)| {
            let finish_group = |(index, result): (usize, Simplified)| {
                result.finish_clusters(&context.source, (first_group + index) as u32)
            };
            results.into_par_iter().enumerate().flat_map_iter(finish_group).collect()
        };
        continued.into_par_iter().map(finish_island).collect()
    }

    /// A group's bounds, with the largest error among its sources.
    fn create_node(&self, source: &Source, members: &[Cluster], level: u32) -> Node {
        let center = bounds::find_center(members.iter().map(|member| member.bounds.sphere));
        let vertices = members.iter().flat_map(|member| &member.vertices);
        let sphere = bounds::enclose_points_at(center, vertices.map(|&v| source.get_position(v)));
        let sources =
            members.iter().filter_map(|member| self.groups.get(member.bounds.source as usize));
        Node {
            sphere,
            lod_sphere: bounds::enclose_spheres(
                sources.clone().map(|group| group.lod_sphere).chain([sphere]),
            ),
            error: sources.map(|group| group.error).fold(0.0, f32::max),
            first_child: 0,
            child_count: 0,
            level,
        }
    }

    /// Stores an island's groups with their errors. Returns their simplifications, or none if those
    /// save too little.
    fn store_island(
        &mut self,
        IslandLevel { groups, nodes, mut results }: IslandLevel,
    ) -> Vec<Simplified> {
        let new_count = count_triangles(results.iter().flat_map(|result| &result.clusters));
        let is_last =
            results.is_empty() || is_stuck(count_triangles(groups.iter().flatten()), new_count);
        for (index, (members, mut node)) in groups.into_iter().zip(nodes).enumerate() {
            node.error =
                if is_last { f32::MAX } else { accumulate_error(&node, results[index].error) };
            let old_count = count_triangles(&members);
            if let Some(result) = results.get(index).filter(|_| old_count > 2 * MIN_TRIANGLE_COUNT)
            {
                let is_stuck = is_stuck(old_count, count_triangles(&result.clusters))
                    || node.error > MAX_ERROR_PER_TRIANGLE_SIZE * result.triangle_size;
                self.parts[members[0].part as usize].stuck_groups += u64::from(is_stuck);
            }
            for mut member in members {
                member.bounds.group = self.groups.len() as u32;
                self.parts[member.part as usize].clusters.push(member);
            }
            self.groups.push(node);
        }
        results.retain(|_| !is_last);
        results
    }
}

/// The error of a group that inherited `node.error` and has now deviated by `step`. It is above zero,
/// so that even a lossless level differs from the source.
fn accumulate_error(node: &Node, step: f32) -> f32 {
    let min_error = (node.error * ERROR_GROWTH).max(node.sphere[3] * f32::EPSILON);
    // A step near the group's own size shifts its whole outline, not just its worst point.
    let step = step * (1.0 + (step / node.sphere[3]).min(1.0));
    // Steps seldom point the same way. The platform's `hypot` would round differently elsewhere.
    libm::hypotf(step, node.error).max(min_error).clamp(f32::MIN_POSITIVE, f32::MAX)
}

fn count_triangles<'a>(clusters: impl IntoIterator<Item = &'a Cluster>) -> usize {
    clusters.into_iter().map(|cluster| cluster.triangles.len()).sum()
}
