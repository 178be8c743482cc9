//! `meshgate completions`.

use super::{Context, build_definition, print_raw};
use crate::{error::Result, schema::Status};
use clap_complete::Shell;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate completions bash > ~/.local/share/bash-completion/completions/meshgate
  meshgate completions fish > ~/.config/fish/completions/meshgate.fish")]
pub struct Args {
    /// The shell to write for
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    // A user's own renderer has these commands under its own name.
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_stem().unwrap_or("meshgate".as_ref()).to_string_lossy();
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut build_definition(&context.workload),
        name,
        &mut script,
    );
    print_raw(&String::from_utf8_lossy(&script)).map(|()| Status::Pass)
}
