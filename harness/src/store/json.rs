//! JSON text with a line for each field, and each list of numbers on one line.

use crate::atomic::write_atomic;
use crate::error::{Error, Result};
use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};
use std::io::{self, Write};
use std::path::Path;

/// Indents objects, and writes arrays compactly.
#[derive(Default)]
struct CompactArrays(PrettyFormatter<'static>);

impl Formatter for CompactArrays {
    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.begin_object(writer)
    }

    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.end_object(writer)
    }

    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        self.0.begin_object_key(writer, is_first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.begin_object_value(writer)
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.0.end_object_value(writer)
    }
}

/// The text of `value`, with a final line end.
pub fn format_json(value: &impl Serialize) -> Result<String> {
    let mut serializer =
        serde_json::Serializer::with_formatter(Vec::new(), CompactArrays::default());
    value
        .serialize(&mut serializer)
        .map_err(|cause| Error::Failed(format!("cannot encode JSON: {cause}")))?;
    Ok(String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8") + "\n")
}

/// Writes `value` to `path`, atomically.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomic(path, format_json(value)?.as_bytes())
}
