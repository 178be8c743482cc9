//! `[settings]` and `[budgets]`, whose keys are not fixed and may be dotted, quoted or nested.

use crate::{
    schema::Budget,
    settings::{Domain, Setting, Settings},
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};
use toml::{
    Spanned,
    de::{DeValue, ValueDeserializer},
};

/// A cause, and the bytes of the file that it is about.
pub type Fault = (Range<usize>, String);

/// What a scene or a path asks for beyond its geometry and cameras.
#[derive(Clone, Default)]
pub struct Overrides {
    pub settings: Settings,
    pub budgets: BTreeMap<String, Budget>,
}

impl Overrides {
    /// These, overridden by the two tables in `parent`.
    pub fn with(&self, parent: &DeValue, declared: &[Setting]) -> Result<Self, Fault> {
        let mut own = Self::default();
        for (key, value) in leaves(parent, "settings")?.0 {
            let fault = |cause: String| (value.span(), cause);
            let text = text(value).ok_or_else(|| fault(format!("`{key}` takes a single value")))?;
            let before = own.settings.iter().count();
            own.settings.set(declared, &key, &text).map_err(|error| fault(error.to_string()))?;
            if own.settings.iter().count() == before {
                return Err(fault(format!("`{key}` is set twice")));
            }
        }
        let (limits, ranges) = leaves(parent, "budgets")?;
        for (key, value) in limits {
            own.add_budget(&key, value, &ranges).map_err(|cause| (value.span(), cause))?;
        }
        let budgets = self.budgets.clone().into_iter().chain(own.budgets).collect();
        Ok(Self { settings: self.settings.overlaid(&own.settings), budgets })
    }

    /// `ranges` names the metrics whose `max` is an upper end, not the statistic of that name.
    fn add_budget(
        &mut self,
        key: &str,
        value: &Spanned<DeValue>,
        ranges: &HashSet<String>,
    ) -> Result<(), String> {
        let (metric, key_suffix) = match key.rsplit_once('.') {
            Some((metric, suffix @ ("min" | "max_growth"))) => (metric, suffix),
            Some((metric, "max")) if ranges.contains(metric) || ends_in_statistic(metric) => {
                (metric, "max")
            }
            _ => (key, "max"),
        };
        let budget = self.budgets.entry(metric.to_owned());
        let budget = budget.or_insert(Budget {
            metric: metric.to_owned(),
            min: None,
            max: None,
            max_growth: None,
        });
        let absolute = number(value).filter(|limit| limit.is_finite());
        let (end, limit) = match (key_suffix, absolute, parse_growth(value)) {
            ("min", Some(limit), _) => (&mut budget.min, limit),
            ("max", Some(limit), _) => (&mut budget.max, limit),
            ("max" | "max_growth", _, Some(growth)) => (&mut budget.max_growth, growth),
            ("max_growth", ..) => {
                return Err(format!("`{key}` takes a percentage such as \"+20%\""));
            }
            _ => {
                return Err(format!(
                    "the budget `{key}` takes a number in the metric's own unit, a growth over the \
                     baseline such as \"+20%\", or `{{ min = .., max = .. }}`"
                ));
            }
        };
        if end.replace(limit).is_some() {
            return Err(format!("the budget `{key}` is given twice"));
        }
        match (budget.min, budget.max) {
            (Some(min), Some(max)) if min > max => {
                Err(format!("`min` is above `max` in `{}`", budget.metric))
            }
            _ => Ok(()),
        }
    }
}

/// `"+20%"` as 0.2. The sign is required, because some metrics are percentages themselves.
fn parse_growth(value: &Spanned<DeValue>) -> Option<f64> {
    let digits = value.get_ref().as_str()?.trim().strip_prefix('+')?.strip_suffix('%')?;
    let percent: f64 = digits.trim().parse().ok()?;
    (percent.is_finite() && percent >= 0.0).then_some(percent / 100.0)
}

fn ends_in_statistic(name: &str) -> bool {
    let statistics = ["p1", "p50", "p95", "p99", "mean", "max"];
    name.rsplit_once('.').is_some_and(|(_, last)| statistics.contains(&last))
}

type Leaf<'a> = (String, &'a Spanned<DeValue<'a>>);

/// The values under `parent[name]` with their dotted keys, in the file's order, and the
/// keys of the tables that are ranges: those written `{ min, max }`, with either or both.
fn leaves<'a>(parent: &'a DeValue, name: &str) -> Result<(Vec<Leaf<'a>>, HashSet<String>), Fault> {
    let (mut found, mut ranges) = (Vec::new(), HashSet::new());
    let Some(root) = parent.get(name) else { return Ok((found, ranges)) };
    let Some(table) = root.get_ref().as_table() else {
        return Err((root.span(), format!("`{name}` is a table; start it with `[{name}]`")));
    };
    let mut pending: Vec<Leaf> =
        table.iter().map(|(key, value)| (key.to_string(), value)).collect();
    while let Some((prefix, value)) = pending.pop() {
        // An empty budget would look like a guard, so it is a value, and a wrong one.
        let Some(table) = value.get_ref().as_table().filter(|t| name != "budgets" || !t.is_empty())
        else {
            found.push((prefix, value));
            continue;
        };
        pending.extend(table.iter().map(|(key, value)| (format!("{prefix}.{key}"), value)));
        // Only a table in braces spans its own values.
        let braced = table.values().all(|inner| value.span().contains(&inner.span().start));
        let ends_only =
            table.keys().all(|key| matches!(key.get_ref().as_ref(), "min" | "max" | "max_growth"));
        if ends_only && (braced || table.len() >= 2) {
            ranges.insert(prefix);
        }
    }
    found.sort_by_key(|(_, value)| value.span().start);
    Ok((found, ranges))
}

fn number(value: &Spanned<DeValue>) -> Option<f64> {
    f64::deserialize(ValueDeserializer::from(value.clone())).ok()
}

fn text(value: &Spanned<DeValue>) -> Option<String> {
    match value.get_ref() {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        _ => number(value).map(|number| number.to_string()),
    }
}

/// The properties of `[settings]`: each key both as one quoted name and as nested tables.
pub fn setting_properties(declared: &[Setting]) -> Value {
    let mut root = json!({});
    for Setting { key, domain, help, .. } in declared {
        let mut leaf = match *domain {
            Domain::Flag => json!({ "type": "boolean" }),
            Domain::Whole(min, max) => json!({ "type": "integer", "minimum": min, "maximum": max }),
            Domain::Number(..) => json!({ "type": "number" }),
            Domain::Choice(names) => json!({ "examples": names }),
            Domain::Name => json!({ "type": ["string", "integer"] }),
            _ => json!({ "type": "string" }),
        };
        leaf["description"] = format!("{help} It takes {domain}.").into();
        root["properties"][key.as_ref()] = leaf.clone();
        *key.split('.').fold(&mut root, |table, part| &mut table["properties"][part]) = leaf;
    }
    root["properties"].take()
}
