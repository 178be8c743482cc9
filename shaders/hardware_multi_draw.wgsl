// shader contract 2
// `raster.path=multi-draw`: an indexed draw for each meshlet, whose indices are its own corners.

enable primitive_index;

@vertex
fn vertex(@builtin(instance_index) slot: u32, @builtin(vertex_index) corner: u32) -> Varyings {
    let item = hardware_list[slot];
    return Varyings(corner_position(item, load_meshlet(item.y), corner), meshlet_tag(item));
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool, @builtin(primitive_index) triangle: u32) {
    hardware_fragment(in.position, in.tag | vec3(triangle, 0u, 0u), front_facing);
}
