//! Spheres and normal cones. Each centre is only an estimate; the extent is then measured in double
//! precision around the value that is stored, so that it holds whatever was rounded.

use glam::{DVec3, Vec3, Vec4};
use meshopt::{PositionDataAdapter, RadiusDataAdapter};

/// A cone that no view satisfies, in either form of the test.
const NO_CONE: [i8; 4] = [0, 0, 0, 127];

/// The power of two that brings `magnitude` near 1.
pub fn compute_unit_scale(magnitude: f32) -> f32 {
    f32::from_bits((254 - (magnitude.to_bits() >> 23).clamp(1, 253)) << 23)
}

/// The centre of a small sphere around `spheres`, of which there is at least one.
pub fn find_center(spheres: impl Iterator<Item = [f32; 4]>) -> Vec3 {
    let mut spheres: Vec<Vec4> = spheres.map(Vec4::from).collect();
    let scale =
        compute_unit_scale(spheres.iter().fold(Vec4::ZERO, |m, s| m.max(s.abs())).max_element());
    let origin = spheres[0].with_w(0.0) * scale;
    spheres.iter_mut().for_each(|sphere| *sphere = *sphere * scale - origin);
    let (data, count) = (bytemuck::cast_slice(&spheres), spheres.len());
    let found = meshopt::compute_sphere_bounds(
        PositionDataAdapter {
            data,
            position_count: count,
            position_stride: 16,
            position_offset: 0,
        },
        Some(RadiusDataAdapter { data, radius_count: count, radius_stride: 16, radius_offset: 12 }),
    );
    ((Vec3::from(found.center) + origin.truncate()) / scale).clamp(Vec3::MIN, Vec3::MAX)
}

/// The sphere at `centre` that holds `points`.
pub fn enclose_points_at(centre: Vec3, points: impl Iterator<Item = Vec3>) -> [f32; 4] {
    let squares = points.map(|point| point.as_dvec3().distance_squared(centre.as_dvec3()));
    centre.extend(round_up(squares.fold(0.0, f64::max).sqrt())).into()
}

/// The radius around `centre` that holds `spheres`, with room for a shader's rounding.
pub fn compute_enclosing_radius(centre: Vec3, spheres: impl Iterator<Item = [f32; 4]>) -> f32 {
    let centre = centre.as_dvec3();
    let reach = |sphere| {
        let sphere = Vec4::from(sphere).as_dvec4();
        sphere.truncate().distance(centre) + sphere.w
    };
    let radius = spheres.map(reach).fold(0.0, f64::max);
    round_up(radius * (1.0 + 1e-4) + centre.length() * 2.0 * f64::from(f32::EPSILON))
}

/// A sphere that holds `spheres`, with room for a shader's rounding.
pub fn enclose_spheres(spheres: impl Iterator<Item = [f32; 4]> + Clone) -> [f32; 4] {
    let center = refine_center(find_center(spheres.clone()), &Vec::from_iter(spheres.clone()));
    center.extend(compute_enclosing_radius(center, spheres)).into()
}

/// meshopt's centre can give a radius several percent too large, which compounds over the levels of LOD
/// spheres and makes them refine early. Shrinking steps towards the farthest sphere recover most of it.
fn refine_center(start: Vec3, spheres: &[[f32; 4]]) -> Vec3 {
    const ITERATION_COUNT: u8 = 24;
    let (mut center, mut best) = (start, (f32::INFINITY, start));
    for iteration in 0..if spheres.len() > 1 { ITERATION_COUNT } else { 0 } {
        let offsets = spheres.iter().map(|sphere| (Vec3::from_slice(sphere) - center, sphere[3]));
        let radii = offsets.map(|(offset, radius)| (offset.length() + radius, offset));
        let Some((radius, offset)) = radii.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        best = if radius < best.0 { (radius, center) } else { best };
        center += offset / f32::from(2 * iteration + 8);
    }
    best.1
}

/// A sphere that holds `points`.
pub fn enclose_points(points: &[Vec3]) -> [f32; 4] {
    enclose_points_at(
        find_center(points.iter().map(|p| p.extend(0.0).into())),
        points.iter().copied(),
    )
}

fn round_up(radius: f64) -> f32 {
    ((radius * (1.0 + 1e-6)) as f32).next_up().min(f32::MAX)
}

/// The axis and cutoff, in 127ths, of the views from which every triangle faces away.
pub fn compute_cone(points: &[Vec3], triangles: &[[u8; 3]]) -> [i8; 4] {
    let normal = |corners: &[u8; 3]| {
        let [a, b, c] = corners.map(|corner| points[usize::from(corner)].as_dvec3());
        (b - a).cross(c - a).try_normalize()
    };
    let mut normals: Vec<DVec3> = Vec::with_capacity(triangles.len());
    normals.extend(triangles.iter().filter_map(normal));
    if normals.is_empty() {
        return NO_CONE;
    }
    // The middle of the normals' box is nearly as good as that of their sphere, and far quicker.
    let widen = |(low, high): (DVec3, DVec3), &normal| (low.min(normal), high.max(normal));
    let (low, high) = normals.iter().fold((DVec3::MAX, DVec3::MIN), widen);
    let axis = ((low + high).normalize_or(DVec3::X) * 127.0).round();
    let length = axis.length();
    let cosine = normals.iter().map(|normal| normal.dot(axis)).fold(length, f64::min) / length;
    // The test does not normalise the axis, so a long one must not shrink its radius term.
    let cutoff =
        (length * (1.0 - cosine * cosine).sqrt() + (length - 127.0).max(0.0) + 0.05).ceil();
    if cosine <= 0.0 || cutoff >= 127.0 {
        return NO_CONE;
    }
    axis.extend(cutoff).to_array().map(|value| value as i8)
}
