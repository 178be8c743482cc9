//! The embedded WGSL files, and the constants that are generated in front of them.

use super::cascades::TOWARDS_SUN;
use super::counters::{Count, PEAKS, Queue};
use super::options::{Options, TESTS};
use super::resources::targets::{BLOCK, PYRAMID_LEVELS, RECEIVER_LEVEL};
use super::resources::{
    geometry::{COMPACT_VERTEX, Geometry},
    heap::ABSENT,
    instances, materials,
    queues::TASK_MESHLETS,
    textures,
};
use crate::gpu::{Gpu, ShaderFile, adapter};
use crate::settings::meshlet::{RasterPath, VertexLayout};
use std::fmt::Debug;
use strum::{EnumString, VariantNames};

macro_rules! embed {
    ($($name:literal,)+) => { &[$(($name, include_str!(concat!("../../../shaders/", $name)))),+] };
}

pub const FILES: &[ShaderFile] = embed![
    "animate.wgsl",
    "append_atomic.wgsl",
    "append_subgroup.wgsl",
    "append_workgroup.wgsl",
    "binning_none.wgsl",
    "binning_subgroup.wgsl",
    "bounds_aos.wgsl",
    "bounds_soa.wgsl",
    "clear.wgsl",
    "clear_depth.wgsl",
    "coverage.wgsl",
    "cull.wgsl",
    "cull_instances.wgsl",
    "cull_meshlets.wgsl",
    "direct.wgsl",
    "direct_blend.wgsl",
    "direct_labels.wgsl",
    "direct_shade.wgsl",
    "dispatch.wgsl",
    "draw_commands.wgsl",
    "fragment.wgsl",
    "frame.wgsl",
    "geometry.wgsl",
    "hardware.wgsl",
    "hardware_indirect.wgsl",
    "hardware_mesh.wgsl",
    "hardware_multi_draw.wgsl",
    "lighting.wgsl",
    "material.wgsl",
    "material_inputs.wgsl",
    "pyramid.wgsl",
    "queues.wgsl",
    "raster.wgsl",
    "raster_clip.wgsl",
    "raster_queue.wgsl",
    "raster_scratch.wgsl",
    "raster_setup.wgsl",
    "raster_shared.wgsl",
    "raster_small.wgsl",
    "raster_span.wgsl",
    "raster_tiles.wgsl",
    "shade.wgsl",
    "shadow_cascades.wgsl",
    "shadow_lookup.wgsl",
    "shadow_none.wgsl",
    "shadow_receivers.wgsl",
    "snap.wgsl",
    "surface.wgsl",
    "texture_bindless.wgsl",
    "texture_buffer.wgsl",
    "transparency.wgsl",
    "transparency_lists.wgsl",
    "transparency_none.wgsl",
    "viewport.wgsl",
    "views.wgsl",
    "visibility_depth.wgsl",
    "visibility_overdraw.wgsl",
    "visibility_u32.wgsl",
    "visibility_u64.wgsl",
    "walk_tree.wgsl",
];

/// What `render --view` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum DebugView {
    Shaded,
    Spheres,
    Normal,
    Depth,
    Instances,
    Meshlets,
    Triangles,
    Lod,
    Overdraw,
    Pyramid,
    Shadow,
}

impl DebugView {
    /// Its `VIEW_` constant. An ordinary frame has 0.
    pub fn code(self) -> u32 {
        self as u32 + 1
    }
}

/// The most workgroups that a rasteriser launches; they stride over a longer queue.
pub const RASTER_GROUPS: u32 = 65_520;
pub const SHADE_WORKGROUP: [u32; 2] = [16, 8];
/// The encoded colour behind a shaded image.
pub const BACKDROP: [f64; 3] = [26.0 / 255.0, 31.0 / 255.0, 41.0 / 255.0];

/// The constants and heap functions that every program may use. Sizes and counts stay in the
/// uniform, so that a driver's cache serves one scene's pipelines to the next.
pub fn prelude(gpu: &Gpu, options: &Options, geometry: &Geometry, cull_groups: u32) -> String {
    // Lavapipe 22 folds a uniform's values into the shader, and so compiles it again for each camera.
    let frame_space = if adapter::is_lavapipe(&gpu.info) { "storage" } else { "uniform" };
    let numbers = [
        ("ABSENT", ABSENT),
        ("BLOCK", BLOCK),
        ("PYRAMID_LEVELS", PYRAMID_LEVELS),
        ("RECEIVER_LEVEL", RECEIVER_LEVEL),
        ("BRANCH_WIDTH", crate::meshlet::build::BRANCH_WIDTH),
        ("COMPACT_VERTEX", COMPACT_VERTEX),
        ("VERTEX_BLOCK_SLOTS", crate::meshlet::build::BLOCK_SLOT_COUNT as u32),
        ("MAX_VERTICES", options.max_vertices),
        ("MAX_TRIANGLES", options.max_triangles),
        ("CORNER_BITS", (options.max_vertices - 1).bit_width()),
        ("TRIANGLE_BITS", options.triangle_bits()),
        ("CULL_WORKGROUP", options.cull_workgroup),
        ("CULL_GROUPS", cull_groups),
        ("RASTER_WORKGROUP", options.raster_workgroup),
        ("RASTER_GROUPS", RASTER_GROUPS),
        ("SMALL_BATCH", options.get_small_batch_size()),
        ("SHADOW_CASCADES", options.cascade_count),
        ("SHADOW_SIZE", options.shadow_size),
        ("TASK_MESHLETS", TASK_MESHLETS),
        ("SHADE_WIDTH", SHADE_WORKGROUP[0]),
        ("SHADE_HEIGHT", SHADE_WORKGROUP[1]),
        ("FIRST_TEST", options.test_order[0]),
        ("SECOND_TEST", options.test_order[1]),
        ("THIRD_TEST", options.test_order[2]),
        ("PEAKS", PEAKS as u32),
        ("ITEM_FACES_AWAY", 1 << 31),
        ("INSTANCE_MIRRORED", instances::MIRRORED),
        ("INSTANCE_TWO_SIDED", instances::TWO_SIDED),
        ("INSTANCE_MASKED", instances::MASKED),
        ("INSTANCE_NO_CONE", instances::NO_CONE),
        ("INSTANCE_NORMALS", instances::NORMALS),
        ("INSTANCE_COLORS", instances::COLORS),
        ("INSTANCE_TEXTURED", instances::TEXTURED),
        ("INSTANCE_TRANSPARENT", instances::TRANSPARENT),
        ("SCENE_FEATURES", geometry.materials.features),
        ("MATERIAL_SHIFT", instances::MATERIAL_SHIFT),
        ("VIEW_NONE", 0),
    ];
    let flags = [
        ("LOCAL_VERTICES", options.vertices == VertexLayout::Local),
        ("COMPACT_TRIANGLES", options.is_compact),
        ("HAS_COMPACT_VERTICES", geometry.has_compact_vertices),
        ("USES_COMPUTE", options.uses_compute()),
        ("USES_HARDWARE", options.uses_hardware()),
        ("IS_SOFTWARE", gpu.is_software()),
        ("MULTI_DRAW", options.path == RasterPath::MultiDraw),
        ("HARDWARE_CULLS", geometry.faces_one_way()),
        ("HAS_MASKS", geometry.flags & instances::MASKED != 0),
        ("HAS_TRANSPARENCY", geometry.has_transparency()),
        ("HAS_TANGENTS", geometry.materials.has_tangents),
        ("HAS_LIGHTS", geometry.materials.has_lights),
        ("HAS_COLORS", geometry.flags & instances::COLORS != 0),
        ("HAS_TEXTURES", geometry.flags & instances::TEXTURED != 0),
    ];
    let numbers = (numbers.map(|(name, value)| (name.to_owned(), value)).into_iter())
        .chain(
            (0..)
                .zip(textures::FLAG_NAMES)
                .map(|(bit, name)| (format!("TEXTURE_{name}"), 1 << bit)),
        )
        .chain(
            (0..)
                .zip(materials::FEATURES)
                .map(|(bit, (name, _))| (format!("FEATURE_{name}"), 1 << bit)),
        )
        .chain(TESTS.map(|(name, bit)| (format!("TEST_{name}"), bit)))
        .chain(
            DebugView::VARIANTS.iter().zip(1..).map(|(name, code)| (format!("VIEW_{name}"), code)),
        )
        .chain(Queue::ALL.map(|queue| (constant_name("QUEUE", queue), queue.word() as u32)))
        .chain(Count::ALL.map(|count| (constant_name("COUNT", count), count as u32)));
    (numbers.map(|(name, value)| format!("const {} = {value}u;\n", name.to_uppercase())))
        .chain(flags.map(|(name, value)| format!("const {name} = {value};\n")))
        .chain([format!(
            "const TOWARDS_LIGHT = vec3<f32>{:?};\n",
            <(f32, f32, f32)>::from(TOWARDS_SUN)
        )])
        .chain([format!("const BACKDROP = vec3<f32>{:?};\n", <(f64, f64, f64)>::from(BACKDROP))])
        .chain([format!("@group(0) @binding(0) var<{frame_space}> frame: Frame;\n")])
        .chain(geometry.heaps.iter().map(|heap| heap.wgsl()))
        .collect()
}

/// `prefix`, and then each word of a variant's name behind an underscore.
fn constant_name(prefix: &str, variant: impl Debug) -> String {
    format!("{variant:?}").chars().fold(prefix.to_owned(), |mut name, letter| {
        name.extend(letter.is_uppercase().then_some('_').into_iter().chain([letter]));
        name
    })
}
