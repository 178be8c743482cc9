// shader contract 2
// Where a visible point reads the sun's shadow cascades. Shading and the marking of receivers must agree on it.

// Orthographic, with the same axes, and the finest first.
@group(0) @binding(22) var<storage> shadow_views: array<ViewUniform>;
@group(0) @binding(21) var<storage> visibility_halves: array<u32>;

// A lookup moves along the surface's normal: by more texels than lie between it and those that it compares,
// and by what the levels of detail of the sun and of the camera may stray.
const MIN_NORMAL_OFFSET = 1.5;
const MAX_NORMAL_OFFSET = 12.0;

struct Receiver {
    // From the camera's eye, along the cascades' axes.
    position: vec3<f32>,
    // The width of a pixel there.
    pixel_size: f32,
}

fn create_receiver(position: vec3<f32>) -> Receiver {
    let pixel_size = clip_w(frame.camera, dot(position, frame.camera.forward)) / frame.camera.focal;
    return Receiver(view_from_relative(shadow_views[0], position), pixel_size);
}

// From the pixel's depth, which is as precise on a sliver as anywhere. Bits that the word lacks round towards the eye.
fn load_opaque_receiver(pixel: vec2<u32>) -> Receiver {
    let camera = frame.camera;
    let bits = (visibility_halves[2u * pixel_index(pixel) + 1u] | ~frame.depth_mask) >> 4u;
    let z = distance_at(camera, bitcast<f32>(bits + LEAST_DEPTH_BITS));
    let at = (vec2<f32>(pixel) + 0.5 - half_size()) * (clip_w(camera, z) / camera.focal);
    return create_receiver(camera.right * at.x + camera.down * at.y + camera.forward * z);
}

struct Lookup {
    // Texel centres lie on whole numbers.
    texel: vec2<f32>,
    // From the cascade's eye.
    distance: f32,
    // In texels.
    normal_offset: f32,
    // The texels by which the lookup stays inside the cascade, whatever the normal.
    clearance: f32,
}

fn locate_receiver(receiver: Receiver, view: ViewUniform) -> Lookup {
    const CENTRE = f32(SHADOW_SIZE - 1u) * 0.5;
    let point = receiver.position + view_from_relative(shadow_views[0], frame.camera.eye - view.eye);
    let offset = min(MIN_NORMAL_OFFSET + frame.lod_error * (1.0 + receiver.pixel_size * view.focal), MAX_NORMAL_OFFSET);
    let at = point.xy * view.focal;
    return Lookup(at + CENTRE, point.z, offset, CENTRE - offset - max(abs(at.x), abs(at.y)));
}
