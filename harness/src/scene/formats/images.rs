//! The images of a scene's textures. Each distinct one is decoded once, however many files name it.

use super::{decoders::ImageFile, files, text::clipped};
use crate::scene::{
    asset::{Asset, EncodedImage, ImageSource, PendingImage},
    error::Parsed,
    limits,
    model::Material,
};
use image::{Pixel, Rgba, RgbaImage, imageops};
use rayon::prelude::*;
use std::{collections::HashMap, path::Path};

/// The image called `name`.
pub fn label_source(name: &str, source: Parsed<ImageSource>) -> EncodedImage {
    EncodedImage { label: format!("the texture `{}`", clipped(name)), source }
}

/// The image file that a file in `directory` calls `name`.
pub fn locate_file(directory: &Path, name: &str) -> EncodedImage {
    label_source(name, files::locate_side_file(directory, name).map(ImageSource::File))
}

/// Adds a pending image for each image index in the asset's materials. `locate` maps such an index,
/// which is the reader's own until now, to its colour and opacity images.
pub fn register(asset: &mut Asset, locate: impl Fn(u32) -> [Option<EncodedImage>; 2]) {
    let mut indices = HashMap::new();
    for texture in asset.scene.materials.iter_mut().flat_map(Material::textures).flatten() {
        texture.image = *indices.entry(texture.image).or_insert_with_key(|&own_index| {
            let index = asset.scene.images.len() as u32;
            asset.scene.images.push(RgbaImage::default());
            asset.pending_images.push(PendingImage { index, layers: locate(own_index) });
            index
        });
    }
}

/// Decodes the pending images in parallel; those with equal bytes become one. An image that cannot
/// be read is removed from its materials, and the result has a message for it.
pub fn decode_pending(asset: &mut Asset) -> Parsed<Vec<String>> {
    let pending = std::mem::take(&mut asset.pending_images);
    let sources = pending.iter().flat_map(|image| image.layers.iter().flatten());
    let sources: HashMap<_, _> = sources.map(|layer| (&layer.source, ())).collect();
    let files: HashMap<_, Parsed<ImageFile>> = (sources.into_par_iter())
        .map(|(source, ())| {
            (source, source.as_ref().map_err(Clone::clone).and_then(ImageFile::read))
        })
        .collect();

    let scene = &mut asset.scene;
    let mut canonical_indices: Vec<_> = (0..scene.images.len()).map(Some).collect();
    let (mut errors, mut jobs, mut by_hash, mut texel_count) =
        (Vec::new(), Vec::new(), HashMap::new(), 0);
    for image in &pending {
        let index = image.index as usize;
        let layers = image.layers.each_ref().map(|layer| {
            let EncodedImage { label, source } = layer.as_ref()?;
            Some(
                files[source]
                    .as_ref()
                    .map(|file| (label.as_str(), file))
                    .map_err(|cause| format!("{label}: {cause}")),
            )
        });
        match layers.map(Option::transpose) {
            [Ok(color), Ok(opacity)] => {
                let key = [color, opacity].map(|layer| layer.map(|(_, file)| file.hash));
                canonical_indices[index] = Some(*by_hash.entry(key).or_insert_with(|| {
                    jobs.push((index, [color, opacity]));
                    index
                }));
            }
            layers => {
                errors.extend(layers.into_iter().filter_map(Result::err));
                canonical_indices[index] = None;
            }
        }
    }
    for (label, file) in jobs.iter().flat_map(|(_, layers)| layers.iter().flatten()) {
        texel_count += u64::from(file.size.0) * u64::from(file.size.1);
        limits::TEXELS.check(texel_count).map_err(|cause| format!("{label}: {cause}"))?;
    }

    let decoded: Vec<_> = jobs.par_iter().map(|&(_, layers)| decode_layers(layers)).collect();
    let mut is_translucent = vec![false; scene.images.len()];
    let mut ktx2_files = HashMap::new();
    for (&(index, [color, opacity]), image) in jobs.iter().zip(decoded) {
        match image {
            Ok(image) => scene.images[index] = image,
            Err(message) => {
                errors.push(message);
                canonical_indices[index] = None;
            }
        }
        is_translucent[index] = opacity.is_some() && has_partial_alpha(&scene.images[index]);
        let ktx2 = color.filter(|(_, file)| file.is_ktx2() && opacity.is_none());
        ktx2_files.extend(ktx2.map(|(_, file)| (index, file.bytes.to_vec())));
    }

    let mut new_indices = vec![None; scene.images.len()];
    for (index, image) in std::mem::take(&mut scene.images).into_iter().enumerate() {
        if canonical_indices[index] == Some(index) {
            let new_index = scene.add_image(image);
            new_indices[index] = Some(new_index);
            scene.ktx2_files.extend(ktx2_files.remove(&index).map(|bytes| (new_index, bytes)));
        }
    }
    for material in &mut scene.materials {
        let base_image =
            material.base_color_texture.and_then(|t| canonical_indices[t.image as usize]);
        if base_image.is_some_and(|index| is_translucent[index]) {
            (material.blended, material.alpha_cutoff) = (true, None);
        }
        for slot in material.textures() {
            *slot = slot.and_then(|mut texture| {
                texture.image = new_indices[canonical_indices[texture.image as usize]?]?;
                Some(texture)
            });
        }
    }
    errors.dedup();
    Ok(errors)
}

/// The colour image, with the opacity image as its alpha. Either may be absent.
fn decode_layers(layers: [Option<(&str, &ImageFile)>; 2]) -> Parsed<RgbaImage> {
    let is_one_file = matches!(layers, [Some((_, a)), Some((_, b))] if a.hash == b.hash);
    let decode = |layer: Option<(&str, &ImageFile)>| {
        let decode_file = |(label, file): (&str, &ImageFile)| {
            file.decode().map_err(|cause| format!("{label}: {cause}"))
        };
        layer.map(decode_file).transpose()
    };
    let color =
        decode(layers[0])?.unwrap_or_else(|| RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4])));
    let Some(opacity) = decode(layers[1].filter(|_| !is_one_file))? else { return Ok(color) };

    let has_alpha = opacity.pixels().any(|texel| texel[3] != u8::MAX);
    let (width, height) =
        (color.width().max(opacity.width()), color.height().max(opacity.height()));
    let [mut color, opacity] =
        [color, opacity].map(|image| match image.dimensions() == (width, height) {
            true => image,
            false => imageops::resize(&image, width, height, imageops::FilterType::Triangle),
        });
    for (texel, opacity) in color.pixels_mut().zip(opacity.pixels()) {
        texel[3] = if has_alpha { opacity[3] } else { opacity.to_luma()[0] };
    }
    Ok(color)
}

/// MTL does not say whether an opacity map is a cut-out, whose edges alone are partly opaque.
fn has_partial_alpha(image: &RgbaImage) -> bool {
    let count_above = |alpha: u8| image.pixels().filter(|texel| texel[3] > alpha).count();
    let (visible_count, opaque_count) = (count_above(16), count_above(239));
    2 * opaque_count < visible_count
}
