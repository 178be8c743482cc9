//! Joins the shards of a matrix, if they are the parts of one whole.

use crate::error::{Error, Result};
use crate::schema::words::{pluralize_count, shorten_hash};
use crate::schema::{Cell, CellId, CellStatus, Matrix, Provenance};
use std::collections::{BTreeMap, HashMap};

/// A shard, with its name for error messages.
pub type NamedShard<'a> = (String, &'a Matrix);

/// Says how the code behind two results differs, if it does.
pub fn describe_code_difference(one: &Provenance, other: &Provenance) -> Option<String> {
    let list_properties = |provenance: &Provenance| {
        let changes = if provenance.dirty { " with uncommitted changes" } else { "" };
        [
            ("commit", format!("{}{changes}", provenance.commit.as_deref().unwrap_or("none"))),
            ("workload", provenance.workload.clone()),
            ("meshgate version", provenance.meshgate_version.clone()),
            ("shader hash", shorten_hash(&provenance.shader_hash)),
        ]
    };
    let differing = list_properties(one)
        .into_iter()
        .zip(list_properties(other))
        .find(|(one, other)| one != other);
    differing.map(|((what, one), (_, other))| {
        format!("the {what} is {one} in one, and {other} in the other")
    })
}

/// The whole matrix, and for each of its cells the shard that it came from. With `allow_gaps`, a
/// cell that no shard has is a failure.
pub fn merge_shards(
    shards: &[NamedShard<'_>],
    allow_gaps: bool,
) -> Result<(Matrix, Vec<Option<usize>>)> {
    let (first_name, first) =
        shards.first().ok_or_else(|| Error::Input("no shard was given".into()))?;
    let mut cells_by_id: HashMap<CellId, (usize, &Cell)> = HashMap::new();
    let mut devices = BTreeMap::new();
    for (index, (name, shard)) in shards.iter().enumerate() {
        let refuse = |other: &str, cause: String| {
            Err(Error::Input(format!("{other} and {name} cannot be merged: {cause}")))
        };
        if let Some(cause) = describe_code_difference(&first.provenance, &shard.provenance) {
            return refuse(first_name, cause);
        } else if shard.plan != first.plan {
            return refuse(
                first_name,
                "they were planned with other devices, scenes or settings".into(),
            );
        }
        for (label, device) in &shard.devices {
            match devices.insert(label, (name, device)) {
                Some((other, known)) if known != device => {
                    return refuse(
                        other,
                        format!("`{label}` is {known} in one, and {device} in the other"),
                    );
                }
                _ => {}
            }
        }
        for cell in &shard.cells {
            if let Some((other, _)) = cells_by_id.insert(cell.get_id(), (index, cell)) {
                return refuse(&shards[other].0, format!("both have {}", cell.get_id()));
            }
        }
    }
    let ids = first.plan.get_cell_ids().map_err(|e| e.about(first_name))?;
    let gaps: Vec<&CellId> = ids.iter().filter(|id| !cells_by_id.contains_key(id)).collect();
    if let Some(gap) = gaps.first().filter(|_| !allow_gaps) {
        return Err(Error::Input(format!(
            "no shard has {} of the plan's {}, such as {gap}; run what is missing, or count it as \
             failed with --allow-gaps",
            gaps.len(),
            pluralize_count(ids.len(), "cell")
        )));
    }
    let take_cell = |id: CellId| match cells_by_id.remove(&id) {
        Some((shard, cell)) => (cell.clone(), Some(shard)),
        None => (
            Cell::without_result(id, CellStatus::Failed, Some("no shard reported it".into())),
            None,
        ),
    };
    let (cells, sources) = ids.into_iter().map(take_cell).unzip();
    if let Some((id, (shard, _))) = cells_by_id.iter().next() {
        return Err(Error::Input(format!("{}: {id} is not in its plan", shards[*shard].0)));
    }
    let mut findings = Vec::new();
    for finding in shards.iter().flat_map(|(_, shard)| &shard.findings) {
        if !findings.contains(finding) {
            findings.push(finding.clone());
        }
    }
    let all = shards.iter().map(|(_, shard)| &shard.provenance);
    let matrix = Matrix {
        complete: true,
        part: None,
        provenance: all
            .min_by_key(|provenance| &provenance.started)
            .unwrap_or(&first.provenance)
            .clone(),
        devices: devices
            .into_iter()
            .map(|(label, (_, device))| (label.clone(), device.clone()))
            .collect(),
        cells,
        findings,
        ..(*first).clone()
    };
    Ok((matrix, sources))
}
