// shader contract 2
// Which pixels a triangle covers: exact integer edges with the top-left rule, for every compute tier.

// A vertex on the screen. Pixel centres lie on multiples of SUBPIXELS.
struct Point {
    at: vec2<i32>,
    depth: f32,
}

struct ScreenTriangle {
    x: vec3<i32>,
    y: vec3<i32>,
    depths: vec3<f32>,
}

fn screen_triangle(a: Point, b: Point, c: Point) -> ScreenTriangle {
    return ScreenTriangle(vec3(a.at.x, b.at.x, c.at.x), vec3(a.at.y, b.at.y, c.at.y), vec3(a.depth, b.depth, c.depth));
}

// A triangle too large for its meshlet's workgroup, clockwise on the screen.
struct LargeTriangle {
    x: vec3<i32>,
    identity_low: u32,
    y: vec3<i32>,
    identity_high: u32,
    depths: vec3<f32>,
    flags: u32,
    // The base-2 logarithms of its tiles' width and height. The tiles start at the corner of its box.
    tile_bits: vec2<u32>,
    tiles_across: u32,
    // 1 if X and Y are swapped in the two fields above.
    is_transposed: u32,
}

// The base-2 logarithm of the threads that fill a tile.
const TILE_LANE_BITS = 5u;
const TILES_PER_WORKGROUP = 2u;

fn least(v: vec3<i32>) -> i32 {
    return min(v.x, min(v.y, v.z));
}

fn greatest(v: vec3<i32>) -> i32 {
    return max(v.x, max(v.y, v.z));
}

// The first and last pixel of the image whose centres lie in the triangle's box, but not on its right or bottom
// side, where the top-left rule covers none. It may be empty.
fn pixel_box(x: vec3<i32>, y: vec3<i32>) -> vec4<i32> {
    let first = (vec2(least(x), least(y)) + (SUBPIXELS - 1)) >> vec2(SUBPIXEL_BITS);
    let last = (vec2(greatest(x), greatest(y)) - 1) >> vec2(SUBPIXEL_BITS);
    return vec4(max(first, vec2(0)), min(last, vec2<i32>(frame.size) - 1));
}

// Edge i lies opposite corner i, and its function is positive inside: twice the area that a point makes with it.
struct Edges {
    // Each function's change for one sub-pixel.
    along_x: vec3<i32>,
    along_y: vec3<i32>,
    // 1 for the edges that do not own the centres which lie exactly on them.
    bias: vec3<i32>,
}

fn edges_of(x: vec3<i32>, y: vec3<i32>) -> Edges {
    let along_x = y.yzx - y.zxy;
    let along_y = x.zxy - x.yzx;
    // Negative if `along_x` is, or if it is 0 and `along_y` is not positive.
    let side = along_x + ((along_y - 1) >> vec3(31u));
    return Edges(along_x, along_y, -(side >> vec3(31u)));
}

fn covers(biased: vec3<i32>) -> bool {
    return (biased.x | biased.y | biased.z) >= 0;
}

fn twice_area(x: vec3<i32>, y: vec3<i32>) -> i64 {
    return i64(x.y - x.x) * i64(y.z - y.x) - i64(y.y - y.x) * i64(x.z - x.x);
}
