// shader contract 2
// `shade.binning=none`: each thread fetches its own material.

fn shade_pixel(identity: Identity, pixel: vec2<u32>, background: vec3<f32>) -> vec3<f32> {
    if identity.instance == BACKGROUND {
        return background;
    }
    return surface_view(surface_at(identity, pixel));
}
