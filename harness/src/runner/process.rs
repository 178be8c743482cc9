//! A worker in a child process.

use super::connection::Connection;
use super::launch::{Launch, TimeBudget, is_current_program};
use crate::error::{Error, Result, print_diagnostic};
use crate::settings::common::TIME_LIMIT;
use meshgate_sdk::protocol::{LINE_PREFIX, Message, VERSION, WORKER_ARGUMENT};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// The time that an exiting worker has to let its driver save its shader cache.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// A worker sends a heartbeat as soon as it starts, so another program is detected within this time.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
/// Waits consist of intervals this long, so that time spent suspended counts as one interval at most.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

static PROCESS_COUNT: AtomicU32 = AtomicU32::new(0);

/// The number of running worker processes.
pub(super) fn count_worker_processes() -> u32 {
    PROCESS_COUNT.load(Ordering::Relaxed)
}

/// A running worker. It ends when this is dropped, or when this process does.
pub(super) struct WorkerProcess {
    file: PathBuf,
    child: Child,
    lines: Receiver<String>,
    has_responded: bool,
    is_killed: bool,
    time_budget: Option<TimeBudget>,
}

/// Another program that cannot work is the user's mistake; this one has failed.
fn build_unusable_error(file: &Path, cause: &str) -> Error {
    if is_current_program(file) {
        Error::Failed(format!("a worker process {cause}"))
    } else {
        Error::in_file(file, cause)
    }
}

impl WorkerProcess {
    /// Starts `file`, the program of `launch`.
    pub fn spawn(file: &Path, launch: &Launch) -> Result<Self> {
        let mut command = Command::new(launch.program.get_file());
        command.arg(WORKER_ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped());
        // Mesa's layer for ordering devices prints errors when there is no display.
        if ["MESA_VK_DEVICE_SELECT", "DRI_PRIME"]
            .iter()
            .all(|name| std::env::var_os(name).is_none())
        {
            command.env("NODEVICE_SELECT", "1");
        }
        let spawned = command.envs(launch.environment.iter().cloned()).spawn();
        let mut child = spawned
            .map_err(|cause| build_unusable_error(file, &format!("cannot be run: {cause}")))?;
        let (sender, lines) = mpsc::channel();
        let output = child.stdout.take().expect("the output is piped");
        std::thread::spawn(move || relay_output(output, &sender));
        PROCESS_COUNT.fetch_add(1, Ordering::Relaxed);
        let time_budget = launch.time_budget.clone();
        Ok(Self {
            file: file.into(),
            child,
            lines,
            has_responded: false,
            is_killed: false,
            time_budget,
        })
    }

    fn spend_time(&self, duration: Duration) -> Duration {
        self.time_budget.as_ref().map_or(Duration::MAX, |budget| budget.spend_time(duration))
    }

    fn receive_line(&self, mut timeout: Duration) -> Result<String, RecvTimeoutError> {
        loop {
            let (started, interval) =
                (Instant::now(), timeout.min(POLL_INTERVAL).min(self.spend_time(Duration::ZERO)));
            let line = self.lines.recv_timeout(interval);
            timeout -= interval;
            if self.spend_time(started.elapsed().min(interval)).is_zero() {
                return Err(RecvTimeoutError::Timeout);
            } else if timeout.is_zero() || line != Err(RecvTimeoutError::Timeout) {
                return line;
            }
        }
    }

    /// A process that is stuck in its driver may not die, and is not waited for long.
    fn kill_and_wait(&mut self) -> Option<ExitStatus> {
        let _ = self.child.kill();
        let timeout = if std::mem::replace(&mut self.is_killed, true) {
            Duration::ZERO
        } else {
            EXIT_TIMEOUT
        };
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < timeout {
            std::thread::sleep(Duration::from_micros(200));
        }
        self.child.try_wait().ok()?
    }

    /// Ends the process, and describes why it gave no response within `timeout`.
    fn explain_silence(&mut self, cause: RecvTimeoutError, timeout: Duration) -> Error {
        let status =
            self.kill_and_wait().map_or("it cannot be killed".into(), |status| status.to_string());
        if let Some(budget) =
            self.time_budget.as_ref().filter(|budget| budget.spend_time(Duration::ZERO).is_zero())
        {
            return Error::Failed(format!(
                "stopped at its time limit of {} s",
                budget.total.as_secs()
            ));
        } else if !self.has_responded {
            return build_unusable_error(
                &self.file,
                &format!("did not answer as a meshgate program ({status})"),
            );
        }
        Error::Failed(match cause {
            RecvTimeoutError::Disconnected if status.contains("SIGKILL") => {
                "the worker process was killed, perhaps because memory ran out".into()
            }
            RecvTimeoutError::Disconnected => format!("the worker process crashed ({status})"),
            RecvTimeoutError::Timeout => format!(
                "the worker made no progress for {} s and was stopped; a shader may never end. \
                 If the device is just slow, raise `{}`",
                timeout.as_secs_f32(),
                TIME_LIMIT.key
            ),
        })
    }
}

impl Connection for WorkerProcess {
    fn send_request(&mut self, request: Message) -> Result<()> {
        let line = serde_json::to_string(&request)
            .map_err(|cause| Error::Input(cause.to_string()))?
            + "\n";
        // A worker that cannot be written to has ended, and `receive_response` will report how.
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
        Ok(())
    }

    fn receive_response(&mut self, timeout: Duration) -> Result<String> {
        loop {
            let line =
                self.receive_line(if self.has_responded { timeout } else { HANDSHAKE_TIMEOUT });
            let line = line.map_err(|cause| self.explain_silence(cause, timeout))?;
            self.has_responded = true;
            let (version, response) = line.split_once(' ').unwrap_or((&line, ""));
            if version != VERSION {
                let cause = format!(
                    "uses version {version} of the worker protocol, and this build version {VERSION}; \
                     build both with one release of meshgate"
                );
                return Err(Error::in_file(&self.file, cause));
            } else if !response.trim().is_empty() {
                return Ok(response.into());
            }
        }
    }

    fn request_exit(&mut self) {
        self.child.stdin = None;
    }

    fn kill_worker(&mut self) {
        self.kill_and_wait();
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.request_exit();
        while self.has_responded && !self.is_killed && self.lines.recv_timeout(EXIT_TIMEOUT).is_ok()
        {
        }
        self.kill_and_wait();
        PROCESS_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Sends the protocol's lines to `sender`, and prints the others to standard error.
fn relay_output(output: ChildStdout, sender: &Sender<String>) {
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let (printed, message) =
            line.split_once(LINE_PREFIX).map_or((&*line, None), |(a, b)| (a, Some(b)));
        if !printed.is_empty() {
            print_diagnostic(printed);
        }
        if message.is_some_and(|message| sender.send(message.to_owned()).is_err()) {
            return;
        }
    }
}
