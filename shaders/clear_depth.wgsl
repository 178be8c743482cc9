// shader contract 2
// Empties the blocks of a shadow cascade that will be read.

@group(0) @binding(6) var<storage, read_write> visibility: array<vec4<u32>>;
@group(0) @binding(7) var<storage> pyramid: array<u32>;

const CLEAR_ROWS = 8u;

@compute @workgroup_size(BLOCK / 4u, CLEAR_ROWS)
fn clear_depth(@builtin(workgroup_id) block: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    if has(frame.tests, TEST_OCCLUSION) && pyramid[pyramid_index(PYRAMID_LEVELS - 1u, block.xy)] == NO_RECEIVER {
        return;
    }
    for (var row = 0u; row < BLOCK; row += CLEAR_ROWS) {
        visibility[pixel_index(block.xy * BLOCK + vec2(thread.x * 4u, thread.y + row)) / 4u] = vec4(0u);
    }
}
