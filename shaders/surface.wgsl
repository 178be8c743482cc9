// shader contract 2
// Rebuilds what a forward renderer would have interpolated, from a pixel and its triangle.

struct Surface {
    // The instance's flags, with its material.
    flags: u32,
    // Eye-relative.
    position: vec3<f32>,
    // Of unit length, on the side that is seen.
    normal: vec3<f32>,
    color: vec4<f32>,
    // Both sets of texture coordinates. The rest are changes to the next pixel across and down.
    uvs: vec4<f32>,
    uvs_dx: vec4<f32>,
    uvs_dy: vec4<f32>,
    position_dx: vec3<f32>,
    position_dy: vec3<f32>,
    // The vertices' tangent, not of unit length, and the sign of its bitangent; 0 if they have none.
    tangent: vec4<f32>,
    pixel: vec2<u32>,
}

fn uv_pair(start: u32, vertex_in_mesh: u32) -> vec2<f32> {
    if start == ABSENT {
        return vec2(0.0);
    }
    return bitcast<vec2<f32>>(vec2(heap_word(start + 2u * vertex_in_mesh), heap_word(start + 2u * vertex_in_mesh + 1u)));
}

fn vertex_uvs(mesh: Mesh, vertex: u32) -> vec4<f32> {
    let second_set = select(ABSENT, mesh.uv1, has(SCENE_FEATURES, FEATURE_SECOND_UV));
    return vec4(uv_pair(mesh.uv0, vertex - mesh.first_vertex), uv_pair(second_set, vertex - mesh.first_vertex));
}

// In object space; 0 if the mesh has none.
fn load_tangent(mesh: Mesh, vertex: u32) -> vec4<f32> {
    if !HAS_TANGENTS || mesh.tangents == ABSENT {
        return vec4(0.0);
    }
    return unpack4x8snorm(heap_word(mesh.tangents + vertex - mesh.first_vertex));
}

// In world space. A mirror reverses the bitangent.
fn transform_tangent(instance: Instance, tangent: vec4<f32>) -> vec4<f32> {
    return vec4(transform(instance, tangent.xyz, vec3(0.0)) / instance.scale, tangent.w * handedness(instance));
}

fn vertex_color(mesh: Mesh, vertex: u32) -> vec4<f32> {
    if mesh.colors == ABSENT {
        return vec4(1.0);
    }
    let color = unpack4x8unorm(heap_word(mesh.colors + vertex - mesh.first_vertex));
    return vec4(linear_from_srgb(color.rgb), color.a);
}

// Scaling first keeps the squares of very long and very short vectors in range.
fn unit(v: vec3<f32>, otherwise: vec3<f32>) -> vec3<f32> {
    let longest = max(abs(v.x), max(abs(v.y), abs(v.z)));
    return select(otherwise, normalize(v / longest), longest > 1e-37);
}

// The vertex normal where there is one, turned round on a back face; else the face's.
fn facing_normal(flags: u32, smoothed: vec3<f32>, towards_eye: vec3<f32>, from_behind: bool) -> vec3<f32> {
    let chosen = select(towards_eye, select(smoothed, -smoothed, from_behind), has(flags, INSTANCE_NORMALS));
    return unit(chosen, -frame.camera.forward);
}

// The weights of corners 1 and 2 where the ray through `pixel` meets the triangle's plane, then their
// changes to the next pixel across and down. Working in space makes them perspective-correct, and right
// for triangles that cross the near plane.
fn ray_weights(triangle: Triangle, pixel: vec2<f32>) -> mat3x2<f32> {
    let camera = frame.camera;
    let pixel_size = 1.0 / camera.focal;
    let at = (pixel - half_size()) * pixel_size;
    let aside = camera.right * at.x + camera.down * at.y;
    let direction = camera.forward + aside * camera.perspective;
    let plane = cross(triangle.edge1, triangle.edge2);
    let facing = dot(plane, direction);
    let scale = select(0.0, 1.0 / facing, abs(facing) > 1e-37);
    let edges = mat2x3(triangle.edge2, -triangle.edge1);
    let weights = (cross(triangle.corner - aside * (1.0 - camera.perspective), direction) * edges) * scale;

    // The numerators and the denominator are linear in the pixel, so this is the quotient rule.
    let sight = sight_line(triangle.corner);
    let slopes = vec2(dot(plane, camera.right), dot(plane, camera.down)) * camera.perspective;
    let across = cross(sight, camera.right) * edges - weights * slopes.x;
    let down = cross(sight, camera.down) * edges - weights * slopes.y;
    return mat3x2(weights, across * (scale * pixel_size), down * (scale * pixel_size));
}

fn surface_at(identity: Identity, pixel: vec2<u32>) -> Surface {
    let instance = instances[identity.instance];
    let triangle = load_triangle(instance, load_meshlet(instance.first_meshlet + identity.meshlet_in_mesh), identity.triangle);
    let rays = ray_weights(triangle, vec2<f32>(pixel) + 0.5);
    let exact = rays[0];
    // Snapping lets a centre lie just outside its triangle, which is far outside a sliver.
    let clamped = saturate(vec3(1.0 - exact.x - exact.y, exact));
    let weights = clamped / (clamped.x + clamped.y + clamped.z);
    let edges = mat2x3(triangle.edge1, triangle.edge2);

    var surface: Surface;
    surface.flags = instance.flags;
    surface.pixel = pixel;
    surface.position = triangle.corner + edges * weights.yz;
    var smoothed = vec3(0.0);
    if has(instance.flags, INSTANCE_NORMALS) {
        let normals = mat3x3(normalize(vertex_normal(triangle.vertices[0])), normalize(vertex_normal(triangle.vertices[1])), normalize(vertex_normal(triangle.vertices[2])));
        smoothed = (normals * weights) * scaled_inverse(instance);
    }
    let from_behind = has(instance.flags, INSTANCE_TWO_SIDED) && dot(triangle.normal, sight_line(triangle.corner)) > 0.0;
    surface.normal = facing_normal(instance.flags, smoothed, select(triangle.normal, -triangle.normal, from_behind), from_behind);
    surface.color = vec4(1.0);
    if HAS_COLORS && has(instance.flags, INSTANCE_COLORS) {
        let mesh = meshes[instance.mesh];
        surface.color = mat3x4(vertex_color(mesh, triangle.indices.x), vertex_color(mesh, triangle.indices.y), vertex_color(mesh, triangle.indices.z)) * weights;
    }
    if HAS_TEXTURES && has(instance.flags, INSTANCE_TEXTURED) {
        let mesh = meshes[instance.mesh];
        let first = vertex_uvs(mesh, triangle.indices.x);
        let uv_edges = mat2x4(vertex_uvs(mesh, triangle.indices.y) - first, vertex_uvs(mesh, triangle.indices.z) - first);
        surface.uvs = first + uv_edges * weights.yz;
        surface.uvs_dx = uv_edges * rays[1];
        surface.uvs_dy = uv_edges * rays[2];
        surface.position_dx = edges * rays[1];
        surface.position_dy = edges * rays[2];
        if HAS_TANGENTS {
            let tangents = mat3x4(load_tangent(mesh, triangle.indices.x), load_tangent(mesh, triangle.indices.y), load_tangent(mesh, triangle.indices.z));
            // A back face reverses the whole frame.
            surface.tangent = transform_tangent(instance, tangents * weights) * select(1.0, -1.0, from_behind);
        }
    }
    return surface;
}
