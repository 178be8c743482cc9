// shader contract 2
// A thread for each pixel: where it has transparent fragments, shades them from front to back, then
// the opaque surface behind them, and replaces what `shade` wrote.

@group(0) @binding(6) var<storage> visibility: array<vec2<u32>>;
@group(0) @binding(11) var image: texture_storage_2d<rgba8unorm, write>;

// The fragments that one traversal of a list finds.
const LAYER_BATCH = 4u;
// Layers behind less transmittance than this cannot change the encoded colour.
const MIN_TRANSMITTANCE = 1.0 / 8192.0;

@compute @workgroup_size(SHADE_WIDTH, SHADE_HEIGHT)
fn clear_fragment_lists(@builtin(global_invocation_id) thread: vec3<u32>) {
    if all(thread.xy == vec2(0u)) {
        atomicStore(&fragment_lists[0], 0u);
    }
    atomicStore(&fragment_lists[get_head_address(pixel_index(thread.xy))], 0u);
}

fn is_nearer(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.y > b.y || (a.y == b.y && a.x > b.x);
}

// The nearest words of the list at `head` between `front` and `back`, in order. `back` fills the rest.
fn find_nearest_layers(head: u32, front: vec2<u32>, back: vec2<u32>) -> array<vec2<u32>, LAYER_BATCH> {
    var layers = array(back, back, back, back);
    for (var node = head; node != 0u; node = atomicLoad(&fragment_lists[node + 2u])) {
        var word = vec2(atomicLoad(&fragment_lists[node]), atomicLoad(&fragment_lists[node + 1u]));
        word = select(back, word, is_nearer(front, word));
        for (var i = 0u; i < LAYER_BATCH; i++) {
            let other = layers[i];
            let swaps = is_nearer(word, other);
            layers[i] = select(other, word, swaps);
            word = select(word, other, swaps);
        }
    }
    return layers;
}

@compute @workgroup_size(SHADE_WIDTH, SHADE_HEIGHT)
fn composite_transparency(@builtin(global_invocation_id) thread: vec3<u32>) {
    let pixel = thread.xy;
    if all(pixel == vec2(0u)) {
        _ = get_free_slot_count(QUEUE_FRAGMENTS, 0u, atomicLoad(&fragment_lists[0]), get_node_capacity());
    }
    let head = atomicLoad(&fragment_lists[get_head_address(pixel_index(pixel))]);
    if head == 0u || any(pixel >= frame.size) {
        return;
    }
    let opaque = visibility[pixel_index(pixel)];
    var layers = find_nearest_layers(head, vec2(0xffffffffu), opaque);
    if all(layers[0] == opaque) {
        return;
    }

    var total = Shading(vec3(0.0), vec3(1.0));
    for (var i = 0u; get_max_channel(total.transmittance) >= MIN_TRANSMITTANCE; i = (i + 1u) % LAYER_BATCH) {
        let word = layers[i];
        let identity = unpack_identity(word);
        var layer = Shading(linear_from_srgb(BACKDROP), vec3(0.0));
        if identity.instance != BACKGROUND {
            let surface = surface_at(identity, pixel);
            layer = shade_surface(surface, shading_normal(surface));
        }
        total = Shading(total.radiance + layer.radiance * total.transmittance, total.transmittance * layer.transmittance);
        if all(word == opaque) {
            break;
        }
        if i + 1u == LAYER_BATCH {
            layers = find_nearest_layers(head, word, opaque);
        }
    }
    textureStore(image, pixel, vec4(srgb_from_linear(saturate(total.radiance)), 1.0));
}
