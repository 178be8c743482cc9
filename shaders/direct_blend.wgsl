// shader contract 2
// The transparent surfaces of `raster.path=direct`, which the hardware blends in the order of the draws.

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4<f32> {
    let surface = interpolate_surface(in, front_facing);
    if !is_transparent(surface.flags) || is_discarded(surface, front_facing) {
        discard;
    }
    let shading = shade_surface(surface, shading_normal(surface));
    let opacity = max(1.0 - dot(shading.transmittance, vec3(1.0 / 3.0)), get_max_channel(shading.radiance));
    return vec4(srgb_from_linear(shading.radiance / max(opacity, 1e-6)), opacity);
}
