//! One command at a time on each GPU.

use crate::error::{Error, Result, print_diagnostic};
use meshgate_sdk::protocol::WorkerInfo;
use std::fs::{File, TryLockError};
use std::path::PathBuf;

/// Names the directory of the locks, which containers that share a GPU must share too.
const DIRECTORY_VARIABLE: &str = "MESHGATE_LOCK_DIR";

/// The exclusive use of a device. The system releases it however this process ends.
#[derive(Debug)]
pub struct DeviceLock {
    _file: File,
}

impl DeviceLock {
    /// Waits until no other command holds the device of `worker`.
    pub fn acquire(worker: &WorkerInfo) -> Result<Self> {
        let identity = match worker.pci_bus_id.as_str() {
            _ if worker.device.software => "cpu",
            "" => &worker.device.name,
            bus_id => bus_id,
        };
        let name: String = identity.chars().filter(char::is_ascii_alphanumeric).collect();
        // `TMPDIR` often differs between the jobs of one runner.
        let shared = PathBuf::from("/tmp");
        let get_default =
            || if cfg!(unix) && shared.is_dir() { shared } else { std::env::temp_dir() };
        let directory =
            std::env::var_os(DIRECTORY_VARIABLE).map_or_else(get_default, PathBuf::from);
        let path = directory.join(format!("meshgate-{name}.lock"));
        let describe = |cause| {
            let path = path.display();
            Error::Failed(format!(
                "cannot lock {path}: {cause}; set {DIRECTORY_VARIABLE} to a writable directory"
            ))
        };
        // The file may be another user's, and a lock needs only read access.
        let created = std::fs::create_dir_all(&directory).and_then(|()| File::create_new(&path));
        let file =
            created.or_else(|cause| File::open(&path).map_err(|_| cause)).map_err(describe)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                print_diagnostic(format!(
                    "waiting for another run to finish with {}",
                    worker.device.name
                ));
                file.lock().map_err(describe)?;
            }
            Err(TryLockError::Error(cause)) => return Err(describe(cause)),
            Ok(()) => {}
        }
        Ok(Self { _file: file })
    }
}
