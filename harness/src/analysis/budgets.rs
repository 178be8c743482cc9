//! The limits that a scene file sets on a case's results.

use super::comparison::Aspect;
use crate::error::{Error, Result, suggest};
use crate::schema::words::{format_growth_factor, format_quantity};
use crate::schema::{Budget, Finding, Measurement, Outcome, Stats, Status};
use crate::settings::Ratio;

/// A value that a budget can name.
struct NamedResult<'a> {
    name: String,
    value: f64,
    unit: &'a str,
}

fn list_results(measurement: &Measurement) -> Vec<NamedResult<'_>> {
    let times = [("frame_ms", Some(measurement.frame_ms)), ("cpu_ms", measurement.cpu_ms)];
    let times = times.into_iter().filter_map(|(name, stats)| Some((name.to_owned(), stats?, "ms")));
    let stages =
        measurement.stages.iter().map(|(name, &stats)| (format!("stages.{name}"), stats, "ms"));
    let counters = measurement.counter_metrics.iter().filter_map(|metric| {
        Some((metric.name.to_string(), *measurement.counters.get(&*metric.name)?, &*metric.unit))
    });
    let statistics = times.chain(stages).chain(counters).flat_map(|(name, stats, unit)| {
        let name_value =
            |(statistic, value)| NamedResult { name: format!("{name}.{statistic}"), value, unit };
        stats.get_named_values().map(name_value)
    });
    let figures = measurement.figures.iter().map(|figure| NamedResult {
        name: figure.metric.name.to_string(),
        value: figure.value,
        unit: &figure.metric.unit,
    });
    statistics.chain(figures).collect()
}

/// The names of results that are known before a case is measured.
#[derive(Clone, Debug, Default)]
pub struct ResultNames {
    /// Counters and stages, which have statistics. A stage is `stages.NAME`.
    pub series: Vec<String>,
    /// Scalar metrics.
    pub scalars: Vec<String>,
}

impl ResultNames {
    /// Refuses a budget of the case `id` that names none of these results, since it would guard nothing.
    pub fn check_budgets(&self, id: &str, budgets: &[Budget]) -> Result<()> {
        let series =
            ["frame_ms", "cpu_ms"].into_iter().chain(self.series.iter().map(String::as_str));
        let statistics = Stats::default().get_named_values();
        let names =
            series.flat_map(|name| statistics.map(|(statistic, _)| format!("{name}.{statistic}")));
        let names: Vec<String> = names.chain(self.scalars.iter().cloned()).collect();
        let is_known =
            |budget: &&Budget| names.iter().any(|name| name.eq_ignore_ascii_case(&budget.metric));
        match budgets.iter().find(|budget| !is_known(budget)) {
            Some(budget) => Err(build_unknown_error(id, budget, names.iter().map(String::as_str))),
            None => Ok(()),
        }
    }
}

fn build_unknown_error<'a>(
    id: &str,
    budget: &Budget,
    names: impl Iterator<Item = &'a str>,
) -> Error {
    let (metric, advice) = (&budget.metric, suggest(&budget.metric, names));
    Error::Input(format!("{id} records no `{metric}` for a budget to limit; {advice}"))
}

/// Judges the budgets of `candidate`, and the `inherited` ones, which the baseline had. A relative
/// budget needs a `baseline`, and `compares_times` says whether that side's times are comparable.
pub(super) fn judge_budgets(
    candidate: &Measurement,
    inherited: &[Budget],
    baseline: Option<&Measurement>,
    compares_times: bool,
) -> Result<Aspect> {
    let (results, baseline_results) =
        (list_results(candidate), baseline.map(list_results).unwrap_or_default());
    let find_value = |results: &[NamedResult], budget: &Budget| {
        results.iter().position(|result| result.name.eq_ignore_ascii_case(&budget.metric))
    };
    let own = candidate.budgets.iter().map(|budget| (budget, false));
    let changed = inherited.iter().filter(|budget| !candidate.budgets.contains(budget));
    let (mut findings, mut is_judged) = (Vec::new(), false);
    for (budget, is_inherited) in own.chain(changed.map(|budget| (budget, true))) {
        let Budget { metric, min, max, max_growth } = budget;
        let Some(&NamedResult { value, unit, .. }) =
            find_value(&results, budget).map(|i| &results[i])
        else {
            if !is_inherited {
                let error = build_unknown_error(
                    &candidate.id,
                    budget,
                    results.iter().map(|r| r.name.as_str()),
                );
                return Err(error.about(&candidate.source));
            }
            let message = format!("`{metric}` had a budget, and is no longer recorded");
            findings.push(Finding::new(Status::NotComparable, "metric-vanished", message));
            continue;
        };
        if let Some(cause) =
            candidate.conditions.persistent_disturbance.as_ref().filter(|_| unit == "ms")
        {
            let message =
                format!("the budget of {metric} is not checked, as times are unreliable: {cause}");
            findings.push(Finding::new(Status::Inconclusive, "disturbed", message));
            continue;
        }
        let before = find_value(&baseline_results, budget).map(|i| baseline_results[i].value);
        let relative = max_growth.zip(before.filter(|_| compares_times || unit != "ms"));
        is_judged |= min.or(*max).is_some() || relative.is_some();
        let format = |value| format_quantity(value, unit);
        let violation = if let Some(max) = max.filter(|&max| value > max || value.is_nan()) {
            format!("{}, over its budget of {}", format(value), format(max))
        } else if let Some(min) = min.filter(|&min| value < min || value.is_nan()) {
            format!("{}, under its budget of {}", format(value), format(min))
        } else if let Some((growth, before)) =
            relative.filter(|(growth, before)| value > before * (1.0 + growth))
        {
            let change = format_growth_factor(before, value);
            format!(
                "{change} ({} to {}), over its budget of +{}",
                format(before),
                format(value),
                Ratio(growth)
            )
        } else {
            continue;
        };
        let origin = if is_inherited {
            ", which the baseline sets until the change is accepted"
        } else {
            ""
        };
        findings.push(Finding::new(
            Status::Regressed,
            "budget-broken",
            format!("{metric} is {violation}{origin}"),
        ));
    }
    let outcome = match findings.iter().map(|finding| finding.status).max() {
        None if is_judged => Outcome::Pass,
        None => Outcome::NotJudged,
        Some(Status::Regressed) => Outcome::Regressed,
        Some(_) => Outcome::Inconclusive,
    };
    Ok(Aspect { outcome, findings })
}
