//! The parts of `--help` that come from the workload's declarations.

use crate::gpu::Shaders;
use crate::settings::Setting;
use crate::worker::WorkloadDescriptor;

const EXAMPLES: &str = "\
Examples:
  meshgate                          measure the small built-in scenes, or ./scenes/*.toml
  meshgate run level.glb            measure a mesh file
  meshgate accept                   make that run the baseline
  meshgate gate level.glb           measure again, and fail on a regression
  meshgate gate --against ./old     time another build alternately, and compare

A SCENE is a built-in name, a scene TOML, a directory of them, or a mesh file (glTF, GLB, OBJ, PLY,
STL). With no command, `run` is meant.

Exit codes: 0 pass, 1 regressed, 2 bad usage or input, 3 inconclusive, 4 not comparable, 5 the
device or the tool failed.";

pub(super) fn add_help(command: clap::Command, workload: &WorkloadDescriptor) -> clap::Command {
    let declared =
        Shaders::load(workload.shaders, None).map(|shaders| workload.get_settings(&shaders));
    let settings: String = declared.unwrap_or_default().iter().map(format_setting).collect();
    command
        .after_help(format!("{EXAMPLES}\n\n`--help` also lists the settings."))
        .after_long_help(format!("Settings, for --set KEY=VALUE:\n{settings}\n{EXAMPLES}"))
}

fn format_setting(Setting { key, default, domain, help }: &Setting) -> String {
    let default = if default.is_empty() { String::new() } else { format!(" [default: {default}]") };
    format!("  {key}{default}\n          {help} It takes {domain}.\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md");
    const TABLE_HEAD: &str = "| Setting | Default | Values | Meaning |\n|---|---|---|---|\n";

    #[test]
    fn the_settings_reference_is_fresh() {
        let workload = WorkloadDescriptor::from_workload::<crate::MeshletRenderer>();
        let row = |Setting { key, default, domain, help }: &Setting| {
            let default = if default.is_empty() { String::new() } else { format!("`{default}`") };
            format!("| `{key}` | {default} | {domain} | {help} |\n")
        };
        let declared = workload.get_settings(&Shaders::load(workload.shaders, None).unwrap());
        let page = std::fs::read_to_string(PAGE).unwrap();
        let introduction = page.split(TABLE_HEAD).next().unwrap();
        let fresh =
            format!("{introduction}{TABLE_HEAD}{}", declared.iter().map(row).collect::<String>());
        if std::env::var_os("MESHGATE_BLESS").is_some() {
            return std::fs::write(PAGE, fresh).unwrap();
        }
        assert!(page == fresh, "run `MESHGATE_BLESS=1 cargo test --lib settings_reference`");
    }
}
