//! `meshgate schema`.

use super::{Context, doctor, init, inspect, render};
use crate::error::{Error, Result};
use crate::schema::{Baseline, History, Matrix, Noise, Run, Status, Sweep};
use crate::{scene, store};
use clap::ValueEnum;
use schemars::{JsonSchema, Schema, schema_for};

/// Print the JSON Schema of a document or of scene files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  meshgate schema scene > scene.schema.json
  meshgate schema --out reports/schemas      write them all")]
pub struct Args {
    /// The document to describe
    #[arg(value_enum, ignore_case = true)]
    name: Option<Name>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Name {
    Run,
    Sweep,
    DryRun,
    Matrix,
    Plan,
    Night,
    History,
    Baseline,
    Approval,
    Noise,
    Scene,
    Accept,
    Calibrate,
    Inspect,
    Doctor,
    Render,
    Init,
}

/// One scene's, or an array for several.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Inspections {
    One(Box<inspect::Inspection>),
    Several(Vec<inspect::Inspection>),
}

pub fn execute(args: Args, context: &Context) -> Result<Status> {
    match (args.name, &context.flags.out) {
        (Some(name), None) => {
            super::print_raw(&format!("{:#}\n", schema(name, context).as_value()))?
        }
        (None, None) => {
            return Err(Error::Input(
                "name a schema, or a directory for them all with --out".into(),
            ));
        }
        (name, Some(directory)) => {
            for &name in name.as_ref().map_or(Name::value_variants(), std::slice::from_ref) {
                let file = format!("{name:?}.schema.json").to_lowercase();
                store::write_json(&directory.join(file), &schema(name, context))?;
            }
        }
    }
    Ok(Status::Pass)
}

fn schema(name: Name, context: &Context) -> Schema {
    match name {
        Name::Run => schema_for!(Run),
        Name::Sweep => schema_for!(Sweep),
        Name::DryRun => schema_for!(super::sweep::DryRun),
        Name::Matrix => schema_for!(Matrix),
        Name::Plan => schema_for!(super::matrix::Schedule),
        Name::Night => schema_for!(crate::schema::HistoryEntry),
        Name::History => schema_for!(History),
        Name::Baseline => schema_for!(Baseline),
        Name::Approval => schema_for!(crate::schema::Approval),
        Name::Noise => schema_for!(Noise),
        Name::Scene => scene::schema(&context.declared),
        Name::Accept => schema_for!(super::accept::Accepted),
        Name::Calibrate => schema_for!(crate::runner::calibrate::Calibration),
        Name::Inspect => schema_for!(Inspections),
        Name::Doctor => schema_for!(doctor::Checkup),
        Name::Render => schema_for!(render::Rendered),
        Name::Init => schema_for!(init::Started),
    }
}
