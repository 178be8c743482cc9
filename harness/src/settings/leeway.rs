//! What a change of settings may do to a picture.

/// How far apart the pictures from two sets of settings may rightly lie, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Leeway {
    /// Not at all: every frame has the same hash.
    Exact,
    /// As far as two drivers' do, within `gate.picture`.
    Rounding,
    /// Surfaces may move by this many pixels and be shaded more coarsely, but none may be missing.
    Pixels(f32),
    /// They are different pictures, and are not compared.
    Any,
}
