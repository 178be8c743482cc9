// shader contract 2
// The debugging views that show the pipeline's workings.

@group(0) @binding(6) var<storage> visibility: array<vec2<u32>>;
@group(0) @binding(11) var image: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(12) var<storage> compute_list: array<vec2<u32>>;
@group(0) @binding(13) var<storage> hardware_list: array<vec2<u32>>;
// The packed colour of each instance's object.
@group(0) @binding(14) var<storage> instance_labels: array<u32>;
@group(0) @binding(15) var<storage> small_list: array<vec2<u32>>;

// Red at 0, through green and blue, and round to red at 1.
fn hue(turn: f32) -> vec3<f32> {
    return saturate(abs(fract(turn + vec3(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
}

fn scattered_color(a: u32, b: u32, c: u32) -> vec3<f32> {
    var bits = a * 0x9e3779b1u + b * 0x85ebca6bu + c * 0xc2b2ae35u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return 0.2 + 0.8 * unpack4x8unorm(bits ^ (bits >> 13u)).rgb;
}

// The levels stand side by side, finest on the left.
fn pyramid_color(pixel: vec2<u32>) -> vec3<f32> {
    let camera = frame.occluder;
    let level = pixel.x * PYRAMID_LEVELS / frame.size.x;
    let key = pyramid[pyramid_index(level, pixel >> vec2(level + 2u))];
    if key <= depth_key(camera.far_depth) {
        return vec3(0.0);
    }
    return distance_shade(distance_at(camera, key_depth(key)));
}

fn view_color(pixel: vec2<u32>) -> vec3<f32> {
    let word = visibility[pixel_index(pixel)];
    if frame.view == VIEW_PYRAMID {
        return pyramid_color(pixel);
    }
    if frame.view == VIEW_OVERDRAW {
        // Blue for one fragment, through green, to red for sixteen or more.
        return select(vec3(0.0), hue((4.0 - min(log2(f32(max(word.x, 1u))), 4.0)) / 6.0), word.x != 0u);
    }
    let identity = unpack_identity(word);
    if identity.instance == BACKGROUND {
        return vec3(0.0);
    }
    if frame.view == VIEW_INSTANCES {
        return unpack4x8unorm(instance_labels[identity.instance]).rgb;
    }
    if frame.view == VIEW_SHADOW {
        let surface = surface_at(identity, pixel);
        let shadow = sample_shadow(surface);
        return mix(vec3(1.0), hue(shadow.y / 5.0), 0.7) * (0.3 + 0.7 * shadow.x * saturate(dot(surface.normal, TOWARDS_LIGHT)));
    }
    if frame.view == VIEW_LOD {
        let level = load_meshlet(instances[identity.instance].first_meshlet + identity.meshlet_in_mesh).level;
        return hue(f32(level) / 11.0) * (0.7 + 0.3 * dot(surface_at(identity, pixel).normal, TOWARDS_LIGHT));
    }
    return scattered_color(identity.instance, identity.meshlet_in_mesh, select(0u, identity.triangle + 1u, frame.view == VIEW_TRIANGLES));
}

@compute @workgroup_size(SHADE_WIDTH, SHADE_HEIGHT)
fn paint_view(@builtin(global_invocation_id) thread: vec3<u32>) {
    if all(thread.xy < frame.size) {
        textureStore(image, thread.xy, vec4(view_color(thread.xy), 1.0));
    }
}

// Dots the circle where lines of sight touch a meshlet's sphere.
fn outline(item: vec2<u32>) {
    let camera = frame.camera;
    let sphere = relative_sphere(instances[item.x & ~ITEM_FACES_AWAY], load_bounds(item.y).sphere);
    let centre = view_from_relative(camera, sphere.xyz);
    if centre.z - sphere.w <= camera.near {
        return;
    }
    let axis = normalize(select(vec3(0.0, 0.0, 1.0), centre, camera.perspective != 0.0));
    let sine = camera.perspective * sphere.w / length(centre);
    let first = normalize(cross(vec3(0.0, 1.0, 0.0), axis)) * sphere.w * sqrt(1.0 - sine * sine);
    let dots = clamp(8.0 * sphere.w * camera.focal / clip_w(camera, centre.z), 4.0, 2048.0);
    for (var i = 0.0; i < dots; i += 1.0) {
        let angle = 2.0 * PI * i / dots;
        let p = centre - axis * sphere.w * sine + first * cos(angle) + cross(axis, first) * sin(angle);
        let at = p.xy * camera.focal / clip_w(camera, p.z) + half_size();
        if all(at >= vec2(0.0)) && all(at < vec2<f32>(frame.size)) {
            textureStore(image, vec2<u32>(at), vec4(1.0, 0.8, 0.1, 1.0));
        }
    }
}

@compute @workgroup_size(CULL_WORKGROUP)
fn outline_spheres(@builtin(global_invocation_id) thread: vec3<u32>) {
    let computed = queue_length(QUEUE_COMPUTE + frame.phase, arrayLength(&compute_list));
    let first_small = computed + queue_length(QUEUE_HARDWARE + frame.phase, arrayLength(&hardware_list));
    let total = first_small + queue_length(QUEUE_SMALL + frame.phase, arrayLength(&small_list));
    for (var slot = thread.x; slot < total; slot += CULL_GROUPS * CULL_WORKGROUP) {
        if slot < computed {
            outline(compute_list[slot]);
        } else if slot < first_small {
            outline(hardware_list[slot - computed]);
        } else {
            outline(small_list[slot - first_small]);
        }
    }
}
