// shader contract 2
// The sub-pixel grid, which the compute and hardware rasterisers share so that they meet without cracks.

const SUBPIXEL_BITS = 8u;
const SUBPIXELS = 256;
// Pixels from the image's centre, beyond which triangles are clipped. It keeps the difference of
// two coordinates within 2^23.
const GUARD_BAND = 16000.0;

// Whether `planes_outside` is not 0.
fn needs_clipping(p: vec3<f32>) -> bool {
    return !(p.z >= frame.camera.near) || max(abs(p.x), abs(p.y)) * frame.camera.focal > GUARD_BAND * clip_w(frame.camera, p.z);
}

// One bit for each plane that a view-space point lies outside: near, then the guard band's four.
fn planes_outside(p: vec3<f32>) -> u32 {
    let edge = GUARD_BAND * clip_w(frame.camera, p.z);
    let at = p.xy * frame.camera.focal;
    return u32(!(p.z >= frame.camera.near)) | (u32(at.x > edge) << 1u) | (u32(-at.x > edge) << 2u)
        | (u32(at.y > edge) << 3u) | (u32(-at.y > edge) << 4u);
}

// A float of this size has no fraction, and holds an integer of up to 2^22 in its lowest bits. Adding it
// rounds and converts in one instruction.
const INTEGER_OFFSET = 12582912.0;
const INTEGER_OFFSET_BITS = 0x4b400000;

fn round_to_integers(values: vec2<f32>) -> vec2<i32> {
    return bitcast<vec2<i32>>(values + INTEGER_OFFSET) - INTEGER_OFFSET_BITS;
}

// Sub-pixels from the image's centre, for a point that needs no clipping.
fn snap(p: vec3<f32>) -> vec2<i32> {
    let scale = frame.camera.focal * f32(SUBPIXELS) / clip_w(frame.camera, p.z);
    return bitcast<vec2<i32>>(fma(p.xy, vec2(scale), vec2(INTEGER_OFFSET))) - INTEGER_OFFSET_BITS;
}
