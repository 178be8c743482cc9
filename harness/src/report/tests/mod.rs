//! What each format says of sample records. `ci/check-reports` gives real ones to real consumers.

mod exports;
mod page;
mod samples;
mod text;

use super::{Document, Format, render};
use crate::schema::Run;

/// Markup, quotes, a line end, an escape code, a table's bar and a leading `=`.
const AWKWARD: &str = "=1+1 </script><img src=x> \"q\" 'a' |`*b*` @team\n::error::\u{1b}[31m";

fn of_run(run: &Run, format: Format) -> String {
    render(Document::Run(run), format, None).unwrap()
}

/// A record of each kind that has `format`, with every name set to `name`.
fn of_every_kind(name: &str, format: Format) -> Vec<String> {
    let run = samples::run(name, vec![samples::judged(name, name, "regressed", 0.1)]);
    let (sweep, matrix, history) =
        (samples::sweep(name), samples::matrix(name, 1, "failed"), samples::history(name));
    let documents = [
        Document::Run(&run),
        Document::Sweep(&sweep),
        Document::Matrix(&matrix),
        Document::History(&history),
    ];
    documents.into_iter().filter_map(|document| render(document, format, None).ok()).collect()
}

fn mixed_run() -> Run {
    let cases = [
        ("a/fine", "pass", 0.0),
        ("b/slow", "regressed", 0.1),
        ("c/noisy", "inconclusive", 0.02),
        ("d/slowest", "regressed", 0.5),
    ];
    samples::run(
        "GPU",
        cases.map(|(id, status, slowdown)| samples::judged(id, "raster", status, slowdown)).into(),
    )
}
