//! Numbers and names as people read them.

use crate::schema::{Change, Outcome, Status};
use crate::settings::Settings;

/// What stands in a table where there is no value.
pub const NOTHING: &str = "-";

/// Three significant digits, or every digit before the point.
pub fn format_number(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    // What rounds up to a power of ten has one decimal fewer.
    let decimals = (2.0 - (value.abs() / 0.9995).log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// A count, such as `812`, `45.1k` or `2.30M`.
pub fn format_count(value: f64) -> String {
    match [(1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")].iter().find(|s| value >= s.0) {
        Some((_, scale, suffix)) => format!("{}{suffix}", format_number(value / scale)),
        None if value.fract() == 0.0 => format!("{value}"),
        None => format_number(value),
    }
}

/// A value with its unit.
pub fn format_quantity(value: f64, unit: &str) -> String {
    match unit {
        "bytes" if value >= 1048576.0 => format!("{} MiB", format_number(value / 1048576.0)),
        "bytes" if value >= 1024.0 => format!("{} KiB", format_number(value / 1024.0)),
        "ratio" | "" => format_number(value),
        "ms" | "s" | "seconds" => format!("{} {unit}", format_number(value)),
        _ => format!("{} {unit}", format_count(value)),
    }
}

/// A signed percentage.
pub fn format_percent(change: f64) -> String {
    if change == 0.0 { "0%".into() } else { format!("{:+.1}%", change * 100.0) }
}

/// The relative change from `old` to `new`.
pub fn format_growth(old: f64, new: f64) -> String {
    match (old == new, old == 0.0) {
        (true, _) => format_percent(0.0),
        (_, true) => "new".into(),
        _ => format_percent(new / old - 1.0),
    }
}

/// A factor such as `x16` for a value that at least doubled, or else the relative change.
pub fn format_growth_factor(before: f64, after: f64) -> String {
    let factor = after / before;
    match factor {
        10.0..f64::INFINITY => format!("x{factor:.0}"),
        2.0..10.0 => format!("x{factor:.1}"),
        _ => format_growth(before, after),
    }
}

/// A change's confidence interval.
pub fn format_interval(change: Change) -> String {
    format!("{:+.1} to {:+.1}%", change.low * 100.0, change.high * 100.0)
}

/// `1 case`, `2 cases`.
pub fn pluralize_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn format_status(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Inconclusive => "inconclusive",
        Status::NotComparable => "not comparable",
        Status::Regressed => "regressed",
        Status::Failed => "failed",
    }
}

pub fn format_outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "pass",
        Outcome::Improved => "improved",
        Outcome::Regressed => "regressed",
        Outcome::Inconclusive => "inconclusive",
        Outcome::NotJudged => "not judged",
    }
}

/// `a=1 b=2`, sorted by key.
pub fn format_settings(settings: &Settings) -> String {
    settings.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

/// A case's id, followed by its variant of the settings if it has one.
pub fn append_variant(case: &str, variant: &Settings) -> String {
    match format_settings(variant) {
        variant if variant.is_empty() => case.into(),
        variant => format!("{case} [{variant}]"),
    }
}

/// `word`, quoted if a shell would otherwise read more into it.
pub fn quote_for_shell(word: &str) -> String {
    let safe = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=_".contains(c);
    if word.chars().all(safe) { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A name for a case's files that is safe, and its own, on every file system.
pub fn to_file_name(id: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    let kept = |c: char| {
        if plain(c) {
            c
        } else if c == '/' {
            '.'
        } else {
            '_'
        }
    };
    let name: String = id.to_ascii_lowercase().chars().take(80).map(kept).collect();
    if name.replace('.', "/") == id && name.starts_with(plain) {
        return name;
    }
    format!("{}~{}", name.trim_start_matches('.'), &blake3::hash(id.as_bytes()).to_hex()[..8])
}

/// The start of a commit's or an asset's hash.
pub fn shorten_hash(hash: &str) -> String {
    hash.chars().take(10).collect()
}

/// `text` with its line ends, escape codes and direction overrides spelt out, so that they do nothing.
pub fn escape_line(text: &str) -> String {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_from_microseconds_to_seconds_keep_three_digits() {
        let shown = [0.00482, 0.1, 3.456, 12.34, 999.4, 1234.6, -0.25, 0.0].map(format_number);
        assert_eq!(shown, ["0.00482", "0.100", "3.46", "12.3", "999", "1235", "-0.250", "0"]);
    }

    #[test]
    fn small_counts_are_exact_and_large_ones_short() {
        let shown = [0.0, 7.0, 7.25, 9999.0, 45_120.0, 2.3e6, 6.9e9].map(format_count);
        assert_eq!(shown, ["0", "7", "7.25", "9999", "45.1k", "2.30M", "6.90G"]);
    }

    #[test]
    fn file_names_stay_apart_and_inside_their_folder() {
        assert_eq!(to_file_name("city/fly-over"), "city.fly-over");
        let names = ["a/b", "A/b", "a.b", "a b", "a_b", "aéb", "../a", "/a", ""].map(to_file_name);
        assert_eq!(names.iter().collect::<std::collections::BTreeSet<_>>().len(), names.len());
        assert!(names.iter().all(|name| !name.contains('/') && !name.starts_with('.')));
    }

    #[test]
    fn growth_from_nothing_is_not_a_percentage() {
        assert_eq!(
            [format_growth(0.0, 0.0), format_growth(0.0, 3.0), format_growth(4.0, 5.0)],
            ["0%", "new", "+25.0%"]
        );
    }
}
