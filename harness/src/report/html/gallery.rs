//! The images that a page embeds, within limits on its size and on the time to write it.
//!
//! Changed images of the worst cases come first. A file is embedded as it is while the size limit
//! allows, then as a smaller JPEG with an exact crop of its worst region. The rest are omitted.

use crate::schema::{Case, FrameDifference, ImageLimit, KeyFrame};
use crate::settings::common::REPORT_PICTURES;
use crate::store;
use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::{jpeg::JpegEncoder, png::PngDecoder, png::PngEncoder};
use image::{DynamicImage, ImageDecoder, ImageFormat};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};

/// Decoding this many pixels takes about half a second on two cores.
const MAX_DECODED_PIXELS: u64 = 100_000_000;
/// The long side of a reduced image, if it changed and if it did not.
const CHANGED_IMAGE_SIDE: u32 = 960;
const UNCHANGED_IMAGE_SIDE: u32 = 400;
const CROP_SIDE: u32 = 96;
const JPEG_QUALITY: u8 = 80;

/// Each class of pixel in a difference image: a CSS background and its meaning.
const LEGEND: &[[&str; 2]] =
    &[["#000060", "rounding"], ["#ffd000", "edge shift"], ["#ff0020", "outlier"]];
/// The same for a run stored by 0.1.0, whose verdicts have no `frame_differences`.
const VERSION_0_1_LEGEND: &[[&str; 2]] = &[
    ["#000060", "rounding, edge shift or isolated pixel"],
    ["linear-gradient(to right, #f02, #ff2)", "changed"],
];

/// A case's embedded images.
#[derive(Default, Serialize)]
pub struct Gallery<'a> {
    /// Whether the user asked for a page without images.
    is_withheld: bool,
    /// The number of frames whose files are missing or did not fit.
    omitted_count: usize,
    /// The width and height of the original files.
    size: [u32; 2],
    legend: &'static [[&'static str; 2]],
    image_limit: Option<ImageLimit>,
    /// The most changed first.
    frames: Vec<EmbeddedFrame<'a>>,
}

#[derive(Serialize)]
struct EmbeddedFrame<'a> {
    frame: u32,
    is_changed: bool,
    measured: Option<&'a FrameDifference>,
    is_lossy: bool,
    /// The left, top, width and height of each layer's `crop_url`.
    crop: Option<[u32; 4]>,
    candidate: Layer,
    baseline: Option<Layer>,
    difference: Option<Layer>,
}

#[derive(Serialize)]
struct Layer {
    url: String,
    crop_url: Option<String>,
}

/// One frame's files, which are embedded together or not at all.
struct FrameFiles<'a> {
    case_index: usize,
    frame: u32,
    /// The number of frames of the same case that take priority over it.
    rank: usize,
    is_changed: bool,
    measured: Option<&'a FrameDifference>,
    candidate: ImageFile,
    baseline: Option<ImageFile>,
    difference: Option<ImageFile>,
}

struct ImageFile {
    path: PathBuf,
    url_bytes: usize,
    size: [u32; 2],
}

/// A gallery for each of `cases`, which are worst first, in `byte_limit` bytes altogether.
/// Each case comes with its run directory, or with none to withhold its images.
pub fn build_galleries<'a>(
    cases: &[(&'a Case, Option<&Path>)],
    byte_limit: usize,
) -> Vec<Gallery<'a>> {
    let mut galleries = Vec::new();
    let mut all_files = Vec::new();
    for (case_index, &(case, directory)) in cases.iter().enumerate() {
        let directory =
            directory.filter(|_| case.settings.optional(&REPORT_PICTURES) == Some(true));
        let files = directory.map_or(vec![], |path| list_frame_files(case, case_index, path));
        let is_version_0_1 = (case.verdict.as_ref())
            .is_some_and(|v| v.frame_differences.is_empty() && !v.differences.is_empty());
        galleries.push(Gallery {
            is_withheld: directory.is_none(),
            omitted_count: directory.map_or(0, |_| case.key_frames.len()),
            size: files.first().map_or([0, 0], |files| files.candidate.size),
            legend: if is_version_0_1 { VERSION_0_1_LEGEND } else { LEGEND },
            image_limit: case.verdict.as_ref().and_then(|verdict| verdict.image_limit),
            frames: vec![],
        });
        all_files.extend(files);
    }
    // Every changed case gets a comparison, and every case an image, before any gets a second.
    all_files.sort_by_key(|files| {
        (files.rank > 0 && !files.is_changed, !files.is_changed, files.rank, files.case_index)
    });
    let frames: Vec<_> = select_encodings(&all_files, byte_limit)
        .into_par_iter()
        .filter_map(|(files, is_lossy)| Some((files.case_index, files.embed(is_lossy)?)))
        .collect();
    let mut free_bytes = byte_limit;
    for (case_index, frame) in frames {
        if let Some(remaining_bytes) = free_bytes.checked_sub(frame.count_bytes()) {
            free_bytes = remaining_bytes;
            galleries[case_index].omitted_count -= 1;
            galleries[case_index].frames.push(frame);
        }
    }
    galleries
}

/// The files of each of `case`'s frames, in order of priority.
fn list_frame_files<'a>(
    case: &'a Case,
    case_index: usize,
    directory: &Path,
) -> Vec<FrameFiles<'a>> {
    let index_frames = |keys: &'a [KeyFrame]| -> HashMap<u32, (usize, &'a str)> {
        keys.iter().enumerate().map(|(index, key)| (key.frame, (index, &*key.file))).collect()
    };
    let (verdict, baseline) = (case.verdict.as_ref(), case.baseline.as_deref());
    let baseline_keys = index_frames(baseline.map_or(&[], |baseline| &baseline.key_frames));
    let difference_keys = index_frames(verdict.map_or(&[], |verdict| &verdict.differences));
    let measured: HashMap<_, _> =
        verdict.iter().flat_map(|v| &v.frame_differences).map(|d| (d.frame, d)).collect();
    let open_frame = |&KeyFrame { frame, ref file }: &KeyFrame| {
        let candidate = ImageFile::open(directory, file)?;
        let is_changed = super::data::is_image_changed(case, frame);
        let open_layer = |keys: &HashMap<u32, (usize, &str)>| {
            let (_, name) = keys.get(&frame).filter(|_| is_changed)?;
            ImageFile::open(directory, name).filter(|file| file.size == candidate.size)
        };
        let (baseline, difference) = (open_layer(&baseline_keys), open_layer(&difference_keys));
        let measured = measured.get(&frame).copied();
        Some(FrameFiles {
            case_index,
            frame,
            rank: 0,
            is_changed,
            measured,
            candidate,
            baseline,
            difference,
        })
    };
    let mut all_files: Vec<_> = case.key_frames.iter().filter_map(open_frame).collect();
    let stretch = verdict.and_then(|verdict| verdict.stretch);
    let focus_frame = stretch.map_or(case.frames / 2, |[first, last]| first.midpoint(last));
    all_files.sort_by_key(|files| {
        let damage_rank = difference_keys.get(&files.frame).map_or(usize::MAX, |key| key.0);
        (!files.is_changed, damage_rank, files.frame.abs_diff(focus_frame))
    });
    all_files.iter_mut().enumerate().for_each(|(rank, files)| files.rank = rank);
    all_files
}

/// The frames to embed, each with whether it must be lossy.
fn select_encodings<'a, 'b>(
    all_files: &'b [FrameFiles<'a>],
    byte_limit: usize,
) -> Vec<(&'b FrameFiles<'a>, bool)> {
    let all_fit = all_files.iter().map(FrameFiles::count_bytes).sum::<usize>() <= byte_limit;
    let mut free_exact_bytes = if all_fit { byte_limit } else { byte_limit * 2 / 3 };
    let mut free_pixels = MAX_DECODED_PIXELS;
    let mut encodings = Vec::new();
    for files in all_files {
        let bytes = files.count_bytes();
        // Exact pixels are worth their bytes only where they changed, or where they are cheap.
        let prefers_exact = all_fit || files.is_changed || bytes <= byte_limit / all_files.len();
        if prefers_exact && bytes <= free_exact_bytes {
            free_exact_bytes -= bytes;
            encodings.push((files, false));
        } else if let Some(remaining_pixels) = free_pixels.checked_sub(files.count_pixels()) {
            free_pixels = remaining_pixels;
            encodings.push((files, true));
        }
    }
    encodings
}

impl EmbeddedFrame<'_> {
    fn count_bytes(&self) -> usize {
        let layers = [&self.candidate].into_iter().chain(&self.baseline).chain(&self.difference);
        layers.map(|layer| layer.url.len() + layer.crop_url.as_ref().map_or(0, String::len)).sum()
    }
}

impl<'a> FrameFiles<'a> {
    fn list_files(&self) -> impl Iterator<Item = &ImageFile> {
        [&self.candidate].into_iter().chain(&self.baseline).chain(&self.difference)
    }

    fn count_bytes(&self) -> usize {
        self.list_files().map(|file| file.url_bytes).sum()
    }

    fn count_pixels(&self) -> u64 {
        self.list_files().map(|file| u64::from(file.size[0]) * u64::from(file.size[1])).sum()
    }

    fn embed(&self, is_lossy: bool) -> Option<EmbeddedFrame<'a>> {
        let Self { frame, is_changed, measured, .. } = *self;
        let crop = measured.filter(|_| is_lossy).map(|measured| {
            let [(left, width), (top, height)] = [0, 1].map(|axis| {
                let length = CROP_SIDE.min(self.candidate.size[axis]);
                let start = measured.position[axis].saturating_sub(length / 2);
                (start.min(self.candidate.size[axis] - length), length)
            });
            [left, top, width, height]
        });
        let side = if is_changed { CHANGED_IMAGE_SIDE } else { UNCHANGED_IMAGE_SIDE };
        let encode =
            |file: &ImageFile| if is_lossy { file.encode_lossy(side, crop) } else { file.encode() };
        Some(EmbeddedFrame {
            frame,
            is_changed,
            measured,
            is_lossy,
            crop,
            candidate: encode(&self.candidate)?,
            baseline: self.baseline.as_ref().and_then(encode),
            difference: self.difference.as_ref().and_then(encode),
        })
    }
}

impl ImageFile {
    /// Opens `name` only if it is a PNG file inside `directory`, whatever a document names.
    fn open(directory: &Path, name: &str) -> Option<Self> {
        let path = store::resolve_inside(directory, name).ok()?;
        let file = std::fs::File::open(&path).ok()?;
        let url_bytes =
            file.metadata().ok()?.len() as usize * 4 / 3 + "data:image/png;base64,===".len();
        let size = PngDecoder::new(BufReader::new(file)).ok()?.dimensions().into();
        Some(Self { path, url_bytes, size })
    }

    fn encode(&self) -> Option<Layer> {
        let url = to_data_url(ImageFormat::Png, &std::fs::read(&self.path).ok()?);
        Some(Layer { url, crop_url: None })
    }

    fn encode_lossy(&self, max_side: u32, crop: Option<[u32; 4]>) -> Option<Layer> {
        let image = DynamicImage::from(store::read_image(&self.path).ok()?);
        let side = max_side.min(image.width().max(image.height()));
        let mut jpeg = Vec::new();
        let encoder = JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY);
        image.thumbnail(side, side).into_rgb8().write_with_encoder(encoder).ok()?;
        let crop_url = crop.and_then(|[left, top, width, height]| {
            let mut png = Vec::new();
            let cropped = image.crop_imm(left, top, width, height);
            cropped.write_with_encoder(PngEncoder::new(&mut png)).ok()?;
            Some(to_data_url(ImageFormat::Png, &png))
        });
        Some(Layer { url: to_data_url(ImageFormat::Jpeg, &jpeg), crop_url })
    }
}

fn to_data_url(format: ImageFormat, bytes: &[u8]) -> String {
    format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::image::draw_difference;
    use crate::schema::Sides;
    use image::{Rgba, RgbaImage};

    #[test]
    fn the_legend_has_the_colours_of_the_difference_image() {
        let draw_wall = |edge| {
            RgbaImage::from_fn(32, 16, |x, _| Rgba([if x < edge { 200 } else { 0 }, 0, 0, 255]))
        };
        let mut candidate = draw_wall(9);
        candidate[(16, 8)] = Rgba([1, 0, 0, 255]);
        candidate[(24, 8)] = Rgba([255; 4]);
        let difference = draw_difference(Sides { baseline: &draw_wall(8), candidate: &candidate });
        for (x, meaning) in [(16, "rounding"), (8, "edge shift"), (24, "outlier")] {
            let Rgba([red, green, blue, _]) = difference[(x, 8)];
            let colour = format!("#{red:02x}{green:02x}{blue:02x}");
            assert!(
                LEGEND.iter().any(|entry| *entry == [&*colour, meaning]),
                "{meaning}: {colour}"
            );
        }
    }
}
