// shader contract 2
// Fills the tiles of large triangles. A thread takes a column of a tile, solves the edge functions for its
// covered span, and visits only that. In a transposed triangle, X and Y swap roles.

@group(0) @binding(8) var<storage> pyramid: array<u32>;
@group(0) @binding(12) var<storage> large_triangles: array<LargeTriangle>;
@group(0) @binding(13) var<storage> tile_queue: array<u32>;
@group(0) @binding(14) var<storage> tile_launches: array<vec4<u32>, 2>;
@group(0) @binding(15) var<storage> large_triangle_masks: array<mat3x3<f32>>;

const TILE_LANES = 1u << TILE_LANE_BITS;
// In pixels; more than the rounding error of an edge's crossing anywhere in an image.
const CROSSING_MARGIN = 1.0 / 32.0;

// The edge functions `pixel_count` pixels along an axis on which they change by `slopes` for each sub-pixel.
fn advance_edges(edges: vec3<i64>, slopes: vec3<i32>, pixel_count: i32) -> vec3<i64> {
    return edges + vec3<i64>(slopes) * i64(pixel_count * SUBPIXELS);
}

fn covers_exactly(biased: vec3<i64>) -> bool {
    return (biased.x | biased.y | biased.z) >= 0;
}

// Whether the pyramid hides a square tile. Only a pyramid of this frame counts, since a tile gets no second test.
fn is_tile_hidden(triangle: LargeTriangle, pixels: vec4<i32>) -> bool {
    const LEVEL = TILE_LANE_BITS - 2u;
    const_assert LEVEL >= RECEIVER_LEVEL;
    let is_pyramid_current = frame.phase == 1u || frame.min_pyramid_level != 0u;
    if !has(frame.tests, TEST_OCCLUSION) || !is_pyramid_current || any(triangle.tile_bits > vec2(TILE_LANE_BITS)) {
        return false;
    }
    let texels = vec4<u32>(pixels) >> vec4(TILE_LANE_BITS);
    let upper = min(pyramid[pyramid_index(LEVEL, texels.xy)], pyramid[pyramid_index(LEVEL, texels.zy)]);
    let lower = min(pyramid[pyramid_index(LEVEL, texels.xw)], pyramid[pyramid_index(LEVEL, texels.zw)]);
    return min(upper, lower) > depth_key(max(triangle.depths.x, max(triangle.depths.y, triangle.depths.z)));
}

fn fill_tile(slot: u32, tile_index: u32, lane: u32) {
    let triangle = large_triangles[slot];
    let box = pixel_box(triangle.x, triangle.y);
    let edges = edges_of(triangle.x, triangle.y);
    let at_origin = vec3<i64>(edges.along_x) * vec3<i64>(box.x * SUBPIXELS - triangle.x.yzx)
        + vec3<i64>(edges.along_y) * vec3<i64>(box.y * SUBPIXELS - triangle.y.yzx) - vec3<i64>(edges.bias);

    let is_transposed = triangle.is_transposed != 0u;
    let across = select(edges.along_x, edges.along_y, is_transposed);
    let down = select(edges.along_y, edges.along_x, is_transposed);
    let tile_row = tile_index / triangle.tiles_across;
    let first = vec2<i32>(vec2(tile_index - tile_row * triangle.tiles_across, tile_row) << triangle.tile_bits);
    let last = min(first + (vec2(1) << triangle.tile_bits) - 1, select(box.zw - box.xy, box.wz - box.yx, is_transposed));
    if is_tile_hidden(triangle, vec4(first, last) + box.xyxy) {
        return;
    }
    // An edge along the column counts as an upper end, which lies above all the column or below it all.
    let rows_per_unit = select(-1.0 / (vec3<f32>(down) * f32(SUBPIXELS)), vec3(-1e6), down == vec3(0));
    let scale = 1.0 / f32(twice_area(triangle.x, triangle.y));
    let weights_dx = vec2<f32>(edges.along_x.yz) * (scale * f32(SUBPIXELS));
    let weights_dy = vec2<f32>(edges.along_y.yz) * (scale * f32(SUBPIXELS));
    let identity = vec2(triangle.identity_low, triangle.identity_high);

    for (var column = first.x + i32(lane); column <= last.x; column += i32(TILE_LANES)) {
        let at_top = advance_edges(at_origin, across, column);
        let crossings = vec3<f32>(at_top) * rows_per_unit;
        let starts = select(crossings, vec3(-1.0), down < vec3(0));
        let ends = select(vec3(1e6), crossings, down < vec3(0));
        let start = clamp(max(starts.x, max(starts.y, starts.z)) + (0.5 - CROSSING_MARGIN), f32(first.y), 1e6);
        let end = clamp(min(ends.x, min(ends.y, ends.z)) - (0.5 - CROSSING_MARGIN), -1.0, f32(last.y));
        let rows = round_to_integers(vec2(start, end));
        var top = rows.x;
        var bottom = rows.y;
        if top > bottom {
            continue;
        }
        // The estimate is at most one pixel too long at each end, and integers decide those.
        top += i32(!covers_exactly(advance_edges(at_top, down, top)));
        bottom -= i32(!covers_exactly(advance_edges(at_top, down, bottom)));
        let weights = vec3<f32>(advance_edges(at_top, down, top) + vec3<i64>(edges.bias)) * scale;
        // All three weights, so that a distant pixel keeps its precision beside a near corner.
        let depth = dot(weights, triangle.depths);
        let pixel = box.xy + select(vec2(column, top), vec2(top, column), is_transposed);
        let span = Span(vec2<u32>(pixel), is_transposed, u32(max(bottom - top + 1, 0)), weights.yz, weights_dx, weights_dy);
        if is_masked(triangle.flags) {
            fill_masked_span(span, triangle.depths, depth, large_triangle_masks[slot], identity, triangle.flags);
        } else {
            fill_opaque_span(span, triangle.depths, depth, identity, triangle.flags);
        }
    }
}

@compute @workgroup_size(TILE_LANES * TILES_PER_WORKGROUP)
fn raster_tiles(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // The rasteriser that fills this queue cannot write `counts`, so an overflow is recorded here.
    let total = get_free_slot_count(QUEUE_TILES + frame.phase, 0u, tile_launches[frame.phase].w, arrayLength(&tile_queue));
    for (var index = group.x * TILES_PER_WORKGROUP + thread / TILE_LANES; index < total; index += RASTER_GROUPS * TILES_PER_WORKGROUP) {
        let slot = tile_queue[index];
        fill_tile(slot, index - slot, thread % TILE_LANES);
    }
}
