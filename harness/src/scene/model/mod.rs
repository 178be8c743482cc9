//! What a workload draws. Space is right-handed with Y up.

mod light;
mod material;
mod motion;

pub use light::{Light, LightKind};
pub use material::{Material, Minification, TextureUse, Wrap};
pub use motion::{Attachment, Motion, MovingInstance, Oscillation};

use glam::{Affine3, DVec3, Vec2, Vec3, Vec4};
use std::collections::BTreeMap;

/// Joins the parts of an object's name.
pub const NAME_SEPARATOR: &str = " > ";

/// Geometry and its looks. Every index in it is in range and every number is finite.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Each has at least one triangle, and no vertex outside its triangles.
    pub meshes: Vec<Mesh>,
    /// What is drawn.
    pub instances: Vec<Instance>,
    /// The looks of the instances.
    pub materials: Vec<Material>,
    /// The pictures that materials sample, first row on top.
    pub images: Vec<image::RgbaImage>,
    /// The named parts that the instances belong to, in order of name.
    pub objects: Vec<SceneObject>,
    /// What moves. The built-in renderer plays it.
    pub motion: Motion,
    /// The files' own lights.
    pub lights: Vec<Light>,
    /// The Basis Universal file of each image that has one, by index into [`Scene::images`].
    pub ktx2_files: BTreeMap<u32, Vec<u8>>,
    /// Where world space has its zero, in the coordinates of the files. It is zero unless they are georeferenced.
    pub origin: DVec3,
}

/// A named part of a scene, such as a node of a file with all its copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SceneObject {
    /// Unique in its scene: the file or generator, then node and mesh names, with ` > ` between them.
    pub name: String,
    /// A hash of its meshes, materials, texels and transforms.
    pub content_hash: String,
    /// The number of instances.
    pub instance_count: u64,
    /// The source triangles of all its instances.
    pub triangle_count: u64,
    /// The size of the distinct images that its materials sample, at four bytes for each texel.
    pub texture_bytes: u64,
}

impl Scene {
    /// The source triangles of every instance, degenerate ones included.
    pub fn triangles(&self) -> u64 {
        self.instances.iter().map(|i| self.meshes[i.mesh as usize].triangles()).sum()
    }

    /// Stores `mesh` and returns its index.
    pub(super) fn add_mesh(&mut self, mesh: Mesh) -> u32 {
        self.meshes.push(mesh);
        self.meshes.len() as u32 - 1
    }

    /// Stores `material` and returns its index.
    pub(super) fn add_material(&mut self, material: Material) -> u32 {
        self.materials.push(material);
        self.materials.len() as u32 - 1
    }

    /// Stores `image` and returns its index.
    pub(super) fn add_image(&mut self, image: image::RgbaImage) -> u32 {
        self.images.push(image);
        self.images.len() as u32 - 1
    }

    /// Adds an object and returns its index. An empty `name` stands for the whole asset.
    pub(super) fn add_object(&mut self, name: &str) -> u32 {
        self.objects.push(SceneObject { name: name.to_owned(), ..SceneObject::default() });
        self.objects.len() as u32 - 1
    }

    pub(super) fn place(
        &mut self,
        object: u32,
        mesh: u32,
        material: u32,
        world_from_object: Affine3,
    ) {
        self.instances.push(Instance { mesh, material, world_from_object, object });
    }

    /// Takes over the resources of `other`, and puts `name` in front of its objects' names.
    /// Returns its instances and lights, renumbered but not placed.
    pub(super) fn absorb(&mut self, name: &str, mut other: Self) -> Prefab {
        for object in &mut other.objects {
            let separator = if object.name.is_empty() { "" } else { NAME_SEPARATOR };
            object.name = format!("{name}{separator}{}", object.name);
        }
        for texture in other.materials.iter_mut().flat_map(Material::textures).flatten() {
            texture.image += self.images.len() as u32;
        }
        for instance in &mut other.instances {
            instance.mesh += self.meshes.len() as u32;
            instance.material += self.materials.len() as u32;
            instance.object += self.objects.len() as u32;
        }
        other.lights.iter_mut().for_each(|light| light.object += self.objects.len() as u32);
        let first_node = self.motion.animations.append(other.motion.animations);
        let mut moving_instances = other.motion.instances;
        moving_instances
            .iter_mut()
            .filter_map(|moving| moving.attachment.as_mut())
            .for_each(|attachment| attachment.node += first_node);
        self.objects.append(&mut other.objects);
        self.meshes.append(&mut other.meshes);
        self.materials.append(&mut other.materials);
        self.images.append(&mut other.images);
        Prefab {
            instances: other.instances,
            moving_instances,
            lights: other.lights,
            origin: other.origin,
        }
    }
}

/// What each copy of an asset adds to the scene that holds its resources.
#[derive(Clone, Default)]
pub struct Prefab {
    pub instances: Vec<Instance>,
    /// In the order of their instances.
    pub moving_instances: Vec<MovingInstance>,
    pub lights: Vec<Light>,
    /// The asset's [`Scene::origin`].
    pub origin: DVec3,
}

/// Indexed triangles, counter-clockwise from the front. An attribute is empty or has a value for each position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In object space.
    pub positions: Vec<Vec3>,
    /// Unit vectors. Without them the mesh is shaded flat.
    pub normals: Vec<Vec3>,
    /// Two sets of texture coordinates, with the origin at an image's top left.
    pub uvs: [Vec<Vec2>; 2],
    /// Multiplies the base colour: sRGB-encoded red, green and blue, and linear alpha.
    pub colors: Vec<[u8; 4]>,
    /// For the normal texture: a unit vector, and in `w` the sign of the bitangent. Without them,
    /// tangents follow the texture coordinates.
    pub tangents: Vec<Vec4>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// How many it has, degenerate ones included.
    pub fn triangles(&self) -> u64 {
        self.indices.len() as u64 / 3
    }
}

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: u32,
    /// An index into [`Scene::materials`].
    pub material: u32,
    /// May scale, shear or mirror. A mirror keeps the mesh's outside outside.
    pub world_from_object: Affine3,
    /// An index into [`Scene::objects`].
    pub object: u32,
}

/// For each vertex, the area-weighted mean of its faces' normals.
pub fn smooth_normals(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for &[a, b, c] in indices.as_chunks::<3>().0 {
        let (a, b, c) = (a as usize, b as usize, c as usize);
        let face = (positions[b] - positions[a]).cross(positions[c] - positions[a]);
        normals[a] += face;
        normals[b] += face;
        normals[c] += face;
    }
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    normals
}
