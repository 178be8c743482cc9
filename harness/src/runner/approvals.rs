//! The approvals that a paired gate consults.

use crate::analysis::approval::{has_same_inputs, matches_change};
use crate::error::Result;
use crate::schema::{Approval, Fingerprint, Sides};
use crate::store::ApprovalStore;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A project's approvals, and which of them have proved stale.
#[derive(Default)]
pub struct ApprovalIndex {
    /// By file name.
    approvals: BTreeMap<String, Approval>,
    /// The approvals that the baseline's tree holds, if that tree is known.
    merged: Option<BTreeMap<String, Approval>>,
    stale: BTreeSet<String>,
}

impl ApprovalIndex {
    /// Reads the approvals under `baselines`, and those under the same path in `baseline_tree`.
    pub fn load(baselines: &Path, baseline_tree: Option<&Path>) -> Result<Self> {
        let relative = baselines
            .strip_prefix(std::env::current_dir().unwrap_or_default())
            .unwrap_or(baselines);
        let merged = baseline_tree
            .filter(|_| relative.is_relative())
            .map(|tree| ApprovalStore::new(&tree.join(relative)).read_approvals())
            .transpose()?;
        Ok(Self {
            approvals: ApprovalStore::new(baselines).read_approvals()?,
            merged,
            stale: BTreeSet::new(),
        })
    }

    /// Whether the baseline's tree holds the approval `name`; `None` if that is unknown.
    fn is_merged(&self, name: &str) -> Option<bool> {
        self.merged.as_ref().map(|merged| merged.get(name) == self.approvals.get(name))
    }

    /// The approval of `change` to the case `id`, with its file name. One from `device` is preferred.
    pub fn find_approval(
        &mut self,
        id: &str,
        change: &Sides<Fingerprint>,
        device: &str,
    ) -> Option<(String, Approval)> {
        let mut matching = Vec::new();
        for (name, approval) in self.approvals.iter().filter(|(_, approval)| approval.case == id) {
            let (approved, is_merged) = (approval.change.as_ref(), self.is_merged(name));
            if approved
                .is_some_and(|approved| matches_change(approved, change, is_merged == Some(false)))
            {
                matching.push((name.clone(), approval.clone()));
            } else if is_merged == Some(true)
                || approval.device == device
                    && !approved.is_some_and(|approved| has_same_inputs(approved, change))
            {
                self.stale.insert(name.clone());
            }
        }
        matching.into_iter().max_by_key(|(_, approval)| approval.device == device)
    }

    /// Whether the removal of the case `id` is approved.
    pub fn approves_removal(&self, id: &str) -> bool {
        let mut approvals = self.approvals.iter();
        approvals.any(|(name, each)| {
            each.case == id && each.change.is_none() && self.is_merged(name) != Some(true)
        })
    }

    /// The file names of the approvals that match no change any more.
    pub fn list_stale(&self) -> Vec<String> {
        let is_merged_removal = |name: &&String| {
            self.approvals[*name].change.is_none() && self.is_merged(name) == Some(true)
        };
        Vec::from_iter(
            self.approvals
                .keys()
                .filter(is_merged_removal)
                .chain(&self.stale)
                .cloned()
                .collect::<BTreeSet<_>>(),
        )
    }
}
