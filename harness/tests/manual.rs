//! The manual: its commands run, and its links lead somewhere.

use crate::support::{Outcome, Project, files};
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Runs each line of a page's `sh` blocks, but those that `ci/check-install` runs and the tests' own.
#[cfg(unix)]
fn follow(page: &str, project: &Project) {
    // Small pictures keep this quick, and a wide tolerance keeps noise from deciding it.
    const QUICK: &str = r#"meshgate() {
        case $1 in
            run|gate|sweep|matrix) "$0" "$@" --set=size=96x64 --set=frames=4 --set=time.laps=1 --set=gate.tolerance=1000% ;;
            *) "$0" "$@" ;;
        esac
    }"#;
    let text = read(page);
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines);
    let lines: Vec<_> =
        lines.filter(|l| !l.starts_with("ci/") && !l.starts_with("cargo ")).collect();
    assert!(lines.len() >= 3);
    for line in lines {
        let code = line.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
        Outcome::of(&mut project.in_shell(&format!("{QUICK}\n{line}"), "")).exits(code);
    }
}

#[test]
#[cfg(unix)]
fn the_readme_s_commands_work() {
    let project = Project::new();
    let corners = "v 1 1 1\nv 1 -1 -1\nv -1 1 -1\nv -1 -1 1\n";
    project.write("bunny.obj", format!("{corners}f 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n"));
    follow("README.md", &project);
}

#[test]
#[cfg(unix)]
fn the_getting_started_page_s_commands_work() {
    follow("docs/getting-started.md", &Project::new());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut pages = files(&Path::new(ROOT).join("docs"));
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(Path::new(ROOT).join("README.md"));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    for page in pages {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading =
                || read(&target).lines().any(|l| l.starts_with('#') && anchor(l) == heading);
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}
