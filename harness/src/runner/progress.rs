//! Progress and warnings, on standard error.

use crate::error::print_diagnostic;
use crate::schema::words::escape_line;
use indicatif::{ProgressBar, ProgressStyle};
use std::{collections::BTreeSet, time::Duration};

/// A bar on a terminal, and a line for each step in a log.
pub struct Progress {
    bar: ProgressBar,
    step_name: String,
    printed: BTreeSet<String>,
    /// Whether [`Progress::start_step`] is ignored, because an outer loop counts the steps.
    pub is_nested: bool,
}

impl Progress {
    /// For `step_count` steps, such as cases.
    pub fn new(step_count: usize) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} [{bar:20}] {pos}/{len} {wide_msg} {elapsed}");
        let bar = ProgressBar::new(step_count as u64);
        bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        Self { bar, step_name: String::new(), printed: BTreeSet::new(), is_nested: false }
    }

    pub fn start_step(&mut self, name: &str) {
        if self.is_nested {
            return;
        }
        self.bar.inc(u64::from(!self.step_name.is_empty()));
        self.step_name = escape_line(name);
        self.bar.set_message(self.step_name.clone());
        if self.bar.is_hidden() {
            let (number, total) = (self.bar.position() + 1, self.bar.length().unwrap_or(0));
            print_diagnostic(format!("[{number}/{total}] {}", self.step_name));
        } else {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
    }

    /// Shows what the current step is doing.
    pub fn set_activity(&self, activity: &str) {
        self.bar.set_message(format!("{}: {activity}", self.step_name));
    }

    /// Prints a warning, unless it has been printed before.
    pub fn print_warning(&mut self, text: &str) {
        self.print_once("warning", text);
    }

    /// Prints what a scene does not draw as authored, for a command whose result does not hold that.
    pub fn print_notes(&mut self, notes: &[String]) {
        notes.iter().for_each(|text| self.print_once("note", text));
    }

    fn print_once(&mut self, kind: &str, text: &str) {
        if self.printed.insert(text.into()) {
            self.bar.suspend(|| print_diagnostic(format!("{kind}: {}", escape_line(text))));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
