//! Approvals: a small JSON file for each accepted case and device, in `approvals/` under the baselines.

use super::files::{list_entries, read_document, resolve_inside};
use super::json::write_json;
use crate::error::{Error, Result};
use crate::schema::words::to_file_name;
use crate::schema::{Approval, BASELINE_SCHEMA};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The approvals of one project.
#[derive(Clone, Debug)]
pub struct ApprovalStore {
    directory: PathBuf,
}

impl ApprovalStore {
    /// The approvals under the baselines directory `root`. There need be none.
    pub fn new(root: &Path) -> Self {
        Self { directory: root.join("approvals") }
    }

    pub fn get_directory(&self) -> &Path {
        &self.directory
    }

    pub fn get_file_name(approval: &Approval) -> String {
        format!("{}.{}.json", to_file_name(&approval.case), to_file_name(&approval.device))
    }

    /// Every approval, by file name.
    pub fn read_approvals(&self) -> Result<BTreeMap<String, Approval>> {
        let named = list_entries(&self.directory)
            .filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path)));
        let files = named.filter(|(name, _)| name.ends_with(".json") && !name.starts_with('.'));
        files
            .map(|(name, path)| Ok((name, read_document(&path, "approval", BASELINE_SCHEMA)?)))
            .collect()
    }

    pub fn save_approval(&self, approval: &Approval) -> Result<()> {
        write_json(&self.directory.join(Self::get_file_name(approval)), approval)
    }

    pub fn remove_approval(&self, name: &str) -> Result<()> {
        let file = resolve_inside(&self.directory, name)?;
        std::fs::remove_file(&file).map_err(|cause| Error::writing(&file, cause))
    }
}
