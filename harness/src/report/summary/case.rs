//! One case: why it got its verdict, and its stages and counters.

use super::{Block, Column, Section, Table, Text, Tone, facts, plain};
use crate::report::words;
use crate::schema::{
    Case, Change, Clock, Finding, Measurement, Outcome, Stats, Status, TimeMetric, Verdict,
};
use std::collections::BTreeMap;

/// A failed self-check is a regression even where nothing else was judged.
pub fn status(case: &Case) -> Option<Status> {
    let self_check = (!case.self_check.failures.is_empty()).then_some(Status::Regressed);
    case.verdict.as_ref().map(|verdict| verdict.status).max(self_check)
}

pub fn badge(case: &Case) -> Option<Text> {
    let status = status(case)?;
    let faster = case.verdict.as_ref().is_some_and(|verdict| verdict.time == Outcome::Improved);
    let word =
        if faster && status == Status::Pass { "improved" } else { words::format_status(status) };
    Some(Tone::from(status).on(word))
}

/// The case's name and the reason for its status, in one line.
pub fn cause(case: &Case) -> String {
    let judged = case.verdict.as_ref().filter(|verdict| Some(verdict.status) == status(case));
    let reason = judged.map(|verdict| &verdict.summary).or(case.self_check.failures.first());
    match reason {
        Some(reason) if reason.starts_with(&case.id) => reason.clone(),
        Some(reason) => format!("{}: {reason}", case.id),
        None => case.id.clone(),
    }
}

/// The change in mean frame time, where the gate vouches for it.
pub fn judged_change(case: &Case) -> Option<Change> {
    case.verdict.as_ref().filter(|verdict| verdict.time != Outcome::NotJudged)?.mean_change
}

pub fn time_change(case: &Case) -> Option<Text> {
    let time = case.verdict.as_ref()?.time;
    Some(Tone::from(time).on(words::format_percent(judged_change(case)?.estimate)))
}

fn outcomes(verdict: &Verdict) -> [(&'static str, Outcome); 5] {
    [
        ("time", verdict.time),
        ("CPU time", verdict.cpu_time),
        ("work", verdict.work),
        ("image", verdict.image),
        ("budget", verdict.budget),
    ]
}

/// The aspects that regressed.
pub fn losses(case: &Case) -> Option<Text> {
    let outcomes = case.verdict.iter().flat_map(outcomes);
    let lost = outcomes.filter(|(_, outcome)| *outcome == Outcome::Regressed).map(|(name, _)| name);
    let lost: Vec<_> = lost.chain(case.self_check.failures.first().map(|_| "self-check")).collect();
    (!lost.is_empty()).then(|| Tone::Bad.on(lost.join(", ")))
}

pub fn section(case: &Case, wanted: bool) -> Section {
    let verdict = case.verdict.as_ref();
    let troubled = status(case) > Some(Status::Pass);
    let reproduce = verdict.filter(|_| troubled).map(|v| v.reproduce.clone()).unwrap_or_default();
    let unexplained = case.baseline.is_none() && verdict.is_some();
    Section {
        heading: case.id.clone(),
        badge: badge(case),
        notable: wanted || troubled && !unexplained || status(case) >= Some(Status::Regressed),
        blocks: vec![
            Block::Points(points(case)),
            Block::Code { label: "Reproduce", lines: reproduce },
        ],
        figures: vec![Block::Table(times(case)), Block::Table(counters(case))],
        appendix: vec![
            Block::Table(super::objects::build_table(case)),
            Block::Table(figures(case)),
            method(case),
            settings(case),
        ],
    }
}

fn points(case: &Case) -> Vec<Text> {
    let mut points = Vec::new();
    if let Some(verdict) = &case.verdict {
        let tone = |status| if status == Status::Pass { Tone::Plain } else { Tone::from(status) };
        // A finding on time starts with the change, which alone does not say of what.
        let subject =
            |message: &str| if message.starts_with(['+', '-']) { "frame time " } else { "" };
        let said = |f: &Finding| tone(f.status).on(format!("{}{}", subject(&f.message), f.message));
        points.extend(verdict.findings.iter().map(said));
        if !verdict.environment.is_empty() {
            points.push(
                Tone::Plain.on(format!("since the baseline: {}", verdict.environment.join("; "))),
            );
        }
        points.push(Tone::Quiet.on(aspects(verdict)));
    }
    let unsaid = |failure: &&String| !points.iter().any(|point| point.text.contains(*failure));
    let failures: Vec<_> = case.self_check.failures.iter().filter(unsaid).collect();
    points
        .splice(..0, failures.iter().map(|failure| Tone::Bad.on(format!("self-check: {failure}"))));
    if case.clock == Clock::Wall {
        points.push(
            Tone::Doubt.on("timed by the host's clock, not the GPU's, so there are no stages"),
        );
    }
    points
}

fn aspects(verdict: &Verdict) -> String {
    outcomes(verdict)
        .map(|(name, outcome)| format!("{name}: {}", words::format_outcome(outcome)))
        .join("; ")
}

/// A named quantity on both sides.
struct Row<'a> {
    name: Text,
    new: &'a Stats,
    old: Option<&'a Stats>,
}

fn times(case: &Case) -> Table {
    // Beside times that the gate would not judge, a change of 40% would only mislead.
    let unjudged = case.verdict.as_ref().is_some_and(|verdict| verdict.time == Outcome::NotJudged);
    let old = case.baseline.as_deref().filter(|_| !unjudged);
    let blamed = case.verdict.as_ref().filter(|verdict| verdict.time == Outcome::Regressed);
    let blamed = blamed.and_then(|verdict| verdict.stage.as_ref());
    // The table has the clock of the verdict beside it.
    let is_processor =
        case.verdict.as_ref().is_some_and(|verdict| verdict.time_metric == TimeMetric::Processor);
    let (frame_ms, stage_ms) = get_times(case, is_processor);
    let old_times = old.map(|old| get_times(old, is_processor));
    let frame = Row {
        name: Tone::Plain.on("whole frame"),
        new: frame_ms,
        old: old_times.map(|(frame_ms, _)| frame_ms),
    };
    // A stage that only one side ran took no time on the other.
    let removed =
        old.iter().flat_map(|old| &old.stage_order).filter(|name| !case.stages.contains_key(*name));
    let zero = Stats::from_values(&[]);
    let has_same_clock = old.is_some_and(|old| old.clock == case.clock);
    let stages = case.stage_order.iter().chain(removed).map(|name| Row {
        name: if blamed == Some(name) { Tone::Bad } else { Tone::Plain }.on(name),
        new: stage_ms.get(name).unwrap_or(&zero),
        old: old_times
            .filter(|_| has_same_clock)
            .map(|(_, stage_ms)| stage_ms.get(name).unwrap_or(&zero)),
    });
    let host = case.cpu_ms.as_ref().map(|new| Row {
        name: Tone::Plain.on("host (cpu_ms)"),
        new,
        old: old.and_then(|old| old.cpu_ms.as_ref()),
    });
    let title = match case.clock {
        _ if is_processor => "processor ms",
        Clock::Wall => "wall-clock ms",
        Clock::Gpu => "GPU ms",
    };
    statistics(
        title,
        &[frame].into_iter().chain(stages).chain(host).collect::<Vec<_>>(),
        words::format_number,
    )
}

/// The frame's and the stages' times, in processor time if `is_processor` and `measurement` has that.
fn get_times(measurement: &Measurement, is_processor: bool) -> (&Stats, &BTreeMap<String, Stats>) {
    match &measurement.processor_time {
        Some(time) if is_processor => (&time.frame_ms, &time.stages),
        _ => (&measurement.frame_ms, &measurement.stages),
    }
}

fn counters(case: &Case) -> Table {
    let rows = case.counter_metrics.iter().filter_map(|metric| {
        let name = metric.name.as_ref();
        let old = case.baseline.as_ref().and_then(|old| old.counters.get(name));
        Some(Row {
            name: Tone::Plain.on(name.replace('_', " ")),
            new: case.counters.get(name)?,
            old,
        })
    });
    statistics("per frame", &rows.collect::<Vec<_>>(), words::format_count)
}

fn statistics(title: &str, rows: &[Row], show: fn(f64) -> String) -> Table {
    let mut table = Table::default();
    table.column(Column::words(title), rows.iter().map(|row| Some(row.name.clone())));
    let statistic =
        |pick: fn(&Stats) -> f64| rows.iter().map(move |row| plain(show(pick(row.new))));
    let old = |row: &Row| Some(Tone::Quiet.on(show(row.old?.mean)));
    table.column(Column::numbers("baseline"), rows.iter().map(old));
    table.column(Column::numbers("mean"), statistic(|stats| stats.mean));
    let change =
        |row: &Row| Some(row.name.tone.on(words::format_growth(row.old?.mean, row.new.mean)));
    table.column(Column::numbers("change"), rows.iter().map(change));
    table.column(Column::numbers("p1").optional(), statistic(|stats| stats.p1));
    table.column(Column::numbers("p50").optional(), statistic(|stats| stats.p50));
    table.column(Column::numbers("p95"), statistic(|stats| stats.p95));
    table.column(Column::numbers("p99").optional(), statistic(|stats| stats.p99));
    table.column(Column::numbers("max").optional(), statistic(|stats| stats.max));
    table
}

fn figures(case: &Case) -> Table {
    let mut table = Table::default();
    let figures = || case.figures.iter();
    table.column(
        Column::words("figure"),
        figures().map(|f| Some(Tone::Quiet.on(f.metric.name.replace('_', " ")))),
    );
    let old = figures().map(|new| {
        let old = case
            .baseline
            .as_ref()?
            .figures
            .iter()
            .find(|old| old.metric.name == new.metric.name)?;
        Some(Tone::Quiet.on(words::format_quantity(old.value, &old.metric.unit)))
    });
    table.column(Column::numbers("baseline"), old);
    table.column(
        Column::numbers("value"),
        figures().map(|f| plain(words::format_quantity(f.value, &f.metric.unit))),
    );
    table
}

fn method(case: &Case) -> Block {
    let conditions = &case.conditions;
    let always = [
        ("scene", case.source.clone()),
        ("frames", format!("{} at {}x{}", case.frames, case.width, case.height)),
        ("worker processes", case.replicates.len().to_string()),
        ("timed iterations", case.iteration_count.to_string()),
        ("discarded samples", case.discarded_samples.to_string()),
        ("retried time slices", conditions.retry_count.to_string()),
        ("self-checked frames", case.self_check.frames.len().to_string()),
        ("image hash", words::shorten_hash(&case.image_hash)),
        ("geometry hash", words::shorten_hash(&case.geometry_hash)),
        ("camera hash", words::shorten_hash(&case.camera_hash)),
    ];
    let control =
        conditions.control_ms.map(|ms| ("control workload", words::format_quantity(ms, "ms")));
    let overhead = case.stage_overhead_ms.map(|ms| ("stage timestamps add", format!("{ms:.4} ms")));
    let disturbances = conditions.disturbances.iter().map(|cause| ("disturbed by", cause.clone()));
    let health = conditions.health.iter().flat_map(|health| {
        let clock = format!("{} to {} MHz", health.lowest_clock_mhz, health.highest_clock_mhz);
        let throttling = health.throttling.iter().map(|cause| ("throttled by", cause.clone()));
        [("GPU clock", clock), ("hottest", format!("{} °C", health.highest_celsius))]
            .into_iter()
            .chain(throttling)
    });
    facts(
        "measurement",
        always.into_iter().chain(overhead).chain(control).chain(disturbances).chain(health),
    )
}

fn settings(case: &Case) -> Block {
    let shown = case.get_setting_keys().into_iter().map(|key| {
        let given = case.settings.text(key).unwrap_or("auto");
        match case.chosen.get(key) {
            Some(chosen) if chosen != given => (key, format!("{given} ({chosen})")),
            _ => (key, given.into()),
        }
    });
    facts("setting", shown)
}
