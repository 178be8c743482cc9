//! The table of objects, which attributes a change in a scene to a part of a file.

use super::model::{
    Instance, Light, LightKind, Material, Mesh, NAME_SEPARATOR, Scene, SceneObject, TextureUse,
};
use bytemuck::{bytes_of, cast_slice};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use twox_hash::XxHash3_128;

/// Maximum number of objects for one file; beyond it, its names are grouped.
const MAX_FILE_OBJECT_COUNT: usize = 256;
/// Maximum number of objects in a scene.
const MAX_OBJECT_COUNT: usize = 1024;
/// The object that holds the files beyond [`MAX_OBJECT_COUNT`].
const OVERFLOW_NAME: &str = "(other files)";

/// Maps a node name and a mesh name to an object name.
type Naming<'a> = &'a dyn Fn(&str, &str) -> String;

/// A name for each of a file's `parts`, which are given as (node name, mesh name).
///
/// It returns the most detailed naming that stays within [`MAX_FILE_OBJECT_COUNT`] distinct names.
pub fn name_parts(parts: &[(&str, &str)]) -> Vec<String> {
    let get_mesh_name =
        |node: &str, mesh: &str| if mesh.is_empty() { node } else { mesh }.to_owned();
    // Exporters number the copies of a part: `Bolt.001`, `bolt_17`.
    let strip_number = |name: String| {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || " ._-#".contains(c)).to_owned()
    };
    let namings: [Naming; 3] = [
        &|node, mesh| match node.is_empty() || mesh.is_empty() || node == mesh {
            true => get_mesh_name(node, mesh),
            false => format!("{node}{NAME_SEPARATOR}{mesh}"),
        },
        &get_mesh_name,
        &|node, mesh| strip_number(get_mesh_name(node, mesh)),
    ];
    let apply = |naming: Naming| {
        let mut distinct = BTreeSet::new();
        let names = parts.iter().map(|&(node, mesh)| {
            let name = naming(node, mesh).replace(char::is_control, " ");
            distinct.insert(name.clone());
            (distinct.len() <= MAX_FILE_OBJECT_COUNT).then_some(name)
        });
        names.collect::<Option<Vec<_>>>()
    };
    namings.into_iter().find_map(apply).unwrap_or_else(|| vec![String::new(); parts.len()])
}

/// Merges the objects of equal name, sorts them by name and computes their totals and hashes.
pub fn summarize(scene: &mut Scene) {
    let mut is_used = vec![false; scene.objects.len()];
    scene.instances.iter().for_each(|instance| is_used[instance.object as usize] = true);
    scene.lights.iter().for_each(|light| is_used[light.object as usize] = true);
    let used_names = scene.objects.iter().zip(is_used).filter(|(_, is_used)| *is_used);
    let groups = group_names(used_names.map(|(object, _)| object.name.as_str()).collect());
    let names = Vec::from_iter(BTreeSet::from_iter(groups.values().copied()));
    let get_index = |object: &SceneObject| {
        groups.get(object.name.as_str()).map_or(0, |group| names.partition_point(|n| n < group))
    };
    let new_indices: Vec<usize> = scene.objects.iter().map(get_index).collect();
    let instance_objects = scene.instances.iter_mut().map(|instance| &mut instance.object);
    for object in instance_objects.chain(scene.lights.iter_mut().map(|light| &mut light.object)) {
        *object = new_indices[*object as usize] as u32;
    }

    let totals = compute_totals(scene, names.len());
    let objects = names.iter().zip(totals).map(|(name, totals)| {
        let textures = totals.materials.iter().flat_map(|&m| scene.materials[m].list_textures());
        let images: BTreeSet<usize> = textures.flatten().map(|t| t.image as usize).collect();
        SceneObject {
            name: (*name).to_owned(),
            content_hash: format!("{:016x}", totals.hash as u64 ^ (totals.hash >> 64) as u64),
            instance_count: totals.instance_count,
            triangle_count: totals.triangle_count,
            texture_bytes: images.iter().map(|&image| scene.images[image].len() as u64).sum(),
        }
    });
    scene.objects = objects.collect();
}

/// Maps each name to that of its object. Past [`MAX_OBJECT_COUNT`], the files with the most names
/// become one object each, and then the last files share one.
fn group_names(names: BTreeSet<&str>) -> BTreeMap<&str, &str> {
    let mut files = BTreeMap::<&str, Vec<&str>>::new();
    for name in &names {
        files.entry(name.split(NAME_SEPARATOR).next().unwrap_or(name)).or_default().push(name);
    }
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    let (mut groups, mut object_count) = (BTreeMap::new(), names.len());
    for (index, (file, names)) in files.iter().enumerate() {
        let group = if files.len() > MAX_OBJECT_COUNT && index + 1 >= MAX_OBJECT_COUNT {
            Some(OVERFLOW_NAME)
        } else if object_count > MAX_OBJECT_COUNT {
            object_count -= names.len() - 1;
            Some(*file)
        } else {
            None
        };
        groups.extend(names.iter().map(|&name| (name, group.unwrap_or(name))));
    }
    groups
}

#[derive(Clone, Default)]
struct Totals {
    /// The sum of the instances' hashes, which their order does not change.
    hash: u128,
    instance_count: u64,
    triangle_count: u64,
    materials: BTreeSet<usize>,
}

fn compute_totals(scene: &Scene, object_count: usize) -> Vec<Totals> {
    let hash_image = |image: &image::RgbaImage| {
        XxHash3_128::oneshot_with_seed(image.width().into(), image.as_raw())
    };
    let images: Vec<u128> = scene.images.par_iter().map(hash_image).collect();
    let meshes: Vec<u128> = scene.meshes.par_iter().map(hash_mesh).collect();
    let materials: Vec<u128> =
        scene.materials.par_iter().map(|material| hash_material(material, &images)).collect();
    let hash_instance = |instance: &Instance| {
        let transform: [u128; 3] = bytemuck::cast(instance.world_from_object.to_cols_array());
        let (mesh, material) =
            (meshes[instance.mesh as usize], materials[instance.material as usize]);
        XxHash3_128::oneshot(bytes_of(&[mesh, material, transform[0], transform[1], transform[2]]))
    };
    let hashes: Vec<u128> = scene.instances.par_iter().map(hash_instance).collect();
    let mut all_totals = vec![Totals::default(); object_count];
    for (instance, hash) in scene.instances.iter().zip(hashes) {
        let totals = &mut all_totals[instance.object as usize];
        totals.hash = totals.hash.wrapping_add(hash);
        totals.instance_count += 1;
        totals.triangle_count += scene.meshes[instance.mesh as usize].triangles();
        totals.materials.insert(instance.material as usize);
    }
    for light in &scene.lights {
        let totals = &mut all_totals[light.object as usize];
        totals.hash = totals.hash.wrapping_add(hash_light(light));
    }
    all_totals
}

fn hash_light(light: &Light) -> u128 {
    let Light { kind, intensity, position, direction, range, object: _ } = *light;
    let shape = match kind {
        LightKind::Directional => glam::Vec3::NEG_ONE,
        LightKind::Point => glam::vec3(range, -1.0, -1.0),
        LightKind::Spot { inner_angle, outer_angle } => glam::vec3(range, inner_angle, outer_angle),
    };
    XxHash3_128::oneshot(bytes_of(&[shape, intensity, position, direction]))
}

fn hash_mesh(mesh: &Mesh) -> u128 {
    let arrays = mesh.list_arrays().into_iter().chain([cast_slice(&mesh.tangents)]);
    XxHash3_128::oneshot(cast_slice(&Vec::from_iter(arrays.map(XxHash3_128::oneshot))))
}

/// `images` holds the hash of each image, which stands in for its index.
fn hash_material(material: &Material, images: &[u128]) -> u128 {
    let Material {
        base_color,
        metallic,
        roughness,
        normal_scale,
        two_sided,
        alpha_cutoff,
        blended,
        unlit,
        emissive,
        occlusion_strength,
        specular,
        specular_weight,
        specular_glossiness,
        transmission,
        transmission_color,
        clearcoat,
        clearcoat_roughness,
        sheen,
        sheen_roughness,
        iridescence,
        iridescence_ior,
        iridescence_thickness,
        diffuse_transmission,
        diffuse_transmission_color,
        anisotropy,
        base_color_texture: _,
        metallic_roughness_texture: _,
        normal_texture: _,
        emissive_texture: _,
        occlusion_texture: _,
        specular_texture: _,
        specular_weight_texture: _,
        transmission_texture: _,
        clearcoat_texture: _,
        sheen_texture: _,
        thickness_texture: _,
        iridescence_texture: _,
        iridescence_thickness_texture: _,
        diffuse_transmission_texture: _,
        diffuse_transmission_color_texture: _,
        anisotropy_texture: _,
    } = *material;
    let mut values = base_color.to_array().to_vec();
    values.extend(
        [emissive, specular, transmission_color, sheen, diffuse_transmission_color]
            .iter()
            .flat_map(|color| color.to_array()),
    );
    values.extend([
        metallic,
        roughness,
        normal_scale,
        alpha_cutoff.unwrap_or(-1.0),
        occlusion_strength,
    ]);
    values.extend([specular_weight, transmission, clearcoat, clearcoat_roughness, sheen_roughness]);
    values.extend([iridescence, iridescence_ior, iridescence_thickness.x, iridescence_thickness.y]);
    values.extend([diffuse_transmission, anisotropy.x, anisotropy.y]);
    values.extend([two_sided, blended, unlit, specular_glossiness].map(f32::from));
    let mut bytes = cast_slice(&values).to_vec();
    for (slot, texture) in (0..).zip(material.list_textures()) {
        let Some(TextureUse { image, uv_set, texture_from_uv, wrap, nearest, minification }) =
            texture
        else {
            continue;
        };
        bytes.extend([
            slot,
            uv_set as u8,
            wrap[0] as u8,
            wrap[1] as u8,
            nearest.into(),
            minification as u8,
        ]);
        bytes.extend(images[image as usize].to_le_bytes());
        bytes.extend(bytes_of(&texture_from_uv.to_cols_array()));
    }
    XxHash3_128::oneshot(&bytes)
}
