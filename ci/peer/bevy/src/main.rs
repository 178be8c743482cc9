//! Times Bevy's meshlet renderer, headless, on a glTF workload. See `../README.md`.

mod bake;
mod ballast;
mod census;
mod gpu;
mod options;
mod probe;
mod report;
mod scene;
mod workload;

use std::{collections::BTreeMap, fmt::Display, io::Write, sync::Mutex, time::Duration};

use bevy::{
    app::App,
    log::{Level, LogPlugin},
    math::Vec3,
    render::{renderer::RenderDevice, settings::RenderResources},
    transform::components::Transform,
};
use serde_json::{Value, json};

use options::Options;
use probe::{Frame, Purpose};
use scene::Scene;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Frames in a row with nothing left to compile before the warm-up starts.
const SETTLED_FRAMES: usize = 5;

static PHASE: Mutex<&str> = Mutex::new("starting");

fn main() {
    // A panic on one of Bevy's threads could leave the others waiting for it.
    std::panic::set_hook(Box::new(|panic| fail(panic)));
    match Options::parse(std::env::args().skip(1)) {
        Ok(Some(options)) => run(&options).unwrap_or_else(|error| fail(error)),
        Ok(None) => println!("{}", options::USAGE),
        Err(error) => fail(error),
    }
    exit(0)
}

fn run(options: &Options) -> Result<()> {
    let timeout = Duration::from_secs(options.timeout_seconds);
    std::thread::spawn(move || {
        std::thread::sleep(timeout);
        let phase = *PHASE.lock().unwrap();
        eprintln!("bevy-peer: timed out after {timeout:?} while {phase}");
        exit(124)
    });

    enter("reading the workload");
    let workload = workload::load(&options.workload)
        .map_err(|error| format!("{}: {error}", options.workload.display()))?;
    let path = &workload.path;
    if options.check.iter().any(|&keyframe| keyframe >= path.len()) {
        return Err(format!("--check must be below {}", path.len()).into());
    }
    if (workload.instances.iter()).any(|(_, t)| !t.scale.abs().abs_diff_eq(Vec3::ONE, 0.01)) {
        eprintln!("bevy-peer: warning: some nodes are scaled, which Bevy's LOD error ignores");
    }

    enter("opening the GPU");
    let mut app = App::new();
    app.add_plugins(LogPlugin { level: Level::WARN, ..LogPlugin::default() });
    let gpu = gpu::open()?;
    let RenderResources(device, queue, adapter, ..) = &gpu;
    let cluster_slots = gpu::cluster_slots(device, options.cluster_slots)?;
    let largest = device.limits().max_texture_dimension_2d;
    if options.size.max_element() > largest {
        return Err(format!("--size must be at most {largest} a side on this adapter").into());
    }

    enter("baking meshlets");
    let (baked, bake_report) = bake::bake(&workload.meshes, options.quantization)?;

    enter("compiling pipelines");
    let mut scene = Scene::new(app, &gpu, cluster_slots, options, &workload, baked);
    let mut settled = 0;
    while settled < SETTLED_FRAMES {
        scene.draw(path[0], Purpose::Untimed)?;
        settled = if scene.probe.ready() { settled + 1 } else { 0 };
    }

    if options.wait {
        enter("waiting");
        std::io::stdin().read_line(&mut String::new())?;
    }

    enter("warming up");
    for _ in 0..options.warmup {
        scene.draw(path[0], Purpose::Untimed)?;
    }
    scene.take_bevy_spans();

    enter("timing");
    let mut bevy_spans = BTreeMap::<String, Vec<f64>>::new();
    for frame in 0..options.laps * path.len() {
        scene.draw(path[frame % path.len()], Purpose::Timed(frame))?;
        for (span, ms) in scene.take_bevy_spans() {
            bevy_spans.entry(span).or_default().push(ms);
        }
    }

    enter("reading back");
    let checked = (options.check.iter())
        .map(|&keyframe| check(&mut scene, device, options, path, keyframe))
        .collect::<Result<Vec<_>>>()?;

    let whole = options.laps * path.len();
    if options.compute_laps > 0 {
        enter("timing the compute passes");
        scene.keep_to_compute();
        for _ in 0..options.warmup {
            scene.draw(path[0], Purpose::Untimed)?;
        }
        for frame in 0..options.compute_laps * path.len() {
            scene.draw(path[frame % path.len()], Purpose::Timed(whole + frame))?;
        }
        scene.draw(path[0], Purpose::Untimed)?;
    }
    let frames = scene.probe.frames(device, queue)?;
    let (frames, compute_frames) = frames.split_at(whole);
    let triangles = scene.census.triangles(device)?;

    let summary = |samples: &[f64]| report::lap_summary(samples, path.len(), options.per_keyframe);
    let span = |ms: fn(&Frame) -> f64| summary(&frames.iter().map(ms).collect::<Vec<_>>());
    let mut result = json!({
        "renderer": "bevy 0.19.1 meshlet",
        "workload": options.workload.file_name().map(|name| name.to_string_lossy()),
        "adapter": {
            "name": adapter.name,
            "type": format!("{:?}", adapter.device_type),
            "backend": adapter.backend.to_str(),
            "driver": format!("{} {}", adapter.driver, adapter.driver_info),
        },
        "size": options.size.to_array(),
        "cluster_slots": cluster_slots,
        "instances": workload.instances.len(),
        "instanced_triangles": (workload.instances.iter())
            .map(|&(mesh, _)| bake::triangles(&workload.meshes[mesh]) as u64)
            .sum::<u64>(),
        "keyframes": path.len(),
        "timed_frames": frames.len(),
        "bake": bake_report,
        "gpu_ms": {
            "visibility": span(|f| f.visibility),
            "shading": span(|f| f.shading),
            "visibility_plus_shading": span(|f| f.visibility + f.shading),
            "frame": span(|f| f.gpu),
        },
        "wall_ms": span(|f| f.wall),
        "drawn_triangles": summary(&triangles[..whole]),
        "checked_frames": checked,
    });
    if !compute_frames.is_empty() {
        let samples: Vec<_> = compute_frames.iter().map(|f| f.visibility).collect();
        result["gpu_ms"]["compute_passes"] = summary(&samples);
    }
    for (span, samples) in bevy_spans {
        let entry = &mut result["bevy_spans_gpu_ms"][span];
        *entry = report::summary(&samples);
        entry["samples"] = samples.len().into();
    }
    println!("{result}");
    // The render thread is still running: leave without tearing the device down under it.
    exit(0)
}

/// Draws a keyframe again, so that its readback is in no timing, and saves it if asked to. The
/// keyframes before it give it the occlusion history that it had in the first lap.
fn check(
    scene: &mut Scene,
    device: &RenderDevice,
    options: &Options,
    path: &[Transform],
    keyframe: usize,
) -> Result<Value> {
    for back in [2, 1] {
        scene.draw(path[keyframe.saturating_sub(back)], Purpose::Untimed)?;
    }
    scene.draw(path[keyframe], Purpose::Capture)?;
    scene.draw(path[keyframe], Purpose::Untimed)?;
    let pixels = scene.probe.pixels(device)?;
    if let Some(folder) = &options.pictures {
        let png = folder.join(format!("{keyframe}.png"));
        report::write_png(&png, options.size, &pixels)
            .map_err(|error| format!("{}: {error}", png.display()))?;
    }
    let coverage = report::coverage(&pixels);
    if coverage == 0.0 {
        return Err(format!("keyframe {keyframe} is blank, so the times would mean nothing").into());
    }
    Ok(json!({ "keyframe": keyframe, "coverage": report::round(coverage) }))
}

fn enter(phase: &'static str) {
    *PHASE.lock().unwrap() = phase;
    eprintln!("bevy-peer: {phase}");
}

fn fail(message: impl Display) -> ! {
    writeln!(std::io::stderr(), "bevy-peer: error: {message}").ok();
    exit(1)
}

/// Ends the process without its exit handlers, in which a busy graphics driver can crash or hang.
fn exit(status: i32) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    _exit(status)
}
