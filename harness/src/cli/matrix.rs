//! `meshgate matrix`.

use super::{Context, format_properties, grid::GridArgs};
use crate::error::{Error, Result, print_diagnostic};
use crate::gpu::Shaders;
use crate::report::Document;
use crate::runner::collect_provenance;
use crate::runner::matrix::{
    MatrixSpec, conclude_matrix, discover_devices, resume_matrix, select_cells,
};
use crate::runner::suite_checks::find_ignored_shaders;
use crate::schema::words::pluralize_count;
use crate::schema::{Matrix, Plan, SCHEMA, Shard, Status};
use crate::settings::{fleet::Fleet, gate::IMAGE_TOLERANCE};
use crate::store::{RecordKind, RunDirectory, SavedMatrix};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Measure scenes on every adapter of this machine, or on a fleet of devices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate matrix
  meshgate matrix full --fleet fleet.toml --out nightly --resume
  meshgate matrix full --fleet fleet.toml --device rtx-4070 --shard 2/4 --out shard-2")]
pub struct Args {
    #[command(flatten)]
    grid: GridArgs,
    /// A TOML file of the devices to expect and the failures that are known [default: every adapter]
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// Run only this device's cells; repeat for more
    #[arg(long, value_name = "NAME")]
    device: Vec<String>,
    /// Run only the Ith of N equal parts of the cells, for `merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Keep the cells that --out already holds, and run the missing and the failed ones
    #[arg(long)]
    resume: bool,
    /// Exit 4 if a cell that ran has no baseline, or a device that has baselines is not found
    #[arg(long)]
    require_baselines: bool,
    /// The time limit for each cell
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = clap::value_parser!(u32).range(1..))]
    cell_seconds: u32,
    /// Run nothing, and print the plan with a list of jobs for a scheduler
    #[arg(long, conflicts_with_all = ["shard", "resume"])]
    plan: bool,
    /// How many jobs the plan has for each device
    #[arg(long, value_name = "N", default_value_t = 1, requires = "plan", value_parser = clap::value_parser!(u16).range(1..))]
    shards: u16,
}

/// A matrix's plan, split into jobs.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Schedule {
    #[serde(flatten)]
    plan: Plan,
    jobs: Vec<Job>,
}

/// The values of `--device` and `--shard` for one job.
#[derive(serde::Serialize, schemars::JsonSchema)]
struct Job {
    device: String,
    shard: String,
    cell_count: usize,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let spec = build_spec(&args, context)?;
    let plan = spec.build_plan()?;
    let ids = select_cells(&plan, &args.device, args.shard)?;
    if args.plan {
        return print_plan(plan, &args, context).map(|()| Status::Pass);
    }
    let out = context.flags.out.as_deref();
    if args.resume && out.is_none() {
        return Err(Error::Input(
            "--resume needs --out, with the stopped matrix's directory".into(),
        ));
    }
    let shaders = Shaders::load(context.workload.shaders, context.flags.shaders.as_deref())?;
    let is_project = args.grid.scenes.is_empty() && spec.cases[0].has_file();
    let ignored_shaders = context
        .flags
        .shaders
        .is_none()
        .then(|| find_ignored_shaders(context.workload.shaders, &[], is_project));
    let part = args.device.iter().cloned().chain(args.shard.map(|shard| shard.to_string()));
    let empty = Matrix {
        schema: SCHEMA,
        complete: false,
        provenance: collect_provenance(
            &context.workload.describe_build(&shaders, shaders.edited()),
        ),
        program: spec.launch.program.hash_file()?,
        part: (ids.len() < plan.get_cell_ids()?.len()).then(|| part.collect::<Vec<_>>().join(" ")),
        plan,
        devices: Default::default(),
        cells: Vec::new(),
        findings: Vec::from_iter(ignored_shaders.transpose()?.flatten()),
    };
    let mut directory = RunDirectory::create(RecordKind::Matrix, out)?;
    let mut matrix = choose_matrix(empty, directory.get_path(), args.resume)?;
    spec.check_input(&ids)?;
    if args.resume { directory.begin_updating() } else { directory.begin_writing() }?;
    directory.write_record(&matrix)?;
    print_diagnostic(format!(
        "{}, saved in {} as they finish",
        pluralize_count(ids.len(), "cell"),
        directory.get_path().display()
    ));
    spec.measure_cells(&mut matrix, &ids, &directory)?;
    publish_matrix(matrix, spec.fleet.grid.fixed.get(&IMAGE_TOLERANCE), &directory, context)
}

/// Compares images across devices, and saves and prints the matrix.
pub fn publish_matrix(
    mut matrix: Matrix,
    image_tolerance: f64,
    directory: &RunDirectory,
    context: &Context,
) -> Result<Status> {
    conclude_matrix(&mut matrix, image_tolerance, directory.get_path());
    directory.write_record(&matrix)?;
    context.publish_document(Document::Matrix(&matrix), directory.get_path())?;
    Ok(matrix.get_status())
}

fn build_spec(args: &Args, context: &Context) -> Result<MatrixSpec> {
    let loaded = args.fleet.as_deref().map(|file| Fleet::load(file, &context.declared));
    let mut fleet = loaded.transpose()?.unwrap_or_default();
    let cases;
    (fleet.grid, cases) = args.grid.extend_grid(fleet.grid, context)?;
    let (launch, has_named_devices) = (context.build_launch()?, !fleet.devices.is_empty());
    if !has_named_devices {
        fleet.devices = discover_devices(&launch)?;
    } else if launch.adapter.is_some() {
        return Err(Error::Input(
            "the fleet file names the adapters; pick among them with --device".into(),
        ));
    }
    Ok(MatrixSpec {
        fleet,
        has_named_devices,
        cases,
        selection: context.build_selection(&args.grid.scenes)?,
        launch,
        baselines: context.get_baselines().into(),
        requires_baselines: args.require_baselines,
        cell_timeout: Duration::from_secs(args.cell_seconds.into()),
    })
}

/// The matrix to continue. A stopped one is never overwritten, and is resumed only on request.
fn choose_matrix(empty: Matrix, directory: &Path, resume: bool) -> Result<Matrix> {
    if !SavedMatrix::exists_at(directory) {
        return Ok(empty);
    }
    let stopped = SavedMatrix::open(directory)?.matrix;
    if resume {
        resume_matrix(empty, stopped).map_err(|e| e.about(directory.display()))
    } else if stopped.complete || stopped.cells.is_empty() {
        Ok(empty)
    } else {
        Err(Error::in_file(
            directory,
            "holds an unfinished matrix; add --resume, or give another --out",
        ))
    }
}

fn print_plan(plan: Plan, args: &Args, context: &Context) -> Result<()> {
    let mut jobs = Vec::new();
    let per_device = plan.cases.len() * plan.variants.len();
    let count = usize::from(args.shards).min(per_device);
    for cells in select_cells(&plan, &args.device, None)?.chunks(per_device) {
        jobs.extend((1..=count).map(|number| Shard { number, count }).map(|shard| Job {
            device: cells[0].device.clone(),
            shard: shard.to_string(),
            cell_count: shard.select_items(cells.iter().collect()).len(),
        }));
    }
    let sizes = [
        (plan.devices.len(), "device"),
        (plan.cases.len(), "case"),
        (plan.variants.len(), "variant"),
    ];
    let title = sizes.map(|(count, noun)| pluralize_count(count, noun)).join(" x ");
    let flags = |job: &Job| format!("--device {} --shard {}", job.device, job.shard);
    let lines: Vec<_> =
        jobs.iter().map(|job| (flags(job), pluralize_count(job.cell_count, "cell"))).collect();
    let rows: Vec<_> = lines.iter().map(|(flags, count)| (flags.as_str(), count.clone())).collect();
    context.print_result(&Schedule { plan, jobs }, || format_properties(&title, &rows))
}
