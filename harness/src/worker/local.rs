//! A case in this process, where a graphics debugger or a benchmark can reach it.

use super::descriptor::WorkloadDescriptor;
use super::server::Server;
use super::session::Session;
use crate::error::Result;
use crate::scene::Camera;
use crate::store::DeviceLock;
use meshgate_sdk::protocol::{BuildCase, CaseRequest, Handler, LoadCase, OpenDevice};
use std::path::PathBuf;

/// A built case, with its device's lock.
pub struct LocalCase {
    server: Server,
    _lock: DeviceLock,
}

impl LocalCase {
    pub fn open(
        descriptor: WorkloadDescriptor,
        adapter: Option<String>,
        shader_directory: Option<PathBuf>,
        case: CaseRequest,
    ) -> Result<Self> {
        let mut server = Server::new(descriptor);
        let first_case = Some(case.clone());
        let info = server.open_device(OpenDevice { adapter, shader_directory, first_case })?;
        let _lock = DeviceLock::acquire(&info)?;
        server.load_case(LoadCase { slot: 0, case, is_leader: true })?;
        server.build_case(BuildCase { slot: 0 })?;
        Ok(Self { server, _lock })
    }

    /// The case's session and cameras.
    pub fn get_session(&mut self) -> Result<(&mut Session, &[Camera])> {
        self.server.get_case(0)
    }
}
