// The control workload: chains of arithmetic, each ending in a read that depends on it.

@group(0) @binding(0) var<storage, read> table: array<u32>;
@group(0) @binding(1) var image: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var state = id.x + id.y * 4096u;
    for (var read = 0u; read < 8u; read++) {
        for (var step = 0u; step < 32u; step++) {
            state = (state ^ (state >> 15u)) * 0x2c1b3c6du + step;
        }
        state += table[state & (arrayLength(&table) - 1u)];
    }
    textureStore(image, id.xy, vec4f(f32(state >> 24u) / 255.0));
}
