//! The error type, and parts of error messages.

pub use meshgate_sdk::{Error, Result};

/// Advice for a mistyped name: the nearest of `known`, or all of them when none is near.
pub(crate) fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(name) if likeness(name) > 0.8 => format!("did you mean `{name}`?"),
        _ => format!("choose from: {}", known.join(", ")),
    }
}

/// Refuses a file that starts like what Git LFS leaves in place of one that it has not fetched.
pub(crate) fn not_a_pointer(start: &[u8]) -> Result<(), &'static str> {
    if start.starts_with(b"version https://git-lfs") {
        return Err("this is a Git LFS pointer, not the file itself; run `git lfs pull`");
    }
    Ok(())
}

/// Prints a line to standard error. A failure to write is ignored, since it must not change the exit code.
pub(crate) fn print_diagnostic(line: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(anstream::stderr(), "{line}");
}
