//! `meshgate merge`.

use super::Context;
use crate::analysis::shards::merge_shards;
use crate::error::Result;
use crate::schema::Status;
use crate::settings::gate::IMAGE_TOLERANCE;
use crate::store::{RecordKind, RunDirectory, SavedMatrix};
use std::path::PathBuf;

/// Join the shards of a matrix, and compare their images across devices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate merge shards/* --out nightly
  meshgate merge shards/* --allow-gaps --json")]
pub struct Args {
    /// The shards' directories, or the matrix.json in each
    #[arg(value_name = "RUN", required = true)]
    shards: Vec<PathBuf>,
    /// Count cells that no shard has as failed, and do not refuse
    #[arg(long)]
    allow_gaps: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let saved =
        args.shards.iter().map(|path| SavedMatrix::open(path)).collect::<Result<Vec<_>>>()?;
    let names = args.shards.iter().map(|path| path.display().to_string());
    let shards: Vec<_> = names.zip(saved.iter().map(|saved| &saved.matrix)).collect();
    let (mut matrix, sources) = merge_shards(&shards, args.allow_gaps)?;
    let inputs = saved.iter().map(|shard| shard.directory.as_path()).collect::<Vec<_>>();
    let directory =
        RunDirectory::create_apart_from(RecordKind::Matrix, context.flags.out.as_deref(), &inputs)?;
    for (cell, source) in matrix.cells.iter_mut().zip(sources) {
        let source = source.filter(|_| cell.run.is_some());
        let copied =
            source.map(|shard| saved[shard].copy_cell(cell, directory.get_path())).transpose()?;
        cell.run = (copied == Some(true)).then(|| cell.get_id().get_directory());
    }
    super::matrix::publish_matrix(
        matrix,
        context.overrides.get(&IMAGE_TOLERANCE),
        &directory,
        context,
    )
}
