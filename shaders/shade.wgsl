// shader contract 2
// A thread for each pixel: shades what the visibility buffer holds.

@group(0) @binding(6) var<storage> visibility: array<vec2<u32>>;
@group(0) @binding(11) var image: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(SHADE_WIDTH, SHADE_HEIGHT)
fn shade(@builtin(global_invocation_id) thread: vec3<u32>) {
    let pixel = thread.xy;
    // The visibility buffer is padded with background, so every thread can take part.
    let identity = unpack_identity(visibility[pixel_index(pixel)]);
    var color = shade_pixel(identity, pixel, select(vec3(0.0), BACKDROP, frame.view <= VIEW_SPHERES));
    if all(pixel < frame.size) {
        textureStore(image, pixel, vec4(color, 1.0));
    }
}
