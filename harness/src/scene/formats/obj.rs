//! Wavefront OBJ. The faces of one material become one mesh.

use super::{
    files,
    mesh::unstyled,
    mtl,
    soup::{Corner, Faces, NONE, Pools, Welder},
    text::{self, CUT_SHORT, POINTS_AND_LINES, at_line},
};
use crate::scene::objects::name_parts;
use crate::scene::{
    asset::{Asset, Notes},
    color::unorm,
    error::Parsed,
    limits,
};
use glam::{Affine3, DVec3, Vec3, vec2};
use std::{collections::HashMap, path::Path, str::SplitAsciiWhitespace};

/// What a corner's three indices count.
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

#[derive(Default)]
struct Reader {
    origin: DVec3,
    pools: Pools,
    colors: Vec<Vec3>,
    libraries: Vec<String>,
    /// For each material, its faces without normals and with them.
    groups: Vec<(String, [Faces; 2])>,
    group_of: HashMap<String, usize>,
    group: usize,
    /// For each list, the highest index so far and its line. Faces may come before vertices.
    highest: [(u32, usize); 3],
    corners: Vec<Corner>,
    notes: Notes,
}

pub fn parse(bytes: Vec<u8>, folder: &Path, origin: DVec3) -> Parsed<Asset> {
    let mut reader = Reader { origin, ..Reader::default() };
    reader.use_material("");
    reader.read(&files::decode(&bytes))?;
    drop(bytes);
    reader.check_indices()?;
    reader.finish(folder)
}

impl Reader {
    fn read(&mut self, text: &str) -> Parsed<()> {
        let mut lines = text::lines(text).peekable();
        while let Some((number, mut line)) = lines.next() {
            let mut joined = String::new();
            while let Some(head) =
                line.trim_ascii_end().strip_suffix('\\').filter(|h| !h.contains('#'))
            {
                joined.extend([head, " "]);
                line = lines.find(|(_, line)| !line.is_empty()).map_or("", |(_, line)| line);
            }
            if !joined.is_empty() {
                joined.push_str(line);
                line = &joined;
            }
            self.statement(line, number, lines.peek().is_none()).map_err(at_line(number))?;
        }
        Ok(())
    }

    fn statement(&mut self, line: &str, number: usize, unended: bool) -> Parsed<()> {
        let (keyword, rest) = text::statement(line);
        let mut words = text::uncommented(rest).split_ascii_whitespace();
        match &*keyword {
            "v" => self.vertex(words)?,
            "vn" => self.pools.normals.values.push(text::point(&mut words)?),
            "vt" => {
                let u = text::number(words.next().ok_or("`vt` has no numbers")?)?;
                let v: f32 = words.next().map_or(Ok(0.0), text::number)?;
                self.pools.uvs.values.push(vec2(u, 1.0 - v));
            }
            "f" | "fo" => self.face(words, number, unended)?,
            "usemtl" => self.use_material(rest),
            "mtllib" => self.libraries.push(rest.to_owned()),
            "p" | "l" => self.notes.add(POINTS_AND_LINES),
            "curv" | "surf" => self.notes.add("free-form curves and surfaces are not drawn"),
            // To pass over such a line would shift every later index.
            _ if keyword.starts_with(['v', 'f']) && keyword.contains([',', ';', '\u{a0}']) => {
                return Err("the words of a line need spaces or tabs between them".to_owned());
            }
            _ => {}
        }
        let list = ["v", "vt", "vn"].iter().position(|list| unended && *list == keyword);
        match list.filter(|&list| (self.highest[list].0 as usize) < self.counts()[list]) {
            Some(list) => Err(format!(
                "it ends with a {} that no face uses; {CUT_SHORT}, or lacks its last line break",
                LISTS[list]
            )),
            None => Ok(()),
        }
    }

    fn vertex(&mut self, mut words: SplitAsciiWhitespace) -> Parsed<()> {
        self.pools.positions.push(text::parse_position(&mut words, self.origin)?);
        // One more number is a weight, and three more are a colour.
        if words.clone().nth(2).is_some() {
            self.colors.resize(self.pools.positions.len() - 1, Vec3::NAN);
            self.colors.push(text::point(&mut words)?);
        }
        limits::VERTICES.check(self.pools.positions.len())
    }

    fn face(&mut self, words: SplitAsciiWhitespace, number: usize, unended: bool) -> Parsed<()> {
        let counts = self.counts();
        self.corners.clear();
        for word in words {
            let mut corner = [NONE; 4];
            for (list, part) in word.as_bytes().split(|&byte| byte == b'/').take(3).enumerate() {
                // Some exporters write 0 for "none".
                if list == 0 || !matches!(part, b"" | b"0") {
                    corner[list] =
                        index(part, counts[list]).ok_or_else(|| bad_index(word, list))?;
                    if corner[list] >= self.highest[list].0 {
                        self.highest[list] = (corner[list] + 1, number);
                    }
                }
            }
            self.corners.push(corner);
        }
        let given = |corner: &Corner| corner.map(|index| index != NONE);
        if unended && self.corners.last().map(given) != self.corners.first().map(given) {
            return Err(format!("the last corner of the last face lacks an index; {CUT_SHORT}"));
        }
        if self.corners.len() >= 3 {
            let has_normals = self.corners.iter().any(|corner| corner[2] != NONE);
            return self.groups[self.group].1[usize::from(has_normals)].push(&self.corners);
        }
        if unended {
            return Err(format!("the last face has fewer than three corners; {CUT_SHORT}"));
        }
        self.notes.add(POINTS_AND_LINES);
        Ok(())
    }

    fn counts(&self) -> [usize; 3] {
        [self.pools.positions.len(), self.pools.uvs.values.len(), self.pools.normals.values.len()]
    }

    fn use_material(&mut self, name: &str) {
        self.group = *self.group_of.entry(name.to_owned()).or_insert_with(|| {
            self.groups.push((name.to_owned(), Default::default()));
            self.groups.len() - 1
        });
    }

    fn check_indices(&mut self) -> Parsed<()> {
        for (list, count) in self.counts().into_iter().enumerate() {
            let ((index, line), name) = (self.highest[list], LISTS[list]);
            if index as usize <= count {
                continue;
            }
            if list == 0 || count > 0 {
                return Err(at_line(line)(format!(
                    "{name} index {index} is out of range; the file has {count}"
                )));
            }
            self.notes.add(&format!("faces name a {name}, but the file has none"));
        }
        Ok(())
    }

    fn finish(mut self, folder: &Path) -> Parsed<Asset> {
        if !self.colors.is_empty() {
            self.colors.resize(self.pools.positions.len(), Vec3::NAN);
            let full = if self.colors.iter().any(|c| c.max_element() > 2.0) { 255.0 } else { 1.0 };
            let bytes =
                |color: &Vec3| (*color / full).extend(1.0).to_array().map(|c| unorm(c.min(1.0)));
            self.pools.colors.values = self.colors.iter().map(bytes).collect();
            self.pools.colors.per_position = true;
        }
        let mut asset = Asset { notes: self.notes, ..Asset::default() };
        let library = mtl::Library::read(folder, &self.libraries, &mut asset.notes)?;
        let mut welder = Welder::new(&self.pools);
        let parts = Vec::from_iter(self.groups.iter().map(|(name, _)| ("", name.as_str())));
        for (object_name, (name, sets)) in name_parts(&parts).iter().zip(self.groups) {
            let object = asset.scene.add_object(object_name);
            for faces in sets.into_iter().filter(|faces| !faces.is_empty()) {
                let mesh = welder.mesh(faces)?;
                let material = library.material(&name).cloned().unwrap_or_else(|| unstyled(&mesh));
                let (mesh, material) =
                    (asset.scene.add_mesh(mesh), asset.scene.add_material(material));
                asset.scene.place(object, mesh, material, Affine3::IDENTITY);
            }
        }
        library.register_images(&mut asset);
        Ok(asset)
    }
}

/// From 0. A negative index counts back from the `count` values read so far.
fn index(part: &[u8], count: usize) -> Option<u32> {
    let digits = part.strip_prefix(b"-").or(part.strip_prefix(b"+")).unwrap_or(part);
    let add =
        |sum: u32, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?);
    let value = digits.iter().try_fold(0, add).filter(|&value| value > 0)?;
    if part[0] == b'-' { (count as u32).checked_sub(value) } else { Some(value - 1) }
}

fn bad_index(word: &str, list: usize) -> String {
    let (word, name) = (text::clipped(word), LISTS[list]);
    format!(
        "the {name} index in `{word}` is out of range or not a whole number; indices start at 1"
    )
}
