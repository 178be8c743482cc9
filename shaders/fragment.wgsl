// shader contract 2
// What every meshlet rasteriser does with a covered pixel.

fn drawing_flags(instance: Instance, item: vec2<u32>) -> u32 {
    return instance.flags | (item.x & ITEM_FACES_AWAY);
}

fn is_masked(flags: u32) -> bool {
    return HAS_MASKS && has(flags, INSTANCE_MASKED);
}

// For a fragment that has passed its alpha test, if it has one. `index` is its `pixel_index`, and `key` its `depth_key`.
fn write_fragment(index: u32, key: u32, identity: vec2<u32>, flags: u32) {
    let word = vec2(identity.x, identity.y | key);
    if is_transparent(flags) {
        append_transparent_fragment(index, word);
    } else {
        write_visibility(index, word);
    }
}
