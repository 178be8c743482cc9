//! An adapter's identity.

use serde::{Deserialize, Serialize};

/// An adapter and its driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Device {
    /// The adapter's name, as its driver reports it.
    pub name: String,
    /// `vulkan`, `gl`, `metal` or `dx12`.
    pub backend: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether the adapter runs on the CPU.
    pub software: bool,
}

impl Device {
    /// The name without any driver or compiler version, so that it is stable across upgrades.
    pub fn get_model(&self) -> String {
        let has_version = |text: &str| {
            let mut triples = text.as_bytes().array_windows();
            triples.any(|triple| matches!(triple, [b'0'..=b'9', b'.', b'0'..=b'9']))
        };
        let mut name = self.name.clone();
        let mut offset = 0;
        while let Some(close) = name[offset..].find(')').map(|index| offset + index) {
            match name[..close].rfind('(').filter(|&open| has_version(&name[open..close])) {
                Some(open) if !name[open..close].contains(')') => {
                    name.replace_range(open..=close, " ");
                    offset = open;
                }
                _ => offset = close + 1,
            }
        }
        name.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The back end and the model as one word, such as `vulkan-llvmpipe`.
    pub fn get_label(&self) -> String {
        let name = format!("{} {}", self.backend, self.get_model()).to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        words.collect::<Vec<_>>().join("-")
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}, {})", self.name, self.backend, self.driver)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_excludes_driver_versions() {
        let names = [
            ("llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe"),
            ("llvmpipe (LLVM 21.1.0, 128 bits)", "llvmpipe"),
            ("AMD Radeon RX 6800 (navi21, LLVM 15.0.7, DRM 3.49, 6.1.0)", "AMD Radeon RX 6800"),
            ("Intel(R) UHD Graphics 620 (KBL GT2)", "Intel(R) UHD Graphics 620 (KBL GT2)"),
            ("Mesa Intel(R) Arc (LLVM 17.0.1) é", "Mesa Intel(R) Arc é"),
            ("NVIDIA H100 80GB HBM3", "NVIDIA H100 80GB HBM3"),
        ];
        for (name, expected) in names {
            assert_eq!(Device { name: name.into(), ..Device::default() }.get_model(), expected);
        }
    }
}
