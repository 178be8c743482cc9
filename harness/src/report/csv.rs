//! Tidy CSV: a column for each variable, and a row for each observation.

use super::{Document, series, unwritable, words};
use crate::error::Result;
use crate::schema::{Case, History};
use std::collections::BTreeSet;

const STATISTICS: [&str; 13] = [
    "time",
    "commit",
    "device",
    "backend",
    "driver",
    "case",
    "variant",
    "metric",
    "statistic",
    "unit",
    "value",
    "low",
    "high",
];

/// A row for each statistic of each metric, or for each point of a history.
pub fn statistics(document: Document) -> Result<String> {
    if let Document::History(history) = document {
        return points(history);
    }
    let subjects = series::list_subjects(document);
    let rows = subjects.iter().flat_map(|s| {
        let (backend, driver) =
            s.device.map_or(("", ""), |device| (&device.backend, &device.driver));
        let commit = s.provenance.commit.as_deref().unwrap_or_default();
        let variant = words::format_settings(s.variant);
        s.measurements.iter().map(move |m| {
            let names = [
                &s.provenance.started,
                commit,
                s.device_label,
                backend,
                driver,
                &s.case,
                &variant,
                &m.metric,
                m.statistic,
                m.unit,
            ];
            let [low, high] = [0, 1].map(|end| m.range.map(|range| range[end]));
            names.map(text).into_iter().chain([Some(m.value), low, high].map(number)).collect()
        })
    });
    write(STATISTICS.map(text).into(), rows)
}

fn points(history: &History) -> Result<String> {
    let header =
        ["time", "commit", "device", "driver", "case", "metric", "unit", "value", "change_point"];
    let rows = history.series.iter().flat_map(|trend| {
        trend.points.iter().enumerate().map(move |(index, point)| {
            let commit = point.commit.as_deref().unwrap_or_default();
            let names = [
                &point.time,
                commit,
                &trend.device,
                &point.driver,
                &trend.case,
                &trend.metric,
                &trend.unit,
            ];
            let stepped = trend.change_points.iter().any(|change| change.index == index);
            names
                .map(text)
                .into_iter()
                .chain([point.value.to_string(), stepped.to_string()])
                .collect()
        })
    });
    write(header.map(text).into(), rows)
}

/// A row for each frame of each case.
pub fn frames(document: Document) -> Result<String> {
    let Document::Run(run) = document else { return Err(document.lacks("csv-frames")) };
    let series = || run.cases.iter().map(|case| &case.per_frame);
    let stages: BTreeSet<&String> = series().flat_map(|series| series.stages.keys()).collect();
    let counters: BTreeSet<&String> = series().flat_map(|series| series.counters.keys()).collect();
    let mut header = ["case", "frame", "frame_ms"].map(text).to_vec();
    header.extend(stages.iter().map(|name| format!("stage.{name}_ms")));
    header.extend(
        counters.iter().map(|name| text(name)).chain(["image_hash".into(), "cpu_ms".into()]),
    );
    let row = |case: &Case, frame: usize| {
        let series = &case.per_frame;
        let mut row = vec![text(&case.id), frame.to_string(), series.frame_ms[frame].to_string()];
        row.extend(
            stages.iter().map(|&name| number(series.stages.get(name).and_then(|ms| ms.get(frame)))),
        );
        row.extend(
            counters
                .iter()
                .map(|&name| number(series.counters.get(name).and_then(|n| n.get(frame)))),
        );
        row.push(series.image_hashes.get(frame).map_or_else(String::new, |hash| text(hash)));
        row.push(number(series.cpu_ms.get(frame)));
        row
    };
    let row = &row;
    write(
        header,
        run.cases
            .iter()
            .flat_map(|case| (0..case.per_frame.frame_ms.len()).map(move |frame| row(case, frame))),
    )
}

fn write(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row).map_err(unwritable)?;
    }
    String::from_utf8(writer.into_inner().map_err(unwritable)?).map_err(unwritable)
}

fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Spreadsheets run a field that starts like a formula, quoted or not, unless an apostrophe leads it.
fn text(field: &str) -> String {
    let formula =
        field.trim_start().starts_with(['=', '+', '-', '@']) || field.starts_with(['\t', '\r']);
    if formula { format!("'{field}") } else { field.into() }
}
