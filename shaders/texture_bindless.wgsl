// shader contract 2
// `texture.path=bindless`: the texture units filter. Images of one size and format are the layers of
// one array, so that neighbouring pixels seldom need different descriptors.

enable wgpu_binding_array;

@group(1) @binding(0) var texture_arrays: binding_array<texture_2d_array<f32>>;
@group(1) @binding(1) var samplers: binding_array<sampler>;

fn filter_texture(texture: Texture, surface: Surface) -> vec4<f32> {
    let uv = texture_space(texture, surface.uvs, 1.0);
    let across = texture_space(texture, surface.uvs_dx, 0.0);
    let down = texture_space(texture, surface.uvs_dy, 0.0);
    let layer = (texture.slot >> 13u) & 0x7ffu;
    return textureSampleGrad(texture_arrays[texture.slot & 0x1fffu], samplers[texture.slot >> 24u], uv, layer, across, down);
}

// For the alpha test, whose threshold depends on the level. Only a level above 0 selects the minification filter.
fn filter_alpha(texture: Texture, footprint: Footprint) -> f32 {
    let layer = (texture.slot >> 13u) & 0x7ffu;
    let lod = max(footprint.lod, select(0.0, 1.0 / 128.0, footprint.is_minified));
    return textureSampleLevel(texture_arrays[texture.slot & 0x1fffu], samplers[texture.slot >> 24u], footprint.uv, layer, lod).a;
}
