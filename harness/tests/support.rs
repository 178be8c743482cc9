//! A temporary project in which to run the program, cut off from the user's own.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A scene that takes a moment: one case, `tiny/orbit`, of four frames.
pub const TINY: &str = r#"
[settings]
size = "96x64"

[[objects]]
sculpt = { triangles = 2_000, seed = 1 }

[[paths]]
name = "orbit"
frames = 4
orbit = {}
"#;

/// Limits so wide that a busy machine cannot make a paired test wait.
pub const LOOSE: &str = "--set gate.tolerance=100000% --set time.laps=2 --set time.workers=4";

/// An empty directory, removed when this is dropped.
pub struct Project {
    directory: tempfile::TempDir,
    binary: PathBuf,
}

/// What a command did.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self::using(Path::new(env!("CARGO_BIN_EXE_meshgate")))
    }

    /// The same, for another program built on meshgate.
    pub fn using(binary: &Path) -> Self {
        Self { directory: tempfile::tempdir().unwrap(), binary: binary.to_owned() }
    }

    /// A project whose `scenes/` holds [`TINY`].
    pub fn tiny() -> Self {
        let project = Self::new();
        project.write("scenes/tiny.toml", TINY);
        project
    }

    /// A project whose `scenes/` holds `scene`, with an accepted run of it.
    pub fn with_baseline(scene: &str) -> Self {
        let project = Self::new();
        project.write("scenes/tiny.toml", scene);
        project.run("run --set time.laps=1").exits(0);
        project.run("accept").exits(0);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|e| panic!("{name}: {e}"))
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The program, with `line` split at spaces as its arguments. It has a GPU lock and a cache of its own.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(line.split_whitespace()).current_dir(self.directory.path());
        command.env("MESHGATE_LOCK_DIR", self.path(".locks"));
        command.env("MESHGATE_CACHE", self.path(".cache"));
        for name in ["GITHUB_STEP_SUMMARY", "GITHUB_ACTIONS", "CI", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        command
    }

    /// A shell's `script`, in which `"$0" "$@"` is that command.
    #[cfg(unix)]
    pub fn in_shell(&self, script: &str, line: &str) -> Command {
        let (usual, mut command) = (self.command(line), Command::new("sh"));
        command.args(["-c", script]).arg(usual.get_program()).args(usual.get_args());
        for (name, value) in usual.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(self.directory.path());
        command
    }

    /// That command, where no file can grow past 512 bytes.
    #[cfg(unix)]
    pub fn on_a_full_disk(&self, line: &str) -> Command {
        self.in_shell(r#"trap '' XFSZ; ulimit -f 1; exec "$0" "$@""#, line)
    }

    /// Writes a built-in shader to `edited/`, with one replacement.
    pub fn edit_shader(&self, file: &str, from: &str, to: &str) {
        let built_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders").join(file);
        let text = std::fs::read_to_string(built_in).unwrap();
        assert!(text.contains(from), "{file} no longer has `{from}`");
        self.write(&format!("edited/{file}"), text.replace(from, to));
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Requires this exit code, and no panic.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let as_expected = self.code == Some(code) && !self.stderr.contains("panicked");
        assert!(as_expected, "exit {:?}, not {code}\n{}\n{}", self.code, self.stdout, self.stderr);
        self
    }

    /// Requires `text` on either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "`{text}` is missing from:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard output, which must be JSON alone.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|e| panic!("{e}:\n{}", self.stdout))
    }
}

/// Every file in and below `directory`.
pub fn files(directory: &Path) -> Vec<PathBuf> {
    let entries = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The ICD file of a second version of lavapipe.
pub fn get_second_lavapipe() -> String {
    std::env::var("MESHGATE_TEST_LAVAPIPE_ICD")
        .expect("MESHGATE_TEST_LAVAPIPE_ICD names a second lavapipe's ICD file")
}

/// Makes the shading pass run `statement` on each pixel's `color`.
pub fn edit_color(project: &Project, statement: &str) {
    let store = "textureStore(image, pixel, vec4(color, 1.0));";
    project.edit_shader("shade.wgsl", store, &format!("{statement}\n{store}"));
}

/// The first case's verdict, which must include a finding for `reason`.
#[track_caller]
pub fn find_verdict(outcome: &Outcome, reason: &str) -> Value {
    let verdict = outcome.json()["cases"][0]["verdict"].take();
    let findings = verdict["findings"].as_array().unwrap();
    assert!(findings.iter().any(|finding| finding["reason"] == reason), "{verdict:#}");
    verdict
}

/// Seeded times of up to `longest_ms` at which to kill a process: `count`, or `MESHGATE_TEST_KILLS`.
pub fn random_moments(count: usize, longest_ms: u64) -> impl Iterator<Item = std::time::Duration> {
    let count = std::env::var("MESHGATE_TEST_KILLS").map_or(count, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| std::time::Duration::from_micros(random.u64(..longest_ms * 1000)))
}
