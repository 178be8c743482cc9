//! Query sets that grow with the passes recorded, and come back as one list of numbers.

use super::Gpu;
use wgpu::{BufferUsages, PipelineStatisticsTypes, QuerySet, QueryType};

/// Queries in a set: few sets must do, since Metal allows 32 at a time.
const SET_SIZE: u32 = 2048;

/// A list of queries of one type, reused from one submission to the next.
pub(crate) struct Queries {
    device: wgpu::Device,
    kind: QueryType,
    sets: Vec<QuerySet>,
    /// How many queries are reserved in each set so far.
    used: Vec<u32>,
}

impl Queries {
    pub fn new(gpu: &Gpu, kind: QueryType) -> Self {
        Self { device: gpu.device.clone(), kind, sets: Vec::new(), used: Vec::new() }
    }

    pub fn are_timestamps(&self) -> bool {
        matches!(self.kind, QueryType::Timestamp)
    }

    /// The bytes that one query gives: a timestamp, or each statistic.
    fn stride(&self) -> u64 {
        match self.kind {
            QueryType::PipelineStatistics(kinds) => {
                8 * PipelineStatisticsTypes::iter(&kinds).count() as u64
            }
            _ => 8,
        }
    }

    /// Whether a submission should end soon.
    pub fn nearly_full(&self) -> bool {
        self.used.iter().sum::<u32>() >= SET_SIZE * 7 / 8
    }

    /// The set and first index for `count` more queries in a row.
    pub fn reserve(&mut self, count: u32) -> (&QuerySet, u32) {
        if self.used.last().is_none_or(|used| used + count > SET_SIZE) {
            self.used.push(0);
        }
        let set = self.used.len() - 1;
        if set == self.sets.len() {
            let descriptor =
                wgpu::QuerySetDescriptor { label: Some("passes"), ty: self.kind, count: SET_SIZE };
            self.sets.push(self.device.create_query_set(&descriptor));
        }
        self.used[set] += count;
        (&self.sets[set], self.used[set] - count)
    }

    /// Copies the reserved queries to a readback buffer, as `u64`s, and frees them.
    pub fn resolve(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Option<wgpu::Buffer> {
        let (used, stride) = (std::mem::take(&mut self.used), self.stride());
        let bytes = |count: u32| u64::from(count) * stride;
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        // Each set resolves to offset 0, since other offsets must be multiples of 256.
        let resolved = gpu.buffer("queries", bytes(*used.iter().max()?), usage);
        let readback = gpu.readback_buffer(bytes(used.iter().sum()));
        let mut offset = 0;
        for (set, count) in self.sets.iter().zip(used) {
            encoder.resolve_query_set(set, 0..count, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &readback, offset, bytes(count));
            offset += bytes(count);
        }
        Some(readback)
    }
}
