// shader contract 2
// Keeps the largest visibility word with one 64-bit atomic.

@group(0) @binding(6) var<storage, read_write> visibility: array<atomic<u64>>;
// The same buffer, because some adapters cannot load a 64-bit atomic.
@group(0) @binding(7) var<storage, read_write> visibility_halves: array<atomic<u32>>;

fn write_visibility(index: u32, word: vec2<u32>) {
    atomicMax(&visibility[index], (u64(word.y) << 32u) | u64(word.x));
}

// The upper half of a pixel's word so far. Words only grow, so a fragment whose upper half is less is hidden.
fn load_upper_half(index: u32) -> u32 {
    return atomicLoad(&visibility_halves[2u * index + 1u]);
}
