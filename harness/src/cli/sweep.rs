//! `meshgate sweep`.

use super::{Context, grid::GridArgs};
use crate::analysis::lineage::Lineage;
use crate::error::{Error, Result};
use crate::report::Document;
use crate::runner::{CaseSpec, sweep::SweepRunner};
use crate::schema::words::{self, pluralize_count};
use crate::schema::{Status, Sweep, VariantStatus};
use crate::settings::{Ratio, Settings, grid::Grid};
use crate::store::{RecordKind, RunDirectory};

/// Rank settings by frame time, among those that draw the right image
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate sweep field --axis cull.workgroup=64,128,256 --axis cull.append=atomic,subgroup
  meshgate sweep level.glb --grid meshlet-sizes --grid builders --dry-run")]
pub struct Args {
    #[command(flatten)]
    grid: GridArgs,
    /// Draw only the base settings, and give the count of variants and the expected time
    #[arg(long)]
    dry_run: bool,
    /// Variants that are this close always tie
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = super::parse_percentage)]
    tie: Ratio,
    /// After this long, no round is added to separate close variants
    #[arg(long, default_value_t = 30)]
    seconds: u32,
}

/// What a sweep would do.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct DryRun {
    cases: Vec<String>,
    count: usize,
    /// The axes' values in each variant.
    planned: Vec<Settings>,
    /// For three rounds, if every variant is as fast as the base settings.
    expected_seconds: f64,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let (grid, cases) = args.grid.extend_grid(Grid::default(), context)?;
    if grid.axes.is_empty() {
        let advice = "give --axis KEY=V1,V2, or a ready-made --grid such as `workgroups`";
        return Err(Error::Input(format!("there is nothing to compare; {advice}")));
    }
    let ids = cases.iter().map(|case| case.id.clone()).collect();
    let add_lineage = |case: CaseSpec| {
        let (base, workload) =
            (Settings::defaults(&context.declared).overlaid(&case.settings), &context.workload);
        (case, Lineage { base, declared: workload.settings, get_workload_leeway: workload.leeway })
    };
    let mut runner = SweepRunner::start(
        cases.into_iter().map(add_lineage).collect(),
        &grid,
        args.tie.0,
        context.build_launch()?,
    )?;
    if args.dry_run {
        let scratch = tempfile::tempdir().map_err(|e| Error::writing(&std::env::temp_dir(), e))?;
        let (expected_seconds, planned) =
            (runner.measure_base(scratch.path())?.ceil(), grid.variants()?);
        drop(runner);
        let plan = DryRun { cases: ids, count: planned.len(), planned, expected_seconds };
        return context.print_result(&plan, || describe_plan(&plan)).map(|()| Status::Pass);
    }
    let directory =
        RunDirectory::create_apart_from(RecordKind::Sweep, context.flags.out.as_deref(), &[])?;
    runner.measure_base(directory.get_path())?;
    let sweep = runner.run_rounds(args.seconds.into(), &directory)?;
    context.publish_document(Document::Sweep(&sweep), directory.get_path())?;
    get_status(&sweep)
}

fn describe_plan(DryRun { cases, count, planned, expected_seconds }: &DryRun) -> String {
    let lines: String =
        planned.iter().map(|v| format!("  {}\n", words::format_settings(v))).collect();
    let (variants, cases) =
        (pluralize_count(*count, "variant"), pluralize_count(cases.len(), "case"));
    format!("{lines}{variants} on {cases}: about {expected_seconds} s\n")
}

fn get_status(sweep: &Sweep) -> Result<Status> {
    let any = |status| sweep.variants.iter().any(|variant| variant.status == status);
    match sweep.winner {
        _ if any(VariantStatus::Failed) => Ok(Status::Failed),
        Some(_) => Ok(Status::Pass),
        None if any(VariantStatus::WrongImage) => Ok(Status::Regressed),
        None => Err(Error::Unsupported("this adapter can run none of the variants".into())),
    }
}
