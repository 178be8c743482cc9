// shader contract 2
// Empties the visibility buffer. It shares no writable buffer with `cull_instances`, so no barrier parts the two.

// Two words for each element.
@group(0) @binding(6) var<storage, read_write> visibility: array<vec4<u32>>;

// A workgroup clears a block.
@compute @workgroup_size(BLOCK / 2u, 8)
fn clear(@builtin(workgroup_id) block: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let background = depth_key(frame.camera.far_depth);
    for (var row = 0u; row < BLOCK; row += 8u) {
        let pixel = block.xy * BLOCK + vec2(thread.x * 2u, thread.y + row);
        // The padding past the image's edge is as near as can be, so the pyramid ignores it.
        let inside = vec2(pixel.x, pixel.x + 1u) < vec2(select(0u, frame.size.x, pixel.y < frame.size.y));
        let keys = select(vec2(frame.depth_mask), vec2(background), inside);
        visibility[pixel_index(pixel) / 2u] = vec4(0u, keys.x, 0u, keys.y);
    }
}
