// shader contract 2
// A thread for each candidate: keeps the meshlets in the cut that pass every test.
// What last frame's pyramid hides is not dropped but queued for the late phase.

@group(0) @binding(11) var<storage> candidates: array<vec2<u32>>;
@group(0) @binding(12) var<storage, read_write> late_candidates: array<vec2<u32>>;
@group(0) @binding(13) var<storage, read_write> compute_list: array<vec2<u32>>;
@group(0) @binding(14) var<storage, read_write> hardware_list: array<vec2<u32>>;
@group(0) @binding(15) var<storage, read_write> meshlet_launches: array<atomic<u32>, 8>;
@group(0) @binding(16) var<storage, read_write> small_list: array<vec2<u32>>;

// `hybrid` gives the hardware the meshlets whose radius exceeds this many pixels, and those that need clipping.
const LARGE_RADIUS = 64.0;
// A meshlet up to this many pixels across is small. No triangle of one may be too large for the medium tier.
const MAX_SMALL_EXTENT = 12.0;

fn in_cut(instance: Instance, bounds: Bounds) -> bool {
    // Level 0 reads a group that it then ignores, so that both loads start at once.
    let source = groups[select(bounds.source, bounds.group, bounds.source == ABSENT)];
    let source_will_do = bounds.source == ABSENT || !too_coarse(instance, source, 1.0);
    return too_coarse(instance, groups[bounds.group], 1.0) && source_will_do;
}

fn fails(test: u32, sphere: vec4<f32>, faces_away: bool) -> bool {
    switch test {
        case TEST_FRUSTUM: { return outside_frustum(sphere); }
        case TEST_CONE: { return faces_away && has(frame.tests, TEST_CONE); }
        default: { return occluded(sphere); }
    }
}

// The first test that rejects the meshlet, or 0.
fn first_failure(sphere: vec4<f32>, faces_away: bool) -> u32 {
    if fails(FIRST_TEST, sphere, faces_away) {
        return FIRST_TEST;
    }
    if fails(SECOND_TEST, sphere, faces_away) {
        return SECOND_TEST;
    }
    return select(0u, THIRD_TEST, fails(THIRD_TEST, sphere, faces_away));
}

fn suits_hardware(sphere: vec4<f32>) -> bool {
    if !USES_COMPUTE || !USES_HARDWARE {
        return USES_HARDWARE;
    }
    // Clipping shifts an edge a little, so the triangles on both its sides must meet the same clipper.
    let clipped = beyond_a_plane(vec4(sphere.xyz, -sphere.w));
    let large = sphere.w * frame.camera.focal > LARGE_RADIUS * clip_w(frame.camera, length(sphere.xyz) - sphere.w);
    return (clipped || large) && !beyond_a_plane(sphere);
}

// Whether raster_small.wgsl can draw the meshlet.
fn is_small(instance: Instance, sphere: vec4<f32>) -> bool {
    if SMALL_BATCH == 1u {
        return false;
    }
    let corners = project_sphere(sphere);
    let is_on_screen = all(corners.zw >= vec2(0.0)) && all(corners.xy <= vec2<f32>(frame.size));
    return is_on_screen && all(corners.zw - corners.xy <= vec2(MAX_SMALL_EXTENT)) && !has(instance.flags, INSTANCE_MASKED);
}

fn extend_raster_dispatch(slot: u32, slots_per_workgroup: u32) {
    let size = get_dispatch_size(slot, slot + 1u, slots_per_workgroup);
    if size != 0u {
        atomicMax(&meshlet_launches[frame.phase * 4u], size);
    }
}

@compute @workgroup_size(CULL_WORKGROUP)
fn cull_meshlets(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let total = load_uniform_queue_length(QUEUE_CANDIDATES + frame.phase, arrayLength(&candidates), thread);
    if group.x * CULL_WORKGROUP >= total {
        return;
    }
    let queues = vec4(QUEUE_COMPUTE + frame.phase, QUEUE_HARDWARE + frame.phase, QUEUE_CANDIDATES + 1u, QUEUE_SMALL + frame.phase);
    var rejected = vec3(0u);
    var triangle_count = 0u;
    for (var start = group.x * CULL_WORKGROUP; start < total; start += CULL_GROUPS * CULL_WORKGROUP) {
        var item = vec2(0u);
        var slot_counts = vec4(0u);
        if start + thread < total {
            item = candidates[start + thread];
            let instance = instances[item.x];
            let bounds = load_bounds(item.y);
            if in_cut(instance, bounds) {
                let sphere = relative_sphere(instance, bounds.sphere);
                let faces_away = cone_faces_away(instance, bounds);
                let failure = first_failure(sphere, faces_away);
                if failure == 0u {
                    let hardware = suits_hardware(sphere);
                    let small = !hardware && !faces_away && is_small(instance, sphere);
                    slot_counts = vec4(u32(!hardware && !small), u32(hardware), 0u, u32(small));
                    triangle_count += bounds.triangle_count;
                    item.x |= select(0u, ITEM_FACES_AWAY, faces_away);
                } else if failure == TEST_OCCLUSION && frame.phase == 0u {
                    slot_counts.z = 1u;
                } else {
                    rejected += vec3<u32>(vec3(failure) == vec3(TEST_FRUSTUM, TEST_CONE, TEST_OCCLUSION));
                }
            }
        }

        let first = append(queues, slot_counts, thread);
        if USES_COMPUTE && get_free_slot_count(queues.x, first.x, slot_counts.x, arrayLength(&compute_list)) != 0u {
            compute_list[first.x] = item;
            extend_raster_dispatch(first.x, 1u);
        }
        if SMALL_BATCH > 1u && get_free_slot_count(queues.w, first.w, slot_counts.w, arrayLength(&small_list)) != 0u {
            small_list[first.w] = item;
            extend_raster_dispatch(first.w, SMALL_BATCH);
        }
        if USES_HARDWARE && get_free_slot_count(queues.y, first.y, slot_counts.y, arrayLength(&hardware_list)) != 0u {
            hardware_list[first.y] = item;
        }
        if get_free_slot_count(queues.z, first.z, slot_counts.z, arrayLength(&late_candidates)) != 0u {
            late_candidates[first.z] = item;
        }
    }
    _ = append(vec4(COUNT_FRUSTUM, COUNT_CONE, COUNT_OCCLUSION, COUNT_TRIANGLES), vec4(rejected, triangle_count), thread);
}
