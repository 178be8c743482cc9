// shader contract 2
// A thread for each group of each queued branch: queues the meshlets of groups that may be in the cut.
// The tree is level, branch, group, so one dispatch walks a mesh of any size.

@group(0) @binding(11) var<storage> branches: array<Node>;
@group(0) @binding(14) var<storage> branch_queue: array<vec2<u32>>;
@group(0) @binding(15) var<storage, read_write> candidates: array<vec2<u32>>;

fn worth_opening(instance: Instance, node: Node) -> bool {
    return too_coarse(instance, node, PRUNING_MARGIN) && !outside_frustum(relative_sphere(instance, node.sphere));
}

@compute @workgroup_size(CULL_WORKGROUP)
fn walk_tree(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let total = load_uniform_queue_length(QUEUE_BRANCHES + frame.phase, arrayLength(&branch_queue), thread) * BRANCH_WIDTH;
    let queue = QUEUE_CANDIDATES + frame.phase;
    for (var start = workgroup.x * CULL_WORKGROUP; start < total; start += CULL_GROUPS * CULL_WORKGROUP) {
        var first_item = vec2(0u);
        var slot_counts = 0u;
        if start + thread < total {
            let item = branch_queue[(start + thread) / BRANCH_WIDTH];
            let child = (start + thread) % BRANCH_WIDTH;
            let instance = instances[item.x];
            let branch = branches[item.y];
            if child < branch.child_count && worth_opening(instance, branch) {
                let group = groups[branch.first_child + child];
                first_item = vec2(item.x, group.first_child);
                slot_counts = select(0u, group.child_count, worth_opening(instance, group));
            }
        }

        let first = append(vec4(queue), vec4(slot_counts, 0u, 0u, 0u), thread).x;
        let count = get_free_slot_count(queue, first, slot_counts, arrayLength(&candidates));
        for (var i = 0u; i < count; i++) {
            candidates[first + i] = first_item + vec2(0u, i);
        }
    }
}
