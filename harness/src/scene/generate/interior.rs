//! Rooms whose walls are single quads, which fill the screen and cross the near plane.

use super::{
    parameters::Interior,
    sculpt::rock,
    shapes::{self, ramp},
    textures::{self, plain},
};
use crate::scene::{
    model::{Mesh, Scene},
    random::Random,
};
use glam::{Affine3, Vec3, vec3};

const SIDE: f32 = 12.0;
const HALF: f32 = SIDE / 2.0;
const HEIGHT: f32 = 6.0;

pub fn interior(given: &Interior) -> Scene {
    let (mut scene, mut random) = (Scene::default(), Random::new(given.seed));
    let [brick, tile, trellis, plaster, marble, gold, jade] = [
        textures::masonry(&mut scene, [0.62, 0.3, 0.2], [4, 8], 0.5),
        textures::masonry(&mut scene, [0.42, 0.48, 0.52], [2, 2], 0.0),
        textures::trellis(&mut scene, [0.35, 0.2, 0.09]),
        plain([0.8, 0.76, 0.68], 0.0, 0.9),
        plain([0.85, 0.83, 0.8], 0.0, 0.35),
        plain([0.95, 0.7, 0.3], 1.0, 0.35),
        plain([0.15, 0.5, 0.35], 0.0, 0.25),
    ]
    .map(|material| scene.add_material(material));

    let (across, up, ahead) = (Vec3::X * SIDE, Vec3::Y * HEIGHT, Vec3::NEG_Z * SIDE);
    let (left, right) = (Vec3::X * -HALF, Vec3::X * HALF);
    let sides = [shapes::quad(left, ahead, up, 3.0), shapes::quad(right + ahead, -ahead, up, 3.0)];
    let beam = |z: f32| {
        shapes::block(vec3(-HALF, HEIGHT - 0.4, z - 0.3), vec3(HALF, HEIGHT, z + 0.3), 1.0)
    };
    let ceiling = [shapes::quad(left + up, ahead, across, SIDE), beam(-3.0), beam(-9.0)];
    let [walls, screens, columns, statues] =
        ["walls", "screens", "columns", "statues"].map(|name| scene.add_object(name));
    let shell = [
        (shapes::quad(left, across, ahead, 3.0), tile),
        (shapes::joined(sides), brick),
        (shapes::joined(ceiling), plaster),
        (shapes::quad(vec3(-HALF, 0.0, -4.5), Vec3::X * 3.5, Vec3::Y * 4.0, 0.8), trellis),
        (shapes::quad(vec3(2.5, 0.0, -7.5), Vec3::X * 3.5, Vec3::Y * 4.0, 0.8), trellis),
    ]
    .map(|(mesh, material)| (scene.add_mesh(mesh), material));
    let [doorway, end, column, plinth, statue] = [
        doorway(),
        wall(-HALF, HALF, 0.0),
        column(),
        shapes::block(vec3(-0.6, 0.0, -0.6), vec3(0.6, 1.0, 0.6), 1.0),
        rock(random.bits(), given.triangles.0, 0.9),
    ]
    .map(|mesh| scene.add_mesh(mesh));

    scene.place(walls, end, plaster, Affine3::IDENTITY);
    for room in 0..given.rooms.0 {
        let at = |offset: Vec3| Affine3::from_translation(ahead * room as f32 + offset);
        for (mesh, material) in shell {
            scene.place(
                if material == trellis { screens } else { walls },
                mesh,
                material,
                at(Vec3::ZERO),
            );
        }
        scene.place(
            walls,
            if room + 1 < given.rooms.0 { doorway } else { end },
            plaster,
            at(ahead),
        );
        for (x, z) in [(-3.0, -3.0), (3.0, -3.0), (-3.0, -9.0), (3.0, -9.0)] {
            scene.place(columns, column, marble, at(vec3(x, 0.0, z)));
        }
        for spot in [vec3(-4.3, 0.0, -6.5), vec3(4.3, 0.0, -5.5)] {
            scene.place(statues, plinth, marble, at(spot));
            let pose = shapes::standing(Vec3::Y * 1.7, random.turn(), 0.8);
            scene.place(statues, statue, random.pick(&[gold, jade]), at(spot) * pose);
        }
    }
    scene
}

fn wall(left: f32, right: f32, bottom: f32) -> Mesh {
    shapes::block(vec3(left, bottom, -0.2), vec3(right, HEIGHT, 0.2), 3.0)
}

fn doorway() -> Mesh {
    shapes::joined([wall(-HALF, -1.5, 0.0), wall(1.5, HALF, 0.0), wall(-1.5, 1.5, 3.8)])
}

/// Fluted, and flared at both ends.
fn column() -> Mesh {
    shapes::lathe([48, 20], HEIGHT - 0.4, |angle, rise| {
        let flare = ramp(0.38, 0.5, (rise - 0.5).abs());
        0.36 - 0.05 * rise + 0.18 * flare + 0.02 * (1.0 - flare) * libm::cosf(12.0 * angle)
    })
}
