// shader contract 2
// The vertex and fragment work of the hardware meshlet paths. They write the same visibility word
// as the compute path, so their images do not depend on the order of the list.

@group(0) @binding(11) var<storage> hardware_list: array<vec2<u32>>;

// The identity of the meshlet's triangle 0, and the drawing flags.
fn meshlet_tag(item: vec2<u32>) -> vec3<u32> {
    let instance = instances[item.x & ~ITEM_FACES_AWAY];
    return vec3(pack_identity(item.x & ~ITEM_FACES_AWAY, item.y - instance.first_meshlet), drawing_flags(instance, item));
}

// Fragments take their depth from 1/W. Reading Z costs Hopper up to 30% more, and GL moves it into
// -1..1 and back, which ruins small depths. So an orthographic corner is scaled until its 1/W is its depth.
fn corner_position(item: vec2<u32>, meshlet: Meshlet, corner: u32) -> vec4<f32> {
    let p = vertex_in_view(instances[item.x & ~ITEM_FACES_AWAY], corner_vertex(meshlet, corner));
    var at = p.xy * frame.camera.focal;
    if USES_COMPUTE && !needs_clipping(p) {
        at = vec2<f32>(snap(p)) / f32(SUBPIXELS) * clip_w(frame.camera, p.z);
    }
    let position = clip_position(at, p.z);
    if frame.camera.perspective == 0.0 {
        return vec4(position.xy / position.z, 1.0, 1.0 / position.z);
    }
    return position;
}

fn hardware_fragment(position: vec4<f32>, tag: vec3<u32>, front_facing: bool) {
    if is_culled_face(tag.z, front_facing) {
        return;
    }
    if has(tag.z, ITEM_FACES_AWAY) {
        let identity = unpack_identity(tag.xy);
        let instance = instances[identity.instance];
        if truly_faces_away(instance, load_meshlet(instance.first_meshlet + identity.meshlet_in_mesh), identity.triangle) {
            return;
        }
    }
    let depth = position.w * clip_w(frame.camera, frame.camera.near);
    let pixel = vec2<u32>(position.xy);
    // No depth test comes first: lavapipe 22 loses the writes of a fragment shader that binds `visibility_halves` too.
    if is_masked(tag.z) {
        if is_cut_out(surface_at(unpack_identity(tag.xy), pixel)) {
            return;
        }
    }
    write_fragment(pixel_index(pixel), depth_key(depth), tag.xy, tag.z);
}

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) tag: vec3<u32>,
}
