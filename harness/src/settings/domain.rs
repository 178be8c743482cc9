//! The sets of values that settings take.

use super::{Ratio, Size};
use std::fmt;

/// The values that a setting takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    /// `true` or `false`; read as `bool`.
    Flag,
    /// A whole number between two inclusive ends; read as any integer type that holds them.
    Whole(i64, i64),
    /// A number between two inclusive ends; read as `f32` or `f64`.
    Number(f64, f64),
    /// One of these lower-case names; read as `String` or as a type that parses them.
    Choice(&'static [&'static str]),
    /// `WIDTHxHEIGHT`; read as [`Size`].
    Size,
    /// A percentage such as `2%`; read as [`Ratio`].
    Percent,
    /// Any name that is not empty; read as a lower-case `String`.
    Name,
}

impl Domain {
    /// The one spelling of `text` that records hold, if `text` lies in the domain.
    pub(crate) fn canonical(&self, text: &str) -> Option<String> {
        let text = text.to_lowercase();
        match *self {
            Self::Flag => text.parse::<bool>().ok().map(|flag| flag.to_string()),
            Self::Whole(low, high) => within(&text, low, high),
            Self::Number(low, high) => within(&text, low, high),
            Self::Choice(names) => names.contains(&text.as_str()).then_some(text),
            Self::Size => text.parse::<Size>().ok().map(|size| size.to_string()),
            Self::Percent => text.parse::<Ratio>().ok().map(|ratio| ratio.to_string()),
            Self::Name => (!text.is_empty()).then_some(text),
        }
    }
}

fn within<T: std::str::FromStr + PartialOrd + ToString>(
    text: &str,
    low: T,
    high: T,
) -> Option<String> {
    let value = text.parse().ok().filter(|value| (low..=high).contains(value))?;
    Some(value.to_string())
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => write!(f, "true or false"),
            Self::Whole(low, high) => write!(f, "a whole number from {low} to {high}"),
            Self::Number(low, high) if low.is_infinite() && high.is_infinite() => {
                write!(f, "a number")
            }
            Self::Number(low, high) => write!(f, "a number from {low} to {high}"),
            Self::Choice(names) => write!(f, "one of {}", names.join(", ")),
            Self::Size => write!(f, "WIDTHxHEIGHT, each from 1 to {}", Size::LONGEST_SIDE),
            Self::Percent => write!(f, "a percentage with its sign, such as 2%"),
            Self::Name => write!(f, "a name"),
        }
    }
}
