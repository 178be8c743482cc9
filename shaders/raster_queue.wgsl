// shader contract 2
// Cuts large triangles into tiles, and queues those for raster_tiles.wgsl.

// A triangle and its mask attributes lie in the slot of its first tile.
@group(0) @binding(12) var<storage, read_write> large_triangles: array<LargeTriangle>;
@group(0) @binding(15) var<storage, read_write> large_triangle_masks: array<mat3x3<f32>>;
// For each tile, its triangle's slot.
@group(0) @binding(13) var<storage, read_write> tile_queue: array<u32>;
// For each phase, the dispatch's size and then the queue's length.
@group(0) @binding(14) var<storage, read_write> tile_launches: array<atomic<u32>, 8>;

// The base-2 logarithm of a tile's height, in a triangle that fills much of its box.
const TILE_HEIGHT_BITS = 5u;
// As a tile's height, covers any image.
const WHOLE_BOX_BITS = 15u;
// A triangle that covers less of its box than this is thin.
const MIN_BOX_COVERAGE = 0.125;

// A thread queues up to this many tiles itself, and leaves a longer range to its whole workgroup.
const MAX_THREAD_TILES = 8u;
var<workgroup> tile_range_count: atomic<u32>;
var<workgroup> workgroup_tile_count: atomic<u32>;
var<workgroup> workgroup_first_tile: u32;

struct TiledTriangle {
    triangle: LargeTriangle,
    masks: mat3x3<f32>,
    // 0 for a triangle that is not drawn.
    tile_count: u32,
}

fn reset_tile_reservations(thread: u32) {
    if thread == 0u {
        atomicStore(&tile_range_count, 0u);
        atomicStore(&workgroup_tile_count, 0u);
    }
}

fn cut_into_tiles(screen: ScreenTriangle, masks: mat3x3<f32>, identity: vec2<u32>, flags: u32) -> TiledTriangle {
    let box = pixel_box(screen.x, screen.y);
    let area = twice_area(screen.x, screen.y);
    var size = vec2<u32>(box.zw - box.xy + 1);
    var tile_bits = vec2(TILE_LANE_BITS, TILE_HEIGHT_BITS);
    var is_transposed = false;
    let pixel_area = abs(f32(area)) / f32(2 * SUBPIXELS * SUBPIXELS);
    if pixel_area < f32(size.x * size.y) * MIN_BOX_COVERAGE {
        // A thin triangle is cut only along its length, so that no tile is empty. The thinner, the longer its tiles.
        is_transposed = size.y > size.x;
        size = select(size, size.yx, is_transposed);
        let thickness = 2.0 * pixel_area / f32(size.x);
        tile_bits = vec2(TILE_LANE_BITS + firstLeadingBit(u32(max(80.0 / (4.0 + thickness), 1.0))), WHOLE_BOX_BITS);
    }
    let tiles = ((size - 1u) >> tile_bits) + 1u;
    let flips = area < 0;
    return TiledTriangle(
        LargeTriangle(
            select(screen.x, screen.x.xzy, flips), identity.x, select(screen.y, screen.y.xzy, flips), identity.y,
            select(screen.depths, screen.depths.xzy, flips), flags, tile_bits, tiles.x, u32(is_transposed),
        ),
        mat3x3(masks[0], select(masks[1], masks[2], flips), select(masks[2], masks[1], flips)),
        select(0u, tiles.x * tiles.y, all(box.xy <= box.zw) && area != 0 && shows(flags, area > 0)),
    );
}

// Returns the first of `count` slots, which may lie past the queue's end.
fn reserve_tiles(count: u32) -> u32 {
    if count == 0u {
        return 0u;
    }
    let first = atomicAdd(&tile_launches[frame.phase * 4u + 3u], count);
    // The length must show an overflow, so it may not wrap round.
    if first >= 1u << 31u {
        atomicSub(&tile_launches[frame.phase * 4u + 3u], count);
    }
    let dispatch_size = get_dispatch_size(first, first + count, TILES_PER_WORKGROUP);
    if dispatch_size != 0u {
        atomicMax(&tile_launches[frame.phase * 4u], dispatch_size);
    }
    return first;
}

// `reserve_tiles` with one global atomic, since those on one word take turns. Every thread of a workgroup must call it together.
fn reserve_tiles_in_workgroup(count: u32, thread: u32) -> u32 {
    var offset = 0u;
    if count != 0u {
        offset = atomicAdd(&workgroup_tile_count, count);
    }
    workgroupBarrier();
    if thread == 0u {
        workgroup_first_tile = reserve_tiles(atomicExchange(&workgroup_tile_count, 0u));
    }
    workgroupBarrier();
    return workgroup_first_tile + offset;
}

fn queue_tiles(tiled: TiledTriangle, first: u32) {
    let capacity = arrayLength(&tile_queue);
    let count = min(tiled.tile_count, capacity - min(first, capacity));
    if count == 0u {
        return;
    }
    large_triangles[first] = tiled.triangle;
    if is_masked(tiled.triangle.flags) {
        large_triangle_masks[first] = tiled.masks;
    }
    if count > MAX_THREAD_TILES {
        let range = atomicAdd(&tile_range_count, 1u);
        if range < MAX_TILE_RANGES {
            scratch[FIRST_TILE_RANGE + range] = vec4(i32(first), i32(count), 0, 0);
            return;
        }
    }
    for (var i = 0u; i < count; i++) {
        tile_queue[first + i] = first;
    }
}

fn queue_tile_ranges(thread: u32) {
    let range_count = min(atomicLoad(&tile_range_count), MAX_TILE_RANGES);
    for (var index = 0u; index < range_count; index++) {
        let range = vec2<u32>(scratch[FIRST_TILE_RANGE + index].xy);
        for (var i = thread; i < range.y; i += RASTER_WORKGROUP) {
            tile_queue[range.x + i] = range.x;
        }
    }
}
