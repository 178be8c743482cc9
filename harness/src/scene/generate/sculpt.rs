//! A closed, rough ball.

use super::{parameters::Sculpt, shapes, textures::plain};
use crate::scene::{
    model::{Mesh, Scene},
    random::{fractal, noise},
};
use glam::{Affine3, Vec3, vec3};
use rayon::prelude::*;
use std::f32::consts::{PI, TAU};

pub fn sculpt(given: &Sculpt) -> Scene {
    let mut scene = Scene::default();
    let mesh = scene.add_mesh(rock(given.seed, given.triangles.0, given.relief.0));
    let clay = scene.add_material(plain([0.62, 0.36, 0.22], 0.0, 0.45));
    let object = scene.add_object("");
    scene.place(object, mesh, clay, Affine3::IDENTITY);
    scene
}

/// An octahedron, subdivided into about `triangles` and pushed out to a noisy sphere.
pub fn rock(seed: u32, triangles: u32, relief: f32) -> Mesh {
    let steps = (libm::round(libm::sqrt(f64::from(triangles) / 8.0)) as u32).max(1);
    // Vertices in a quarter of each ring of latitude, from the top pole to the bottom one.
    let quarter = |ring: u32| ring.min(2 * steps - ring);
    let length = |ring: u32| (4 * quarter(ring)).max(1);
    let ring_points = |ring: u32| {
        let (level, y) = libm::sincosf(PI * ring as f32 / (2 * steps) as f32);
        (0..length(ring)).map(move |index| {
            let (x, z) = libm::sincosf(TAU * index as f32 / length(ring) as f32);
            let direction = vec3(x * level, y, z * level);
            direction * (1.0 + relief * height(seed, direction))
        })
    };
    let positions = (0..2 * steps + 1).into_par_iter().flat_map_iter(ring_points).collect();

    let mut indices = Vec::with_capacity(24 * (steps as usize).pow(2));
    let mut first = 0;
    for ring in 0..2 * steps {
        let (upper, lower) = ((first, ring), (first + length(ring), ring + 1));
        let (short, long) = if ring < steps { (upper, lower) } else { (lower, upper) };
        for side in 0..4 {
            let at = |(first, ring), step| first + (side * quarter(ring) + step) % length(ring);
            let mut add =
                |a, b, c| indices.extend(if ring < steps { [a, b, c] } else { [a, c, b] });
            for step in 0..quarter(long.1) {
                add(at(short, step), at(long, step), at(long, step + 1));
                if step < quarter(short.1) {
                    add(at(short, step), at(long, step + 1), at(short, step + 1));
                }
            }
        }
        first = lower.0;
    }
    shapes::smooth(positions, indices)
}

/// Broad lumps, cut by creases and covered in grain.
fn height(seed: u32, direction: Vec3) -> f32 {
    let lumps = fractal(seed, direction * 1.7 + 11.3, 7);
    let creases = noise(!seed, direction * 4.0 + lumps * 3.0).abs();
    0.55 * lumps + 0.16 * (creases - 0.4)
}
