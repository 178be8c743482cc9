//! The flags that commands share, and what follows from them.

use super::{print, print_raw};
use crate::error::{Error, Result, print_diagnostic, suggest};
use crate::gpu::{self, Shaders};
use crate::report::{self, Document, Format};
use crate::runner::suite_checks::Selection;
use crate::runner::{CaseSpec, Launch, Program};
use crate::scene::{self, SceneSpec};
use crate::schema::Run;
use crate::settings::{Setting, Settings};
use crate::store::{format_json, write_atomic};
use crate::worker::WorkloadDescriptor;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Flags {
    /// Override a setting; repeat for more. `--help`, with no command, lists them
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Pick the adapter by words of its name, back end or driver [default: the best GPU]
    #[arg(long, global = true, value_name = "TEXT")]
    pub adapter: Option<String>,
    /// Take only the camera paths of this name; repeat for more
    #[arg(long, global = true, value_name = "NAME")]
    pub path: Vec<String>,
    /// Replace built-in shaders with the WGSL files in this directory
    #[arg(long, global = true, value_name = "DIR")]
    pub shaders: Option<PathBuf>,
    /// The directory of accepted results [default: baselines]
    #[arg(long, global = true, value_name = "DIR")]
    pub baselines: Option<PathBuf>,
    /// The run directory [default: a new one in reports/runs]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the result as JSON, and nothing else on standard output
    #[arg(long, global = true)]
    pub json: bool,
}

/// The shared flags, checked.
pub struct Context {
    pub workload: WorkloadDescriptor,
    pub flags: Flags,
    /// Every setting that can be set.
    pub declared: Vec<Setting>,
    /// The values of `--set`.
    pub overrides: Settings,
}

impl Context {
    pub fn new(workload: WorkloadDescriptor, flags: Flags, shaders: Option<&Path>) -> Result<Self> {
        let declared = workload.get_settings(&Shaders::load(workload.shaders, shaders)?);
        let overrides = Settings::parse(&declared, &flags.set)?;
        Ok(Self { workload, flags, declared, overrides })
    }

    /// The scenes that `SCENE` arguments name, with the paths that `--path` selects. Never empty.
    pub fn select_scenes(&self, arguments: &[PathBuf]) -> Result<Vec<SceneSpec>> {
        let scenes = scene::select(arguments, &self.declared)?;
        let names = scenes.iter().flat_map(|scene| &scene.paths).map(|path| path.name.as_str());
        if let Some(unknown) =
            self.flags.path.iter().find(|&name| names.clone().all(|known| known != name))
        {
            let advice = suggest(unknown, std::collections::BTreeSet::from_iter(names));
            return Err(Error::Input(format!("no scene has a path `{unknown}`; {advice}")));
        }
        Ok(self.filter_paths(scenes))
    }

    /// `scenes`, with only the paths that `--path` selects.
    pub fn filter_paths(&self, mut scenes: Vec<SceneSpec>) -> Vec<SceneSpec> {
        for scene in &mut scenes {
            scene
                .paths
                .retain(|path| self.flags.path.is_empty() || self.flags.path.contains(&path.name));
        }
        scenes.retain(|scene| !scene.paths.is_empty());
        scenes
    }

    /// A case for each path of `scenes`, with `--set` applied.
    pub fn list_cases(&self, scenes: &[SceneSpec]) -> Vec<CaseSpec> {
        let paths =
            scenes.iter().flat_map(|scene| scene.paths.iter().map(move |path| (scene, path)));
        let build_case = |(scene, path): (&SceneSpec, &scene::PathSpec)| CaseSpec {
            id: scene.case_id(path),
            source: scene.source.clone(),
            path: path.name.clone(),
            settings: path.settings.overlaid(&self.overrides),
            budgets: path.budgets.clone(),
            ..CaseSpec::default()
        };
        paths.map(build_case).collect()
    }

    /// The cases that `SCENE` arguments and `--path` select. Never empty.
    pub fn select_cases(&self, arguments: &[PathBuf]) -> Result<Vec<CaseSpec>> {
        Ok(self.list_cases(&self.select_scenes(arguments)?))
    }

    /// Everything that the `SCENE` arguments hold, whatever `--path` selects.
    pub fn build_selection(&self, arguments: &[PathBuf]) -> Result<Selection> {
        let cases = self.list_cases(&scene::select(arguments, &self.declared)?);
        let directories =
            if arguments.is_empty() { vec!["scenes".into()] } else { arguments.to_vec() };
        Ok(Selection { ids: cases.into_iter().map(|case| case.id).collect(), directories })
    }

    /// How to start this program as a worker.
    pub fn build_launch(&self) -> Result<Launch> {
        Ok(Launch {
            adapter: self.flags.adapter.clone(),
            shader_directory: self.flags.shaders.clone(),
            may_have_gpu: gpu::adapter::may_have_a_gpu(),
            ..Launch::new(Program::find_current()?)
        })
    }

    /// The directory of accepted results.
    pub fn get_baselines(&self) -> &Path {
        self.flags.baselines.as_deref().unwrap_or(Path::new("baselines"))
    }

    /// Prints a command's result: `value` under `--json`, else the text.
    pub fn print_result(
        &self,
        value: &impl serde::Serialize,
        format_text: impl FnOnce() -> String,
    ) -> Result<()> {
        if self.flags.json { print_raw(&format_json(value)?) } else { print(&format_text()) }
    }

    /// Writes a run's table and page into its `directory`, and prints the run.
    pub fn publish_run(&self, run: &Run, directory: &Path) -> Result<()> {
        let table = report::render(Document::Run(run), Format::Csv, None)?;
        write_atomic(&directory.join("run.csv"), table.as_bytes())?;
        self.publish_document(Document::Run(run), directory)
    }

    /// Writes a record's page into its `directory`, and prints the record.
    pub fn publish_document(&self, document: Document<'_>, directory: &Path) -> Result<()> {
        print_diagnostic(format!("report: {}", report::publish(document, directory)?.display()));
        self.print_document(document)
    }

    pub fn print_document(&self, document: Document<'_>) -> Result<()> {
        let format_text = || report::text(document);
        match document {
            Document::Run(run) => self.print_result(run, format_text),
            Document::Sweep(sweep) => self.print_result(sweep, format_text),
            Document::Matrix(matrix) => self.print_result(matrix, format_text),
            Document::History(history) => self.print_result(history, format_text),
        }
    }
}
