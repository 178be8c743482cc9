//! Simplifies one group, and cuts the result into meshlets.

use super::{
    FIRST_FITTED_LEVEL, Options,
    attributes::VertexAttributes,
    borders::Borders,
    charts::{self, ChartVertex},
    cluster::{self, Cluster},
    group::{Group, Reduction},
    layers::NO_LAYER,
    offset::{self, SAFE_CLEARANCE_SHARE},
    quantize::{Quantization, STEPS_PER_FEATURE, snap_position},
    reduce,
    source::Source,
};
use glam::Vec3;

/// Marks a vertex or a position ID that is an index into [`Simplified::new_vertices`].
const NEW_VERTEX: u32 = 1 << 31;
const UNASSIGNED: u32 = u32::MAX;

/// What every group of an assembly reads, and [`Simplified::add_vertices`] extends.
pub struct Context<'a> {
    pub source: Source<'a>,
    pub borders: Borders,
    pub quantization: Quantization,
    /// See `find_clearances`.
    pub clearances: Vec<f32>,
    /// Whether a mesh outside the assembly may continue an open border.
    pub locks_open_borders: bool,
    pub options: Options,
}

pub struct Simplified {
    /// Never empty. Their bounds are not yet computed.
    pub clusters: Vec<Cluster>,
    /// The distance from the group's surface, in object space.
    pub error: f32,
    /// The square root of the mean area of the group's triangles, in object space.
    pub triangle_size: f32,
    new_vertices: Vec<NewVertex>,
    /// Position IDs and their new clearances.
    new_clearances: Vec<(u32, f32)>,
    /// The index in the source of the first of `new_vertices`, once they are added.
    first_new_vertex: u32,
}

struct NewVertex {
    position: Vec3,
    position_id: u32,
    attributes: VertexAttributes,
    is_exact: bool,
}

impl Simplified {
    pub fn add_vertices(&mut self, context: &mut Context) {
        self.first_new_vertex = context.source.positions.len() as u32;
        for NewVertex { position, position_id, attributes, is_exact } in
            std::mem::take(&mut self.new_vertices)
        {
            context.source.add_vertex(position, self.resolve_vertex(position_id), attributes);
            context.quantization.is_exact.push(is_exact);
        }
        if !context.clearances.is_empty() {
            context.clearances.resize(context.source.positions.len(), NO_LAYER);
        }
        for &(position_id, clearance) in &self.new_clearances {
            context.clearances[self.resolve_vertex(position_id) as usize] = clearance;
        }
    }

    /// The finished meshlets, after [`Simplified::add_vertices`]. `group_index` is the group that made them.
    pub fn finish_clusters(mut self, source: &Source, group_index: u32) -> Vec<Cluster> {
        let mut clusters = std::mem::take(&mut self.clusters);
        for cluster in &mut clusters {
            cluster.vertices.iter_mut().for_each(|vertex| *vertex = self.resolve_vertex(*vertex));
            cluster.finish(source, group_index);
        }
        clusters
    }

    fn resolve_vertex(&self, vertex: u32) -> u32 {
        vertex.checked_sub(NEW_VERTEX).map_or(vertex, |index| self.first_new_vertex + index)
    }
}

/// Simplifies the group of `clusters`, whose error is `inherited_error`, into meshlets of `level`.
pub fn simplify_group(
    context: &Context,
    clusters: &[Cluster],
    level: u32,
    inherited_error: f32,
) -> Simplified {
    let source = &context.source;
    let group = Group::new(source, clusters, |position_id| {
        context.borders.is_shared(position_id)
            || (context.locks_open_borders
                && source.is_open_border.get(position_id as usize) == Some(&true))
    });
    let scale = group.patch.scale;
    let list_clearances = |group: &Group| -> Vec<f32> {
        let ids = group.patch.vertices.iter().map(|&vertex| source.get_position_id(vertex));
        ids.map_while(|id| Some(context.clearances.get(id as usize)? * scale)).collect()
    };
    let min_clearance = list_clearances(&group).into_iter().map(f32::abs).fold(NO_LAYER, f32::min);
    // Fitting leaves vertices on both sides of the surface. An error seldom more than doubles in one level.
    let is_fitted = level >= FIRST_FITTED_LEVEL
        && 2.0 * inherited_error * scale < SAFE_CLEARANCE_SHARE * min_clearance;

    let (group, components, mut reduction) = reduce::reduce_group(group, is_fitted);
    let mut clearances = list_clearances(&group);
    if min_clearance != NO_LAYER {
        clearances = offset::offset_layers(
            &group,
            &components,
            &clearances,
            inherited_error * scale,
            &mut reduction,
        );
    }
    let chart_vertices = charts::repair_triangles(&group, &mut reduction);

    let mut simplified = Simplified {
        clusters: Vec::new(),
        error: reduction.error / scale,
        triangle_size: (components.area / group.triangles.len() as f32).sqrt() / scale,
        new_vertices: Vec::new(),
        new_clearances: Vec::new(),
        first_new_vertex: 0,
    };
    let own_vertices = (0..group.parts.len() as u32)
        .map(|v| ChartVertex { position_vertex: v, attribute_vertex: v });
    let vertices: Vec<ChartVertex> = own_vertices.chain(chart_vertices).collect();
    let mut writer = VertexWriter {
        context,
        group: &group,
        reduction: &reduction,
        clearances: &clearances,
        level,
        outputs: vec![None; group.parts.len()],
        simplified: &mut simplified,
    };
    let mut source_vertices = vec![UNASSIGNED; vertices.len()];
    for vertex in reduction.triangles.as_flattened().iter().map(|&vertex| vertex as usize) {
        if source_vertices[vertex] == UNASSIGNED {
            source_vertices[vertex] = writer.write_vertex(&vertices[vertex]);
        }
    }

    let positions: Vec<Vec3> =
        vertices.iter().map(|v| reduction.positions[v.position_vertex as usize]).collect();
    let get_part =
        |corners: &[u32; 3]| group.parts[vertices[corners[0] as usize].attribute_vertex as usize];
    reduction.triangles.sort_by_key(get_part);
    for triangles in reduction.triangles.chunk_by(|a, b| get_part(a) == get_part(b)) {
        let part = get_part(&triangles[0]);
        simplified.clusters.extend(cluster::cut_triangles(
            &positions,
            &source_vertices,
            triangles,
            part,
            &context.options,
        ));
    }
    simplified
}

/// Turns the vertices of a reduction into source vertices, with a new one for each that changed.
struct VertexWriter<'a> {
    context: &'a Context<'a>,
    group: &'a Group,
    reduction: &'a Reduction,
    clearances: &'a [f32],
    level: u32,
    /// By primary vertex: the position and position ID that its vertices were given.
    outputs: Vec<Option<(Vec3, u32)>>,
    simplified: &'a mut Simplified,
}

impl VertexWriter<'_> {
    fn write_vertex(&mut self, vertex: &ChartVertex) -> u32 {
        let Self { context, group, reduction, .. } = *self;
        let primary = group.primary_vertices[vertex.position_vertex as usize] as usize;
        let (position, position_id) =
            self.outputs[primary].unwrap_or_else(|| self.write_position(primary));
        let is_moved = position_id >= NEW_VERTEX;
        if !is_moved && vertex.position_vertex == vertex.attribute_vertex {
            return group.patch.vertices[vertex.position_vertex as usize];
        }
        let fitted_attributes = reduction.fitted_attributes.as_ref().filter(|_| is_moved);
        let attributes =
            fitted_attributes.unwrap_or(&group.attributes)[vertex.attribute_vertex as usize];
        let old_id = context.source.get_position_id(group.patch.vertices[primary]);
        let is_exact = context.quantization.is_exact[old_id as usize];
        self.simplified.new_vertices.push(NewVertex {
            position,
            position_id,
            attributes,
            is_exact,
        });
        NEW_VERTEX + self.simplified.new_vertices.len() as u32 - 1
    }

    /// A moved position takes the ID of the next new vertex.
    fn write_position(&mut self, primary: usize) -> (Vec3, u32) {
        let Self { context, group, reduction, .. } = *self;
        let (old_vertex, scale) = (group.patch.vertices[primary], group.patch.scale);
        let mut output =
            (context.source.get_position(old_vertex), context.source.get_position_id(old_vertex));
        let clearance =
            self.clearances.get(primary).map_or(NO_LAYER, |clearance| clearance / scale);
        let is_moved = reduction.fitted_attributes.is_some()
            || reduction.positions[primary] != group.patch.positions[primary];
        if is_moved && !group.is_locked[primary] {
            let mut position = reduction.positions[primary] / scale;
            let grid = context.quantization.grids[group.parts[primary] as usize];
            if let Some(step) = grid.map(|grid| grid.get_step(self.level))
                && !context.quantization.is_exact[output.1 as usize]
                && clearance.abs().max(reduction.error / scale) >= step * STEPS_PER_FEATURE
            {
                let snapped = snap_position(position, step);
                self.simplified.error = self.simplified.error.max(snapped.distance(position));
                position = snapped;
            }
            output = (position, NEW_VERTEX + self.simplified.new_vertices.len() as u32);
        }
        if clearance != NO_LAYER {
            self.simplified.new_clearances.push((output.1, clearance));
        }
        *self.outputs[primary].insert(output)
    }
}
