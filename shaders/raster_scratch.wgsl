// shader contract 2
// The meshlet rasteriser's workgroup memory. Its size limits how many workgroups a GPU runs at once, and
// the time is inversely proportional to that. So a batch of small meshlets overlays the arrays of a large one.

// A meshlet's points come first.
const FIRST_SHARED_TRIANGLE = MAX_VERTICES;
const FIRST_TILE_RANGE = FIRST_SHARED_TRIANGLE + MAX_TRIANGLES;
const MAX_TILE_RANGES = 32u;
const FIRST_MASK_POINT = FIRST_TILE_RANGE + MAX_TILE_RANGES;
const SCRATCH_LENGTH = max(FIRST_MASK_POINT + select(0u, MAX_VERTICES, HAS_MASKS), MAX_VERTICES * SMALL_BATCH);

var<workgroup> scratch: array<vec4<i32>, SCRATCH_LENGTH>;

fn store_point(corner: u32, point: Point, tag: i32) {
    scratch[corner] = vec4(point.at, bitcast<i32>(point.depth), tag);
}

fn load_point(corner: u32) -> Point {
    let stored = scratch[corner];
    return Point(stored.xy, bitcast<f32>(stored.z));
}

fn load_screen_triangle(corners: vec3<u32>) -> ScreenTriangle {
    return screen_triangle(load_point(corners.x), load_point(corners.y), load_point(corners.z));
}

// `attributes` come from `load_mask_attributes`.
fn store_mask_point(corner: u32, attributes: vec3<f32>) {
    scratch[FIRST_MASK_POINT + corner] = vec4(bitcast<vec3<i32>>(attributes), 0);
}

fn load_mask_point(corner: u32) -> vec3<f32> {
    if !HAS_MASKS {
        return vec3(0.0);
    }
    return bitcast<vec3<f32>>(scratch[FIRST_MASK_POINT + corner].xyz);
}

fn load_mask_corners(corners: vec3<u32>) -> mat3x3<f32> {
    return mat3x3(load_mask_point(corners.x), load_mask_point(corners.y), load_mask_point(corners.z));
}
