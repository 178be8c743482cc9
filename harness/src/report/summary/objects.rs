//! The cost of each object of a case.

use super::{Column, Table, Tone, plain};
use crate::report::words;
use crate::schema::{Case, ObjectCost};
use std::collections::HashMap;

/// `run.json` has the others.
const MAX_ROW_COUNT: usize = 20;

/// The objects that changed since the baseline, and then those that draw the most triangles.
pub fn build_table(case: &Case) -> Table {
    let baseline_objects = case.baseline.iter().flat_map(|baseline| &baseline.objects);
    let baselines: HashMap<_, _> = baseline_objects.map(|object| (&object.name, object)).collect();
    let get_change = |object: &ObjectCost| match baselines.get(&object.name) {
        Some(baseline) => (baseline.content_hash != object.content_hash).then_some("edited"),
        None => (!baselines.is_empty()).then_some("added"),
    };
    let mut objects: Vec<_> = case.objects.iter().collect();
    objects.sort_by_cached_key(|object| {
        let triangle_count = object.drawn_triangles.map_or(object.triangles, |mean| mean as u64);
        std::cmp::Reverse((get_change(object).is_some(), triangle_count))
    });
    let title = match objects.len() {
        count if count > MAX_ROW_COUNT => format!("object ({MAX_ROW_COUNT} of {count})"),
        _ => "object".into(),
    };
    objects.truncate(MAX_ROW_COUNT);
    let mut table = Table::default();
    table.column(Column::words(title), objects.iter().map(|object| plain(&object.name)));
    let changes = objects.iter().map(|object| Some(Tone::Doubt.on(get_change(object)?)));
    table.column(Column::words("content"), changes);
    type Metric = (&'static str, fn(&ObjectCost) -> Option<f64>, fn(f64) -> String);
    let metrics: [Metric; 5] = [
        ("drawn triangles", |object| object.drawn_triangles, words::format_count),
        ("triangles", |object| Some(object.triangles as f64), words::format_count),
        (
            "textures",
            |object| Some(object.texture_bytes as f64),
            |n| words::format_quantity(n, "bytes"),
        ),
        ("meshlets", |object| Some(object.meshlets? as f64), words::format_count),
        ("instances", |object| Some(object.instances as f64), words::format_count),
    ];
    for (title, get_value, format_value) in metrics {
        let format_cell = |object: &&ObjectCost| {
            let value = get_value(object)?;
            let before = baselines.get(&object.name).and_then(|baseline| get_value(baseline));
            plain(match before.filter(|&before| before != value) {
                Some(before) => {
                    format!("{} ({})", format_value(value), words::format_growth(before, value))
                }
                None => format_value(value),
            })
        };
        table.column(Column::numbers(title), objects.iter().map(format_cell));
    }
    table
}
