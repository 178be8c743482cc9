//! Scene files: TOML that names objects, camera paths, settings and budgets.

mod objects;
mod place;
mod tables;

use super::{
    asset::Asset,
    formats, generate, limits,
    path::route::Route,
    values::{BudgetTable, Name, SettingTable},
};
use crate::{
    error::{Error, Result, suggest},
    schema::Budget,
    settings::{Setting, Settings},
};
use codespan_reporting::{
    diagnostic::{Diagnostic, Label},
    files::SimpleFile,
    term,
};
use objects::Object;
use schemars::JsonSchema;
use serde::Deserialize;
use std::{collections::HashSet, ops::Range, path::Path};
use tables::{Fault, Overrides};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

/// A scene for meshgate: what is drawn, from where, and within which budgets.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Scene")]
pub struct Layout {
    /// The first half of its cases' ids. By default, the file's name.
    pub name: Option<Name>,
    /// What is drawn.
    #[schemars(with = "Vec<Object>")]
    pub objects: Vec<Spanned<Object>>,
    /// Each makes one case. By default there is one, named `default`.
    #[schemars(with = "Vec<Route>")]
    pub paths: Vec<Spanned<Route>>,
    #[serde(rename = "settings")]
    _settings: SettingTable,
    #[serde(rename = "budgets")]
    _budgets: BudgetTable,
}

/// One camera path of a scene, which makes one case.
#[derive(Clone, Debug, PartialEq)]
pub struct PathSpec {
    /// The second half of its case's id. It has no slash.
    pub name: String,
    /// The scene's settings, overridden by the path's. Defaults are not filled in.
    pub settings: Settings,
    /// The scene's budgets, overridden by the path's, in order of metric.
    pub budgets: Vec<Budget>,
}

impl PathSpec {
    /// The name of a path that was given none.
    pub(super) const UNNAMED: &str = "default";
}

/// The JSON Schema of scene files, for editors.
pub fn schema(declared: &[Setting]) -> schemars::Schema {
    let mut schema = schemars::schema_for!(Layout);
    let settings = schema.pointer_mut("/$defs/Settings").expect("the layout has settings");
    settings["properties"] = tables::setting_properties(declared);
    schema
}

/// A parsed scene file. It keeps its text, so that faults found while loading can show their line.
#[derive(Debug)]
pub struct SceneFile {
    text: SimpleFile<String, String>,
    pub layout: Layout,
}

impl SceneFile {
    /// Returns the file and its cases. `path` locates its assets and appears in its errors.
    pub fn parse(path: &Path, text: &str, declared: &[Setting]) -> Result<(Self, Vec<PathSpec>)> {
        let text_with_name = SimpleFile::new(path.to_string_lossy().into_owned(), text.to_owned());
        let mut file = Self { text: text_with_name, layout: Layout::default() };
        let (layout, paths) = interpret(text, declared).map_err(|(at, why)| file.error(at, why))?;
        file.layout = layout;
        Ok((file, paths))
    }

    /// Loads or generates every object, and places them in one scene.
    pub fn load_objects(&self) -> Result<Asset> {
        place::place_objects(&self.layout.objects, self.folder())
            .map_err(|(span, cause)| self.error(span, cause))
    }

    /// Where the file's relative paths start.
    pub fn folder(&self) -> &Path {
        formats::folder_of(Path::new(self.text.name()))
    }

    /// `FILE:LINE: cause`, and under it the line with `span` marked. `0..0` means the whole file.
    pub fn error(&self, span: Range<usize>, cause: String) -> Error {
        let (name, text) = (self.text.name(), self.text.source());
        let Some(before) = text.get(..span.start).filter(|_| span != (0..0)) else {
            return Error::in_file(Path::new(name), cause);
        };
        let line = before.matches('\n').count() + 1;
        let marked = Diagnostic::error().with_label(Label::primary((), span));
        let config = term::Config { chars: term::Chars::ascii(), ..term::Config::default() };
        let picture = term::emit_into_string(&config, &self.text, &marked).unwrap_or_default();
        // The first two rows repeat the heading, and a very long one would bury it.
        let rows = picture.trim_end().lines().skip(2).filter(|row| row.len() < 400);
        let heading = format!("{name}:{line}: {cause}");
        Error::Input(rows.fold(heading, |message, row| message + "\n" + row))
    }
}

fn interpret(text: &str, declared: &[Setting]) -> Result<(Layout, Vec<PathSpec>), Fault> {
    let reworded = |error| reworded(&error, text);
    let table = DeTable::parse(text).map_err(reworded)?;
    let mut root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    lower_keys(root.get_mut())?;
    let mut layout =
        Layout::deserialize(ValueDeserializer::from(root.clone())).map_err(reworded)?;
    check_objects(&layout.objects)?;
    if layout.paths.is_empty() {
        layout.paths.push(Spanned::new(0..0, Route::default()));
    }

    let shared = Overrides::default().with(root.get_ref(), declared)?;
    let (mut paths, mut names) = (Vec::new(), HashSet::new());
    for (index, spanned) in layout.paths.iter().enumerate() {
        let route = spanned.get_ref();
        route.check().map_err(|cause| (spanned.span(), cause))?;
        let name = route.name.as_ref().map_or(PathSpec::UNNAMED, |name| &name.0).to_owned();
        if !names.insert(name.to_lowercase()) {
            let cause = format!("two paths are named `{name}`; give each its own `name`");
            return Err((spanned.span(), cause));
        }
        let table = root.get_ref().get("paths").and_then(|paths| paths.get_ref().get(index));
        let Overrides { settings, budgets } = match table {
            Some(table) => shared.with(table.get_ref(), declared)?,
            None => shared.clone(),
        };
        paths.push(PathSpec { name, settings, budgets: budgets.into_values().collect() });
    }
    Ok((layout, paths))
}

/// Refuses what is plainly too large before any of it is generated.
fn check_objects(objects: &[Spanned<Object>]) -> Result<(), Fault> {
    if objects.is_empty() {
        let cause = "the scene is empty; add `[[objects]]` with a `file` or a generator";
        return Err((0..0, cause.to_owned()));
    }
    let (mut triangles, mut instances) = (0_u64, 0_u64);
    for object in objects {
        let fault = |cause| (object.span(), cause);
        let least = generate::size(object.get_ref().shape().map_err(fault)?);
        triangles += least.triangles;
        instances =
            instances.saturating_add(least.instances.saturating_mul(object.get_ref().copies()));
        limits::TRIANGLES
            .check(triangles)
            .and(limits::INSTANCES.check(instances))
            .map_err(fault)?;
    }
    Ok(())
}

/// Makes keys indifferent to letter case.
fn lower_keys(value: &mut DeValue) -> Result<(), Fault> {
    match value {
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| lower_keys(item.get_mut())),
        DeValue::Table(table) => {
            std::mem::take(table).into_iter().try_for_each(|(key, mut item)| {
                lower_keys(item.get_mut())?;
                let lower = Spanned::new(key.span(), key.get_ref().to_lowercase().into());
                match table.insert(lower, item) {
                    Some(_) => Err((
                        key.span(),
                        format!("`{key}` is given twice, in different letter case"),
                    )),
                    None => Ok(()),
                }
            })
        }
        _ => Ok(()),
    }
}

/// Turns the parser's and serde's wording into advice.
fn reworded(error: &toml::de::Error, text: &str) -> Fault {
    let (message, span) = (error.message(), error.span().unwrap_or(0..0));
    let cause = if text.get(span.start..).is_some_and(|rest| rest.starts_with('\u{a0}')) {
        // Pasted from a web page, it looks like any other space.
        "this is a no-break space; type an ordinary one".to_owned()
    } else if let Some(rest) = message.strip_prefix("unknown field `") {
        let (typed, known) = rest.rsplit_once("`, expected").unwrap_or((rest, ""));
        format!("unknown key `{typed}`; {}", suggest(typed, known.split('`').skip(1).step_by(2)))
    } else if message == "invalid type: map, expected a sequence" {
        "expected a list; a list of tables has double brackets, as in `[[objects]]`".to_owned()
    } else if let Some((found, _)) = message.split_once(", expected struct") {
        format!("{found}, expected a table such as `{{ key = value }}`")
    } else {
        message.replace("missing field", "missing key").replace("u32", "a whole number from 0")
    };
    (span, cause)
}
