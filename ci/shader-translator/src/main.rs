//! `shader-translator FILE.wgsl...` writes `FILE.ENTRY.hlsl` and `FILE.ENTRY.metal` for each entry point.

use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};
use std::{error::Error, path::Path, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type EntryPoint = Option<(ShaderStage, String)>;
type Writer = fn(&Module, &ModuleInfo, EntryPoint) -> Result<String>;

fn main() -> ExitCode {
    let mut exit_code = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        let backends: [(_, _, Writer); 2] = [
            ("hlsl", hlsl::supported_capabilities(), write_hlsl),
            ("metal", msl::supported_capabilities(), write_msl),
        ];
        for (extension, capabilities, write) in backends {
            if let Err(error) = translate_file(path.as_ref(), extension, capabilities, write) {
                eprintln!("error: cannot translate {path} to {extension}: {error:?}");
                exit_code = ExitCode::FAILURE;
            }
        }
    }
    exit_code
}

fn translate_file(
    path: &Path,
    extension: &str,
    capabilities: Capabilities,
    write: Writer,
) -> Result<()> {
    let module = naga::front::wgsl::parse_str(&std::fs::read_to_string(path)?)?;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module)?;
    for naga::EntryPoint { stage, name, .. } in &module.entry_points {
        let (module, info) =
            process_overrides(&module, &info, Some((*stage, name)), &Default::default())?;
        let text = write(&module, &info, Some((*stage, name.clone())))?;
        std::fs::write(path.with_extension(format!("{name}.{extension}")), text)?;
    }
    Ok(())
}

fn write_hlsl(module: &Module, info: &ModuleInfo, entry_point: EntryPoint) -> Result<String> {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
    let pipeline_options = hlsl::PipelineOptions { entry_point, ..Default::default() };
    let mut text = String::new();
    let reflection =
        hlsl::Writer::new(&mut text, &options, &pipeline_options).write(module, info, None)?;
    for name in reflection.entry_point_names {
        name?;
    }
    Ok(text)
}

fn write_msl(module: &Module, info: &ModuleInfo, entry_point: EntryPoint) -> Result<String> {
    let options = msl::Options { lang_version: (3, 1), ..Default::default() };
    let pipeline_options = msl::PipelineOptions { entry_point, ..Default::default() };
    let (text, translation) = msl::write_string(module, info, &options, &pipeline_options)?;
    for name in translation.entry_point_names {
        name?;
    }
    Ok(text)
}
