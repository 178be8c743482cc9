// shader contract 2
// A thread for each moving instance: rewrites its record and its sphere, so that every later pass treats it as static.
// Last frame's pyramid may then be wrong about it, as after a camera cut, and the late phase corrects that.

// Transforms are stored as three rows.
struct MovingInstance {
    world_from_file: mat3x4<f32>,
    node_from_object: mat3x4<f32>,
    mesh_sphere: vec4<f32>,
    pivot: vec3<f32>,
    turns_per_second: f32,
    amplitude: vec3<f32>,
    cycles_per_second: f32,
    phase: f32,
    index: u32,
    // An index into the nodes, or ABSENT.
    node: u32,
    padding: u32,
}

struct AnimationState {
    seconds: f32,
    nodes: array<mat3x4<f32>>,
}

@group(0) @binding(11) var<storage> moving_instances: array<MovingInstance>;
@group(0) @binding(12) var<storage> animation_state: AnimationState;
// The buffer `instances`, for writing.
@group(0) @binding(13) var<storage, read_write> writable_instances: array<Instance>;
@group(0) @binding(14) var<storage, read_write> instance_spheres: array<vec4<f32>>;

const TAU = 6.28318531;

// Applies `inner` and then `outer`.
fn compose(outer: mat3x4<f32>, inner: mat3x4<f32>) -> mat3x4<f32> {
    return mat4x4(inner[0], inner[1], inner[2], vec4(0.0, 0.0, 0.0, 1.0)) * outer;
}

fn get_oscillation(moving: MovingInstance) -> mat3x4<f32> {
    let angle = TAU * (fract(moving.turns_per_second * animation_state.seconds + 0.5) - 0.5);
    // A GPU's sine and cosine are too rough to give a rotation of unit scale.
    let turn = select(normalize(vec2(cos(angle), sin(angle))), vec2(1.0, 0.0), angle == 0.0);
    let x = vec3(turn.x, 0.0, turn.y);
    let z = vec3(-turn.y, 0.0, turn.x);
    let wave = sin(TAU * (fract(moving.cycles_per_second * animation_state.seconds + moving.phase + 0.5) - 0.5));
    let offset = moving.pivot - vec3(dot(x, moving.pivot), moving.pivot.y, dot(z, moving.pivot)) + moving.amplitude * wave;
    return mat3x4(vec4(x, offset.x), vec4(0.0, 1.0, 0.0, offset.y), vec4(z, offset.z));
}

fn get_largest_row_sum(m: mat3x3<f32>) -> f32 {
    let sums = abs(m[0]) + abs(m[1]) + abs(m[2]);
    return max(sums.x, max(sums.y, sums.z));
}

// The scale, flags and sphere follow `instances.rs`.
fn update_instance(moving: MovingInstance) {
    var rows = moving.node_from_object;
    if moving.node != ABSENT {
        rows = compose(moving.world_from_file, compose(animation_state.nodes[moving.node], rows));
    }
    rows = compose(get_oscillation(moving), rows);
    let linear = mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let squared_scale = min(get_largest_row_sum(linear * transpose(linear)), get_largest_row_sum(transpose(linear) * linear));
    let scale = max(sqrt(squared_scale) * (1.0 + 1e-6), 1e-18);
    let volume = determinant(linear * (1.0 / scale));

    let old = writable_instances[moving.index];
    var flags = old.flags & ~(INSTANCE_MIRRORED | INSTANCE_NO_CONE);
    flags |= select(0u, INSTANCE_MIRRORED, volume < 0.0);
    flags |= select(0u, INSTANCE_NO_CONE, has(flags, INSTANCE_TWO_SIDED) || abs(volume) <= 1e-6);
    writable_instances[moving.index] = Instance(rows[0], rows[1], rows[2], scale, old.first_meshlet, old.mesh, flags);

    let sphere = moving.mesh_sphere;
    let magnitude = dot(abs(vec3(rows[0].w, rows[1].w, rows[2].w)), vec3(1.0)) + dot(abs(sphere), vec4(scale));
    instance_spheres[moving.index] = vec4(vec4(sphere.xyz, 1.0) * rows, sphere.w * scale + magnitude * 1e-6);
}

@compute @workgroup_size(CULL_WORKGROUP)
fn animate(@builtin(global_invocation_id) thread: vec3<u32>) {
    for (var index = thread.x; index < arrayLength(&moving_instances); index += CULL_GROUPS * CULL_WORKGROUP) {
        update_instance(moving_instances[index]);
    }
}
