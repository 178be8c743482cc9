//! Every tunable, declared once. Flags, scene files, help and schemas derive from these.

pub mod common;
mod domain;
pub mod fleet;
pub mod gate;
pub mod grid;
mod leeway;
pub mod meshlet;
mod table;
mod units;

pub use domain::Domain;
pub use leeway::Leeway;
pub use units::{Ratio, Size};

use crate::error::{Error, Result, suggest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, str::FromStr};

/// The declaration of one tunable.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// Its dotted name, as in `--set KEY=VALUE`.
    pub key: Cow<'static, str>,
    /// Its value when none is given. Empty when the default depends on the case.
    pub default: Cow<'static, str>,
    /// The values that it takes.
    pub domain: Domain,
    /// One sentence for `--help` and the reference.
    pub help: Cow<'static, str>,
}

impl Setting {
    /// Declares a setting.
    pub const fn new(
        key: &'static str,
        default: &'static str,
        domain: Domain,
        help: &'static str,
    ) -> Self {
        Self {
            key: Cow::Borrowed(key),
            default: Cow::Borrowed(default),
            domain,
            help: Cow::Borrowed(help),
        }
    }
}

/// Checked values by key, each in its canonical spelling.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Settings(BTreeMap<String, String>);

impl From<Settings> for BTreeMap<String, String> {
    fn from(settings: Settings) -> Self {
        settings.0
    }
}

impl Settings {
    /// Values that a worker has already checked.
    pub(crate) fn from_checked(values: BTreeMap<String, String>) -> Self {
        Self(values)
    }

    /// The defaults of `declared`.
    pub fn defaults(declared: &[Setting]) -> Self {
        let given = declared.iter().filter(|setting| !setting.default.is_empty());
        Self(given.map(|s| (s.key.to_string(), s.default.to_string())).collect())
    }

    /// Checks `value` against the declaration of `key`, and stores it.
    pub fn set(&mut self, declared: &[Setting], key: &str, value: &str) -> Result<()> {
        let (key, value) = (key.trim(), value.trim());
        let setting =
            declared.iter().find(|s| s.key.eq_ignore_ascii_case(key)).ok_or_else(|| {
                let advice = suggest(key, declared.iter().map(|s| s.key.as_ref()));
                Error::Input(format!("unknown setting `{key}`; {advice}"))
            })?;
        let Setting { key, domain, .. } = setting;
        let canonical = domain.canonical(value).ok_or_else(|| {
            Error::Input(format!("`{key}` cannot be `{value}`; it takes {domain}"))
        })?;
        self.0.insert(key.to_string(), canonical);
        Ok(())
    }

    /// Checks and stores each `KEY=VALUE` of `pairs`; of two with one key, the later wins.
    pub fn parse(declared: &[Setting], pairs: &[impl AsRef<str>]) -> Result<Self> {
        let mut settings = Self::default();
        for pair in pairs.iter().map(AsRef::as_ref) {
            let malformed = || Error::Input(format!("`{pair}` is not of the form KEY=VALUE"));
            let (key, value) = pair.split_once('=').ok_or_else(malformed)?;
            settings.set(declared, key, value)?;
        }
        Ok(settings)
    }

    /// These values, overridden by those of `later`.
    #[must_use]
    pub fn overlaid(&self, later: &Self) -> Self {
        Self(self.0.iter().chain(&later.0).map(|(k, v)| (k.clone(), v.clone())).collect())
    }

    /// Whether there is no value.
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether these have every value of `part`.
    pub(crate) fn includes(&self, part: &Self) -> bool {
        part.iter().all(|(key, value)| self.text(key) == Some(value))
    }

    /// Those that `keep` takes, given a key and its value.
    pub(crate) fn only(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        Self(self.iter().filter(|(k, v)| keep(k, v)).map(|(k, v)| (k.into(), v.into())).collect())
    }

    /// The value of `setting`, or its default.
    ///
    /// # Panics
    /// If `T` does not fit the setting's domain, or the setting has no default.
    pub fn get<T: FromStr>(&self, setting: &Setting) -> T {
        self.optional(setting)
            .unwrap_or_else(|| panic!("`{}` is read as a type outside its domain", setting.key))
    }

    /// The value of a setting that may have no default.
    pub fn optional<T: FromStr>(&self, setting: &Setting) -> Option<T> {
        self.text(&setting.key).unwrap_or(&setting.default).parse().ok()
    }

    /// The stored text of `key`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Every key and value, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }
}
