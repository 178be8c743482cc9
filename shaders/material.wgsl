// shader contract 2
// Materials, the filter for texels in the word heap, and the alpha test.

struct Texture {
    // The rows of texture_from_uv.
    u: vec3<f32>,
    // TEXTURE_ bits; then a byte for the mip level from which a mask is dithered; then a byte for
    // the last mip level.
    flags: u32,
    v: vec3<f32>,
    // On the bindless path: 13 bits of array, 11 of layer and 8 of sampler, from the lowest.
    slot: u32,
    size: vec2<u32>,
    // The address of its table of mip levels in the word heap, or ABSENT.
    levels: u32,
    // 0 repeats, 1 clamps and 2 mirrors: across in the low half, and down in the high.
    wrap: u32,
}

// The fields from `emissive` on count only where `features` has their FEATURE_ bit.
struct Material {
    base_color: vec4<f32>,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    alpha_cutoff: f32,
    base_color_texture: Texture,
    metallic_roughness_texture: Texture,
    normal_texture: Texture,
    emissive: vec3<f32>,
    features: u32,
    specular: vec3<f32>,
    specular_weight: f32,
    transmission_color: vec3<f32>,
    transmission: f32,
    sheen: vec3<f32>,
    sheen_roughness: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    occlusion_strength: f32,
    iridescence: f32,
    diffuse_transmission_color: vec3<f32>,
    diffuse_transmission: f32,
    anisotropy: vec2<f32>,
    iridescence_thickness: vec2<f32>,
    iridescence_ior: f32,
    emissive_texture: Texture,
    occlusion_texture: Texture,
    specular_texture: Texture,
    specular_weight_texture: Texture,
    transmission_texture: Texture,
    clearcoat_texture: Texture,
    sheen_texture: Texture,
    thickness_texture: Texture,
    iridescence_texture: Texture,
    iridescence_thickness_texture: Texture,
    diffuse_transmission_texture: Texture,
    diffuse_transmission_color_texture: Texture,
    anisotropy_texture: Texture,
}

@group(0) @binding(4) var<storage> materials: array<Material>;

// SCENE_FEATURES is a constant, so a scene pays nothing for a feature that it does not use.
fn has_feature(features: u32, feature: u32) -> bool {
    return has(SCENE_FEATURES, feature) && has(features, feature);
}

fn is_textured(surface: Surface) -> bool {
    return HAS_TEXTURES && has(surface.flags, INSTANCE_TEXTURED);
}

// The debugging views draw transparent surfaces as opaque.
fn is_transparent(flags: u32) -> bool {
    return HAS_TRANSPARENCY && has(flags, INSTANCE_TRANSPARENT) && frame.view <= VIEW_SPHERES;
}

fn linear_from_srgb(c: vec3<f32>) -> vec3<f32> {
    return select(pow((c + 0.055) / 1.055, vec3(2.4)), c / 12.92, c <= vec3(0.04045));
}

fn srgb_from_linear(c: vec3<f32>) -> vec3<f32> {
    return select(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, c * 12.92, c <= vec3(0.0031308));
}

// Colours are squared while they are blended, which is close to linear and far cheaper.
fn load_texel(address: u32, srgb: bool) -> vec4<f32> {
    let texel = unpack4x8unorm(heap_word(address));
    return select(texel, vec4(texel.rgb * texel.rgb, texel.a), srgb);
}

// `uv` lies within the image, so only a tap just past an edge needs to wrap.
fn filter_level(texture: Texture, level: u32, uv: vec2<f32>, is_nearest: bool) -> vec4<f32> {
    let size = vec2<i32>(max(texture.size >> vec2(level), vec2(1u)));
    let at = uv * vec2<f32>(size) - 0.5;
    let blend = select(fract(at), step(vec2(0.5), fract(at)), is_nearest);
    let repeats = vec2(texture.wrap & 0xffffu, texture.wrap >> 16u) == vec2(0u);
    let corner = clamp(vec2<i32>(floor(at)), vec2(-1), size - 1);
    let low = vec2<u32>(select(corner, select(vec2(0), size - 1, repeats), corner < vec2(0)));
    let high = vec2<u32>(select(corner + 1, select(size - 1, vec2(0), repeats), corner + 1 == size));
    let rows = heap_word(texture.levels + level) + vec2(low.y, high.y) * u32(size.x);
    let srgb = has(texture.flags, TEXTURE_SRGB);
    let upper = mix(load_texel(rows.x + low.x, srgb), load_texel(rows.x + high.x, srgb), blend.x);
    return mix(upper, mix(load_texel(rows.y + low.x, srgb), load_texel(rows.y + high.x, srgb), blend.x), blend.y);
}

// A point in the texture if `w` is 1, or a step across it if `w` is 0.
fn texture_space(texture: Texture, uvs: vec4<f32>, w: f32) -> vec2<f32> {
    let uv = vec3(select(uvs.xy, uvs.zw, has(SCENE_FEATURES, FEATURE_SECOND_UV) && has(texture.flags, TEXTURE_SECOND_UV)), w);
    return vec2(dot(texture.u, uv), dot(texture.v, uv));
}

// Where a surface samples a texture.
struct Footprint {
    // Before wrapping.
    uv: vec2<f32>,
    // The mip level, with the share of the next one as its fraction.
    lod: f32,
    is_nearest: bool,
    is_minified: bool,
}

fn compute_footprint(texture: Texture, surface: Surface) -> Footprint {
    let across = texture_space(texture, surface.uvs_dx, 0.0) * vec2<f32>(texture.size);
    let down = texture_space(texture, surface.uvs_dy, 0.0) * vec2<f32>(texture.size);
    var lod = 0.5 * log2(max(max(dot(across, across), dot(down, down)), 1.0));
    var is_nearest = false;
    if has(SCENE_FEATURES, FEATURE_NEAREST) {
        is_nearest = has(texture.flags, select(TEXTURE_MIN_NEAREST, TEXTURE_NEAREST, lod == 0.0));
        lod = select(lod, floor(lod + 0.5), has(texture.flags, TEXTURE_MIP_NEAREST));
    }
    return Footprint(texture_space(texture, surface.uvs, 1.0), min(lod, f32(texture.flags >> 24u)), is_nearest, lod > 0.0);
}

// Trilinear, and without anisotropy.
fn sample_heap(texture: Texture, footprint: Footprint) -> vec4<f32> {
    let wrap = vec2(texture.wrap & 0xffffu, texture.wrap >> 16u);
    let mirrored = 1.0 - abs(1.0 - 2.0 * fract(footprint.uv * 0.5));
    let uv = select(select(mirrored, saturate(footprint.uv), wrap == vec2(1u)), fract(footprint.uv), wrap == vec2(0u));
    let last_level = texture.flags >> 24u;
    let level = min(u32(footprint.lod), last_level);
    var texel = filter_level(texture, level, uv, footprint.is_nearest);
    if fract(footprint.lod) > 0.0 {
        texel = mix(texel, filter_level(texture, min(level + 1u, last_level), uv, footprint.is_nearest), fract(footprint.lod));
    }
    if has(texture.flags, TEXTURE_SRGB) {
        return vec4(linear_from_srgb(sqrt(max(texel.rgb, vec3(0.0)))), texel.a);
    }
    return texel;
}

// A number between 0 and 1 for each cell of about a pixel. The cells move with the texture. The
// coarsest level still has 16 on a side, so that distant copies of one card differ.
fn hash_footprint(texture: Texture, footprint: Footprint) -> f32 {
    let cell_counts = vec2<f32>(max(texture.size >> vec2(u32(footprint.lod)), vec2(16u)));
    let cell = bitcast<vec2<u32>>(vec2<i32>(floor(footprint.uv * cell_counts)));
    var bits = cell.x * 0x9e3779b1u + cell.y * 0x85ebca6bu;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return (f32(((bits ^ (bits >> 13u)) * 0x297a2d39u) >> 24u) + 0.5) / 256.0;
}

// A mask's coarser levels hold the share of their texels that pass the test. That is compared with
// a half while doing so keeps the mask's coverage, and from then on with a hashed threshold.
fn is_cut_out(surface: Surface) -> bool {
    let material = surface.flags >> MATERIAL_SHIFT;
    let factor = materials[material].base_color.a * surface.color.a;
    let cutoff = materials[material].alpha_cutoff;
    let texture = materials[material].base_color_texture;
    if !is_textured(surface) || !has(texture.flags, TEXTURE_PRESENT) || factor < cutoff {
        return factor < cutoff;
    }
    let footprint = compute_footprint(texture, surface);
    let dither = saturate(footprint.lod + 1.0 - f32((texture.flags >> 16u) & 0xffu));
    let threshold = mix(0.5, hash_footprint(texture, footprint), dither);
    return filter_alpha(texture, footprint) * factor < mix(cutoff, threshold * factor, saturate(footprint.lod));
}
