//! Draws one view in a worker process.

use super::case_spec::CaseSpec;
use super::launch::Launch;
use super::progress::Progress;
use super::scheduler::Scheduler;
use super::worker_pool::{CANDIDATE, Call};
use crate::error::Result;
use meshgate_sdk::protocol::{RenderFrame, ViewRequest};
use std::path::Path;

/// Writes `view` of `spec` to the PNG `file`.
pub fn render_view(launch: Launch, spec: CaseSpec, view: ViewRequest, file: &Path) -> Result<()> {
    let mut scheduler = Scheduler::start(&[launch], 1, std::slice::from_ref(&spec))?;
    let pool = &mut scheduler.pool;
    let case = pool.open_cases(vec![(spec, pool.list_workers(CANDIDATE))]).remove(0)?;
    Progress::new(0).print_notes(&case.info.notes);
    pool.call_worker(Call::new(&case, 0, RenderFrame { slot: case.slot, view, file: file.into() }))
        .map(drop)
}
