//! The stopping loop, against a mock worker whose times are known.

use super::connection::Connection;
use super::suite::{PairedBaseline, Purpose, Suite, run_suite};
use super::{CaseSpec, Launch, Program, Progress};
use crate::error::{Error, Result};
use crate::schema::{Case, Device, Status};
use crate::settings::{Settings, gate};
use crate::store::{RecordKind, RunDirectory};
use meshgate_sdk::protocol::*;
use meshgate_sdk::{FrameSample, SampleSet};
use std::sync::{Arc, Mutex};
use std::{assert_matches, collections::VecDeque, time::Duration};

const FRAME_COUNT: u32 = 40;

/// Answers each request at once, in this process.
pub struct MockConnection {
    handler: Box<dyn Handler>,
    responses: VecDeque<String>,
}

impl MockConnection {
    pub fn new(handler: Box<dyn Handler>) -> Self {
        Self { handler, responses: VecDeque::new() }
    }
}

impl Connection for MockConnection {
    fn send_request(&mut self, request: Message) -> Result<()> {
        self.responses.push_back(request.dispatch(&mut *self.handler));
        Ok(())
    }

    fn receive_response(&mut self, _: Duration) -> Result<String> {
        Ok(self.responses.pop_front().expect("a request was sent"))
    }
}

/// How one side behaves.
#[derive(Clone, Copy)]
struct Behaviour {
    get_frame_ms: fn(u32) -> f64,
    cpu_ms: f64,
    /// The range of the factor by which each process's times differ.
    process_noise: f64,
    image_hash: &'static str,
    is_device_lost: bool,
}

const UNCHANGED: Behaviour = Behaviour {
    get_frame_ms: |_| 1.0,
    cpu_ms: 0.1,
    process_noise: 0.001,
    image_hash: "a",
    is_device_lost: false,
};

struct MockWorker {
    behaviour: Behaviour,
    factor: f64,
    random: fastrand::Rng,
}

impl MockWorker {
    fn create_sample(
        &mut self,
        (iteration, frame_index): (u32, u32),
        gpu_ms: f64,
        cpu_ms: f64,
    ) -> FrameSample {
        let factor = self.factor * (1.0 + 0.002 * self.random.f64());
        FrameSample {
            frame_index,
            iteration,
            gpu_ms: gpu_ms * factor,
            cpu_ms: Some(cpu_ms * factor),
            ..FrameSample::default()
        }
    }
}

impl Handler for MockWorker {
    fn open_device(&mut self, _: OpenDevice) -> Result<WorkerInfo> {
        let device = Device { name: "mock".into(), backend: "mock".into(), ..Device::default() };
        Ok(WorkerInfo { device, ..WorkerInfo::default() })
    }

    fn load_case(&mut self, request: LoadCase) -> Result<LoadResult> {
        let info = CaseInfo {
            width: 8,
            height: 8,
            frame_count: FRAME_COUNT,
            settings: request.case.settings,
            ..CaseInfo::default()
        };
        Ok(LoadResult { info: Some(info) })
    }

    fn build_case(&mut self, _: BuildCase) -> Result<BuildResult> {
        Ok(BuildResult::default())
    }

    fn warm_up(&mut self, _: WarmUp) -> Result<WarmUpResult> {
        Ok(WarmUpResult { frame_ms: 1.0 })
    }

    fn time_frames(&mut self, request: TimeFrames) -> Result<SampleSet> {
        let Behaviour { get_frame_ms, cpu_ms, is_device_lost, .. } = self.behaviour;
        if is_device_lost {
            return Err(Error::Failed("the device was lost".into()));
        }
        let samples = request
            .range
            .get_frames(FRAME_COUNT)
            .map(|frame| self.create_sample(frame, get_frame_ms(frame.1), cpu_ms));
        Ok(SampleSet { samples: samples.collect(), ..SampleSet::default() })
    }

    fn time_control(&mut self, request: TimeControl) -> Result<SampleSet> {
        let samples =
            (0..request.frame_count).map(|index| self.create_sample((0, index), 0.5, 0.05));
        Ok(SampleSet { samples: samples.collect(), ..SampleSet::default() })
    }

    fn validate_frames(&mut self, _: ValidateFrames) -> Result<ValidationResult> {
        let image_hashes = vec![self.behaviour.image_hash.into(); FRAME_COUNT as usize];
        Ok(ValidationResult { image_hashes, ..ValidationResult::default() })
    }

    fn capture_images(&mut self, _: CaptureImages) -> Result<CaptureResult> {
        Ok(CaptureResult::default())
    }

    fn close_case(&mut self, _: CloseCase) -> Result<Acknowledgement> {
        Ok(Acknowledgement {})
    }
}

fn launch_mock(behaviour: Behaviour, seed: u64) -> Launch {
    let random = Mutex::new(fastrand::Rng::with_seed(seed));
    Launch::new(Program::Mock(Arc::new(move || {
        let mut random = random.lock().unwrap().fork();
        Box::new(MockWorker {
            behaviour,
            factor: 1.0 + behaviour.process_noise * random.f64(),
            random,
        })
    })))
}

/// Gates `candidate` against [`UNCHANGED`], with `KEY=VALUE` `settings`.
fn run_paired_gate(candidate: Behaviour, settings: &[&str]) -> Result<Case> {
    let directory = tempfile::tempdir().unwrap();
    let settings = Settings::parse(gate::ALL, settings).unwrap();
    let cases = vec![CaseSpec { id: "mock/path".into(), settings, ..CaseSpec::default() }];
    let mut suite = Suite::new(
        Purpose::Gate,
        cases,
        launch_mock(candidate, 1),
        directory.path().into(),
        Settings::default(),
    );
    suite.paired = Some(PairedBaseline {
        launch: launch_mock(UNCHANGED, 2),
        overrides: Settings::default(),
        scenes: None,
    });
    let mut directory = RunDirectory::create(RecordKind::Run, Some(directory.path())).unwrap();
    Ok(run_suite(&suite, &mut directory, &mut Progress::new(1))?.run.cases.remove(0))
}

/// The status of `case`, the reason of its first finding, and its number of replicates.
fn summarize_case(case: &Case) -> (Status, &str, usize) {
    let verdict = case.verdict.as_ref().unwrap();
    (verdict.status, &verdict.findings[0].reason, case.replicates.len())
}

#[test]
fn unchanged_code_passes_after_one_batch_with_its_raw_samples() {
    let case = run_paired_gate(UNCHANGED, &[]).unwrap();
    assert_matches!(summarize_case(&case), (Status::Pass, _, 4));
    let sample_count: usize = case.samples.iter().map(|set| set.gpu_ms.len()).sum();
    assert_eq!(sample_count as u32, case.iteration_count * FRAME_COUNT);
}

#[test]
fn a_slowdown_fails_only_after_a_second_batch_of_processes() {
    let case = run_paired_gate(Behaviour { get_frame_ms: |_| 1.1, ..UNCHANGED }, &[]).unwrap();
    assert_eq!(summarize_case(&case), (Status::Regressed, "slower", 8));
}

#[test]
fn one_slower_frame_is_a_hitch() {
    let get_frame_ms = |index| if index == 7 { 1.2 } else { 1.0 };
    let case = run_paired_gate(Behaviour { get_frame_ms, ..UNCHANGED }, &[]).unwrap();
    assert_matches!(summarize_case(&case), (Status::Regressed, "hitch", _));
    assert_eq!(case.verdict.unwrap().hitch_frames, [7]);
}

#[test]
fn more_host_time_fails_although_the_gpu_time_is_the_same() {
    let case = run_paired_gate(Behaviour { cpu_ms: 0.125, ..UNCHANGED }, &[]).unwrap();
    assert_matches!(summarize_case(&case), (Status::Regressed, "more-cpu-time", _));
}

#[test]
fn noise_is_sampled_further_unless_the_time_is_up() {
    let noisy = Behaviour { get_frame_ms: |_| 0.96, process_noise: 0.08, ..UNCHANGED };
    assert_matches!(summarize_case(&run_paired_gate(noisy, &[]).unwrap()), (Status::Pass, _, 8..));
    assert_matches!(
        summarize_case(&run_paired_gate(noisy, &["gate.seconds=0"]).unwrap()),
        (Status::Inconclusive, _, 4)
    );
}

#[test]
fn a_case_that_has_failed_on_its_images_is_not_sampled_further() {
    let changed = Behaviour { get_frame_ms: |_| 1.1, image_hash: "b", ..UNCHANGED };
    let case = run_paired_gate(changed, &["gate.picture=0"]).unwrap();
    assert_matches!(summarize_case(&case), (Status::Regressed, _, 4));
}

#[test]
fn a_lost_device_is_an_error_that_names_the_case() {
    let error = run_paired_gate(Behaviour { is_device_lost: true, ..UNCHANGED }, &[]).unwrap_err();
    assert_eq!(error, Error::Failed("mock/path: the device was lost".into()));
}
