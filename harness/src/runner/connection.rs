//! The parent's end of one worker, whatever runs it.

use crate::error::Result;
use meshgate_sdk::protocol::Message;
use std::time::Duration;

/// Requests are answered in order. Dropping a connection ends its worker.
pub trait Connection {
    /// Sends `request`, without waiting for its response.
    fn send_request(&mut self, request: Message) -> Result<()>;

    /// The JSON of the next response. An error means that the worker has ended, as it does if it is
    /// silent for `timeout`.
    fn receive_response(&mut self, timeout: Duration) -> Result<String>;

    /// Asks the worker to exit, without waiting for it.
    fn request_exit(&mut self) {}

    /// Ends the worker at once.
    fn kill_worker(&mut self) {}
}
