// shader contract 2
// `raster.path=indirect`, and the hardware half of `hybrid`: an instance for each meshlet, with no indices.

@vertex
fn vertex(@builtin(instance_index) slot: u32, @builtin(vertex_index) index: u32) -> Varyings {
    let item = hardware_list[slot];
    let meshlet = load_meshlet(item.y);
    let triangle = index / 3u;
    if triangle >= meshlet.triangle_count {
        return Varyings(vec4(0.0, 0.0, -1.0, 1.0), vec3(0u));
    }
    let corner = extractBits(packed_corners(meshlet, triangle), (index - 3u * triangle) * CORNER_BITS, CORNER_BITS);
    return Varyings(corner_position(item, meshlet, corner), meshlet_tag(item) | vec3(triangle, 0u, 0u));
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) {
    hardware_fragment(in.position, in.tag, front_facing);
}
