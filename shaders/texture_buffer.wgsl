// shader contract 2
// `texture.path=buffer`: texels lie in the word heap, and the shader filters them.

fn filter_texture(texture: Texture, surface: Surface) -> vec4<f32> {
    return sample_heap(texture, compute_footprint(texture, surface));
}

fn filter_alpha(texture: Texture, footprint: Footprint) -> f32 {
    return sample_heap(texture, footprint).a;
}
