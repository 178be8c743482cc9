//! The command line: parsing and wiring, with a file for each command.

mod accept;
mod calibrate;
mod compare;
mod completions;
mod context;
mod doctor;
mod gate;
mod grid;
mod help;
mod history;
mod init;
mod inspect;
mod matrix;
mod merge;
mod output;
mod render;
mod report;
mod run;
mod schema;
mod sweep;

use crate::error::{Error, print_diagnostic};
use crate::schema::Status;
use crate::store::supersede_latest_run;
use crate::worker::{self, Workload, WorkloadDescriptor};
use clap::{CommandFactory, FromArgMatches};
use context::{Context, Flags};
use meshgate_sdk::protocol::WORKER_ARGUMENT;
use output::{format_properties, print, print_raw};
use std::{ffi::OsString, process::ExitCode};

/// The commands after which an earlier run is no longer the latest result.
const MEASURING_COMMANDS: [&str; 6] = ["run", "gate", "matrix", "compare", "sweep", "merge"];

/// Replays camera paths on the GPU, and says whether a change made it slower or changed its image
#[derive(clap::Parser)]
#[command(name = "meshgate", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Args),
    Sweep(sweep::Args),
    Matrix(matrix::Args),
    Merge(merge::Args),
    History(history::Args),
    Report(report::Args),
    Gate(gate::Args),
    Accept(accept::Args),
    Compare(compare::Args),
    Render(render::Args),
    Inspect(inspect::Args),
    Init(init::Args),
    Doctor(doctor::Args),
    Calibrate(calibrate::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    fn execute(self, context: &Context) -> crate::Result<Status> {
        match self {
            Self::Run(args) => run::execute(args, context),
            Self::Sweep(args) => sweep::execute(args, context),
            Self::Matrix(args) => matrix::execute(args, context),
            Self::Merge(args) => merge::execute(args, context),
            Self::History(args) => history::execute(args, context),
            Self::Report(args) => report::execute(args, context),
            Self::Gate(args) => gate::execute(args, context),
            Self::Accept(args) => accept::execute(args, context),
            Self::Compare(args) => compare::execute(args, context),
            Self::Render(args) => render::execute(args, context),
            Self::Inspect(args) => inspect::execute(args, context),
            Self::Init(args) => init::execute(args, context),
            Self::Calibrate(args) => calibrate::execute(args, context),
            Self::Doctor(args) => doctor::execute(args, context),
            Self::Schema(args) => schema::execute(args, context),
            Self::Completions(args) => completions::execute(args, context),
        }
    }
}

/// The whole command line for the workload `W`. Return it from `main`.
///
/// The program starts copies of itself as workers, so `main` should do nothing slow before this call.
pub fn main<W: Workload>() -> ExitCode {
    let workload = WorkloadDescriptor::from_workload::<W>();
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == WORKER_ARGUMENT) {
        worker::serve_requests(workload);
        return ExitCode::SUCCESS;
    }
    // Read here, so that it also holds for a usage error or a panic.
    let bisect = words.iter().any(|word| word == "--bisect");
    let code =
        std::panic::catch_unwind(|| run(workload, words)).unwrap_or(Status::Failed.get_exit_code());
    ExitCode::from(if bisect { gate::convert_for_bisect(code) } else { code })
}

/// The definition of every command and flag.
fn build_definition(workload: &WorkloadDescriptor) -> clap::Command {
    help::add_help(Cli::command(), workload)
}

/// Carries out one command line, and returns its exit code.
pub fn run(workload: WorkloadDescriptor, words: Vec<OsString>) -> u8 {
    let definition = build_definition(&workload);
    let words = move_command_first(&definition, words);
    let is_help = words.iter().any(|word| word == "-h" || word == "--help");
    // Before any check, so that `accept` cannot take an older run for that of a command that failed.
    if !is_help
        && words.get(1).is_some_and(|command| MEASURING_COMMANDS.iter().any(|name| command == name))
    {
        supersede_latest_run();
    }
    let parsed =
        definition.try_get_matches_from(words).and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { command, flags } = match parsed {
        Ok(cli) => cli,
        Err(usage_error) => {
            let _ = usage_error.print();
            return usage_error.exit_code() as u8;
        }
    };
    // For `init`, `--shaders` names the directory to write.
    let read = flags.shaders.clone().filter(|_| !matches!(command, Command::Init(_)));
    let outcome = Context::new(workload, flags, read.as_deref())
        .and_then(|context| command.execute(&context));
    outcome.map_or_else(|error| report_error(&error), Status::get_exit_code)
}

/// Reads a flag's value such as `2%`.
fn parse_percentage(text: &str) -> Result<crate::Ratio, String> {
    text.parse().map_err(|()| format!("it takes {}", crate::Domain::Percent))
}

/// Prints an error, and returns its exit code.
fn report_error(error: &Error) -> u8 {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    print_diagnostic(format!("{style}error:{style:#} {error}"));
    if matches!(error, Error::Failed(_)) { Status::Failed.get_exit_code() } else { 2 }
}

/// Puts the command first, or `run` if there is none. clap would drop a `--set` that came before
/// the command if another came after it.
fn move_command_first(definition: &clap::Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let takes_value = |word: &str| {
        let mut flags = definition.get_arguments().filter(|flag| flag.get_action().takes_values());
        flags.any(|flag| flag.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long)))
    };
    // clap suggests the command that was meant.
    let is_mistyped = |word: &str| {
        let near =
            |command: &clap::Command| strsim::damerau_levenshtein(word, command.get_name()) == 1;
        definition.get_subcommands().any(near)
            && !word.starts_with('-')
            && !std::path::Path::new(word).exists()
    };
    let mut index = 1;
    while let Some(word) = words.get(index).and_then(|word| word.to_str()) {
        if ["-h", "--help", "-V", "--version"].contains(&word) {
            return words;
        } else if word == "help" || definition.find_subcommand(word).is_some() {
            words[1..=index].rotate_right(1);
            return words;
        } else if is_mistyped(word) {
            return words;
        } else if !word.starts_with('-') || word == "--" {
            break;
        }
        index += 1 + usize::from(takes_value(word));
    }
    words.insert(words.len().min(1), "run".into());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_moves_first_and_is_run_by_default() {
        let sorted = |line: &str| {
            let words =
                move_command_first(&Cli::command(), line.split(' ').map(Into::into).collect());
            words.join(" ".as_ref()).into_string().unwrap()
        };
        assert_eq!(sorted("m"), "m run");
        assert_eq!(sorted("m a.obj inspect"), "m run a.obj inspect");
        assert_eq!(sorted("m --out render --json"), "m run --out render --json");
        assert_eq!(
            sorted("m --set a=1 --json inspect x --set b=2"),
            "m inspect --set a=1 --json x --set b=2"
        );
        assert_eq!(sorted("m inspcet city"), "m inspcet city");
        assert_eq!(sorted("m --help"), "m --help");
    }
}
