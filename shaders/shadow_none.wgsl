// shader contract 2
// Stands in for shadow_cascades.wgsl with `shadow.cascades=0`, which then needs no binding for it.

// The share of the sun's light that reaches the surface, and the cascade that decided it.
fn sample_shadow(surface: Surface) -> vec2<f32> {
    return vec2(1.0, 0.0);
}
