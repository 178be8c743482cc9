//! Origins for georeferenced coordinates. Single precision has steps of 0.5 m at a UTM northing, so
//! such geometry, and its cameras, are stored relative to a nearby point.

use super::{bounds::Bounds, model::Scene};
use glam::DVec3;

/// From this distance on, single precision has steps of 4 mm or more, in units of a metre.
const FAR_DISTANCE: f64 = 32_768.0;
/// Beyond this, double precision gains too little, and the coordinates are more likely an error.
const MAX_DISTANCE: f64 = 1e12;
/// Geometry that is nearer to zero than this many times its size would gain few bits.
const MIN_DISTANCE_RATIO: f64 = 16.0;
/// Geometry that is this many times its size from zero needs an origin at any distance.
const MAX_DISTANCE_RATIO: f64 = 2048.0;

/// An origin near `bounds`, if they are far from zero. It is rounded to a multiple of a power of
/// two, so that subtracting it is exact and an edit to the geometry rarely moves it.
fn choose_origin(bounds: Bounds) -> Option<DVec3> {
    let center = bounds.center().as_dvec3();
    let distance = center.abs().max_element();
    let size = f64::from(bounds.size().max_element()).max(distance * f64::from(f32::EPSILON));
    let ratio = if distance > FAR_DISTANCE { MIN_DISTANCE_RATIO } else { MAX_DISTANCE_RATIO };
    let step = libm::exp2(libm::ceil(libm::log2(size * MIN_DISTANCE_RATIO)));
    (distance > size * ratio && distance < MAX_DISTANCE).then(|| (center / step).round() * step)
}

/// The origin that a file's geometry needs, if any.
pub fn choose_asset_origin(scene: &Scene) -> Option<DVec3> {
    // Two vertices rule out most files, without a pass over all of them.
    let instance = scene.instances.first()?;
    let positions = &scene.meshes[instance.mesh as usize].positions;
    let sample = [positions[0], positions[positions.len() / 2]];
    choose_origin(Bounds::around(&sample.map(|p| instance.world_from_object.transform_point3(p))))?;
    choose_origin(scene.bounds())
}

/// Moves `positions` that are far from zero to an origin of their own, and returns it.
pub fn recenter_positions(positions: &mut [glam::Vec3]) -> Option<DVec3> {
    positions.first().filter(|first| f64::from(first.abs().max_element()) > FAR_DISTANCE)?;
    let origin = choose_origin(Bounds::around(positions))?;
    positions.iter_mut().for_each(|position| *position = (position.as_dvec3() - origin).as_vec3());
    Some(origin)
}

/// The origin of a scene whose objects have their own origins at `anchors`. `has_far_asset` says
/// whether a file among them needed one.
pub fn choose_scene_origin(anchors: &[DVec3], has_far_asset: bool) -> DVec3 {
    const STEP: f64 = 1024.0;
    let first = anchors.first().copied().unwrap_or_default();
    let spread =
        anchors.iter().map(|anchor| (anchor - first).abs().max_element()).fold(0.0, f64::max);
    match first.abs().max_element() {
        distance if distance <= spread * MIN_DISTANCE_RATIO || distance >= MAX_DISTANCE => {
            DVec3::ZERO
        }
        distance if distance > FAR_DISTANCE => (first / STEP).round() * STEP,
        _ if has_far_asset => first,
        _ => DVec3::ZERO,
    }
}
