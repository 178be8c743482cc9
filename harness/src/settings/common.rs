//! Settings that every workload has.

use super::{Domain, Setting};

/// The largest number of frames on a path.
pub const MAX_FRAME_COUNT: u32 = 100_000;

pub const SIZE: Setting =
    Setting::new("size", "1920x1080", Domain::Size, "The image's size in pixels.");
pub const FRAMES: Setting = Setting::new(
    "frames",
    "",
    Domain::Whole(1, MAX_FRAME_COUNT as i64),
    "How many frames to spread evenly over the path. By default, the path's own count.",
);
pub const SHADER_CHECKS: Setting = Setting::new(
    "shaders.checks",
    "auto",
    Domain::Choice(&["auto", "true", "false"]),
    "Whether shaders run with wgpu's bounds and loop checks. `auto` disables them only for unedited built-in shaders.",
);
pub const CLOCK: Setting = Setting::new(
    "time.clock",
    "auto",
    Domain::Choice(&["auto", "wall"]),
    "What times frames. `auto` is the GPU's timestamps where they work; `wall` is the host's clock, with no stages.",
);
pub const TIMESTAMPS: Setting = Setting::new(
    "time.timestamps",
    "auto",
    Domain::Choice(&["auto", "frame", "stages"]),
    "Whether `frame_ms` comes from iterations that time only the frame, or its stages too. `auto` is `frame` on a GPU, where stage timestamps slow a frame, and `stages` on a software adapter.",
);
pub const TIME_LIMIT: Setting = Setting::new(
    "time.limit",
    "60",
    Domain::Number(0.1, 86_400.0),
    "Seconds that a worker may go without finishing a frame. Setting a case up may take 20 times as long.",
);
pub const WORKERS: Setting = Setting::new(
    "time.workers",
    "",
    Domain::Whole(1, 64),
    "How many worker processes time a case, on each side and in each batch. By default 4; on a software adapter, 2 in later batches and 1 with no other side. A gate that judges time takes at least 2.",
);
pub const ITERATIONS: Setting = Setting::new(
    "time.laps",
    "",
    Domain::Whole(1, 10_000),
    "How many iterations of the path each of them times. By default 1 to 10, to fill about 0.15 s, or more on a software adapter.",
);
pub const CHECK_FRAMES: Setting = Setting::new(
    "check.frames",
    "6",
    Domain::Whole(1, 100_000),
    "How many frames the self-check draws again. The frames after the camera's largest jumps are among them.",
);
pub const CHECK_IMAGES: Setting = Setting::new(
    "check.pictures",
    "",
    Domain::Whole(1, 100_000),
    "How many frames, spread over the path, are stored as images. By default, all that fit a baseline, or 4 in a gate whose images are unchanged.",
);
pub const REPORT_PICTURES: Setting = Setting::new(
    "report.pictures",
    "true",
    Domain::Flag,
    "Whether the HTML report holds images. Turn it off for confidential assets.",
);
pub const TOLERANCE: Setting =
    Setting::new("gate.tolerance", "2%", Domain::Percent, "The largest slowdown that passes.");

/// The declarations in this file.
pub const ALL: &[Setting] = &[
    SIZE,
    FRAMES,
    SHADER_CHECKS,
    CLOCK,
    TIMESTAMPS,
    TIME_LIMIT,
    WORKERS,
    ITERATIONS,
    CHECK_FRAMES,
    CHECK_IMAGES,
    REPORT_PICTURES,
    TOLERANCE,
];
