//! Fleet files: the devices that a matrix expects, and the failures that are known.

use super::grid::Grid;
use super::table::{Fields, read};
use super::{Setting, Settings};
use crate::error::{Error, Result, suggest};
use serde::Serialize;
use std::path::Path;

/// What a matrix is to cover.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fleet {
    /// With none, the machine's own adapters are meant.
    pub devices: Vec<Member>,
    pub known_failures: Vec<KnownFailure>,
    pub grid: Grid,
}

/// An adapter under one driver.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Member {
    /// Its label in results.
    pub name: String,
    /// As `--adapter` takes it.
    pub adapter: String,
    /// The variables that select its driver.
    pub environment: Vec<(String, String)>,
}

/// Cells that are expected to fail. What is not given fits every cell.
#[derive(Clone, Debug, PartialEq)]
pub struct KnownFailure {
    device: Option<String>,
    /// A case's id, or a scene's name for all its paths.
    case: Option<String>,
    settings: Settings,
}

impl KnownFailure {
    /// Whether it names this cell.
    pub fn covers(&self, device: &str, case: &str, variant: &Settings) -> bool {
        let fits = |expected: &Option<String>, name: &str| {
            expected.as_ref().is_none_or(|expected| expected.eq_ignore_ascii_case(name))
        };
        let scene = case.rsplit_once('/').map_or(case, |(scene, _)| scene);
        fits(&self.device, device)
            && (fits(&self.case, case) || fits(&self.case, scene))
            && variant.includes(&self.settings)
    }
}

impl Fleet {
    /// Reads a fleet file.
    pub fn load(path: &Path, declared: &[Setting]) -> Result<Self> {
        Self::from_text(&read(path)?, declared).map_err(|e| e.about(path.display()))
    }

    /// A fleet from the text of its file.
    pub fn from_text(text: &str, declared: &[Setting]) -> Result<Self> {
        let mut fields = Fields::parse(text)?;
        let mut fleet = Self { grid: fields.grid(declared)?, ..Self::default() };
        for table in fields.tables("devices")? {
            fleet.add_device(Fields::of(table))?;
        }
        for table in fields.tables("known-failures")? {
            fleet.add_failure(Fields::of(table), declared)?;
        }
        fields.finish().map(|()| fleet)
    }

    fn add_device(&mut self, mut fields: Fields) -> Result<()> {
        let name = fields.text("name")?.unwrap_or_default();
        let (adapter, environment) = (fields.text("adapter")?, fields.pairs("env")?);
        fields.finish()?;
        // Schedulers put the name into labels, commands and file names.
        let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(plain) {
            return Err(Error::Input(format!(
                "a device needs a `name` of letters, digits, `.`, `_` and `-`, not `{name}`"
            )));
        }
        if self.devices.iter().any(|known| known.name.eq_ignore_ascii_case(&name)) {
            return Err(Error::Input(format!("two devices are named `{name}`")));
        }
        // With no choice made, a missing driver would be stood in for by another.
        let adapter = adapter.filter(|text| !text.trim().is_empty()).ok_or_else(|| {
            Error::Input(format!("`{name}` needs an `adapter`, such as \"vulkan\" or \"RTX 4070\""))
        })?;
        self.devices.push(Member { name, adapter, environment });
        Ok(())
    }

    fn add_failure(&mut self, mut fields: Fields, declared: &[Setting]) -> Result<()> {
        let (device, case) = (fields.text("device")?, fields.text("case")?);
        let settings = fields.settings(declared)?;
        fields.finish()?;
        if device.is_none() && case.is_none() && settings == Settings::default() {
            let cause = "a known failure needs a `device`, a `case` or `settings`";
            return Err(Error::Input(cause.into()));
        }
        let names = || self.devices.iter().map(|member| member.name.as_str());
        let unknown = |typed: &&String| names().all(|name| !name.eq_ignore_ascii_case(typed));
        if let Some(typed) = device.as_ref().filter(unknown).filter(|_| !self.devices.is_empty()) {
            let advice = suggest(typed, names());
            return Err(Error::Input(format!(
                "a known failure names no device: `{typed}`; {advice}"
            )));
        }
        self.known_failures.push(KnownFailure { device, case, settings });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::meshlet::ALL;
    use proptest::prelude::*;

    const FLEET: &str = r#"
        axes.cull.cone = [true, false]
        [[devices]]
        name = "old"
        adapter = "vulkan"
        env = { VK_ICD_FILENAMES = "old.json" }
        [[known_failures]]
        device = "OLD"
        case = "city"
        settings = { cull.cone = false }
    "#;

    #[test]
    fn a_known_failure_covers_only_what_it_names() {
        let fleet = Fleet::from_text(FLEET, ALL).unwrap();
        assert_eq!(fleet.devices[0].environment, [("VK_ICD_FILENAMES".into(), "old.json".into())]);
        let (variants, known) = (fleet.grid.variants().unwrap(), &fleet.known_failures[0]);
        let cells =
            [("old", "city/a", 1), ("new", "city/a", 1), ("old", "b/a", 1), ("old", "city/a", 0)];
        let covered = cells.map(|(device, case, at)| known.covers(device, case, &variants[at]));
        assert_eq!(covered, [true, false, false, false]);
    }

    #[test]
    fn mistakes_name_their_cause() {
        for (text, cause) in [
            (FLEET.replace("\"OLD\"", "\"olf\""), "did you mean `old`"),
            (FLEET.replace("\"old\"", "\"../old\""), "needs a `name`"),
            (FLEET.replace("env =", "enw ="), "unknown key `enw`"),
            (format!("{FLEET}[[devices]]\nname = 'Old'"), "two devices"),
            (FLEET.replace("vulkan", ""), "needs an `adapter`"),
            ("[[known-failures]]".into(), "needs a `device`"),
        ] {
            let error = Fleet::from_text(&text, ALL).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default()
        })]

        #[test]
        fn a_damaged_file_is_read_or_refused_as_bad_input(
            at in 0..FLEET.len() - 8,
            cut in 0_usize..8,
            junk in prop::sample::select(&["", "[", "]", "{}", "/", ",", ".", "=", "\n", "1", "\"", "é"][..]),
        ) {
            let text = format!("{}{junk}{}", &FLEET[..at], &FLEET[at + cut..]);
            let outcome = Fleet::from_text(&text, ALL).and_then(|fleet| fleet.grid.variants());
            prop_assert!(matches!(outcome, Ok(_) | Err(Error::Input(_))));
        }
    }
}
