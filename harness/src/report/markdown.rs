//! A summary in GitHub's Markdown, cut to a size limit with the worst news kept.

use super::summary::{self, Block, Section, Table, Text, Tone};
use super::{Document, words::escape_line};
use crate::error::{Error, Result};
use std::{fs::OpenOptions, io::Write, path::Path};

/// A pull-request comment holds 65,536 characters.
pub const COMMENT_LIMIT: usize = 65_000;
/// GitHub drops a step's whole summary if it is larger.
const STEP_LIMIT: usize = 1 << 20;
const CUT: &str = "\n_Cut to fit. The HTML report has everything._\n";
/// No name or message takes more characters, so that one cannot crowd out the rest.
const LONGEST_TEXT: usize = 1000;

pub fn render(document: Document, limit: usize) -> String {
    let summary = summary::of(document);
    let mut page = Page { text: String::new(), cut: false };
    let room = limit.saturating_sub(CUT.len());
    let mut head = format!("## {}{}\n\n", mark(summary.title.tone), escape(&summary.title.text));
    head.extend(summary.lead.iter().map(|lead| escape(lead) + "\n\n"));
    page.add(&format!("{head}<sub>{}</sub>\n\n", escape(&summary.context.join(" · "))), room);
    for block in &summary.overview {
        // Half of the room is kept for the reasons.
        let end = page.text.len() + room.saturating_sub(page.text.len()) / 2;
        let _ = lines(block).iter().all(|line| page.add(line, end));
        page.add("\n", room);
    }
    let _ = summary.sections.iter().filter(|s| s.notable).all(|s| page.add(&section(s), room));
    if page.cut && limit >= CUT.len() { page.text + CUT } else { page.text }
}

/// Adds `document` to a step summary, in the room that earlier commands of the step have left.
pub fn append(document: Document, path: &Path) -> Result<()> {
    let append = || {
        let mut file = OpenOptions::new().create(true).append(true).open(path)?;
        let room = STEP_LIMIT.saturating_sub(file.metadata()?.len() as usize);
        file.write_all(render(document, room.min(COMMENT_LIMIT)).as_bytes())
    };
    append().map_err(|cause: std::io::Error| Error::writing(path, cause))
}

struct Page {
    text: String,
    cut: bool,
}

impl Page {
    /// Adds `piece` if the page then ends by byte `end`, and says whether it did.
    fn add(&mut self, piece: &str, end: usize) -> bool {
        let fits = self.text.len() + piece.len() <= end;
        if fits {
            self.text += piece
        } else {
            self.cut = true
        }
        fits
    }
}

fn section(section: &Section) -> String {
    let blocks = |blocks: &[Block]| {
        blocks.iter().map(|block| lines(block).concat() + "\n").collect::<String>()
    };
    let mark = section.badge.as_ref().map_or("", |badge| mark(badge.tone));
    let mut text = format!("### {mark}{}\n\n{}", escape(&section.heading), blocks(&section.blocks));
    if !section.figures.is_empty() {
        let figures = blocks(&section.figures);
        text +=
            &format!("<details><summary>Stages and counters</summary>\n\n{figures}</details>\n\n");
    }
    text
}

/// A block in pieces, after any of which it may be cut.
fn lines(block: &Block) -> Vec<String> {
    match block {
        Block::Table(body) => table(body),
        Block::Points(points) => {
            points.iter().map(|p| format!("- {}\n", escape(&p.text))).collect()
        }
        Block::Code { label, lines } => {
            let code = lines.iter().map(|line| escape_line(line) + "\n").collect::<String>();
            let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest_run.max(2) + 1);
            vec![format!("{label}:\n\n{fence}\n{code}{fence}\n")]
        }
    }
}

fn table(table: &Table) -> Vec<String> {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let titles = row(table.columns.iter().map(|column| escape(&column.title)).collect());
    let rule =
        row(table.columns.iter().map(|c| if c.numeric { "--:" } else { ":--" }.into()).collect());
    let cell = |cell: &Text| match (cell.tone, escape(cell.text.trim())) {
        (Tone::Bad | Tone::Doubt, text) if !text.is_empty() => format!("**{text}**"),
        (_, text) => text,
    };
    let rows = table.rows.iter().map(|cells| row(cells.iter().map(cell).collect()));
    [titles + &rule].into_iter().chain(rows).collect()
}

fn mark(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "✅ ",
        Tone::Doubt => "⚠️ ",
        Tone::Bad => "❌ ",
        Tone::Plain | Tone::Quiet => "",
    }
}

/// `text` with no power to format, link, mention anyone or start a block.
fn escape(text: &str) -> String {
    let line = escape_line(text);
    let mut chars: Vec<char> = line.trim_start().chars().take(LONGEST_TEXT + 1).collect();
    if let Some(beyond) = chars.get_mut(LONGEST_TEXT) {
        *beyond = '…';
    }
    let mut escaped = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let before = &chars[..index];
        let next = chars.get(index + 1).copied();
        let in_word = before.last().is_some_and(|c| c.is_alphanumeric())
            && next.is_some_and(char::is_alphanumeric);
        let starts_list = next == Some(' ') && before.iter().all(char::is_ascii_digit);
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '_' if in_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            '-' | '+' | '.' | ')' if starts_list => escaped.extend(['\\', c]),
            '-' if index == 0 && next == Some('-') => escaped.extend(['\\', c]),
            // GitHub finds mentions, issues and addresses after it has read the escapes.
            '@' | '#' => escaped.extend(['\\', c, '\u{2060}']),
            ':' if next == Some('/') => escaped.extend([c, '\u{2060}']),
            '.' if before.ends_with(&['w'; 3]) => escaped.extend(['\u{2060}', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
