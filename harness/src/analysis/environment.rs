//! What differs between two sides, besides their results.

use super::comparison::{CaseComparison, CaseInput};
use crate::schema::Sides;
use crate::schema::words::shorten_hash;
use crate::settings::{common::FRAMES, gate::affects_results};
use std::collections::{BTreeMap, BTreeSet};

impl CaseComparison<'_> {
    /// A line for each difference, such as `lod.error: 1 -> 0.5`.
    pub fn list_environment_changes(&self) -> Vec<String> {
        let properties = self.sides.as_ref().map(list_properties);
        let names: BTreeSet<&String> =
            properties.baseline.keys().chain(properties.candidate.keys()).collect();
        let describe = |name: &String| {
            let Sides { baseline, candidate } =
                properties.as_ref().map(|side| side.get(name).map_or("none", String::as_str));
            (baseline != candidate).then(|| format!("{name}: {baseline} -> {candidate}"))
        };
        names.into_iter().filter_map(describe).collect()
    }
}

fn list_properties(
    CaseInput { device, provenance, measurement, .. }: &CaseInput,
) -> BTreeMap<String, String> {
    let edits = if provenance.dirty { " with edits" } else { "" };
    // This flag follows `shaders.checks`, which may differ from case to case and has its own line.
    let flags = provenance.wgpu_flags.iter().map(String::as_str);
    let flags = flags.filter(|&flag| flag != "VALIDATION_INDIRECT_CALL");
    let named = [
        ("adapter", Some(device.name.clone())),
        ("driver", Some(device.driver.clone())),
        ("processor", Some(provenance.cpu.clone())),
        ("commit", provenance.commit.as_deref().map(|commit| shorten_hash(commit) + edits)),
        ("meshgate", Some(provenance.meshgate_version.clone())),
        ("build", Some(if provenance.debug_build { "debug" } else { "release" }.into())),
        ("wgpu", Some(provenance.wgpu_version.clone())),
        ("wgpu flags", Some(flags.collect::<Vec<_>>().join(" ")).filter(|flags| !flags.is_empty())),
        ("scene", Some(measurement.source.clone())),
        ("frames", Some(measurement.frames.to_string())),
        ("shaders", Some(shorten_hash(&provenance.shader_hash))),
    ];
    let named = named.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
    // A path's own frame count is no setting, and yet may equal one.
    let keys = measurement
        .get_setting_keys()
        .into_iter()
        .filter(|&key| affects_results(key) && key != FRAMES.key);
    named
        .chain(keys.filter_map(|key| Some((key.into(), measurement.get_setting(key)?.into()))))
        .collect()
}
