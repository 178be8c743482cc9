//! The messages between meshgate and a worker process.
//!
//! meshgate writes one [`Message`] as a line of JSON to the worker's standard input. The worker
//! answers each, in order, with a line on its standard output: [`LINE_PREFIX`], [`VERSION`], a space
//! and a `Result` of the request's [`Request::Response`]. A line that ends after the space is a
//! heartbeat, and a worker sends one as soon as it starts.
//!
//! The worker may be another build. Add fields with `#[serde(default)]`; for any other change,
//! increment [`VERSION`].

use crate::device::Device;
use crate::error::{Error, Result};
use crate::frame::{KeyFrame, SelfCheck, Thumbnail};
use crate::metric::{Metric, ObjectCost, Reading};
use crate::sample::{FrameRange, SampleSet};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The protocol's version.
pub const VERSION: &str = "2";

/// Starts each line that a worker addresses to meshgate, so that other code may print too.
pub const LINE_PREFIX: &str = "\u{1e}meshgate/";

/// As its only argument, makes a program that is built on meshgate a worker.
pub const WORKER_ARGUMENT: &str = "__worker";

/// Identifies an open case within a worker.
pub type Slot = u32;

/// A request, tied to the type of its response.
pub trait Request: Into<Message> {
    /// What a worker answers on success.
    type Response: Serialize + DeserializeOwned;
}

/// Declares [`Message`], [`Handler`] and each request's response from one list.
macro_rules! declare_requests {
    ($($method:ident($request:ident) -> $response:ty;)+) => {
        /// Any request, as it is written to a worker.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Message {
            $(#[doc = concat!("See [`", stringify!($request), "`].")] $request($request),)+
        }

        /// A worker's implementation. A method that is left out refuses its request.
        pub trait Handler {
            $(
                #[doc = concat!("Answers [`", stringify!($request), "`].")]
                fn $method(&mut self, _request: $request) -> Result<$response> {
                    let name = stringify!($request);
                    Err(Error::Unsupported(format!("the program does not support {name}")))
                }
            )+
        }

        impl Message {
            /// Calls the method of `handler` for this request, and returns the response's JSON.
            pub fn dispatch(self, handler: &mut (impl Handler + ?Sized)) -> String {
                match self {
                    $(Self::$request(request) => encode_response(&handler.$method(request)),)+
                }
            }
        }

        $(
            impl Request for $request {
                type Response = $response;
            }

            impl From<$request> for Message {
                fn from(request: $request) -> Self {
                    Self::$request(request)
                }
            }
        )+
    };
}

declare_requests! {
    list_adapters(ListAdapters) -> AdapterList;
    open_device(OpenDevice) -> WorkerInfo;
    load_case(LoadCase) -> LoadResult;
    build_case(BuildCase) -> BuildResult;
    warm_up(WarmUp) -> WarmUpResult;
    time_frames(TimeFrames) -> SampleSet;
    time_control(TimeControl) -> SampleSet;
    validate_frames(ValidateFrames) -> ValidationResult;
    capture_images(CaptureImages) -> CaptureResult;
    identify_object(IdentifyObject) -> IdentifyResult;
    render_frame(RenderFrame) -> Acknowledgement;
    close_case(CloseCase) -> Acknowledgement;
}

/// The JSON of a response.
pub fn encode_response<T: Serialize>(response: &Result<T>) -> String {
    serde_json::to_string(response).expect("responses are plain data")
}

/// The response to a request that returns nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acknowledgement {}

/// Lists the matching adapters, without opening any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListAdapters {
    /// The value of `--adapter`.
    pub adapter: Option<String>,
}

/// The response to [`ListAdapters`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterList {
    /// Best first; never empty.
    pub adapters: Vec<AdapterEntry>,
}

/// An adapter that has not been opened, and may fail to open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdapterEntry {
    /// Its identity.
    pub device: Device,
    /// A value of `--adapter` that selects it.
    pub adapter: String,
}

/// Opens the device. It precedes every request but [`ListAdapters`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenDevice {
    /// The value of `--adapter`.
    pub adapter: Option<String>,
    /// A directory of WGSL files that replace the built-in ones.
    pub shader_directory: Option<PathBuf>,
    /// The case that will be loaded first, whose scene can be read while the device opens.
    pub first_case: Option<CaseRequest>,
}

/// A worker's build and device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkerInfo {
    /// The device that it opened.
    pub device: Device,
    /// Distinguishes two GPUs of one model. Empty if the back end does not report it.
    pub pci_bus_id: String,
    /// The enabled device features.
    pub features: Vec<String>,
    /// The workload's name.
    pub workload: String,
    /// The version of meshgate that it was built with.
    pub version: String,
    /// Whether it has debug assertions.
    pub debug_build: bool,
    /// Its major version of wgpu.
    pub wgpu_version: String,
    /// The instance flags of wgpu.
    pub wgpu_flags: Vec<String>,
    /// A hash of every shader in force.
    pub shader_hash: String,
    /// A hash of each shader file that differs from the built-in one, by file name.
    pub shader_edits: BTreeMap<String, String>,
}

/// Identifies a case to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseRequest {
    /// `SCENE/PATH`.
    pub id: String,
    /// The `SCENE` argument that selects the scene.
    pub source: String,
    /// The directory under which a relative `source` is read; empty for the working directory.
    pub scene_root: PathBuf,
    /// The camera path's name.
    pub path: String,
    /// Only the values that were given, because a build's defaults are under test.
    pub settings: BTreeMap<String, String>,
    /// The baseline's [`CaseInfo::camera_fit`], to use in place of the scene's own.
    pub camera_fit: Option<Vec<f32>>,
}

/// Reads a case's scene.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoadCase {
    /// The slot that later requests name.
    pub slot: Slot,
    /// The case.
    pub case: CaseRequest,
    /// Whether this worker fills shared caches and describes the case.
    pub is_leader: bool,
}

/// The response to [`LoadCase`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadResult {
    /// Required of the leader alone.
    pub info: Option<CaseInfo>,
}

/// The description of a loaded case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseInfo {
    /// The image's width in pixels.
    pub width: u32,
    /// The image's height in pixels.
    pub height: u32,
    /// The number of frames on the path.
    pub frame_count: u32,
    /// Every setting in force.
    pub settings: BTreeMap<String, String>,
    /// Covers meshes and their instances.
    pub geometry_hash: String,
    /// Covers every frame's camera.
    pub camera_hash: String,
    /// The parameters with which the cameras were fitted to the scene.
    pub camera_fit: Vec<f32>,
    /// Whether those are the request's, and differ from the scene's own.
    pub is_refitted: bool,
    /// What the scene's files specify but is not drawn as authored.
    pub notes: Vec<String>,
    /// The declarations of the per-frame counters.
    pub counter_metrics: Vec<Metric>,
    /// The scalar metrics that preparing the scene gave.
    pub figures: Vec<Reading>,
    /// The time that preparing took.
    pub prepare_seconds: f64,
}

/// Creates a loaded case's GPU resources, or recreates them at other addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildCase {
    /// The case.
    pub slot: Slot,
}

/// The response to [`BuildCase`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildResult {
    /// The scalar metrics that [`ValidationResult::figures`] will hold.
    pub figure_names: Vec<String>,
}

/// Draws untimed frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WarmUp {
    /// The case.
    pub slot: Slot,
    /// Draw for at least this long, and until frame times are stable. Without it, draw only the
    /// first frames, which pay for compilation.
    pub min_duration_ms: Option<f64>,
}

/// The response to [`WarmUp`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WarmUpResult {
    /// An estimate of a frame's time.
    pub frame_ms: f64,
}

/// Times frames. A range that starts where the previous one ended continues from its state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeFrames {
    /// The case.
    pub slot: Slot,
    /// The frames.
    pub range: FrameRange,
    /// Whether each stage is timed too, which slows the frame.
    pub with_stages: bool,
}

/// Times the control workload, which no setting or edit changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeControl {
    /// The number of samples.
    pub frame_count: u32,
}

/// The images to write. Frame `N` goes to `DIRECTORY/PREFIX-N.png`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImageRequest {
    /// Frame indices, the most important first.
    pub frames: Vec<u32>,
    /// The directory to which [`KeyFrame::file`] is relative.
    pub directory: PathBuf,
    /// The start of each file's relative path.
    pub prefix: String,
    /// Once the files reach about this size, the remaining frames are left out.
    pub max_bytes: Option<u64>,
}

/// Draws the validation iteration, which reads every frame's counters and hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValidateFrames {
    /// The case.
    pub slot: Slot,
    /// The images to write.
    pub images: ImageRequest,
    /// Whether sampled frames are also drawn through the reference path.
    pub with_self_check: bool,
    /// Ends the iteration after this many frames.
    pub frame_limit: Option<u32>,
}

/// The response to [`ValidateFrames`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ValidationResult {
    /// A hash of each frame's image; empty for a frame that has none.
    pub image_hashes: Vec<String>,
    /// One for each frame, or none at all.
    pub thumbnails: Vec<Thumbnail>,
    /// Each counter's value in each frame.
    pub counters: BTreeMap<String, Vec<u64>>,
    /// The images that were written.
    pub key_frames: Vec<KeyFrame>,
    /// The self-check's result.
    pub self_check: SelfCheck,
    /// The value that each `auto` setting resolved to.
    pub resolved_settings: BTreeMap<String, String>,
    /// Scalar metrics, which replace those of the same name in [`CaseInfo::figures`].
    pub figures: Vec<Reading>,
    /// The scene's objects.
    pub objects: Vec<ObjectCost>,
    /// Whether every frame is of one colour.
    pub is_blank: bool,
    /// The edited shader files that no case of this worker has compiled.
    pub uncompiled_shaders: BTreeSet<String>,
    /// The wall time of the iteration.
    pub wall_seconds: f64,
}

/// Writes further images of a case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaptureImages {
    /// The case.
    pub slot: Slot,
    /// The images to write.
    pub images: ImageRequest,
}

/// The response to [`CaptureImages`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaptureResult {
    /// The images that were written.
    pub key_frames: Vec<KeyFrame>,
}

/// Finds the object that a frame shows at a pixel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IdentifyObject {
    /// The case.
    pub slot: Slot,
    /// The frame.
    pub frame_index: u32,
    /// The column and the row.
    pub pixel: [u32; 2],
}

/// The response to [`IdentifyObject`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IdentifyResult {
    /// The object's [`ObjectCost::name`]; none for the background, or if it is unknown.
    pub name: Option<String>,
}

/// Selects one image of a case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViewRequest {
    /// The frame whose camera is used.
    pub frame_index: u32,
    /// [`ViewRequest::SHADED`], or one of the workload's debugging views.
    pub view: String,
    /// The frame whose culling result is shown, if it is another.
    pub frozen_frame: Option<u32>,
}

impl ViewRequest {
    /// The view that is the frame itself.
    pub const SHADED: &str = "shaded";

    /// The frame `frame_index` itself.
    pub fn from_frame(frame_index: u32) -> Self {
        Self { frame_index, view: Self::SHADED.into(), frozen_frame: None }
    }
}

/// Writes one view to a PNG.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RenderFrame {
    /// The case.
    pub slot: Slot,
    /// The image to draw.
    pub view: ViewRequest,
    /// The file to write.
    pub file: PathBuf,
}

/// Frees a case's resources.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CloseCase {
    /// The case.
    pub slot: Slot,
}
