//! Compiled WGSL, whose resources are bound by name.

use super::{
    Gpu, Shaders, assembly::Assembly, checks_in_force, layout::describe_binding, shaders::Source,
};
use crate::error::{Error, Result, suggest};
use crate::settings::Settings;
use std::collections::BTreeMap;

/// What a program's variables may be bound to, by name.
pub type Resources<'a> = BTreeMap<String, wgpu::BindingResource<'a>>;

/// The text of each module that this process has compiled, with the names of its files.
#[cfg(test)]
pub static COMPILED_MODULES: std::sync::Mutex<BTreeMap<String, Vec<String>>> =
    std::sync::Mutex::new(BTreeMap::new());

/// One shader module, made of a workload's files.
pub struct Program {
    gpu: Gpu,
    module: wgpu::ShaderModule,
    /// For each entry point, the variables that it uses.
    uses: BTreeMap<String, Vec<Variable>>,
    /// The layout of group 1, where there is one.
    shared_layout: Option<wgpu::BindGroupLayout>,
    constants: Vec<(String, f64)>,
    checked: bool,
    fault: fn(String) -> Error,
}

struct Variable {
    name: String,
    group: u32,
    /// Meaningful in group 0.
    entry: wgpu::BindGroupLayoutEntry,
}

impl Shaders {
    /// Joins `prelude` and the named files into one module. Its `override` constants take their
    /// values from `settings`, and its errors show the file and line.
    pub fn compile(
        &self,
        gpu: &Gpu,
        settings: &Settings,
        prelude: &str,
        files: &[&str],
    ) -> Result<Program> {
        let fault = if self.edited() { Error::Input } else { Error::Failed };
        let prelude = Source { origin: "(generated)".into(), text: prelude.to_owned().into() };
        let sources = files.iter().map(|name| self.file(name)).chain([Ok(&prelude)]);
        let assembly = Assembly::join(&sources.collect::<Result<Vec<_>>>()?);
        let (parsed, info) = assembly.check().map_err(fault)?;
        #[cfg(test)]
        (COMPILED_MODULES.lock().unwrap())
            .insert(assembly.text.clone(), files.iter().map(|&name| name.into()).collect());

        let uses = parsed.entry_points.iter().enumerate().map(|(index, entry)| {
            let used = parsed
                .global_variables
                .iter()
                .filter(|(handle, _)| !info.get_entry_point(index)[*handle].is_empty());
            let bound = used.filter_map(|(_, variable)| {
                let entry = describe_binding(variable, entry.stage)?;
                Some(Variable {
                    name: variable.name.clone()?,
                    group: variable.binding?.group,
                    entry,
                })
            });
            (entry.name.clone(), bound.collect())
        });
        let constants = parsed.overrides.iter().filter_map(|(_, constant)| {
            let name = constant.name.as_ref()?;
            let value = settings.text(&Self::setting_key(name))?;
            let value = value.parse().unwrap_or(f64::from(value == "true"));
            Some((constant.id.map_or(name.clone(), |id| id.to_string()), value))
        });

        let checked = checks_in_force(settings, self);
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: files.last().copied(),
            source: wgpu::ShaderSource::Wgsl(assembly.text.as_str().into()),
        };
        let module = refusal(gpu, fault, || {
            if checked {
                return gpu.device.create_shader_module(descriptor);
            }
            // SAFETY: checks are lifted only for built-in shaders, which bound their own indices
            // and loops, or when the user vouches for theirs with `shaders.checks=false`.
            unsafe {
                gpu.device.create_shader_module_trusted(
                    descriptor,
                    wgpu::ShaderRuntimeChecks::unchecked(),
                )
            }
        })?;
        Ok(Program {
            gpu: gpu.clone(),
            module,
            uses: uses.collect(),
            shared_layout: None,
            constants: constants.collect(),
            checked,
            fault,
        })
    }
}

/// Runs `create`, and returns what wgpu found wrong with it as an error.
fn refusal<T>(gpu: &Gpu, fault: fn(String) -> Error, create: impl FnOnce() -> T) -> Result<T> {
    let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let created = create();
    pollster::block_on(scope.pop())
        .map_or(Ok(created), |error| Err(fault(error.to_string().trim().into())))
}

impl Program {
    /// Gives the layout of group 1, which holds binding arrays: wgpu cannot derive theirs.
    pub(crate) fn with_shared_layout(self, shared_layout: Option<wgpu::BindGroupLayout>) -> Self {
        Self { shared_layout, ..self }
    }

    fn list_variables(&self, entries: &[&str], group: u32) -> impl Iterator<Item = &Variable> {
        let variables = entries.iter().filter_map(|entry| self.uses.get(*entry)).flatten();
        variables.filter(move |variable| variable.group == group)
    }

    /// Whether a pipeline made of `entries` needs group 1.
    pub(crate) fn uses_shared_group(&self, entries: &[&str]) -> bool {
        self.list_variables(entries, 1).next().is_some()
    }

    /// The layout of a pipeline made of `entries`, unless wgpu can derive it.
    pub(crate) fn create_layout(&self, entries: &[&str]) -> Option<wgpu::PipelineLayout> {
        let shared = self.shared_layout.as_ref().filter(|_| self.uses_shared_group(entries))?;
        let mut merged = BTreeMap::new();
        for Variable { entry, .. } in self.list_variables(entries, 0) {
            merged.entry(entry.binding).or_insert(*entry).visibility |= entry.visibility;
        }
        let (device, entries) = (&self.gpu.device, Vec::from_iter(merged.into_values()));
        let own = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let bind_group_layouts = &[Some(&own), Some(shared)];
        Some(device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        }))
    }

    /// WebGPU guarantees only 8 for a stage, and wgpu's own error would not say that the adapter is the cause.
    fn check_storage_buffer_count(&self) -> Result<()> {
        let limit = self.gpu.device.limits().max_storage_buffers_per_shader_stage as usize;
        for (entry, variables) in &self.uses {
            let is_storage = |variable: &&Variable| {
                matches!(
                    variable.entry.ty,
                    wgpu::BindingType::Buffer { ty: wgpu::BufferBindingType::Storage { .. }, .. }
                )
            };
            let count = variables.iter().filter(is_storage).count();
            if count > limit {
                return Err(Error::Unsupported(format!(
                    "the shader `{entry}` binds {count} storage buffers, and {} allows {limit} in a stage",
                    self.gpu.info.name
                )));
            }
        }
        Ok(())
    }

    /// Calls `create` with the module and its compilation options, to make any kind of pipeline.
    pub fn pipeline<T>(
        &self,
        create: impl FnOnce(&wgpu::ShaderModule, wgpu::PipelineCompilationOptions<'_>) -> T,
    ) -> Result<T> {
        self.check_storage_buffer_count()?;
        let constants: Vec<_> =
            self.constants.iter().map(|(key, value)| (key.as_str(), *value)).collect();
        let options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            zero_initialize_workgroup_memory: self.checked,
        };
        refusal(&self.gpu, self.fault, || create(&self.module, options))
    }

    /// A compute pipeline whose layout follows from the entry point `entry`.
    pub fn compute(&self, entry: &str) -> Result<wgpu::ComputePipeline> {
        self.pipeline(|module, compilation_options| {
            self.gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: self.create_layout(&[entry]).as_ref(),
                module,
                entry_point: Some(entry),
                compilation_options,
                cache: self.gpu.get_pipeline_cache(),
            })
        })
    }

    /// Group 0 of a pipeline made of `entries`: each variable that they use gets the resource of its name.
    pub fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        entries: &[&str],
        resources: &Resources<'_>,
    ) -> Result<wgpu::BindGroup> {
        let used: BTreeMap<_, _> =
            self.list_variables(entries, 0).map(|used| (used.entry.binding, &used.name)).collect();
        let bound = used.into_iter().map(|(binding, name)| {
            let resource = resources.get(name).cloned().ok_or_else(|| {
                let advice = suggest(name, resources.keys().map(String::as_str));
                (self.fault)(format!(
                    "`{}` uses `{name}`, which names no resource; {advice}",
                    entries.join("`, `")
                ))
            })?;
            Ok(wgpu::BindGroupEntry { binding, resource })
        });
        let descriptor = wgpu::BindGroupDescriptor {
            label: entries.first().copied(),
            layout,
            entries: &bound.collect::<Result<Vec<_>>>()?,
        };
        refusal(&self.gpu, self.fault, || self.gpu.device.create_bind_group(&descriptor))
    }
}
