//! What a reader or a generator returns.

use super::{
    error::Parsed,
    model::{Prefab, Scene},
    rig::Rig,
};
use std::{collections::BTreeSet, path::PathBuf};

/// Geometry in its own space, before a scene places it.
#[derive(Default)]
pub struct Asset {
    /// Its objects have only their names, which are relative to the asset.
    pub scene: Scene,
    /// The file's first camera. An invalid one matters only to a path that uses it.
    pub camera: Option<Parsed<Rig>>,
    pub notes: Notes,
    /// They are decoded once the whole scene is known, so that files can share them.
    pub pending_images: Vec<PendingImage>,
}

/// An image that has a placeholder in [`Scene::images`].
pub struct PendingImage {
    pub index: u32,
    /// The colour, and a separate image for its alpha. At least one is present.
    pub layers: [Option<EncodedImage>; 2],
}

pub struct EncodedImage {
    /// Names the image, and the file that uses it, in error messages.
    pub label: String,
    pub source: Parsed<ImageSource>,
}

#[derive(PartialEq, Eq, Hash)]
pub enum ImageSource {
    File(PathBuf),
    Embedded(Vec<u8>),
}

impl Asset {
    /// Takes over the resources of `other`, the file called `name`. Returns its instances and
    /// lights, renumbered but not placed.
    pub fn absorb(&mut self, name: &str, other: Self) -> Prefab {
        self.notes.0.extend(other.notes.0.into_iter().map(|text| format!("{name}: {text}")));
        for mut image in other.pending_images {
            image.index += self.scene.images.len() as u32;
            for layer in image.layers.iter_mut().flatten() {
                layer.label = format!("{name}: {}", layer.label);
            }
            self.pending_images.push(image);
        }
        self.scene.absorb(name, other.scene)
    }
}

impl From<Scene> for Asset {
    fn from(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }
}

/// What is not drawn as authored, each thing once.
#[derive(Debug, Default)]
pub struct Notes(pub BTreeSet<String>);

impl Notes {
    pub fn add(&mut self, text: &str) {
        if !self.0.contains(text) {
            self.0.insert(text.to_owned());
        }
    }
}
