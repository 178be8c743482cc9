//! `meshgate run`.

use super::Context;
use crate::error::Result;
use crate::runner::Progress;
use crate::runner::suite::{Purpose, Suite, run_suite};
use crate::schema::{Run, Status};
use crate::store::{RecordKind, RunDirectory};
use std::path::PathBuf;

/// Measure and self-check scenes, and write run.json, run.csv and report.html
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate run bunny.obj --set size=1280x720 --set frames=60
  meshgate run full --adapter vulkan --out nightly --json")]
pub struct Args {
    /// Built-in names, scene files, directories of them, or mesh files
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let run = publish_suite(&build_suite(Purpose::Measure, &args.scenes, context)?, context)?;
    let is_valid = run.cases.iter().all(|case| case.self_check.failures.is_empty());
    Ok(if is_valid { Status::Pass } else { Status::Regressed })
}

/// The suite of the `SCENE` arguments `scenes`, against the stored baselines.
pub fn build_suite(purpose: Purpose, scenes: &[PathBuf], context: &Context) -> Result<Suite> {
    let (cases, launch) = (context.select_cases(scenes)?, context.build_launch()?);
    Ok(Suite::new(
        purpose,
        cases,
        launch,
        context.get_baselines().into(),
        context.overrides.clone(),
    ))
}

/// Runs `suite`, writes its reports and prints it.
pub fn publish_suite(suite: &Suite, context: &Context) -> Result<Run> {
    let mut directory =
        RunDirectory::create(RecordKind::Run, context.flags.out.as_deref())?.into_latest();
    let run = run_suite(suite, &mut directory, &mut Progress::new(suite.cases.len()))?.run;
    context.publish_run(&run, directory.get_path()).map(|()| run)
}
