//! Times the bake beside meshopt's `clod_build`, and measures its memory and its cache.
//!
//! `cargo bench --bench bake -- [--no-peer] [CASE...]`. A case is a scene, a mesh file, or a shape
//! with a number of triangles, such as `terrain:20000000`. `RAYON_NUM_THREADS` sets the cores.

#[expect(dead_code, reason = "some shapes serve only the tests")]
#[path = "../src/meshlet/build/tests/shapes.rs"]
mod shapes;

use meshgate::internals::{COMMON_SETTINGS, Options, bake_scene, quality, select};
use meshgate::{
    Mesh, MeshletRenderer, Scene, Workload,
    glam::{Vec2, Vec3},
};
use std::{env, error::Error, fs, process::Command, time::Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: [&str; 6] = [
    "terrain:2000000",
    "sphere:2000000",
    "facets:2000000",
    "soup:500000",
    "pebbles:2000000",
    "terrain:20000000",
];

fn main() -> Result<()> {
    let (flags, cases): (Vec<String>, Vec<String>) =
        env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let has = |name: &str| flags.iter().any(|flag| flag == name);
    if has("--one") {
        return measure(&cases[0], !has("--no-peer"));
    } else if !has("--bench") {
        // `cargo test --all-targets` runs benchmarks too, unoptimised.
        return Ok(());
    }
    println!("{} threads; seconds, and bytes per source triangle", rayon::current_num_threads());
    println!(
        "| Case | Triangles | Bake | `clod_build` | Cache load | Peak RAM | GPU | Fill | Levels |"
    );
    // A process for each case keeps its peak memory and its cache apart from the others'.
    for case in if cases.is_empty() { CASES.map(String::from).into() } else { cases } {
        let cache = tempfile::tempdir()?;
        let mut child = Command::new(env::current_exe()?);
        child.args(["--one", &case]).args(&flags).env("MESHGATE_CACHE", cache.path());
        child.status()?.success().then_some(()).ok_or(format!("{case} failed"))?;
    }
    Ok(())
}

fn load(case: &str) -> Result<Scene> {
    let Some((shape, Ok(triangles))) = case.split_once(':').map(|(s, n)| (s, n.parse::<u32>()))
    else {
        let declared = [COMMON_SETTINGS, MeshletRenderer::SETTINGS].concat();
        return Ok(select(&[case], &declared)?[0].load()?.scene);
    };
    let sphere = |triangles: u32| shapes::seamed_sphere((triangles / 4).isqrt());
    let pebble =
        |i: u32| shapes::moved(&sphere(256), |p| p * Vec3::new(1.0, 0.5 + i as f32 * 1e-4, 0.8));
    let meshes = match shape {
        "terrain" => vec![shapes::terrain((triangles / 2).isqrt())],
        "sphere" => vec![sphere(triangles)],
        "facets" => vec![shapes::faceted(&sphere(triangles), 0.0)],
        "soup" => vec![shapes::soup(triangles, 1)],
        "leaves" => vec![shapes::create_leaves(triangles / 2, Vec2::splat(0.012), 1)],
        "layers" => {
            let ring_count = (triangles / 8).isqrt();
            let layers = [(ring_count, 1.0), (ring_count - 3, 1.004)];
            vec![shapes::join_meshes(
                layers.map(|(rings, radius)| shapes::create_bumpy_sphere(rings, radius)),
            )]
        }
        "pebbles" => (0..triangles / 256).map(pebble).collect(),
        _ => return Err(format!("unknown shape `{shape}`").into()),
    };
    Ok(Scene { meshes, ..Scene::default() })
}

fn measure(case: &str, with_peer: bool) -> Result<()> {
    let (scene, options) = (load(case)?, Options::default());
    let triangles = scene.meshes.iter().map(|mesh| mesh.indices.len() / 3).sum::<usize>();
    // Forgets the loader's peak, on Linux.
    fs::write("/proc/self/clear_refs", "5").ok();
    let (baked, cold) = timed(|| bake_scene(&scene, &options));
    let ram = peak_bytes().map_or("-".into(), |bytes| (bytes / triangles).to_string());
    let readings = quality(&scene, &baked?, &options);
    let [gpu, fill, levels] = ["bytes_per_triangle", "meshlet_fill", "lod_levels"]
        .map(|name| readings.iter().find(|r| r.metric.name == name).map_or(f64::NAN, |r| r.value));
    let (_, warm) = timed(|| bake_scene(&scene, &options));
    let peer = with_peer.then(|| timed(|| scene.meshes.iter().for_each(clod_build)).1);
    let peer = peer.map_or("-".into(), |seconds| format!("{seconds:.2}"));
    println!(
        "| {case} | {triangles} | {cold:.2} | {peer} | {warm:.3} | {ram} | {gpu:.1} | {fill:.2} | {levels} |"
    );
    Ok(())
}

/// The peer at its lightest: its defaults for 128 triangles, positions alone, and no output kept.
fn clod_build(mesh: &Mesh) {
    let vertices = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), 12, 0);
    let vertices = vertices.expect("positions are whole vertices");
    let input = meshopt::ClodMesh::new(&mesh.indices, &vertices);
    meshopt::clod_build(meshopt::clod_default_config(128), &input, |_, _| 0);
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The whole process's, source mesh included.
fn peak_bytes() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<usize>().ok()? * 1024)
}
