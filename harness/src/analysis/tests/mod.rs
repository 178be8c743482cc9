//! Tests of the time test and of whole verdicts, on synthetic samples.

mod time_test;
mod verdicts;
