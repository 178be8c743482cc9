// shader contract 2
// Counts each pixel's fragments in the word's lower half, for the overdraw view.

@group(0) @binding(6) var<storage, read_write> visibility: array<atomic<u32>>;

fn write_visibility(index: u32, word: vec2<u32>) {
    atomicAdd(&visibility[2u * index], frame.word_half);
}

// Hidden fragments count too.
fn load_upper_half(index: u32) -> u32 {
    return 0u;
}
