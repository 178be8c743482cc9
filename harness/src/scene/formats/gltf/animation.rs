//! A glTF's animations, as far as they move meshes rigidly.

use super::{cameras::read_channel, document::Document, json::item, nodes, nodes::Placed};
use crate::scene::animation::{Animations, Clip, FRAME_SECONDS, Node};
use crate::scene::asset::Notes;
use glam::{DAffine3, DVec3, DVec4};
use std::collections::BTreeMap;

/// The properties that a channel may drive, with their numbers of components.
const PARTS: [(&str, usize); 3] = [("translation", 3), ("rotation", 4), ("scale", 3)];

/// The nodes that moving meshes need, under a root that subtracts the asset's origin.
pub struct AnimationReader<'a> {
    document: &'a Document<'a>,
    placed: &'a [Placed],
    nodes: Vec<Node>,
    /// From the file's index of a node to its index in `nodes`.
    indices: BTreeMap<usize, usize>,
}

impl<'a> AnimationReader<'a> {
    pub fn new(document: &'a Document<'a>, placed: &'a [Placed], origin: DVec3) -> Self {
        let root = Node {
            parent: None,
            rest_transform: DAffine3::from_translation(-origin),
            rest_parts: [DVec4::ZERO; 3],
        };
        Self { document, placed, nodes: vec![root], indices: BTreeMap::new() }
    }

    /// Adds the file's node `index` and those above it, and returns its index in [`Animations::nodes`].
    pub fn add_node(&mut self, index: usize) -> usize {
        let chain = std::iter::successors(Some(index), |&node| self.placed[node].parent);
        let missing = Vec::from_iter(chain.take_while(|node| !self.indices.contains_key(node)));
        for node in missing.into_iter().rev() {
            let json = &self.document.root.nodes[node];
            let parent = Some(self.placed[node].parent.map_or(0, |parent| self.indices[&parent]));
            self.indices.insert(node, self.nodes.len());
            self.nodes.push(Node {
                parent,
                rest_transform: nodes::local(json),
                rest_parts: nodes::parts(json),
            });
        }
        self.indices[&index]
    }

    /// Frames follow `camera_times`, the keyframes of the file's camera, if it has several.
    pub fn read_clips(self, camera_times: &[f64], notes: &mut Notes) -> Animations {
        let (start_seconds, frame_seconds) = match *camera_times {
            [first, .., last] => (first, (last - first) / (camera_times.len() - 1) as f64),
            _ => (0.0, FRAME_SECONDS),
        };
        let mut clips = Vec::new();
        for (index, animation) in self.document.root.animations.iter().enumerate() {
            let mut channels = Vec::new();
            for channel in &animation.channels {
                let node = channel.target.node.and_then(|node| self.indices.get(&node));
                let part = PARTS.iter().position(|(path, _)| *path == channel.target.path);
                if channel.target.path == "weights" {
                    notes.add("animated morph weights are drawn at their defaults");
                }
                let Some((&node, part)) = node.zip(part) else { continue };
                let sampler = item(&animation.samplers, channel.sampler, "animation sampler");
                match sampler
                    .and_then(|sampler| read_channel(self.document, sampler, PARTS[part].1))
                {
                    Ok(channel) => channels.push((node, part, channel)),
                    Err(cause) => {
                        notes.add(&format!("a channel of animation {index} is not played: {cause}"))
                    }
                }
            }
            let name = animation.name.as_deref().map(String::from);
            clips.push(Clip { name, index, root: 0, start_seconds, frame_seconds, channels });
        }
        Animations { nodes: self.nodes, clips }
    }
}
