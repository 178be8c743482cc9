//! Towers along streets: from the ground, nearly everything is hidden.

use super::{
    parameters::City,
    sculpt::rock,
    shapes::{self, ramp},
    textures::{self, plain},
};
use crate::scene::{
    model::{Material, Mesh, Scene},
    random::Random,
};
use glam::{Affine3, Vec3, vec2, vec3};
use std::f32::consts::FRAC_PI_2;

/// From one street to the next.
const PITCH: f32 = 24.0;
const HALF_WIDTH: f32 = 7.5;
const BAYS: u32 = 5;
const STOREY: f32 = 3.2;
const FLOORS: [u32; 8] = [4, 6, 7, 9, 11, 13, 16, 20];
const WALLS: [[f32; 3]; 5] =
    [[0.72, 0.66, 0.55], [0.55, 0.27, 0.2], [0.5, 0.55, 0.6], [0.8, 0.78, 0.74], [0.66, 0.5, 0.3]];

pub fn city(given: &City) -> Scene {
    let (mut scene, mut random) = (Scene::default(), Random::new(given.seed));
    let (blocks, detail) = (given.blocks.0, given.detail.0);
    let towers = FLOORS.map(|floors| (scene.add_mesh(tower(floors, detail)), floors));
    let roof = scene.add_mesh(slab(HALF_WIDTH + 0.4, 0.6));
    let pavement = scene.add_mesh(slab(HALF_WIDTH + 2.0, 0.15));
    let shrub = scene.add_mesh(rock(random.bits(), 128 * detail * detail, 0.9));

    let facade = textures::facade(&mut scene);
    let tinted = |color| Material { base_color: Vec3::from(color).extend(1.0), ..facade.clone() };
    let walls = WALLS.map(|color| scene.add_material(tinted(color)));
    let paving = textures::masonry(&mut scene, [0.5, 0.49, 0.46], [4, 4], 0.5);
    let paving = scene.add_material(paving);
    let leaves = scene.add_material(plain([0.12, 0.3, 0.08], 0.0, 0.8));
    let asphalt = scene.add_material(plain([0.09, 0.09, 0.1], 0.0, 0.9));

    let [buildings, shrubs, streets] =
        ["towers", "shrubs", "streets"].map(|name| scene.add_object(name));
    let middle = |cell: u32| (cell as f32 - (blocks / 2) as f32 + 0.5) * PITCH;
    for index in 0..blocks * blocks {
        let center = vec3(middle(index % blocks), 0.0, middle(index / blocks));
        let (tower, floors) = random.pick(&towers);
        let plot = shapes::standing(center, FRAC_PI_2 * random.pick(&[0.0, 1.0, 2.0, 3.0]), 1.0);
        scene.place(buildings, tower, random.pick(&walls), plot);
        scene.place(
            buildings,
            roof,
            paving,
            Affine3::from_translation(center.with_y(floors as f32 * STOREY)),
        );
        scene.place(streets, pavement, paving, Affine3::from_translation(center));
        for _ in 0..2 {
            let spot = vec3(random.between(-HALF_WIDTH, HALF_WIDTH), 0.7, HALF_WIDTH + 1.0);
            scene.place(shrubs, shrub, leaves, plot * shapes::standing(spot, random.turn(), 0.8));
        }
    }
    let ground = scene.add_mesh(shapes::ground((blocks + 2) as f32 * PITCH, 16, PITCH));
    scene.place(streets, ground, asphalt, Affine3::IDENTITY);
    scene
}

fn slab(half_width: f32, height: f32) -> Mesh {
    shapes::block(vec3(-half_width, 0.0, -half_width), vec3(half_width, height, half_width), 4.0)
}

/// Four walls with sunken windows.
fn tower(floors: u32, detail: u32) -> Mesh {
    let windows = vec2(BAYS as f32, floors as f32);
    shapes::joined([Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X].map(|out| {
        shapes::patch([BAYS * detail, floors * detail], windows, |uv| {
            let recess = 0.3 * ramp(0.14, 0.25, textures::inset(uv * windows));
            let along = Vec3::Y.cross(out) * HALF_WIDTH * (2.0 * uv.x - 1.0);
            out * (HALF_WIDTH - recess) + along + Vec3::Y * uv.y * windows.y * STOREY
        })
    }))
}
