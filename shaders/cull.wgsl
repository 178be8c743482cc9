// shader contract 2
// The tests that the culling passes share. Spheres are eye-relative: centre and radius.

// A group of meshlets, or a branch over groups.
struct Node {
    sphere: vec4<f32>,
    lod_sphere: vec4<f32>,
    error: f32,
    first_child: u32,
    child_count: u32,
    level: u32,
}

struct Bounds {
    sphere: vec4<f32>,
    cone: u32,
    group: u32,
    // The group whose simplification made this meshlet, or ABSENT at level 0.
    source: u32,
    triangle_count: u32,
}

@group(0) @binding(7) var<storage> pyramid: array<u32>;
@group(0) @binding(8) var<storage> groups: array<Node>;

// A few units in the last place: what a vertex may move while it is transformed.
const ROUNDING = 1e-6;
// Instances and the tree only prune; the meshlet pass alone decides the cut. This margin keeps
// their rounding from ever overruling it.
const PRUNING_MARGIN = 1.001;

fn magnitude(v: vec3<f32>) -> f32 {
    return abs(v.x) + abs(v.y) + abs(v.z);
}

fn relative_sphere(instance: Instance, sphere: vec4<f32>) -> vec4<f32> {
    let reach = magnitude(relative_origin(instance)) + (magnitude(sphere.xyz) + sphere.w) * instance.scale;
    return vec4(relative_point(instance, sphere.xyz), sphere.w * instance.scale + reach * ROUNDING);
}

// The object-space error that spans `lod.error` pixels at this distance.
fn allowed_error(instance: Instance, distance: f32) -> f32 {
    return frame.lod_error * clip_w(frame.camera, max(distance, frame.camera.near)) / (frame.camera.focal * instance.scale);
}

// Whether a node's simplification strays too far, so that its own meshlets or finer ones are needed.
fn too_coarse(instance: Instance, node: Node, margin: f32) -> bool {
    let distance = length(relative_point(instance, node.lod_sphere.xyz)) - node.lod_sphere.w * instance.scale;
    return node.error >= allowed_error(instance, distance) / margin;
}

// Whether the sphere lies wholly outside a plane of the frustum. With its radius negated, whether any of it does.
fn beyond_a_plane(sphere: vec4<f32>) -> bool {
    let camera = frame.camera;
    let centre = view_from_relative(camera, sphere.xyz);
    let slope = half_size() * camera.perspective;
    let beyond_sides = abs(centre.xy) * camera.focal - half_size() * clip_w(camera, centre.z);
    return any(beyond_sides > sphere.w * sqrt(camera.focal * camera.focal + slope * slope))
        || centre.z + sphere.w < camera.near
        || depth_key(nearest_depth(camera, max(centre.z - sphere.w, camera.near))) < depth_key(camera.far_depth);
}

fn outside_frustum(sphere: vec4<f32>) -> bool {
    let outside = beyond_a_plane(sphere);
    return outside && has(frame.tests, TEST_FRUSTUM);
}

// No fragment at distance `z` or beyond has a greater depth, whatever its interpolation rounded.
fn nearest_depth(camera: ViewUniform, z: f32) -> f32 {
    return depth_at(camera, z) * (1.0 + 4.0 * ROUNDING) + (1.0 - camera.perspective) * ROUNDING;
}

// Object space keeps the test exact under any scale, shear or mirror.
fn cone_faces_away(instance: Instance, bounds: Bounds) -> bool {
    let cone = unpack4x8snorm(bounds.cone);
    let inverse = scaled_inverse(instance);
    var sight = inverse * frame.camera.forward;
    var slack = 0.0;
    if frame.camera.perspective != 0.0 {
        let eye = inverse * -relative_origin(instance) / abs(dot(instance.x.xyz, inverse[0]));
        sight = bounds.sphere.xyz - eye;
        slack = bounds.sphere.w;
    }
    return cone.w < 1.0 && !has(instance.flags, INSTANCE_NO_CONE) && dot(sight, cone.xyz) >= cone.w * length(sight) + slack;
}

// The corners of the rectangle around a view-space sphere that lies beyond the near plane, in pixels.
fn screen_rectangle(camera: ViewUniform, centre: vec3<f32>, radius: f32) -> vec4<f32> {
    var corners = vec4(centre.xy - radius, centre.xy + radius);
    if camera.perspective != 0.0 {
        // On each axis, the line to the centre turned both ways until it touches the sphere.
        let tangent = sqrt(centre.xy * centre.xy + (centre.z - radius) * (centre.z + radius)).xyxy;
        let turn = vec4(-radius, -radius, radius, radius);
        corners = (centre.xyxy * tangent + centre.z * turn) / (centre.z * tangent - centre.xyxy * turn);
    }
    return corners * camera.focal + half_size().xyxy;
}

// `screen_rectangle` for the frame's camera. That of a sphere that reaches the near plane is larger than any image.
fn project_sphere(sphere: vec4<f32>) -> vec4<f32> {
    let centre = view_from_relative(frame.camera, sphere.xyz);
    if centre.z - sphere.w <= frame.camera.near {
        return vec4(-1e6, -1e6, 1e6, 1e6);
    }
    return screen_rectangle(frame.camera, centre, sphere.w);
}

// Whether the sphere lies between two rows or two columns of pixel centres, so that nothing in it covers a pixel.
fn misses_pixel_centres(sphere: vec4<f32>) -> bool {
    // In pixels; more than any rasteriser's snapping moves a vertex.
    const MARGIN = 1.0 / 16.0;
    let corners = project_sphere(sphere) - 0.5;
    return any(ceil(corners.xy - MARGIN) > corners.zw + MARGIN) && has(frame.tests, TEST_FRUSTUM);
}

fn farthest_in_row(row: u32, columns: vec4<u32>) -> u32 {
    return min(min(pyramid[row + columns.x], pyramid[row + columns.y]), min(pyramid[row + columns.z], pyramid[row + columns.w]));
}

// The farthest key in up to 4x4 texels from `first` on.
fn farthest_in_patch(level: u32, first: vec2<u32>, last: vec2<u32>) -> u32 {
    let columns = min(first.x + vec4(0u, 1u, 2u, 3u), vec4(last.x));
    let rows = pyramid_index(level, vec2(0u)) + min(first.y + vec4(0u, 1u, 2u, 3u), vec4(last.y)) * (frame.blocks.x << (4u - level));
    return min(min(farthest_in_row(rows.x, columns), farthest_in_row(rows.y, columns)), min(farthest_in_row(rows.z, columns), farthest_in_row(rows.w, columns)));
}

// Whether everything in the sphere's whole rectangle is nearer than the sphere's nearest point.
// Both sides are truncated keys and a tie is not hidden, just as in the visibility buffer.
fn occluded(sphere: vec4<f32>) -> bool {
    let camera = frame.occluder;
    let centre = view_from_relative(camera, sphere.xyz + (frame.camera.eye - camera.eye));
    if !has(frame.tests, TEST_OCCLUSION) || centre.z - sphere.w <= camera.near {
        return false;
    }
    let corners = screen_rectangle(camera, centre, sphere.w);
    let size = vec2<f32>(frame.size);
    if !(all(corners.xy < size) && all(corners.zw >= vec2(0.0))) {
        return false;
    }
    let pixels = vec4<u32>(clamp(corners, vec4(0.0), size.xyxy - 1.0));

    // The finest level at which four texels span the rectangle.
    let extent = pixels.zw - pixels.xy;
    var shift = firstLeadingBit(max(max(extent.x, extent.y), 8u)) - 1u;
    shift += u32(any((pixels.zw >> vec2(shift)) - (pixels.xy >> vec2(shift)) > vec2(3u)));
    let level = clamp(shift - 2u, frame.min_pyramid_level, PYRAMID_LEVELS - 1u);
    let texels = pixels >> vec4(level + 2u);

    // Only a rectangle too large for the top level takes more than one iteration.
    let key = depth_key(nearest_depth(camera, centre.z - sphere.w));
    var first = texels.xy;
    while first.y <= texels.w {
        if farthest_in_patch(level, first, texels.zw) <= key {
            return false;
        }
        first = select(vec2(first.x + 4u, first.y), vec2(texels.x, first.y + 4u), first.x + 4u > texels.z);
    }
    return true;
}
