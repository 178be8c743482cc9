//! An array that may be larger than one binding: a buffer for each page, and the WGSL that reads it.

use super::memory::Memory;
use crate::error::Result;
use bytemuck::Pod;
use std::{borrow::Cow, fmt::Write};

/// An address or index that leads nowhere.
pub const ABSENT: u32 = u32::MAX;

/// The runs of a heap, in order, before they are uploaded.
pub struct HeapPlan<'a, T: Pod> {
    runs: Vec<Cow<'a, [T]>>,
    length: u64,
}

impl<T: Pod> Default for HeapPlan<'_, T> {
    fn default() -> Self {
        Self { runs: Vec::new(), length: 0 }
    }
}

/// How shaders see a heap.
#[derive(Clone, Copy)]
pub struct HeapKind {
    /// `heap_NAME(index)` reads it.
    pub name: &'static str,
    pub element: &'static str,
    pub first_binding: usize,
}

pub struct Heap {
    kind: HeapKind,
    page_bits: u32,
    pages: Vec<wgpu::Buffer>,
}

impl<'a, T: Pod> HeapPlan<'a, T> {
    /// Where the next run will start. It wraps in a heap that [`HeapPlan::upload`] will refuse.
    pub fn end(&self) -> u32 {
        self.length as u32
    }

    /// Adds a run, and returns where it starts.
    pub fn push(&mut self, run: impl Into<Cow<'a, [T]>>) -> u32 {
        let (start, run) = (self.end(), run.into());
        self.length += run.len() as u64;
        self.runs.push(run);
        start
    }

    /// Uploads the runs into some of the `spare_bindings`.
    pub fn upload(
        self,
        memory: &mut Memory<'_>,
        kind: HeapKind,
        spare_bindings: u64,
    ) -> Result<Heap> {
        let stride = size_of::<T>() as u64;
        let page_bits = (memory.binding_limit / stride).ilog2().min(31);
        let (bytes, page_bytes) = (self.length * stride, stride << page_bits);
        let most = (page_bytes * spare_bindings).min(u64::from(u32::MAX) * stride);
        if bytes > most {
            return Err(memory.too_large(&format!("heap_{}", kind.name), bytes, most));
        }
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let pages = (0..bytes.div_ceil(page_bytes).max(1))
            .map(|page| memory.buffer(kind.name, page_bytes.min(bytes - page * page_bytes), usage))
            .collect::<Result<Vec<_>>>()?;

        // One staging buffer for each page, however many small meshes there are.
        let mut runs = self.runs.iter().map(|run| bytemuck::cast_slice::<T, u8>(run));
        let mut rest: &[u8] = &[];
        for page in pages.iter().filter(|_| bytes > 0) {
            let size = wgpu::BufferSize::new(page.size());
            let Some(mut staging) =
                size.and_then(|size| memory.gpu.queue.write_buffer_with(page, 0, size))
            else {
                break;
            };
            let mut filled = 0;
            while filled < staging.len() {
                let (part, later) = rest.split_at(rest.len().min(staging.len() - filled));
                staging.slice(filled..filled + part.len()).copy_from_slice(part);
                filled += part.len();
                rest = if later.is_empty() { runs.next().unwrap_or_default() } else { later };
            }
        }
        Ok(Heap { kind, page_bits, pages })
    }
}

impl Heap {
    /// Each page, under its name in WGSL.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = (String, &wgpu::Buffer)> {
        self.pages
            .iter()
            .enumerate()
            .map(|(page, buffer)| (format!("{}_page{page}", self.kind.name), buffer))
    }

    /// The pages' declarations and the function that reads them.
    pub fn wgsl(&self) -> String {
        let HeapKind { name, element, first_binding } = self.kind;
        let (mut declarations, mut reads) = (String::new(), String::new());
        for (page, (variable, _)) in self.pages().enumerate() {
            let (binding, start) = (first_binding + page, (page as u64) << self.page_bits);
            _ = writeln!(
                declarations,
                "@group(0) @binding({binding}) var<storage> {variable}: array<{element}>;"
            );
            let read = format!("return {variable}[index - {start}u];");
            _ = match page + 1 < self.pages.len() {
                true => {
                    writeln!(reads, "if index < {}u {{ {read} }}", start + (1 << self.page_bits))
                }
                false => writeln!(reads, "{read}"),
            };
        }
        format!("{declarations}fn heap_{name}(index: u32) -> {element} {{\n{reads}}}\n")
    }
}
