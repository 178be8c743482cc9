//! The devices of a matrix: those that a fleet file expects, or those that the machine has.

use crate::error::Result;
use crate::runner::launch::Launch;
use crate::runner::worker_pool::list_adapters;
use crate::settings::fleet::Member;
use meshgate_sdk::protocol::AdapterEntry;

/// A member for each adapter that `launch` could mean, under a label that outlasts its driver's upgrades.
pub fn discover_devices(launch: &Launch) -> Result<Vec<Member>> {
    Ok(name_devices(&list_adapters(launch)?))
}

fn name_devices(entries: &[AdapterEntry]) -> Vec<Member> {
    let build_member = |(index, AdapterEntry { device, adapter }): (usize, &AdapterEntry)| {
        let mut name = device.get_label();
        let duplicate_count =
            entries[..index].iter().filter(|other| other.device.get_label() == name).count();
        if duplicate_count > 0 {
            name += &format!("-{}", duplicate_count + 1);
        }
        Member { name, adapter: adapter.clone(), environment: Vec::new() }
    };
    entries.iter().enumerate().map(build_member).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Device;

    #[test]
    fn two_drivers_of_one_back_end_get_labels_of_their_own() {
        let entries = [("vulkan", 15), ("vulkan", 21), ("gl", 15)].map(|(backend, llvm)| {
            let (name, driver) = (format!("llvmpipe (LLVM {llvm}.0)"), llvm.to_string());
            AdapterEntry {
                device: Device { name, backend: backend.into(), driver, software: true },
                adapter: String::new(),
            }
        });
        let names: Vec<_> = name_devices(&entries).into_iter().map(|member| member.name).collect();
        assert_eq!(names, ["vulkan-llvmpipe", "vulkan-llvmpipe-2", "gl-llvmpipe"]);
    }
}
