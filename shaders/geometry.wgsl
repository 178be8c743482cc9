// shader contract 2
// Instances, meshlets and vertices: the fetch that every raster path and the shading share.
// `heap_vertex` and `heap_word` are generated, because a heap may span several bindings.

struct Instance {
    // The rows of world_from_object.
    x: vec4<f32>,
    y: vec4<f32>,
    z: vec4<f32>,
    // The most that the transform stretches any length.
    scale: f32,
    first_meshlet: u32,
    mesh: u32,
    // INSTANCE_ flags below MATERIAL_SHIFT, and the material above.
    flags: u32,
}

struct Mesh {
    first_level: u32,
    end_level: u32,
    // The radius, around the centre of its bounds, that holds every LOD sphere.
    lod_radius: f32,
    first_vertex: u32,
    // Where its attributes start in the word heap, or ABSENT.
    uv0: u32,
    uv1: u32,
    colors: u32,
    // A word for each vertex, for `unpack4x8snorm`: the tangent, and the sign of its bitangent.
    tangents: u32,
}

struct Meshlet {
    topology: u32,
    first_vertex: u32,
    vertex_count: u32,
    triangle_count: u32,
    reference_bits: u32,
    level: u32,
    // With COMPACT_TRIANGLES: see `topology.rs`.
    delta_bits: u32,
    residual_bits: u32,
    corner_slope: u32,
}

@group(0) @binding(1) var<storage> instances: array<Instance>;
@group(0) @binding(2) var<storage> meshes: array<Mesh>;
@group(0) @binding(3) var<storage> meshlets: array<vec4<u32>>;

fn has(flags: u32, flag: u32) -> bool {
    return (flags & flag) != 0u;
}

// Whether a triangle is drawn, given whether it runs clockwise on the screen.
fn shows(flags: u32, clockwise: bool) -> bool {
    return has(flags, INSTANCE_TWO_SIDED) || clockwise == has(flags, INSTANCE_MIRRORED);
}

fn load_meshlet(index: u32) -> Meshlet {
    let m = meshlets[index];
    return Meshlet(m.x, m.y, m.z & 0xffffu, m.z >> 16u, m.w & 0xffu, (m.w >> 8u) & 0xffu, (m.w >> 16u) & 15u, (m.w >> 20u) & 15u, m.w >> 24u);
}

// A field of fewer than 32 bits, which may straddle two words.
fn topology_field(meshlet: Meshlet, first_bit: u32, width: u32) -> u32 {
    let word = meshlet.topology + (first_bit >> 5u);
    let shift = first_bit & 31u;
    let joined = (heap_word(word) >> shift) | ((heap_word(word + 1u) << 1u) << (31u - shift));
    return joined & ((1u << width) - 1u);
}

fn get_triangle_bits(meshlet: Meshlet) -> u32 {
    return select(3u * CORNER_BITS, 2u * meshlet.delta_bits + meshlet.residual_bits, COMPACT_TRIANGLES);
}

// Three corners of CORNER_BITS each. Past the meshlet's end, those of its last triangle.
fn packed_corners(meshlet: Meshlet, triangle: u32) -> u32 {
    let index = min(triangle, meshlet.triangle_count - 1u);
    let field = topology_field(meshlet, index * get_triangle_bits(meshlet), get_triangle_bits(meshlet));
    if !COMPACT_TRIANGLES {
        return field;
    }
    let deltas = vec2(field, field >> meshlet.delta_bits) & vec2((1u << meshlet.delta_bits) - 1u);
    let first = ((index * meshlet.corner_slope) >> 6u) + (field >> (2u * meshlet.delta_bits)) - ((1u << meshlet.residual_bits) >> 1u);
    const UNITS = vec2(1u << CORNER_BITS, 1u << (2u * CORNER_BITS));
    return first * (1u + UNITS.x + UNITS.y) + deltas.x * UNITS.x + deltas.y * UNITS.y + (UNITS.x + UNITS.y);
}

fn unpack_corners(packed: u32) -> vec3<u32> {
    return (vec3(packed) >> vec3(0u, CORNER_BITS, 2u * CORNER_BITS)) & vec3((1u << CORNER_BITS) - 1u);
}

// A triangle's corners, counted within its meshlet.
fn triangle_corners(meshlet: Meshlet, triangle: u32) -> vec3<u32> {
    return unpack_corners(packed_corners(meshlet, triangle));
}

// A corner's index for `load_vertex`.
fn corner_vertex(meshlet: Meshlet, corner: u32) -> u32 {
    if LOCAL_VERTICES {
        return meshlet.first_vertex + corner;
    }
    let first_bit = meshlet.triangle_count * get_triangle_bits(meshlet) + corner * meshlet.reference_bits;
    let reference = topology_field(meshlet, first_bit, meshlet.reference_bits);
    return meshlet.first_vertex + select(reference, corner, meshlet.reference_bits == 0u);
}

// A vertex in the exact format, whichever format holds it. `vertex.rs` describes both. The decoding
// involves no rounding, so every meshlet that has a position gets the same bits.
fn load_vertex(index: u32) -> vec4<u32> {
    if !HAS_COMPACT_VERTICES {
        return heap_vertex(index);
    }
    let is_compact = index >= COMPACT_VERTEX;
    let slot_index = select(index, (index - COMPACT_VERTEX) >> 1u, is_compact);
    let slot = heap_vertex(slot_index);
    if !is_compact {
        return slot;
    }
    // Its address does not depend on `slot`, so both loads are in flight together.
    let header = bitcast<vec4<f32>>(heap_vertex(slot_index & ~(VERTEX_BLOCK_SLOTS - 1u)));
    let words = select(slot.xy, slot.zw, (index & 1u) != 0u);
    let steps = vec3(words.x, words.x >> 14u, words.y >> 8u) & vec3(0x3fffu);
    let position = header.xyz + vec3<f32>(steps) * header.w;
    let normal = ((words.x >> 28u) << 5u) | ((words.y & 0xfeu) << 8u) | (words.y & 0xffc00000u);
    return select(vec4(bitcast<vec3<u32>>(position), normal), vec4(slot.xyz, slot.w & ~1u), (slot.w & 1u) != 0u);
}

fn vertex_position(vertex: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(vertex.xyz);
}

// Not of unit length.
fn vertex_normal(vertex: vec4<u32>) -> vec3<f32> {
    let folded = unpack2x16snorm(vertex.w);
    let z = 1.0 - abs(folded.x) - abs(folded.y);
    let spill = vec2(max(-z, 0.0));
    return vec3(folded + select(spill, -spill, folded >= vec2(0.0)), z);
}

fn relative_origin(instance: Instance) -> vec3<f32> {
    return vec3(instance.x.w, instance.y.w, instance.z.w) - frame.camera.eye;
}

fn transform(instance: Instance, v: vec3<f32>, origin: vec3<f32>) -> vec3<f32> {
    return vec3(dot_plus(instance.x.xyz, v, origin.x), dot_plus(instance.y.xyz, v, origin.y), dot_plus(instance.z.xyz, v, origin.z));
}

// A point in world space, less the eye's position.
fn relative_point(instance: Instance, p: vec3<f32>) -> vec3<f32> {
    return transform(instance, p, relative_origin(instance));
}

fn vertex_in_view(instance: Instance, vertex: u32) -> vec3<f32> {
    return view_from_relative(frame.camera, relative_point(instance, vertex_position(load_vertex(vertex))));
}

// A positive multiple of the inverse of the instance's 3x3 part, which a flattened instance has too.
fn scaled_inverse(instance: Instance) -> mat3x3<f32> {
    let shrink = 1.0 / instance.scale;
    let x = instance.x.xyz * shrink;
    let y = instance.y.xyz * shrink;
    let z = instance.z.xyz * shrink;
    return mat3x3(cross(y, z), cross(z, x), cross(x, y)) * handedness(instance);
}

fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, has(instance.flags, INSTANCE_MIRRORED));
}

// A triangle in eye-relative world space.
struct Triangle {
    indices: vec3<u32>,
    vertices: array<vec4<u32>, 3>,
    corner: vec3<f32>,
    edge1: vec3<f32>,
    edge2: vec3<f32>,
    // Outward, and not of unit length.
    normal: vec3<f32>,
}

fn load_triangle(instance: Instance, meshlet: Meshlet, triangle: u32) -> Triangle {
    let corners = triangle_corners(meshlet, triangle);
    let indices = vec3(corner_vertex(meshlet, corners.x), corner_vertex(meshlet, corners.y), corner_vertex(meshlet, corners.z));
    let vertices = array(load_vertex(indices.x), load_vertex(indices.y), load_vertex(indices.z));
    // Subtracting in object space keeps the edges of small, distant triangles exact.
    let first = vertex_position(vertices[0]);
    let edge1 = transform(instance, vertex_position(vertices[1]) - first, vec3(0.0));
    let edge2 = transform(instance, vertex_position(vertices[2]) - first, vec3(0.0));
    let normal = cross(edge1, edge2) * handedness(instance);
    return Triangle(indices, vertices, relative_point(instance, first), edge1, edge2, normal);
}

// Snapping can turn a back-facing sliver to the front. The rasterisers ask this of triangles in
// meshlets that the cone test would have rejected, so that turning the test off adds no pixel,
// while a wrong cone still shows.
fn truly_faces_away(instance: Instance, meshlet: Meshlet, triangle: u32) -> bool {
    let t = load_triangle(instance, meshlet, triangle);
    return dot(t.normal, sight_line(t.corner)) >= 0.0;
}
