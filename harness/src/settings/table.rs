//! The TOML of grid files and fleet files.

use super::grid::{Grid, GridAxis};
use super::{Setting, Settings};
use crate::error::{Error, Result, suggest};
use std::path::Path;
use toml::{Table, Value};

macro_rules! embedded {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../../scenes/sweeps/", $name, ".toml")))),+]
    };
}

/// The grids that are built in, by name.
const READY_MADE: &[(&str, &str)] = embedded![
    "append",
    "binning",
    "builders",
    "cascades",
    "culls",
    "layouts",
    "meshlet-sizes",
    "order",
    "raster-paths",
    "texture-paths",
    "workgroups"
];
const MOST_BYTES: u64 = 1 << 20;

/// A table whose keys are taken one by one, in any letter case, so that what is left is a mistake.
pub(super) struct Fields {
    table: Table,
    asked: Vec<&'static str>,
}

/// The text of a grid or fleet file.
pub(super) fn read(path: &Path) -> Result<String> {
    let facts = path.metadata().map_err(|e| Error::in_file(path, e))?;
    if !facts.is_file() || facts.len() > MOST_BYTES {
        return Err(Error::in_file(path, "expected a TOML file of at most 1 MiB"));
    }
    let bytes = std::fs::read(path).map_err(|e| Error::in_file(path, e))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn wrong(key: &str, expected: &str) -> Error {
    Error::Input(format!("`{key}` takes {expected}"))
}

fn text(key: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Array(_) | Value::Table(_) => Err(wrong(key, "a single value")),
        other => Ok(other.to_string()),
    }
}

/// The values under `table` with their dotted keys, whether those were quoted or nested.
fn leaves(table: Table) -> Vec<(String, Value)> {
    let below = |(key, value): (String, Value)| match value {
        Value::Table(inner) => {
            leaves(inner).into_iter().map(|(rest, leaf)| (format!("{key}.{rest}"), leaf)).collect()
        }
        leaf => vec![(key, leaf)],
    };
    table.into_iter().flat_map(below).collect()
}

fn settings(declared: &[Setting], table: Table) -> Result<Settings> {
    let mut settings = Settings::default();
    for (key, value) in leaves(table) {
        settings.set(declared, &key, &text(&key, &value)?)?;
    }
    Ok(settings)
}

impl Fields {
    pub fn parse(text: &str) -> Result<Self> {
        let table = text.parse::<Table>();
        Ok(Self::of(table.map_err(|e| Error::Input(e.to_string().trim_end().into()))?))
    }

    pub fn of(table: Table) -> Self {
        Self { table, asked: Vec::new() }
    }

    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.asked.push(key);
        let is_it = |typed: &&String| typed.replace('_', "-").eq_ignore_ascii_case(key);
        let typed = self.table.keys().find(is_it)?.clone();
        self.table.remove(&typed)
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        self.take(key).map(|value| text(key, &value)).transpose()
    }

    fn table(&mut self, key: &'static str) -> Result<Table> {
        match self.take(key) {
            None => Ok(Table::new()),
            Some(Value::Table(table)) => Ok(table),
            Some(_) => Err(wrong(key, "a table of `name = value`")),
        }
    }

    /// The tables of `[[key]]`. Single brackets give one.
    pub fn tables(&mut self, key: &'static str) -> Result<Vec<Table>> {
        let table = |value| match value {
            Value::Table(table) => Ok(table),
            _ => Err(wrong(key, &format!("tables, each begun with `[[{key}]]`"))),
        };
        match self.take(key) {
            Some(Value::Array(items)) => items.into_iter().map(table).collect(),
            one => one.into_iter().map(table).collect(),
        }
    }

    /// A table's names and values, as they were typed.
    pub fn pairs(&mut self, key: &'static str) -> Result<Vec<(String, String)>> {
        let pair = |(name, value): (String, Value)| text(&name, &value).map(|text| (name, text));
        self.table(key)?.into_iter().map(pair).collect()
    }

    pub fn settings(&mut self, declared: &[Setting]) -> Result<Settings> {
        settings(declared, self.table("settings")?)
    }

    /// Takes `axes`, `zip`, `exclude` and `settings`.
    pub fn grid(&mut self, declared: &[Setting]) -> Result<Grid> {
        let axis = |(keys, values): (String, Value)| match values {
            Value::Array(values) => {
                let values = values.iter().map(|value| text(&keys, value));
                GridAxis::new(declared, &keys, &values.collect::<Result<Vec<_>>>()?)
            }
            list => GridAxis::parse(declared, &format!("{keys}={}", text(&keys, &list)?)),
        };
        let exclusions = self.tables("exclude")?.into_iter().map(|table| settings(declared, table));
        let mut grid = Grid {
            exclusions: exclusions.collect::<Result<_>>()?,
            axes: leaves(self.table("axes")?).into_iter().map(axis).collect::<Result<_>>()?,
            fixed: self.settings(declared)?,
        };
        match self.take("zip") {
            Some(Value::Boolean(true)) => grid.zip()?,
            Some(Value::Boolean(false)) | None => {}
            Some(_) => return Err(wrong("zip", "true or false")),
        }
        Ok(grid)
    }

    /// Refuses a key that was not taken.
    pub fn finish(self) -> Result<()> {
        self.table.keys().next().map_or(Ok(()), |key| {
            Err(Error::Input(format!("unknown key `{key}`; {}", suggest(key, self.asked))))
        })
    }
}

impl Grid {
    /// A ready-made grid by its name, or one from a TOML file.
    pub fn load(source: &Path, declared: &[Setting]) -> Result<Self> {
        let typed = source.to_string_lossy();
        let text = match READY_MADE.iter().find(|(name, _)| name.eq_ignore_ascii_case(&typed)) {
            Some((_, text)) => (*text).to_owned(),
            None if source.exists() || source.extension().is_some() => read(source)?,
            None => {
                let advice = suggest(&typed, READY_MADE.iter().map(|(name, _)| *name));
                return Err(Error::in_file(source, format!("no such grid or file; {advice}")));
            }
        };
        Self::from_text(&text, declared).map_err(|e| e.about(typed))
    }

    /// A grid from the text of its file.
    pub fn from_text(text: &str, declared: &[Setting]) -> Result<Self> {
        let mut fields = Fields::parse(text)?;
        let grid = fields.grid(declared)?;
        fields.finish().map(|()| grid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::meshlet::ALL;

    #[test]
    fn every_shipped_grid_is_built_in_and_compares_something() {
        let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/sweeps");
        assert_eq!(shipped.read_dir().unwrap().count(), READY_MADE.len());
        for (name, _) in READY_MADE {
            assert!(Grid::load(Path::new(name), ALL).unwrap().variants().unwrap().len() > 1);
        }
    }

    #[test]
    fn a_file_as_people_save_it_gives_the_clean_grid() {
        let clean = "[axes]\ncull.workgroup = [32, 64]\n[[exclude]]\ncull.workgroup = 64";
        let saved =
            "[Axes]\r\n\"Cull.Workgroup\" = \"32; 64\"\r\n\r\n[EXCLUDE]\r\ncull.workgroup = \"64\"";
        let file = tempfile::NamedTempFile::new().unwrap();
        let wide = "\u{feff}".encode_utf16().chain(saved.encode_utf16()).flat_map(u16::to_le_bytes);
        std::fs::write(&file, wide.collect::<Vec<_>>()).unwrap();
        assert_eq!(Grid::load(file.path(), ALL).unwrap(), Grid::from_text(clean, ALL).unwrap());
        let error = Grid::from_text("[axis]\ncull.cone = [true]", ALL).unwrap_err();
        assert!(error.to_string().contains("did you mean `axes`"), "{error}");
    }
}
