// shader contract 2
// A linked list of transparent fragments for each pixel. It needs only 32-bit atomics, and holds
// any number of layers. Their order in it varies, but they are composited in the order of their words.

// The number of nodes; then each pixel's first node; then the nodes. A node is a visibility word and
// the address of the next node, and address 0 ends a list.
@group(0) @binding(29) var<storage, read_write> fragment_lists: array<atomic<u32>>;

const NODE_WORDS = 3u;

fn get_head_address(index: u32) -> u32 {
    return 1u + index;
}

fn get_first_node_address() -> u32 {
    return get_head_address(frame.blocks.x * frame.blocks.y * BLOCK * BLOCK);
}

fn get_node_capacity() -> u32 {
    return (arrayLength(&fragment_lists) - get_first_node_address()) / NODE_WORDS;
}

// `index` is the pixel's `pixel_index`.
fn append_transparent_fragment(index: u32, word: vec2<u32>) {
    // Without 64-bit atomics everything is drawn twice.
    if frame.word_half == 0u {
        return;
    }
    let node = atomicAdd(&fragment_lists[0], 1u);
    if node < get_node_capacity() {
        let address = get_first_node_address() + node * NODE_WORDS;
        atomicStore(&fragment_lists[address], word.x);
        atomicStore(&fragment_lists[address + 1u], word.y);
        atomicStore(&fragment_lists[address + 2u], atomicExchange(&fragment_lists[get_head_address(index)], address));
    } else if node >= 1u << 31u {
        // The count must show the overflow, so it may not wrap round.
        atomicSub(&fragment_lists[0], 1u);
    }
}
