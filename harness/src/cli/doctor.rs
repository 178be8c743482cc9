//! `meshgate doctor`.

use super::{Context, format_properties};
use crate::error::{Error, Result};
use crate::runner::doctor::{Diagnosis, diagnose_adapter};
use crate::runner::{Progress, list_adapters};
use crate::schema::{Status, words};

/// Test each adapter and its timer
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if any adapter works. To test one alone:\n  meshgate doctor --adapter vulkan"
)]
pub struct Args {}

/// The state of each adapter.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Checkup<'a> {
    adapters: &'a [Diagnosis],
}

pub fn execute(_: Args, context: &Context) -> Result<Status> {
    let launch = context.build_launch()?;
    let listed = list_adapters(&launch)?;
    let case = context.select_cases(&["sculpt".into()])?.remove(0);
    let mut progress = Progress::new(listed.len());
    let tried = listed.into_iter().map(|adapter| {
        progress.start_step(&adapter.device.to_string());
        diagnose_adapter(&launch, adapter, &case)
    });
    let adapters: Vec<_> = tried.collect();
    drop(progress);
    let text = || adapters.iter().map(format_diagnosis).collect::<Vec<_>>().join("\n");
    context.print_result(&Checkup { adapters: &adapters }, text)?;
    let any_works = adapters.iter().any(|adapter| adapter.error.is_none());
    any_works.then_some(Status::Pass).ok_or_else(|| Error::Failed("no adapter works".into()))
}

fn format_diagnosis(
    Diagnosis { device, adapter, error, features, timer, health }: &Diagnosis,
) -> String {
    let kind = if device.software { "works, on the CPU" } else { "works" };
    let mut rows = vec![
        (
            "state",
            error.as_ref().map_or(kind.into(), |error| format!("FAILED: {}", join_lines(error))),
        ),
        ("choose with", format!("--adapter {}", words::quote_for_shell(adapter))),
    ];
    if let Some(timer) = timer {
        let (ms, spread) = (words::format_quantity(timer.control_ms, "ms"), timer.spread * 100.0);
        let (samples, discarded, share) =
            (timer.samples, timer.discarded, timer.share_of_wall_time * 100.0);
        rows.push(("features", features.join(", ").to_lowercase()));
        rows.push(("control", format!("{ms}, spread {spread:.1}%")));
        rows.push((
            "timer",
            format!("{samples} valid samples, {discarded} invalid; {share:.0}% of wall time"),
        ));
        rows.extend(timer.warning.clone().map(|warning| ("warning", warning)));
    }
    if let Some(health) = health {
        let (mhz, celsius) = (health.highest_clock_mhz, health.highest_celsius);
        rows.push((
            "health",
            format!("{mhz} MHz, {celsius} °C, other processes: {}", health.other_processes),
        ));
        rows.extend(health.throttling.iter().map(|reason| ("throttled", reason.clone())));
    }
    format_properties(&device.to_string(), &rows)
}

fn join_lines(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
