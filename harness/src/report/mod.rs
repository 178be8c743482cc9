//! Records as people and dashboards read them. Each format is one file.
//!
//! The formats for people draw one [`summary`]; those for dashboards list the same [`series`].

mod bencher;
mod bencher_v1;
mod csv;
mod github_benchmark;
mod html;
mod junit;
mod markdown;
mod openmetrics;
mod series;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod trace;

pub(crate) use bencher_v1::render_testbeds as render_bencher_testbeds;

use crate::error::{Error, Result};
use crate::schema::words;
use crate::schema::{Finding, History, Matrix, Run, Sweep};
use crate::store;
use std::path::{Path, PathBuf};

/// The page's name in a run folder.
const PAGE: &str = "report.html";

/// Any record that can be reported.
#[derive(Clone, Copy, Debug)]
pub enum Document<'a> {
    Run(&'a Run),
    Sweep(&'a Sweep),
    Matrix(&'a Matrix),
    History(&'a History),
}

impl<'a> Document<'a> {
    fn kind(self) -> &'static str {
        match self {
            Self::Run(_) => "run",
            Self::Sweep(_) => "sweep",
            Self::Matrix(_) => "matrix",
            Self::History(_) => "history",
        }
    }

    /// False if measuring stopped before every result was in.
    pub(crate) fn is_complete(self) -> bool {
        match self {
            Self::Run(run) => run.complete,
            Self::Sweep(sweep) => sweep.complete,
            Self::Matrix(matrix) => matrix.complete,
            Self::History(_) => true,
        }
    }

    /// The findings on the document as a whole.
    fn get_findings(self) -> &'a [Finding] {
        match self {
            Self::Run(run) => &run.findings,
            Self::Sweep(sweep) => &sweep.findings,
            Self::Matrix(matrix) => &matrix.findings,
            Self::History(_) => &[],
        }
    }

    fn lacks(self, format: &str) -> Error {
        let kind = self.kind();
        Error::Input(format!("a {kind} has no `{format}` form; try `csv`, `markdown` or `html`"))
    }
}

/// A way to write a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The table that a run prints
    Text,
    /// One offline page, with charts and pictures
    Html,
    /// A summary that fits a pull-request comment
    Markdown,
    /// A row for each statistic
    Csv,
    /// A row for each frame
    CsvFrames,
    /// JUnit XML, a test for each case
    Junit,
    /// Bencher Metric Format 0, for older Bencher projects
    Bencher,
    /// Bencher Metric Format 1
    BencherV1,
    /// OpenMetrics text, for Prometheus
    Openmetrics,
    /// For github-action-benchmark's customSmallerIsBetter
    GithubBenchmark,
    /// Trace events, for Perfetto and Chrome
    Trace,
}

/// `document` in `format`. A page takes its pictures from the run folder `pictures`, if one is given.
///
/// [`Format::Text`] holds ANSI styles: print it through `anstream`, which drops them where unwanted.
pub fn render(document: Document, format: Format, pictures: Option<&Path>) -> Result<String> {
    match format {
        Format::Text => Ok(text(document)),
        Format::Html => html::render(document, pictures),
        Format::Markdown => Ok(markdown::render(document, markdown::COMMENT_LIMIT)),
        Format::Csv => csv::statistics(document),
        Format::CsvFrames => csv::frames(document),
        Format::Junit => junit::render(document),
        Format::Bencher => bencher::render(document),
        Format::BencherV1 => bencher_v1::render(document),
        Format::Openmetrics => openmetrics::render(document),
        Format::GithubBenchmark => github_benchmark::render(document),
        Format::Trace => trace::render(document),
    }
}

/// `document` for the terminal, to be printed through `anstream`.
pub fn text(document: Document) -> String {
    terminal::render(&summary::of(document))
}

/// Writes the page into the record's `folder` and returns its path. Under GitHub Actions, it also
/// adds the Markdown form to the step's summary.
pub fn publish(document: Document, folder: &Path) -> Result<PathBuf> {
    let page = folder.join(PAGE);
    store::write_atomic(&page, html::render(document, Some(folder))?.as_bytes())?;
    if let Some(summary) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty())
        && let Err(error) = markdown::append(document, Path::new(&summary))
    {
        // A container may inherit the variable without the file, and the verdict matters more.
        anstream::eprintln!("warning: {error}");
    }
    Ok(page)
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("cannot write the report: {cause}"))
}
