// shader contract 2
// Fills medium triangles. The workgroup's threads take their columns in turn, and each visits only its
// column's covered span. Neighbouring threads write neighbouring words.

// The most pixels along the side of a medium triangle.
const MAX_MEDIUM_SIDE = 24u;
// One atomic reserves a slot and its columns, so the slots are sorted by their first column.
const SLOT_SHIFT = 20u;
const COLUMN_MASK = (1u << SLOT_SHIFT) - 1u;

// The number of slots, above the number of columns.
var<workgroup> shared_totals: atomic<u32>;
// For each run of MAX_MEDIUM_SIDE columns, the slot of its first column, above a bit for each other column that starts a slot.
var<workgroup> column_runs: array<atomic<u32>, MAX_TRIANGLES>;

fn reset_shared_triangles(thread: u32) {
    if thread == 0u {
        atomicStore(&shared_totals, 0u);
    }
    for (var first = 0u; first < MAX_TRIANGLES; first += RASTER_WORKGROUP) {
        atomicStore(&column_runs[min(first + thread, MAX_TRIANGLES - 1u)], 0u);
    }
}

// Each column sets its triangle up again, because storing whole setups would halve the workgroups that a GPU runs at once.
fn share_triangle(corners: vec3<u32>, triangle: u32, box: vec4<i32>) {
    let width = u32(box.z - box.x + 1);
    let before = atomicAdd(&shared_totals, (1u << SLOT_SHIFT) + width);
    let slot = before >> SLOT_SHIFT;
    let first = before & COLUMN_MASK;
    let bytes = corners.x | (corners.y << 8u) | (corners.z << 16u) | (triangle << 24u);
    scratch[FIRST_SHARED_TRIANGLE + slot] = vec4(box.x - i32(first), box.y, box.w, bitcast<i32>(bytes));
    let run = first / MAX_MEDIUM_SIDE;
    let offset = first % MAX_MEDIUM_SIDE;
    atomicOr(&column_runs[run], select(1u << offset, slot << MAX_MEDIUM_SIDE, offset == 0u));
    if offset + width > MAX_MEDIUM_SIDE {
        atomicOr(&column_runs[run + 1u], slot << MAX_MEDIUM_SIDE);
    }
}

// The first covered row and the end row, counted from the pixel of `setup`. Whole-pixel steps leave an edge function's
// lowest bits alone, and the rest fits a float. Half a unit keeps each crossing further from a centre than rounding can move it.
fn find_covered_rows(setup: Setup) -> vec2<i32> {
    // The box already excludes what a vertical edge would, so such an edge crosses far above.
    let rows_per_unit = -1.0 / (vec3<f32>(setup.down) + 1e-9);
    let crossings = fma(vec3<f32>(setup.edges >> vec3(SUBPIXEL_BITS)) + 0.5, rows_per_unit, vec3(0.5));
    let starts = select(crossings, vec3(0.0), setup.down < vec3(0));
    let ends = select(vec3(1e3), crossings, setup.down < vec3(0));
    return round_to_integers(vec2(max(starts.x, max(starts.y, starts.z)), min(ends.x, min(ends.y, ends.z))));
}

fn fill_column(slot: u32, column: u32, first_identity: vec2<u32>, flags: u32) {
    let stored = scratch[FIRST_SHARED_TRIANGLE + slot];
    let bytes = (vec4(bitcast<u32>(stored.w)) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let identity = first_identity | vec2(bytes.w, 0u);
    let screen = load_screen_triangle(bytes.xyz);
    let top = vec2(stored.x + i32(column), stored.y);
    let setup = set_up(screen, top);
    let rows = find_covered_rows(setup);
    let length = min(rows.y, stored.z - top.y + 1) - rows.x;

    let down = setup.down.yz * SUBPIXELS;
    var edges = setup.edges.yz + down * rows.x;
    let pixel = vec2<u32>(top + vec2(0, rows.x));
    if !is_masked(flags) {
        var index = pixel_index(pixel);
        for (var row = 0; row < length; row++) {
            write_fragment(index, depth_key(interpolate_depth(edges, setup.depth)), identity, flags);
            edges += down;
            index += get_row_stride();
        }
    } else if length > 0 {
        let scale = 1.0 / f32(twice_small_area(screen.x, screen.y));
        let span = Span(pixel, false, u32(length), vec2<f32>(edges) * scale, vec2<f32>(setup.across.yz * SUBPIXELS) * scale, vec2<f32>(down) * scale);
        fill_masked_span(span, screen.depths, interpolate_depth(edges, setup.depth), load_mask_corners(bytes.xyz), identity, flags);
    }
}

fn fill_shared_triangles(thread: u32, first_identity: vec2<u32>, flags: u32) {
    let column_count = atomicLoad(&shared_totals) & COLUMN_MASK;
    for (var column = thread; column < column_count; column += RASTER_WORKGROUP) {
        let run = atomicLoad(&column_runs[column / MAX_MEDIUM_SIDE]);
        let slot = (run >> MAX_MEDIUM_SIDE) + countOneBits(run << (31u - column % MAX_MEDIUM_SIDE));
        fill_column(slot, column, first_identity, flags);
    }
}
