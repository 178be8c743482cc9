// shader contract 2
// Meshlets a few pixels across, SMALL_BATCH to a workgroup. Most of their triangles cover no pixel, so fewer
// threads for each meshlet repeat less work. None is clipped or masked.

@group(0) @binding(16) var<storage> small_list: array<vec2<u32>>;

// The threads that share a small meshlet, and the triangles that each of them takes.
const SMALL_LANES = RASTER_WORKGROUP / SMALL_BATCH;
const TRIANGLES_PER_LANE = (MAX_TRIANGLES + SMALL_LANES - 1u) / SMALL_LANES;

// A point's tag: the first pixel centre at or after it, with the column in the low half and the row in the high.
fn get_next_centre(point: Point) -> i32 {
    let at = point.at + (SUBPIXELS - 1);
    return ((at.x >> SUBPIXEL_BITS) & 0xffff) | ((at.y << (16u - SUBPIXEL_BITS)) & ~0xffff);
}

// False if no column or no row of centres parts the corners, so that `pixel_box` is empty.
fn straddles_a_centre(corners: vec3<u32>) -> bool {
    let first = scratch[corners.x].w;
    let difference = (first ^ scratch[corners.y].w) | (first ^ scratch[corners.z].w);
    return (difference & 0xffff) != 0 && (difference & ~0xffff) != 0;
}

fn draw_small_triangle(corners: vec3<u32>, identity: vec2<u32>, flags: u32) {
    let screen = load_screen_triangle(corners);
    let box = pixel_box(screen.x, screen.y);
    let area = twice_small_area(screen.x, screen.y);
    if all(box.xy <= box.zw) && area != 0 && shows(flags, area > 0) {
        fill_box(set_up(load_screen_triangle(select(corners, corners.xzy, area < 0)), box.xy), box, identity, flags);
    }
}

fn draw_small_meshlets(first_slot: u32, total: u32, thread: u32) {
    let member = thread / SMALL_LANES;
    let lane = thread % SMALL_LANES;
    let is_active = member < SMALL_BATCH && first_slot + member < total;
    let first_point = member * MAX_VERTICES;
    let item = small_list[min(first_slot + member, total - 1u)];
    let instance = instances[item.x];
    let meshlet = load_meshlet(item.y);

    // Loops of a fixed length unroll.
    for (var first = 0u; first < MAX_VERTICES; first += SMALL_LANES) {
        let corner = first + lane;
        if is_active && corner < meshlet.vertex_count {
            let point = project(vertex_in_view(instance, corner_vertex(meshlet, corner)));
            store_point(first_point + corner, point, get_next_centre(point));
        }
    }
    workgroupBarrier();

    // Rejecting first lets the threads set up their few survivors together.
    var packed: array<u32, TRIANGLES_PER_LANE>;
    var survivors = 0u;
    for (var i = 0u; i < TRIANGLES_PER_LANE; i++) {
        let triangle = i * SMALL_LANES + lane;
        if is_active && triangle < meshlet.triangle_count {
            packed[i] = packed_corners(meshlet, triangle);
            survivors |= select(0u, 1u << i, straddles_a_centre(unpack_corners(packed[i]) + first_point));
        }
    }
    let first_identity = pack_identity(item.x, item.y - instance.first_meshlet);
    for (; survivors != 0u; survivors &= survivors - 1u) {
        let index = firstTrailingBit(survivors);
        // A variable index would move `packed` out of registers.
        var chosen = packed[0];
        for (var i = 1u; i < TRIANGLES_PER_LANE; i++) {
            chosen = select(chosen, packed[i], i == index);
        }
        draw_small_triangle(unpack_corners(chosen) + first_point, first_identity | vec2(index * SMALL_LANES + lane, 0u), instance.flags);
    }
}
