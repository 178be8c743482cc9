//! The worker's end of the protocol.

use crate::error::{Error, Result};
use crate::protocol::{LINE_PREFIX, Message, VERSION, encode_response};
use std::io::Write;
use std::sync::mpsc::{self, Receiver};

/// A connection to meshgate over standard input and standard output.
#[derive(Debug)]
pub struct Client {
    lines: Receiver<String>,
}

impl Client {
    /// Sends the first heartbeat and starts reading requests. `on_disconnect` runs on another thread
    /// once meshgate has closed the connection, even if this process is busy.
    pub fn connect(on_disconnect: impl FnOnce() + Send + 'static) -> Self {
        send_heartbeat();
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = std::io::stdin().lines().map_while(Result::ok);
            let _ = input.try_for_each(|line| sender.send(line));
            drop(sender);
            on_disconnect();
        });
        Self { lines }
    }

    /// Waits for the next request. Returns `None` once the connection is closed.
    pub fn receive_request(&self) -> Option<Message> {
        self.lines.iter().find_map(|line| {
            let refuse = |cause: &serde_json::Error| {
                self.send_error(Error::Failed(format!(
                    "a worker cannot parse its request: {cause}"
                )));
            };
            serde_json::from_str(&line).inspect_err(refuse).ok()
        })
    }

    /// Answers the oldest unanswered request with `json`, from [`encode_response`].
    pub fn send_response(&self, json: &str) {
        write_line(json);
    }

    /// Answers the oldest unanswered request with `error`.
    pub fn send_error(&self, error: Error) {
        write_line(&encode_response::<()>(&Err(error)));
    }
}

/// Reports progress, which restarts meshgate's timeout.
pub fn send_heartbeat() {
    write_line("");
}

fn write_line(json: &str) {
    let line = format!("{LINE_PREFIX}{VERSION} {json}\n");
    // If meshgate has exited, the closed input ends this process.
    let _ = std::io::stdout().write_all(line.as_bytes());
}
