//! Many instances of a few meshes.

use super::{
    parameters::Field,
    sculpt::rock,
    shapes,
    textures::{self, plain},
};
use crate::scene::{
    error::Parsed,
    limits,
    model::{Instance, NAME_SEPARATOR, Scene},
    random::Random,
};
use glam::{Affine3, Vec3, vec3};

/// How many rocks there are to choose from.
pub const KINDS: u32 = 4;

/// Adds the field's resources to `scene` and returns its instances.
/// Its objects' names start with `name`. `model` is a file's instances, which `scene` holds the resources of.
pub fn field(
    scene: &mut Scene,
    name: &str,
    given: &Field,
    model: Option<Vec<Instance>>,
) -> Parsed<Vec<Instance>> {
    let mut random = Random::new(given.seed);
    let models = match model {
        Some(parts) => vec![fitted(scene, parts)],
        None => {
            let object = scene.add_object(&format!("{name}{NAME_SEPARATOR}rocks"));
            rocks(scene, object, given.triangles.0, &mut random)
        }
    };
    let (count, spacing) = (given.count.0, given.spacing.0);
    limits::INSTANCES.check(u64::from(count) * models[0].len() as u64)?;

    let side = (count - 1).isqrt() + 1;
    let mut instances = Vec::with_capacity(count as usize * models[0].len() + 1);
    for index in 0..count {
        let mut along =
            |cell| (cell as f32 + random.between(0.3, 0.7) - side as f32 / 2.0) * spacing;
        let position = vec3(along(index % side), 0.0, along(index / side));
        let copy = shapes::standing(position, random.turn(), random.between(0.6, 1.2));
        let model = &models[random.bits() as usize % models.len()];
        instances.extend(model.iter().map(|part| moved(copy, part)));
    }
    if given.ground {
        let paving = textures::masonry(scene, [0.2, 0.27, 0.14], [4, 4], 0.0);
        instances.push(Instance {
            mesh: scene.add_mesh(shapes::ground((side + 2) as f32 * spacing, 16, 12.0)),
            material: scene.add_material(paving),
            world_from_object: Affine3::IDENTITY,
            object: scene.add_object(&format!("{name}{NAME_SEPARATOR}ground")),
        });
    }
    Ok(instances)
}

fn moved(by: Affine3, part: &Instance) -> Instance {
    Instance { world_from_object: by * part.world_from_object, ..*part }
}

/// Every kind of rock in every material, sunk a little into the ground.
fn rocks(
    scene: &mut Scene,
    object: u32,
    triangles: u32,
    random: &mut Random,
) -> Vec<Vec<Instance>> {
    let materials = [
        plain([0.55, 0.52, 0.48], 0.0, 0.8),
        plain([0.6, 0.3, 0.18], 0.0, 0.6),
        plain([0.2, 0.3, 0.45], 0.0, 0.35),
        plain([0.7, 0.6, 0.4], 0.0, 0.7),
        plain([0.9, 0.65, 0.3], 1.0, 0.4),
    ]
    .map(|material| scene.add_material(material));
    let world_from_object = Affine3::from_translation(Vec3::Y * 0.6);
    let kind = |_| {
        let mesh = scene.add_mesh(rock(random.bits(), triangles, 0.8));
        materials.map(|material| vec![Instance { mesh, material, world_from_object, object }])
    };
    (0..KINDS).flat_map(kind).collect()
}

/// The model, scaled to a longest side of 2 and stood on the origin.
fn fitted(scene: &mut Scene, parts: Vec<Instance>) -> Vec<Instance> {
    let placed = std::mem::replace(&mut scene.instances, parts);
    let bounds = scene.bounds();
    let parts = std::mem::replace(&mut scene.instances, placed);
    let scale = 2.0 / bounds.size().max_element().max(1e-12);
    let fit = shapes::standing(-bounds.center().with_y(bounds.min.y) * scale, 0.0, scale);
    parts.iter().map(|part| moved(fit, part)).collect()
}
