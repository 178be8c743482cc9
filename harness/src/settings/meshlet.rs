//! Settings of the built-in meshlet renderer and its bake.

use super::{Domain, Leeway, Setting, Settings};
use strum::{Display, EnumString, VariantNames};

/// How triangles are gathered into meshlets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Builder {
    /// Grows each meshlet along shared edges.
    Greedy,
    /// Splits space by surface area.
    Spatial,
    /// Takes triangles in index order.
    Scan,
}

/// How culling threads reserve queue slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Append {
    /// One global atomic for each thread.
    Atomic,
    /// One for each workgroup.
    Workgroup,
    /// One for each subgroup.
    Subgroup,
}

/// How meshlet bounds lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum BoundsLayout {
    /// An array for each field.
    Soa,
    /// A record for each meshlet.
    Aos,
}

/// How meshlets reach their vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum VertexLayout {
    /// Through references into one array for the mesh.
    Shared,
    /// Each meshlet has its own copies.
    Local,
}

/// What turns triangles into pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum RasterPath {
    /// `compute` where the adapter has 64-bit atomics, else `indirect`.
    Auto,
    /// Compute shaders alone.
    Compute,
    /// Compute for small meshlets, and the hardware for large ones.
    Hybrid,
    /// One instanced indirect draw.
    Indirect,
    /// An indexed draw for each meshlet, counted on the GPU.
    MultiDraw,
    /// Task and mesh shaders.
    Mesh,
    /// Instanced forward drawing of the source triangles, with no culling or LOD.
    Direct,
}

/// What filters textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum TexturePath {
    /// `bindless` where the adapter has it, else `buffer`.
    Auto,
    /// The texture units, through an array of textures.
    Bindless,
    /// The shaders, from texels in a storage buffer.
    Buffer,
}

/// How shading threads are grouped by material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Binning {
    /// Each thread fetches its own material.
    None,
    /// A subgroup shades one material at a time.
    Subgroup,
}

const WORKGROUP: Domain = Domain::Whole(32, 256);
const ORDERS: &[&str] = &[
    "frustum-cone-occlusion",
    "frustum-occlusion-cone",
    "cone-frustum-occlusion",
    "cone-occlusion-frustum",
    "occlusion-frustum-cone",
    "occlusion-cone-frustum",
];

pub const MESHLET_VERTICES: Setting = Setting::new(
    "meshlet.vertices",
    "64",
    Domain::Whole(3, 256),
    "The most vertices in a meshlet.",
);
pub const MESHLET_TRIANGLES: Setting = Setting::new(
    "meshlet.triangles",
    "96",
    Domain::Whole(1, 256),
    "The most triangles in a meshlet.",
);
pub const MESHLET_BUILDER: Setting = Setting::new(
    "meshlet.builder",
    "greedy",
    Domain::Choice(Builder::VARIANTS),
    "How triangles are gathered into meshlets.",
);
pub const LOD_ERROR: Setting = Setting::new(
    "lod.error",
    "1",
    Domain::Number(0.0, 1000.0),
    "The screen-space error allowed, in pixels. 0 draws the source geometry.",
);
pub const CULL_FRUSTUM: Setting = Setting::new(
    "cull.frustum",
    "true",
    Domain::Flag,
    "Reject what lies outside the view, and instances between its pixel centres.",
);
pub const CULL_CONE: Setting =
    Setting::new("cull.cone", "true", Domain::Flag, "Reject meshlets that face away.");
pub const CULL_OCCLUSION: Setting = Setting::new(
    "cull.occlusion",
    "true",
    Domain::Flag,
    "Reject what is hidden, in two phases against a depth pyramid.",
);
pub const CULL_WORKGROUP: Setting =
    Setting::new("cull.workgroup", "128", WORKGROUP, "Threads in a culling workgroup.");
pub const CULL_APPEND: Setting = Setting::new(
    "cull.append",
    "workgroup",
    Domain::Choice(Append::VARIANTS),
    "How culling threads reserve queue slots.",
);
pub const CULL_ORDER: Setting = Setting::new(
    "cull.order",
    ORDERS[0],
    Domain::Choice(ORDERS),
    "The order of a meshlet's tests.",
);
pub const LAYOUT_BOUNDS: Setting = Setting::new(
    "layout.bounds",
    "aos",
    Domain::Choice(BoundsLayout::VARIANTS),
    "Meshlet bounds as an array for each field, or a record for each meshlet.",
);
pub const LAYOUT_VERTICES: Setting = Setting::new(
    "layout.vertices",
    "shared",
    Domain::Choice(VertexLayout::VARIANTS),
    "Vertices shared within a mesh, or copied into each meshlet.",
);
pub const LAYOUT_COMPACT: Setting = Setting::new(
    "layout.compact",
    "true",
    Domain::Flag,
    "Quantize the vertices of dense meshes and delta-code triangles. Without it, positions are exact.",
);
pub const RASTER_PATH: Setting = Setting::new(
    "raster.path",
    "auto",
    Domain::Choice(RasterPath::VARIANTS),
    "What turns triangles into pixels. `auto` is `compute` with 64-bit atomics, else `indirect`.",
);
pub const RASTER_WORKGROUP: Setting = Setting::new(
    "raster.workgroup",
    "",
    WORKGROUP,
    "Threads that share a meshlet in the compute rasteriser and the mesh shader. By default 96, or 32 for the mesh shader and on a software adapter.",
);
pub const TEXTURE_PATH: Setting = Setting::new(
    "texture.path",
    "auto",
    Domain::Choice(TexturePath::VARIANTS),
    "What filters textures: the texture units or the shaders. `auto` is `bindless` where the adapter has it, else `buffer`.",
);
pub const TEXTURE_ANISOTROPY: Setting = Setting::new(
    "texture.anisotropy",
    "4",
    Domain::Whole(1, 16),
    "The maximum anisotropy of `texture.path=bindless`. `buffer` has none.",
);
pub const SHADE_BINNING: Setting = Setting::new(
    "shade.binning",
    "none",
    Domain::Choice(Binning::VARIANTS),
    "With `subgroup`, a subgroup shades one material at a time and fetches it once.",
);
pub const SHADOW_CASCADES: Setting = Setting::new(
    "shadow.cascades",
    "0",
    Domain::Whole(0, 4),
    "How many shadow maps the sun has. 0 draws no shadows.",
);
pub const SHADOW_SIZE: Setting = Setting::new(
    "shadow.size",
    "2048",
    Domain::Whole(16, 8192),
    "Texels along the side of each shadow map.",
);
pub const SCENE_ANIMATION: Setting = Setting::new(
    "scene.animation",
    "all",
    Domain::Name,
    "Which glTF animations move meshes: `all`, `none`, or the name or index of one.",
);

/// The declarations in this file.
pub const ALL: &[Setting] = &[
    MESHLET_VERTICES,
    MESHLET_TRIANGLES,
    MESHLET_BUILDER,
    LOD_ERROR,
    CULL_FRUSTUM,
    CULL_CONE,
    CULL_OCCLUSION,
    CULL_WORKGROUP,
    CULL_APPEND,
    CULL_ORDER,
    LAYOUT_BOUNDS,
    LAYOUT_VERTICES,
    LAYOUT_COMPACT,
    RASTER_PATH,
    RASTER_WORKGROUP,
    TEXTURE_PATH,
    TEXTURE_ANISOTROPY,
    SHADE_BINNING,
    SHADOW_CASCADES,
    SHADOW_SIZE,
    SCENE_ANIMATION,
];

/// What the differences between two sets of these settings may do to the image.
pub fn leeway(one: &Settings, other: &Settings) -> Leeway {
    let differs = |setting: &Setting| one.get::<String>(setting) != other.get::<String>(setting);
    let is_direct = |settings: &Settings| RasterPath::Direct == settings.get(&RASTER_PATH);
    let cut = [MESHLET_VERTICES, MESHLET_TRIANGLES, MESHLET_BUILDER, LAYOUT_COMPACT, LOD_ERROR];
    let filters = [TEXTURE_PATH, TEXTURE_ANISOTROPY];
    if [SHADOW_CASCADES, SHADOW_SIZE, SCENE_ANIMATION].iter().any(differs) {
        // These choose what is drawn, as `size` does.
        Leeway::Any
    } else if cut.iter().chain(&filters).any(differs) || is_direct(one) != is_direct(other) {
        Leeway::Pixels(one.get::<f32>(&LOD_ERROR) + other.get::<f32>(&LOD_ERROR))
    } else if differs(&RASTER_PATH) || differs(&SHADE_BINNING) {
        Leeway::Rounding
    } else {
        Leeway::Exact
    }
}
