//! Typed values in buffer views: strided, sparse and quantised.

use super::{
    document::Document,
    json::{self, item},
};
use crate::scene::{error::Parsed, formats::text::clipped, limits};
use std::borrow::Cow;

/// How many zeros an accessor with no data behind it may stand for.
const UNBACKED: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn of(code: u32) -> Parsed<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            // Signed integers are not in the standard, but exporters use them for indices.
            5124 | 5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(format!("{code} is not a component type")),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that stands for 1 when normalised.
    fn full(self) -> Option<f32> {
        match self {
            Self::I8 => Some(127.0),
            Self::U8 => Some(255.0),
            Self::I16 => Some(32767.0),
            Self::U16 => Some(65535.0),
            Self::U32 | Self::F32 => None,
        }
    }
}

/// `count` elements, all of which lie within its bytes.
#[derive(Clone)]
pub struct Accessor<'a> {
    pub count: usize,
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: Component,
    /// The components in each element.
    pub width: usize,
    /// What a normalised value is divided by.
    full: Option<f32>,
}

impl<'a> Accessor<'a> {
    /// Accessor `index`, which must have one of `widths` components in each element.
    pub fn open(document: &'a Document, index: usize, widths: &[usize]) -> Parsed<Self> {
        let json = item(&document.root.accessors, index, "accessor")?;
        Self::read(document, json, widths).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    /// An accessor whose values a decompressor gives, when asked for so many in each element.
    pub fn decoded(
        json: &json::Accessor,
        widths: &[usize],
        values: impl FnOnce(usize) -> Vec<f32>,
    ) -> Parsed<Self> {
        let width = width(json, widths)?;
        let bytes: Vec<u8> = values(width).into_iter().flat_map(f32::to_le_bytes).collect();
        let full = Component::of(json.component_type)?.full().filter(|_| json.normalized);
        let (stride, component) = (4 * width, Component::F32);
        Ok(Self {
            count: bytes.len() / stride,
            bytes: bytes.into(),
            stride,
            component,
            width,
            full,
        })
    }

    fn read(document: &'a Document, json: &json::Accessor, widths: &[usize]) -> Parsed<Self> {
        let (component, width) = (Component::of(json.component_type)?, width(json, widths)?);
        let (count, size) = (json.count, component.size() * width);
        limits::VERTICES.check(count)?;
        let patches = json.sparse.as_ref().map(|sparse| {
            let part = |part: &json::SparsePart, component, width| {
                let (bytes, _) = document.view(part.buffer_view)?;
                Self::within(bytes, part.byte_offset, 0, sparse.count, component, width)
            };
            let places = part(&sparse.indices, Component::of(sparse.indices.component_type)?, 1)?;
            Parsed::Ok((places.integers()?, part(&sparse.values, component, width)?))
        });
        let patches = patches.transpose()?;
        let mut accessor = match json.buffer_view {
            Some(view) => {
                let (bytes, stride) = document.view(view)?;
                Self::within(bytes, json.byte_offset, stride, count, component, width)?
            }
            None if count
                > UNBACKED + patches.as_ref().map_or(0, |(places, _)| 16 * places.len()) =>
            {
                return Err(format!("it claims {count} values, but has no buffer view"));
            }
            None => Self {
                count,
                bytes: vec![0; count * size].into(),
                stride: size,
                component,
                width,
                full: None,
            },
        };
        if let Some((places, values)) = patches {
            let (stride, bytes) = (accessor.stride, accessor.bytes.to_mut());
            for (place, value) in places.into_iter().zip(values.bytes.chunks(size)) {
                if place as usize >= count {
                    return Err(format!(
                        "sparse index {place} is out of range; it has {count} values"
                    ));
                }
                bytes[place as usize * stride..][..size].copy_from_slice(value);
            }
        }
        Ok(Self { full: component.full().filter(|_| json.normalized), ..accessor })
    }

    fn within(
        view: &'a [u8],
        offset: usize,
        stride: usize,
        count: usize,
        component: Component,
        width: usize,
    ) -> Parsed<Self> {
        let size = component.size() * width;
        let stride = if stride == 0 { size } else { stride };
        if stride < size {
            return Err(format!("its stride of {stride} is less than its {size} bytes a value"));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = view.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            format!(
                "it claims {count} values, more than its buffer view of {} bytes holds",
                view.len()
            )
        })?;
        Ok(Self { count, bytes: bytes.into(), stride, component, width, full: None })
    }

    /// Element `index`, which is below `count`. Components that it lacks are 1.
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        let element = &self.bytes[index * self.stride..];
        let mut values = [1.0; N];
        for (at, value) in values.iter_mut().enumerate().take(self.width) {
            let raw = match self.component {
                Component::I8 => (element[at] as i8).into(),
                Component::U8 => element[at].into(),
                Component::I16 => i16::from_le_bytes(element.as_chunks().0[at]).into(),
                Component::U16 => u16::from_le_bytes(element.as_chunks().0[at]).into(),
                Component::U32 => u32::from_le_bytes(element.as_chunks().0[at]) as f32,
                Component::F32 => f32::from_le_bytes(element.as_chunks().0[at]),
            };
            *value = self.full.map_or(raw, |full| (raw / full).max(-1.0));
        }
        values
    }

    pub fn integers(&self) -> Parsed<Vec<u32>> {
        let elements = self.bytes.chunks(self.stride);
        Ok(match self.component {
            Component::U8 | Component::I8 => elements.map(|e| e[0].into()).collect(),
            Component::U16 | Component::I16 => {
                elements.map(|e| u16::from_le_bytes([e[0], e[1]]).into()).collect()
            }
            Component::U32 => elements.map(|e| u32::from_le_bytes(e.as_chunks().0[0])).collect(),
            Component::F32 => return Err("indices must be integers, not floats".to_owned()),
        })
    }
}

fn width(json: &json::Accessor, allowed: &[usize]) -> Parsed<usize> {
    let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
    let width = widths.iter().find(|(shape, _)| *shape == json.shape).map(|&(_, width)| width);
    let width = width.filter(|width| allowed.contains(width));
    width.ok_or_else(|| {
        format!(
            "its type is `{}`, but its use needs {} components",
            clipped(&json.shape),
            allowed[0]
        )
    })
}
