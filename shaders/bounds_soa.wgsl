// shader contract 2
// `layout.bounds=soa`: an array for each field.

@group(0) @binding(9) var<storage> bound_spheres: array<vec4<f32>>;
// The four arrays of 32-bit fields, one after another.
@group(0) @binding(10) var<storage> bound_fields: array<u32>;

fn load_bounds(meshlet: u32) -> Bounds {
    let at = meshlet + vec4(0u, 1u, 2u, 3u) * arrayLength(&bound_spheres);
    return Bounds(bound_spheres[meshlet], bound_fields[at.x], bound_fields[at.y], bound_fields[at.z], bound_fields[at.w]);
}
