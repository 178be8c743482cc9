//! The interface between the harness and a renderer.

use super::frame::Frame;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Needs, ShaderFile, Shaders};
use crate::scene::Scene;
use crate::schema::{Metric, Reading};
use crate::settings::{Leeway, Setting, Settings, Size};

/// What a workload is built from.
pub struct Setup<'a> {
    /// The device to draw on.
    pub gpu: &'a Gpu,
    /// What to draw.
    pub scene: &'a Scene,
    /// The size of the image.
    pub size: Size,
    /// The values in force.
    pub settings: &'a Settings,
    /// [`Workload::SHADERS`], with the user's replacements.
    pub shaders: &'a Shaders,
}

/// What a workload adds to its case's record.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// What each `auto` setting came to, as key and value.
    pub chosen: Vec<(&'static str, String)>,
    /// Figures that hold for the whole case, such as memory in use.
    pub figures: Vec<Reading>,
}

/// A renderer, or any other GPU work that makes an image for each frame.
pub trait Workload: Sized + 'static {
    /// Names it in records.
    const NAME: &'static str;
    /// Its tunables, beside those that every workload has.
    const SETTINGS: &'static [Setting] = &[];
    /// Its WGSL files, which `--shaders` may replace.
    const SHADERS: &'static [ShaderFile] = &[];
    /// What it counts in each frame.
    const COUNTERS: &'static [Metric] = &[];

    /// The features that it needs.
    fn needs() -> Needs {
        Needs::default()
    }

    /// Does the CPU work that many processes can share, such as filling a cache, and returns
    /// figures about the scene. It needs no GPU; `inspect` shows the result.
    fn prepare(_scene: &Scene, _settings: &Settings) -> Result<Vec<Reading>> {
        Ok(Vec::new())
    }

    /// How far apart its images may lie under two sets of its own settings. A sweep lets no
    /// variant win that goes beyond this.
    fn leeway(_one: &Settings, _other: &Settings) -> Leeway {
        Leeway::Rounding
    }

    /// Uploads the scene and builds the pipelines.
    fn new(setup: &Setup<'_>) -> Result<Self>;

    /// What to record about this instance.
    fn describe(&self) -> Description {
        Description::default()
    }

    /// Forgets earlier frames, so that every iteration starts alike.
    fn reset(&mut self) {}

    /// Records one frame.
    fn draw(&mut self, frame: &mut Frame<'_>);

    /// The texture that holds the image: `Rgba8Unorm` or `Rgba8UnormSrgb`, of [`Setup::size`], with
    /// `COPY_SRC` and `TEXTURE_BINDING` usage.
    fn image(&self) -> &wgpu::Texture;

    /// A small `COPY_SRC` buffer that holds the frame's counts once it is drawn.
    fn counter_buffer(&self) -> Option<&wgpu::Buffer> {
        None
    }

    /// The values of [`Workload::COUNTERS`], from the words of the counter buffer.
    fn count(&self, words: &[u32]) -> Vec<u64> {
        words.iter().take(Self::COUNTERS.len()).map(|&word| word.into()).collect()
    }

    /// Called after each iteration. Returns `true` if a buffer proved too small and has now grown; the
    /// iteration is then thrown away and drawn again.
    fn grow(&mut self, _gpu: &Gpu) -> Result<bool> {
        Ok(false)
    }

    /// Draws the last frame's image again in a plainer way that must give the same pixels, and
    /// returns `true`. Later frames must not notice. Without it there is no self-check.
    fn draw_reference(&mut self, _frame: &mut Frame<'_>) -> bool {
        false
    }

    /// Says what the reference just drawn shows at a pixel where the frame differed from it.
    fn explain(&self, _gpu: &Gpu, _pixel: [u32; 2]) -> Result<Option<String>> {
        Ok(None)
    }

    /// The number of meshlets over all levels, by index into [`Scene::meshes`]; empty if it has none.
    fn get_meshlet_counts(&self) -> Vec<u64> {
        Vec::new()
    }

    /// The last frame's drawn triangles, by index into [`Scene::objects`]; empty if unknown.
    /// It is called for a few frames of the check iteration, before [`Workload::draw_reference`].
    fn read_drawn_triangles(&self, _gpu: &Gpu) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// For each of `pixels`, the index into [`Scene::objects`] of what the last frame shows there.
    fn read_object_indices(&self, _gpu: &Gpu, pixels: &[[u32; 2]]) -> Result<Vec<Option<u32>>> {
        Ok(vec![None; pixels.len()])
    }

    /// Draws what the last frame kept, from this frame's camera, as the debugging view `view`.
    fn draw_view(&mut self, _frame: &mut Frame<'_>, view: &str) -> Result<()> {
        Err(Error::Input(format!("`{}` has no view `{view}`", Self::NAME)))
    }
}
