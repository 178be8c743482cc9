//! A workload's WGSL files: its built-in ones, less any that `--shaders` replaces.

use crate::error::{Error, Result, suggest};
use crate::settings::{Domain, Setting};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::{borrow::Cow, path::Path};

/// A built-in WGSL file: its name, such as `shade.wgsl`, and its text.
pub type ShaderFile = (&'static str, &'static str);

/// Starts the line on which a file gives the version of the bindings, structs and functions that it relies on.
const CONTRACT_PREFIX: &str = "// shader contract ";

/// The text of one file, and the name under which errors show it.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub origin: String,
    pub text: Cow<'static, str>,
}

/// The WGSL in force.
#[derive(Clone, Debug)]
pub struct Shaders {
    files: BTreeMap<&'static str, Source>,
    /// A hash of each file that differs from its built-in text.
    edit_hashes: BTreeMap<String, String>,
    /// The names of the edited files that no module has been made of yet. Clones share it.
    unused: Arc<Mutex<BTreeSet<String>>>,
}

impl Shaders {
    /// Takes each of `built_in` from `folder` if it is there.
    ///
    /// A WGSL file that replaces nothing is an error, since it would go untested in silence.
    pub fn load(built_in: &[ShaderFile], folder: Option<&Path>) -> Result<Self> {
        let source =
            |&(name, text): &ShaderFile| (name, Source { origin: name.into(), text: text.into() });
        let mut shaders = Self {
            files: built_in.iter().map(source).collect(),
            edit_hashes: BTreeMap::new(),
            unused: Arc::default(),
        };
        let Some(folder) = folder else { return Ok(shaders) };
        let mut found = false;
        for entry in folder.read_dir().map_err(|e| Error::in_file(folder, e))? {
            let path = entry.map_err(|e| Error::in_file(folder, e))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if !name.ends_with(".wgsl") || name.starts_with('.') {
                continue;
            }
            let file = shaders.files.get_mut(name.as_str()).ok_or_else(|| {
                let advice = suggest(&name, built_in.iter().map(|file| file.0));
                Error::in_file(&path, format!("replaces no built-in shader; {advice}"))
            })?;
            let text = std::fs::read_to_string(&path).map_err(|e| Error::in_file(&path, e))?;
            let text = text.trim_start_matches('\u{feff}').to_owned();
            check_contract(&text, &file.text).map_err(|message| Error::in_file(&path, message))?;
            let origin = path.display().to_string();
            if !text.lines().eq(file.text.lines()) {
                let hash = blake3::hash(Vec::from_iter(text.lines()).join("\n").as_bytes());
                shaders.edit_hashes.insert(name, hash.to_hex()[..16].into());
            }
            *file = Source { origin, text: text.into() };
            found = true;
        }
        if !found {
            return Err(Error::in_file(folder, "holds no .wgsl file"));
        }
        Ok(Self {
            unused: Arc::new(Mutex::new(shaders.edit_hashes.keys().cloned().collect())),
            ..shaders
        })
    }

    /// Whether any file differs from its built-in text.
    pub fn edited(&self) -> bool {
        !self.edit_hashes.is_empty()
    }

    /// A hash of each edited file, by name.
    pub(crate) fn get_edit_hashes(&self) -> BTreeMap<String, String> {
        self.edit_hashes.clone()
    }

    /// The names of the edited files that have not been compiled.
    pub(crate) fn get_uncompiled_edits(&self) -> BTreeSet<String> {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A hash of every file's lines.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for line in
            self.files.iter().flat_map(|(name, file)| [*name].into_iter().chain(file.text.lines()))
        {
            hasher.update(line.as_bytes()).update(b"\n");
        }
        hasher.finalize().to_hex()[..32].to_owned()
    }

    /// The files' `override` constants, as settings named `shader.NAME`.
    pub fn settings(&self) -> Vec<Setting> {
        let code: String = self.files.values().map(|file| without_comments(&file.text)).collect();
        let mut settings: Vec<_> = code.split([';', '\n']).filter_map(override_setting).collect();
        settings.sort_by(|a, b| a.key.cmp(&b.key));
        settings.dedup_by(|a, b| a.key == b.key);
        settings
    }

    /// Whether `key` is the setting for an `override` constant that no file declares.
    pub(crate) fn lack_constant(&self, key: &str) -> bool {
        key.starts_with(&Self::setting_key("")) && self.settings().iter().all(|own| own.key != key)
    }

    pub(super) fn setting_key(constant: &str) -> String {
        format!("shader.{constant}")
    }

    pub(super) fn file(&self, name: &str) -> Result<&Source> {
        let unlisted = || Error::Failed(format!("the workload lists no shader `{name}`"));
        let source = self.files.get(name).ok_or_else(unlisted)?;
        self.unused.lock().unwrap_or_else(PoisonError::into_inner).remove(name);
        Ok(source)
    }
}

/// Fails unless `replacement` and `built_in` name the same contract. A file that names none has version 1.
fn check_contract(replacement: &str, built_in: &str) -> Result<(), String> {
    let [actual, expected] = [replacement, built_in].map(|text| {
        text.lines().find_map(|line| line.trim().strip_prefix(CONTRACT_PREFIX)).unwrap_or("1")
    });
    if actual == expected {
        return Ok(());
    }
    Err(format!(
        "is written for shader contract {actual}, and this program has contract {expected}. Run \
         `init --with-shaders` in an empty directory, and apply your edits to the files that it \
         writes, keeping their line `{CONTRACT_PREFIX}{expected}`"
    ))
}

/// WGSL's block comments nest.
fn without_comments(text: &str) -> String {
    let (mut code, mut depth) = (String::new(), 0);
    for line in text.lines() {
        let mut letters = line.chars().peekable();
        while let Some(letter) = letters.next() {
            match (letter, letters.peek(), depth) {
                ('/', Some('/'), 0) => break,
                ('/', Some('*'), _) | ('*', Some('/'), 1..) => {
                    depth += if letter == '/' { 1 } else { -1 };
                    letters.next();
                }
                (_, _, 0) => code.push(letter),
                _ => {}
            }
        }
        code.push('\n');
    }
    code
}

/// The setting for a statement that declares an `override`. A file is only a part of a module, so
/// naga cannot parse it alone.
fn override_setting(statement: &str) -> Option<Setting> {
    let (before, declaration) = statement.split_once("override ")?;
    if before.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
        return None;
    }
    let (typed_name, value) = declaration.split_once('=').unwrap_or((declaration, ""));
    let (name, ty) = typed_name.split_once(':').unwrap_or((typed_name, ""));
    let domain = match (ty.trim(), value.trim()) {
        ("bool", _) | ("", "true" | "false") => Domain::Flag,
        ("u32", _) => Domain::Whole(0, u32::MAX.into()),
        ("i32", _) => Domain::Whole(i32::MIN.into(), i32::MAX.into()),
        _ => Domain::Number(f64::NEG_INFINITY, f64::INFINITY),
    };
    let help = format!("The WGSL constant `{}`.", declaration.trim());
    Some(Setting {
        key: Shaders::setting_key(name.trim()).into(),
        default: "".into(),
        domain,
        help: help.into(),
    })
}
