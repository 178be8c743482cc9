//! The result type of the readers.

/// A result whose error is a cause alone: the caller knows the file and puts it in front.
pub type Parsed<T> = Result<T, String>;
