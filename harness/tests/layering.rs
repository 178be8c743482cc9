//! The import graph of `harness/src`: the layers of docs/architecture.md, and no cycle in `scene`.

use crate::support::files;
use proc_macro2::{TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The segments of a path after `crate`.
type ItemPath = Vec<String>;
/// For each file's module, the modules of the other files that it imports from.
type ImportGraph = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

fn strip_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let [TokenTree::Punct(a), TokenTree::Punct(b), rest @ ..] = tokens else { return None };
    ([a.as_char(), b.as_char()] == [':'; 2]).then_some(rest)
}

/// Adds the leaves of the path or `use` tree at the start of `tokens`, and returns the other tokens.
fn parse_tree<'a>(
    tokens: &'a [TokenTree],
    mut prefix: ItemPath,
    paths: &mut Vec<ItemPath>,
) -> &'a [TokenTree] {
    let [first, rest @ ..] = tokens else { return tokens };
    match first {
        TokenTree::Group(group) => {
            let items = Vec::from_iter(group.stream());
            for item in items.split(|token| token.to_string() == ",") {
                parse_tree(item, prefix.clone(), paths);
            }
            return rest;
        }
        TokenTree::Ident(name) if name == "crate" => prefix.clear(),
        TokenTree::Ident(name) if name == "super" => drop(prefix.pop()),
        TokenTree::Ident(name) if name != "self" => prefix.push(name.to_string()),
        _ => {}
    }
    match strip_separator(rest) {
        Some(rest) => parse_tree(rest, prefix, paths),
        None => {
            paths.push(prefix);
            rest
        }
    }
}

/// Adds each qualified path in `stream`, resolved against `module`. Unlike a syntax tree, tokens
/// also show the paths in macro invocations.
fn collect_paths(stream: TokenStream, module: &ItemPath, paths: &mut Vec<ItemPath>) {
    let tokens = Vec::from_iter(stream);
    let mut remaining = &tokens[..];
    while let [first, rest @ ..] = remaining {
        remaining = match (first, rest) {
            (TokenTree::Ident(keyword), [name, TokenTree::Group(body), rest @ ..])
                if keyword == "mod" =>
            {
                collect_paths(body.stream(), &[&module[..], &[name.to_string()]].concat(), paths);
                rest
            }
            // The path in a visibility is no import.
            (TokenTree::Ident(keyword), [TokenTree::Group(_), rest @ ..]) if keyword == "pub" => {
                rest
            }
            (TokenTree::Ident(_), _) if strip_separator(rest).is_some() => {
                parse_tree(remaining, module.clone(), paths)
            }
            (TokenTree::Group(group), _) => {
                collect_paths(group.stream(), module, paths);
                rest
            }
            _ => rest,
        };
    }
}

/// A path imports from the file of its longest prefix, so a re-export counts as its own file's.
fn build_graph(sources: &BTreeMap<ItemPath, String>) -> ImportGraph {
    let list_imports = |module: &ItemPath, text: &str| {
        let mut paths = Vec::new();
        collect_paths(text.parse().unwrap(), module, &mut paths);
        let find_file = |path: ItemPath| {
            let mut prefixes = (1..=path.len()).rev().map(|length| path[..length].to_vec());
            prefixes.find(|prefix| sources.contains_key(prefix))
        };
        paths.into_iter().filter_map(find_file).filter(|file| file != module).collect()
    };
    sources.iter().map(|(module, text)| (module.clone(), list_imports(module, text))).collect()
}

fn read_graph() -> ImportGraph {
    let directory = Path::new(ROOT).join("harness/src");
    let mut sources = BTreeMap::new();
    for file in files(&directory).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
        let stem = file.strip_prefix(&directory).unwrap().with_extension("");
        let segments = stem.iter().map(|segment| segment.to_str().unwrap().to_owned());
        let module: ItemPath = segments.filter(|segment| segment != "mod").collect();
        if module != ["lib"] && module != ["main"] {
            sources.insert(module, std::fs::read_to_string(file).unwrap());
        }
    }
    build_graph(&sources)
}

/// The files that are in a cycle or import from one.
fn find_cyclic_files(mut graph: ImportGraph) -> Vec<String> {
    let find_leaf = |graph: &ImportGraph| {
        let mut entries = graph.iter();
        let leaf = entries.find(|(_, imports)| !imports.iter().any(|i| graph.contains_key(i)));
        leaf.map(|(module, _)| module.clone())
    };
    while let Some(leaf) = find_leaf(&graph) {
        graph.remove(&leaf);
    }
    graph.keys().map(|module| module.join("::")).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_above_its_own() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let layers: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(layers.last(), Some(&"cli"));
    let get_row =
        |module: &ItemPath| layers.iter().position(|&layer| layer == module[0]).expect(&module[0]);
    for (module, imports) in &read_graph() {
        let row = get_row(module);
        let violations = Vec::from_iter(imports.iter().filter(|import| get_row(import) > row));
        assert!(violations.is_empty(), "{module:?} imports {violations:?}");
    }
}

#[test]
fn the_files_of_scene_have_no_import_cycle() {
    let mut graph = read_graph();
    graph.retain(|module, _| module[0] == "scene" && !module.contains(&"tests".to_owned()));
    assert!(graph.len() > 29);
    assert_eq!(find_cyclic_files(graph), [""; 0]);
}

#[test]
fn grouped_relative_and_inline_imports_are_found() {
    for (text, is_cyclic) in [
        ("use crate::{error::Error, a::{self, Item}};", true),
        ("use super::{c, Item};", true),
        ("fn f() { assert!(crate::a::is_valid()); }", true),
        ("use super::{c::{self, Item}}; // crate::a", false),
        ("pub(super) mod inner { use super::*; }", false),
    ] {
        let sources = [("a", "mod b; mod c; pub use b::Item;"), ("a b", text), ("a c", "")]
            .map(|(path, text)| (path.split(' ').map(String::from).collect(), text.to_owned()));
        assert_eq!(
            !find_cyclic_files(build_graph(&sources.into())).is_empty(),
            is_cyclic,
            "{text}"
        );
    }
}
