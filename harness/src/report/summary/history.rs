//! A history's change points, the newest first.

use super::{Block, Column, Summary, Table, Text, Tone, plain};
use crate::report::words;
use crate::schema::{Better, ChangePoint, History, Trend};
use std::cmp::Reverse;

struct Step<'a> {
    /// The index of `trend` in the order of [`by_urgency`].
    trend_index: usize,
    trend: &'a Trend,
    change: &'a ChangePoint,
}

fn get_change_time<'a>(trend: &'a Trend, change: &ChangePoint) -> &'a str {
    trend.points.get(change.index).map_or("", |point| &point.time)
}

impl<'a> Step<'a> {
    fn time(&self) -> &'a str {
        get_change_time(self.trend, self.change)
    }

    fn tone(&self) -> Tone {
        let rose = self.change.after > self.change.before;
        if rose == (self.trend.better == Better::Lower) { Tone::Bad } else { Tone::Good }
    }

    fn growth(&self) -> String {
        words::format_growth(self.change.before, self.change.after)
    }

    fn suspects(&self) -> Option<String> {
        let range =
            self.change.commits.as_ref().map(|range| {
                range.split("..").map(words::shorten_hash).collect::<Vec<_>>().join("..")
            });
        let driver = self.change.driver_changed.then(|| "new driver".to_string());
        let suspects: Vec<_> = [range, driver].into_iter().flatten().collect();
        (!suspects.is_empty()).then(|| suspects.join(", "))
    }
}

/// The trends, with the one that changed last on top.
pub fn by_urgency(history: &History) -> Vec<&Trend> {
    let mut trends: Vec<&Trend> = history.series.iter().collect();
    trends.sort_by_key(|&trend| {
        Reverse(trend.change_points.last().map(|change| get_change_time(trend, change)))
    });
    trends
}

pub fn summary(history: &History) -> Summary {
    let steps = by_urgency(history).into_iter().enumerate().flat_map(|(trend_index, trend)| {
        trend.change_points.iter().map(move |change| Step { trend_index, trend, change })
    });
    let mut steps: Vec<Step> = steps.collect();
    steps.sort_by_key(|step| Reverse((step.time(), step.tone())));
    let times =
        || history.series.iter().flat_map(|trend| &trend.points).map(|point| point.time.as_str());
    let span = times()
        .min()
        .zip(times().max())
        .map(|(first, last)| format!("{} to {}", day(first), day(last)));
    let lead = steps.iter().find(|step| step.tone() == Tone::Bad).map(|step| {
        let Trend { device, case, metric, .. } = step.trend;
        let suspects = step.suspects().map(|suspects| format!(" ({suspects})")).unwrap_or_default();
        format!(
            "Latest for the worse: {metric} of {case} on {device}, {} on {}{suspects}.",
            step.growth(),
            day(step.time())
        )
    });
    Summary {
        title: title(history, &steps),
        lead,
        context: span.into_iter().collect(),
        overview: vec![Block::Table(table(&steps))],
        sections: vec![],
    }
}

fn day(time: &str) -> &str {
    time.split('T').next().unwrap_or(time)
}

fn title(history: &History, steps: &[Step]) -> Text {
    let series = format!("{} series", history.series.len());
    let all = words::pluralize_count(steps.len(), "change point");
    match steps.iter().filter(|step| step.tone() == Tone::Bad).count() {
        _ if history.series.is_empty() => Tone::Doubt.on("The history is empty"),
        _ if steps.is_empty() => Tone::Good.on(format!("No change point in {series}")),
        0 => Tone::Good.on(format!("{all} in {series}, none for the worse")),
        worse => Tone::Bad.on(format!("{all} in {series}, {worse} for the worse")),
    }
}

fn table(steps: &[Step]) -> Table {
    let mut table = Table::default();
    let all = || steps.iter();
    let link_trend = |step: &Step| {
        Some(Text { section: Some(step.trend_index), ..Tone::Plain.on(&step.trend.case) })
    };
    table.column(Column::words("case"), all().map(link_trend));
    table.column(Column::words("device"), all().map(|step| plain(&step.trend.device)));
    table.column(Column::words("metric"), all().map(|step| plain(&step.trend.metric)));
    table.column(Column::numbers("change"), all().map(|step| Some(step.tone().on(step.growth()))));
    let level = |step: &Step| plain(words::format_quantity(step.change.after, &step.trend.unit));
    table.column(Column::numbers("to").optional(), all().map(level));
    table.column(Column::words("day"), all().map(|step| plain(day(step.time()))));
    table.column(Column::words("suspects"), all().map(|step| plain(step.suspects()?)));
    table
}
