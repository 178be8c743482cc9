//! Materials with small, tiling, computed pictures.

use super::shapes::ramp;
use crate::scene::{
    model::{Material, Scene, TextureUse},
    random::lattice,
};
use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use image::{Rgba, RgbaImage};

const SIDE: u32 = 128;

/// `texel` maps a point of the unit square to stored values from 0 to 1.
fn paint(scene: &mut Scene, texel: impl Fn(Vec2) -> Vec4) -> Option<TextureUse> {
    let image = RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let value = texel((vec2(x as f32, y as f32) + 0.5) / SIDE as f32);
        Rgba(value.to_array().map(|channel| (channel * 255.0 + 0.5) as u8))
    });
    Some(TextureUse::of(scene.add_image(image)))
}

/// How far `point` is from the edge of its cell of the unit grid: 0.5 in the middle.
pub fn inset(point: Vec2) -> f32 {
    0.5 - ((point + 16.0) % 1.0 - 0.5).abs().max_element()
}

/// Bricks or paving, with a normal map for the joints. Odd rows are shifted by `stagger`.
pub fn masonry(scene: &mut Scene, color: [f32; 3], counts: [u32; 2], stagger: f32) -> Material {
    let grid = |uv: Vec2| {
        let point = (uv + 1.0) * glam::UVec2::from(counts).as_vec2();
        point + Vec2::X * stagger * (point.y as u32 % 2) as f32
    };
    let height = |uv: Vec2| ramp(0.01, 0.08, inset(grid(uv)));
    let base_color_texture = paint(scene, |uv| {
        let cell = grid(uv).as_uvec2();
        let shade = 0.8 + 0.2 * lattice(1, [cell.x % counts[0], cell.y, 0]);
        Vec3::splat(0.6 + (shade - 0.6) * height(uv)).extend(1.0)
    });
    let normal_texture = paint(scene, |uv| {
        let fall = |step: Vec2| height(uv - step / SIDE as f32) - height(uv + step / SIDE as f32);
        // A normal map's green points up the picture.
        let normal = vec3(fall(Vec2::X), -fall(Vec2::Y), 2.0).normalize();
        (normal * 0.5 + 0.5).extend(1.0)
    });
    Material { base_color_texture, normal_texture, ..plain(color, 0.0, 0.75) }
}

/// A white wall with one glossy window in each tile.
pub fn facade(scene: &mut Scene) -> Material {
    let glass = |uv: Vec2| ramp(0.24, 0.26, inset(uv)) * ramp(0.008, 0.02, (uv.x - 0.5).abs());
    let color = |uv| Vec3::ONE.lerp(vec3(0.25, 0.36, 0.5), glass(uv)).extend(1.0);
    Material {
        base_color_texture: paint(scene, color),
        metallic_roughness_texture: paint(scene, |uv| {
            Vec4::new(0.0, 0.85 - 0.6 * glass(uv), 0.0, 1.0)
        }),
        ..plain([1.0; 3], 0.0, 1.0)
    }
}

/// A two-sided screen of diagonal slats, with holes between them.
pub fn trellis(scene: &mut Scene, color: [f32; 3]) -> Material {
    let slat = |uv: Vec2| 1.0 - ramp(0.1, 0.16, inset(vec2(uv.x + uv.y, uv.x - uv.y)));
    Material {
        base_color_texture: paint(scene, |uv| Vec3::ONE.extend(slat(uv))),
        two_sided: true,
        alpha_cutoff: Some(0.5),
        ..plain(color, 0.0, 0.6)
    }
}

/// A two-sided, white leaf with a darker midrib, which fills about half of its card.
pub fn create_leaf(scene: &mut Scene) -> Material {
    let compute_texel = |uv: Vec2| {
        let (offset, half_width) = ((uv.x - 0.5).abs(), 1.5 * uv.y * (1.0 - uv.y));
        Vec3::splat(0.7 + 0.3 * ramp(0.0, 0.05, offset)).extend(ramp(
            -0.02,
            0.02,
            half_width - offset,
        ))
    };
    Material {
        base_color_texture: paint(scene, compute_texel),
        two_sided: true,
        alpha_cutoff: Some(0.5),
        ..plain([1.0; 3], 0.0, 0.6)
    }
}

/// An untextured material of a linear colour.
pub fn plain(color: [f32; 3], metallic: f32, roughness: f32) -> Material {
    Material {
        base_color: Vec3::from(color).extend(1.0),
        metallic,
        roughness,
        ..Material::default()
    }
}
