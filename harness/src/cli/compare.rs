//! `meshgate compare`.

use super::Context;
use crate::error::{Error, Result};
use crate::runner::compare::compare_runs;
use crate::schema::{Case, Sides, Status};
use crate::settings::gate::affects_results;
use crate::store::SavedRun;
use std::path::PathBuf;

/// Judge two saved runs, with no GPU
#[derive(clap::Args)]
#[command(after_help = "Example:
  meshgate compare before after --set gate.tolerance=5%")]
pub struct Args {
    /// A run directory or its run.json
    old: PathBuf,
    /// The run to judge against it
    new: PathBuf,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    if let Some(key) = context.overrides.iter().map(|(key, _)| key).find(|key| affects_results(key))
    {
        return Err(Error::Input(format!("`{key}` cannot change a saved run; give it to `run`")));
    }
    let (mut old, mut new) = (SavedRun::open(&args.old)?, SavedRun::open(&args.new)?);
    let paths = &context.flags.path;
    let has_path = |case: &Case, path: &String| case.id.ends_with(&format!("/{path}"));
    let cases = || old.run.cases.iter().chain(&new.run.cases);
    if let Some(path) = paths.iter().find(|path| !cases().any(|case| has_path(case, path))) {
        return Err(Error::Input(format!("neither run has a path `{path}`")));
    }
    for saved in [&mut old, &mut new].into_iter().filter(|_| !paths.is_empty()) {
        saved.run.cases.retain(|case| paths.iter().any(|path| has_path(case, path)));
    }
    let out = context.flags.out.as_deref();
    let (run, directory) = compare_runs(
        Sides { baseline: &old, candidate: &new },
        &context.overrides,
        context.get_baselines(),
        out,
    )?;
    context.publish_run(&run, directory.get_path())?;
    Ok(run.get_status())
}
