// shader contract 2
// `raster.path=direct`, the control: instanced, indexed forward drawing of the source triangles.

// The instances, sorted by mesh.
@group(0) @binding(11) var<storage> instance_order: array<u32>;

struct Varyings {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) color: vec4<f32>,
    @location(3) uvs: vec4<f32>,
    @location(4) @interpolate(flat, either) flags: u32,
    @location(5) @interpolate(flat, either) instance: u32,
    @location(6) tangent: vec4<f32>,
}

@vertex
fn vertex(@builtin(instance_index) slot: u32, @builtin(vertex_index) index_in_mesh: u32) -> Varyings {
    let instance = instances[instance_order[slot]];
    let mesh = meshes[instance.mesh];
    let index = mesh.first_vertex + index_in_mesh;
    let stored = load_vertex(index);
    let position = relative_point(instance, vertex_position(stored));
    let p = view_from_relative(frame.camera, position);
    let normal = normalize(vertex_normal(stored)) * scaled_inverse(instance);
    let tangent = transform_tangent(instance, load_tangent(mesh, index));
    return Varyings(clip_position(p.xy * frame.camera.focal, p.z), position, normal, vertex_color(mesh, index), vertex_uvs(mesh, index), instance.flags, instance_order[slot], tangent);
}

fn interpolate_surface(in: Varyings, front_facing: bool) -> Surface {
    let from_behind = front_facing == has(in.flags, INSTANCE_MIRRORED);
    var surface = Surface(in.flags, in.position, vec3(0.0), in.color, in.uvs, dpdx(in.uvs), dpdy(in.uvs), dpdx(in.position), dpdy(in.position), select(in.tangent, -in.tangent, from_behind), vec2<u32>(in.clip.xy));
    let face = cross(surface.position_dx, surface.position_dy);
    let towards_eye = select(face, -face, dot(face, sight_line(in.position)) > 0.0);
    surface.normal = facing_normal(in.flags, in.normal, towards_eye, from_behind);
    return surface;
}

fn is_discarded(surface: Surface, front_facing: bool) -> bool {
    return is_culled_face(surface.flags, front_facing) || (HAS_MASKS && has(surface.flags, INSTANCE_MASKED) && is_cut_out(surface));
}
