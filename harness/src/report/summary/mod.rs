//! What a record has to say, in words and tables, before the terminal, Markdown or a page lays it out.

mod case;
mod history;
mod image;
mod matrix;
mod objects;
mod run;
mod sweep;

pub use case::{cause as case_cause, status as case_status};
pub use history::by_urgency as trends_by_urgency;
pub use matrix::{sort_cells, standing as cell_standing};
pub use run::{VANISHED, worst_first};

use super::{Document, words};
use crate::schema::{Device, Finding, Outcome, Provenance, Status};
use serde::Serialize;

/// The conclusion first, then its evidence.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub title: Text,
    /// The one sentence that a reader needs after the title.
    pub lead: Option<String>,
    /// The device, the commit and the like.
    pub context: Vec<String>,
    pub overview: Vec<Block>,
    /// The most urgent first.
    pub sections: Vec<Section>,
}

/// The details of one case or one topic.
#[derive(Debug, Serialize)]
pub struct Section {
    pub heading: String,
    pub badge: Option<Text>,
    /// Whether formats that are short of room show it.
    pub notable: bool,
    /// What to read first.
    pub blocks: Vec<Block>,
    /// The figures behind that.
    pub figures: Vec<Block>,
    /// What only the page has room for.
    pub appendix: Vec<Block>,
}

impl Section {
    fn new(heading: impl Into<String>, blocks: Vec<Block>) -> Self {
        let heading = heading.into();
        Self { heading, badge: None, notable: true, blocks, figures: vec![], appendix: vec![] }
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", content = "body", rename_all = "kebab-case")]
pub enum Block {
    Table(Table),
    Points(Vec<Text>),
    /// Lines to copy, under a label.
    Code {
        label: &'static str,
        lines: Vec<String>,
    },
}

impl Block {
    fn is_empty(&self) -> bool {
        match self {
            Self::Table(table) => table.rows.is_empty(),
            Self::Points(points) => points.is_empty(),
            Self::Code { lines, .. } => lines.is_empty(),
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Text>>,
}

impl Table {
    /// Adds a column, with a cell for each row, unless none of them has a value.
    fn column(&mut self, column: Column, cells: impl IntoIterator<Item = Option<Text>>) {
        let cells: Vec<_> = cells.into_iter().collect();
        if cells.iter().all(Option::is_none) {
            return;
        }
        self.columns.push(column);
        self.rows.resize_with(cells.len(), Vec::new);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(cell.unwrap_or_else(|| Tone::Quiet.on(words::NOTHING)));
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Column {
    pub title: String,
    pub numeric: bool,
    /// Whether a narrow screen may leave it out. The last such column goes first.
    pub optional: bool,
}

impl Column {
    fn words(title: impl Into<String>) -> Self {
        Self { title: title.into(), numeric: false, optional: false }
    }

    fn numbers(title: impl Into<String>) -> Self {
        Self { numeric: true, ..Self::words(title) }
    }

    fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

/// Plain text, which each format must escape.
#[derive(Clone, Debug, Serialize)]
pub struct Text {
    pub text: String,
    pub tone: Tone,
    /// The index of the section that says more; in a history, of the trend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<usize>,
}

fn plain(text: impl Into<String>) -> Option<Text> {
    Some(Tone::Plain.on(text))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Quiet,
    Plain,
    Good,
    Doubt,
    Bad,
}

impl Tone {
    fn on(self, text: impl Into<String>) -> Text {
        Text { text: text.into(), tone: self, section: None }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Good,
            Status::Inconclusive | Status::NotComparable => Self::Doubt,
            Status::Regressed | Status::Failed => Self::Bad,
        }
    }
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Plain,
            Outcome::Improved => Self::Good,
            Outcome::Regressed => Self::Bad,
            Outcome::Inconclusive => Self::Doubt,
            Outcome::NotJudged => Self::Quiet,
        }
    }
}

pub fn of(document: Document) -> Summary {
    let mut summary = match document {
        Document::Run(run) => run::summary(run),
        Document::Sweep(sweep) => sweep::summary(sweep),
        Document::Matrix(matrix) => matrix::summary(matrix),
        Document::History(history) => history::summary(history),
    };
    add_findings(&mut summary, document.get_findings());
    summary.overview.retain(|block| !block.is_empty());
    for section in &mut summary.sections {
        for blocks in [&mut section.blocks, &mut section.figures, &mut section.appendix] {
            blocks.retain(|block| !block.is_empty());
        }
    }
    summary
}

/// Lists the `findings` on a whole suite, and leads with one that is worse than every case.
fn add_findings(summary: &mut Summary, findings: &[Finding]) {
    let describe_finding = |finding: &Finding| match finding.status {
        Status::Pass => Tone::Plain.on(&finding.message),
        status => Tone::from(status).on(&finding.message),
    };
    let mut points: Vec<_> = findings.iter().map(describe_finding).collect();
    let status = Finding::get_worst_status(findings);
    if let Some(index) = findings.iter().position(|finding| finding.status == status)
        && Tone::from(status) > summary.title.tone.max(Tone::Good)
    {
        let (initial, rest) = words::format_status(status).split_at(1);
        let title = format!("{}{rest} as a whole", initial.to_uppercase());
        let results = std::mem::replace(&mut summary.title, Tone::from(status).on(title));
        let remarks = [points.remove(index).text, format!("{}.", results.text)];
        points.extend(summary.lead.replace(remarks.join(". ")).and_then(plain));
    }
    summary.overview.push(Block::Points(points));
}

fn context(device: Option<&Device>, provenance: &Provenance) -> Vec<String> {
    let device = device.map(Device::to_string);
    let dirty = if provenance.dirty { " with uncommitted changes" } else { "" };
    let commit =
        provenance.commit.as_ref().map(|c| format!("commit {}{dirty}", words::shorten_hash(c)));
    [device, commit, Some(provenance.started.clone())].into_iter().flatten().collect()
}

/// A table of names and values.
fn facts<'a>(title: &str, facts: impl IntoIterator<Item = (&'a str, String)>) -> Block {
    let rows =
        facts.into_iter().map(|(name, value)| vec![Tone::Quiet.on(name), Tone::Plain.on(value)]);
    Block::Table(Table {
        columns: vec![Column::words(title), Column::words("")],
        rows: rows.collect(),
    })
}

fn provenance(p: &Provenance) -> Section {
    let build = if p.debug_build { "debug" } else { "release" };
    let table = facts(
        "record",
        [
            ("command", p.command.join(" ")),
            ("commit", p.commit.clone().unwrap_or_else(|| "none".into())),
            ("uncommitted changes", if p.dirty { "yes" } else { "no" }.into()),
            ("workload", p.workload.clone()),
            ("meshgate", format!("{}, {build} build", p.meshgate_version)),
            ("wgpu", p.wgpu_version.clone()),
            ("wgpu flags", p.wgpu_flags.join(" ")),
            ("processor", p.cpu.clone()),
            ("shader hash", p.shader_hash.clone()),
        ],
    );
    Section { notable: false, ..Section::new("Provenance", vec![table]) }
}
