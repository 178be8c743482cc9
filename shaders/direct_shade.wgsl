// shader contract 2
// The fragment shader of `raster.path=direct`.

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4<f32> {
    let surface = interpolate_surface(in, front_facing);
    if is_transparent(surface.flags) || is_discarded(surface, front_facing) {
        discard;
    }
    return vec4(surface_view(surface), 1.0);
}
