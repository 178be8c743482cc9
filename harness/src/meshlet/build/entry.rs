//! A cache entry's bytes: a checksum, a header for each bake, then each bake's arrays.

use super::{Baked, array::Array, key::compute_digest};
use blake3::{Hash, OUT_LEN};
use bytemuck::{Pod, Zeroable, cast_slice};
use memmap2::Mmap;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    sync::Arc,
};

const ARRAY_COUNT: usize = 11;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Each is a multiple of 4, so every array is aligned.
    byte_counts: [u64; ARRAY_COUNT],
    border_vertices: u64,
    stuck_groups: u64,
    sphere: [f32; 4],
    lod_radius: f32,
    is_compact: u16,
    has_normals: u16,
}

/// A bake's arrays, in their stored order.
pub fn list_arrays(baked: &Baked) -> [&[u8]; ARRAY_COUNT] {
    [
        cast_slice(&baked.vertices),
        cast_slice(&baked.uvs[0]),
        cast_slice(&baked.uvs[1]),
        cast_slice(&baked.colors),
        cast_slice(&baked.topology),
        cast_slice(&baked.meshlets),
        cast_slice(&baked.bounds),
        cast_slice(&baked.groups),
        cast_slice(&baked.branches),
        cast_slice(&baked.levels),
        cast_slice(&baked.tangents),
    ]
}

fn create_header(baked: &Baked) -> Header {
    Header {
        byte_counts: list_arrays(baked).map(|array| array.len() as u64),
        border_vertices: baked.border_vertices,
        stuck_groups: baked.stuck_groups,
        sphere: baked.sphere,
        lod_radius: baked.lod_radius,
        is_compact: baked.is_compact.into(),
        has_normals: baked.has_normals.into(),
    }
}

/// It covers `key`, so that an entry under another's name counts as damaged.
fn compute_checksum(key: &Hash, headers: &[Header], bakes: &[Baked]) -> Hash {
    let mut parts = vec![&key.as_bytes()[..], cast_slice(headers)];
    parts.extend(bakes.iter().flat_map(list_arrays));
    compute_digest(&parts)
}

pub fn write_entry(file: &File, key: &Hash, bakes: &[Baked]) -> io::Result<()> {
    let headers: Vec<Header> = bakes.iter().map(create_header).collect();
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    writer.write_all(compute_checksum(key, &headers, bakes).as_bytes())?;
    writer.write_all(cast_slice(&headers))?;
    bakes.iter().flat_map(list_arrays).try_for_each(|array| writer.write_all(array))?;
    writer.flush()
}

/// Maps an entry of `bake_count` bakes, so that all processes share its pages. `None` if it is damaged.
pub fn map_entry(file: &File, key: &Hash, bake_count: usize) -> Option<Vec<Baked>> {
    // SAFETY: an entry is complete before it gets its name, and is then only replaced or unlinked.
    let map = Arc::new(unsafe { Mmap::map(file) }.ok()?);
    let mut reader = Reader { map: &map, offset: OUT_LEN };
    let headers: Array<Header> = reader.read_array((bake_count * size_of::<Header>()) as u64)?;
    let bakes: Vec<Baked> =
        headers.iter().map(|header| reader.read_bake(header)).collect::<Option<_>>()?;
    (compute_checksum(key, &headers, &bakes) == map[..OUT_LEN]).then_some(bakes)
}

struct Reader<'a> {
    map: &'a Arc<Mmap>,
    offset: usize,
}

impl Reader<'_> {
    fn read_array<T: Pod>(&mut self, byte_count: u64) -> Option<Array<T>> {
        let start = self.offset;
        self.offset = start.checked_add(byte_count.try_into().ok()?)?;
        Array::from_map(self.map, start..self.offset)
    }

    fn read_bake(&mut self, header: &Header) -> Option<Baked> {
        let byte_counts = header.byte_counts;
        Some(Baked {
            vertices: self.read_array(byte_counts[0])?,
            uvs: [self.read_array(byte_counts[1])?, self.read_array(byte_counts[2])?],
            colors: self.read_array(byte_counts[3])?,
            topology: self.read_array(byte_counts[4])?,
            meshlets: self.read_array(byte_counts[5])?,
            bounds: self.read_array(byte_counts[6])?,
            groups: self.read_array(byte_counts[7])?,
            branches: self.read_array(byte_counts[8])?,
            levels: self.read_array(byte_counts[9])?,
            tangents: self.read_array(byte_counts[10])?,
            is_compact: header.is_compact != 0,
            has_normals: header.has_normals != 0,
            sphere: header.sphere,
            lod_radius: header.lod_radius,
            border_vertices: header.border_vertices,
            stuck_groups: header.stuck_groups,
        })
    }
}
