//! Meshes, scenes and cameras for the tests.

use crate::scene::{Camera, Instance, Material, Mesh, Projection, Scene, SceneObject};
use glam::{Affine3, Vec2, Vec3, Vec4, vec2, vec3};
use std::f32::consts::{PI, TAU};

pub const LENS: Projection = Projection::Perspective { yfov: 1.0, near: 0.1, far: f32::INFINITY };

/// A sheet of `cells` a side, whose point at each UV is given. It faces the way that U cross V does.
pub fn sheet(cells: u32, mut point: impl FnMut(Vec2) -> Vec3) -> Mesh {
    let side = cells + 1;
    let uvs = (0..side * side).map(|i| vec2((i % side) as f32, (i / side) as f32) / cells as f32);
    let firsts = (0..cells * cells).map(|cell| cell + cell / cells);
    Mesh {
        positions: uvs.clone().map(&mut point).collect(),
        uvs: [uvs.map(|uv| vec2(uv.x, 1.0 - uv.y)).collect(), vec![]],
        indices: firsts.flat_map(|i| [i, i + 1, i + side + 1, i, i + side + 1, i + side]).collect(),
        ..Mesh::default()
    }
}

/// A rectangle at height `z` that faces +Z.
pub fn wall(low: Vec2, high: Vec2, z: f32) -> Mesh {
    sheet(1, |uv| (low + (high - low) * uv).extend(z))
}

/// A unit sphere with normals, and with a UV seam and two poles.
pub fn ball(cells: u32) -> Mesh {
    let mut mesh = sheet(cells, |uv| {
        let (around, ring) = (TAU * uv.x.fract(), (PI * uv.y.min(1.0 - uv.y)).sin());
        vec3(ring * around.sin() + 0.0, -(PI * uv.y).cos(), ring * around.cos() + 0.0)
    });
    mesh.normals = mesh.positions.clone();
    mesh
}

/// A ball with bumps, so that every level of detail differs.
pub fn rock(cells: u32) -> Mesh {
    let mut mesh = ball(cells);
    mesh.positions
        .iter_mut()
        .for_each(|p| *p *= 1.0 + 0.06 * (*p * 9.0).map(f32::sin).element_product());
    mesh
}

pub fn paint(r: f32, g: f32, b: f32) -> Material {
    Material { base_color: Vec4::new(r, g, b, 1.0), ..Material::default() }
}

impl Scene {
    /// The scene with one more mesh, placed as often as `places` says.
    pub(super) fn with(
        mut self,
        mesh: Mesh,
        material: Material,
        places: impl IntoIterator<Item = Affine3>,
    ) -> Self {
        let (index, look) = (self.meshes.len() as u32, self.materials.len() as u32);
        self.instances.extend(places.into_iter().map(|world_from_object| Instance {
            mesh: index,
            material: look,
            world_from_object,
            object: index,
        }));
        self.objects.push(SceneObject { name: format!("part {index}"), ..SceneObject::default() });
        self.meshes.push(mesh);
        self.materials.push(material);
        self
    }

    pub(super) fn with_one(self, mesh: Mesh, material: Material) -> Self {
        self.with(mesh, material, [Affine3::IDENTITY])
    }
}

pub fn alone(mesh: Mesh) -> Scene {
    Scene::default().with_one(mesh, Material::default())
}

pub fn at(position: Vec3, scale: f32) -> Affine3 {
    Affine3::from_translation(position) * Affine3::from_scale(Vec3::splat(scale))
}

pub fn look(from: Vec3, to: Vec3) -> Camera {
    Camera::looking_at(from, to, LENS)
}

pub fn parallel(from: Vec3, to: Vec3, half_height: f32) -> Camera {
    Camera::looking_at(from, to, Projection::Orthographic { half_height, near: 0.0, far: 1000.0 })
}

/// Looks down -Z at the rectangle from the origin to (`width`, `height`), with a pixel for each unit.
pub fn pixel_camera(width: u32, height: u32) -> Camera {
    let centre = vec3(width as f32, height as f32, 0.0) / 2.0;
    parallel(centre + Vec3::Z * 100.0, centre, centre.y)
}

/// Rocks of many sizes behind and around a wall, on a floor, and a path with a cut.
pub fn yard() -> (Scene, Vec<Camera>) {
    let mut random = fastrand::Rng::with_seed(7);
    let places = (0..40).map(|_| {
        let position =
            vec3(random.f32() * 24.0 - 12.0, random.f32() * 2.0, random.f32() * -16.0 + 2.0);
        at(position, 0.2 + random.f32()) * Affine3::from_rotation_x(random.f32() * TAU)
    });
    let scene = Scene::default()
        .with(rock(40), paint(0.8, 0.4, 0.2), places)
        .with_one(wall(vec2(-5.0, -1.0), vec2(2.0, 5.0), 3.0), paint(0.2, 0.4, 0.8))
        .with_one(
            sheet(4, |uv| vec3(uv.x * 80.0 - 40.0, -1.0, 40.0 - uv.y * 80.0)),
            paint(0.3, 0.5, 0.3),
        );
    let eyes = [vec3(0.0, 2.0, 10.0), vec3(0.8, 2.0, 9.5), vec3(-9.0, 3.0, -15.0)];
    (scene, eyes.map(|eye| look(eye, vec3(0.0, 1.0, -2.0))).to_vec())
}
