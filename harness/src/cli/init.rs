//! `meshgate init`.

use super::Context;
use crate::error::Result;
use crate::scene::STARTER;
use crate::schema::Status;
use crate::store::write_atomic;
use std::path::PathBuf;

const STARTER_PATH: &str = "scenes/starter.toml";
/// Its presence shows that `init` has run in a directory.
const MARKER_PATH: &str = "baselines/.gitignore";
/// With `core.autocrlf`, git would give these files CRLF line ends, which bash cannot run.
const GIT_ATTRIBUTES: &str = "\
/.gitlab/meshgate-gate.sh text eol=lf
/shaders/*.wgsl text eol=lf
/baselines/** -text
";

const FILES: [(&str, &str); 8] = [
    (STARTER_PATH, STARTER),
    (MARKER_PATH, ".lock\n"),
    (".gitattributes", GIT_ATTRIBUTES),
    // Separate, so that it also applies in a project that has its own top-level file.
    (".github/actions/meshgate/.gitattributes", "* text eol=lf\n"),
    ("reports/.gitignore", "/runs/\n"),
    (
        ".github/workflows/meshgate.yml",
        include_str!("../../../ci/templates/github-pull-request.yml"),
    ),
    (".github/actions/meshgate/action.yml", include_str!("../../../ci/action/action.yml")),
    (".github/actions/meshgate/gate.sh", include_str!("../../../ci/action/gate.sh")),
];

/// Start a project: a commented scene, a CI workflow and, on request, the shaders to edit
#[derive(clap::Args)]
#[command(
    after_help = "A file that exists is left as it is. A second run does not restore the starter scene,\nand with --with-shaders it adds only shaders.\n\nExample:\n  meshgate init --with-shaders"
)]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// Also write the built-in WGSL to shaders/, or to the folder that --shaders names
    #[arg(long)]
    with_shaders: bool,
}

/// The files of a new project.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Started<'a> {
    written: &'a [String],
    /// Those that were there already.
    kept: &'a [String],
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let asked = context.flags.shaders.clone().or(args.with_shaders.then(|| "shaders".into()));
    let exists = |name: &str| args.folder.join(name).symlink_metadata().is_ok();
    let was_deleted = |name: &str| exists(MARKER_PATH) && !exists(name);
    // Only a plain `init` restores a CI file, which is how a project upgrades it.
    let is_restorable = |name: &str| name != STARTER_PATH && asked.is_none();
    let files = FILES.iter().filter(|(name, _)| !was_deleted(name) || is_restorable(name));
    let mut files: Vec<_> = files.map(|&(name, text)| (PathBuf::from(name), text)).collect();
    let shaders = context.workload.shaders.iter();
    files.extend(shaders.filter_map(|&(name, text)| Some((asked.as_ref()?.join(name), text))));
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (name, text) in files {
        let path = args.folder.join(&name);
        if path.symlink_metadata().is_ok() {
            kept.push(name.display().to_string());
        } else {
            write_atomic(&path, text.as_bytes())?;
            written.push(name.display().to_string());
        }
    }
    let text = || {
        let lines = written.iter().map(|name| format!("wrote {name}\n"));
        let lines = lines.chain(kept.iter().map(|name| format!("kept  {name}\n")));
        let advice = "\nPut your asset in scenes/starter.toml. Then: `run`, `accept`, and after a change, `gate`.\n";
        lines.collect::<String>() + if exists(STARTER_PATH) { advice } else { "" }
    };
    context.print_result(&Started { written: &written, kept: &kept }, text).map(|()| Status::Pass)
}
