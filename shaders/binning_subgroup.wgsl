// shader contract 2
// `shade.binning=subgroup`: a subgroup shades one material at a time. The material's index is then
// uniform, so the subgroup fetches it, and its texture descriptors, once.

// Every thread of a subgroup must call it together.
fn shade_pixel(identity: Identity, pixel: vec2<u32>, background: vec3<f32>) -> vec3<f32> {
    var surface: Surface;
    var pending_material = ABSENT;
    if identity.instance != BACKGROUND {
        surface = surface_at(identity, pixel);
        pending_material = surface.flags >> MATERIAL_SHIFT;
    }
    var color = background;
    loop {
        let material = subgroupMin(pending_material);
        if material == ABSENT {
            break;
        }
        if pending_material == material {
            surface.flags = (surface.flags & ((1u << MATERIAL_SHIFT) - 1u)) | (material << MATERIAL_SHIFT);
            color = surface_view(surface);
            pending_material = ABSENT;
        }
    }
    return color;
}
