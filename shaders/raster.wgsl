// shader contract 2
// A workgroup for each meshlet: transforms each vertex once, then gives each triangle a thread.
// A thread draws a triangle whose box holds one pixel centre. It shares a medium one with its workgroup,
// and queues a large or clipped one for raster_tiles.wgsl.

// Read-only, so that a load hits the nearest cache: atomic loads of one word would serialise the workgroups.
@group(0) @binding(5) var<storage> counts: array<u32>;
@group(0) @binding(11) var<storage> compute_list: array<vec2<u32>>;

// As a point's X, marks a vertex that needs clipping; its Y then holds `planes_outside`.
const UNPROJECTED = -2147483647;

// The most triangles that any one thread has left for the slow path.
var<workgroup> max_deferred_count: atomic<u32>;
// The meshlet that the workgroup draws. Reading it from here keeps the compiler from holding its data in registers for the slow path.
var<workgroup> workgroup_item: vec2<u32>;

fn project(p: vec3<f32>) -> Point {
    let centre = (vec2<i32>(frame.size) - 1) * (SUBPIXELS / 2);
    return Point(snap(p) + centre, depth_at(frame.camera, p.z));
}

// Rejects a triangle, draws a tiny one or shares a medium one. Returns false for any other.
fn draw_on_fast_path(corners: vec3<u32>, identity: vec2<u32>, flags: u32) -> bool {
    let screen = load_screen_triangle(corners);
    let x = screen.x;
    let y = screen.y;
    if least(x) == UNPROJECTED {
        return greatest(x) == UNPROJECTED && (y.x & y.y & y.z) != 0;
    }
    let box = pixel_box(x, y);
    if any(box.xy > box.zw) {
        return true;
    }
    if max(greatest(x) - least(x), greatest(y) - least(y)) > i32(MAX_MEDIUM_SIDE) * SUBPIXELS {
        return false;
    }
    let area = twice_small_area(x, y);
    if area == 0 || !shows(flags, area > 0) {
        return true;
    }
    if has(flags, ITEM_FACES_AWAY) {
        return false;
    }
    let clockwise = select(corners, corners.xzy, area < 0);
    if all(box.xy == box.zw) && !is_masked(flags) {
        let setup = set_up(load_screen_triangle(clockwise), box.xy);
        draw_if_covered(setup.edges, setup.depth, box.xy, identity, flags);
    } else {
        share_triangle(clockwise, identity.x & ((1u << TRIANGLE_BITS) - 1u), box);
    }
    return true;
}

// Clips and queues a triangle, or returns its tiles to be queued.
fn draw_on_slow_path(triangle: u32, identity: vec2<u32>, flags: u32) -> TiledTriangle {
    let item = workgroup_item;
    let meshlet = load_meshlet(item.y);
    if has(flags, ITEM_FACES_AWAY) && truly_faces_away(instances[item.x & ~ITEM_FACES_AWAY], meshlet, triangle) {
        return TiledTriangle();
    }
    let corners = triangle_corners(meshlet, triangle);
    let screen = load_screen_triangle(corners);
    if least(screen.x) == UNPROJECTED {
        clip_and_queue(item, corners, identity, flags);
        return TiledTriangle();
    }
    return cut_into_tiles(screen, load_mask_corners(corners), identity, flags);
}

fn draw_meshlet(item: vec2<u32>, thread: u32) {
    let instance = instances[item.x & ~ITEM_FACES_AWAY];
    let meshlet = load_meshlet(item.y);
    let flags = drawing_flags(instance, item);
    if thread == 0u {
        atomicStore(&max_deferred_count, 0u);
        workgroup_item = item;
    }
    reset_shared_triangles(thread);
    reset_tile_reservations(thread);
    for (var corner = thread; corner < meshlet.vertex_count; corner += RASTER_WORKGROUP) {
        let vertex = corner_vertex(meshlet, corner);
        let p = vertex_in_view(instance, vertex);
        var point = project(p);
        if needs_clipping(p) {
            point.at = vec2(UNPROJECTED, i32(planes_outside(p)));
        }
        store_point(corner, point, 0);
        if is_masked(flags) {
            store_mask_point(corner, load_mask_attributes(instance, vertex));
        }
        // The compiler cannot see that one iteration is enough, here or below.
        if MAX_VERTICES <= RASTER_WORKGROUP {
            break;
        }
    }
    workgroupBarrier();

    let first_identity = pack_identity(item.x & ~ITEM_FACES_AWAY, item.y - instance.first_meshlet);
    // A bit for each of this thread's triangles that needs the slow path.
    var deferred = 0u;
    for (var triangle = thread; triangle < meshlet.triangle_count; triangle += RASTER_WORKGROUP) {
        if !draw_on_fast_path(triangle_corners(meshlet, triangle), first_identity | vec2(triangle, 0u), flags) {
            deferred |= 1u << (triangle / RASTER_WORKGROUP);
            atomicMax(&max_deferred_count, countOneBits(deferred));
        }
        if MAX_TRIANGLES <= RASTER_WORKGROUP {
            break;
        }
    }
    let round_count = workgroupUniformLoad(&max_deferred_count);
    fill_shared_triangles(thread, first_identity, flags);

    for (var round = 0u; round < round_count; round++) {
        var tiled = TiledTriangle();
        if deferred != 0u {
            let triangle = thread + firstTrailingBit(deferred) * RASTER_WORKGROUP;
            tiled = draw_on_slow_path(triangle, first_identity | vec2(triangle, 0u), flags);
            deferred &= deferred - 1u;
        }
        queue_tiles(tiled, reserve_tiles_in_workgroup(tiled.tile_count, thread));
    }
    if round_count != 0u {
        workgroupBarrier();
        queue_tile_ranges(thread);
    }
}

@compute @workgroup_size(RASTER_WORKGROUP)
fn raster(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let total = min(counts[QUEUE_COMPUTE + frame.phase], arrayLength(&compute_list));
    let small_total = min(counts[QUEUE_SMALL + frame.phase], arrayLength(&small_list));
    for (var slot = group.x; slot < total; slot += RASTER_GROUPS) {
        draw_meshlet(compute_list[slot], thread);
        if slot + RASTER_GROUPS < total || group.x * SMALL_BATCH < small_total {
            workgroupBarrier();
        }
    }
    if SMALL_BATCH > 1u {
        for (var slot = group.x * SMALL_BATCH; slot < small_total; slot += RASTER_GROUPS * SMALL_BATCH) {
            draw_small_meshlets(slot, small_total, thread);
            workgroupBarrier();
        }
    }
}
