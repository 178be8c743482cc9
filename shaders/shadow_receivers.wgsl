// shader contract 2
// Fills the top levels of each cascade's pyramid with the farthest visible point that will read there. The
// occlusion test then rejects the casters that have no such point behind them.

// For `clear_receivers`, which runs in a cascade's own view.
@group(0) @binding(7) var<storage, read_write> pyramid: array<u32>;
@group(0) @binding(11) var<storage, read_write> shadow_pyramid0: array<atomic<u32>>;
@group(0) @binding(12) var<storage, read_write> shadow_pyramid1: array<atomic<u32>>;
@group(0) @binding(13) var<storage, read_write> shadow_pyramid2: array<atomic<u32>>;
@group(0) @binding(14) var<storage, read_write> shadow_pyramid3: array<atomic<u32>>;

const SHADOW_BLOCKS = vec2((SHADOW_SIZE + BLOCK - 1u) / BLOCK);
// In texels: more than shading's arithmetic can differ from this file's.
const ROUNDING_MARGIN = 1.0;
// Coarse keys seldom change, so most marks need no atomic.
const COARSE_KEY_MASK = 0xffff0000u;

// The texels of RECEIVER_LEVEL that a lookup may read, and its farthest key.
struct Mark {
    // A byte each for the first column and row, a bit each for a second column and row, and then the cascade. Or ABSENT.
    region: u32,
    key: u32,
}

var<workgroup> marks: array<Mark, SHADE_WIDTH * SHADE_HEIGHT>;

@compute @workgroup_size(CULL_WORKGROUP)
fn clear_receivers(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let first = pyramid_index(RECEIVER_LEVEL, vec2(0u));
    for (var index = first + thread.x; index < arrayLength(&pyramid); index += groups.x * CULL_WORKGROUP) {
        pyramid[index] = NO_RECEIVER;
    }
}

// Returns whether the stored key was greater.
fn lower_key(cascade: u32, index: u32, key: u32) -> bool {
    if SHADOW_CASCADES > 3u && cascade == 3u {
        return atomicLoad(&shadow_pyramid3[index]) > key && atomicMin(&shadow_pyramid3[index], key) > key;
    }
    if SHADOW_CASCADES > 2u && cascade == 2u {
        return atomicLoad(&shadow_pyramid2[index]) > key && atomicMin(&shadow_pyramid2[index], key) > key;
    }
    if SHADOW_CASCADES > 1u && cascade == 1u {
        return atomicLoad(&shadow_pyramid1[index]) > key && atomicMin(&shadow_pyramid1[index], key) > key;
    }
    return atomicLoad(&shadow_pyramid0[index]) > key && atomicMin(&shadow_pyramid0[index], key) > key;
}

fn create_mark(cascade: u32, view: ViewUniform, lookup: Lookup) -> Mark {
    const_assert 2.0 * (MAX_NORMAL_OFFSET + ROUNDING_MARGIN) + 1.0 < f32(4u << RECEIVER_LEVEL);
    let radius = lookup.normal_offset + ROUNDING_MARGIN;
    let corners = clamp(vec4(lookup.texel - radius, lookup.texel + radius + 1.0), vec4(0.0), vec4(f32(SHADOW_SIZE - 1u)));
    let range = vec4<u32>(corners) >> vec4(RECEIVER_LEVEL + 2u);
    return Mark(
        range.x | (range.y << 8u) | ((range.z - range.x) << 16u) | ((range.w - range.y) << 17u) | (cascade << 18u),
        depth_key(clip_z(view, lookup.distance + radius / view.focal)) & COARSE_KEY_MASK,
    );
}

fn write_mark(mark: Mark) {
    let fields = (vec4(mark.region) >> vec4(0u, 8u, 16u, 17u)) & vec4(0xffu, 0xffu, 1u, 1u);
    for (var y = 0u; y <= fields.w; y++) {
        for (var x = 0u; x <= fields.z; x++) {
            for (var level = RECEIVER_LEVEL; level < PYRAMID_LEVELS; level++) {
                let texel = (fields.xy + vec2(x, y)) >> vec2(level - RECEIVER_LEVEL);
                if !lower_key(mark.region >> 18u, get_index_in_pyramid(SHADOW_BLOCKS, level, texel), mark.key) {
                    break;
                }
            }
        }
    }
}

// The mark for the cascade that the pixel reads. At a cascade's border, where that is in doubt, it writes the finer marks itself.
fn find_mark(pixel: vec2<u32>) -> Mark {
    let index = 2u * pixel_index(pixel);
    if unpack_identity(vec2(visibility_halves[index], visibility_halves[index + 1u])).instance != BACKGROUND {
        let receiver = load_opaque_receiver(pixel);
        for (var cascade = 0u; cascade < SHADOW_CASCADES; cascade++) {
            let view = shadow_views[cascade];
            let lookup = locate_receiver(receiver, view);
            if lookup.clearance > ROUNDING_MARGIN {
                return create_mark(cascade, view, lookup);
            }
            if lookup.clearance > -ROUNDING_MARGIN {
                write_mark(create_mark(cascade, view, lookup));
            }
        }
    }
    return Mark(ABSENT, 0u);
}

// Atomics on one word take turns. So a thread leaves its mark to a neighbour that has the same region and a lesser key, or index.
@compute @workgroup_size(SHADE_WIDTH, SHADE_HEIGHT)
fn mark_receivers(@builtin(global_invocation_id) pixel: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    const_assert SHADE_WIDTH * SHADE_HEIGHT - 1u <= ~COARSE_KEY_MASK;
    let mark = find_mark(pixel.xy);
    marks[thread] = Mark(mark.region, mark.key | thread);
    workgroupBarrier();
    var is_needed = mark.region != ABSENT;
    let neighbours = (thread + vec4(1u, SHADE_WIDTH, 0u, 0u) - vec4(0u, 0u, 1u, SHADE_WIDTH)) % (SHADE_WIDTH * SHADE_HEIGHT);
    for (var i = 0u; i < 4u; i++) {
        let other = marks[neighbours[i]];
        is_needed &= other.region != mark.region || other.key >= (mark.key | thread);
    }
    if is_needed {
        write_mark(mark);
    }
}
