//! STL, binary and text. It shares no vertices, so equal positions are welded.

use super::{
    files,
    soup::{Corner, Faces, HashMap, NONE, Pools, intern, single_mesh},
    text::{self, CUT_SHORT, at_line},
};
use crate::scene::{asset::Asset, error::Parsed, limits};
use glam::{DVec3, Vec3};

const HEADER: usize = 84;
const FACET: usize = 50;

#[derive(Default)]
struct Reader {
    origin: DVec3,
    pools: Pools,
    faces: Faces,
    /// By the bits of each position. A tuple hashes faster than an array.
    known: HashMap<(u32, u32, u32), u32>,
}

pub fn parse(bytes: Vec<u8>, origin: DVec3) -> Parsed<Asset> {
    let mut reader = Reader { origin, ..Reader::default() };
    match binary_facets(&bytes, bytes.len() as u64)? {
        Some(count) => reader.binary(&bytes[HEADER..].as_chunks().0[..count])?,
        None => reader.text(&files::decode(&bytes))?,
    }
    drop((bytes, reader.known));
    single_mesh(&reader.pools, reader.faces)
}

/// How many facets a file of `length` bytes that starts with `head` has, unless it is text.
pub fn binary_facets(head: &[u8], length: u64) -> Parsed<Option<usize>> {
    let claimed = head.get(HEADER - 4..HEADER).map(bytemuck::pod_read_unaligned::<u32>);
    let claimed = claimed.map_or(0, |count| u64::from(u32::from_le(count)));
    // Binary headers often start with `solid` too, but zero bytes soon follow.
    let start = files::decode(&head[..head.len().min(1024)]).to_ascii_lowercase();
    let is_text = !start.contains('\0') && (start.contains("solid") || start.contains("facet"));
    let (body, facet) = (length.checked_sub(HEADER as u64), FACET as u64);
    if is_text && body != Some(claimed * facet) {
        return Ok(None);
    }
    let body = body.ok_or(format!("{CUT_SHORT}, or is not STL"))?;
    let held = body / facet;
    // A writer that streams its facets may leave the count at zero.
    let count = if claimed == 0 && body % facet == 0 { held } else { claimed };
    if count > held {
        return Err(format!(
            "its header claims {count} triangles, but it holds {held}; {CUT_SHORT}, or is not STL"
        ));
    }
    limits::TRIANGLES.check(count).map(|()| Some(count as usize))
}

impl Reader {
    fn binary(&mut self, facets: &[[u8; FACET]]) -> Parsed<()> {
        self.known.reserve(facets.len() / 2);
        for facet in facets {
            let numbers = facet[12..48].as_chunks::<4>().0;
            let point =
                |at: usize| Vec3::from([0, 1, 2].map(|i| f32::from_le_bytes(numbers[at + i])));
            let corners = [0, 3, 6].map(|at| self.corner(point(at) - self.origin.as_vec3()));
            self.faces.push(&corners)?;
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Parsed<()> {
        let (mut corners, mut ended) = (Vec::new(), false);
        for (number, line) in text::lines(text) {
            let mut words = line.split_ascii_whitespace();
            while let Some(word) = words.next() {
                let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
                if is("vertex") {
                    let position = text::parse_position(&mut words, self.origin);
                    corners.push(self.corner(position.map_err(at_line(number))?));
                    ended = false;
                } else if is("endloop") || (is("endfacet") && !corners.is_empty()) {
                    if corners.len() < 3 {
                        return Err(at_line(number)(
                            "a facet needs three `vertex` lines".to_owned(),
                        ));
                    }
                    self.faces.push(&corners).map_err(at_line(number))?;
                    corners.clear();
                } else if is("solid") || is("endsolid") || is("end") {
                    // The rest of the line is a name, unless the whole file is on it.
                    ended = !is("solid");
                    if !line.contains("endloop") {
                        break;
                    }
                } else if is("facet") {
                    ended = false;
                }
            }
        }
        if ended && corners.is_empty() {
            Ok(())
        } else {
            Err(format!("there is no `endsolid` at the end; {CUT_SHORT}"))
        }
    }

    fn corner(&mut self, point: Vec3) -> Corner {
        // Adding zero turns -0 into 0.
        let point = point + 0.0;
        let key = point.to_array().map(f32::to_bits).into();
        [intern(&mut self.known, &mut self.pools.positions, key, point), NONE, NONE, NONE]
    }
}
