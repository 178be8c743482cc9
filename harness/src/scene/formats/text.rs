//! Lines and words of the text formats, and the messages that the readers share.

use crate::scene::error::Parsed;
use glam::{DVec3, Vec3};
use std::{borrow::Cow, str::SplitAsciiWhitespace};

pub const POINTS_AND_LINES: &str = "points and lines are not drawn";
pub const CUT_SHORT: &str = "the file is cut short";

/// The lines of `text` with their numbers, whichever of LF, CRLF and CR ends them.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(end).map(|line| line.trim_matches([' ', '\r'])))
}

pub fn at_line(line: usize) -> impl Fn(String) -> String {
    move |cause| format!("line {line}: {cause}")
}

/// A finite number. Where commas do not part the words, one is a decimal comma.
pub fn number<T: std::str::FromStr + Into<f64> + Copy>(word: &str) -> Parsed<T> {
    let parsed = word.parse::<T>().or_else(|_| word.replacen(',', ".", 1).parse());
    match parsed {
        Ok(value) if value.into().is_finite() => Ok(value),
        Ok(_) => Err(format!("`{}` is not a finite number", clipped(word))),
        Err(_) => Err(format!("`{}` is not a number", clipped(word))),
    }
}

/// The next three words, as a point.
pub fn point(words: &mut SplitAsciiWhitespace) -> Parsed<Vec3> {
    parse_position(words, DVec3::ZERO)
}

/// The next three words, as a point less `origin`.
pub fn parse_position(words: &mut SplitAsciiWhitespace, origin: DVec3) -> Parsed<Vec3> {
    let short = "expected three numbers with spaces between them; is the file cut short?";
    let (Some(x), Some(y), Some(z)) = (words.next(), words.next(), words.next()) else {
        return Err(short.to_owned());
    };
    if origin == DVec3::ZERO {
        return Ok(Vec3::new(number(x)?, number(y)?, number(z)?));
    }
    Ok((DVec3::new(number(x)?, number(y)?, number(z)?) - origin).as_vec3())
}

/// Enough of `word` to recognise in a message, with control characters made visible.
pub fn clipped(word: &str) -> String {
    let visible = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
    word.chars().take(60).map(visible).collect()
}

/// A line's first word in lower case, and the rest.
pub fn statement(line: &str) -> (Cow<'_, str>, &str) {
    let line = line.trim_ascii();
    let (word, rest) =
        line.split_at(line.bytes().position(|b| b.is_ascii_whitespace()).unwrap_or(line.len()));
    let lower =
        word.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| word.to_ascii_lowercase());
    (lower.map_or(word.into(), Cow::Owned), rest.trim_ascii_start())
}

pub fn uncommented(line: &str) -> &str {
    line.split_once('#').map_or(line, |(code, _)| code.trim_ascii_end())
}
