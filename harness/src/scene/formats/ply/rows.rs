//! The values of a PLY file's body, in any of its three encodings.

use super::header::{Element, Scalar};
use crate::scene::{
    error::Parsed,
    formats::text::{self, CUT_SHORT},
};
use std::{ops::Range, str::SplitAsciiWhitespace};

pub trait Source {
    /// Moves to the next element.
    fn start_row(&mut self) -> Parsed<()> {
        Ok(())
    }

    fn value(&mut self, scalar: Scalar) -> Parsed<f64>;

    /// `cause`, with where it arose if that can be said.
    fn locate(&self, cause: String) -> String {
        cause
    }
}

pub struct Binary<'a, const BIG: bool>(pub &'a [u8]);

impl<const BIG: bool> Source for Binary<'_, BIG> {
    #[inline]
    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        macro_rules! take {
            ($kind:ty) => {{
                let (bytes, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
                self.0 = rest;
                (if BIG { <$kind>::from_be_bytes(*bytes) } else { <$kind>::from_le_bytes(*bytes) })
                    as f64
            }};
        }
        Ok(match scalar {
            Scalar::I8 => take!(i8),
            Scalar::U8 => take!(u8),
            Scalar::I16 => take!(i16),
            Scalar::U16 => take!(u16),
            Scalar::I32 => take!(i32),
            Scalar::U32 => take!(u32),
            Scalar::I64 => take!(i64),
            Scalar::U64 => take!(u64),
            Scalar::F32 => take!(f32),
            Scalar::F64 => take!(f64),
        })
    }
}

pub struct Text<'a, L> {
    lines: L,
    words: SplitAsciiWhitespace<'a>,
    line: usize,
}

impl<'a, L: Iterator<Item = (usize, &'a str)>> Text<'a, L> {
    pub fn new(lines: L) -> Self {
        Self { lines, words: "".split_ascii_whitespace(), line: 0 }
    }
}

impl<'a, L: Iterator<Item = (usize, &'a str)>> Source for Text<'a, L> {
    fn start_row(&mut self) -> Parsed<()> {
        let (number, line) =
            self.lines.find(|(_, line)| !line.trim_ascii().is_empty()).ok_or(CUT_SHORT)?;
        (self.line, self.words) = (number, line.split_ascii_whitespace());
        Ok(())
    }

    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        let short = "the row has fewer values than the header says; is the file cut short?";
        let word = self.words.next().ok_or(short)?;
        // A property that is not drawn may be NaN; those that are drawn are checked later.
        let quick = match scalar {
            Scalar::F32 => word.parse::<f32>().ok().map(f64::from),
            Scalar::F64 => word.parse().ok(),
            _ => word.parse::<i32>().ok().map(f64::from),
        };
        quick.map_or_else(|| text::number(word), Ok)
    }

    fn locate(&self, cause: String) -> String {
        text::at_line(self.line)(cause)
    }
}

/// One element's values.
pub struct Row {
    /// By property; a list's place is unused.
    pub scalars: Vec<f64>,
    items: Vec<f64>,
    lists: Vec<Range<usize>>,
}

impl Row {
    pub fn list(&self, property: usize) -> &[f64] {
        &self.items[self.lists[property].clone()]
    }

    pub fn get_doubles<const N: usize>(&self, properties: [usize; N]) -> [f64; N] {
        properties.map(|property| self.scalars[property])
    }

    pub fn floats<const N: usize>(&self, properties: [usize; N]) -> [f32; N] {
        properties.map(|property| self.scalars[property] as f32)
    }

    fn read(&mut self, source: &mut impl Source, element: &Element) -> Parsed<()> {
        source.start_row()?;
        self.items.clear();
        for (index, property) in element.properties.iter().enumerate() {
            let Some(length) = property.length else {
                self.scalars[index] = source.value(property.scalar)?;
                continue;
            };
            let start = self.items.len();
            for _ in 0..source.value(length)? as usize {
                self.items.push(source.value(property.scalar)?);
            }
            self.lists[index] = start..self.items.len();
        }
        Ok(())
    }
}

/// Hands each of the element's rows to `take`. Memory grows with what is read, not what is claimed.
pub fn for_each(
    source: &mut impl Source,
    element: &Element,
    mut take: impl FnMut(&Row) -> Parsed<()>,
) -> Parsed<()> {
    let (Element { name, count, .. }, width) = (element, element.properties.len());
    let mut row = Row { scalars: vec![0.0; width], items: Vec::new(), lists: vec![0..0; width] };
    for index in 0..if width == 0 { 0 } else { *count } {
        let outcome = row.read(source, element).and_then(|()| take(&row));
        outcome
            .map_err(|cause| source.locate(format!("{name} {} of {count}: {cause}", index + 1)))?;
    }
    Ok(())
}
