// shader contract 2
// A material's factors and textures at one point of a surface.

// White where there is no texture.
fn sample_texture(texture: Texture, surface: Surface) -> vec4<f32> {
    if !is_textured(surface) || !has(texture.flags, TEXTURE_PRESENT) {
        return vec4(1.0);
    }
    return filter_texture(texture, surface);
}

struct MaterialInputs {
    features: u32,
    base_color: vec4<f32>,
    diffuse: vec3<f32>,
    roughness: f32,
    // At normal and at grazing incidence.
    reflectance: vec3<f32>,
    grazing_reflectance: f32,
    // The light that passes through, before the Fresnel term.
    transmittance: vec3<f32>,
    occlusion: f32,
    emissive: vec3<f32>,
    clearcoat: f32,
    clearcoat_roughness: f32,
    sheen: vec3<f32>,
    sheen_roughness: f32,
    // The albedo for light from behind.
    diffuse_transmittance: vec3<f32>,
    // The direction in which highlights stretch, and the strength.
    anisotropy: vec4<f32>,
}

fn get_max_channel(color: vec3<f32>) -> f32 {
    return max(color.r, max(color.g, color.b));
}

// Airy's reflectance of a film, `thickness` nanometres thick, on a base that reflects `base` in air.
fn compute_film_reflectance(base: vec3<f32>, film_ior: f32, thickness: f32, cosine: f32) -> vec3<f32> {
    const WAVELENGTHS = vec3(610.0, 540.0, 455.0);
    // A channel's band, relative to its wavelength. It washes out the colours of a thick film.
    const BANDWIDTH = 0.055;
    let amplitude = sqrt(min(base, vec3(0.99)));
    let base_ior = (1.0 + amplitude) / (1.0 - amplitude);
    let upper = (1.0 - film_ior) / (1.0 + film_ior);
    let lower = (film_ior - base_ior) / (film_ior + base_ior);
    let phase = 4.0 * PI * thickness * sqrt(film_ior * film_ior - 1.0 + cosine * cosine) / WAVELENGTHS;
    let interference = 2.0 * upper * lower * cos(phase) * exp(-0.5 * BANDWIDTH * BANDWIDTH * phase * phase);
    return (upper * upper + lower * lower + interference) / (1.0 + upper * upper * lower * lower + interference);
}

// The tangent and the bitangent: the vertices', or else from the derivatives of `texture`'s coordinates.
fn get_tangent_frame(texture: Texture, surface: Surface) -> mat2x3<f32> {
    let normal = surface.normal;
    if HAS_TANGENTS && surface.tangent.w != 0.0 {
        let tangent = unit(surface.tangent.xyz - normal * dot(normal, surface.tangent.xyz), vec3(0.0));
        return mat2x3(tangent, cross(normal, tangent) * sign(surface.tangent.w));
    }
    let across = texture_space(texture, surface.uvs_dx, 0.0);
    let down = texture_space(texture, surface.uvs_dy, 0.0);
    let orientation = sign(across.x * down.y - across.y * down.x);
    let along_u = (surface.position_dx * down.y - surface.position_dy * across.y) * orientation;
    let along_v = (surface.position_dy * across.x - surface.position_dx * down.x) * orientation;
    let tangent = unit(along_u - normal * dot(normal, along_u), vec3(0.0));
    // glTF's green points up the image, against V.
    return mat2x3(tangent, cross(normal, tangent) * -sign(dot(cross(normal, tangent), along_v)));
}

fn sample_anisotropy(factor: vec2<f32>, stored_texture: Texture, surface: Surface) -> vec4<f32> {
    var texture = stored_texture;
    var texel = vec3(1.0, 0.5, 1.0);
    if has(texture.flags, TEXTURE_PRESENT) {
        texel = filter_texture(texture, surface).rgb;
    } else {
        texture.u.x = 1.0;
        texture.v.y = 1.0;
    }
    let direction = mat2x2(factor, vec2(-factor.y, factor.x)) * (texel.xy * 2.0 - 1.0);
    let tangent = unit(get_tangent_frame(texture, surface) * direction, vec3(0.0));
    return vec4(tangent, length(factor) * texel.z * dot(tangent, tangent));
}

fn sample_material(surface: Surface) -> MaterialInputs {
    let material = &materials[surface.flags >> MATERIAL_SHIFT];
    var inputs: MaterialInputs;
    inputs.features = material.features;
    inputs.base_color = material.base_color * surface.color * sample_texture(material.base_color_texture, surface);
    let color = inputs.base_color.rgb;
    let factors = vec2(material.metallic, material.roughness) * sample_texture(material.metallic_roughness_texture, surface).bg;
    inputs.diffuse = color * (1.0 - factors.x);
    inputs.roughness = factors.y;
    inputs.grazing_reflectance = 1.0;
    inputs.occlusion = 1.0;

    var dielectric = vec3(0.04);
    if has_feature(inputs.features, FEATURE_SPECULAR) {
        let texel = sample_texture(material.specular_texture, surface);
        let weight = material.specular_weight * sample_texture(material.specular_weight_texture, surface).a;
        dielectric = min(material.specular * texel.rgb, vec3(1.0)) * weight;
        inputs.grazing_reflectance = mix(weight, 1.0, factors.x);
        if has_feature(inputs.features, FEATURE_GLOSSINESS) {
            inputs.diffuse *= 1.0 - get_max_channel(dielectric);
            inputs.roughness = 1.0 - (1.0 - factors.y) * texel.a;
        }
    }
    inputs.reflectance = mix(dielectric, color, factors.x);
    if has_feature(inputs.features, FEATURE_IRIDESCENCE) {
        let range = material.iridescence_thickness;
        let thickness = mix(range.x, range.y, sample_texture(material.iridescence_thickness_texture, surface).g);
        let cosine = dot(surface.normal, normalize(sight_line(surface.position)));
        let film = compute_film_reflectance(inputs.reflectance, material.iridescence_ior, thickness, cosine);
        inputs.reflectance = mix(inputs.reflectance, film, material.iridescence * sample_texture(material.iridescence_texture, surface).r);
    }
    if has_feature(inputs.features, FEATURE_ANISOTROPY) {
        inputs.anisotropy = sample_anisotropy(material.anisotropy, material.anisotropy_texture, surface);
    }

    if has_feature(inputs.features, FEATURE_DIFFUSE_TRANSMISSION) {
        let share = material.diffuse_transmission * sample_texture(material.diffuse_transmission_texture, surface).a;
        let tint = material.diffuse_transmission_color * sample_texture(material.diffuse_transmission_color_texture, surface).rgb;
        inputs.diffuse_transmittance = tint * share * (1.0 - factors.x);
        inputs.diffuse *= 1.0 - share;
    }
    if has_feature(inputs.features, FEATURE_TRANSMISSION) {
        let transmission = material.transmission * sample_texture(material.transmission_texture, surface).r;
        let attenuation = pow(max(material.transmission_color, vec3(1e-30)), vec3(sample_texture(material.thickness_texture, surface).g));
        inputs.transmittance = color * (1.0 - factors.x) * transmission * attenuation;
        inputs.diffuse_transmittance *= 1.0 - transmission;
        inputs.diffuse *= 1.0 - transmission;
    }
    if has_feature(inputs.features, FEATURE_OCCLUSION) {
        inputs.occlusion = mix(1.0, sample_texture(material.occlusion_texture, surface).r, material.occlusion_strength);
    }
    if has_feature(inputs.features, FEATURE_EMISSIVE) {
        inputs.emissive = material.emissive * sample_texture(material.emissive_texture, surface).rgb;
    }
    if has_feature(inputs.features, FEATURE_CLEARCOAT) {
        inputs.clearcoat = material.clearcoat * sample_texture(material.clearcoat_texture, surface).r;
        inputs.clearcoat_roughness = material.clearcoat_roughness;
    }
    if has_feature(inputs.features, FEATURE_SHEEN) {
        inputs.sheen = material.sheen * sample_texture(material.sheen_texture, surface).rgb;
        inputs.sheen_roughness = material.sheen_roughness;
    }
    return inputs;
}

fn shading_normal(surface: Surface) -> vec3<f32> {
    let material = surface.flags >> MATERIAL_SHIFT;
    let normal = surface.normal;
    if !is_textured(surface) || !has(materials[material].normal_texture.flags, TEXTURE_PRESENT) {
        return normal;
    }
    let texture = materials[material].normal_texture;
    let stored = filter_texture(texture, surface).xyz * 2.0 - 1.0;
    return unit(get_tangent_frame(texture, surface) * (stored.xy * materials[material].normal_scale) + normal * stored.z, normal);
}
