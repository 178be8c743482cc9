//! Finds the adapters, and picks those that the user means.

use crate::error::{Error, Result};
use crate::schema::Device;
use wgpu::{Adapter, AdapterInfo, Backend, Backends, DeviceType, InstanceFlags};

const BACKEND_NAMES: [&str; 4] = ["vulkan", "gl", "metal", "dx12"];

/// wgpu's flags. They ignore the build profile and the environment, which would change timings unseen.
pub(crate) fn instance_flags(checks: bool) -> InstanceFlags {
    if checks { InstanceFlags::VALIDATION_INDIRECT_CALL } else { InstanceFlags::empty() }
}

fn enumerate(backends: Backends, checks: bool) -> Vec<Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: instance_flags(checks),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    pollster::block_on(instance.enumerate_adapters(backends))
}

/// Every adapter of every back end, best first.
fn adapters() -> Vec<AdapterInfo> {
    let mut all: Vec<_> = enumerate(Backends::all(), false).iter().map(Adapter::get_info).collect();
    all.sort_by_key(rank);
    all
}

/// The adapters that `wanted` fits, best first, each with a short text that picks it.
pub(crate) fn list(wanted: Option<&str>) -> Result<Vec<(Device, String)>> {
    let (all, wanted) = (adapters(), wanted.unwrap_or_default());
    let picker = |info: &AdapterInfo| {
        let (backend, name) = (info.backend.to_str(), &info.name);
        let short = [
            backend.into(),
            format!("{backend} {name}"),
            format!("{backend} {}", info.device_pci_bus_id),
        ];
        let picks_it_alone =
            |text: &String| all.iter().filter(|other| matches(other, text)).eq([info]);
        short.into_iter().find(picks_it_alone).unwrap_or_else(|| searched_text(info))
    };
    let fitting = all.iter().filter(|info| matches(info, wanted));
    let listed: Vec<_> = fitting.map(|info| (device(info), picker(info))).collect();
    if listed.is_empty() { Err(none_found(wanted)) } else { Ok(listed) }
}

/// The adapters that `wanted` names, best first. Software never stands in for a listed GPU.
pub(super) fn candidates(wanted: Option<&str>, checks: bool) -> Result<Vec<Adapter>> {
    let wanted = wanted.unwrap_or_default().trim().to_lowercase();
    let matching = |backends| {
        let all = enumerate(backends, checks).into_iter();
        all.filter(|adapter| matches(&adapter.get_info(), &wanted)).collect::<Vec<_>>()
    };
    let mut found = matching(Backends::PRIMARY);
    // GL is slow to start, so it is asked only when it could give a better answer.
    let all_software = found.iter().all(|adapter| is_software(&adapter.get_info()));
    if found.is_empty() || (all_software && may_have_a_gpu()) {
        found.extend(matching(Backends::GL));
    }
    found.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (!searched_text(&info).contains(&wanted), rank(&info))
    });
    let best = found.first().ok_or_else(|| none_found(&wanted))?.get_info();
    found.retain(|adapter| is_software(&adapter.get_info()) == is_software(&best));
    Ok(found)
}

/// False where the system plainly has no GPU.
pub(crate) fn may_have_a_gpu() -> bool {
    let nodes = ["/dev/dri", "/dev/dxg", "/dev/nvidiactl"];
    !cfg!(target_os = "linux") || nodes.iter().any(|node| std::path::Path::new(node).exists())
}

fn none_found(wanted: &str) -> Error {
    let listed: Vec<String> = adapters().iter().map(|info| device(info).to_string()).collect();
    if listed.is_empty() {
        return no_adapter();
    }
    Error::Input(format!("no adapter matches `{wanted}`; there are:\n  {}", listed.join("\n  ")))
}

/// The error for a machine with no driver.
pub(crate) fn no_adapter() -> Error {
    Error::Failed(
        "no graphics adapter was found; install the GPU's Vulkan driver, or a software one \
         (on Debian: apt-get install mesa-vulkan-drivers)"
            .into(),
    )
}

pub(super) fn is_software(info: &AdapterInfo) -> bool {
    info.device_type == DeviceType::Cpu
}

/// Mesa's software Vulkan driver, which calls itself llvmpipe.
pub(crate) fn is_lavapipe(info: &AdapterInfo) -> bool {
    info.name.contains("llvmpipe") && info.backend == Backend::Vulkan
}

fn rank(info: &AdapterInfo) -> (bool, bool, u8) {
    let kind = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        _ => 2,
    };
    (is_software(info), info.backend == Backend::Gl, kind)
}

/// What `--adapter` is looked for in. It names `info` alone among the adapters.
fn searched_text(info: &AdapterInfo) -> String {
    let Device { name, backend, driver, software } = device(info);
    let alias = if is_lavapipe(info) { "lavapipe" } else { "" };
    let kind = if software { "software" } else { "" };
    let text = format!("{name} {backend} {driver} {} {alias} {kind}", info.device_pci_bus_id);
    text.trim().to_lowercase()
}

/// Whether every word of `wanted` fits. A back end's name fits that back end alone.
fn matches(info: &AdapterInfo, wanted: &str) -> bool {
    let text = searched_text(info);
    wanted.to_lowercase().split_whitespace().all(|word| {
        let word =
            if matches!(word, "opengl" | "gles") && !text.contains(word) { "gl" } else { word };
        if BACKEND_NAMES.contains(&word) {
            word == info.backend.to_str()
        } else {
            text.contains(word)
        }
    })
}

/// An adapter as records name it.
pub(crate) fn device(info: &AdapterInfo) -> Device {
    Device {
        name: info.name.clone(),
        backend: info.backend.to_str().into(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        software: is_software(info),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn info(name: &str, driver: &str, kind: DeviceType, backend: Backend) -> AdapterInfo {
        AdapterInfo { name: name.into(), driver: driver.into(), ..AdapterInfo::new(kind, backend) }
    }

    #[test]
    fn text_matches_name_back_end_or_driver_in_any_letter_case() {
        let all = [
            info("Google Eagle 9", "Acme 580.1", DeviceType::DiscreteGpu, Backend::Vulkan),
            info("llvmpipe (LLVM 15)", "llvmpipe", DeviceType::Cpu, Backend::Vulkan),
            info("llvmpipe (LLVM 15)", "", DeviceType::Cpu, Backend::Gl),
        ];
        let fits = |text| all.each_ref().map(|info| matches(info, text));
        assert_eq!(fits("GL"), [false, false, true]);
        assert_eq!(fits("OpenGL"), [false, false, true]);
        assert_eq!(fits("vulkan"), [true, true, false]);
        assert_eq!(fits("Lavapipe"), [false, true, false]);
        assert_eq!(fits("llvmpipe"), [false, true, true]);
        assert_eq!(fits("eagle 580"), [true, false, false]);
        assert!(all.is_sorted_by_key(rank));
        assert!(all.iter().all(|info| matches(info, &searched_text(info))));
    }
}
