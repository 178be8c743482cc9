// shader contract 2
// Turns the hardware list into indirect commands.

struct Commands {
    // `indirect`: vertices, instances, first vertex, first instance. `multi-draw` reads its count from the second.
    draw: vec4<u32>,
    // `mesh`: task workgroups, and then the list's length.
    tasks: vec4<u32>,
}

struct IndexedDraw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(0) @binding(11) var<storage> hardware_list: array<vec2<u32>>;
@group(0) @binding(12) var<storage, read_write> commands: Commands;
@group(0) @binding(13) var<storage, read_write> indexed_draws: array<IndexedDraw>;

@compute @workgroup_size(CULL_WORKGROUP)
fn draw_commands(@builtin(global_invocation_id) thread: vec3<u32>) {
    let total = queue_length(QUEUE_HARDWARE + frame.phase, arrayLength(&hardware_list));
    if thread.x == 0u {
        commands = Commands(vec4(3u * MAX_TRIANGLES, total, 0u, 0u), vec4((total + TASK_MESHLETS - 1u) / TASK_MESHLETS, 1u, 1u, total));
    }
    if MULTI_DRAW {
        for (var slot = thread.x; slot < total; slot += CULL_GROUPS * CULL_WORKGROUP) {
            let meshlet = hardware_list[slot].y;
            indexed_draws[slot] = IndexedDraw(3u * load_meshlet(meshlet).triangle_count, 1u, 3u * MAX_TRIANGLES * meshlet, 0, slot);
        }
    }
}
