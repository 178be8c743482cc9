// shader contract 2
// `raster.path=mesh`: each task launches a run of the list, with a mesh workgroup for each meshlet.
// It culls no triangles: on Hopper, the rasteriser drops them for less than the test would cost.

enable wgpu_mesh_shader;

struct MeshVertex {
    @builtin(position) position: vec4<f32>,
}

struct MeshTriangle {
    @builtin(triangle_indices) corners: vec3<u32>,
    // Its meshlet's slot in the list, above its own number.
    @per_primitive @location(0) @interpolate(flat) triangle_id: u32,
}

struct MeshOutput {
    @builtin(vertices) vertices: array<MeshVertex, MAX_VERTICES>,
    @builtin(primitives) triangles: array<MeshTriangle, MAX_TRIANGLES>,
    @builtin(vertex_count) vertex_count: u32,
    @builtin(primitive_count) triangle_count: u32,
}

struct Task {
    first_slot: u32,
}

// The list's length is the last word.
@group(0) @binding(12) var<storage> commands: array<u32, 8>;

const TURNS = (MAX_TRIANGLES + RASTER_WORKGROUP - 1u) / RASTER_WORKGROUP;

var<task_payload> payload: Task;
var<workgroup> output: MeshOutput;

@task @payload(payload) @workgroup_size(1)
fn task(@builtin(workgroup_id) group: vec3<u32>) -> @builtin(mesh_task_size) vec3<u32> {
    payload.first_slot = group.x * TASK_MESHLETS;
    return vec3(min(commands[7] - group.x * TASK_MESHLETS, TASK_MESHLETS), 1u, 1u);
}

@mesh(output) @payload(payload) @workgroup_size(RASTER_WORKGROUP)
fn mesh(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let slot = payload.first_slot + group.x;
    let item = hardware_list[slot];
    let meshlet = load_meshlet(item.y);
    // Loops of a fixed length with no branch unroll, and their loads overlap. So spare threads
    // repeat the last corner, and store the same values as its own thread.
    var packed: array<u32, TURNS>;
    for (var turn = 0u; turn < TURNS; turn++) {
        packed[turn] = packed_corners(meshlet, turn * RASTER_WORKGROUP + thread);
    }
    for (var first = 0u; first < MAX_VERTICES; first += RASTER_WORKGROUP) {
        let corner = min(first + thread, meshlet.vertex_count - 1u);
        output.vertices[corner].position = corner_position(item, meshlet, corner);
    }
    for (var turn = 0u; turn < TURNS; turn++) {
        let triangle = turn * RASTER_WORKGROUP + thread;
        if triangle < meshlet.triangle_count {
            output.triangles[triangle] = MeshTriangle(unpack_corners(packed[turn]), (slot << TRIANGLE_BITS) | triangle);
        }
    }
    if thread == 0u {
        output.vertex_count = meshlet.vertex_count;
        output.triangle_count = meshlet.triangle_count;
    }
}

struct MeshFragment {
    @builtin(position) position: vec4<f32>,
    @per_primitive @location(0) @interpolate(flat) triangle_id: u32,
}

@fragment
fn fragment(in: MeshFragment, @builtin(front_facing) front_facing: bool) {
    let triangle = in.triangle_id & ((1u << TRIANGLE_BITS) - 1u);
    hardware_fragment(in.position, meshlet_tag(hardware_list[in.triangle_id >> TRIANGLE_BITS]) | vec3(triangle, 0u, 0u), front_facing);
}
