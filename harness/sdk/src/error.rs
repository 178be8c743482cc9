//! The error type. Its variant decides the exit code.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::Path;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message that names the cause of a failure and, where there is one, the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "message", rename_all = "kebab-case")]
pub enum Error {
    /// Invalid usage or an invalid input file: exit code 2.
    Input(String),
    /// The adapter does not support the request: exit code 2, or a skipped cell in a grid.
    Unsupported(String),
    /// The device or the tool failed: exit code 5.
    Failed(String),
}

impl Error {
    /// The user's file at `path` is invalid.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// Writing to `path` failed.
    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("cannot write {}: {cause}", path.display()))
    }

    /// The same variant, with `subject` in front of its message.
    #[must_use]
    pub fn about(mut self, subject: impl Display) -> Self {
        let (Self::Input(text) | Self::Unsupported(text) | Self::Failed(text)) = &mut self;
        *text = format!("{subject}: {text}");
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Input(text) | Self::Unsupported(text) | Self::Failed(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Error {}
