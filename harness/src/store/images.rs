//! Stored PNG files.

use super::files::{read_file, resolve_inside};
use crate::error::{Error, Result};
use crate::schema::KeyFrame;
use crate::settings::Size;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ImageFormat, ImageReader, ImageResult, RgbaImage};
use std::collections::BTreeMap;
use std::path::Path;

/// The chunk with which every PNG ends.
const PNG_END: &[u8] = b"IEND\xae\x42\x60\x82";

/// The bytes of PNG files, by frame index.
pub type EncodedImages = BTreeMap<u32, Vec<u8>>;

/// Reads a PNG without decoding it.
fn read_png(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_file(path)?;
    match image::guess_format(&bytes) {
        Ok(ImageFormat::Png) if bytes.ends_with(PNG_END) => Ok(bytes),
        Ok(ImageFormat::Png) => Err(Error::in_file(path, "is truncated; copy it again")),
        _ => Err(Error::in_file(path, "is not a PNG; if git changed it, mark *.png as binary")),
    }
}

/// Reads `key_frames`, whose files are relative to `directory`.
pub fn read_key_frames(directory: &Path, key_frames: &[KeyFrame]) -> Result<EncodedImages> {
    key_frames
        .iter()
        .map(|key| Ok((key.frame, read_png(&resolve_inside(directory, &key.file)?)?)))
        .collect()
}

/// Decodes a PNG of any size that a run can have.
pub fn decode_image(bytes: &[u8]) -> ImageResult<RgbaImage> {
    let mut limits = image::Limits::no_limits();
    limits.max_image_width = Some(Size::LONGEST_SIDE);
    limits.max_image_height = Some(Size::LONGEST_SIDE);
    let mut reader = ImageReader::with_format(std::io::Cursor::new(bytes), ImageFormat::Png);
    reader.limits(limits);
    Ok(reader.decode()?.into_rgba8())
}

pub fn read_image(path: &Path) -> Result<RgbaImage> {
    decode_image(&read_png(path)?).map_err(|cause| Error::in_file(path, cause))
}

/// The same pixels in a smaller file. Runs use a fast encoder, and baselines are committed.
pub(super) fn recompress_png(bytes: &[u8]) -> ImageResult<Vec<u8>> {
    let image = decode_image(bytes)?;
    let is_opaque = image.pixels().all(|pixel| pixel[3] == u8::MAX);
    let image = DynamicImage::from(image);
    let image = if is_opaque { image.into_rgb8().into() } else { image };
    let mut smaller = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut smaller, CompressionType::Default, FilterType::Adaptive);
    image.write_with_encoder(encoder)?;
    Ok(smaller)
}
