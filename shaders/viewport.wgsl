// shader contract 2
// What every use of the hardware rasteriser shares.

// `at` is in pixels from the image's centre, times the clip W.
fn clip_position(at: vec2<f32>, z: f32) -> vec4<f32> {
    return vec4(at / half_size() * vec2(1.0, -1.0), clip_z(frame.camera, z), clip_w(frame.camera, z));
}

// One draw covers every instance, so a scene with mirrors or two-sided surfaces culls faces here.
fn is_culled_face(flags: u32, front_facing: bool) -> bool {
    return !HARDWARE_CULLS && !shows(flags, !front_facing);
}
