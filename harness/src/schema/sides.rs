//! The two sides of a comparison.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value before a change and after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sides<T> {
    pub baseline: T,
    pub candidate: T,
}

impl<T> Sides<T> {
    pub fn as_ref(&self) -> Sides<&T> {
        Sides { baseline: &self.baseline, candidate: &self.candidate }
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Sides<U> {
        Sides { baseline: convert(self.baseline), candidate: convert(self.candidate) }
    }

    /// The converted sides, if `convert` succeeds for both.
    pub fn filter_map<U>(self, mut convert: impl FnMut(T) -> Option<U>) -> Option<Sides<U>> {
        Some(Sides { baseline: convert(self.baseline)?, candidate: convert(self.candidate)? })
    }

    pub fn are_equal(&self) -> bool
    where
        T: PartialEq,
    {
        self.baseline == self.candidate
    }
}
