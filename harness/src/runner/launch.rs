//! How to start a worker.

use crate::error::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

static CURRENT_PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());

/// What a worker runs.
#[derive(Clone)]
pub enum Program {
    /// A program that is built on meshgate.
    Workload(PathBuf),
    /// Creates a handler that answers in this process.
    #[cfg(test)]
    Mock(Arc<dyn Fn() -> Box<dyn meshgate_sdk::protocol::Handler> + Send + Sync>),
}

impl Program {
    /// The program of this process.
    pub fn find_current() -> Result<Self> {
        let file = CURRENT_PROGRAM
            .clone()
            .ok_or_else(|| Error::Failed("cannot find this program's file".into()));
        file.map(Self::Workload)
    }

    /// The file to execute.
    pub(super) fn get_file(&self) -> PathBuf {
        match self {
            Self::Workload(file) => resolve_executable(file),
            #[cfg(test)]
            Self::Mock(_) => PathBuf::new(),
        }
    }

    /// A hash of the program's file.
    pub fn hash_file(&self) -> Result<String> {
        let (file, mut hasher) = (self.get_file(), blake3::Hasher::new());
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut candidates =
            std::env::split_paths(&search_path).map(|directory| directory.join(&file));
        let file = if file.is_file() {
            file
        } else {
            candidates.find(|each| each.is_file()).unwrap_or(file.clone())
        };
        let hashed =
            std::fs::File::open(&file).and_then(|opened| hasher.update_reader(opened).map(drop));
        hashed.map_err(|cause| Error::in_file(&file, cause))?;
        Ok(hasher.finalize().to_hex()[..32].into())
    }
}

/// Whether `file` is the program of this process.
pub(super) fn is_current_program(file: &Path) -> bool {
    CURRENT_PROGRAM.as_deref() == Some(file)
}

fn resolve_executable(file: &Path) -> PathBuf {
    if cfg!(target_os = "linux")
        && is_current_program(file)
        && std::env::current_exe().ok() != *CURRENT_PROGRAM
    {
        // A rebuild has replaced the file, but later workers must run the same code.
        return "/proc/self/exe".into();
    }
    // A bare name means the file in the working directory, if there is one, before any on the PATH.
    let local = Path::new(".").join(file);
    if local.is_file() { local } else { file.into() }
}

/// A worker's program, adapter and environment.
#[derive(Clone)]
pub struct Launch {
    pub program: Program,
    pub adapter: Option<String>,
    /// A directory of WGSL files that replace the built-in ones.
    pub shader_directory: Option<PathBuf>,
    /// Variables to set, such as the driver's.
    pub environment: Vec<(String, String)>,
    pub time_budget: Option<TimeBudget>,
    /// Whether the machine seems to have a GPU, as judged without starting a driver.
    pub may_have_gpu: bool,
}

impl Launch {
    pub fn new(program: Program) -> Self {
        let (adapter, shader_directory, environment, time_budget) = Default::default();
        Self { program, adapter, shader_directory, environment, time_budget, may_have_gpu: true }
    }

    /// A guess at whether workers will open a software adapter.
    pub(super) fn expects_software(&self) -> bool {
        let adapter = self.adapter.as_deref().unwrap_or_default().to_lowercase();
        !self.may_have_gpu || ["pipe", "software"].iter().any(|word| adapter.contains(word))
    }
}

/// The total time for which the parent may wait for some workers. Its clones share it. Waiting for the
/// device's lock is not counted, so a busy device does not make a cell fail.
#[derive(Clone, Debug)]
pub struct TimeBudget {
    pub(super) total: Duration,
    spent: Arc<Mutex<Duration>>,
}

impl TimeBudget {
    pub fn new(total: Duration) -> Self {
        Self { total, spent: Arc::default() }
    }

    /// Spends `duration`, and returns what remains.
    pub(super) fn spend_time(&self, duration: Duration) -> Duration {
        let mut spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        *spent += duration;
        self.total.saturating_sub(*spent)
    }
}
