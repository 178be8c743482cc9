// shader contract 2
// Sets up a triangle whose edge functions fit 32 bits, and lets one thread draw it.

// A clockwise triangle that is ready to fill.
struct Setup {
    // The biased edge functions at one pixel, and their change for each sub-pixel across and down.
    edges: vec3<i32>,
    across: vec3<i32>,
    down: vec3<i32>,
    // Corner 0's depth, and its change with edge functions 1 and 2.
    depth: vec3<f32>,
}

fn twice_small_area(x: vec3<i32>, y: vec3<i32>) -> i32 {
    return (x.y - x.x) * (y.z - y.x) - (y.y - y.x) * (x.z - x.x);
}

fn set_up(t: ScreenTriangle, pixel: vec2<i32>) -> Setup {
    let edges = edges_of(t.x, t.y);
    let at = pixel * SUBPIXELS;
    return Setup(
        edges.along_x * (at.x - t.x.yzx) + edges.along_y * (at.y - t.y.yzx) - edges.bias,
        edges.along_x,
        edges.along_y,
        vec3(t.depths.x, (t.depths.yz - t.depths.x) / f32(twice_small_area(t.x, t.y))),
    );
}

// From edge functions 1 and 2. Inside, they lie between 0 and the area, so even a sliver's depth stays between its corners'.
fn interpolate_depth(edges: vec2<i32>, depth: vec3<f32>) -> f32 {
    return fma(f32(edges.x), depth.y, fma(f32(edges.y), depth.z, depth.x));
}

fn draw_if_covered(edges: vec3<i32>, depth: vec3<f32>, pixel: vec2<i32>, identity: vec2<u32>, flags: u32) {
    if covers(edges) {
        write_fragment(pixel_index(vec2<u32>(pixel)), depth_key(interpolate_depth(edges.yz, depth)), identity, flags);
    }
}

// One flat loop, so that threads with boxes of different shapes finish together.
fn fill_box(setup: Setup, box: vec4<i32>, identity: vec2<u32>, flags: u32) {
    var offset = vec2(0);
    while offset.y <= box.w - box.y {
        let at = offset * SUBPIXELS;
        draw_if_covered(setup.edges + setup.across * at.x + setup.down * at.y, setup.depth, box.xy + offset, identity, flags);
        offset = select(vec2(offset.x + 1, offset.y), vec2(0, offset.y + 1), offset.x == box.z - box.x);
    }
}
