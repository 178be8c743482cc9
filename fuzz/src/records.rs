//! No command that reads a stored record panics on one, or writes outside its output folders.
//!
//! An input takes the place of the sample of its kind in `harness/tests/formats/`.
#![no_main]

mod json;

use meshgate::MeshletRenderer;
use meshgate::internals::run;
use std::{fs, path::Path, process::Command, sync::LazyLock};

/// A key that tells the kind, the sample's file, and the commands that read it.
const KINDS: [(&str, &str, &[&str]); 6] = [
    (
        "\"painter\"",
        "baselines-1/vulkan-llvmpipe/tiny.orbit.96x64.4f.json",
        &[
            "accept sound --baselines in/baselines-1 --dry-run",
            "accept sound --baselines in/baselines-1 --dry-run --only times",
        ],
    ),
    (
        "\"cells\"",
        "matrix-1/matrix.json",
        &[
            "report in/matrix-1 --format",
            "merge in/matrix-1 --allow-gaps --out out",
            "history in/matrix-1 --store out --out out",
        ],
    ),
    ("\"variants\"", "sweep-1/sweep.json", &["report in/sweep-1 --format"]),
    ("\"series\"", "history-1/history.json", &["report in/history-1 --format"]),
    ("\"rows\"", "nights-1/1.json", &["history --store in/nights-1 --out out"]),
    (
        "\"cases\"",
        "run-1/run.json",
        &[
            "report in/run-1 --format",
            "accept in/run-1 --baselines out",
            "compare sound in/run-1 --out out",
            "compare in/run-1 sound --out out",
            "compare in/run-1 in/run-1 --out out",
            "history in/run-1 --store out --out out",
        ],
    ),
];
const FORMATS: [&str; 9] = [
    "text",
    "html",
    "markdown",
    "csv",
    "csv-frames",
    "junit",
    "bencher",
    "github-benchmark",
    "trace",
];

/// The current folder, which holds `in`, `sound` and `out`.
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../harness/tests/formats");
    for (from, to) in [(samples.join("run-1"), "sound"), (samples, "in")] {
        Command::new("cp").arg("-r").args([from, folder.path().join(to)]).status().unwrap();
    }
    std::env::set_current_dir(&folder).unwrap();
    folder
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    json::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (folder, text) = (FOLDER.path(), String::from_utf8_lossy(data));
    let Some((_, file, lines)) = KINDS.iter().find(|(key, ..)| text.contains(key)) else { return };
    fs::write(folder.join("in").join(file), data).unwrap();
    for line in *lines {
        let formats = if line.ends_with("--format") { &FORMATS[..] } else { &[""] };
        for format in formats {
            let line = format!("meshgate {line} {format}");
            let words = line.split_whitespace().map(Into::into).collect();
            if run::<MeshletRenderer>(words) == 2 && *format == FORMATS[0] {
                break;
            }
        }
        let _ = fs::remove_dir_all("out");
        assert_eq!(folder.read_dir().unwrap().count(), 2, "`{line}` wrote outside its folders");
    }
});
