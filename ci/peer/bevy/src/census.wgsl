// The software rasteriser's list grows from the start of `clusters`, and the hardware's from its end.
@group(0) @binding(0) var<storage, read> lengths: vec2u;
// Each is an instance and a meshlet.
@group(0) @binding(1) var<storage, read> clusters: array<vec2u>;
@group(0) @binding(2) var<storage, read> meshlets: array<array<u32, 8>>;
@group(0) @binding(3) var<storage, read_write> sum: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    var triangles = 0u;
    for (var i = id.x; i < lengths.x + lengths.y; i += groups.x * 64u) {
        let slot = select(arrayLength(&clusters) - 1u - (i - lengths.x), i, i < lengths.x);
        triangles += extractBits(meshlets[clusters[slot].y][3], 8u, 8u);
    }
    atomicAdd(&sum, triangles);
}
