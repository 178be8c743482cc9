//! Values that have a spelling of their own.

use std::{fmt, str::FromStr};

/// An image's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// The most pixels on either side.
    pub const LONGEST_SIDE: u32 = 16_384;

    /// Width over height.
    pub fn aspect(self) -> f32 {
        self.width as f32 / self.height as f32
    }

    /// Width times height.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

impl FromStr for Size {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let side = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|side| (1..=Self::LONGEST_SIDE).contains(side))
                .ok_or(())
        };
        let (width, height) = text.split_once(['x', 'X', '×']).ok_or(())?;
        Ok(Self { width: side(width)?, height: side(height)? })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A share of a whole, written as a percentage: `2%` is `Ratio(0.02)`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Ratio(pub f64);

impl Ratio {
    /// The next whole tenth of a percent.
    pub(crate) fn rounded_up(share: f64) -> Self {
        Self((share * 1000.0).ceil() / 1000.0)
    }
}

impl FromStr for Ratio {
    type Err = ();

    /// The sign is required, because a bare `0.5` could mean 0.5% or 50%.
    fn from_str(text: &str) -> Result<Self, ()> {
        let percent: f64 = text.strip_suffix('%').ok_or(())?.trim().parse().map_err(drop)?;
        (0.0..=1e9).contains(&percent).then_some(Self(percent / 100.0)).ok_or(())
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Single precision hides the rounding of the division by 100.
        write!(f, "{}%", (self.0 * 100.0) as f32)
    }
}
