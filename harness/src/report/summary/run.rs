//! A run's verdict, and its cases side by side.

use super::{Block, Column, Summary, Table, Text, Tone, case, image, plain};
use crate::report::words;
use crate::schema::{Case, Measurement, Metric, Outcome, Role, Run, Status};
use std::collections::BTreeSet;

/// Up to this many cases, each one's stages and counters are shown even if it passed.
const FEW_CASES: usize = 2;

pub const VANISHED: &str = "it has a baseline, but the scenes no longer hold it";

/// The cases by status, then by their slowdown or image damage, whichever is greater.
/// Equals keep the run's order.
pub fn worst_first(run: &Run) -> Vec<&Case> {
    let slowdown = |case: &Case| {
        let judged = case.verdict.as_ref().filter(|verdict| verdict.time != Outcome::NotJudged);
        judged.and_then(|verdict| verdict.mean_change).map_or(0.0, |change| change.estimate)
    };
    let get_severity = |case: &Case| match image::estimate_damage(case) {
        0.0 => slowdown(case),
        damage => damage.max(slowdown(case)),
    };
    let mut cases: Vec<&Case> = run.cases.iter().collect();
    cases.sort_by(|a, b| {
        case::status(b).cmp(&case::status(a)).then(get_severity(b).total_cmp(&get_severity(a)))
    });
    cases
}

pub fn summary(run: &Run) -> Summary {
    let cases = worst_first(run);
    let section = |case: &&Case| case::section(case, cases.len() <= FEW_CASES);
    let vanished: Vec<_> =
        run.vanished.iter().map(|id| Tone::Doubt.on(format!("{id}: {VANISHED}"))).collect();
    Summary {
        title: title(run),
        lead: vanished
            .first()
            .filter(|_| run.get_status() == Status::NotComparable)
            .map(|v| v.text.clone())
            .or_else(|| lead(&cases)),
        context: super::context(Some(&run.device), &run.provenance),
        overview: vec![
            Block::Table(table(&cases)),
            Block::Points(vanished),
            Block::Points(list_notes(run)),
        ],
        sections: cases.iter().map(section).chain([super::provenance(&run.provenance)]).collect(),
    }
}

/// What the scenes do not draw as authored, each thing once.
fn list_notes(run: &Run) -> Vec<Text> {
    let notes: BTreeSet<&String> = run.cases.iter().flat_map(|case| &case.notes).collect();
    notes.into_iter().map(|note| Tone::Quiet.on(format!("note: {note}"))).collect()
}

fn title(run: &Run) -> Text {
    let vanished = run.vanished.iter().map(|_| Some(Status::NotComparable));
    let statuses: Vec<_> = run.cases.iter().map(case::status).chain(vanished).collect();
    let worst = statuses.iter().copied().max().flatten();
    let hit = statuses.iter().filter(|&&status| status == worst).count();
    let all = words::pluralize_count(statuses.len(), "case");
    let share = if hit == statuses.len() { all.clone() } else { format!("{hit} of {all}") };
    let mut title = match worst {
        None => Tone::Plain.on(format!("Measured {all}")),
        Some(Status::Pass) => Tone::Good.on(format!("Passed: {share}")),
        Some(Status::Inconclusive) => Tone::Doubt.on(format!("Inconclusive: {share}")),
        Some(Status::NotComparable) => Tone::Doubt.on(format!("Not comparable: {share}")),
        Some(Status::Regressed) => Tone::Bad.on(format!("Regressed: {share}")),
        Some(Status::Failed) => Tone::Bad.on(format!("Failed: {share}")),
    };
    if !run.complete {
        title = title.tone.max(Tone::Doubt).on(format!("Unfinished run. {} so far", title.text));
    }
    title
}

fn lead(cases: &[&Case]) -> Option<String> {
    let worst = cases.first()?;
    match case::status(worst) {
        None => Some("Nothing was judged against a baseline.".into()),
        Some(Status::Pass) => {
            let verdicts = cases.iter().filter_map(|case| case.verdict.as_ref());
            let untimed = verdicts.filter(|verdict| verdict.time == Outcome::NotJudged).count();
            (untimed > 0).then(|| {
                format!("Time was not judged in {}.", words::pluralize_count(untimed, "case"))
            })
        }
        Some(_) => Some(case::cause(worst)),
    }
}

fn table(cases: &[&Case]) -> Table {
    let mut table = Table::default();
    let each =
        |cell: &dyn Fn(&Case) -> Option<Text>| cases.iter().map(|c| cell(c)).collect::<Vec<_>>();
    let name = |(index, case): (usize, &&Case)| {
        Some(Text { section: Some(index), ..Tone::Plain.on(&case.id) })
    };
    table.column(Column::words("case"), cases.iter().enumerate().map(name));
    table.column(Column::words("verdict"), each(&case::badge));
    table.column(Column::words("in"), each(&case::losses));
    table.column(Column::numbers("worst image"), each(&image::describe_damage));
    table.column(
        Column::numbers("mean ms"),
        each(&|c| plain(words::format_number(c.frame_ms.mean))),
    );
    table.column(Column::numbers("time change"), each(&case::time_change));
    let interval = |c: &Case| Some(Tone::Quiet.on(words::format_interval(case::judged_change(c)?)));
    table.column(Column::numbers("interval").optional(), each(&interval));
    if cases.iter().all(|case| case.verdict.is_none()) {
        table.column(
            Column::numbers("p95 ms"),
            each(&|c| plain(words::format_number(c.frame_ms.p95))),
        );
        table.column(
            Column::numbers("p99 ms").optional(),
            each(&|c| plain(words::format_number(c.frame_ms.p99))),
        );
    }
    let mut metrics: Vec<_> =
        cases.iter().take(1).flat_map(|case| &case.counter_metrics).filter(|m| leads(m)).collect();
    metrics.sort_by_key(|metric| metric.role == Role::Explains);
    for metric in metrics {
        let mean =
            |case: &Measurement| case.counters.get(metric.name.as_ref()).map(|stats| stats.mean);
        let cell = |case: &Case| {
            let new = mean(case)?;
            match case.baseline.as_deref().and_then(mean).filter(|&old| old != new) {
                Some(old) => plain(format!(
                    "{} ({})",
                    words::format_count(new),
                    words::format_growth(old, new)
                )),
                None => plain(words::format_count(new)),
            }
        };
        table.column(Column::numbers(metric.name.replace('_', " ")).optional(), each(&cell));
    }
    table
}

/// Whether a counter earns a column in the overview.
fn leads(metric: &Metric) -> bool {
    metric.role != Role::Explains || metric.name == "visible_meshlets"
}
