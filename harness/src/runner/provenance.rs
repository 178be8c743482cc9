//! Where a run comes from: its build, its commit and its host.

use crate::schema::{Provenance, Run, SCHEMA};
use meshgate_sdk::protocol::WorkerInfo;
use std::process::Command;

/// A run with no case yet.
pub fn create_run(worker: &WorkerInfo) -> Run {
    Run {
        schema: SCHEMA,
        device: worker.device.clone(),
        provenance: collect_provenance(worker),
        ..Run::default()
    }
}

/// The provenance of a run that starts now, with workers like `worker`.
pub fn collect_provenance(worker: &WorkerInfo) -> Provenance {
    let commit = read_output("git", &["rev-parse", "--verify", "--quiet", "HEAD"]);
    let list_changes = || {
        read_output(
            "git",
            &["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"],
        )
    };
    Provenance {
        started: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        command: std::env::args_os().map(|word| word.to_string_lossy().into()).collect(),
        dirty: commit.is_some() && list_changes().is_some_and(|lines| !lines.is_empty()),
        commit,
        workload: worker.workload.clone(),
        meshgate_version: worker.version.clone(),
        debug_build: worker.debug_build,
        wgpu_version: worker.wgpu_version.clone(),
        wgpu_flags: worker.wgpu_flags.clone(),
        shader_hash: worker.shader_hash.clone(),
        shader_edits: worker.shader_edits.clone(),
        cpu: read_processor_name().unwrap_or_else(|| std::env::consts::ARCH.into()),
    }
}

fn read_processor_name() -> Option<String> {
    match std::env::consts::OS {
        "windows" => std::env::var("PROCESSOR_IDENTIFIER").ok(),
        "macos" => read_output("sysctl", &["-n", "machdep.cpu.brand_string"]),
        _ => {
            let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").ok()?;
            let find_field = |key| {
                let mut pairs = cpuinfo.lines().filter_map(|line| line.split_once(':'));
                pairs.find(|pair| pair.0.trim() == key).map(|pair| pair.1.trim())
            };
            // Arm has no model name, and a virtual machine may hide it.
            let named =
                find_field("model name").filter(|name| *name != "unknown").map(String::from);
            let codes = ["vendor_id", "cpu family", "model", "CPU implementer", "CPU part"];
            let coded = codes.into_iter().filter_map(find_field).collect::<Vec<_>>().join(" ");
            named.or((!coded.is_empty()).then_some(coded))
        }
    }
}

fn read_output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
