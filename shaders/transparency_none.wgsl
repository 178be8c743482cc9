// shader contract 2
// Stands in for transparency_lists.wgsl in a scene without transparency, which then needs no binding for it.

fn append_transparent_fragment(index: u32, word: vec2<u32>) {}
