//! A glTF or GLB file's JSON, and its binary data, which is fetched when first used.

use super::{
    json::{self, item},
    meshopt,
};
use crate::scene::{
    error::Parsed,
    formats::{
        files,
        text::{CUT_SHORT, clipped},
    },
};
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// Begins a GLB.
const MAGIC: &[u8] = b"glTF";

type Lazy = Vec<OnceLock<Parsed<Vec<u8>>>>;

pub struct Document<'a> {
    pub root: json::Root,
    folder: &'a Path,
    /// A GLB's own buffer.
    embedded: Option<&'a [u8]>,
    buffers: Lazy,
    decompressed: Lazy,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8], folder: &'a Path) -> Parsed<Self> {
        let (json, embedded) =
            if bytes.starts_with(MAGIC) { chunks(bytes)? } else { (bytes, None) };
        let root = root(files::decode(json).trim_end_matches('\0'))?;
        check_version(&root.asset.version)?;
        let lazy = |count| vec![OnceLock::new(); count];
        let (buffers, decompressed) = (lazy(root.buffers.len()), lazy(root.buffer_views.len()));
        Ok(Self { root, folder, embedded, buffers, decompressed })
    }

    /// A buffer view's bytes, decompressed, and its stride, which is 0 when they are packed.
    pub fn view(&self, index: usize) -> Parsed<(&[u8], usize)> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = match &view.extensions.meshopt {
            None => self.range(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => borrowed(self.decompressed[index].get_or_init(|| {
                meshopt::decode(
                    packed,
                    self.range(packed.buffer, packed.byte_offset, packed.byte_length)?,
                )
            })),
        };
        Ok((bytes.map_err(|cause| format!("buffer view {index}: {cause}"))?, view.byte_stride))
    }

    fn range(&self, index: usize, offset: usize, length: usize) -> Parsed<&[u8]> {
        let buffer = match &item(&self.root.buffers, index, "buffer")?.uri {
            None => {
                self.embedded.filter(|_| index == 0).ok_or(format!("buffer {index} has no data"))?
            }
            Some(uri) => borrowed(self.buffers[index].get_or_init(|| {
                self.fetch(uri).map_err(|cause| format!("`{}`: {cause}", clipped(uri)))
            }))?,
        };
        buffer.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            let name =
                self.root.buffers[index].uri.as_deref().filter(|uri| !uri.starts_with("data:"));
            let name = name.map_or(format!("buffer {index}"), |uri| format!("`{}`", clipped(uri)));
            format!(
                "it needs {length} bytes at {offset}, but {name} has {}; is it cut short?",
                buffer.len()
            )
        })
    }

    /// The local file that `uri` names.
    pub fn locate_file(&self, uri: &str) -> Parsed<PathBuf> {
        // Some exporters do not escape a `%` in a name.
        files::locate_side_file(self.folder, &percent_decode_str(uri).decode_utf8_lossy())
            .or_else(|cause| files::locate_side_file(self.folder, uri).map_err(|_| cause))
    }

    /// The bytes of a data URI or a local file.
    pub fn fetch(&self, uri: &str) -> Parsed<Vec<u8>> {
        let Some(data) = uri.strip_prefix("data:") else {
            return files::read(&self.locate_file(uri)?, crate::scene::limits::FILE_BYTES);
        };
        match data.split_once(',').ok_or("the data URI has no comma")? {
            (kind, text) if kind.ends_with("base64") => STANDARD_PAD_INDIFFERENT
                .decode(text)
                .map_err(|error| format!("bad base64: {error}")),
            (_, text) => Ok(percent_decode_str(text).collect()),
        }
    }
}

fn root(text: &str) -> Parsed<json::Root> {
    serde_json::from_str(text).or_else(|error| {
        let invalid = match error.is_eof() {
            true => format!("{CUT_SHORT}: {error}"),
            false => format!("this is not valid glTF: {error}"),
        };
        let Ok(mut value) = serde_json::from_str::<Value>(text) else { return Err(invalid) };
        if let Some(version) = value.pointer("/asset/version") {
            check_version(version.to_string().trim_matches('"'))?;
        }
        respell(&mut value);
        serde_json::from_value(value).map_err(|_| invalid)
    })
}

/// glTF allows `3.0` for an integer, and some exporters write `null` for what is absent.
fn respell(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(respell);
        }
        _ => {
            if let Some(whole) = value.as_f64().filter(|&number| number as u64 as f64 == number) {
                *value = (whole as u64).into();
            }
        }
    }
}

fn borrowed(stored: &Parsed<Vec<u8>>) -> Parsed<&[u8]> {
    stored.as_deref().map_err(Clone::clone)
}

fn check_version(version: &str) -> Parsed<()> {
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("") => Err("this is not glTF: it has no `asset.version`".to_owned()),
        _ => Err(format!("this is glTF {}, and only 2 is read; export it again", clipped(version))),
    }
}

fn word(bytes: &[u8], at: usize) -> Parsed<usize> {
    let word = bytes.get(at..).and_then(|rest| rest.first_chunk()).ok_or(CUT_SHORT)?;
    Ok(u32::from_le_bytes(*word) as usize)
}

/// Refuses a GLB of `held` bytes whose `head` claims more.
pub fn admit(head: &[u8], held: u64) -> Parsed<()> {
    if !head.starts_with(MAGIC) {
        return Ok(());
    }
    check_version(&word(head, 4)?.to_string())?;
    match word(head, 8)? as u64 {
        total if total > held => {
            Err(format!("its header claims {total} bytes, but it has {held}; {CUT_SHORT}"))
        }
        _ => Ok(()),
    }
}

/// A GLB's JSON and binary chunks.
fn chunks(bytes: &[u8]) -> Parsed<(&[u8], Option<&[u8]>)> {
    admit(bytes, bytes.len() as u64)?;
    let total = word(bytes, 8)?;
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= total {
        let chunk = bytes.get(at + 8..at + 8 + word(bytes, at)?);
        let chunk = chunk.ok_or("a chunk claims more bytes than the file has; is it cut short?")?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    Ok((json.ok_or("the GLB has no JSON chunk")?, binary))
}
