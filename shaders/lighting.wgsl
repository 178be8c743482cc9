// shader contract 2
// glTF's material model under a sun, an ambient sky and the scene's punctual lights.

const PI = 3.14159265;
const LIGHT = vec3(2.6, 2.5, 2.3);
const SKY = vec3(0.26, 0.3, 0.38);
const GROUND = vec3(0.12, 0.1, 0.08);

struct Light {
    position: vec3<f32>,
    // 0 for an unlimited range.
    inverse_range: f32,
    direction: vec3<f32>,
    // The cone's falloff is the square of `cone_scale` times the cosine, plus `cone_offset`.
    cone_scale: f32,
    intensity: vec3<f32>,
    cone_offset: f32,
    is_directional: u32,
}

@group(0) @binding(28) var<storage> lights: array<Light>;

struct Shading {
    // Linear, towards the eye.
    radiance: vec3<f32>,
    // The share of the light from behind that reaches the eye.
    transmittance: vec3<f32>,
}

fn get_sky(direction: vec3<f32>) -> vec3<f32> {
    return mix(GROUND, SKY, direction.y * 0.5 + 0.5);
}

// Schlick's weight of the grazing reflectance.
fn get_fresnel_weight(cosine: f32) -> f32 {
    let grazing = 1.0 - saturate(cosine);
    return (grazing * grazing) * (grazing * grazing) * grazing;
}

// The cosines of a normal with the light, the eye and the vector halfway between them.
fn get_cosines(normal: vec3<f32>, towards_light: vec3<f32>, towards_eye: vec3<f32>, halfway: vec3<f32>) -> vec3<f32> {
    return vec3(saturate(dot(normal, towards_light)), max(dot(normal, towards_eye), 1e-4), saturate(dot(normal, halfway)));
}

// GGX with height-correlated Smith masking, without the Fresnel term.
fn evaluate_ggx(roughness: f32, cosines: vec3<f32>) -> f32 {
    let alpha = max(roughness * roughness, 0.002);
    let alpha2 = alpha * alpha;
    let squares = cosines * cosines;
    let spread = squares.z * (alpha2 - 1.0) + 1.0;
    let masking = cosines.x * sqrt(mix(squares.y, 1.0, alpha2)) + cosines.y * sqrt(mix(squares.x, 1.0, alpha2));
    return alpha2 / (2.0 * PI * spread * spread * masking);
}

// The same, rougher along `anisotropy.xyz`.
fn evaluate_anisotropic_ggx(inputs: MaterialInputs, normal: vec3<f32>, directions: mat3x3<f32>, cosines: vec3<f32>) -> f32 {
    let across = max(inputs.roughness * inputs.roughness, 0.002);
    let along = mix(across, 1.0, inputs.anisotropy.w * inputs.anisotropy.w);
    // For the light, the eye and the half vector, the squared parts along and across the direction.
    let projections = unit(inputs.anisotropy.xyz - normal * dot(normal, inputs.anisotropy.xyz), vec3(0.0)) * directions;
    let along2 = projections * projections;
    let across2 = max(1.0 - cosines * cosines - along2, vec3(0.0));
    let spread = along2.z / (along * along) + across2.z / (across * across) + cosines.z * cosines.z;
    let lengths = sqrt(along2 * along * along + across2 * across * across + cosines * cosines);
    return 1.0 / (2.0 * PI * along * across * spread * spread * (cosines.x * lengths.y + cosines.y * lengths.x));
}

// The Charlie distribution with Ashikhmin's visibility term.
fn evaluate_sheen(roughness: f32, cosines: vec3<f32>) -> f32 {
    let exponent = 1.0 / max(roughness * roughness, 0.005);
    let distribution = (2.0 + exponent) * pow(max(1.0 - cosines.z * cosines.z, 1e-4), 0.5 * exponent) / (2.0 * PI);
    return distribution / (4.0 * (cosines.x + cosines.y - cosines.x * cosines.y));
}

// The radiance towards the eye from a light of unit irradiance. The clear coat has the smooth `surface.normal`.
fn reflect_light(inputs: MaterialInputs, surface: Surface, normal: vec3<f32>, towards_eye: vec3<f32>, towards_light: vec3<f32>) -> vec3<f32> {
    let halfway = normalize(towards_eye + towards_light * 1.0001);
    let cosines = get_cosines(normal, towards_light, towards_eye, halfway);
    let weight = get_fresnel_weight(dot(towards_eye, halfway));
    let fresnel = mix(inputs.reflectance, vec3(inputs.grazing_reflectance), weight);
    let diffuse = inputs.diffuse / PI;
    var specular = evaluate_ggx(inputs.roughness, cosines);
    if has_feature(inputs.features, FEATURE_ANISOTROPY) {
        specular = evaluate_anisotropic_ggx(inputs, normal, mat3x3(towards_light, towards_eye, halfway), cosines);
    }
    var reflected = mix(diffuse, vec3(specular), fresnel);
    if has_feature(inputs.features, FEATURE_SHEEN) {
        reflected += inputs.sheen * evaluate_sheen(inputs.sheen_roughness, cosines);
    }
    reflected *= cosines.x;
    if has_feature(inputs.features, FEATURE_DIFFUSE_TRANSMISSION) {
        reflected += inputs.diffuse_transmittance / PI * saturate(-dot(normal, towards_light));
    }
    if has_feature(inputs.features, FEATURE_CLEARCOAT) {
        let coat_cosines = get_cosines(surface.normal, towards_light, towards_eye, halfway);
        let coat = evaluate_ggx(inputs.clearcoat_roughness, coat_cosines) * coat_cosines.x;
        reflected = mix(reflected, vec3(coat), inputs.clearcoat * mix(0.04, 1.0, weight));
    }
    return reflected;
}

fn reflect_punctual_lights(inputs: MaterialInputs, surface: Surface, normal: vec3<f32>, towards_eye: vec3<f32>) -> vec3<f32> {
    var total = vec3(0.0);
    for (var index = 0u; index < arrayLength(&lights); index++) {
        let light = lights[index];
        var towards_light = -light.direction;
        var falloff = 1.0;
        if light.is_directional == 0u {
            let offset = (light.position - frame.camera.eye) - surface.position;
            let distance2 = max(dot(offset, offset), 1e-12);
            let reach2 = distance2 * light.inverse_range * light.inverse_range;
            towards_light = offset * inverseSqrt(distance2);
            let cone = saturate(-dot(light.direction, towards_light) * light.cone_scale + light.cone_offset);
            falloff = saturate(1.0 - reach2 * reach2) * cone * cone / distance2;
        }
        if falloff > 0.0 {
            total += reflect_light(inputs, surface, normal, towards_eye, towards_light) * light.intensity * falloff;
        }
    }
    return total;
}

fn shade_surface(surface: Surface, normal: vec3<f32>) -> Shading {
    let inputs = sample_material(surface);
    let towards_eye = -normalize(sight_line(surface.position));
    var radiance = reflect_light(inputs, surface, normal, towards_eye, TOWARDS_LIGHT) * LIGHT * sample_shadow(surface).x;
    if HAS_LIGHTS {
        radiance += reflect_punctual_lights(inputs, surface, normal, towards_eye);
    }

    var ambient = get_sky(normal) * (inputs.diffuse + inputs.reflectance);
    var transmittance = vec3(0.0);
    let facing = dot(normal, towards_eye);
    if has_feature(inputs.features, FEATURE_TRANSMISSION) {
        // What does not enter the glass mirrors the sky.
        let rim = (inputs.grazing_reflectance - inputs.reflectance) * get_fresnel_weight(facing) * (1.0 - inputs.roughness);
        transmittance = inputs.transmittance * (1.0 - get_max_channel(inputs.reflectance + rim));
        ambient += get_sky(reflect(-towards_eye, normal)) * rim;
    }
    if has_feature(inputs.features, FEATURE_DIFFUSE_TRANSMISSION) {
        ambient += get_sky(-normal) * inputs.diffuse_transmittance;
    }
    if has_feature(inputs.features, FEATURE_SHEEN) {
        let grazing = 1.0 - saturate(facing);
        ambient += get_sky(normal) * inputs.sheen * mix(0.2 * inputs.sheen_roughness, 1.0, grazing * grazing);
    }
    if has_feature(inputs.features, FEATURE_CLEARCOAT) {
        let fresnel = mix(0.04, 1.0, get_fresnel_weight(dot(surface.normal, towards_eye)));
        ambient = mix(ambient, get_sky(reflect(-towards_eye, surface.normal)), inputs.clearcoat * fresnel);
    }
    radiance += ambient * inputs.occlusion + inputs.emissive;

    radiance = select(radiance, inputs.base_color.rgb, has_feature(inputs.features, FEATURE_UNLIT));
    let alpha = select(1.0, inputs.base_color.a, has_feature(inputs.features, FEATURE_BLENDED));
    return Shading(saturate(radiance) * alpha, mix(vec3(1.0), transmittance, alpha));
}

// White at the eye, and dark at the scene's far side.
fn distance_shade(z: f32) -> vec3<f32> {
    return vec3(1.0 - 0.9 * sqrt(saturate(z / frame.camera.reach)));
}

// The encoded colour of a surface, in the views that need no meshlets.
fn surface_view(surface: Surface) -> vec3<f32> {
    if frame.view == VIEW_DEPTH {
        return distance_shade(dot(surface.position, frame.camera.forward));
    }
    let normal = shading_normal(surface);
    if frame.view == VIEW_NORMAL {
        return normal * 0.5 + 0.5;
    }
    return srgb_from_linear(shade_surface(surface, normal).radiance);
}
