//! Mip chains, whose alpha keeps a mask's coverage and whose transparent texels do not bleed.

use glam::{BVec4A, Vec4};
use image::RgbaImage;
use rayon::prelude::*;

/// The relative change in a mask's coverage from which its levels are dithered.
const MAX_COVERAGE_ERROR: f64 = 0.05;
/// Texels in the smallest parallel job.
const MIN_JOB_SIZE: usize = 1 << 14;

/// What a texture's alpha channel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlphaUse {
    /// Nothing, or data that is independent of the colour.
    Data,
    /// Opacity.
    Blend,
    /// A mask, which texels of at least this alpha pass. Coarser levels hold the share that does.
    Mask(u8),
}

/// RGBA texels, row by row.
pub struct Level {
    pub texels: Vec<[u8; 4]>,
    width: usize,
    height: usize,
}

/// Every level down to one texel. With `is_srgb`, colours are averaged as squares, as the shader blends them.
pub fn build_chain(image: &RgbaImage, is_srgb: bool, alpha_use: AlphaUse) -> Vec<Level> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let mut chain = vec![Level { texels: image.as_raw().as_chunks().0.to_vec(), width, height }];
    while let Some(level) = chain.last().filter(|level| level.texels.len() > 1) {
        let alpha_use = match alpha_use {
            AlphaUse::Mask(_) if chain.len() > 1 => AlphaUse::Blend,
            _ => alpha_use,
        };
        chain.push(level.halve(is_srgb, alpha_use));
    }
    if alpha_use != AlphaUse::Data {
        for index in (1..chain.len()).rev() {
            let (finer, coarser) = chain.split_at_mut(index);
            finer[index - 1].fill_transparent_texels(&coarser[0]);
        }
    }
    chain
}

/// The first level of a mask's `chain` at which a threshold of one half loses or gains coverage.
pub fn find_dither_level(chain: &[Level], min_alpha: u8) -> Option<usize> {
    let base = &chain[0].texels;
    let expected =
        base.iter().filter(|texel| texel[3] >= min_alpha).count() as f64 / base.len() as f64;
    let tolerance = MAX_COVERAGE_ERROR * expected.min(1.0 - expected);
    (1..chain.len()).find(|&index| (chain[index].estimate_coverage() - expected).abs() > tolerance)
}

impl Level {
    fn halve(&self, is_srgb: bool, alpha_use: AlphaUse) -> Self {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        // A texel covers two of the finer level on each axis, or three at an odd edge.
        let get_span =
            |at: usize, full: usize, half: usize| at * full / half..(at + 1) * full / half;
        let texels = (0..width * height).into_par_iter().with_min_len(MIN_JOB_SIZE).map(|index| {
            let rows = get_span(index / width, self.height, height);
            let columns = get_span(index % width, self.width, width);
            let texels = rows.flat_map(|row| &self.texels[row * self.width..][columns.clone()]);
            average_texels(texels, is_srgb, alpha_use)
        });
        Self { texels: texels.collect(), width, height }
    }

    /// Gives each invisible texel the colour of its surroundings, which a filter mixes into its neighbours.
    fn fill_transparent_texels(&mut self, coarser: &Self) {
        let (width, height) = (self.width, self.height);
        for (index, texel) in self.texels.iter_mut().enumerate().filter(|(_, texel)| texel[3] == 0)
        {
            let (x, y) =
                (index % width * coarser.width / width, index / width * coarser.height / height);
            let [r, g, b, _] = coarser.texels[y * coarser.width + x];
            *texel = [r, g, b, 0];
        }
    }

    /// The share of bilinear samples whose alpha is at least one half, from four in each cell.
    fn estimate_coverage(&self) -> f64 {
        let count_cell = |index: usize| {
            let (x, y) = (index % self.width, index / self.width);
            let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| {
                u32::from(
                    self.texels[(y + dy) % self.height * self.width + (x + dx) % self.width][3],
                )
            });
            let sums = [
                9 * a + 3 * (b + c) + d,
                9 * b + 3 * (a + d) + c,
                9 * c + 3 * (a + d) + b,
                9 * d + 3 * (b + c) + a,
            ];
            sums.iter().filter(|&&sum| sum >= 8 * 255).count()
        };
        let cells = (0..self.texels.len()).into_par_iter().with_min_len(MIN_JOB_SIZE);
        cells.map(count_cell).sum::<usize>() as f64 / (4 * self.texels.len()) as f64
    }
}

/// Where alpha is opacity, it weights the colours.
fn average_texels<'a>(
    texels: impl Iterator<Item = &'a [u8; 4]>,
    is_srgb: bool,
    alpha_use: AlphaUse,
) -> [u8; 4] {
    let is_squared = BVec4A::new(is_srgb, is_srgb, is_srgb, false);
    let (mut sum, mut total_weight) = (Vec4::ZERO, Vec4::ZERO);
    for &[r, g, b, alpha] in texels {
        let alpha = match alpha_use {
            AlphaUse::Mask(min_alpha) => u8::from(alpha >= min_alpha) * u8::MAX,
            _ => alpha,
        };
        let texel = Vec4::new(r.into(), g.into(), b.into(), alpha.into());
        let weight =
            if alpha_use == AlphaUse::Data { Vec4::ONE } else { Vec4::splat(texel.w).with_w(1.0) };
        sum += Vec4::select(is_squared, texel * texel, texel) * weight;
        total_weight += weight;
    }
    let mean = sum / total_weight.max(Vec4::ONE);
    (Vec4::select(is_squared, mean.map(f32::sqrt), mean) + 0.5).to_array().map(|value| value as u8)
}
