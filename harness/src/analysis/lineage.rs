//! The reference image of each variant of a sweep.
//!
//! A variant's parent lacks the changes that may do least to the image. So a workgroup size
//! must give the same hash of its own meshlet size, and only that is allowed the LOD error.

use crate::settings::common::{FRAMES, SHADER_CHECKS, SIZE};
use crate::settings::{Leeway, Setting, Settings};

/// The variants of one case. Each is named by the values in which it differs from the base.
pub struct Lineage {
    /// Every setting in force without a sweep.
    pub base: Settings,
    /// The workload's own settings, and what it says of them.
    pub declared: &'static [Setting],
    pub get_workload_leeway: fn(&Settings, &Settings) -> Leeway,
}

impl Lineage {
    /// The values in which `variant` differs from the base.
    pub fn get_changes(&self, variant: &Settings) -> Settings {
        variant.only(|key, value| self.base.text(key) != Some(value))
    }

    /// How far apart two variants' images may lie.
    pub fn get_leeway(&self, one: &Settings, other: &Settings) -> Leeway {
        let [one, other] = [one, other].map(|changes| self.base.overlaid(changes));
        let get_key_leeway = |key: &str| match key {
            _ if one.text(key) == other.text(key) => Leeway::Exact,
            _ if key == SIZE.key || key == FRAMES.key => Leeway::Any,
            _ if self.declared.iter().any(|own| own.key == key) => {
                (self.get_workload_leeway)(&one, &other)
            }
            _ if key == SHADER_CHECKS.key || key.starts_with("shader.") => Leeway::Rounding,
            _ => Leeway::Exact,
        };
        let all = one.iter().chain(other.iter()).map(|(key, _)| get_key_leeway(key));
        all.fold(Leeway::Exact, |widest, next| if next > widest { next } else { widest })
    }

    /// The variants that `changes` can be compared with, nearest first.
    pub fn list_ancestors(&self, changes: &Settings) -> impl Iterator<Item = Settings> + use<'_> {
        std::iter::successors(self.get_parent(changes), |child| self.get_parent(child))
    }

    fn get_parent(&self, changes: &Settings) -> Option<Settings> {
        let get_level = |key: &str| match self
            .get_leeway(&Settings::default(), &changes.only(|other, _| other == key))
        {
            Leeway::Exact => Some(0),
            Leeway::Rounding => Some(1),
            Leeway::Pixels(_) => Some(2),
            Leeway::Any => None,
        };
        let min_level = changes.iter().filter_map(|(key, _)| get_level(key)).min()?;
        Some(changes.only(|key, _| get_level(key) != Some(min_level)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::words;
    use crate::settings::{common, meshlet};

    #[test]
    fn each_step_towards_the_base_allows_only_what_its_settings_explain() {
        let declared = [common::ALL, meshlet::ALL].concat();
        let base = Settings::defaults(&declared).only(|key, _| key != "lod.error");
        let lineage =
            Lineage { base, declared: meshlet::ALL, get_workload_leeway: meshlet::leeway };
        let pairs = ["size=8x8", "lod.error=2", "raster.path=mesh", "cull.cone=false"];
        let mut child = Settings::parse(&declared, &pairs).unwrap();
        let mut steps = Vec::new();
        for parent in lineage.list_ancestors(&child.clone()) {
            steps.push((lineage.get_leeway(&parent, &child), words::format_settings(&parent)));
            child = parent;
        }
        let expected = [
            (Leeway::Exact, "lod.error=2 raster.path=mesh size=8x8".into()),
            (Leeway::Rounding, "lod.error=2 size=8x8".into()),
            (Leeway::Pixels(3.0), "size=8x8".into()),
        ];
        assert_eq!(steps, expected);
    }
}
