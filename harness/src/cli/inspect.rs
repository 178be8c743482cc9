//! `meshgate inspect`.

use super::Context;
use crate::error::Result;
use crate::runner::Progress;
use crate::scene::SceneSpec;
use crate::schema::{ObjectCost, Reading, Status, words};
use crate::settings::Settings;
use schemars::JsonSchema;
use serde::Serialize;
use std::{collections::BTreeMap, path::PathBuf, time::Instant};

/// Show a scene's geometry and meshlet quality, with no GPU
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meshgate inspect bunny.obj --set meshlet.triangles=124 --json")]
pub struct Args {
    /// Built-in names, scene files, directories of them, or mesh files; several scenes give a JSON array
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
}

/// The text lists this many objects, those with the most triangles.
const MAX_LISTED_OBJECT_COUNT: usize = 20;

/// What a scene holds.
#[derive(Serialize, JsonSchema)]
pub struct Inspection {
    scene: String,
    /// Source triangles, counted for each instance.
    triangles: u64,
    meshes: usize,
    instances: usize,
    materials: usize,
    images: usize,
    bounds: Bounds,
    /// The frames of each camera path.
    paths: BTreeMap<String, u32>,
    /// The workload's figures, such as `meshlets`.
    #[serde(flatten)]
    figures: BTreeMap<String, serde_json::Number>,
    objects: Vec<ObjectCost>,
    load_seconds: f64,
    /// With a warm cache, the time to read it.
    bake_seconds: f64,
    notes: Vec<String>,
    /// The textures that cannot be read, which are errors in the commands that draw.
    warnings: Vec<String>,
    #[serde(skip)]
    readings: Vec<Reading>,
}

/// In world space.
#[derive(Serialize, JsonSchema)]
struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    let scenes = context.select_scenes(&args.scenes)?;
    let all = scenes.iter().map(|scene| inspect(scene, context)).collect::<Result<Vec<_>>>()?;
    let text = || all.iter().map(Inspection::text).collect::<Vec<_>>().join("\n");
    match &all[..] {
        [one] => context.print_result(one, text)?,
        several => context.print_result(&several, text)?,
    }
    Ok(Status::Pass)
}

fn inspect(spec: &SceneSpec, context: &Context) -> Result<Inspection> {
    let settings = Settings::defaults(&context.declared)
        .overlaid(&spec.paths[0].settings)
        .overlaid(&context.overrides);
    let started = Instant::now();
    let (loaded, warnings) = spec.load_partial()?;
    let load_seconds = started.elapsed().as_secs_f64();
    let mut progress = Progress::new(0);
    warnings.iter().for_each(|warning| progress.print_warning(warning));
    progress.print_notes(&loaded.notes);
    let (scene, started) = (&loaded.scene, Instant::now());
    let readings = (context.workload.prepare)(scene, &settings)?;
    let bake_seconds = started.elapsed().as_secs_f64();
    let figure = |Reading { metric, value }: &Reading| {
        let whole = (value.fract() == 0.0).then(|| (*value as i64).into());
        Some((metric.name.to_string(), whole.or(serde_json::Number::from_f64(*value))?))
    };
    let bounds = loaded.bounds;
    let add_origin = |corner: glam::Vec3| (corner.as_dvec3() + scene.origin).into();
    // `--path` has thinned the paths of `spec`, but not those loaded.
    let whole = crate::scene::select(&[&spec.source], &context.declared)?.swap_remove(0);
    Ok(Inspection {
        scene: spec.name.clone(),
        triangles: scene.triangles(),
        meshes: scene.meshes.len(),
        instances: scene.instances.len(),
        materials: scene.materials.len(),
        images: scene.images.len(),
        bounds: Bounds { min: add_origin(bounds.min), max: add_origin(bounds.max) },
        paths: whole
            .paths
            .iter()
            .zip(&loaded.paths)
            .map(|(a, b)| (a.name.clone(), b.frames()))
            .collect(),
        figures: readings.iter().filter_map(figure).collect(),
        objects: crate::worker::list_object_costs(scene, &[], &[]),
        load_seconds,
        bake_seconds,
        notes: loaded.notes,
        warnings,
        readings,
    })
}

impl Inspection {
    fn text(&self) -> String {
        let point = |point: [f64; 3]| point.map(words::format_number).join(", ");
        let path = |(name, &frames): (&String, &u32)| {
            format!("{name} ({})", words::pluralize_count(frames as usize, "frame"))
        };
        let mut rows = vec![
            ("triangles", self.triangles.to_string()),
            ("meshes", self.meshes.to_string()),
            ("instances", self.instances.to_string()),
            ("materials", self.materials.to_string()),
            ("images", self.images.to_string()),
            ("bounds", format!("({}) to ({})", point(self.bounds.min), point(self.bounds.max))),
            ("paths", self.paths.iter().map(path).collect::<Vec<_>>().join(", ")),
        ];
        let readings = self.readings.iter();
        rows.extend(
            readings.map(|r| (&*r.metric.name, words::format_quantity(r.value, &r.metric.unit))),
        );
        rows.push(("load", words::format_quantity(self.load_seconds, "s")));
        rows.push(("bake", words::format_quantity(self.bake_seconds, "s")));
        let mut objects = Vec::from_iter(&self.objects);
        objects.sort_by_key(|object| std::cmp::Reverse(object.triangles));
        let describe_object =
            |ObjectCost { name, instances, triangles, texture_bytes, .. }: &ObjectCost| {
                let (triangles, textures) = (
                    words::format_count(*triangles as f64),
                    words::format_quantity(*texture_bytes as f64, "bytes"),
                );
                format!(
                    "{name}: {}, {triangles} triangles, {textures} of textures",
                    words::pluralize_count(*instances as usize, "instance")
                )
            };
        rows.extend(
            objects
                .iter()
                .take(MAX_LISTED_OBJECT_COUNT)
                .map(|object| ("object", describe_object(object))),
        );
        if let count @ 1.. = objects.len().saturating_sub(MAX_LISTED_OBJECT_COUNT) {
            rows.push(("", format!("and {count} more, which --json lists")));
        }
        super::format_properties(&self.scene, &rows)
    }
}
