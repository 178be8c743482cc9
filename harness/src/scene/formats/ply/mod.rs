//! Stanford PLY, as text or in either byte order.

mod header;
mod rows;

use super::{
    files, images,
    soup::{Corner, Faces, HashMap, NONE, Pools, intern, single_mesh},
    text::{self, POINTS_AND_LINES},
};
use crate::scene::{
    asset::{Asset, Notes},
    color::unorm,
    error::Parsed,
    model::TextureUse,
};
use glam::{DVec3, Vec4, vec2};
use header::{Element, Encoding, Header};
use rows::{Binary, Row, Source, Text};
use std::path::Path;

#[derive(Default)]
struct Reader {
    origin: DVec3,
    pools: Pools,
    faces: Faces,
    /// How many vertices the header promises. Faces may come first.
    vertices: usize,
    notes: Notes,
}

/// A header that cannot be read from `head` is left to [`parse`].
pub fn admit(head: &[u8], length: u64) -> Parsed<()> {
    let Ok((header, rest)) = Header::parse(head) else { return Ok(()) };
    header.check_counts(length.saturating_sub((head.len() - rest.len()) as u64))
}

pub fn parse(mut bytes: Vec<u8>, folder: &Path, origin: DVec3) -> Parsed<Asset> {
    // Only an editor writes a byte-order mark, so the whole file is text.
    if encoding_rs::Encoding::for_bom(&bytes).is_some() {
        bytes = files::decode(&bytes).into_owned().into();
    }
    let (header, body) = Header::parse(&bytes)?;
    header.check_counts(body.len() as u64)?;
    let mut reader = Reader { origin, ..Reader::default() };
    match header.encoding {
        Encoding::LittleEndian => reader.read(&header, Binary::<false>(body)),
        Encoding::BigEndian => reader.read(&header, Binary::<true>(body)),
        Encoding::Ascii => {
            let body = files::decode(body);
            let lines = text::lines(&body).map(|(number, line)| (number + header.lines, line));
            reader.read(&header, Text::new(lines))
        }
    }?;
    drop(bytes);

    let mut asset = Asset { notes: reader.notes, ..single_mesh(&reader.pools, reader.faces)? };
    if let (Some(name), Some(material)) =
        (header.textures.first(), asset.scene.materials.first_mut())
    {
        (material.base_color, material.base_color_texture) = (Vec4::ONE, Some(TextureUse::of(0)));
        if header.textures.len() > 1 {
            asset.notes.add("only the first texture is drawn");
        }
        images::register(&mut asset, |_| [Some(images::locate_file(folder, name)), None]);
    }
    Ok(asset)
}

impl Reader {
    fn read(&mut self, header: &Header, mut source: impl Source) -> Parsed<()> {
        let named = header.elements.iter().filter(|element| element.name == "vertex");
        let [vertex] = Vec::from_iter(named)[..] else {
            return Err("the header needs exactly one `element vertex`".to_owned());
        };
        self.vertices = vertex.count;
        for element in header.elements.iter().filter(|element| element.count > 0) {
            match element.name.as_str() {
                "vertex" => self.vertices(&mut source, element, !header.textures.is_empty())?,
                "face" => self.faces(&mut source, element, !header.textures.is_empty())?,
                "tristrips" => self.strips(&mut source, element)?,
                name => {
                    if name == "edge" {
                        self.notes.add(POINTS_AND_LINES);
                    }
                    rows::for_each(&mut source, element, |_| Ok(()))?;
                }
            }
        }
        Ok(())
    }

    fn vertices(
        &mut self,
        source: &mut impl Source,
        element: &Element,
        textured: bool,
    ) -> Parsed<()> {
        let position = element.find_all([&["x"], &["y"], &["z"]]);
        let position = position.ok_or("vertices need the properties `x`, `y` and `z`")?;
        let normal =
            element.find_all([&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]]);
        let uv = element.find_all([
            &["s", "u", "texture_u", "texture_s"],
            &["t", "v", "texture_v", "texture_t"],
        ]);
        let Pools { positions, uvs, normals, colors } = &mut self.pools;
        // What faces have given already is finer. A texture stands in for colours.
        let uv = uv.filter(|_| uvs.values.is_empty());
        let color = color_reader(element).filter(|_| colors.values.is_empty() && !textured);
        (uvs.per_position, normals.per_position, colors.per_position) =
            (uv.is_some(), true, color.is_some());
        rows::for_each(source, element, |row| {
            positions.push((DVec3::from(row.get_doubles(position)) - self.origin).as_vec3());
            normals.values.extend(normal.map(|normal| glam::Vec3::from(row.floats(normal))));
            uvs.values.extend(uv.map(|uv| row.floats(uv)).map(|[u, v]| vec2(u, 1.0 - v)));
            colors.values.extend(color.as_ref().map(|color| color(row)));
            Ok(())
        })
    }

    fn faces(&mut self, source: &mut impl Source, element: &Element, textured: bool) -> Parsed<()> {
        let indices = index_list(element)?;
        let Pools { uvs, colors, .. } = &mut self.pools;
        // Coordinates on corners split vertices, which is waste without a texture.
        let wedges = element.find(&["texcoord"], true).filter(|_| textured && !uvs.per_position);
        let color = color_reader(element).filter(|_| !colors.per_position && !textured);
        let (mut known_uvs, mut known_colors) = (HashMap::default(), HashMap::default());
        let mut corners = Vec::new();
        rows::for_each(source, element, |row| {
            let color = color.as_ref().map(|color| color(row));
            let color = color.map_or(NONE, |c| intern(&mut known_colors, &mut colors.values, c, c));
            corners.clear();
            for &index in row.list(indices) {
                corners.push([checked(index, self.vertices)?, NONE, NONE, color]);
            }
            let pairs = wedges.map_or(&[][..], |wedges| row.list(wedges).as_chunks::<2>().0);
            for (corner, &[u, v]) in corners.iter_mut().zip(pairs) {
                let uv = vec2(u as f32, 1.0 - v as f32);
                corner[1] =
                    intern(&mut known_uvs, &mut uvs.values, uv.to_array().map(f32::to_bits), uv);
            }
            if corners.len() < 3 {
                self.notes.add(POINTS_AND_LINES);
                return Ok(());
            }
            self.faces.push(&corners)
        })
    }

    /// An index of -1 starts a new strip.
    fn strips(&mut self, source: &mut impl Source, element: &Element) -> Parsed<()> {
        let indices = index_list(element)?;
        rows::for_each(source, element, |row| {
            let strips = row.list(indices).split(|&index| index == -1.0);
            for (step, three) in strips.flat_map(|strip| strip.windows(3).enumerate()) {
                let corner = |at: usize| {
                    Parsed::<Corner>::Ok([checked(three[at], self.vertices)?, NONE, NONE, NONE])
                };
                self.faces.push(&[corner(step % 2)?, corner(1 - step % 2)?, corner(2)?])?;
            }
            Ok(())
        })
    }
}

fn index_list(element: &Element) -> Parsed<usize> {
    let list = element.find(&["vertex_indices", "vertex_index"], true);
    list.ok_or_else(|| format!("`{}` needs a list named `vertex_indices`", element.name))
}

fn checked(index: f64, vertices: usize) -> Parsed<u32> {
    if f64::from(index as u32) == index && (index as usize) < vertices {
        return Ok(index as u32);
    }
    Err(format!("vertex index {index} is out of range; the file has {vertices}, counted from 0"))
}

fn color_reader(element: &Element) -> Option<impl Fn(&Row) -> [u8; 4]> {
    let channels = element.find_all([
        &["red", "r", "diffuse_red"],
        &["green", "g", "diffuse_green"],
        &["blue", "b", "diffuse_blue"],
    ])?;
    let full = element.properties[channels[0]].scalar.full() as f32;
    Some(move |row: &Row| {
        let [red, green, blue] = row.floats(channels).map(|value| unorm(value / full));
        [red, green, blue, 255]
    })
}
