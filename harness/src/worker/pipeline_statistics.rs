//! The adapter's own counts of shader invocations, summed over a validation iteration.

use super::recorder::QueryMode;
use crate::gpu::Gpu;
use crate::schema::{Metric, Reading};
use wgpu::{Features, PipelineStatisticsTypes as Kinds};

/// In the order of their bits, which is the order of a query's values.
const KINDS: [(Kinds, &str, &str); 4] = [
    (Kinds::VERTEX_SHADER_INVOCATIONS, "vertex_invocations", "vertex shader invocations"),
    (Kinds::CLIPPER_PRIMITIVES_OUT, "clipper_primitives", "primitives left the clipper"),
    (Kinds::FRAGMENT_SHADER_INVOCATIONS, "fragment_invocations", "fragment shader invocations"),
    (Kinds::COMPUTE_SHADER_INVOCATIONS, "compute_invocations", "compute shader invocations"),
];

pub(super) struct PipelineStatistics {
    kinds: Kinds,
    sums: Vec<f64>,
}

impl PipelineStatistics {
    pub fn new(gpu: &Gpu) -> Self {
        let features = gpu.device.features();
        let kinds = if !features.contains(Features::PIPELINE_STATISTICS_QUERY) {
            Kinds::empty()
        } else if features.contains(Features::EXPERIMENTAL_MESH_SHADER) {
            // Vulkan forbids a mesh draw while vertex or clipper statistics are being gathered.
            Kinds::FRAGMENT_SHADER_INVOCATIONS | Kinds::COMPUTE_SHADER_INVOCATIONS
        } else {
            KINDS.iter().map(|kind| kind.0).collect()
        };
        Self { kinds, sums: vec![0.0; kinds.iter().count()] }
    }

    pub fn get_query_mode(&self) -> QueryMode {
        if self.kinds.is_empty() { QueryMode::None } else { QueryMode::Statistics(self.kinds) }
    }

    /// Adds the values of some passes.
    pub fn add_values(&mut self, values: &[u64]) {
        for (slot, &value) in (0..self.sums.len()).cycle().zip(values) {
            self.sums[slot] += value as f64;
        }
    }

    /// The means over `frame_count` frames.
    pub fn get_means(&self, frame_count: usize) -> Vec<Reading> {
        let kinds = KINDS.iter().filter(|kind| self.kinds.contains(kind.0));
        let to_reading =
            |(&(_, name, phrase), sum): (&(Kinds, &'static str, &'static str), &f64)| {
                Metric::new(name, "per frame", phrase).reading(sum / frame_count.max(1) as f64)
            };
        kinds.zip(&self.sums).map(to_reading).collect()
    }
}
