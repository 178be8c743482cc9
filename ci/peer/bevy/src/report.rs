//! Statistics and the PNG.

use std::{fs::File, io::BufWriter, path::Path};

use bevy::math::UVec2;
use serde_json::{Value, json};

use crate::Result;

pub fn round(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

fn sorted(samples: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples
}

fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let s = sorted(samples);
    round((s[(s.len() - 1) / 2] + s[s.len() / 2]) / 2.0)
}

/// Median, mean and nearest-rank 99th percentile of at least one sample.
pub fn summary(samples: &[f64]) -> Value {
    let s = sorted(samples.iter().copied());
    json!({
        "median": median(s.iter().copied()),
        "mean": round(s.iter().sum::<f64>() / s.len() as f64),
        "p99": round(s[(s.len() * 99).div_ceil(100) - 1]),
    })
}

/// The summary of whole laps of `keyframes` samples, with the medians that show drift.
pub fn lap_summary(samples: &[f64], keyframes: usize, per_keyframe: bool) -> Value {
    let mut value = summary(samples);
    value["lap_medians"] =
        (samples.chunks(keyframes)).map(|lap| median(lap.iter().copied())).collect();
    if per_keyframe {
        value["keyframe_medians"] = (0..keyframes)
            .map(|k| median(samples[k..].iter().step_by(keyframes).copied()))
            .collect();
    }
    value
}

/// The share of pixels that are not the black background.
pub fn coverage(rgba: &[u8]) -> f64 {
    let covered = rgba.chunks(4).filter(|pixel| pixel[..3] != [0; 3]).count();
    covered as f64 / (rgba.len() / 4) as f64
}

pub fn write_png(path: &Path, size: UVec2, rgba: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), size.x, size.y);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    Ok(writer.finish()?)
}
