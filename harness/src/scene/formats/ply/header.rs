//! A PLY file's description of itself.

use crate::scene::{
    error::Parsed,
    formats::text::{self, CUT_SHORT},
    limits,
};

#[derive(Default)]
pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// From MeshLab's `comment TextureFile NAME`.
    pub textures: Vec<String>,
    /// How many lines it takes, `end_header` included.
    pub lines: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Ascii,
    LittleEndian,
    BigEndian,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Property {
    pub name: String,
    /// The type of a list's length.
    pub length: Option<Scalar>,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(name: &str) -> Parsed<Self> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return Err(format!("`{}` is not a PLY type", text::clipped(name))),
        })
    }

    fn bytes(self) -> u64 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The value that a colour channel of this type has at full strength.
    pub fn full(self) -> f64 {
        match self {
            Self::F32 | Self::F64 => 1.0,
            Self::U16 => 65535.0,
            _ => 255.0,
        }
    }
}

impl Header {
    /// The header, and the bytes after it.
    pub fn parse(mut rest: &[u8]) -> Parsed<(Self, &[u8])> {
        let start = rest.trim_ascii_start();
        if !start.get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err("this is not a PLY file: it does not start with `ply`".to_owned());
        }
        // Binary data may start with either byte, so the first line decides what ends a line.
        let bare_cr = start.get(3) == Some(&b'\r') && !matches!(start.get(4), Some(b'\n' | b'\r'));
        let end = if bare_cr { b'\r' } else { b'\n' };
        let mut header = Self::default();
        while let Some(length) = rest.iter().position(|&byte| byte == end) {
            let line = String::from_utf8_lossy(&rest[..length]);
            rest = &rest[length + 1..];
            header.lines += 1;
            if line.trim().eq_ignore_ascii_case("end_header") {
                return Ok((header, rest));
            }
            header.add(&line).map_err(text::at_line(header.lines))?;
        }
        Err(format!("there is no `end_header`; {CUT_SHORT}"))
    }

    /// Refuses counts that a body of `bytes` cannot hold, or that are past the limits.
    pub fn check_counts(&self, bytes: u64) -> Parsed<()> {
        // The last digit of a text needs nothing after it.
        let mut room = bytes + u64::from(self.encoding == Encoding::Ascii);
        for Element { name, count, properties } in &self.elements {
            let least = |property: &Property| match self.encoding {
                Encoding::Ascii => 2,
                _ => property.length.unwrap_or(property.scalar).bytes(),
            };
            let needed = properties.iter().map(least).sum::<u64>().saturating_mul(*count as u64);
            room = room.checked_sub(needed).ok_or_else(|| {
                format!("its header claims {count} of `{name}`, more than it holds; {CUT_SHORT}")
            })?;
            match name.as_str() {
                "vertex" => limits::VERTICES.check(*count)?,
                "face" => limits::TRIANGLES.check(*count)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, line: &str) -> Parsed<()> {
        let lower = line.to_lowercase();
        match Vec::from_iter(lower.split_ascii_whitespace().take(6))[..] {
            ["format", "ascii", ..] => self.encoding = Encoding::Ascii,
            ["format", "binary_little_endian", ..] => self.encoding = Encoding::LittleEndian,
            ["format", "binary_big_endian", ..] => self.encoding = Encoding::BigEndian,
            ["element", name, count] => {
                let count = count
                    .parse()
                    .map_err(|_| format!("`{}` is not a count", text::clipped(count)))?;
                self.elements.push(Element {
                    name: text::clipped(name),
                    count,
                    properties: Vec::new(),
                });
            }
            ["property", "list", length, scalar, name] => {
                self.property(name, Some(length), scalar)?
            }
            ["property", scalar, name] => self.property(name, None, scalar)?,
            ["comment", "texturefile", ..] => {
                self.textures.push(text::statement(text::statement(line).1).1.to_owned());
            }
            ["format" | "element" | "property", ..] => {
                return Err(format!("`{}` is not a valid header line", text::clipped(line.trim())));
            }
            // Comments, which some exporters do not mark as such.
            _ => {}
        }
        Ok(())
    }

    fn property(&mut self, name: &str, length: Option<&str>, scalar: &str) -> Parsed<()> {
        let element = self.elements.last_mut().ok_or("a property comes before any element")?;
        let (length, scalar) = (length.map(Scalar::named).transpose()?, Scalar::named(scalar)?);
        element.properties.push(Property { name: name.to_owned(), length, scalar });
        Ok(())
    }
}

impl Element {
    /// The index of the property with the earliest of `names` that there is.
    pub fn find(&self, names: &[&str], list: bool) -> Option<usize> {
        let is = |name: &str, p: &Property| p.name == name && p.length.is_some() == list;
        names.iter().find_map(|name| self.properties.iter().position(|p| is(name, p)))
    }

    /// The indices of several scalar properties, if all are there.
    pub fn find_all<const N: usize>(&self, names: [&[&str]; N]) -> Option<[usize; N]> {
        let found: Option<Vec<_>> = names.iter().map(|names| self.find(names, false)).collect();
        found?.try_into().ok()
    }
}
