//! A document as flat measurements under stable names, which the exports share.
//!
//! A name holds no driver, commit or rank, so a dashboard's line continues when those change.

use super::{Document, summary, words};
use crate::error::{Error, Result};
use crate::schema::{
    Better, Case, Cell, CellStatus, Device, Matrix, Metric, Provenance, Reading, Run, Stats,
    Status, Sweep, Variant,
};
use crate::settings::Settings;

/// What one line of a dashboard is about: a case, perhaps under a variant or on one of many devices.
pub struct Subject<'a> {
    pub name: String,
    pub device_label: &'a str,
    pub device: Option<&'a Device>,
    pub provenance: &'a Provenance,
    pub case: String,
    pub variant: &'a Settings,
    /// Present if it was judged, or failed.
    pub status: Option<Status>,
    pub measurements: Vec<Measurement<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    FrameTime,
    CpuTime,
    Stage(&'a str),
    Counter,
    Figure,
}

#[derive(Clone)]
pub struct Measurement<'a> {
    pub kind: Kind<'a>,
    /// `frame`, `cpu_ms`, `stage.NAME`, or the name of a counter or a figure.
    pub metric: String,
    /// `p1`, `p50`, `p95`, `p99`, `mean`, `max`, or `value` for a figure.
    pub statistic: &'static str,
    pub unit: &'a str,
    pub better: Better,
    pub value: f64,
    /// The least and the greatest over worker processes, or a sweep's confidence interval.
    pub range: Option<[f64; 2]>,
}

impl<'a> Measurement<'a> {
    fn from_mean_time(kind: Kind<'a>, value: f64) -> Self {
        let metric = match kind {
            Kind::Stage(name) => format!("stage.{name}"),
            Kind::CpuTime => "cpu_ms".into(),
            _ => "frame".into(),
        };
        let (statistic, unit, better) = ("mean", "ms", Better::Lower);
        Self { kind, metric, statistic, unit, better, value, range: None }
    }

    fn from_metric(kind: Kind<'a>, metric: &'a Metric, value: f64) -> Self {
        let (unit, better) = (&*metric.unit, metric.better);
        let metric = metric.name.to_string();
        Self { kind, metric, statistic: "value", unit, better, value, range: None }
    }

    fn from_figure(figure: &'a Reading) -> Self {
        Self::from_metric(Kind::Figure, &figure.metric, figure.value)
    }

    /// A copy for each statistic in `stats`, the mean first.
    fn expand_statistics(self, stats: Stats) -> [Self; 6] {
        stats.get_named_values().map(|(statistic, value)| Self { statistic, value, ..self.clone() })
    }

    /// Whether dashboards get it. All six statistics of every stage would bury the rest.
    fn is_headline(&self) -> bool {
        match self.kind {
            Kind::FrameTime | Kind::CpuTime => self.statistic != "p1",
            Kind::Stage(_) => self.statistic == "mean",
            Kind::Counter => ["mean", "p95", "max"].contains(&self.statistic),
            Kind::Figure => true,
        }
    }

    /// Such as `frame p95`.
    pub fn get_name(&self) -> String {
        match self.kind {
            Kind::Figure => self.metric.clone(),
            _ => format!("{} {}", self.metric, self.statistic),
        }
    }
}

/// Every measurement of `document`. A history has none.
pub fn list_subjects(document: Document<'_>) -> Vec<Subject<'_>> {
    match document {
        Document::Run(run) => run.cases.iter().map(|case| describe_case(case, run)).collect(),
        Document::Sweep(sweep) => {
            sweep.variants.iter().filter_map(|variant| describe_variant(variant, sweep)).collect()
        }
        Document::Matrix(matrix) => {
            matrix.cells.iter().map(|cell| describe_cell(cell, matrix)).collect()
        }
        Document::History(_) => vec![],
    }
}

/// The headline measurements, for the dashboard format named `format`.
pub fn list_dashboard_subjects<'a>(
    document: Document<'a>,
    format: &str,
) -> Result<Vec<Subject<'a>>> {
    if let Document::History(_) = document {
        return Err(document.lacks(format));
    }
    if !document.is_complete() {
        return Err(Error::Input(format!(
            "this {} is unfinished, and `{format}` would present it as complete; \
             measure it again, or use `csv` for the results so far",
            document.kind()
        )));
    }
    let mut subjects = list_subjects(document);
    for subject in &mut subjects {
        subject.measurements.retain(|m| m.is_headline() && m.value.is_finite());
    }
    Ok(subjects)
}

/// A case and a cell's result have these fields in common.
macro_rules! list_measurements {
    ($source:expr) => {{
        let times = [(Kind::FrameTime, $source.frame_ms)]
            .into_iter()
            .chain($source.cpu_ms.map(|stats| (Kind::CpuTime, stats)))
            .chain($source.stages.iter().map(|(name, &stats)| (Kind::Stage(name), stats)))
            .map(|(kind, stats)| (Measurement::from_mean_time(kind, stats.mean), stats));
        let counters = $source.counter_metrics.iter().filter_map(|metric| {
            let stats = *$source.counters.get(&*metric.name)?;
            Some((Measurement::from_metric(Kind::Counter, metric, stats.mean), stats))
        });
        let statistics = times.chain(counters).flat_map(|(m, stats)| m.expand_statistics(stats));
        statistics.chain($source.figures.iter().map(Measurement::from_figure)).collect::<Vec<_>>()
    }};
}

fn describe_case<'a>(case: &'a Case, run: &'a Run) -> Subject<'a> {
    let mut measurements = list_measurements!(case);
    if case.replicates.len() > 1 {
        let replicates = case.replicates.iter().filter(|times| !times.is_empty());
        let means = replicates.map(|times| times.iter().sum::<f64>() / times.len() as f64);
        let widen_range = |[low, high]: [f64; 2], mean| [low.min(mean), high.max(mean)];
        measurements[0].range = Some(means.fold([case.frame_ms.mean; 2], widen_range));
    }
    Subject {
        name: words::append_variant(&case.id, &run.variant),
        device_label: &run.device.name,
        device: Some(&run.device),
        provenance: &run.provenance,
        case: case.id.clone(),
        variant: &run.variant,
        status: summary::case_status(case),
        measurements,
    }
}

/// A variant with no rank is left out: the time of a wrong image must not look like a gain.
fn describe_variant<'a>(variant: &'a Variant, sweep: &'a Sweep) -> Option<Subject<'a>> {
    let time = variant.rank.and(variant.frame_ms)?;
    let range = Some([time.low, time.high]);
    let frame =
        Measurement { range, ..Measurement::from_mean_time(Kind::FrameTime, time.estimate) };
    let stages = variant.stages.iter();
    let stages = stages.map(|(name, &ms)| Measurement::from_mean_time(Kind::Stage(name), ms));
    let figures = variant.figures.iter().map(Measurement::from_figure);
    let case = sweep.cases.join("+");
    Some(Subject {
        name: words::append_variant(&case, &variant.settings),
        device_label: &sweep.device.name,
        device: Some(&sweep.device),
        provenance: &sweep.provenance,
        case,
        variant: &variant.settings,
        status: None,
        measurements: [frame].into_iter().chain(stages).chain(figures).collect(),
    })
}

/// A cell that did not run cleanly has no measurements.
fn describe_cell<'a>(cell: &'a Cell, matrix: &'a Matrix) -> Subject<'a> {
    let result = cell.result.as_ref().filter(|_| cell.status == CellStatus::Ok);
    Subject {
        name: format!("{} on {}", words::append_variant(&cell.case, &cell.settings), cell.device),
        device_label: &cell.device,
        device: matrix.devices.get(&cell.device),
        provenance: &matrix.provenance,
        case: cell.case.clone(),
        variant: &cell.settings,
        status: (cell.status != CellStatus::Skipped).then(|| cell.get_conclusion()),
        measurements: result.map_or(vec![], |result| list_measurements!(result)),
    }
}
