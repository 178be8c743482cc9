//! Input for github-action-benchmark. A file has one direction, so it holds only what should be small.

use super::{Document, series, unwritable, words};
use crate::{error::Result, schema::Better};
use serde::Serialize;

#[derive(Serialize)]
struct Entry<'a> {
    name: String,
    unit: &'a str,
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra: Option<String>,
}

pub fn render(document: Document) -> Result<String> {
    let subjects = series::list_dashboard_subjects(document, "github-benchmark")?;
    let mut entries = Vec::new();
    for subject in &subjects {
        let measurements = subject.measurements.iter().filter(|m| m.better == Better::Lower);
        entries.extend(
            measurements.map(|m| Entry {
                name: format!("{}: {}", subject.name, m.get_name()),
                unit: m.unit,
                value: m.value,
                range: m
                    .range
                    .map(|[low, high]| format!("± {}", words::format_number((high - low) / 2.0))),
                extra: subject.device.map(|device| format!("{}, {}", device.name, device.driver)),
            }),
        );
    }
    Ok(serde_json::to_string_pretty(&entries).map_err(unwritable)? + "\n")
}
