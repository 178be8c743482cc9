// shader contract 2
// Clips a triangle to the near plane and the guard band.

// Each of the five planes adds at most one corner.
const MAX_CORNERS = 8u;

struct PolygonCorner {
    position: vec3<f32>,
    // The meshlet's corner, or ABSENT for one that clipping made.
    corner: u32,
    mask: vec3<f32>,
}

// Positive inside.
fn plane_distance(plane: u32, p: vec3<f32>) -> f32 {
    if plane == 0u {
        return p.z - frame.camera.near;
    }
    let across = select(p.y, p.x, plane <= 2u) * frame.camera.focal;
    return GUARD_BAND * clip_w(frame.camera, p.z) + select(across, -across, (plane & 1u) == 1u);
}

// A corner that needed no clipping keeps the point that its other triangles use.
fn corner_point(corner: PolygonCorner) -> Point {
    if corner.corner != ABSENT {
        let point = load_point(corner.corner);
        if point.at.x != UNPROJECTED {
            return point;
        }
    }
    // Rounding may leave a cut just outside its plane.
    let z = max(corner.position.z, frame.camera.near);
    let edge = vec2(GUARD_BAND * clip_w(frame.camera, z) / frame.camera.focal);
    return project(vec3(clamp(corner.position.xy, -edge, edge), z));
}

fn clip_and_queue(item: vec2<u32>, corners: vec3<u32>, identity: vec2<u32>, flags: u32) {
    // Two polygons, which swap roles at each plane.
    var polygons: array<PolygonCorner, 2u * MAX_CORNERS>;
    for (var i = 0u; i < 3u; i++) {
        let vertex = corner_vertex(load_meshlet(item.y), corners[i]);
        polygons[i] = PolygonCorner(vertex_in_view(instances[item.x & ~ITEM_FACES_AWAY], vertex), corners[i], load_mask_point(corners[i]));
    }
    var start = 0u;
    var count = 3u;
    for (var plane = 0u; plane < 5u; plane++) {
        let next_start = MAX_CORNERS - start;
        var kept = 0u;
        for (var i = 0u; i < count; i++) {
            let here = polygons[start + i];
            let following = polygons[start + select(i + 1u, 0u, i + 1u == count)];
            let next = following.position;
            let distances = vec2(plane_distance(plane, here.position), plane_distance(plane, next));
            let inside = distances >= vec2(0.0);
            if inside.x && kept < MAX_CORNERS {
                polygons[next_start + kept] = here;
                kept++;
            }
            if inside.x != inside.y && kept < MAX_CORNERS {
                // Always from the inside out, so that both triangles on an edge cut it alike.
                let inner = select(next, here.position, inside.x);
                let outer = select(here.position, next, inside.x);
                let ordered = select(distances.yx, distances, inside.x);
                let mask = mix(here.mask, following.mask, distances.x / (distances.x - distances.y));
                polygons[next_start + kept] = PolygonCorner(inner + (outer - inner) * (ordered.x / (ordered.x - ordered.y)), ABSENT, mask);
                kept++;
            }
        }
        start = next_start;
        count = kept;
    }

    var hub: Point;
    var previous: Point;
    for (var i = 0u; i < count; i++) {
        let point = corner_point(polygons[start + i]);
        if i == 0u {
            hub = point;
        } else if i >= 2u {
            let masks = mat3x3(polygons[start].mask, polygons[start + i - 1u].mask, polygons[start + i].mask);
            let tiled = cut_into_tiles(screen_triangle(hub, previous, point), masks, identity, flags);
            queue_tiles(tiled, reserve_tiles(tiled.tile_count));
        }
        previous = point;
    }
}
