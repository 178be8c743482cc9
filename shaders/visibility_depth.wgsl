// shader contract 2
// Keeps only the largest depth key, for a shadow cascade.

@group(0) @binding(6) var<storage, read_write> visibility: array<atomic<u32>>;

fn write_visibility(index: u32, word: vec2<u32>) {
    atomicMax(&visibility[index], word.y & frame.depth_mask);
}

fn load_upper_half(index: u32) -> u32 {
    return atomicLoad(&visibility[index]);
}
