//! Buffer views under `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use super::json::Meshopt;
use crate::scene::{error::Parsed, limits};
use meshopt::ffi;
use std::ffi::c_void;

type Decoder = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> i32;
type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);

/// No stream unpacks to more than this many times its size: the densest, a block
/// of unchanging vertices, takes two bits for 256 bytes.
const EXPANSION: usize = 1024;

pub fn decode(view: &Meshopt, packed: &[u8]) -> Parsed<Vec<u8>> {
    let (count, stride) = (view.count, view.byte_stride);
    // The library aborts on sizes outside these, so they are checked here.
    let decoder: Decoder = match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err("its meshopt mode, stride and count do not go together".to_owned()),
    };
    let filter: Option<Filter> = match (view.filter.as_deref(), stride) {
        (None | Some("NONE"), _) => None,
        (Some("OCTAHEDRAL"), 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        (Some("QUATERNION"), 8) => Some(ffi::meshopt_decodeFilterQuat),
        (Some("EXPONENTIAL"), 4..) => Some(ffi::meshopt_decodeFilterExp),
        (Some("COLOR"), 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        _ => return Err("its meshopt filter is unknown or does not fit its stride".to_owned()),
    };
    let size = count.saturating_mul(stride);
    if size > packed.len().saturating_mul(EXPANSION) {
        return Err(format!(
            "{} compressed bytes cannot hold the {count} values claimed",
            packed.len()
        ));
    }
    limits::FILE_BYTES.check(size)?;

    let mut bytes = vec![0_u8; size + 3];
    let start = bytes.as_ptr().align_offset(4);
    let out = bytes[start..][..size].as_mut_ptr().cast();
    // SAFETY: `out` is aligned and has room for `count` values of `stride` bytes, both
    // meet the decoder's preconditions, and it reads no further than `packed.len()`.
    if unsafe { decoder(out, count, stride, packed.as_ptr(), packed.len()) } != 0 {
        return Err("its meshopt data is damaged".to_owned());
    }
    if let Some(filter) = filter {
        // SAFETY: the same memory, changed in place, with a stride that this filter takes.
        unsafe { filter(out, count, stride) };
    }
    bytes.truncate(start + size);
    bytes.drain(..start);
    Ok(bytes)
}
