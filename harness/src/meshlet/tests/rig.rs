//! Opens the renderer on each raster path.

use crate::error::{Error, Result};
use crate::gpu::{Gpu, Shaders};
use crate::meshlet::MeshletRenderer;
use crate::meshlet::wgsl::BACKDROP;
use crate::scene::{Camera, Scene};
use crate::settings::Settings;
use crate::worker::{
    Session, ValidationIteration, ValidationPlan, ViewRequest, Workload, WorkloadDescriptor,
};
use image::RgbaImage;
use std::{io::Write, sync::LazyLock, sync::Once};

static BEST: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::open(None, MeshletRenderer::needs(), false).unwrap());

/// A renderer's settings and adapter.
#[derive(Clone)]
pub struct Rig {
    pub gpu: Gpu,
    pub subject: WorkloadDescriptor,
    pub shaders: Shaders,
    pub settings: Settings,
}

impl std::fmt::Display for Rig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?}", self.gpu.info.backend, self.settings)
    }
}

impl Rig {
    /// A GPU's defaults at 160x120, on the best adapter.
    pub fn new() -> Self {
        let shaders = Shaders::load(MeshletRenderer::SHADERS, None).unwrap();
        let subject = WorkloadDescriptor::from_workload::<MeshletRenderer>();
        Self { gpu: BEST.clone(), subject, shaders, settings: Settings::default() }
            .set("size=160x120 raster.workgroup=96")
    }

    /// Every path that draws meshlets. `MESHGATE_TEST_PATHS` may list others than the usual ones,
    /// where `gl` is the portable path on GL; each that it lists must work.
    pub fn meshlet_paths() -> Vec<Self> {
        static NOTICE: Once = Once::new();
        // wgpu panics if a thread waits long for a GL context, so concurrent tests do not share one.
        let open_gl = || Gpu::open(Some("gl"), MeshletRenderer::needs(), false).unwrap();
        let listed = std::env::var("MESHGATE_TEST_PATHS").unwrap_or_else(|_| {
            let notice = "note: the renderer's tests leave out the paths `mesh` and `gl` unless MESHGATE_TEST_PATHS lists them";
            NOTICE.call_once(|| _ = writeln!(std::io::stderr(), "{notice}"));
            "compute,hybrid,indirect,multi-draw".into()
        });
        let rig = |path: &str| match path {
            "gl" => Self { gpu: open_gl(), ..Self::new() },
            _ => Self::new().set(&format!("raster.path={path}")),
        };
        listed.split(',').map(rig).collect()
    }

    /// Those and `direct`.
    pub fn all_paths() -> Vec<Self> {
        [Self::meshlet_paths(), vec![Self::new().set("raster.path=direct")]].concat()
    }

    /// Applies `KEY=VALUE` pairs with spaces between them.
    pub fn set(mut self, pairs: &str) -> Self {
        for (key, value) in pairs.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
            self.settings.set(&self.subject.get_settings(&self.shaders), key, value).unwrap();
        }
        self
    }

    pub fn open(&self, scene: &Scene) -> Result<Session> {
        Session::new(&self.subject, &self.gpu, scene, &self.settings, &self.shaders)
    }

    pub fn refusal(&self, scene: &Scene) -> Error {
        self.open(scene).err().expect("the renderer opened")
    }

    /// A lap with every frame pictured and self-checked, whatever the self-check says.
    pub fn raw_lap(&self, scene: &Scene, cameras: &[Camera]) -> Result<ValidationIteration> {
        self.open(scene)?
            .validate_frames(cameras, &ValidationPlan::for_every_frame(cameras.len() as u32))
    }

    /// A lap in which culling changed no frame.
    pub fn lap(&self, scene: &Scene, cameras: &[Camera]) -> ValidationIteration {
        let lap = self.raw_lap(scene, cameras).unwrap_or_else(|error| panic!("{self}: {error}"));
        let failures: Vec<_> = lap.mismatches.iter().map(|mismatch| &mismatch.message).collect();
        assert!(failures.is_empty(), "{self}: {failures:#?}");
        lap
    }

    pub fn view(&self, scene: &Scene, camera: Camera, view: &str) -> RgbaImage {
        let shot = ViewRequest { frame_index: 0, view: view.into(), frozen_frame: None };
        self.open(scene)
            .and_then(|mut session| session.render_view(&[camera], &shot))
            .unwrap_or_else(|error| panic!("{self}: {error}"))
    }
}

pub fn is_backdrop(pixel: &image::Rgba<u8>) -> bool {
    pixel.0[..3] == BACKDROP.map(|channel| (channel * 255.0).round() as u8)
}

/// The pixels that show geometry.
pub fn covered(picture: &RgbaImage) -> usize {
    picture.pixels().filter(|pixel| !is_backdrop(pixel)).count()
}

/// The pixels that differ by more than rounding.
pub fn differing(a: &RgbaImage, b: &RgbaImage) -> usize {
    a.pixels().zip(b.pixels()).filter(|(a, b)| !near(a.0, b.0, 3)).count()
}

pub fn near(a: [u8; 4], b: [u8; 4], tolerance: u8) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= tolerance)
}
