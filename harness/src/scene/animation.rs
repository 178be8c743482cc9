//! Node animations: the transforms of a hierarchy's nodes in each frame.

use super::error::Parsed;
use super::rig::{Channel, Joint, compute_largest_stretch};
use crate::error::suggest;
use glam::{DAffine3, DVec3, DVec4};
use std::collections::BTreeMap;

/// The time from one frame to the next, unless a file's camera has keyframes of its own.
pub const FRAME_SECONDS: f64 = 1.0 / 30.0;

/// The nodes that moving instances hang from, and the clips that drive them.
#[derive(Clone, Debug, Default)]
pub struct Animations {
    /// Each comes after its parent.
    pub nodes: Vec<Node>,
    pub clips: Vec<Clip>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub parent: Option<usize>,
    /// Relative to the parent.
    pub rest_transform: DAffine3,
    /// Translation, rotation and scale, for those that no clip drives.
    pub rest_parts: [DVec4; 3],
}

/// One animation of a file.
#[derive(Clone, Debug)]
pub struct Clip {
    pub name: Option<String>,
    /// Its index in its file.
    pub index: usize,
    /// The first node of its file. The clips of one file share a clock.
    pub root: usize,
    /// The time of frame 0, and from one frame to the next.
    pub start_seconds: f64,
    pub frame_seconds: f64,
    /// Each with its node, and the index of the part that it drives.
    pub channels: Vec<(usize, usize, Channel)>,
}

impl Animations {
    /// Takes over `other`, and returns the number that was added to the indices of its nodes.
    pub fn append(&mut self, mut other: Self) -> usize {
        let offset = self.nodes.len();
        other
            .nodes
            .iter_mut()
            .filter_map(|node| node.parent.as_mut())
            .for_each(|parent| *parent += offset);
        for clip in &mut other.clips {
            clip.root += offset;
            clip.channels.iter_mut().for_each(|(node, ..)| *node += offset);
        }
        self.nodes.append(&mut other.nodes);
        self.clips.append(&mut other.clips);
        offset
    }

    /// The player of the clips that `selection` names: `all`, `none`, an index or a name, in lower case.
    pub fn create_player(&self, selection: &str) -> Parsed<Player> {
        let is_selected = |clip: &&Clip| match selection {
            "all" | "none" => selection == "all",
            _ => {
                selection.parse() == Ok(clip.index)
                    || clip
                        .name
                        .as_ref()
                        .is_some_and(|name| name.trim().to_lowercase() == selection)
            }
        };
        let clips = Vec::from_iter(self.clips.iter().filter(is_selected));
        if clips.is_empty() && !matches!(selection, "all" | "none") {
            let names = self.clips.iter().filter_map(|clip| clip.name.as_deref());
            let advice = suggest(selection, names.chain(["all", "none"]));
            return Err(format!("the scene has no animation `{selection}`; {advice}"));
        }

        let mut periods = BTreeMap::<usize, f64>::new();
        for clip in &clips {
            let ends = clip.channels.iter().filter_map(|(.., channel)| channel.times.last());
            let period = periods.entry(clip.root).or_default();
            *period = ends.fold(*period, |longest, &end| longest.max(end));
        }
        let create_node = |node: &Node| PlayedNode {
            parent: node.parent,
            joint: Joint::Fixed(node.rest_transform),
            clock: Clock::default(),
        };
        let mut nodes = Vec::from_iter(self.nodes.iter().map(create_node));
        // In reverse, so that of two channels for one part, the first stays.
        for clip in clips.iter().rev() {
            for (index, part, channel) in clip.channels.iter().rev() {
                let node = &mut nodes[*index];
                if let Joint::Fixed(_) = node.joint {
                    node.joint = Joint::Moving(Box::new(
                        self.nodes[*index].rest_parts.map(Channel::constant),
                    ));
                }
                if let Joint::Moving(channels) = &mut node.joint {
                    channels[*part] = channel.clone();
                }
                node.clock = Clock {
                    start: clip.start_seconds,
                    step: clip.frame_seconds,
                    period: periods[&clip.root],
                };
            }
        }
        Ok(Player { nodes })
    }
}

/// In seconds.
#[derive(Clone, Copy, Default)]
struct Clock {
    start: f64,
    step: f64,
    period: f64,
}

impl Clock {
    /// It starts again after its period, and not at it, so that the last keyframe is shown.
    fn get_time(self, frame_index: u32) -> f64 {
        let time = self.start + self.step * f64::from(frame_index);
        if time > self.period * (1.0 + 1e-6) && self.period > 0.0 {
            time % self.period
        } else {
            time
        }
    }
}

struct PlayedNode {
    parent: Option<usize>,
    joint: Joint,
    clock: Clock,
}

pub struct Player {
    nodes: Vec<PlayedNode>,
}

/// What holds for a node's transform in every frame.
#[derive(Clone, Copy)]
pub struct NodeBound {
    /// A sphere that holds the node's origin.
    pub centre: DVec3,
    pub radius: f64,
    /// The most that it stretches any length.
    pub stretch: f64,
    /// Whether any clip drives it or a node above it.
    pub is_driven: bool,
    /// Whether its handedness may change.
    pub may_mirror: bool,
}

impl Player {
    /// Each node's transform, relative to its file.
    pub fn compute_transforms(&self, frame_index: u32) -> Vec<DAffine3> {
        let mut transforms: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for PlayedNode { parent, joint, clock } in &self.nodes {
            let local = joint.at(clock.get_time(frame_index));
            transforms.push(parent.map_or(local, |parent| transforms[parent] * local));
        }
        transforms
    }

    pub fn compute_bounds(&self) -> Vec<NodeBound> {
        const ROOT: NodeBound = NodeBound {
            centre: DVec3::ZERO,
            radius: 0.0,
            stretch: 1.0,
            is_driven: false,
            may_mirror: false,
        };
        let transforms = self.compute_transforms(0);
        let mut bounds: Vec<NodeBound> = Vec::with_capacity(self.nodes.len());
        for PlayedNode { parent, joint, .. } in &self.nodes {
            let above = parent.map_or(ROOT, |parent| bounds[parent]);
            let ([low, high], stretch, may_mirror) = match joint {
                Joint::Fixed(local) => {
                    ([local.translation; 2], compute_largest_stretch(local.matrix3), false)
                }
                Joint::Moving(channels) => {
                    let [least, most] = channels[2].compute_range();
                    (
                        channels[0].compute_range(),
                        least.abs().max(most.abs()).max_element(),
                        least.min_element() <= 0.0,
                    )
                }
            };
            let (middle, reach) = (low.midpoint(high), low.distance(high) / 2.0);
            let (centre, radius) = match parent {
                _ if above.is_driven => {
                    (above.centre, above.radius + above.stretch * (middle.length() + reach))
                }
                Some(parent) => {
                    (transforms[*parent].transform_point3(middle), above.stretch * reach)
                }
                None => (middle, reach),
            };
            bounds.push(NodeBound {
                centre,
                radius,
                stretch: above.stretch * stretch,
                is_driven: above.is_driven || matches!(joint, Joint::Moving(_)),
                may_mirror: above.may_mirror || may_mirror,
            });
        }
        bounds
    }
}
