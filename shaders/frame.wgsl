// shader contract 2
// The camera, the image and the visibility word. Every program starts with this file.

// View space has X to the right, Y down and Z forward. Positions are taken relative to the eye
// before they are turned, so that a scene far from the origin keeps its precision.
struct ViewUniform {
    right: vec3<f32>,
    // Pixels for each unit: at distance 1, or anywhere for an orthographic camera.
    focal: f32,
    down: vec3<f32>,
    near: f32,
    forward: vec3<f32>,
    // The background lies at this depth, which is all that far clipping needs.
    far_depth: f32,
    eye: vec3<f32>,
    // 1, or 0 for an orthographic camera.
    perspective: f32,
    depth_scale: f32,
    depth_offset: f32,
    // From the eye to the scene's farthest point.
    reach: f32,
}

// The generated declarations bind one, as `frame`.
struct Frame {
    camera: ViewUniform,
    // The camera through which the depth pyramid was drawn.
    occluder: ViewUniform,
    size: vec2<u32>,
    // The visibility buffer's size in whole pyramid blocks.
    blocks: vec2<u32>,
    // 0 before the frame's first pyramid, 1 after.
    phase: u32,
    // The TEST_ bits in force.
    tests: u32,
    lod_error: f32,
    instance_count: u32,
    // Where the instance starts in an identity.
    instance_shift: u32,
    // The bits of a visibility word's upper half that hold depth.
    depth_mask: u32,
    // Which half of the word is written, without 64-bit atomics: 1 for the upper, 0 for the lower.
    word_half: u32,
    view: u32,
    // 0 in the camera's view, and RECEIVER_LEVEL in a shadow cascade's.
    min_pyramid_level: u32,
}

// Spelt with `fma`, so that compilers have no choice of rounding to make.
fn dot_plus(a: vec3<f32>, b: vec3<f32>, c: f32) -> f32 {
    return fma(a.x, b.x, fma(a.y, b.y, fma(a.z, b.z, c)));
}

fn view_from_relative(camera: ViewUniform, p: vec3<f32>) -> vec3<f32> {
    return vec3(dot_plus(camera.right, p, 0.0), dot_plus(camera.down, p, 0.0), dot_plus(camera.forward, p, 0.0));
}

fn clip_w(camera: ViewUniform, z: f32) -> f32 {
    return fma(z, camera.perspective, 1.0 - camera.perspective);
}

fn clip_z(camera: ViewUniform, z: f32) -> f32 {
    return fma(z, camera.depth_scale, camera.depth_offset);
}

// Reversed: 1 at the near plane, and less beyond it.
fn depth_at(camera: ViewUniform, z: f32) -> f32 {
    return clip_z(camera, z) / clip_w(camera, z);
}

// The inverse of `depth_at`.
fn distance_at(camera: ViewUniform, depth: f32) -> f32 {
    return select((depth - camera.depth_offset) / camera.depth_scale, camera.near / depth, camera.perspective != 0.0);
}

// The way in which the eye looks at an eye-relative point; not of unit length.
fn sight_line(p: vec3<f32>) -> vec3<f32> {
    return select(frame.camera.forward, p, frame.camera.perspective != 0.0);
}

fn half_size() -> vec2<f32> {
    return vec2<f32>(frame.size) * 0.5;
}

fn get_row_stride() -> u32 {
    return frame.blocks.x * BLOCK;
}

fn pixel_index(pixel: vec2<u32>) -> u32 {
    return pixel.y * get_row_stride() + pixel.x;
}

// A visibility word is depth above an identity, and the largest word wins. Ties in depth
// therefore break on (instance, meshlet, triangle), never on the order of the atomics.

const LEAST_DEPTH_BITS = 0x2f800000u; // 2^-32
const GREATEST_DEPTH = 0.99999994;

fn clamp_depth(depth: f32) -> f32 {
    return clamp(depth, bitcast<f32>(LEAST_DEPTH_BITS), GREATEST_DEPTH);
}

// Depths from 2^-32 to 1 need five exponent bits, so 28 bits hold them exactly.
fn pack_clamped_depth(depth: f32) -> u32 {
    return ((bitcast<u32>(depth) - LEAST_DEPTH_BITS) << 4u) & frame.depth_mask;
}

fn depth_key(depth: f32) -> u32 {
    return pack_clamped_depth(clamp_depth(depth));
}

fn key_depth(key: u32) -> f32 {
    return bitcast<f32>(((key & frame.depth_mask) >> 4u) + LEAST_DEPTH_BITS);
}

// The lower and upper half for a meshlet's triangle 0. Instances count from 1, as 0 is the background.
fn pack_identity(instance: u32, meshlet_in_mesh: u32) -> vec2<u32> {
    let shift = frame.instance_shift;
    return vec2(((instance + 1u) << shift) | (meshlet_in_mesh << TRIANGLE_BITS), (instance + 1u) >> (32u - shift));
}

struct Identity {
    instance: u32,
    meshlet_in_mesh: u32,
    triangle: u32,
}

const BACKGROUND = 0xffffffffu;

fn unpack_identity(word: vec2<u32>) -> Identity {
    let shift = frame.instance_shift;
    let instance = (word.x >> shift) | ((word.y & ~frame.depth_mask) << (32u - shift));
    let below = word.x & ((1u << shift) - 1u);
    return Identity(instance - 1u, below >> TRIANGLE_BITS, below & ((1u << TRIANGLE_BITS) - 1u));
}

// Where a texel of the depth pyramid lies. Level 0 has a texel for 4x4 pixels, and the top level one for a block.
fn get_index_in_pyramid(blocks: vec2<u32>, level: u32, texel: vec2<u32>) -> u32 {
    let texels_before = (1024u - (1024u >> (2u * level))) / 3u;
    return blocks.x * (blocks.y * texels_before + (texel.y << (4u - level))) + texel.x;
}

fn pyramid_index(level: u32, texel: vec2<u32>) -> u32 {
    return get_index_in_pyramid(frame.blocks, level, texel);
}

// In a shadow cascade's pyramid, the key where nothing reads. It hides every caster.
const NO_RECEIVER = 0xffffffffu;
