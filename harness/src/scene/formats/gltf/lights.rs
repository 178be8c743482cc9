//! `KHR_lights_punctual`.

use super::{
    json::{Root, item},
    nodes::Placed,
};
use crate::scene::{
    error::Parsed,
    model::{Light, LightKind, Scene},
};
use glam::{DVec3, Vec3};

/// Lumens in a watt, by which exporters convert a light's power to glTF's photometric units.
const LUMENS_PER_WATT: f32 = 683.0;
/// A typical irradiance above this would turn nearly every surface white.
const MAX_TYPICAL_IRRADIANCE: f32 = 30.0;

/// Adds the lights of the visible nodes to `scene`, which has its instances already.
pub fn read_lights(root: &Root, placed: &[Placed], origin: DVec3, scene: &mut Scene) -> Parsed<()> {
    let mut object = None;
    for (node, placed) in root.nodes.iter().zip(placed).filter(|(_, p)| p.in_scene && !p.hidden) {
        let Some(index) = node.extensions.as_ref().and_then(|e| e.punctual.light) else { continue };
        let json = item(&root.extensions.punctual.lights, index, "light")?;
        let kind = match json.kind.as_str() {
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => LightKind::Spot {
                inner_angle: json.spot.inner_cone_angle,
                outer_angle: json.spot.outer_cone_angle.unwrap_or(std::f32::consts::FRAC_PI_4),
            },
            _ => return Err(format!("light {index} is not `directional`, `point` or `spot`")),
        };
        let color = json.color.map_or(Vec3::ONE, Vec3::from);
        let light = Light {
            kind,
            intensity: (color * json.intensity.unwrap_or(1.0)).max(Vec3::ZERO),
            position: (placed.world.translation - origin).as_vec3(),
            direction: (-placed.world.matrix3.z_axis).normalize_or(DVec3::NEG_Z).as_vec3(),
            range: json.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY),
            object: *object.get_or_insert_with(|| scene.add_object("(lights)")),
        };
        let angle_sum = json.spot.inner_cone_angle + json.spot.outer_cone_angle.unwrap_or(0.0);
        if !(light.intensity.is_finite() && light.position.is_finite() && angle_sum.is_finite()) {
            return Err(format!("light {index} has a NaN or an infinity in its values"));
        }
        scene.lights.push(light);
    }
    if !scene.lights.is_empty() && estimate_irradiance(scene) > MAX_TYPICAL_IRRADIANCE {
        scene.lights.iter_mut().for_each(|light| light.intensity /= LUMENS_PER_WATT);
    }
    Ok(())
}

/// The median, over a sample of the vertices in reach of a light, of the irradiance from the lights.
fn estimate_irradiance(scene: &Scene) -> f32 {
    const SAMPLE_COUNT: usize = 16;
    let compute_irradiance = |point: Vec3| {
        let from_light = |light: &Light| match (light.kind, point - light.position) {
            (LightKind::Directional, _) => light.intensity.max_element(),
            (_, offset) if offset.length() > light.range => 0.0,
            (_, offset) => light.intensity.max_element() / offset.length_squared().max(1e-12),
        };
        scene.lights.iter().map(from_light).sum::<f32>()
    };
    let mut samples = Vec::new();
    for instance in scene.instances.iter().step_by(scene.instances.len() / SAMPLE_COUNT + 1) {
        let positions = &scene.meshes[instance.mesh as usize].positions;
        let points = positions.iter().step_by(positions.len() / SAMPLE_COUNT + 1);
        let points = points.map(|&point| instance.world_from_object.transform_point3(point));
        samples.extend(points.map(compute_irradiance).filter(|&irradiance| irradiance > 0.0));
    }
    samples.sort_by(f32::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(0.0)
}
