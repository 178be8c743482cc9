//! `meshgate gate`.

use super::Context;
use super::run::{build_suite, publish_suite};
use crate::error::{Error, Result};
use crate::gpu::Shaders;
use crate::runner::suite::{PairedBaseline, Purpose};
use crate::runner::suite_checks::find_ignored_shaders;
use crate::runner::{CaseSpec, Launch, Program, Progress};
use crate::scene;
use crate::schema::{Finding, Status};
use crate::settings::Settings;
use std::path::{Path, PathBuf};

/// Run, and judge against the baselines or against another build, shaders, scenes or settings
#[derive(clap::Args)]
#[command(after_help = "Exit codes:
  0 pass, 1 regressed, 2 bad usage or input, 3 inconclusive, 4 not comparable, 5 failed

Examples:
  meshgate gate
  meshgate gate city --against ../base/target/release/meshgate --set gate.tolerance=10%
  meshgate gate --shaders shaders --against-shaders ../base/shaders
  meshgate gate --against-scenes ../base
  meshgate gate --set cull.cone=false --against-set cull.cone=true")]
pub struct Args {
    /// Built-in names, scene files, directories of them, or mesh files
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// Pair with this build, which uses its own shaders unless --against-shaders is given
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// Pair with the shaders in this directory
    #[arg(long, value_name = "DIR")]
    against_shaders: Option<PathBuf>,
    /// Pair with this value of a setting; repeat for more
    #[arg(long, value_name = "KEY=VALUE")]
    against_set: Vec<String>,
    /// Pair with the scenes and assets that the same arguments select under this directory
    #[arg(long, value_name = "DIR")]
    against_scenes: Option<PathBuf>,
    /// Exit as `git bisect run` expects: 0 good, 1 bad, and 125 to skip on anything else
    #[arg(long)]
    bisect: bool,
}

/// The exit code for `git bisect run`, to which any other failure would blame the commit.
pub fn convert_for_bisect(code: u8) -> u8 {
    if code <= Status::Regressed.get_exit_code() { code } else { 125 }
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let mut suite = build_suite(Purpose::Gate, &args.scenes, context)?;
    suite.selection = Some(context.build_selection(&args.scenes)?);
    suite.paired = build_paired_baseline(&args, &suite.launch, context)?;
    let is_built_in = args.scenes.is_empty() && !suite.cases[0].has_file();
    if context.flags.shaders.is_none() {
        let used = Vec::from_iter(args.against_shaders.as_deref());
        // A project's scenes and baselines are found without flags, so users expect that of its shaders too.
        suite.findings.extend(find_ignored_shaders(
            context.workload.shaders,
            &used,
            args.scenes.is_empty() && !is_built_in,
        )?);
    }
    if suite.paired.is_some() && is_built_in {
        let message = "there is no scenes/*.toml here, so the built-in scenes are gated";
        suite.findings.push(Finding::new(Status::Pass, "built-in-scenes", message));
    } else if suite.paired.is_none() && args.bisect && context.flags.baselines.is_none() {
        Progress::new(0).print_warning(
            "if git tracks baselines/, each commit is compared with its own; \
             copy a good commit's elsewhere, and name that with --baselines",
        );
    }
    Ok(publish_suite(&suite, context)?.get_status())
}

fn build_paired_baseline(
    args: &Args,
    candidate: &Launch,
    context: &Context,
) -> Result<Option<PairedBaseline>> {
    let Args { against, against_shaders, against_scenes, against_set, .. } = args;
    if [against, against_shaders, against_scenes].iter().all(|flag| flag.is_none())
        && against_set.is_empty()
    {
        return Ok(None);
    }
    // If another build were given the candidate's shaders, a change to them would go untested.
    let shader_directory = against_shaders
        .clone()
        .or(candidate.shader_directory.clone().filter(|_| against.is_none()));
    // Another build's directory may hold files that this one does not know.
    let own_shaders = shader_directory.as_deref().filter(|_| against.is_none());
    let declared =
        context.workload.get_settings(&Shaders::load(context.workload.shaders, own_shaders)?);
    let program = against.clone().map_or_else(|| candidate.program.clone(), Program::Workload);
    Ok(Some(PairedBaseline {
        launch: Launch { program, shader_directory, ..candidate.clone() },
        overrides: Settings::parse(&declared, against_set)?,
        scenes: against_scenes
            .as_deref()
            .map(|root| Ok((root.into(), select_baseline_cases(root, &args.scenes, context)?)))
            .transpose()?,
    }))
}

/// The cases that `arguments` select under `root`. A file or a directory that is absent there has none.
fn select_baseline_cases(
    root: &Path,
    arguments: &[PathBuf],
    context: &Context,
) -> Result<Vec<CaseSpec>> {
    if !root.is_dir() {
        return Err(Error::in_file(
            root,
            "--against-scenes takes the directory of the baseline's checkout",
        ));
    }
    let is_new = |argument: &Path| {
        argument.is_relative() && argument.exists() && !root.join(argument).exists()
    };
    let existing: Vec<&PathBuf> = arguments.iter().filter(|argument| !is_new(argument)).collect();
    if existing.is_empty() && (!arguments.is_empty() || is_new(Path::new("scenes"))) {
        return Ok(Vec::new());
    }
    let scenes = scene::select_under(root, &existing, &context.declared)
        .map_err(|error| error.about("the baseline side"))?;
    let cases = context.list_cases(&context.filter_paths(scenes));
    Ok(cases.into_iter().map(|case| CaseSpec { scene_root: root.into(), ..case }).collect())
}
