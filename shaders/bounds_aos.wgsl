// shader contract 2
// `layout.bounds=aos`: a record for each meshlet.

@group(0) @binding(9) var<storage> bounds: array<Bounds>;

fn load_bounds(meshlet: u32) -> Bounds {
    return bounds[meshlet];
}
