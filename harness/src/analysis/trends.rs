//! Turns history entries into series, and finds where each changed.

use super::change_points::{Step, find_exact_steps, find_steps};
use crate::error::{Error, Result, suggest};
use crate::schema::words::append_variant;
use crate::schema::{
    ChangePoint, Column, History, HistoryEntry, Point, Row, SCHEMA, TimingMethod, Trend,
};
use crate::settings::Settings;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// What separates the series of one case on one device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SeriesKey<'a> {
    shape: [u32; 3],
    settings: Option<&'a Settings>,
    /// Absent for an exact metric.
    timing_method: Option<TimingMethod>,
    metric: &'a str,
}

/// The rows of one case on one device, oldest first, each with its entry and its driver.
type CaseRows<'a> = Vec<(&'a HistoryEntry, &'a str, &'a Row)>;

/// The trends of `metrics`, or of the watched ones if none is named, in `entries`, oldest first.
/// A step below the relative size `min_step` is not reported.
pub fn analyze_history(
    entries: &[HistoryEntry],
    metrics: &[String],
    min_step: f64,
) -> Result<History> {
    let known: BTreeSet<&str> =
        entries.iter().flat_map(|entry| &entry.metrics).map(|c| &*c.name).collect();
    if let Some(given) =
        metrics.iter().find(|given| !known.iter().any(|name| selects_metric(given, name)))
    {
        return Err(Error::Input(format!(
            "the history has no metric `{given}`; {}",
            suggest(given, known)
        )));
    }
    let is_selected = |column: &Column| match metrics {
        [] => column.watched,
        _ => metrics.iter().any(|given| selects_metric(given, &column.name)),
    };
    let mut cases: BTreeMap<(&str, &str), CaseRows> = BTreeMap::new();
    for entry in entries {
        for device in &entry.devices {
            for row in &device.rows {
                cases.entry((&device.label, &row.case)).or_default().push((
                    entry,
                    &device.driver,
                    row,
                ));
            }
        }
    }
    let series = cases
        .into_par_iter()
        .flat_map_iter(|(names, rows)| build_trends(names, &rows, &is_selected, min_step));
    Ok(History { schema: SCHEMA, series: series.collect() })
}

/// Whether `given` is the metric `name`, or the family that it belongs to, such as `stages`.
fn selects_metric(given: &str, name: &str) -> bool {
    name.eq_ignore_ascii_case(given)
        || given.eq_ignore_ascii_case("stages") && name.starts_with("stages.")
}

fn build_trends(
    (device, case): (&str, &str),
    rows: &CaseRows,
    is_selected: &impl Fn(&Column) -> bool,
    min_step: f64,
) -> Vec<Trend> {
    // A row that does not record its settings joins the oldest series that does.
    let oldest_settings = rows.iter().find_map(|(.., row)| row.settings.as_ref());
    let mut series: BTreeMap<SeriesKey, (&Column, Vec<Point>)> = BTreeMap::new();
    for (entry, driver, row) in rows {
        for (column, value) in
            entry.metrics.iter().zip(&row.values).filter(|(column, _)| is_selected(column))
        {
            let Some(value) = value.filter(|value| value.is_finite()) else { continue };
            let key = SeriesKey {
                shape: row.shape,
                settings: row.settings.as_ref().or(oldest_settings),
                timing_method: column.is_time().then_some(row.timing_method),
                metric: &column.name,
            };
            let (_, points) = series.entry(key).or_insert((column, Vec::new()));
            let (time, commit, driver) =
                (entry.time.clone(), entry.commit.clone(), (*driver).to_owned());
            let point = Point { time, commit, driver, value: value.into() };
            // A matrix that was added, resumed and added again repeats its cells.
            if !points
                .iter()
                .rev()
                .take_while(|known| known.time == point.time)
                .any(|known| *known == point)
            {
                points.push(point);
            }
        }
    }
    let keys: Vec<SeriesKey> = series.keys().copied().collect();
    let build_trend = |(key, (column, points)): (SeriesKey, (&Column, Vec<Point>))| Trend {
        device: device.into(),
        case: name_series(case, key, &keys),
        metric: column.name.clone(),
        unit: column.unit.clone(),
        better: column.better,
        change_points: find_change_points(&points, column.is_time(), min_step),
        points,
    };
    series.into_iter().map(build_trend).collect()
}

/// `case`, followed by whatever distinguishes `key` from the other `keys`.
fn name_series(case: &str, key: SeriesKey, keys: &[SeriesKey]) -> String {
    let is_shared = |name: &str, value: &str| {
        keys.iter().all(|k| k.settings.and_then(|s| s.text(name)) == Some(value))
    };
    let distinctive =
        key.settings.map(|settings| settings.only(|name, value| !is_shared(name, value)));
    let mut name = append_variant(case, &distinctive.unwrap_or_default());
    if keys.iter().any(|other| other.shape != key.shape) {
        let [width, height, frame_count] = key.shape;
        name += &format!(" ({frame_count} frames of {width}x{height})");
    }
    let has_frame_method =
        keys.iter().any(|other| other.timing_method == Some(TimingMethod::Frame));
    if has_frame_method && key.timing_method == Some(TimingMethod::Stages) {
        name += " (with stage timestamps)";
    }
    name
}

fn find_change_points(points: &[Point], is_noisy: bool, min_step: f64) -> Vec<ChangePoint> {
    let values: Vec<f64> = points.iter().map(|point| point.value).collect();
    let describe = |Step { index, before, after, p_value }| {
        let (previous, next) = (&points[index - 1], &points[index]);
        let commits =
            previous.commit.as_ref().zip(next.commit.as_ref()).filter(|(from, to)| from != to);
        let commits = commits.map(|(from, to)| format!("{from}..{to}"));
        ChangePoint {
            index,
            commits,
            before,
            after,
            p_value,
            driver_changed: previous.driver != next.driver,
        }
    };
    let steps =
        if is_noisy { find_steps(&values, min_step) } else { find_exact_steps(&values, min_step) };
    steps.into_iter().map(describe).collect()
}
