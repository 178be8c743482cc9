//! Animated nodes as glTF has them, and a camera at the end of a chain of them.

use super::camera::{Camera, Projection};
use glam::{Affine3, DAffine3, DMat3, DQuat, DVec3, DVec4};

#[derive(Clone, Debug)]
pub struct Rig {
    /// From the root to the camera's node.
    joints: Vec<Joint>,
    /// Every time at which a joint has a key, in order; one zero for a still camera.
    times: Vec<f64>,
    pub projection: Projection,
}

/// A node's transform, relative to its parent.
#[derive(Clone, Debug)]
pub enum Joint {
    Fixed(DAffine3),
    /// Translation, rotation and scale.
    Moving(Box<[Channel; 3]>),
}

/// A value over time. It has at least one value, and holds its ends outside its keys.
#[derive(Clone, Debug)]
pub struct Channel {
    /// They never fall. A constant has none.
    pub times: Vec<f64>,
    /// One for each time, or in a cubic spline three: slope in, value, slope out.
    pub values: Vec<DVec4>,
    pub interpolation: Interpolation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

impl Rig {
    pub fn new(joints: Vec<Joint>, projection: Projection) -> Self {
        let mut times = Vec::new();
        for joint in &joints {
            if let Joint::Moving(channels) = joint {
                times.extend(channels.iter().flat_map(|channel| &channel.times));
            }
        }
        times.sort_by(f64::total_cmp);
        times.dedup();
        if times.is_empty() {
            times.push(0.0);
        }
        Self { joints, times, projection }
    }

    /// The rig of an asset that has been moved, turned and scaled, seeing what it saw before.
    pub fn placed(mut self, placement: Affine3) -> Self {
        let placement = DAffine3::from_cols_array(&placement.to_cols_array().map(f64::from));
        self.joints.insert(0, Joint::Fixed(placement));
        let scale = libm::cbrt(placement.matrix3.determinant().abs()).max(1e-9) as f32;
        match &mut self.projection {
            Projection::Perspective { near, far, .. } => {
                (*near, *far) = (*near * scale, *far * scale)
            }
            Projection::Orthographic { half_height, near, far } => {
                [half_height, near, far].into_iter().for_each(|length| *length *= scale);
            }
        }
        self
    }

    pub fn subtract_origin(mut self, origin: DVec3) -> Self {
        if origin != DVec3::ZERO {
            self.joints.insert(0, Joint::Fixed(DAffine3::from_translation(-origin)));
        }
        self
    }

    pub fn times(&self) -> &[f64] {
        &self.times
    }

    pub fn camera(&self, time: f64) -> Camera {
        let world =
            self.joints.iter().fold(DAffine3::IDENTITY, |parent, joint| parent * joint.at(time));
        // A camera takes its node's place and heading, and none of its scale.
        let rotation = heading(-world.matrix3.z_axis, world.matrix3.y_axis).as_quat();
        Camera { position: world.translation.as_vec3(), rotation, projection: self.projection }
    }
}

/// The rotation of a camera that looks along `forward`, with its top towards `up`.
pub fn heading(forward: DVec3, up: DVec3) -> DQuat {
    let back = -forward.normalize_or(DVec3::NEG_Z);
    let level = || DVec3::X.reject_from_normalized(back).normalize_or(DVec3::Z);
    let right = up.cross(back).try_normalize().unwrap_or_else(level);
    DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back))
}

impl Joint {
    pub fn at(&self, time: f64) -> DAffine3 {
        let [translation, rotation, scale] = match self {
            Self::Fixed(transform) => return *transform,
            Self::Moving(channels) => &**channels,
        };
        let slerp = |a, b, t| DVec4::from(unit(a).slerp(unit(b), t));
        DAffine3::from_scale_rotation_translation(
            scale.at(time, DVec4::lerp).truncate(),
            unit(rotation.at(time, slerp)),
            translation.at(time, DVec4::lerp).truncate(),
        )
    }
}

fn unit(rotation: DVec4) -> DQuat {
    DQuat::from_vec4(rotation.normalize_or(DVec4::W))
}

impl Channel {
    pub fn constant(value: DVec4) -> Self {
        Self { times: Vec::new(), values: vec![value], interpolation: Interpolation::Step }
    }

    /// The corners of a box that holds the first three components at any time.
    pub fn compute_range(&self) -> [DVec3; 2] {
        let mut points = self.values.clone();
        if self.interpolation == Interpolation::CubicSpline {
            // A cubic lies within its Bezier control points.
            let keys = self.values.as_chunks::<3>().0;
            let spans = self.times.array_windows().zip(keys.array_windows());
            points = Vec::from_iter(keys.iter().map(|key| key[1]));
            points.extend(spans.flat_map(|([start, end], [from, to])| {
                [from[1] + from[2] * (end - start) / 3.0, to[1] - to[0] * (end - start) / 3.0]
            }));
        }
        points.iter().fold([DVec3::MAX, DVec3::MIN], |[low, high], point| {
            [low.min(point.truncate()), high.max(point.truncate())]
        })
    }

    fn at(&self, time: f64, blend: impl Fn(DVec4, DVec4, f64) -> DVec4) -> DVec4 {
        let cubic = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if cubic { key * 3 + 1 } else { key }];
        let (key, t) = locate(&self.times, time);
        if t == 0.0 || self.interpolation == Interpolation::Step {
            return value(key);
        }
        if !cubic {
            return blend(value(key), value(key + 1), t);
        }
        let ([a, b, c, d], span) = (hermite(t), self.times[key + 1] - self.times[key]);
        let (leaving, arriving) = (self.values[key * 3 + 2], self.values[key * 3 + 3]);
        value(key) * a + leaving * span * b + value(key + 1) * c + arriving * span * d
    }
}

/// The last key at or before `time`, and how far it is from there to the next; 0 outside the keys.
pub fn locate(times: &[f64], time: f64) -> (usize, f64) {
    let next = times.partition_point(|&key| key <= time);
    if next == 0 || next == times.len() {
        return (next.saturating_sub(1), 0.0);
    }
    (next - 1, (time - times[next - 1]) / (times[next] - times[next - 1]))
}

/// The weights at `t` of a cubic's first value, first slope, second value and second slope.
pub fn hermite(t: f64) -> [f64; 4] {
    let ease = t * t * (3.0 - 2.0 * t);
    [1.0 - ease, t * (1.0 - t) * (1.0 - t), ease, t * t * (t - 1.0)]
}

/// At least the matrix's largest singular value, and exactly that if it scales and rotates in
/// either order. Column lengths alone fall short once a rotation comes before an uneven scale.
pub fn compute_largest_stretch(matrix: DMat3) -> f64 {
    let largest_row_sum =
        |gram: DMat3| (0..3).map(|i| gram.col(i).abs().element_sum()).fold(0.0, f64::max);
    largest_row_sum(matrix.transpose() * matrix)
        .min(largest_row_sum(matrix * matrix.transpose()))
        .sqrt()
}
