//! Measures every case and variant on every device, a cell at a time.

mod agreement;
mod cell;
mod devices;
mod findings;

pub use devices::discover_devices;
pub use findings::conclude_matrix;

use super::case_spec::CaseSpec;
use super::launch::{Launch, TimeBudget};
use super::preflight::check_cases;
use super::progress::Progress;
use super::scheduler::Scheduler;
use super::suite::{Purpose, Suite};
use super::suite_checks::Selection;
use super::worker_pool::{CANDIDATE, WorkerPool};
use crate::analysis::shards::describe_code_difference;
use crate::error::{Error, Result, suggest};
use crate::schema::{
    Baseline, Cell, CellId, CellStatus, Device, Finding, Matrix, Plan, Run, Shard, Status,
};
use crate::settings::fleet::{Fleet, Member};
use crate::store::{BaselineStore, RunDirectory};
use std::collections::{HashMap, HashSet};
use std::{path::PathBuf, time::Duration};

/// A whole matrix, of which this process may run a part.
pub struct MatrixSpec {
    pub fleet: Fleet,
    /// Whether a fleet file named the devices, which then must work. Discovered ones need not.
    pub has_named_devices: bool,
    pub cases: Vec<CaseSpec>,
    pub selection: Selection,
    pub launch: Launch,
    pub baselines: PathBuf,
    /// The total time that a cell's workers may take.
    pub cell_timeout: Duration,
    /// Whether a cell with no baseline is not comparable.
    pub requires_baselines: bool,
}

impl MatrixSpec {
    /// The same on every machine that is given the same arguments.
    pub fn build_plan(&self) -> Result<Plan> {
        let variants = self.fleet.grid.variants()?;
        let devices: Vec<String> =
            self.fleet.devices.iter().map(|member| member.name.clone()).collect();
        let members = self.has_named_devices.then_some(&self.fleet.devices);
        // The path of a scene's file may differ between machines.
        let cases: Vec<_> =
            self.cases.iter().map(|case| (&case.id, &case.settings, &case.budgets)).collect();
        let all = serde_json::json!([devices, members, cases, variants, self.requires_baselines])
            .to_string();
        let fingerprint = blake3::hash(all.as_bytes()).to_hex()[..32].into();
        Ok(Plan {
            fingerprint,
            devices,
            cases: self.cases.iter().map(|case| case.id.clone()).collect(),
            variants,
        })
    }

    /// Refuses an invalid scene or budget among `ids`, as read on the first device that opens. Any other
    /// error is left to the cells.
    pub fn check_input(&self, ids: &[CellId]) -> Result<()> {
        let cases = self.cases.iter().filter(|case| {
            (case.has_file() || !case.budgets.is_empty()) && ids.iter().any(|id| id.case == case.id)
        });
        let sides = Vec::from_iter(cases.map(|case| vec![case.clone()]));
        let mut members =
            self.fleet.devices.iter().filter(|member| {
                !sides.is_empty() && ids.iter().any(|id| id.device == member.name)
            });
        let scheduler =
            members.find_map(|member| Scheduler::start(&[self.build_launch(member)], 1, &[]).ok());
        match scheduler.map(|mut scheduler| check_cases(&mut scheduler, &sides, false)) {
            Some(Err(error @ Error::Input(_))) => Err(error),
            _ => Ok(()),
        }
    }

    /// Measures those of `ids` that `matrix` lacks, and saves it in `directory` after each.
    pub fn measure_cells(
        &self,
        matrix: &mut Matrix,
        ids: &[CellId],
        directory: &RunDirectory,
    ) -> Result<()> {
        let (mut progress, cell_count) =
            (Progress::new(ids.len()), matrix.plan.get_cell_ids()?.len());
        let cases: HashMap<&str, &CaseSpec> =
            self.cases.iter().map(|case| (&*case.id, case)).collect();
        for member in
            self.fleet.devices.iter().filter(|member| ids.iter().any(|id| id.device == member.name))
        {
            let baselines = self
                .open_device(member)
                .and_then(|device| self.add_device(matrix, member, device, &mut progress));
            let finished: HashSet<CellId> = matrix.cells.iter().map(Cell::get_id).collect();
            for id in ids.iter().filter(|id| id.device == member.name) {
                if finished.contains(id) {
                    progress.start_step(&format!("{id}: kept"));
                    continue;
                }
                progress.start_step(&id.to_string());
                let suite = self.build_suite(member, cases[&*id.case], id, cell_count);
                matrix.cells.push(match &baselines {
                    Ok(baselines) => cell::measure_cell(
                        id.clone(),
                        &suite,
                        baselines,
                        directory.get_path(),
                        &mut progress,
                    ),
                    Err(error) => self.describe_absent_cell(id.clone(), error),
                });
                self.mark_known_failures(matrix);
                directory.write_record(matrix)?;
            }
        }
        let order: HashMap<&CellId, usize> = ids.iter().zip(0..).collect();
        matrix.cells.sort_by_cached_key(|cell| order.get(&cell.get_id()).copied());
        self.mark_known_failures(matrix);
        if !self.has_named_devices && self.launch.adapter.is_none() {
            matrix.findings.extend(findings::find_missing_devices(
                matrix,
                &self.baselines,
                self.requires_baselines,
            ));
        }
        matrix.complete = true;
        Ok(())
    }

    fn build_suite(
        &self,
        member: &Member,
        case: &CaseSpec,
        id: &CellId,
        cell_count: usize,
    ) -> Suite {
        let purpose = if self.requires_baselines { Purpose::Gate } else { Purpose::GateIfPossible };
        let (cases, overrides) =
            (vec![case.with_settings(&id.settings)], self.fleet.grid.fixed.clone());
        let suite = Suite::new(
            purpose,
            cases,
            self.build_launch(member),
            self.baselines.clone(),
            overrides,
        );
        Suite {
            case_count: cell_count,
            fleet_device: Some(member.name.clone()),
            variant: id.settings.clone(),
            ..suite
        }
    }

    fn build_launch(&self, member: &Member) -> Launch {
        Launch {
            adapter: Some(member.adapter.clone()),
            environment: member.environment.clone(),
            time_budget: Some(TimeBudget::new(self.cell_timeout)),
            ..self.launch.clone()
        }
    }

    fn mark_known_failures(&self, matrix: &mut Matrix) {
        for cell in &mut matrix.cells {
            cell.known_failure = self
                .fleet
                .known_failures
                .iter()
                .any(|known| known.covers(&cell.device, &cell.case, &cell.settings));
        }
    }

    /// Tries the device once, so that a dead one does not cost a timeout for each cell.
    fn open_device(&self, member: &Member) -> Result<Device> {
        let mut pool = WorkerPool::new(&[self.build_launch(member)]);
        pool.resize_groups(1, &[]).map(|()| pool.get_info(CANDIDATE).device.clone())
    }

    /// Records a device and its vanished cases, and returns its baselines. Cells from before a change of
    /// driver are measured again.
    fn add_device(
        &self,
        matrix: &mut Matrix,
        member: &Member,
        device: Device,
        progress: &mut Progress,
    ) -> Result<Vec<Baseline>> {
        let name = &member.name;
        if let Some((label, _)) =
            matrix.devices.iter().find(|(label, other)| *label != name && **other == device)
        {
            progress.print_warning(&format!("`{label}` and `{name}` are both {device}"));
        }
        if matrix.devices.insert(name.clone(), device.clone()).as_ref() != Some(&device) {
            matrix.cells.retain(|cell| cell.device != *name);
        }
        let fleet_device = Some(name.clone()).filter(|name| *name != device.get_label());
        let baselines =
            BaselineStore::new(&self.baselines, &Run { device, fleet_device, ..Run::default() })
                .list_baselines()?;
        matrix.findings.extend(self.selection.find_vanished(&baselines).iter().map(|id| {
            let message = format!("{id} has a baseline on {name}, but the scenes no longer hold it; `gate` and `accept --prune` remove it");
            Finding::new(Status::NotComparable, "vanished", message)
        }));
        Ok(baselines)
    }

    fn describe_absent_cell(&self, id: CellId, error: &Error) -> Cell {
        // A device that has baselines has worked before.
        let is_optional = !self.has_named_devices || matches!(error, Error::Unsupported(_));
        let is_skipped = is_optional && !BaselineStore::exists_for(&self.baselines, &id.device);
        let status = if is_skipped { CellStatus::Skipped } else { CellStatus::Failed };
        Cell::without_result(id, status, Some(format!("the device did not open: {error}")))
    }
}

/// The cells of `devices`, or of all if none is named, that belong to `shard`.
pub fn select_cells(plan: &Plan, devices: &[String], shard: Option<Shard>) -> Result<Vec<CellId>> {
    let known = plan.devices.iter().map(String::as_str);
    if let Some(unknown) =
        devices.iter().find(|name| !known.clone().any(|label| label.eq_ignore_ascii_case(name)))
    {
        return Err(Error::Input(format!(
            "the plan has no device `{unknown}`; {}",
            suggest(unknown, known)
        )));
    }
    let mut ids = plan.get_cell_ids()?;
    ids.retain(|id| {
        devices.is_empty() || devices.iter().any(|name| name.eq_ignore_ascii_case(&id.device))
    });
    Ok(shard.unwrap_or(Shard { number: 1, count: 1 }).select_items(ids))
}

/// `empty`, with the cells of the `stopped` matrix that did not fail.
pub fn resume_matrix(empty: Matrix, stopped: Matrix) -> Result<Matrix> {
    let cause = if (&stopped.plan, &stopped.part) != (&empty.plan, &empty.part) {
        Some("it was planned with other devices, scenes, settings or shards".into())
    } else {
        let rebuilt = (stopped.program != empty.program).then(|| "another build began it".into());
        describe_code_difference(&stopped.provenance, &empty.provenance).or(rebuilt)
    };
    if let Some(cause) = cause {
        return Err(Error::Input(format!("cannot be resumed: {cause}; give another --out")));
    }
    let mut matrix = Matrix { complete: false, findings: empty.findings, ..stopped };
    matrix.cells.retain(|cell| cell.status != CellStatus::Failed);
    Ok(matrix)
}
