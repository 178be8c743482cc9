//! An industrial plant as CAD exports it: long, thin triangles in pipes that cross at every angle.

use super::{parameters::Plant, shapes, textures::plain};
use crate::scene::{model::Scene, random::Random};
use glam::{Affine3, Mat3, Vec3, vec3};

const PIPE_LENGTH: f32 = 12.0;
const HEIGHT: f32 = 16.0;
/// The ground area for each pipe.
const AREA_PER_PIPE: f32 = 0.5;
const PIPES_PER_TANK: u32 = 400;

pub fn generate_plant(parameters: &Plant) -> Scene {
    let (mut scene, mut random) = (Scene::default(), Random::new(parameters.seed));
    let [pipes, tanks, ground] = ["pipes", "tanks", "ground"].map(|name| scene.add_object(name));
    let (count, side_count) = (parameters.pipes.0, parameters.sides.0);
    let tubes = [0.03, 0.05, 0.1]
        .map(|radius| scene.add_mesh(shapes::lathe([side_count, 1], PIPE_LENGTH, |_, _| radius)));
    let paints = [[0.7, 0.7, 0.72], [0.7, 0.15, 0.1], [0.1, 0.3, 0.65], [0.8, 0.6, 0.1]]
        .map(|color| scene.add_material(plain(color, 0.0, 0.4)));

    let half_width = libm::sqrtf(count as f32 * AREA_PER_PIPE) / 2.0;
    let sample_ground = |random: &mut Random| {
        vec3(random.between(-half_width, half_width), 0.0, random.between(-half_width, half_width))
    };
    for _ in 0..count {
        let center = sample_ground(&mut random).with_y(random.between(0.0, HEIGHT));
        let diagonal = random.sample_ball().normalize_or(Vec3::Y);
        let axis = random.pick(&[Vec3::X, Vec3::Y, Vec3::Z, diagonal, diagonal, diagonal]);
        let right = axis.any_orthonormal_vector();
        let rotation = Mat3::from_cols(right, axis, right.cross(axis));
        let transform = Affine3::from_mat3_translation(rotation, center - axis * PIPE_LENGTH / 2.0);
        scene.place(pipes, random.pick(&tubes), random.pick(&paints), transform);
    }
    let get_tank_radius = |_, rise: f32| 2.5 * (1.0 - shapes::ramp(0.85, 1.0, rise));
    let tank = scene.add_mesh(shapes::lathe([4 * side_count, 12], 14.0, get_tank_radius));
    for _ in 0..count.div_ceil(PIPES_PER_TANK) {
        scene.place(tanks, tank, paints[0], Affine3::from_translation(sample_ground(&mut random)));
    }
    let floor = scene.add_mesh(shapes::ground(2.0 * half_width + PIPE_LENGTH, 16, PIPE_LENGTH));
    let concrete = scene.add_material(plain([0.3, 0.3, 0.29], 0.0, 0.9));
    scene.place(ground, floor, concrete, Affine3::IDENTITY);
    scene
}
