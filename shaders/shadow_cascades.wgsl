// shader contract 2
// Looks a surface up in the sun's shadow cascades.

// A depth key for each texel. A buffer for each cascade lets them be drawn with no barrier between them.
@group(0) @binding(23) var<storage> shadow_map0: array<u32>;
@group(0) @binding(24) var<storage> shadow_map1: array<u32>;
@group(0) @binding(25) var<storage> shadow_map2: array<u32>;
@group(0) @binding(26) var<storage> shadow_map3: array<u32>;

const SHADOW_STRIDE = (SHADOW_SIZE + BLOCK - 1u) / BLOCK * BLOCK;
// Of the depth range: more than the rounding of a depth.
const DEPTH_BIAS = 2e-6;

fn load_shadow_keys(cascade: u32, texel: vec2<u32>) -> vec4<u32> {
    let i = texel.y * SHADOW_STRIDE + texel.x + vec4(0u, 1u, SHADOW_STRIDE, SHADOW_STRIDE + 1u);
    if SHADOW_CASCADES > 3u && cascade == 3u {
        return vec4(shadow_map3[i.x], shadow_map3[i.y], shadow_map3[i.z], shadow_map3[i.w]);
    }
    if SHADOW_CASCADES > 2u && cascade == 2u {
        return vec4(shadow_map2[i.x], shadow_map2[i.y], shadow_map2[i.z], shadow_map2[i.w]);
    }
    if SHADOW_CASCADES > 1u && cascade == 1u {
        return vec4(shadow_map1[i.x], shadow_map1[i.y], shadow_map1[i.z], shadow_map1[i.w]);
    }
    return vec4(shadow_map0[i.x], shadow_map0[i.y], shadow_map0[i.z], shadow_map0[i.w]);
}

// The share of the sun's light that reaches the surface, and the cascade that decided it: the finest that holds the point.
fn sample_shadow(surface: Surface) -> vec2<f32> {
    var receiver = load_opaque_receiver(surface.pixel);
    if is_transparent(surface.flags) {
        receiver = create_receiver(surface.position);
    }
    for (var cascade = 0u; cascade < SHADOW_CASCADES; cascade++) {
        let view = shadow_views[cascade];
        let lookup = locate_receiver(receiver, view);
        if lookup.clearance > 0.0 {
            let offset = view_from_relative(shadow_views[0], surface.normal) * lookup.normal_offset;
            let at = clamp(lookup.texel + offset.xy, vec2(0.0), vec2(f32(SHADOW_SIZE - 1u) - 0.01));
            let key = depth_key(clip_z(view, lookup.distance + offset.z / view.focal) + DEPTH_BIAS);
            let lit = select(vec4(0.0), vec4(1.0), load_shadow_keys(cascade, vec2<u32>(at)) <= vec4(key));
            let columns = mix(lit.xy, lit.zw, fract(at.y));
            return vec2(mix(columns.x, columns.y, fract(at.x)), f32(cascade));
        }
    }
    return vec2(1.0, f32(SHADOW_CASCADES));
}
