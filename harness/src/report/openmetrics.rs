//! OpenMetrics gauges. They have no timestamps, so the text is also valid in Prometheus's own
//! format, which a Pushgateway and node_exporter's textfile collector read.

use super::series::{self, Kind, Subject};
use super::{Document, words};
use crate::error::Result;
use std::collections::BTreeMap;

/// A metric family's name and help text.
type Family = (&'static str, &'static str);

const FRAME: Family = ("meshgate_frame_seconds", "The time of a frame.");
const CPU: Family = ("meshgate_cpu_seconds", "The host's time to record and submit a frame.");
const STAGE: Family = ("meshgate_stage_seconds", "The time of a stage in a frame.");
const WORK: Family = ("meshgate_work", "A workload's count for each frame.");
const FIGURE: Family = ("meshgate_figure", "A scalar metric of a case, such as its memory.");
const EXIT_CODE: Family = ("meshgate_exit_code", "The exit code of a case's verdict.");
const FINDINGS: Family = ("meshgate_findings", "The number of findings on the whole suite.");
const START: Family = ("meshgate_start_time_seconds", "The Unix time at which measuring began.");
const BUILD: Family = ("meshgate_build_info", "The commit and the driver that were measured.");

/// The values by family and label set. The format requires a family's samples to be contiguous.
#[derive(Default)]
struct Exposition(BTreeMap<Family, BTreeMap<String, f64>>);

pub fn render(document: Document) -> Result<String> {
    let mut exposition = Exposition::default();
    for subject in series::list_dashboard_subjects(document, "openmetrics")? {
        exposition.add_subject(&subject);
    }
    for finding in document.get_findings() {
        let labels =
            [("reason", &*finding.reason), ("status", words::format_status(finding.status))];
        *exposition.get_sample(FINDINGS, &labels) += 1.0;
    }
    let mut text = String::new();
    for ((name, help), samples) in exposition.0 {
        text += &format!("# HELP {name} {help}\n# TYPE {name} gauge\n");
        text.extend(samples.iter().map(|(labels, value)| format!("{name}{{{labels}}} {value}\n")));
    }
    Ok(text + "# EOF\n")
}

impl Exposition {
    /// The value of `family` with `labels`, which starts at 0. An empty label is left out.
    fn get_sample(&mut self, family: Family, labels: &[(&str, &str)]) -> &mut f64 {
        let format_label = |(key, value): &(&str, &str)| {
            let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("{key}=\"{escaped}\"")
        };
        let present = labels.iter().filter(|(_, value)| !value.is_empty());
        let label_set = present.map(format_label).collect::<Vec<_>>().join(",");
        self.0.entry(family).or_default().entry(label_set).or_default()
    }

    fn add_subject(&mut self, subject: &Subject) {
        let (backend, driver) = subject.device.map_or(("", ""), |d| (&d.backend, &d.driver));
        let device_labels = [("device", subject.device_label), ("backend", backend)];
        let variant = words::format_settings(subject.variant);
        let case_labels =
            [device_labels, [("case", &subject.case), ("variant", &variant)]].concat();
        for measurement in &subject.measurements {
            let (metric, unit) = (&*measurement.metric, measurement.unit);
            let statistic = ("statistic", measurement.statistic);
            let (family, labels, divisor) = match measurement.kind {
                Kind::FrameTime => (FRAME, vec![statistic], 1000.0),
                Kind::CpuTime => (CPU, vec![statistic], 1000.0),
                Kind::Stage(name) => (STAGE, vec![("stage", name), statistic], 1000.0),
                Kind::Counter => (WORK, vec![("name", metric), ("unit", unit), statistic], 1.0),
                Kind::Figure => (FIGURE, vec![("name", metric), ("unit", unit)], 1.0),
            };
            let labels = [&case_labels[..], &labels].concat();
            *self.get_sample(family, &labels) = measurement.value / divisor;
        }
        if let Some(status) = subject.status {
            *self.get_sample(EXIT_CODE, &case_labels) = status.get_exit_code().into();
        }
        let provenance = subject.provenance;
        if let Ok(start) = provenance.started.parse::<jiff::Timestamp>() {
            *self.get_sample(START, &device_labels) = start.as_second() as f64;
        }
        let commit = provenance.commit.as_deref().unwrap_or_default();
        let build_labels = [device_labels, [("commit", commit), ("driver", driver)]].concat();
        *self.get_sample(BUILD, &build_labels) = 1.0;
    }
}
