//! `meshgate render`.

use super::Context;
use crate::error::{Error, Result};
use crate::runner::{CaseSpec, render::render_view};
use crate::schema::Status;
use crate::store::write_image;
use crate::worker::LocalCase;
use meshgate_sdk::protocol::ViewRequest;
use std::path::PathBuf;

/// Draw one frame, or a debugging view of it, to a PNG
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate render city --frame 12 -o frame.png
  meshgate render bunny.obj --view meshlets -o meshlets.png
  meshgate render city --freeze 3 --frame 12 -o culled.png")]
pub struct Args {
    /// A built-in name, a scene file or a mesh file; without --path, its first path is drawn
    scene: PathBuf,
    /// The frame, counted from 0; those before it are drawn first, as in a timed iteration
    #[arg(long, default_value_t = 0, value_name = "N")]
    frame: u32,
    /// shaded, normal, depth, instances, meshlets, triangles, lod, overdraw, pyramid or spheres; another renderer has its own
    #[arg(long, default_value = ViewRequest::SHADED, value_name = "V")]
    view: String,
    /// Cull at this frame, and look at what is left from the camera of --frame
    #[arg(long, value_name = "N")]
    freeze: Option<u32>,
    /// The image to write [default: frame.png, in the directory that --out names]
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Fit the cameras to this box, as a gate does to its baseline's scene: the minimum and the maximum corner
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_delimiter = ',')]
    camera_fit: Option<Vec<f32>>,
    /// Draw in this process, with no time limit, for a graphics debugger that does not follow child processes
    #[arg(long)]
    debugger: bool,
}

/// A frame that was saved.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Rendered<'a> {
    case: &'a str,
    frame: u32,
    view: &'a str,
    file: &'a str,
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let Args { scene, frame, view, freeze, output, camera_fit, debugger } = args;
    let is_png =
        |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
    let out = context.flags.out.clone().unwrap_or_default();
    let output = output.unwrap_or_else(|| if is_png(&out) { out } else { out.join("frame.png") });
    if !is_png(&output) {
        return Err(Error::in_file(&output, "the image is a PNG, so its name must end in .png"));
    }
    let scenes = context.select_scenes(std::slice::from_ref(&scene))?;
    if scenes.len() > 1 {
        let sources: Vec<_> = scenes.iter().map(|scene| scene.source.as_str()).collect();
        return Err(Error::in_file(
            &scene,
            format!("is several scenes; name one of {}", sources.join(", ")),
        ));
    }
    if camera_fit.as_ref().is_some_and(|corners| corners.len() != 6) {
        return Err(Error::Input("--camera-fit takes six numbers".into()));
    }
    let case = CaseSpec { camera_fit, ..context.list_cases(&scenes).swap_remove(0) };
    let (launch, request) = (
        context.build_launch()?,
        ViewRequest { frame_index: frame, view: view.to_lowercase(), frozen_frame: freeze },
    );
    if debugger {
        let mut local = LocalCase::open(
            context.workload,
            launch.adapter,
            launch.shader_directory,
            case.to_request(),
        )?;
        let (session, cameras) = local.get_session()?;
        write_image(&output, &session.render_view(cameras, &request)?)?;
    } else {
        render_view(launch, case.clone(), request, &output)?;
    }
    let file = output.display().to_string();
    let result = Rendered { case: &case.id, frame, view: &view, file: &file };
    context.print_result(&result, || format!("wrote {file}\n")).map(|()| Status::Pass)
}
