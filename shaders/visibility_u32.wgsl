// shader contract 2
// Keeps the largest visibility word with 32-bit atomics. Everything is drawn twice: first for the
// upper halves, and then for the lower halves of the words that won.

@group(0) @binding(6) var<storage, read_write> visibility: array<atomic<u32>>;

fn write_visibility(index: u32, word: vec2<u32>) {
    if frame.word_half == 1u {
        atomicMax(&visibility[2u * index + 1u], word.y);
    } else if atomicLoad(&visibility[2u * index + 1u]) == word.y {
        atomicMax(&visibility[2u * index], word.x);
    }
}
