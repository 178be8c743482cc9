//! A worker's main loop. It answers every request, and never outlives its parent.

use super::descriptor::WorkloadDescriptor;
use super::server::Server;
use crate::error::Error;
use crate::gpu;
use meshgate_sdk::client::{Client, send_heartbeat};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};
use std::{thread, time::Duration};

/// The time that a disconnected worker has to let its driver save its shader cache.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(50);

static PANIC_MESSAGE: Mutex<Option<String>> = Mutex::new(None);

unsafe extern "C" {
    /// Ends the process without its exit handlers, in which a driver would wait for a shader that never ends.
    safe fn _exit(code: i32) -> !;
}

/// Answers requests on standard input until it closes.
pub fn serve_requests(descriptor: WorkloadDescriptor) {
    let client = Client::connect(|| {
        thread::sleep(SHUTDOWN_TIMEOUT);
        _exit(0)
    });
    panic::set_hook(Box::new(|info| {
        let location = info.location().map(ToString::to_string).unwrap_or_default();
        let message = format!("{} ({location})", info.payload_as_str().unwrap_or("a panic").trim());
        PANIC_MESSAGE.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message);
    }));
    thread::spawn(send_heartbeats);
    let mut server = Server::new(descriptor);
    while let Some(request) = client.receive_request() {
        match panic::catch_unwind(AssertUnwindSafe(|| request.dispatch(&mut server))) {
            Ok(json) => client.send_response(&json),
            Err(_) => client.send_error(get_panic_cause(&server)),
        }
    }
}

/// wgpu panics on a lost device or a failed allocation, and the earlier device error says more.
fn get_panic_cause(server: &Server) -> Error {
    let message = PANIC_MESSAGE.lock().unwrap_or_else(PoisonError::into_inner).take();
    let describe = || Error::Failed(format!("the worker failed: {}", message.unwrap_or_default()));
    server.check_devices().err().unwrap_or_else(describe)
}

/// Sends a heartbeat whenever the GPU has completed work.
fn send_heartbeats() {
    let mut previous = gpu::pulse();
    loop {
        thread::sleep(HEARTBEAT_INTERVAL);
        if std::mem::replace(&mut previous, gpu::pulse()) != previous {
            send_heartbeat();
        }
    }
}
