//! Trees of two-sided, alpha-masked leaf cards: overdraw and the alpha test.

use super::{
    parameters::Forest,
    shapes,
    textures::{self, plain},
};
use crate::scene::{
    model::{Material, Mesh, Scene},
    random::Random,
};
use glam::{Affine3, Vec3, vec3};

/// The number of distinct crowns.
pub const SPECIES_COUNT: u32 = 3;
const CROWN_CENTER: Vec3 = vec3(0.0, 5.5, 0.0);
const CROWN_RADII: Vec3 = vec3(2.2, 3.0, 2.2);
/// The area of all the cards of one crown.
const LEAF_AREA: f32 = 150.0;

pub fn generate_forest(parameters: &Forest) -> Scene {
    let (mut scene, mut random) = (Scene::default(), Random::new(parameters.seed));
    let [crowns, trunks, ground] =
        ["crowns", "trunks", "ground"].map(|name| scene.add_object(name));
    let leaf = textures::create_leaf(&mut scene);
    let colors: [_; SPECIES_COUNT as usize] =
        [[0.16, 0.42, 0.08], [0.3, 0.48, 0.1], [0.55, 0.36, 0.08]];
    let species = colors.map(|color| {
        let material = Material { base_color: Vec3::from(color).extend(1.0), ..leaf.clone() };
        (
            scene.add_mesh(build_crown(parameters.leaves.0, &mut random)),
            scene.add_material(material),
        )
    });
    let trunk = scene.add_mesh(shapes::lathe([12, 8], 6.5, |_, rise| 0.28 - 0.22 * rise));
    let bark = scene.add_material(plain([0.2, 0.12, 0.07], 0.0, 0.9));

    let (count, spacing) = (parameters.trees.0, parameters.spacing.0);
    let side = (count - 1).isqrt() + 1;
    for index in 0..count {
        let mut jitter =
            |cell| (cell as f32 + random.between(0.15, 0.85) - side as f32 / 2.0) * spacing;
        let position = vec3(jitter(index % side), 0.0, jitter(index / side));
        let transform = shapes::standing(position, random.turn(), random.between(0.8, 1.2));
        let (crown, foliage) = random.pick(&species);
        scene.place(crowns, crown, foliage, transform);
        scene.place(trunks, trunk, bark, transform);
    }
    let floor = scene.add_mesh(shapes::ground((side + 2) as f32 * spacing, 16, spacing));
    let soil = scene.add_material(plain([0.14, 0.16, 0.07], 0.0, 1.0));
    scene.place(ground, floor, soil, Affine3::IDENTITY);
    scene
}

/// `leaf_count` separate square cards, at random in an ellipsoid.
fn build_crown(leaf_count: u32, random: &mut Random) -> Mesh {
    let size = libm::sqrtf(LEAF_AREA / leaf_count as f32).min(1.0);
    let build_card = |_| {
        let center = CROWN_CENTER + random.sample_ball() * CROWN_RADII;
        let right = random.sample_ball().normalize_or(Vec3::X);
        let up = right.cross(random.sample_ball()).normalize_or(Vec3::Y);
        shapes::quad(center - (right + up) * size / 2.0, right * size, up * size, size)
    };
    shapes::joined((0..leaf_count).map(build_card))
}
