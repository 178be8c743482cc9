//! A matrix as a grid of cases and devices, and each cell that needs a word.

use super::{Block, Column, Section, Summary, Table, Text, Tone, facts};
use crate::report::words;
use crate::schema::{Case, Cell, CellResult, CellStatus, Likeness, Matrix, Measurement, Status};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// Later cells have no tables of stages and counters, which take 4 kB each in a page.
const MAX_CELLS_WITH_FIGURES: usize = 1000;

/// What there is to say of a cell beyond its time.
pub struct Standing {
    pub tone: Tone,
    pub word: &'static str,
    pub reason: String,
}

pub fn standing(cell: &Cell) -> Option<Standing> {
    let said = |tone, word, reason: &str| Some(Standing { tone, word, reason: reason.into() });
    let reason = cell.reason.as_deref().unwrap_or("no reason was recorded");
    match (cell.status, cell.known_failure) {
        (CellStatus::Skipped, _) => return said(Tone::Quiet, "skipped", reason),
        (CellStatus::Failed, true) => return said(Tone::Quiet, "known failure", reason),
        (CellStatus::Failed, false) => return said(Tone::Bad, "failed", reason),
        (CellStatus::Ok, _) => {}
    }
    let result = cell.result.as_ref()?;
    let verdict = result.verdict.as_ref().filter(|verdict| verdict.status != Status::Pass);
    let verdict =
        verdict.and_then(|v| said(v.status.into(), words::format_status(v.status), &v.summary));
    let apart =
        result.agreement.as_ref().filter(|a| a.likeness == Likeness::Different).and_then(|a| {
            let difference = words::format_number(a.difference);
            said(
                Tone::Doubt,
                "picture differs",
                &format!("{difference} from {} in the worst region", a.against),
            )
        });
    let mended = said(Tone::Doubt, "unexpected pass", "it is listed as a known failure")
        .filter(|_| cell.known_failure);
    [mended, apart, verdict].into_iter().flatten().max_by_key(|standing| standing.tone)
}

/// The cells in the order of their sections: the worst first.
pub fn sort_cells(matrix: &Matrix) -> Vec<&Cell> {
    let mut cells: Vec<_> = matrix.cells.iter().collect();
    cells.sort_by_cached_key(|cell| Reverse(standing(cell).map(|standing| standing.tone)));
    cells
}

/// The details of `cell`, which only the page shows.
fn describe_cell(cell: &Cell, has_figures: bool) -> Section {
    let standing = standing(cell);
    let mut section = match &cell.result {
        Some(result) => super::case::section(&convert_result(result), false),
        None => Section::new("", vec![]),
    };
    let verdict = cell.result.as_ref().and_then(|result| result.verdict.as_ref());
    let reason = standing.as_ref().filter(|s| verdict.is_none_or(|v| v.summary != s.reason));
    let reason = reason.map(|standing| standing.tone.on(&standing.reason));
    let directory = cell.run.as_ref().map(|run| Tone::Quiet.on(format!("run directory: {run}")));
    section.blocks.insert(0, Block::Points(reason.into_iter().collect()));
    section.blocks.push(Block::Points(directory.into_iter().collect()));
    Section {
        heading: format!("{} on {}", row_name(cell), cell.device),
        badge: standing.map(|standing| standing.tone.on(standing.word)).or(section.badge),
        notable: false,
        blocks: section.blocks,
        figures: if has_figures { section.figures } else { vec![] },
        appendix: vec![],
    }
}

/// A case that has the statistics and the verdict of `result`.
fn convert_result(result: &CellResult) -> Case {
    let measurement = Measurement {
        frame_ms: result.frame_ms,
        cpu_ms: result.cpu_ms,
        stages: result.stages.clone(),
        stage_order: result.stages.keys().cloned().collect(),
        counters: result.counters.clone(),
        counter_metrics: result.counter_metrics.clone(),
        ..Measurement::default()
    };
    Case { verdict: result.verdict.clone(), ..measurement.into() }
}

pub fn summary(matrix: &Matrix) -> Summary {
    let cells = sort_cells(matrix);
    let remarks: Vec<_> = cells.iter().filter_map(|cell| Some((cell, standing(cell)?))).collect();
    let points: Vec<Text> = remarks
        .iter()
        .map(|(cell, Standing { tone, word, reason })| {
            let reason = reason.strip_prefix(&format!("{}: ", cell.case)).unwrap_or(reason);
            tone.on(format!("{} on {}: {word}: {reason}", row_name(cell), cell.device))
        })
        .collect();
    let devices = matrix.devices.iter().map(|(label, d)| (label.as_str(), d.to_string()));
    let devices =
        Section { notable: false, ..Section::new("Devices", vec![facts("label", devices)]) };
    Summary {
        title: title(matrix, &points),
        lead: points
            .first()
            .filter(|point| point.tone >= Tone::Doubt)
            .map(|point| point.text.clone()),
        context: super::context(None, &matrix.provenance),
        overview: vec![
            Block::Table(grid(&cells, "case (mean ms)", |cell| Some(entry(cell)))),
            Block::Points(points),
        ],
        sections: cells
            .iter()
            .enumerate()
            .map(|(index, cell)| describe_cell(cell, index < MAX_CELLS_WITH_FIGURES))
            .chain(agreement(&cells))
            .chain([devices, super::provenance(&matrix.provenance)])
            .collect(),
    }
}

fn row_name(cell: &Cell) -> String {
    words::append_variant(&cell.case, &cell.settings)
}

fn title(matrix: &Matrix, points: &[Text]) -> Text {
    let all = words::pluralize_count(matrix.cells.len(), "cell");
    let with = |tone| points.iter().filter(|point| point.tone == tone).count();
    let ran = matrix.cells.iter().filter(|cell| cell.status == CellStatus::Ok).count();
    let title = match (with(Tone::Bad), with(Tone::Doubt)) {
        (0, 0) if ran == 0 => Tone::Doubt.on(format!("None of {all} ran")),
        (0, 0) => Tone::Good.on(format!("Ran {ran} of {all}")),
        (0, doubtful) => Tone::Doubt.on(format!("To look at: {doubtful} of {all}")),
        (bad, _) => Tone::Bad.on(format!("Failed or regressed: {bad} of {all}")),
    };
    if matrix.complete {
        title
    } else {
        title.tone.max(Tone::Doubt).on(format!("Unfinished matrix. {} so far", title.text))
    }
}

fn agreement(cells: &[&Cell]) -> Option<Section> {
    let likeness = |cell: &Cell| {
        let agreement = cell.result.as_ref()?.agreement.as_ref()?;
        let (tone, word) = match agreement.likeness {
            Likeness::Identical => (Tone::Good, "same as"),
            Likeness::Close => (Tone::Plain, "close to"),
            Likeness::Different => (Tone::Doubt, "differs from"),
        };
        Some(tone.on(format!("{word} {}", agreement.against)))
    };
    let table = grid(cells, "case", likeness);
    let compared = table.columns.len() > 1;
    compared.then(|| Section::new("Pictures across devices", vec![Block::Table(table)]))
}

/// Each entry links to the section at its cell's index in `sorted_cells`.
fn grid(sorted_cells: &[&Cell], title: &str, entry: impl Fn(&Cell) -> Option<Text>) -> Table {
    let cells: HashMap<_, _> = (sorted_cells.iter().enumerate())
        .map(|(index, cell)| ((row_name(cell), cell.device.as_str()), index))
        .collect();
    let link_cell =
        |&index: &usize| Some(Text { section: Some(index), ..entry(sorted_cells[index])? });
    let rows: BTreeSet<&String> = cells.keys().map(|key| &key.0).collect();
    let devices: BTreeSet<&str> = cells.keys().map(|key| key.1).collect();
    let mut table = Table::default();
    table.column(Column::words(title), rows.iter().map(|row| super::plain(*row)));
    for device in devices {
        let column = rows.iter().map(|&row| cells.get(&(row.clone(), device)).and_then(link_cell));
        table.column(Column::numbers(device), column);
    }
    table
}

fn entry(cell: &Cell) -> Text {
    let time = cell.result.as_ref().map(|result| words::format_number(result.frame_ms.mean));
    match (standing(cell), time) {
        (Some(Standing { tone, word, .. }), Some(time)) => tone.on(format!("{word} {time}")),
        (Some(Standing { tone, word, .. }), None) => tone.on(word),
        (None, time) => Tone::Good.on(time.unwrap_or_else(|| "ok".into())),
    }
}
