// shader contract 2
// Identifies objects on `raster.path=direct`, which has no visibility buffer.

@group(0) @binding(14) var<storage> instance_labels: array<u32>;

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4<f32> {
    let surface = interpolate_surface(in, front_facing);
    if is_discarded(surface, front_facing) {
        discard;
    }
    return unpack4x8unorm(instance_labels[in.instance]);
}
