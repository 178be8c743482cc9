//! A sweep's winner, its ranking and what each axis does.

use super::{Block, Column, Section, Summary, Table, Text, Tone, plain};
use crate::report::words;
use crate::schema::{Effect, Sweep, Variant, VariantStatus, Winner};
use crate::settings::Settings;

pub fn summary(sweep: &Sweep) -> Summary {
    let mut context = super::context(Some(&sweep.device), &sweep.provenance);
    context.insert(0, sweep.cases.join(", "));
    let mut overview = vec![Block::Table(ranking(sweep)), Block::Points(unranked(sweep))];
    overview.extend(sweep.winner.iter().flat_map(to_paste));
    let mut sections = Vec::new();
    if !sweep.effects.is_empty() {
        sections.push(Section::new("What each axis does", vec![Block::Table(effects(sweep))]));
    }
    let stages = vec![Block::Table(stages(sweep))];
    sections
        .push(Section { notable: false, ..Section::new("Stages of each variant, in ms", stages) });
    sections.push(super::provenance(&sweep.provenance));
    Summary { title: title(sweep), lead: lead(sweep), context, overview, sections }
}

fn title(sweep: &Sweep) -> Text {
    match &sweep.winner {
        _ if !sweep.complete => Tone::Doubt.on("Unfinished sweep"),
        Some(winner) if sweep.current.as_ref() == Some(&winner.settings) => Tone::Good
            .on(format!("The current settings win: {}", words::format_settings(&winner.settings))),
        Some(winner) if winner.against_current.is_some_and(|change| change.high >= 0.0) => {
            Tone::Doubt.on(format!(
                "Fastest, but not confirmed: {}",
                words::format_settings(&winner.settings)
            ))
        }
        Some(winner) => {
            Tone::Good.on(format!("Fastest: {}", words::format_settings(&winner.settings)))
        }
        None => Tone::Bad.on("No variant could be ranked"),
    }
}

fn lead(sweep: &Sweep) -> Option<String> {
    let winner = sweep.winner.as_ref()?;
    let time = winner.frame_ms;
    let [estimate, low, high] = [time.estimate, time.low, time.high].map(words::format_number);
    let all = words::pluralize_count(sweep.variants.len(), "variant");
    let standing = match sweep.variants.iter().filter(|v| v.rank == Some(1)).count() {
        0 | 1 => format!("the best of {all}"),
        tied => format!("one of {tied} that tie for first place among {all}"),
    };
    let gain = describe_gain(sweep, winner).unwrap_or_default();
    Some(format!(
        "{gain}{estimate} ms a frame ({low} to {high}) when measured again, and {standing}."
    ))
}

/// The winner's time and memory against the current settings'.
fn describe_gain(sweep: &Sweep, winner: &Winner) -> Option<String> {
    let change = winner.against_current?;
    let find_figures = |settings: &Settings| {
        Some(&sweep.variants.iter().find(|v| v.settings == *settings)?.figures)
    };
    let (before, after) = (find_figures(sweep.current.as_ref()?)?, find_figures(&winner.settings)?);
    let memory = after.iter().filter(|figure| figure.metric.unit == "bytes").filter_map(|figure| {
        let current = before.iter().find(|other| other.metric.name == figure.metric.name)?;
        Some(format!(
            ", {} {}",
            figure.metric.name,
            words::format_growth(current.value, figure.value)
        ))
    });
    Some(format!(
        "Against the current settings: frame time {} ({}){}. ",
        words::format_percent(change.estimate),
        words::format_interval(change),
        memory.collect::<String>()
    ))
}

/// A table that starts with each variant's rank and settings.
fn variants(sweep: &Sweep) -> Table {
    let rank = |variant: &Variant| match (variant.rank, variant.status) {
        (Some(rank), _) => {
            let tied = sweep.variants.iter().filter(|v| v.rank == variant.rank).count() > 1;
            let tone = if rank == 1 { Tone::Good } else { Tone::Plain };
            tone.on(format!("{rank}{}", if tied { " (tie)" } else { "" }))
        }
        (None, VariantStatus::WrongImage) => Tone::Bad.on("wrong picture"),
        (None, VariantStatus::Failed) => Tone::Bad.on("failed"),
        (None, _) => Tone::Quiet.on("skipped"),
    };
    let mut table = Table::default();
    table.column(Column::words("rank"), sweep.variants.iter().map(|v| Some(rank(v))));
    let mark_current = |variant: &Variant| {
        let is_current = sweep.current.as_ref() == Some(&variant.settings);
        sweep.current.as_ref().and_then(|_| plain(if is_current { "current" } else { "" }))
    };
    table.column(Column::words(""), sweep.variants.iter().map(mark_current));
    for axis in &sweep.axes {
        let values = sweep.variants.iter().map(|v| plain(v.settings.text(&axis.key)?));
        table.column(Column::words(&axis.key), values);
    }
    table
}

fn ranking(sweep: &Sweep) -> Table {
    let mut table = variants(sweep);
    let all = || sweep.variants.iter();
    table.column(
        Column::numbers("mean ms"),
        all().map(|v| plain(words::format_number(v.frame_ms?.estimate))),
    );
    table.column(
        Column::numbers("vs best"),
        all().map(|v| plain(words::format_percent(v.behind_best?.estimate))),
    );
    let intervals = all().map(|v| {
        Some(Tone::Quiet.on(words::format_interval(v.behind_best.filter(|c| c.low != c.high)?)))
    });
    table.column(Column::numbers("interval").optional(), intervals);
    let declared = all().map(|v| &v.figures).find(|figures| !figures.is_empty());
    for metric in declared.into_iter().flatten().map(|figure| &figure.metric) {
        let value =
            |v: &Variant| v.figures.iter().find(|f| f.metric.name == metric.name).map(|f| f.value);
        // A count needs no unit under its own name.
        let unit = if metric.name.contains(&*metric.unit) && metric.unit != "bytes" {
            None
        } else {
            Some(&metric.unit)
        };
        let show = |value| {
            unit.map_or_else(
                || words::format_count(value),
                |unit| words::format_quantity(value, unit),
            )
        };
        let column = Column::numbers(metric.name.replace('_', " ")).optional();
        table.column(column, all().map(|v| plain(show(value(v)?))));
    }
    table
}

fn unranked(sweep: &Sweep) -> Vec<Text> {
    let explain = |variant: &Variant| {
        let faulty = matches!(variant.status, VariantStatus::WrongImage | VariantStatus::Failed);
        let tone = if faulty { Tone::Bad } else { Tone::Quiet };
        Some(tone.on(format!(
            "{}: {}",
            words::format_settings(&variant.settings),
            variant.reason.as_ref()?
        )))
    };
    sweep.variants.iter().filter_map(explain).collect()
}

fn to_paste(winner: &Winner) -> [Block; 2] {
    let flags = winner
        .settings
        .iter()
        .map(|(key, value)| format!("--set {}", words::quote_for_shell(&format!("{key}={value}"))));
    let assignment = |(key, value): (&str, &str)| {
        let bare = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let key = if key.chars().all(bare) { key.into() } else { quoted(key) };
        let literal = value
            .parse::<toml::Value>()
            .is_ok_and(|v| v.is_integer() || v.is_float() || v.is_bool());
        format!("{key} = {}", if literal { value.into() } else { quoted(value) })
    };
    let table = ["[settings]".into()].into_iter().chain(winner.settings.iter().map(assignment));
    [
        Block::Code { label: "As flags", lines: vec![flags.collect::<Vec<_>>().join(" ")] },
        Block::Code { label: "In a scene file", lines: table.collect() },
    ]
}

fn effects(sweep: &Sweep) -> Table {
    let most_moved = |effect: &Effect| {
        let mut stages: Vec<_> = effect.stages.iter().filter(|(_, ms)| **ms != 0.0).collect();
        stages.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let show = |(name, ms): &(&String, &f64)| {
            format!("{name} {}{}", if **ms > 0.0 { "+" } else { "" }, words::format_number(**ms))
        };
        let shown: Vec<_> = stages.iter().take(2).map(show).collect();
        (!shown.is_empty()).then(|| Tone::Quiet.on(shown.join(", ")))
    };
    let mut table = Table::default();
    let all = || sweep.effects.iter();
    table.column(Column::words("axis"), all().map(|e| plain(&e.key)));
    table.column(
        Column::words("step"),
        all().map(|e| plain(format!("{} to {}", e.against, e.value))),
    );
    table.column(Column::numbers("frame"), all().map(|e| plain(words::format_percent(e.change))));
    table.column(Column::words("stages that move most, in ms"), all().map(most_moved));
    table
}

fn stages(sweep: &Sweep) -> Table {
    let mut table = variants(sweep);
    for stage in &sweep.stage_order {
        let times =
            sweep.variants.iter().map(|v| plain(words::format_number(*v.stages.get(stage)?)));
        table.column(Column::numbers(stage), times);
    }
    table
}
