//! One encoded image: its format, its size and its texels.

use super::{files, text::CUT_SHORT};
use crate::scene::{asset::ImageSource, error::Parsed, limits};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ImageFormat, ImageReader, RgbaImage};
use std::{borrow::Cow, io::Cursor};

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb";

/// An encoded image whose header is valid.
pub struct ImageFile<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub hash: u128,
    pub size: (u32, u32),
    /// None for KTX2.
    format: Option<ImageFormat>,
}

impl<'a> ImageFile<'a> {
    pub fn read(source: &'a ImageSource) -> Parsed<Self> {
        let (bytes, extension) = match source {
            ImageSource::Embedded(bytes) => (Cow::from(bytes), String::new()),
            ImageSource::File(path) => {
                (files::read(path, limits::FILE_BYTES)?.into(), files::extension(path))
            }
        };
        let (format, size) = if bytes.starts_with(KTX2_SIGNATURE) {
            (None, open_ktx2(&bytes)?.base_dimensions())
        } else {
            // TGA alone has no signature.
            let format = (image::guess_format(&bytes).ok())
                .filter(|format| format.reading_enabled())
                .or((extension == "tga").then_some(ImageFormat::Tga))
                .ok_or("it is not PNG, JPEG, WebP, KTX2, TGA or BMP; convert it to one of these")?;
            let size = open_reader(&bytes, format).into_dimensions();
            (Some(format), size.map_err(|error| error.to_string())?)
        };
        let file = Self { hash: twox_hash::XxHash3_128::oneshot(&bytes), bytes, size, format };
        file.check_size().map(|()| file)
    }

    pub fn is_ktx2(&self) -> bool {
        self.format.is_none()
    }

    pub fn decode(&self) -> Parsed<RgbaImage> {
        let Some(format) = self.format else {
            let texels =
                open_ktx2(&self.bytes)?.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE);
            let texels =
                texels.map_err(|error| format!("its KTX2 data does not decode: {error:?}"))?;
            return RgbaImage::from_raw(self.size.0, self.size.1, texels)
                .ok_or(CUT_SHORT.to_owned());
        };
        let image = open_reader(&self.bytes, format).decode();
        image.map(|image| image.into_rgba8()).map_err(|error| error.to_string())
    }

    /// Checks the header's size before decoding, so that a truncated file cannot allocate much memory.
    fn check_size(&self) -> Parsed<()> {
        let (width, height) = self.size;
        limits::TEXTURE_SIDE.check(width.max(height))?;
        let max_texels_per_byte = match self.format {
            // One bit for a block of 64 texels.
            Some(ImageFormat::Jpeg) => 8 * 64,
            // One bit for each texel, before deflate's 1032 to 1.
            Some(ImageFormat::Png) => 8 * 1032,
            // A run of 128 texels takes two bytes.
            Some(ImageFormat::Tga) => 64,
            _ => u64::MAX,
        };
        match u64::from(width) * u64::from(height) {
            0 => Err(format!("its size is {width}x{height} texels")),
            count if count > max_texels_per_byte.saturating_mul(self.bytes.len() as u64) => {
                Err(format!("its header claims {width}x{height} texels; {CUT_SHORT}"))
            }
            _ => Ok(()),
        }
    }
}

fn open_reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    // The sizes are checked against our own limits, which are higher.
    reader.no_limits();
    reader
}

fn open_ktx2(bytes: &[u8]) -> Parsed<Transcoder<'_>> {
    Transcoder::new(bytes).map_err(|_| "this KTX2 is damaged, or is not UASTC or ETC1S".to_owned())
}
