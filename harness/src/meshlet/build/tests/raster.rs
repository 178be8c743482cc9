//! A plain orthographic rasteriser, to compare what a cut shows with what the source shows.

use super::cuts::cut;
use crate::meshlet::build::Baked;
use glam::{Quat, Vec2, Vec3};

/// The images cover this distance on each side of the origin.
const HALF_EXTENT: f32 = 1.6;
/// Samples along a pixel's side. Several make the measured coverage of thin parts less noisy.
const SAMPLES_PER_PIXEL: f32 = 4.0;

#[derive(Clone, Copy)]
pub struct Sample {
    depth: f32,
    pub mesh: usize,
    /// The first corner's.
    pub uv: Vec2,
    /// Whether the normals of all three corners are on the front of the triangle.
    pub has_front_normals: bool,
}

pub struct Image {
    side: usize,
    pub samples: Vec<Option<Sample>>,
    /// With back faces.
    pub triangle_count: usize,
}

pub struct View {
    pub rotation: Quat,
    pub pixel_size: f32,
    pub is_two_sided: bool,
}

impl View {
    /// A view along no axis of the meshes.
    pub fn new(pixel_size: f32, is_two_sided: bool) -> Self {
        let rotation =
            Quat::from_rotation_z(0.2) * Quat::from_rotation_x(0.35) * Quat::from_rotation_y(0.3);
        Self { rotation, pixel_size, is_two_sided }
    }

    /// Draws the cut for an error of `lod_error` pixels.
    pub fn draw_cut(&self, bakes: &[Baked], lod_error: f32) -> Image {
        let scale = SAMPLES_PER_PIXEL / self.pixel_size;
        let side = (2.0 * HALF_EXTENT * scale) as usize;
        let mut image = Image { side, samples: vec![None; side * side], triangle_count: 0 };
        for (mesh, baked) in bakes.iter().enumerate() {
            for indices in cut(baked, |error, _| error >= lod_error * self.pixel_size) {
                let vertices = indices.map(|index| baked.get_vertex(index));
                let [a, b, c] = vertices.map(|vertex| vertex.position);
                let face = (b - a).cross(c - a);
                let sample = Sample {
                    depth: 0.0,
                    mesh,
                    uv: baked.uvs[0].get(indices[0] as usize).map_or(Vec2::ZERO, |&uv| uv.into()),
                    has_front_normals: vertices
                        .iter()
                        .all(|v| decode_normal(v.normal).dot(face) > 0.0),
                };
                let corners =
                    [a, b, c].map(|position| (self.rotation * position + HALF_EXTENT) * scale);
                image.draw_triangle(corners, sample, self.is_two_sided);
            }
        }
        image
    }
}

pub fn decode_normal(normal: [i16; 2]) -> Vec3 {
    let [x, y] = normal.map(|value| (f32::from(value) / 32767.0).max(-1.0));
    let z = 1.0 - x.abs() - y.abs();
    let unfold = |value: f32| value + z.min(0.0) * value.signum();
    Vec3::new(unfold(x), unfold(y), z).normalize()
}

impl Image {
    fn draw_triangle(&mut self, corners: [Vec3; 3], sample: Sample, is_two_sided: bool) {
        self.triangle_count += 1;
        let [a, b, c] = corners.map(|corner| corner.as_dvec3().truncate());
        let area = (b - a).perp_dot(c - a);
        if area == 0.0 || (area < 0.0 && !is_two_sided) {
            return;
        }
        let (min, max) = (a.min(b).min(c).ceil().as_usizevec2(), a.max(b).max(c).as_usizevec2());
        for y in min.y..=max.y.min(self.side - 1) {
            for x in min.x..=max.x.min(self.side - 1) {
                let [a, b, c] = [a, b, c].map(|corner| corner - glam::dvec2(x as f64, y as f64));
                let weights =
                    [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)].map(|w| (w / area) as f32);
                let depth = (0..3).map(|corner| weights[corner] * corners[corner].z).sum();
                let stored = &mut self.samples[y * self.side + x];
                if weights.iter().all(|&weight| weight >= 0.0)
                    && stored.is_none_or(|old| depth >= old.depth)
                {
                    *stored = Some(Sample { depth, ..sample });
                }
            }
        }
    }

    pub fn count_covered_pixels(&self) -> f32 {
        self.samples.iter().flatten().count() as f32 / (SAMPLES_PER_PIXEL * SAMPLES_PER_PIXEL)
    }

    /// The share of the covered samples whose key `reference` has nowhere within a pixel.
    pub fn compute_mismatch<K: PartialEq>(
        &self,
        reference: &Self,
        get_key: impl Fn(&Sample) -> K,
    ) -> f32 {
        let radius = SAMPLES_PER_PIXEL as usize;
        let is_mismatch = |(index, sample): &(usize, &Option<Sample>)| {
            let get_range =
                |center: usize| center.saturating_sub(radius)..(center + radius + 1).min(self.side);
            let rows = get_range(index / self.side)
                .map(|y| &reference.samples[y * self.side..][get_range(index % self.side)]);
            let mut neighbors = rows.flatten().flatten().peekable();
            sample.is_some_and(|sample| {
                neighbors.peek().is_some()
                    && neighbors.all(|other| get_key(other) != get_key(&sample))
            })
        };
        self.samples.iter().enumerate().filter(is_mismatch).count() as f32
            / self.samples.iter().flatten().count() as f32
    }
}
