// shader contract 2
// A thread for each instance: culls it, and queues the levels of detail that it may need.

struct Level {
    first_meshlet: u32,
    end_meshlet: u32,
    first_branch: u32,
    end_branch: u32,
    least_source_error: f32,
    largest_group_error: f32,
}

// In world space, and apart from the instances, so that one out of view costs 16 bytes.
@group(0) @binding(11) var<storage> instance_spheres: array<vec4<f32>>;
@group(0) @binding(12) var<storage> levels: array<Level>;
@group(0) @binding(13) var<storage, read_write> hidden_instances: array<u32>;
@group(0) @binding(14) var<storage, read_write> branch_queue: array<vec2<u32>>;
@group(0) @binding(15) var<storage, read_write> candidates: array<vec2<u32>>;

// An instance with no more candidates than this skips the tree.
const FEW_MESHLETS = 32u;

// The first and end meshlet, and the first and end branch, of the levels that the cut can touch.
fn levels_in_reach(instance: Instance, distance: f32) -> vec4<u32> {
    let mesh = meshes[instance.mesh];
    let radius = mesh.lod_radius * instance.scale * PRUNING_MARGIN;
    let strictest = allowed_error(instance, distance - radius) / PRUNING_MARGIN;
    let loosest = allowed_error(instance, distance + radius) * PRUNING_MARGIN;
    var first = vec2(ABSENT);
    var end = vec2(0u);
    for (var index = mesh.first_level; index < mesh.end_level; index++) {
        let level = levels[index];
        if level.largest_group_error >= strictest && (level.least_source_error < loosest || index == mesh.first_level) {
            first = min(first, vec2(level.first_meshlet, level.first_branch));
            end = vec2(level.end_meshlet, level.end_branch);
        }
    }
    return vec4(min(first.x, end.x), end.x, min(first.y, end.y), end.y);
}

@compute @workgroup_size(CULL_WORKGROUP)
fn cull_instances(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let late = frame.phase == 1u;
    var total = frame.instance_count;
    if late {
        total = load_uniform_queue_length(COUNT_HIDDEN_INSTANCES, total, thread);
    }
    let queues = vec4(QUEUE_CANDIDATES + frame.phase, QUEUE_BRANCHES + frame.phase, COUNT_HIDDEN_INSTANCES, COUNT_INSTANCES);
    for (var start = group.x * CULL_WORKGROUP; start < total; start += CULL_GROUPS * CULL_WORKGROUP) {
        var index = start + thread;
        var slot_counts = vec4(0u);
        var reach = vec4(0u);
        if index < total {
            if late {
                index = hidden_instances[index];
            }
            var sphere = instance_spheres[index] - vec4(frame.camera.eye, 0.0);
            sphere.w += magnitude(sphere.xyz) * ROUNDING;
            if !outside_frustum(sphere) {
                if occluded(sphere) {
                    slot_counts.z = u32(!late);
                } else if misses_pixel_centres(sphere) {
                    slot_counts.w = 1u;
                } else {
                    reach = levels_in_reach(instances[index], length(sphere.xyz));
                    let few = reach.y - reach.x <= FEW_MESHLETS;
                    slot_counts = select(vec4(0u, reach.w - reach.z, 0u, 1u), vec4(reach.y - reach.x, 0u, 0u, 1u), few);
                }
            }
        }

        let first = append(queues, slot_counts, thread);
        let meshlet_count = get_free_slot_count(queues.x, first.x, slot_counts.x, arrayLength(&candidates));
        for (var i = 0u; i < meshlet_count; i++) {
            candidates[first.x + i] = vec2(index, reach.x + i);
        }
        let branch_count = get_free_slot_count(queues.y, first.y, slot_counts.y, arrayLength(&branch_queue));
        for (var i = 0u; i < branch_count; i++) {
            branch_queue[first.y + i] = vec2(index, reach.z + i);
        }
        if slot_counts.z != 0u {
            hidden_instances[first.z] = index;
        }
    }
}
