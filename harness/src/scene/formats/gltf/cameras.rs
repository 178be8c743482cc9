//! A glTF's cameras, and the animations that move them.

use super::{
    accessor::Accessor,
    document::Document,
    json::{self, Animation, Root, item},
    nodes::{self, Placed},
};
use crate::{
    error::suggest,
    scene::{
        camera::Projection,
        error::Parsed,
        limits,
        rig::{Channel, Interpolation, Joint, Rig},
        values::Choice,
    },
};
use glam::DVec4;

/// The nodes that hold a camera: those in the scene first, each kind in the order of the cameras.
pub fn holders(root: &Root, placed: &[Placed]) -> Vec<usize> {
    let mut holders: Vec<usize> =
        (0..placed.len()).filter(|&n| root.nodes[n].camera.is_some()).collect();
    holders.sort_by_key(|&node| (!placed[node].in_scene, root.nodes[node].camera));
    holders
}

/// The node of the chosen camera, or of the first.
pub fn choose(root: &Root, placed: &[Placed], choice: Option<&Choice>) -> Parsed<usize> {
    let holders = holders(root, placed);
    let first = *holders.first().ok_or("it has no camera; export it with cameras included")?;
    let names = |&node: &usize| {
        let node = &root.nodes[node];
        let camera = node.camera.and_then(|camera| root.cameras.get(camera)?.name.as_deref());
        node.name.as_deref().into_iter().chain(camera)
    };
    match choice {
        None => Ok(first),
        Some(Choice::Number(number)) => {
            item(&root.cameras, *number, "camera")?;
            let holder = holders.into_iter().find(|&node| root.nodes[node].camera == Some(*number));
            holder.ok_or_else(|| format!("no node holds camera {number}"))
        }
        Some(Choice::Name(name)) => {
            named(name, "camera", holders.iter().flat_map(|n| names(n).map(|name| (name, *n))))
        }
    }
}

/// The thing called `typed`, in that letter case if there is one.
fn named<'a, T: Copy>(
    typed: &str,
    kind: &str,
    things: impl Iterator<Item = (&'a str, T)>,
) -> Parsed<T> {
    let things: Vec<_> = things.collect();
    let exact = things.iter().find(|(name, _)| *name == typed);
    match exact
        .or_else(|| things.iter().find(|(name, _)| name.to_lowercase() == typed.to_lowercase()))
    {
        Some(&(_, thing)) => Ok(thing),
        None if things.is_empty() => {
            Err(format!("no {kind} has a name; choose one by its number, from 0"))
        }
        None => Err(format!(
            "no {kind} is named `{typed}`; {}",
            suggest(typed, things.iter().map(|t| t.0))
        )),
    }
}

/// The camera on `holder`, with the chain of nodes above it.
pub fn rig(
    document: &Document,
    placed: &[Placed],
    holder: usize,
    animation: Option<&Choice>,
) -> Parsed<Rig> {
    let root = &document.root;
    // Exporters give each moving object its own animation, so by default all play together.
    let animations = match animation {
        None => &root.animations,
        Some(Choice::Number(number)) => {
            std::slice::from_ref(item(&root.animations, *number, "animation")?)
        }
        Some(Choice::Name(name)) => {
            let all = root.animations.iter().filter_map(|a| Some((a.name.as_deref()?, a)));
            std::slice::from_ref(named(name, "animation", all)?)
        }
    };
    let chain = std::iter::successors(Some(holder), |&node| placed[node].parent);
    let mut joints =
        chain.map(|node| joint(document, animations, node)).collect::<Parsed<Vec<_>>>()?;
    joints.reverse();
    if animation.is_some() && joints.iter().all(|joint| matches!(joint, Joint::Fixed(_))) {
        return Err("that animation does not move the camera".to_owned());
    }
    Ok(Rig::new(joints, lens(root, holder)?))
}

/// The projection of the camera on `holder`.
pub fn lens(root: &Root, holder: usize) -> Parsed<Projection> {
    let camera = root.nodes[holder].camera.unwrap_or_default();
    projection(item(&root.cameras, camera, "camera")?)
        .ok_or(format!("camera {camera} has an impossible field of view or near or far plane"))
}

fn projection(camera: &json::Camera) -> Option<Projection> {
    let sane = |length: f32| (f32::MIN_POSITIVE..=limits::COORDINATE).contains(&length);
    if camera.kind == "orthographic" {
        let json::Lens { ymag, znear: near, zfar, .. } = camera.orthographic;
        let (half_height, near, far) = (ymag.abs(), near.max(0.0), zfar?.min(limits::COORDINATE));
        return (sane(half_height) && near < far).then_some(Projection::Orthographic {
            half_height,
            near,
            far,
        });
    }
    let json::Lens { yfov, znear: near, zfar, .. } = camera.perspective;
    let far = zfar.filter(|&far| sane(far)).unwrap_or(f32::INFINITY);
    let valid = (1e-6..std::f32::consts::PI).contains(&yfov) && sane(near) && near < far;
    valid.then_some(Projection::Perspective { yfov, near, far })
}

fn joint(document: &Document, animations: &[Animation], index: usize) -> Parsed<Joint> {
    let node = &document.root.nodes[index];
    let drivers = ["translation", "rotation", "scale"].map(|path| {
        animations.iter().find_map(|animation| {
            let drives =
                |c: &&json::AnimationChannel| c.target.node == Some(index) && c.target.path == path;
            animation.channels.iter().find(drives).map(|channel| (animation, channel.sampler))
        })
    });
    if drivers.iter().all(Option::is_none) {
        return Ok(Joint::Fixed(nodes::local(node)));
    }
    let mut channels = nodes::parts(node).map(Channel::constant);
    for ((slot, driver), width) in channels.iter_mut().zip(drivers).zip([3, 4, 3]) {
        if let Some((animation, sampler)) = driver {
            let read = read_channel(
                document,
                item(&animation.samplers, sampler, "animation sampler")?,
                width,
            );
            *slot = read.map_err(|cause| format!("the animation of node {index}: {cause}"))?;
        }
    }
    Ok(Joint::Moving(Box::new(channels)))
}

pub fn read_channel(
    document: &Document,
    sampler: &json::AnimationSampler,
    width: usize,
) -> Parsed<Channel> {
    let (input, output) = (
        Accessor::open(document, sampler.input, &[1])?,
        Accessor::open(document, sampler.output, &[width])?,
    );
    let interpolation = sampler.interpolation;
    let per_key = if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    if input.count == 0 || output.count < input.count * per_key {
        return Err(format!("it has {} values for {} keyframes", output.count, input.count));
    }
    let times: Vec<f64> = (0..input.count).map(|key| input.get::<1>(key)[0].into()).collect();
    let values: Vec<DVec4> =
        (0..input.count * per_key).map(|key| output.get(key).map(f64::from).into()).collect();
    if !times.iter().all(|time| time.is_finite()) || !values.iter().all(|value| value.is_finite()) {
        return Err("a keyframe is NaN or infinite".to_owned());
    }
    if !times.is_sorted() {
        return Err("its keyframes' times go backwards".to_owned());
    }
    Ok(Channel { times, values, interpolation })
}
