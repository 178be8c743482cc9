//! The command line.

use std::{path::PathBuf, str::FromStr};

use bevy::{math::UVec2, pbr::experimental::meshlet};

use crate::Result;

pub const USAGE: &str = "\
usage: bevy-peer WORKLOAD.glb [options]

  --size WxH          render target size (default 1920x1080)
  --warmup N          frames at keyframe 0 once all pipelines are compiled (default 60)
  --laps N            timed runs along the camera path (default 3)
  --compute-laps N    further runs without the hardware raster and the resolves (default 0)
  --check K,K,...     the keyframes that are read back and checked (default 0)
  --pictures FOLDER   save each of them there, as K.png
  --wait              once all is baked and compiled, wait for a line on standard input
  --cluster-slots N   Bevy's cluster_buffer_slots (default 16777216, if the adapter allows)
  --quantization N    Bevy's vertex position quantization factor (default 4: 1/16 cm)
  --ballast N         untimed GPU work between frames, to hold the clocks up (try 3000000)
  --per-keyframe      also print each span's median at every keyframe
  --bevy-spans        also run Bevy's RenderDiagnosticsPlugin, as a cross-check
  --timeout SECONDS   give up after this long, with exit status 124 (default 540)";

pub struct Options {
    pub workload: PathBuf,
    pub size: UVec2,
    pub warmup: usize,
    pub laps: usize,
    pub compute_laps: usize,
    pub check: Vec<usize>,
    pub pictures: Option<PathBuf>,
    pub wait: bool,
    pub cluster_slots: Option<u32>,
    pub quantization: u8,
    pub ballast: u32,
    pub per_keyframe: bool,
    pub bevy_spans: bool,
    pub timeout_seconds: u64,
}

impl Options {
    /// Returns `None` when help was asked for.
    pub fn parse(mut args: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let mut options = Self {
            workload: PathBuf::new(),
            size: UVec2::new(1920, 1080),
            warmup: 60,
            laps: 3,
            compute_laps: 0,
            check: vec![0],
            pictures: None,
            wait: false,
            cluster_slots: None,
            quantization: meshlet::MESHLET_DEFAULT_VERTEX_POSITION_QUANTIZATION_FACTOR,
            ballast: 0,
            per_keyframe: false,
            bevy_spans: false,
            timeout_seconds: 540,
        };
        let mut workload = None;
        while let Some(arg) = args.next() {
            let mut value = || args.next().ok_or_else(|| format!("{arg} needs a value"));
            match arg.as_str() {
                "-h" | "--help" => return Ok(None),
                "--size" => {
                    let text = value()?;
                    let (w, h) = text.split_once('x').ok_or("--size takes WIDTHxHEIGHT")?;
                    options.size = UVec2::new(number(&arg, w)?, number(&arg, h)?);
                }
                "--warmup" => options.warmup = number(&arg, &value()?)?,
                "--laps" => options.laps = number(&arg, &value()?)?,
                "--compute-laps" => options.compute_laps = number(&arg, &value()?)?,
                "--check" => {
                    let text = value()?;
                    let keyframes = text.split(',').map(|k| number(&arg, k));
                    options.check = keyframes.collect::<Result<_>>()?;
                }
                "--pictures" => options.pictures = Some(value()?.into()),
                "--wait" => options.wait = true,
                "--cluster-slots" => options.cluster_slots = Some(number(&arg, &value()?)?),
                "--quantization" => options.quantization = number(&arg, &value()?)?,
                "--ballast" => options.ballast = number(&arg, &value()?)?,
                "--per-keyframe" => options.per_keyframe = true,
                "--bevy-spans" => options.bevy_spans = true,
                "--timeout" => options.timeout_seconds = number(&arg, &value()?)?,
                _ if arg.starts_with('-') || workload.is_some() => {
                    return Err(format!("unexpected argument {arg}\n{USAGE}").into());
                }
                _ => workload = Some(PathBuf::from(arg)),
            }
        }
        options.workload = workload.ok_or_else(|| format!("no workload given\n{USAGE}"))?;
        if options.size.min_element() == 0 || options.laps == 0 {
            return Err("--size and --laps must be above zero".into());
        }
        if options.quantization > 16 {
            return Err("--quantization must be 16 or less".into());
        }
        Ok(Some(options))
    }
}

fn number<T: FromStr>(flag: &str, text: &str) -> Result<T> {
    text.parse().map_err(|_| format!("{flag}: {text:?} is not a whole number in range").into())
}
