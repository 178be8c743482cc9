//! The workers of a command, in a group for each side. They start, load and build concurrently.

use super::case_spec::CaseSpec;
use super::connection::Connection;
use super::launch::{Launch, Program};
use super::process::WorkerProcess;
use crate::error::{Error, Result};
use crate::settings::{Settings, common::TIME_LIMIT};
use meshgate_sdk::protocol::{
    AdapterEntry, BuildCase, CaseInfo, CloseCase, ListAdapters, LoadCase, Message, OpenDevice,
    Request, Slot, WorkerInfo,
};
use std::time::Duration;

/// Loading, baking and compiling send no heartbeats, so they get this multiple of `time.limit`.
const SETUP_TIMEOUT_FACTOR: u32 = 20;

/// The index of the candidate's group, and of its item in any list of sides.
pub const CANDIDATE: usize = 0;
/// The same for a paired baseline.
pub const BASELINE: usize = 1;

/// Identifies a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkerId {
    pub group: usize,
    pub index: usize,
}

/// A case that is built in some workers, each of which is one replicate.
#[derive(Clone, Debug)]
pub struct OpenCase {
    pub spec: CaseSpec,
    pub info: CaseInfo,
    /// The scalar metrics that validation will add.
    pub figure_names: Vec<String>,
    pub slot: Slot,
    pub workers: Vec<WorkerId>,
}

impl OpenCase {
    /// Every setting in force.
    pub fn get_settings(&self) -> Settings {
        Settings::from_checked(self.info.settings.clone())
    }
}

/// A request, with its worker and the case that errors name.
pub struct Call<'a, R> {
    pub worker: WorkerId,
    pub case: Option<&'a CaseSpec>,
    pub request: R,
}

impl<'a, R> Call<'a, R> {
    /// A request to the worker of `case` with the index `replicate`.
    pub fn new(case: &'a OpenCase, replicate: usize, request: R) -> Self {
        Self { worker: case.workers[replicate], case: Some(&case.spec), request }
    }
}

struct Group {
    launch: Launch,
    workers: Vec<Box<dyn Connection>>,
    /// Present once a worker has opened its device.
    info: Option<WorkerInfo>,
}

/// Dropping it ends its workers.
pub struct WorkerPool {
    groups: Vec<Group>,
    next_slot: Slot,
}

fn connect_worker(launch: &Launch) -> Result<Box<dyn Connection>> {
    match &launch.program {
        Program::Workload(file) => Ok(Box::new(WorkerProcess::spawn(file, launch)?)),
        #[cfg(test)]
        Program::Mock(create_handler) => {
            Ok(Box::new(super::tests::MockConnection::new(create_handler())))
        }
    }
}

/// The adapters that `launch` could select, best first. A worker lists them, since a driver may crash.
pub fn list_adapters(launch: &Launch) -> Result<Vec<AdapterEntry>> {
    let mut pool = WorkerPool::new(std::slice::from_ref(launch));
    pool.groups[0].workers.push(connect_worker(launch)?);
    let request = ListAdapters { adapter: launch.adapter.clone() };
    Ok(pool
        .call_worker(Call { worker: WorkerId { group: 0, index: 0 }, case: None, request })?
        .adapters)
}

impl WorkerPool {
    /// A pool with a group for each of `launches`, and no workers yet.
    pub fn new(launches: &[Launch]) -> Self {
        let create_group =
            |launch: &Launch| Group { launch: launch.clone(), workers: Vec::new(), info: None };
        Self { groups: launches.iter().map(create_group).collect(), next_slot: 0 }
    }

    /// The build and the device of `group`.
    ///
    /// # Panics
    /// If no worker has been started.
    pub fn get_info(&self, group: usize) -> &WorkerInfo {
        self.groups[group].info.as_ref().expect("a worker has been started")
    }

    pub fn count_groups(&self) -> usize {
        self.groups.len()
    }

    pub fn list_workers(&self, group: usize) -> Vec<WorkerId> {
        (0..self.groups[group].workers.len()).map(|index| WorkerId { group, index }).collect()
    }

    /// Ends or starts workers until each group has `count`, and waits until each has opened its device.
    /// A new worker meanwhile reads the scene of its group's item in `first_cases`.
    pub fn resize_groups(&mut self, count: usize, first_cases: &[CaseSpec]) -> Result<()> {
        let removed = self
            .groups
            .iter_mut()
            .flat_map(|group| group.workers.split_off(count.min(group.workers.len())));
        let mut removed: Vec<_> = removed.collect();
        removed.iter_mut().for_each(|worker| worker.request_exit());
        drop(removed);
        let mut calls = Vec::new();
        for (group, Group { launch, workers, .. }) in self.groups.iter_mut().enumerate() {
            for index in workers.len()..count {
                workers.push(connect_worker(launch).map_err(|error| name_side(group, error))?);
                let request = OpenDevice {
                    adapter: launch.adapter.clone(),
                    shader_directory: launch.shader_directory.clone(),
                    first_case: first_cases.get(group).map(CaseSpec::to_request),
                };
                calls.push(Call {
                    worker: WorkerId { group, index },
                    case: first_cases.get(group),
                    request,
                });
            }
        }
        let groups: Vec<usize> = calls.iter().map(|call| call.worker.group).collect();
        for (group, info) in groups.into_iter().zip(self.call_workers(calls)) {
            let info = info?;
            check_replicate(self.groups[group].info.get_or_insert_with(|| info.clone()), &info)?;
        }
        Ok(())
    }

    /// Ends every worker, so that the next ones are new processes.
    pub fn stop_workers(&mut self) {
        let _ = self.resize_groups(0, &[]);
    }

    /// Loads and builds each case in its workers. The first of them prepares it for the others.
    pub fn open_cases(
        &mut self,
        assignments: Vec<(CaseSpec, Vec<WorkerId>)>,
    ) -> Vec<Result<OpenCase>> {
        let mut cases = self.load_cases(assignments);
        let loaded: Vec<OpenCase> = cases.iter().flatten().cloned().collect();
        let mut responses =
            self.call_each_worker(&loaded, |case, _| BuildCase { slot: case.slot }).into_iter();
        for result in cases.iter_mut().filter(|result| result.is_ok()) {
            match (result.as_mut(), responses.next()) {
                (Ok(case), Some(Ok(mut built))) => {
                    case.figure_names = built.swap_remove(0).figure_names
                }
                (Ok(case), Some(Err(error))) => {
                    let _ = self.close_cases(std::slice::from_ref(case));
                    *result = Err(error);
                }
                _ => unreachable!("each loaded case has a response"),
            }
        }
        cases
    }

    /// Reads each case's scene in its workers, without building it.
    pub fn load_cases(
        &mut self,
        assignments: Vec<(CaseSpec, Vec<WorkerId>)>,
    ) -> Vec<Result<OpenCase>> {
        let assign_slot = |(spec, workers)| {
            self.next_slot += 1;
            OpenCase {
                spec,
                workers,
                slot: self.next_slot,
                info: CaseInfo::default(),
                figure_names: Vec::new(),
            }
        };
        let cases: Vec<OpenCase> = assignments.into_iter().map(assign_slot).collect();
        let responses = self.call_each_worker(&cases, |case, replicate| LoadCase {
            slot: case.slot,
            case: case.spec.to_request(),
            is_leader: replicate == 0,
        });
        let add_info =
            |(case, loaded): (OpenCase, Result<Vec<meshgate_sdk::protocol::LoadResult>>)| {
                let info = loaded?.swap_remove(0).info.filter(|info| info.frame_count > 0);
                let describe = || {
                    Error::Failed("the worker did not describe the case's frames".into())
                        .about(&case.spec.id)
                };
                Ok(OpenCase { info: info.ok_or_else(describe)?, ..case })
            };
        cases.into_iter().zip(responses).map(add_info).collect()
    }

    /// Builds `cases` again, at other addresses.
    pub fn rebuild_cases(&mut self, cases: &[OpenCase]) -> Result<()> {
        self.call_each_worker(cases, |case, _| BuildCase { slot: case.slot })
            .into_iter()
            .try_for_each(|r| r.map(drop))
    }

    /// Frees the resources of `cases`.
    pub fn close_cases(&mut self, cases: &[OpenCase]) -> Result<()> {
        self.call_each_worker(cases, |case, _| CloseCase { slot: case.slot })
            .into_iter()
            .try_for_each(|r| r.map(drop))
    }

    /// Sends a request to every worker of each case, and returns each case's responses.
    fn call_each_worker<R: Request>(
        &mut self,
        cases: &[OpenCase],
        build_request: impl Fn(&OpenCase, usize) -> R,
    ) -> Vec<Result<Vec<R::Response>>> {
        let replicates = cases
            .iter()
            .flat_map(|case| (0..case.workers.len()).map(move |replicate| (case, replicate)));
        let calls = replicates
            .map(|(case, replicate)| Call::new(case, replicate, build_request(case, replicate)));
        let mut responses = self.call_workers(calls.collect()).into_iter();
        let take_responses = |case: &OpenCase| {
            Vec::from_iter(responses.by_ref().take(case.workers.len())).into_iter().collect()
        };
        cases.iter().map(take_responses).collect()
    }

    pub fn call_worker<R: Request>(&mut self, call: Call<R>) -> Result<R::Response> {
        self.call_workers(vec![call]).remove(0)
    }

    /// Sends every request, and then reads every response, so that the workers run concurrently. If one
    /// worker ends, all are ended and the remaining calls get its error.
    pub fn call_workers<R: Request>(&mut self, calls: Vec<Call<R>>) -> Vec<Result<R::Response>> {
        let send = |Call { worker, case, request }: Call<'_, R>| {
            let message: Message = request.into();
            let timeout = get_timeout(&message, case);
            let opens_device = matches!(message, Message::OpenDevice(_));
            let sent =
                self.get_connection(worker).and_then(|connection| connection.send_request(message));
            (worker, case.map(|case| case.id.clone()), opens_device, timeout, sent)
        };
        let sent: Vec<_> = calls.into_iter().map(send).collect();
        let mut fatal_error: Option<Error> = None;
        let mut results = Vec::new();
        for (worker, id, opens_device, timeout, sent) in sent {
            if let Some(error) = &fatal_error {
                results.push(Err(error.clone()));
                continue;
            }
            let response =
                sent.and_then(|()| self.get_connection(worker)?.receive_response(timeout));
            // A scene is read while the device opens, so it may be what ended the worker.
            let id = id.filter(|_| !opens_device || response.is_err());
            let add_context = |error: Error| match &id {
                Some(id) if !matches!(error, Error::Input(_)) => {
                    name_side(worker.group, error.about(id))
                }
                _ => name_side(worker.group, error),
            };
            results.push(match response {
                Ok(json) => parse_response::<R>(&json).map_err(add_context),
                Err(error) => {
                    // Each other worker that hangs would cost a timeout of its own.
                    self.groups
                        .iter_mut()
                        .flat_map(|group| group.workers.drain(..))
                        .for_each(|mut w| w.kill_worker());
                    Err(fatal_error.insert(add_context(error)).clone())
                }
            });
        }
        results
    }

    fn get_connection(&mut self, worker: WorkerId) -> Result<&mut Box<dyn Connection>> {
        self.groups[worker.group]
            .workers
            .get_mut(worker.index)
            .ok_or_else(|| Error::Failed("the worker has ended".into()))
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.stop_workers();
    }
}

fn parse_response<R: Request>(json: &str) -> Result<R::Response> {
    serde_json::from_str(json)
        .map_err(|cause| Error::Failed(format!("a worker's response cannot be parsed: {cause}")))?
}

fn get_timeout(message: &Message, case: Option<&CaseSpec>) -> Duration {
    let timeout = Duration::from_secs_f64(
        case.map_or(&Settings::default(), |case| &case.settings).get(&TIME_LIMIT),
    );
    let is_setup = matches!(
        message,
        Message::ListAdapters(_)
            | Message::OpenDevice(_)
            | Message::LoadCase(_)
            | Message::BuildCase(_)
            | Message::CloseCase(_)
    );
    if is_setup { timeout * SETUP_TIMEOUT_FACTOR } else { timeout }
}

fn name_side(group: usize, error: Error) -> Error {
    if group == BASELINE { error.about("the baseline side") } else { error }
}

/// The workers of one group are replicates, so they must not differ.
fn check_replicate(first: &WorkerInfo, other: &WorkerInfo) -> Result<()> {
    if first.device != other.device {
        Err(Error::Failed(format!(
            "one worker opened {}, but another {}",
            first.device, other.device
        )))
    } else if first.shader_hash != other.shader_hash {
        Err(Error::Input("the shaders were edited during the run; start it again".into()))
    } else {
        Ok(())
    }
}
