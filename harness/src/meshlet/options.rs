//! The renderer's settings, checked against what the adapter can do.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::settings::Settings;
use crate::settings::meshlet::{
    self as keys, Append, Binning, BoundsLayout, RasterPath, TexturePath, VertexLayout,
};
use wgpu::{DownlevelFlags, Features};

/// What one 64-bit `atomicMax` takes.
const WIDE_ATOMICS: Features = Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);
const MULTI_DRAW: Features = Features::MULTI_DRAW_INDIRECT_COUNT
    .union(Features::INDIRECT_FIRST_INSTANCE)
    .union(Features::PRIMITIVE_INDEX);
const BINDLESS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING);

/// Every feature that some setting uses.
pub const FEATURES: Features = WIDE_ATOMICS
    .union(MULTI_DRAW)
    .union(BINDLESS)
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::SUBGROUP)
    .union(Features::EXPERIMENTAL_MESH_SHADER);

/// A meshlet's tests, as the bits that the shaders know them by.
pub const TESTS: [(&str, u32); 3] = [("frustum", 1), ("cone", 2), ("occlusion", OCCLUSION)];
pub const OCCLUSION: u32 = 4;

#[derive(Clone, Debug)]
pub struct Options {
    /// Never `Auto`.
    pub path: RasterPath,
    pub wide_atomics: bool,
    pub max_vertices: u32,
    pub max_triangles: u32,
    pub lod_error: f32,
    /// The bits of the [`TESTS`] in force.
    pub tests: u32,
    pub test_order: Vec<u32>,
    pub cull_workgroup: u32,
    pub raster_workgroup: u32,
    pub append: Append,
    pub bounds: BoundsLayout,
    pub vertices: VertexLayout,
    pub is_compact: bool,
    /// Never `Auto`.
    pub texture_path: TexturePath,
    pub anisotropy: u32,
    pub binning: Binning,
    pub cascade_count: u32,
    pub shadow_size: u32,
    pub animation: String,
}

impl Options {
    pub fn new(gpu: &Gpu, settings: &Settings) -> Result<Self> {
        let wide_atomics = gpu.device.features().contains(WIDE_ATOMICS);
        let path = match settings.get(&keys::RASTER_PATH) {
            RasterPath::Auto if wide_atomics => RasterPath::Compute,
            RasterPath::Auto => RasterPath::Indirect,
            path => path,
        };
        let switches = [keys::CULL_FRUSTUM, keys::CULL_CONE, keys::CULL_OCCLUSION];
        let in_force = TESTS.iter().zip(&switches).filter(|(_, switch)| settings.get(switch));
        let order: String = settings.get(&keys::CULL_ORDER);
        let bit_of = |name: &str| TESTS.iter().find(|test| test.0 == name).map(|test| test.1);
        // A CPU pays for a workgroup's idle threads, and for each of them at a barrier.
        // Hopper's mesh shaders are fastest as one subgroup.
        let threads = if gpu.is_software() || path == RasterPath::Mesh { 32 } else { 96 };
        let options = Self {
            path,
            wide_atomics,
            max_vertices: settings.get(&keys::MESHLET_VERTICES),
            max_triangles: settings.get(&keys::MESHLET_TRIANGLES),
            lod_error: settings.get(&keys::LOD_ERROR),
            tests: in_force.map(|(test, _)| test.1).sum(),
            test_order: order.split('-').filter_map(bit_of).collect(),
            cull_workgroup: settings.get(&keys::CULL_WORKGROUP),
            raster_workgroup: settings.optional(&keys::RASTER_WORKGROUP).unwrap_or(threads),
            append: settings.get(&keys::CULL_APPEND),
            bounds: settings.get(&keys::LAYOUT_BOUNDS),
            vertices: settings.get(&keys::LAYOUT_VERTICES),
            is_compact: settings.get(&keys::LAYOUT_COMPACT),
            texture_path: match settings.get(&keys::TEXTURE_PATH) {
                TexturePath::Auto if gpu.device.features().contains(BINDLESS) => {
                    TexturePath::Bindless
                }
                TexturePath::Auto => TexturePath::Buffer,
                path => path,
            },
            anisotropy: settings.get(&keys::TEXTURE_ANISOTROPY),
            binning: settings.get(&keys::SHADE_BINNING),
            cascade_count: settings.get(&keys::SHADOW_CASCADES),
            shadow_size: settings.get(&keys::SHADOW_SIZE),
            animation: settings.get(&keys::SCENE_ANIMATION),
        };
        options
            .check(gpu)
            .map_err(|lack| Error::Unsupported(format!("{}: {lack}", gpu.info.name)))?;
        Ok(options)
    }

    pub fn uses_compute(&self) -> bool {
        matches!(self.path, RasterPath::Compute | RasterPath::Hybrid)
    }

    /// Whether the hardware rasterises any meshlets.
    pub fn uses_hardware(&self) -> bool {
        !matches!(self.path, RasterPath::Compute | RasterPath::Direct)
    }

    /// How many small meshlets a workgroup of the compute rasteriser draws at once. With 1 they get no list of their own.
    pub fn get_small_batch_size(&self) -> u32 {
        const MIN_THREADS_PER_MESHLET: u32 = 32;
        /// Keeps the workgroup's memory within WebGPU's default limit.
        const MAX_VERTICES_PER_WORKGROUP: u32 = 384;
        let size = (self.raster_workgroup / MIN_THREADS_PER_MESHLET)
            .min(MAX_VERTICES_PER_WORKGROUP / self.max_vertices);
        if self.uses_compute() { size } else { 1 }
    }

    pub fn triangle_bits(&self) -> u32 {
        (self.max_triangles - 1).bit_width().max(1)
    }

    fn check(&self, gpu: &Gpu) -> Result<(), String> {
        let path = format!("raster.path={}", self.path);
        let require = |setting: &str, features: Features| match features - gpu.device.features() {
            missing if missing.is_empty() => Ok(()),
            missing => Err(format!("`{setting}` needs {missing}, which this adapter lacks")),
        };
        match self.path {
            RasterPath::Compute | RasterPath::Hybrid => require(&path, WIDE_ATOMICS)?,
            RasterPath::MultiDraw => require(&path, MULTI_DRAW)?,
            RasterPath::Mesh => require(&path, Features::EXPERIMENTAL_MESH_SHADER)?,
            _ => {}
        }
        if self.texture_path == TexturePath::Bindless {
            require("texture.path=bindless", BINDLESS)?;
        }
        if self.binning == Binning::Subgroup {
            require("shade.binning=subgroup", Features::SUBGROUP)?;
        }
        if self.append == Append::Subgroup {
            require("cull.append=subgroup", Features::SUBGROUP)?;
        }

        if self.cascade_count > 0 && self.path == RasterPath::Direct {
            return Err(format!(
                "`{path}` has no culling or meshlet passes to draw shadows with; set `shadow.cascades=0`"
            ));
        }

        let mut basics = DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::INDIRECT_EXECUTION;
        if self.path != RasterPath::Compute {
            basics |= DownlevelFlags::VERTEX_STORAGE | DownlevelFlags::FRAGMENT_WRITABLE_STORAGE;
        }
        if !gpu.downlevel.flags.contains(basics) {
            return Err(format!("`{path}` needs {:?}", basics - gpu.downlevel.flags));
        }

        let limits = gpu.device.limits();
        let mesh_limits = [
            (keys::MESHLET_VERTICES, self.max_vertices, limits.max_mesh_output_vertices),
            (keys::MESHLET_TRIANGLES, self.max_triangles, limits.max_mesh_output_primitives),
            (
                keys::RASTER_WORKGROUP,
                self.raster_workgroup,
                limits.max_mesh_invocations_per_workgroup,
            ),
        ];
        match mesh_limits
            .iter()
            .find(|(_, asked, most)| self.path == RasterPath::Mesh && asked > most)
        {
            Some((setting, _, most)) => {
                Err(format!("`{path}` takes `{}` of at most {most} here", setting.key))
            }
            None => Ok(()),
        }
    }
}
