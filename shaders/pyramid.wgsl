// shader contract 2
// A workgroup for each block: every level of its farthest depths, in one dispatch.
// The visibility buffer is padded to whole blocks, so no size has an odd edge to lose.

// Two words for each element.
@group(0) @binding(6) var<storage> visibility: array<vec4<u32>>;
@group(0) @binding(7) var<storage, read_write> pyramid: array<u32>;

const SIDE = BLOCK / 4u;

var<workgroup> farthest: array<u32, SIDE * SIDE>;

fn farthest_of_four(pixel: vec2<u32>) -> u32 {
    let at = pixel_index(pixel) / 2u;
    let pairs = min(visibility[at].yw, visibility[at + 1u].yw);
    return min(pairs.x, pairs.y);
}

@compute @workgroup_size(SIDE, SIDE)
fn build_pyramid(@builtin(global_invocation_id) texel: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let pixel = texel.xy * 4u;
    let upper = min(farthest_of_four(pixel), farthest_of_four(pixel + vec2(0u, 1u)));
    let lower = min(farthest_of_four(pixel + vec2(0u, 2u)), farthest_of_four(pixel + vec2(0u, 3u)));
    var key = min(upper, lower) & frame.depth_mask;
    pyramid[pyramid_index(0u, texel.xy)] = key;
    farthest[thread] = key;
    for (var level = 1u; level < PYRAMID_LEVELS; level++) {
        workgroupBarrier();
        let gap = 1u << (level - 1u);
        if ((texel.x | texel.y) & (2u * gap - 1u)) == 0u {
            key = min(min(key, farthest[thread + gap]), min(farthest[thread + gap * SIDE], farthest[thread + gap * SIDE + gap]));
            farthest[thread] = key;
            pyramid[pyramid_index(level, texel.xy >> vec2(level))] = key;
        }
    }
}
