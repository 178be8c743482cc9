//! `meshgate calibrate`.

use super::{Context, format_properties};
use crate::analysis::power::Power;
use crate::error::Result;
use crate::runner::calibrate::{CaseCalibration, calibrate_runner};
use crate::schema::{BASELINE_SCHEMA, Noise, Run, Status};
use crate::settings::Ratio;
use crate::store::BaselineStore;
use std::path::PathBuf;

/// Measure this runner's false alarms, and the smallest slowdown that it can detect
#[derive(clap::Args)]
#[command(
    after_help = "On a GPU it also keeps the drift between runs beside the baselines, for `gate` to allow for.

Example:
  meshgate calibrate city --set gate.tolerance=10% --trials 20"
)]
pub struct Args {
    /// Built-in names, scene files, directories of them, or mesh files
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// How many batches of new processes to time for each case
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(4..=1000))]
    trials: u16,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let cases = context.select_cases(&args.scenes)?;
    let calibration = calibrate_runner(&context.build_launch()?, &cases, args.trials.into())?;
    let mut text = format!("{}\n", calibration.device)
        + &calibration.cases.iter().map(describe_case).collect::<String>();
    if let Some(drift) = calibration.drift {
        let baselines = BaselineStore::new(
            context.get_baselines(),
            &Run { device: calibration.device.clone(), ..Run::default() },
        );
        let driver = calibration.device.driver.clone();
        baselines.lock_for_writing()?.save_noise(&Noise {
            schema: BASELINE_SCHEMA,
            driver,
            drift,
        })?;
        let directory = baselines.get_directory().display().to_string();
        text += &format!(
            "Runs drift by up to {}; this is kept in {directory}.\n",
            Ratio::rounded_up(drift)
        );
    }
    context.print_result(&calibration, || text)?;
    Ok(Status::Pass)
}

fn describe_case(CaseCalibration { id, tolerance, paired, stored }: &CaseCalibration) -> String {
    let rows =
        |mode, &Power { trials, false_alarms, inconclusive, min_tolerance, min_slowdown }| {
            let format_ratio = |ratio: Option<f64>| {
                ratio.map_or("no size that was tried".into(), |v| Ratio::rounded_up(v).to_string())
            };
            [
                (
                    mode,
                    format!(
                        "{false_alarms} false alarms and {inconclusive} inconclusive in {trials} trials"
                    ),
                ),
                (
                    "",
                    format!(
                        "holds a tolerance of {}; detects a slowdown of {}",
                        format_ratio(min_tolerance),
                        format_ratio(min_slowdown)
                    ),
                ),
            ]
        };
    let modes =
        [("paired", paired)].into_iter().chain(stored.iter().map(|power| ("stored", power)));
    let rows: Vec<_> = modes.flat_map(|(mode, power)| rows(mode, power)).collect();
    format_properties(&format!("{id}, at gate.tolerance={}", Ratio(*tolerance)), &rows)
}
