//! Standard output.

use crate::error::{Error, Result};
use crate::schema::words::escape_line;
use std::io::{ErrorKind, Write};

/// Prints text for people, without its ANSI styles where they are unwanted.
pub fn print(text: &str) -> Result<()> {
    write(anstream::stdout().lock(), text)
}

/// Prints text for programs, as it is.
pub fn print_raw(text: &str) -> Result<()> {
    write(std::io::stdout().lock(), text)
}

/// A reader that has seen enough, as `head` does, is no failure.
fn write(mut out: impl Write, text: &str) -> Result<()> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// A title, with a name and a value on each line below it.
pub fn format_properties(title: &str, rows: &[(&str, String)]) -> String {
    let (bold, width) =
        (anstyle::Style::new().bold(), rows.iter().map(|row| row.0.len()).max().unwrap_or(0));
    let lines =
        rows.iter().map(|(name, value)| format!("  {name:width$}  {}\n", escape_line(value)));
    format!("{bold}{}{bold:#}\n{}", escape_line(title), lines.collect::<String>())
}
