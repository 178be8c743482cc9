//! Bencher Metric Format 0. It has no field for a unit, so each measure's name ends with one.

use super::{Document, series, unwritable};
use crate::error::Result;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
struct Value {
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    lower_value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upper_value: Option<f64>,
}

pub fn render(document: Document) -> Result<String> {
    let subjects = series::list_dashboard_subjects(document, "bencher")?;
    let mut benchmarks: BTreeMap<&str, BTreeMap<String, Value>> = BTreeMap::new();
    for subject in &subjects {
        for m in &subject.measurements {
            let (lower_value, upper_value) = m.range.map(|[low, high]| (low, high)).unzip();
            let value = Value { value: m.value, lower_value, upper_value };
            benchmarks
                .entry(&subject.name)
                .or_default()
                .insert(format!("{} ({})", m.get_name(), m.unit), value);
        }
    }
    Ok(serde_json::to_string_pretty(&benchmarks).map_err(unwritable)? + "\n")
}
