//! Baselines, approvals, runs and history on disk.

mod approvals;
mod baselines;
mod device_lock;
mod files;
mod history;
mod images;
mod json;
mod matrices;
mod retention;
mod run_directory;
mod saved_run;

pub use crate::atomic::{write_atomic, write_image};
pub use approvals::ApprovalStore;
pub use baselines::{BaselineStore, BaselineWithImages};
pub use device_lock::DeviceLock;
pub use files::{read_document, resolve_inside};
pub use history::{add_history_entry, read_history_entries};
pub use images::{EncodedImages, decode_image, read_image, read_key_frames};
pub use json::{format_json, write_json};
pub use matrices::SavedMatrix;
pub use run_directory::{RecordKind, RunDirectory, supersede_latest_run};
pub use saved_run::SavedRun;
