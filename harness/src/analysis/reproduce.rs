//! Shell commands that reproduce a finding on one case.

use super::comparison::CaseInput;
use crate::schema::words::quote_for_shell;
use std::path::Path;

/// A wrapper sets this to a shell command that repeats its comparison, if it deletes the baseline side afterwards.
pub const REPRODUCE_VARIABLE: &str = "MESHGATE_REPRODUCE";

/// The flags that change what is drawn.
const DRAWING_FLAGS: &[&str] = &["--set", "--shaders", "--adapter"];
/// The flags that select the baseline side.
const BASELINE_FLAGS: &[&str] =
    &["--baselines", "--against", "--against-shaders", "--against-set", "--against-scenes"];
/// The flags that a wrapper passes through.
const WRAPPER_FLAGS: &[&str] = &["--set", "--adapter", "--baselines", "--against-set"];

/// The command that gates the case again, and the one that renders `frame`. If `is_refitted`, the
/// cameras were fitted to the baseline's scene. `gate_command` replaces the program's own `gate`.
pub(super) fn build_reproduce_commands(
    input: &CaseInput,
    frame: Option<u32>,
    is_refitted: bool,
    gate_command: Option<&str>,
) -> Vec<String> {
    let (source, (_, path)) = (&input.measurement.source, input.measurement.split_id());
    let prefix = if source.starts_with('-') { "./" } else { "" };
    let case = format!(
        "{} {}",
        quote_for_shell(&format!("{prefix}{source}")),
        quote_for_shell(&format!("--path={path}"))
    );
    let program = get_program(input);
    let gate = match gate_command {
        Some(command) => format!("{command} {case}{}", select_flags(input, WRAPPER_FLAGS)),
        None => format!(
            "{program} gate {case}{}",
            select_flags(input, &[DRAWING_FLAGS, BASELINE_FLAGS].concat())
        ),
    };
    let render = frame.map(|frame| {
        let fit: Vec<String> = input.measurement.camera_fit.iter().map(f32::to_string).collect();
        let fit = if is_refitted && !fit.is_empty() {
            format!(" --camera-fit={}", fit.join(","))
        } else {
            String::new()
        };
        format!(
            "{program} render {case}{}{fit} --frame {frame} -o frame-{frame}.png",
            select_flags(input, DRAWING_FLAGS)
        )
    });
    [gate].into_iter().chain(render).collect()
}

/// The command that makes the run in `directory` a baseline.
pub fn build_accept_command(input: &CaseInput, directory: &Path) -> String {
    let directory = quote_for_shell(&directory.to_string_lossy());
    format!("{} accept {directory}{}", get_program(input), select_flags(input, &["--baselines"]))
}

fn get_program(input: &CaseInput) -> String {
    quote_for_shell(input.provenance.command.first().map_or("meshgate", String::as_str))
}

/// The arguments of the run's command that give one of `flags`, each after a space.
fn select_flags(input: &CaseInput, flags: &[&str]) -> String {
    let mut arguments = input.provenance.command.iter().skip(1).map(String::as_str);
    let mut selected = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.split_once('=') {
            Some((flag, _)) if flags.contains(&flag) => selected.push(argument),
            None if flags.contains(&argument) => {
                selected.extend([argument].into_iter().chain(arguments.next()))
            }
            _ => {}
        }
    }
    selected.into_iter().map(|argument| format!(" {}", quote_for_shell(argument))).collect()
}
