//! Checks every scene and budget of a suite before anything is measured.

use super::case_spec::CaseSpec;
use super::scheduler::Scheduler;
use super::worker_pool::{CANDIDATE, Call, OpenCase};
use crate::analysis::budgets::ResultNames;
use crate::error::{Error, Result};
use meshgate_sdk::FrameRange;
use meshgate_sdk::protocol::TimeFrames;
use std::collections::HashSet;

/// Refuses a scene that does not load, and a budget that names no result. `sides` has each case's specs.
/// If `is_first_loaded`, the workers read the first one's scene as they started.
pub fn check_cases(
    scheduler: &mut Scheduler,
    sides: &[Vec<CaseSpec>],
    is_first_loaded: bool,
) -> Result<()> {
    for specs in sides.iter().skip(1).chain(sides.first()) {
        check_budgets(scheduler, &specs[CANDIDATE])?;
    }
    // A built-in scene is known to load.
    let mut seen: HashSet<_> = sides
        .iter()
        .take(usize::from(is_first_loaded))
        .flatten()
        .map(|spec| (&spec.scene_root, &spec.source))
        .collect();
    for group in 0..scheduler.pool.count_groups() {
        let specs = sides.iter().map(|specs| &specs[group]);
        let specs: Vec<&CaseSpec> = specs
            .filter(|spec| spec.has_file() && seen.insert((&spec.scene_root, &spec.source)))
            .collect();
        let workers = scheduler.pool.list_workers(group);
        let assignments = specs
            .into_iter()
            .zip(workers.iter().cycle())
            .map(|(spec, &worker)| (spec.clone(), vec![worker]));
        let loaded: Vec<OpenCase> =
            scheduler.pool.load_cases(assignments.collect()).into_iter().collect::<Result<_>>()?;
        scheduler.pool.close_cases(&loaded)?;
    }
    Ok(())
}

/// Opens `spec` in one worker if its budgets name more than `frame_ms` and `cpu_ms`, and draws it if they
/// name more than counters and scalar metrics.
fn check_budgets(scheduler: &mut Scheduler, spec: &CaseSpec) -> Result<()> {
    let mut names = ResultNames::default();
    if names.check_budgets(&spec.id, &spec.budgets).is_ok() {
        return Ok(());
    }
    let pool = &mut scheduler.pool;
    let case = pool
        .open_cases(vec![(spec.clone(), pool.list_workers(CANDIDATE)[..1].into())])
        .remove(0)?;
    names.series.extend(case.info.counter_metrics.iter().map(|metric| metric.name.to_string()));
    names.scalars.extend(
        case.info
            .figures
            .iter()
            .map(|f| f.metric.name.to_string())
            .chain(case.figure_names.clone()),
    );
    if names.check_budgets(&spec.id, &spec.budgets).is_err() {
        let request = TimeFrames {
            slot: case.slot,
            range: FrameRange { start: 0, count: case.info.frame_count },
            with_stages: true,
        };
        let stage_names = pool.call_worker(Call::new(&case, 0, request))?.stage_names;
        names.series.extend(stage_names.iter().map(|name| format!("stages.{name}")));
    }
    pool.close_cases(&[case])?;
    names.check_budgets(&spec.id, &spec.budgets).map_err(|error: Error| error.about(&spec.source))
}
