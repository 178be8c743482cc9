//! One offline page. The template lays out the summary, and scripts draw the charts from packed data.

mod anchor;
mod data;
mod gallery;
mod pack;

use super::summary::{self, Tone};
use super::{Document, unwritable};
use crate::error::Result;
use crate::schema::{Case, Cell};
use crate::store::{self, SavedRun};
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, Value, context, value::Serde};
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../../../reports/page/", $name))
    };
}

macro_rules! modules {
    ($($name:literal),* $(,)?) => { [$((concat!("page/", $name), asset!($name))),*] };
}

/// Each ES module's import specifier and source.
const MODULES: &[(&str, &str)] = &modules![
    "address.js",
    "basics.js",
    "case.js",
    "chart.js",
    "comparison.js",
    "funnel.js",
    "history.js",
    "layer.js",
    "main.js",
    "readout.js",
    "selection.js",
    "sweep.js",
    "viewport.js",
];
const STYLES: [&str; 3] = [asset!("page.css"), asset!("charts.css"), asset!("comparison.css")];

/// Mail servers and CI artifact viewers accept a file of this size. Images get what the rest leaves.
const MAX_PAGE_BYTES: usize = 14_000_000;
const MIN_IMAGE_BYTES: usize = 1_500_000;
/// A matrix's page reads the runs of this many cells at most, for their charts and images.
const MAX_CHARTED_CELLS: usize = 100;

/// A case whose section has charts and images.
struct ChartedCase<'a> {
    section_index: usize,
    case: Cow<'a, Case>,
    run_directory: Option<PathBuf>,
}

pub fn render(document: Document, directory: Option<&Path>) -> Result<String> {
    let summary = summary::of(document);
    let (mut anchors, mut charted, mut document_view) = (vec![], vec![], None);
    match document {
        Document::Run(run) => {
            for (section_index, case) in summary::worst_first(run).into_iter().enumerate() {
                anchors.push(anchor::get_case_anchor(case));
                let (case, run_directory) = (Cow::Borrowed(case), directory.map(Path::to_owned));
                charted.push(ChartedCase { section_index, case, run_directory });
            }
        }
        Document::Matrix(matrix) => {
            let cells = summary::sort_cells(matrix);
            anchors.extend(cells.iter().copied().map(anchor::get_cell_anchor));
            let cells = cells.into_iter().take(MAX_CHARTED_CELLS).enumerate();
            charted.extend(cells.filter_map(|(index, cell)| read_cell(index, cell, directory?)));
        }
        Document::Sweep(sweep) => document_view = Some(to_script_json(sweep)?),
        Document::History(history) => {
            let trends = summary::trends_by_urgency(history);
            anchors.extend(trends.iter().copied().map(anchor::get_trend_anchor));
            document_view = Some(to_script_json(&data::Trends::from_trends(&trends))?);
        }
    }
    let detail_count = anchors.len();
    anchors.extend(summary.sections.iter().skip(detail_count).map(anchor::get_section_anchor));
    // A section's markup is a little longer than its JSON.
    let markup_bytes = to_script_json(&summary)?.len() * 3 / 2;
    let page = context! {
        kind => document.kind(),
        case_views => build_case_views(&charted, summary.sections.len(), markup_bytes)?,
        summary => Serde(summary),
        anchors => Serde(anchors),
        detail_count => detail_count,
        document_view => document_view.map(Value::from_safe_string),
        style => Value::from_safe_string(STYLES.concat()),
        import_map => Value::from_safe_string(build_import_map()?),
    };
    Environment::new().render_named_str("page.html", asset!("page.html"), page).map_err(unwritable)
}

/// The case in `cell`'s own run, if the cell needs attention and that run is under `directory`.
fn read_cell(section_index: usize, cell: &Cell, directory: &Path) -> Option<ChartedCase<'static>> {
    summary::cell_standing(cell).filter(|standing| standing.tone >= Tone::Doubt)?;
    let run_directory = store::resolve_inside(directory, cell.run.as_ref()?).ok()?;
    let case = SavedRun::open(&run_directory).ok()?.run.cases.into_iter().next()?;
    Some(ChartedCase { section_index, case: Cow::Owned(case), run_directory: Some(run_directory) })
}

/// For each section, the JSON of its charts and of its gallery, or none.
fn build_case_views(
    charted: &[ChartedCase],
    section_count: usize,
    markup_bytes: usize,
) -> Result<Value> {
    let charts = charted.iter().map(|entry| to_script_json(&data::Charts::from_case(&entry.case)));
    let charts = charts.collect::<Result<Vec<_>>>()?;
    let used_bytes = markup_bytes + charts.iter().map(String::len).sum::<usize>();
    let image_bytes = MAX_PAGE_BYTES.saturating_sub(used_bytes).max(MIN_IMAGE_BYTES);
    let cases: Vec<_> =
        charted.iter().map(|entry| (&*entry.case, entry.run_directory.as_deref())).collect();
    let galleries = gallery::build_galleries(&cases, image_bytes);
    let mut views = vec![Value::from(()); section_count];
    for ((entry, charts), gallery) in charted.iter().zip(charts).zip(galleries) {
        let scripts = [charts, to_script_json(&gallery)?].map(Value::from_safe_string);
        views[entry.section_index] = scripts.into_iter().collect();
    }
    Ok(views.into_iter().collect())
}

/// JSON that cannot end the `<script>` element that holds it.
fn to_script_json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value).map_err(unwritable)?.replace('<', "\\u003c"))
}

/// An import map that resolves each module's specifier to a `data:` URL.
fn build_import_map() -> Result<String> {
    let to_url = |source| format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(source));
    let imports: BTreeMap<_, _> =
        MODULES.iter().map(|&(specifier, source)| (specifier, to_url(source))).collect();
    to_script_json(&BTreeMap::from([("imports", imports)]))
}
