// shader contract 2
// Fills a span of a triangle's pixels. Under an alpha mask, it tests depth first and interpolates only what the mask reads.

// Consecutive covered pixels of one column or row.
struct Span {
    pixel: vec2<u32>,
    is_row: bool,
    length: u32,
    // The screen-space weights of corners 1 and 2 at the first pixel, and their change to the next pixel across and down.
    weights: vec2<f32>,
    weights_dx: vec2<f32>,
    weights_dy: vec2<f32>,
}

// The pixels whose depths are loaded together.
const DEPTH_TEST_BATCH = 8u;

// Depth along a span. It is held within the corners' range, which occlusion culling relies on.
struct DepthRamp {
    first: f32,
    step: f32,
    range: vec2<f32>,
}

fn get_depth_ramp(span: Span, depths: vec3<f32>, first_depth: f32) -> DepthRamp {
    let step = dot(select(span.weights_dy, span.weights_dx, span.is_row), depths.yz - depths.x);
    let range = vec2(clamp_depth(min(depths.x, min(depths.y, depths.z))), clamp_depth(max(depths.x, max(depths.y, depths.z))));
    return DepthRamp(first_depth, step, range);
}

fn get_depth_key(ramp: DepthRamp, offset: u32) -> u32 {
    return pack_clamped_depth(clamp(fma(ramp.step, f32(offset), ramp.first), ramp.range.x, ramp.range.y));
}

fn get_pixel_index(span: Span, offset: u32) -> u32 {
    return pixel_index(span.pixel) + select(get_row_stride(), 1u, span.is_row) * offset;
}

fn fill_opaque_span(span: Span, depths: vec3<f32>, first_depth: f32, identity: vec2<u32>, flags: u32) {
    let ramp = get_depth_ramp(span, depths, first_depth);
    for (var offset = 0u; offset < span.length; offset++) {
        write_fragment(get_pixel_index(span, offset), get_depth_key(ramp, offset), identity, flags);
    }
}

// What the alpha test reads of a vertex: the coordinates in the base colour texture's UV set, and the colour's alpha.
fn load_mask_attributes(instance: Instance, vertex: u32) -> vec3<f32> {
    let mesh = meshes[instance.mesh];
    let uses_second_set = has(materials[instance.flags >> MATERIAL_SHIFT].base_color_texture.flags, TEXTURE_SECOND_UV);
    let uvs = vertex_uvs(mesh, vertex);
    return vec3(select(uvs.xy, uvs.zw, uses_second_set), vertex_color(mesh, vertex).a);
}

// `corners` has a column of `load_mask_attributes` for each corner.
fn fill_masked_span(span: Span, depths: vec3<f32>, first_depth: f32, corners: mat3x3<f32>, identity: vec2<u32>, flags: u32) {
    let ramp = get_depth_ramp(span, depths, first_depth);
    // In perspective, depth is proportional to 1/W, and the attributes over W are linear on the screen.
    let inverse_w = select(vec3(1.0), depths, frame.camera.perspective != 0.0);
    let origin = vec4(corners[0], 1.0) * inverse_w.x;
    let edges = mat2x4(vec4(corners[1], 1.0) * inverse_w.y - origin, vec4(corners[2], 1.0) * inverse_w.z - origin);
    let first = origin + edges * span.weights;
    let across = edges * span.weights_dx;
    let down = edges * span.weights_dy;
    for (var start = 0u; start < span.length; start += DEPTH_TEST_BATCH) {
        // With no branch, the loads overlap.
        var pending = 0u;
        for (var i = 0u; i < DEPTH_TEST_BATCH; i++) {
            let stored = load_upper_half(get_pixel_index(span, min(start + i, span.length - 1u)));
            pending |= select(0u, 1u << i, stored <= (get_depth_key(ramp, start + i) | identity.y));
        }
        for (pending &= (1u << min(span.length - start, DEPTH_TEST_BATCH)) - 1u; pending != 0u; pending &= pending - 1u) {
            let offset = start + firstTrailingBit(pending);
            let here = first + select(down, across, span.is_row) * f32(offset);
            let w = 1.0 / here.w;
            let attributes = here.xyz * w;
            var surface: Surface;
            surface.flags = flags & ~ITEM_FACES_AWAY;
            surface.color = vec4(1.0, 1.0, 1.0, select(1.0, attributes.z, HAS_COLORS && has(flags, INSTANCE_COLORS)));
            surface.uvs = attributes.xyxy;
            surface.uvs_dx = ((across.xy - attributes.xy * across.w) * w).xyxy;
            surface.uvs_dy = ((down.xy - attributes.xy * down.w) * w).xyxy;
            if !is_cut_out(surface) {
                write_fragment(get_pixel_index(span, offset), get_depth_key(ramp, offset), identity, flags);
            }
        }
    }
}
