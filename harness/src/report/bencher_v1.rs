//! Bencher Metric Format 1: a benchmark for each case, with a variant's settings as its parameters.

use super::series::{self, Subject};
use super::{Document, unwritable, words};
use crate::error::Result;
use serde::Serialize;
use std::collections::BTreeMap;

/// Bencher's limits on the name of a measure, a parameter or a testbed, and on an entry's parameters.
const MAX_NAME_BYTES: usize = 64;
const MAX_PARAMETER_COUNT: usize = 8;

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    parameters: BTreeMap<String, String>,
    measures: BTreeMap<String, BTreeMap<&'a str, f64>>,
}

/// One payload. A payload cannot name a testbed, so a matrix's device is a parameter.
pub fn render(document: Document) -> Result<String> {
    render_payload(&list_measured_subjects(document)?, matches!(document, Document::Matrix(_)))
}

/// A payload for each device, by a testbed name that is also a safe file name.
pub fn render_testbeds(document: Document) -> Result<BTreeMap<String, String>> {
    let mut testbeds: BTreeMap<String, Vec<Subject>> = BTreeMap::new();
    for subject in list_measured_subjects(document)? {
        let testbed = shorten_name(&words::to_file_name(subject.device_label));
        testbeds.entry(testbed).or_default().push(subject);
    }
    let render_testbed =
        |(name, subjects): (_, Vec<_>)| Ok((name, render_payload(&subjects, false)?));
    testbeds.into_iter().map(render_testbed).collect()
}

fn list_measured_subjects(document: Document<'_>) -> Result<Vec<Subject<'_>>> {
    let subjects = series::list_dashboard_subjects(document, "bencher-v1")?;
    Ok(subjects.into_iter().filter(|subject| !subject.measurements.is_empty()).collect())
}

fn render_payload(subjects: &[Subject], has_device_parameter: bool) -> Result<String> {
    let mut benchmarks: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    for subject in subjects {
        let device = has_device_parameter.then_some(("device", subject.device_label));
        let mut parameters: Vec<_> = device.into_iter().chain(subject.variant.iter()).collect();
        let mut name = subject.case.clone();
        if parameters.len() > MAX_PARAMETER_COUNT {
            parameters = device.into_iter().collect();
            name = words::append_variant(&subject.case, subject.variant);
        }
        let parameters = parameters.iter().map(|(k, v)| (shorten_name(k), shorten_name(v)));
        let mut entry = Entry { parameters: parameters.collect(), measures: BTreeMap::new() };
        for measurement in &subject.measurements {
            let measure = shorten_name(&format!("{} ({})", measurement.metric, measurement.unit));
            let metrics = entry.measures.entry(measure).or_default();
            // Bencher plots the metric named `value` by default.
            let metric =
                if measurement.statistic == "mean" { "value" } else { measurement.statistic };
            metrics.insert(metric, measurement.value);
            if let Some([low, high]) = measurement.range {
                metrics.extend([("lower_value", low), ("upper_value", high)]);
            }
        }
        benchmarks.entry(name).or_default().push(entry);
    }
    Ok(serde_json::to_string_pretty(&benchmarks).map_err(unwritable)? + "\n")
}

/// `name`, or if it is too long, its start and a hash that keeps it distinct.
fn shorten_name(name: &str) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name.into();
    }
    let suffix = format!("~{}", &blake3::hash(name.as_bytes()).to_hex()[..8]);
    name[..name.floor_char_boundary(MAX_NAME_BYTES - suffix.len())].to_owned() + &suffix
}
