//! Camera paths: a camera for each frame, however many frames are asked for.
//!
//! Rotations are worked in `f64`, where glam uses no SIMD, so every machine gets the same bits.

mod cells;
mod columns;
mod lens;
mod log;
mod orbit;
pub mod route;
mod spline;

use super::{
    bounds::Bounds,
    camera::{Camera, Projection},
    error::Parsed,
    formats, limits,
    model::Scene,
    path::route::Route,
    rig::Rig,
};
use lens::{Lens, check_planes};
use std::path::Path;

/// Frames in an orbit or a spline that does not give its own count.
const FRAMES: u32 = 60;
/// A camera's motion through a scene.
#[derive(Clone, Debug)]
pub struct CameraPath {
    motion: Motion,
    frames: u32,
}

#[derive(Clone, Debug)]
enum Motion {
    Orbit(orbit::Orbit, Lens),
    Spline(spline::Spline, Lens),
    Log(log::Log, Lens),
    Rig(Rig),
}

impl CameraPath {
    pub(super) fn new(
        route: &Route,
        folder: &Path,
        scene: &Scene,
        camera: Option<&Parsed<Rig>>,
        bounds: Bounds,
    ) -> Parsed<Self> {
        let (lens, origin) = (Lens::new(route, bounds)?, scene.origin);
        let motion = match (&route.orbit, &route.keys, &route.file, camera) {
            (_, Some(keys), ..) => {
                Motion::Spline(spline::Spline::new(keys, lens.yfov, origin), lens)
            }
            (_, _, Some(name), _) => {
                let path = formats::beside(folder, name)?;
                from_file(&path, route, lens, origin)
                    .map_err(|cause| format!("{}: {cause}", path.display()))?
            }
            (None, _, _, Some(rig)) => Motion::Rig(refitted(rig.clone()?, route, lens)?),
            (orbit, ..) => {
                let orbit = orbit.clone().unwrap_or_default();
                Motion::Orbit(orbit::Orbit::new(&orbit, scene, bounds), lens)
            }
        };
        let own = match &motion {
            Motion::Orbit(..) | Motion::Spline(..) => FRAMES as usize,
            Motion::Log(log, _) => log.times().len(),
            Motion::Rig(rig) => rig.times().len(),
        };
        let frames = route.frames.map_or(own, |frames| frames.0 as usize);
        limits::FRAMES
            .check(frames)
            .map_err(|cause| cause + "; give the path `frames` in a scene file")?;
        let path = Self { motion, frames: frames as u32 };
        // Its own frames, and some between them, where a curve may overshoot.
        [path.frames, 61]
            .iter()
            .flat_map(|&count| path.cameras(count, 1.0))
            .try_for_each(check_camera)?;
        Ok(path)
    }

    /// Its own count of frames, for when the `frames` setting is not given.
    pub fn frames(&self) -> u32 {
        self.frames
    }

    /// `count` cameras spread evenly over the path, for an image `aspect` times as wide as high.
    pub fn cameras(&self, count: u32, aspect: f32) -> Vec<Camera> {
        let camera = |frame: u32| {
            let progress = f64::from(frame) / f64::from(count.max(2) - 1);
            // At its own count a recording gives its own keys, however they are spaced.
            let time = |times: &[f64]| match times.len() == count as usize {
                true => times[frame as usize],
                false => times[0] * (1.0 - progress) + times[times.len() - 1] * progress,
            };
            match &self.motion {
                Motion::Orbit(orbit, lens) => orbit.camera(frame, count, lens, aspect),
                Motion::Spline(spline, lens) => spline.camera(progress, lens),
                Motion::Log(log, lens) => log.camera(frame, count, time(log.times()), lens),
                Motion::Rig(rig) => rig.camera(time(rig.times())),
            }
        };
        (0..count).map(camera).collect()
    }
}

fn from_file(path: &Path, route: &Route, lens: Lens, origin: glam::DVec3) -> Parsed<Motion> {
    if formats::is_gltf(path) {
        let rig = formats::gltf::camera(path, route.camera.as_ref(), route.animation.as_ref())?;
        return Ok(Motion::Rig(refitted(rig.subtract_origin(origin), route, lens)?));
    }
    let text = formats::read_text(path, limits::FILE_BYTES)?;
    Ok(Motion::Log(log::Log::parse(&text, route.fov.is_none())?.subtract_origin(origin), lens))
}

/// The rig, with those parts of its lens replaced that the path gives.
fn refitted(mut rig: Rig, route: &Route, lens: Lens) -> Parsed<Rig> {
    if route.fov.is_some() || route.orthographic.is_some() {
        rig.projection = lens.projection(lens.yfov, rig.camera(rig.times()[0]).position);
    }
    let (Projection::Perspective { near, far, .. } | Projection::Orthographic { near, far, .. }) =
        &mut rig.projection;
    *near = route.near.map_or(*near, |given| given.0);
    *far = route.far.map_or(*far, |given| given.0);
    check_planes(*near, *far).map(|()| rig)
}

/// Leaves room for any aspect ratio, and for an orbit around the largest scene.
fn check_camera(camera: Camera) -> Parsed<()> {
    let most = limits::COORDINATE * 1e3;
    let matrix = camera.clip_from_world(1.0).to_cols_array();
    if matrix.iter().chain(camera.position.as_ref()).all(|value| value.abs() < most) {
        return Ok(());
    }
    Err("the camera is too far from the origin, or its lens too extreme, to draw with".to_owned())
}
