//! A summary for 80 columns. The verdict comes last, where a scrolled terminal or a CI log ends.

use super::summary::{Block, Summary, Table, Text, Tone};
use super::words::escape_line;
use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

const WIDTH: usize = 80;
/// A table's first column is not narrowed below this width.
const MIN_NAME_WIDTH: usize = 24;
const NO_BREAK: &str = "\u{a0}";
const GAP: &str = "  ";
/// The sections shown in full. The page has the rest.
const MOST_SECTIONS: usize = 5;

pub fn render(summary: &Summary) -> String {
    let mut parts = vec![paragraph(&summary.context.join(", "), style(Tone::Quiet), "")];
    let notable: Vec<_> = summary.sections.iter().filter(|section| section.notable).collect();
    for section in notable.iter().take(MOST_SECTIONS) {
        let (badge, tone) = section
            .badge
            .as_ref()
            .map_or((String::new(), Tone::Plain), |b| (format!(": {}", b.text), b.tone));
        let heading = paragraph(&format!("{}{badge}", section.heading), style(tone).bold(), "");
        let blocks: Vec<_> = section.blocks.iter().chain(&section.figures).map(block).collect();
        parts.push(heading + &blocks.join("\n"));
    }
    if notable.len() > MOST_SECTIONS {
        let rest = notable.len() - MOST_SECTIONS;
        parts.push(paragraph(
            &format!("The HTML report explains {rest} more."),
            style(Tone::Quiet),
            "",
        ));
    }
    parts.extend(summary.overview.iter().map(block));
    let lead = summary.lead.as_ref().map(|lead| paragraph(lead, Style::new(), ""));
    parts.push(
        paragraph(&summary.title.text, style(summary.title.tone).bold(), "")
            + &lead.unwrap_or_default(),
    );
    parts.join("\n").lines().map(inert).collect()
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Doubt => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    }
}

/// CI runners obey `::command::` at the start of a log line, and `##[command]` anywhere in it.
fn inert(line: &str) -> String {
    let command = anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
    format!("{}{}\n", if command { "\\" } else { "" }, line.replace("##[", "## ["))
}

fn paragraph(text: &str, style: Style, bullet: &str) -> String {
    let hang = " ".repeat(bullet.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(bullet)
        .subsequent_indent(&hang)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    // What stands in backticks may be a command to paste, and half of one could do harm.
    let keep_whole = |(place, part): (usize, &str)| {
        if place % 2 == 1 { part.replace(' ', NO_BREAK) } else { part.to_owned() }
    };
    let parts: Vec<_> = escape_line(text).split('`').enumerate().map(keep_whole).collect();
    textwrap::wrap(&parts.join("`"), options)
        .iter()
        .map(|line| format!("{style}{}{style:#}\n", line.replace(NO_BREAK, " ")))
        .collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Table(body) => table(body),
        Block::Points(points) => {
            points.iter().map(|p| paragraph(&p.text, style(p.tone), "- ")).collect()
        }
        // Never wrapped, so that they can be pasted.
        Block::Code { label, lines } => lines
            .iter()
            .fold(format!("{label}:\n"), |text, line| text + GAP + &escape_line(line) + "\n"),
    }
}

/// A column's index in its table, and its width.
type ColumnWidth = (usize, usize);

/// No cell is ever wrapped, so that a name can be copied and searched for. A table that is too wide
/// loses its optional columns, and is then printed in groups of columns, each led by the first.
fn table(table: &Table) -> String {
    let header = table.columns.iter().map(|column| (escape_line(&column.title), Tone::Quiet));
    let clean_row = |row: &Vec<Text>| row.iter().map(|c| (escape_line(&c.text), c.tone)).collect();
    let rows: Vec<Vec<_>> =
        [header.collect()].into_iter().chain(table.rows.iter().map(clean_row)).collect();
    let measure_column =
        |index: usize| rows.iter().map(|row| display_width(&row[index].0)).max().unwrap_or(0);
    let mut columns: Vec<ColumnWidth> =
        (0..table.columns.len()).map(|index| (index, measure_column(index))).collect();
    while sum_widths(&columns) > WIDTH
        && let Some(last) = columns.iter().rposition(|&(index, _)| table.columns[index].optional)
    {
        columns.remove(last);
    }
    let excess_width = sum_widths(&columns).saturating_sub(WIDTH);
    let first_width = &mut columns[0].1;
    *first_width = first_width.saturating_sub(excess_width).max(MIN_NAME_WIDTH.min(*first_width));
    let format_group = |group: Vec<ColumnWidth>| {
        rows.iter().map(|row| format_row(table, row, &group)).collect::<String>()
    };
    group_columns(&columns).into_iter().map(format_group).collect::<Vec<_>>().join("\n")
}

fn sum_widths(columns: &[ColumnWidth]) -> usize {
    columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>() - GAP.len()
}

fn group_columns(columns: &[ColumnWidth]) -> Vec<Vec<ColumnWidth>> {
    let mut groups = vec![vec![columns[0]]];
    for &column in &columns[1..] {
        match groups.last_mut() {
            Some(group)
                if group.len() == 1 || sum_widths(group) + GAP.len() + column.1 <= WIDTH =>
            {
                group.push(column);
            }
            _ => groups.push(vec![columns[0], column]),
        }
    }
    groups
}

fn format_row(table: &Table, row: &[(String, Tone)], columns: &[ColumnWidth]) -> String {
    let format_cell = |&(index, width): &ColumnWidth| {
        let (text, style) = (&row[index].0, style(row[index].1));
        let styled = format!("{style}{text}{style:#}");
        match width.checked_sub(display_width(text)).map(|count| " ".repeat(count)) {
            Some(padding) if table.columns[index].numeric => padding + &styled,
            Some(padding) => styled + &padding,
            // Only the first column is ever narrowed. A longer name gets a line of its own.
            None => format!("{styled}\n{:width$}", ""),
        }
    };
    columns.iter().map(format_cell).collect::<Vec<_>>().join(GAP).trim_end().to_string() + "\n"
}
