//! A dense grid of hills, with vertex colours.

use super::{
    parameters::Terrain,
    shapes::{self, ramp},
    textures::plain,
};
use crate::scene::{model::Scene, random::fractal};
use glam::{Affine3, Vec2, Vec3, vec3};

const SIDE: f32 = 100.0;

pub fn terrain(given: &Terrain) -> Scene {
    let cells = (libm::round(libm::sqrt(f64::from(given.triangles.0) / 2.0)) as u32).max(1);
    let mut mesh = shapes::patch([cells; 2], Vec2::ONE, |uv| {
        let level = vec3(uv.x - 0.5, 0.0, 0.5 - uv.y);
        level * SIDE + Vec3::Y * given.height.0 * fractal(given.seed, level * 4.0 + 7.7, 8)
    });
    let (stone, grass) = (vec3(140.0, 128.0, 115.0), vec3(96.0, 132.0, 70.0));
    let color = |normal: &Vec3| stone.lerp(grass, ramp(0.75, 0.9, normal.y)).extend(255.0);
    mesh.colors = mesh.normals.iter().map(|normal| color(normal).as_u8vec4().to_array()).collect();
    mesh.uvs[0] = Vec::new();

    let mut scene = Scene::default();
    let (mesh, material) = (scene.add_mesh(mesh), scene.add_material(plain([1.0; 3], 0.0, 0.9)));
    let object = scene.add_object("");
    scene.place(object, mesh, material, Affine3::IDENTITY);
    scene
}
