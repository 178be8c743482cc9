//! Named quantities, and how the gate treats them.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Which way a metric should move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Better {
    /// Less is better.
    Lower,
    /// More is better.
    Higher,
}

/// What a change in a metric means for a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// It only explains.
    Explains,
    /// It is judged where time cannot vouch for a change, and explains otherwise.
    StandsInForTime,
    /// It is always judged.
    Judged,
    /// It is always judged, at a wider tolerance when the geometry has changed.
    Quality,
}

/// The declaration of a counter or a figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Metric {
    /// Its `snake_case` name in records.
    pub name: Cow<'static, str>,
    /// Such as `meshlets`, `bytes` or `ratio`.
    pub unit: Cow<'static, str>,
    /// Words that follow "14% more" in a sentence, such as "meshlets passed the cone test".
    pub phrase: Cow<'static, str>,
    /// Its good direction.
    pub better: Better,
    /// Its part in a verdict.
    pub role: Role,
    /// The relative change for the worse that still passes.
    pub tolerance: f64,
}

impl Metric {
    /// A metric that only explains, for which lower is better, with a tolerance of 1%.
    pub const fn new(name: &'static str, unit: &'static str, phrase: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            unit: Cow::Borrowed(unit),
            phrase: Cow::Borrowed(phrase),
            better: Better::Lower,
            role: Role::Explains,
            tolerance: 0.01,
        }
    }

    /// The same, with higher being better.
    #[must_use]
    pub const fn higher_is_better(mut self) -> Self {
        self.better = Better::Higher;
        self
    }

    /// The same, with a part in the verdict.
    #[must_use]
    pub const fn judged(mut self, role: Role, tolerance: f64) -> Self {
        self.role = role;
        self.tolerance = tolerance;
        self
    }

    /// This metric with a value.
    pub fn reading(self, value: f64) -> Reading {
        Reading { metric: self, value }
    }
}

/// A figure's value, with its declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Reading {
    /// What was measured.
    #[serde(flatten)]
    pub metric: Metric,
    /// In the metric's unit.
    pub value: f64,
}

/// The content and the cost of one object of a scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ObjectCost {
    /// Its file, node and mesh names. Unique within the scene.
    pub name: String,
    /// Covers its meshes, materials, textures and transforms.
    pub content_hash: String,
    /// Its instance count.
    pub instances: u64,
    /// Source triangles, counted for each instance.
    pub triangles: u64,
    /// The meshlets of its meshes, if the workload has meshlets.
    pub meshlets: Option<u64>,
    /// The decoded size of its textures.
    pub texture_bytes: u64,
    /// The mean over the self-checked frames, if the workload counts them.
    pub drawn_triangles: Option<f64>,
}
