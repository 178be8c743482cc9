//! glTF 2.0, as JSON or GLB.

mod accessor;
mod animation;
mod cameras;
mod document;
mod json;
mod lights;
mod material;
mod meshopt;
mod nodes;
mod pose;
mod primitive;

pub use document::admit;

use super::{
    files, images,
    text::{POINTS_AND_LINES, clipped},
};
use crate::scene::objects::name_parts;
use crate::scene::origin::recenter_positions;
use crate::scene::{
    asset::{Asset, Notes},
    error::Parsed,
    limits,
    model::{Attachment, Mesh, MovingInstance},
    rig::Rig,
    values::Choice,
};
use animation::AnimationReader;
use document::Document;
use glam::{Affine3, DAffine3, DVec3};
use json::Root;
use nodes::Placed;
use pose::Pose;
use rayon::prelude::*;
use std::{
    collections::{BTreeMap, HashMap, hash_map::Entry},
    path::Path,
};

/// Extensions that are drawn as authored.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

/// Extensions that leave the triangles as they are, so a file that requires one still loads.
const COSMETIC: &[&str] = &[
    "EXT_lights_image_based",
    "EXT_texture_avif",
    "KHR_animation_pointer",
    "KHR_materials_dispersion",
    "KHR_materials_volume_scatter",
    "MSFT_texture_dds",
];

/// A primitive's mesh and material in the asset.
type Part = (u32, u32);

/// A node that shows a mesh.
struct DrawnNode {
    node: usize,
    mesh: usize,
    /// An index into the distinct pairs of mesh and pose.
    variant: usize,
    world: DAffine3,
    is_moving: bool,
}

/// Positions in the asset are relative to `origin`.
pub fn parse(bytes: &[u8], folder: &Path, origin: DVec3) -> Parsed<Asset> {
    let document = Document::parse(bytes, folder)?;
    let (root, mut asset) = (&document.root, Asset::default());
    check_extensions(root, &mut asset.notes)?;
    let placed = nodes::place(root)?;
    let (mut drawn, variants) = list_drawn_nodes(&document, &placed, &mut asset.notes)?;
    let parts = read_meshes(&document, &variants, &mut asset)?;
    let mesh_origins: Vec<_> =
        asset.scene.meshes.iter_mut().map(|mesh| recenter_positions(&mut mesh.positions)).collect();

    let mut instance_count = 0_usize;
    for DrawnNode { node, variant, .. } in &drawn {
        let copy_count = nodes::copy_count(root, &root.nodes[*node])?;
        instance_count =
            instance_count.saturating_add(copy_count.saturating_mul(parts[*variant].len()));
    }
    limits::INSTANCES.check(instance_count)?;
    drawn.retain(|drawn| !parts[drawn.variant].is_empty());
    let (mut objects, mut animations) =
        (HashMap::new(), AnimationReader::new(&document, &placed, origin));
    for (&DrawnNode { node, variant, world, is_moving, .. }, name) in
        drawn.iter().zip(name_nodes(root, &placed, &drawn))
    {
        let object = *objects.entry(name).or_insert_with_key(|name| asset.scene.add_object(name));
        let attached_node = is_moving.then(|| animations.add_node(node));
        let outcome = nodes::for_each_copy(&document, &root.nodes[node], |copy| {
            let world = copy.map_or(world, |copy| world * copy);
            for &(mesh, material) in &parts[variant] {
                let translation = mesh_origins[mesh as usize]
                    .map_or(world.translation, |point| world.transform_point3(point));
                let world =
                    to_single_precision(DAffine3 { translation: translation - origin, ..world });
                if let Some(node) = attached_node {
                    let local = copy.unwrap_or_default()
                        * DAffine3::from_translation(
                            mesh_origins[mesh as usize].unwrap_or_default(),
                        );
                    let attachment = Attachment {
                        node,
                        world_from_file: Affine3::IDENTITY,
                        node_from_object: to_single_precision(local),
                    };
                    let index = asset.scene.instances.len() as u32;
                    asset.scene.motion.instances.push(MovingInstance {
                        index,
                        attachment: Some(attachment),
                        oscillation: None,
                    });
                }
                asset.scene.place(object, mesh, material, world);
            }
        });
        outcome.map_err(|cause| format!("node {node}: {cause}"))?;
    }
    lights::read_lights(root, &placed, origin, &mut asset.scene)?;
    images::register(&mut asset, |index| [Some(material::locate_image(&document, index)), None]);
    let holder =
        cameras::holders(root, &placed).first().copied().filter(|&node| placed[node].in_scene);
    match holder.map(|holder| (holder, cameras::lens(root, holder))) {
        Some((holder, Ok(_))) => {
            let rig = cameras::rig(&document, &placed, holder, None);
            asset.camera = Some(rig.map(|rig| rig.subtract_origin(origin)));
        }
        Some((_, Err(cause))) => asset.notes.add(&format!("its camera is not used: {cause}")),
        None => {}
    }
    let camera_times = asset.camera.iter().flatten().next().map_or(&[][..], Rig::times);
    asset.scene.motion.animations = animations.read_clips(camera_times, &mut asset.notes);
    Ok(asset)
}

fn to_single_precision(transform: DAffine3) -> Affine3 {
    Affine3::from_cols_array(&transform.to_cols_array().map(|value| value as f32))
}

/// One of the file's cameras. Its meshes are not read, and it need have none.
pub fn camera(path: &Path, camera: Option<&Choice>, animation: Option<&Choice>) -> Parsed<Rig> {
    let bytes = files::read(path, limits::FILE_BYTES)?;
    let document = Document::parse(&bytes, files::folder_of(path))?;
    let placed = nodes::place(&document.root)?;
    cameras::rig(&document, &placed, cameras::choose(&document.root, &placed, camera)?, animation)
}

fn check_extensions(root: &Root, notes: &mut Notes) -> Parsed<()> {
    let unsupported = |name: &&String| !SUPPORTED.contains(&name.as_str());
    let mut required = root.extensions_required.iter().filter(unsupported);
    if let Some(name) = required.find(|name| !COSMETIC.contains(&name.as_str())) {
        return Err(format!(
            "it requires the unknown extension `{}`; export it without",
            clipped(name)
        ));
    }
    let mut ignored: Vec<_> =
        root.extensions_used.iter().filter(unsupported).map(|name| clipped(name)).collect();
    ignored.sort();
    if !ignored.is_empty() {
        notes.add(&format!("these extensions are not drawn as authored: {}", ignored.join(", ")));
    }
    Ok(())
}

/// A glTF mesh's index, and a pose in which it is drawn.
type Variant = (usize, Pose);

/// Each node that shows a mesh, and the distinct variants that they show.
fn list_drawn_nodes(
    document: &Document,
    placed: &[Placed],
    notes: &mut Notes,
) -> Parsed<(Vec<DrawnNode>, Vec<Variant>)> {
    let (mut drawn, mut variants, mut variant_indices) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (node, (json, state)) in document.root.nodes.iter().zip(placed).enumerate() {
        let Some(mesh) = json.mesh.filter(|_| state.in_scene && !state.hidden) else { continue };
        let (pose, world) =
            Pose::read(document, placed, node).map_err(|cause| format!("node {node}: {cause}"))?;
        let joints = json
            .skin
            .and_then(|skin| document.root.skins.get(skin))
            .map_or(&[][..], |skin| &skin.joints);
        if joints.iter().any(|&joint| placed.get(joint).is_some_and(|joint| joint.animated)) {
            notes.add("animated skins are drawn at rest");
        }
        // The joints alone place a skinned mesh.
        let is_moving = state.animated && joints.is_empty();
        let variant = *variant_indices.entry((mesh, pose.get_key())).or_insert_with(|| {
            variants.push((mesh, pose));
            variants.len() - 1
        });
        drawn.push(DrawnNode { node, mesh, variant, world, is_moving });
    }
    Ok((drawn, variants))
}

/// An object name for each of `drawn`. An unnamed node takes the name of its nearest named ancestor.
fn name_nodes(root: &Root, placed: &[Placed], drawn: &[DrawnNode]) -> Vec<String> {
    let indexed_names: Vec<_> = (0..root.meshes.len()).map(|mesh| format!("mesh {mesh}")).collect();
    let get_names = |&DrawnNode { node, mesh, .. }: &DrawnNode| {
        let mut ancestors = std::iter::successors(Some(node), |&node| placed[node].parent);
        let node_name = ancestors.find_map(|node| root.nodes[node].name.as_deref());
        match (node_name.unwrap_or(""), root.meshes[mesh].name.as_deref().unwrap_or("")) {
            ("", "") if root.meshes.len() > 1 => ("", indexed_names[mesh].as_str()),
            names => names,
        }
    };
    name_parts(&Vec::from_iter(drawn.iter().map(get_names)))
}

/// Adds the meshes and materials of `variants`, and returns the parts of each.
fn read_meshes(
    document: &Document,
    variants: &[Variant],
    asset: &mut Asset,
) -> Parsed<Vec<Vec<Part>>> {
    let (root, Asset { scene, notes, .. }) = (&document.root, asset);
    let mut parts = vec![Vec::new(); variants.len()];
    let (mut distinct, mut indices, mut materials) = (Vec::new(), HashMap::new(), HashMap::new());
    let mut triangle_count = 0_usize;
    // The geometry hash depends on the meshes being in the file's order.
    let mut variants = Vec::from_iter(variants.iter().enumerate());
    variants.sort_by_key(|(_, (mesh, _))| mesh);
    for (variant, (mesh, pose)) in variants {
        for (position, primitive) in root.meshes[*mesh].primitives.iter().enumerate() {
            let Some(count) = primitive::claimed_triangles(document, primitive)? else {
                notes.add(POINTS_AND_LINES);
                continue;
            };
            if count == 0 {
                continue;
            }
            let material = match materials.entry(primitive.material) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => *entry.insert(scene.add_material(material::read_material(
                    root,
                    primitive.material,
                    notes,
                )?)),
            };
            let needs_tangents = scene.materials[material as usize].needs_tangents();
            let tangents = primitive.attributes.get("TANGENT").filter(|_| needs_tangents);
            let deformation = (*pose != Pose::default()).then_some((variant, position));
            let key = (primitive::identity(primitive), tangents, deformation);
            let index = *indices.entry(key).or_insert_with(|| {
                triangle_count = triangle_count.saturating_add(count);
                distinct.push((mesh, primitive, pose, tangents.is_some()));
                distinct.len() as u32 - 1
            });
            parts[variant].push((index, material));
        }
    }
    limits::TRIANGLES.check(triangle_count)?;

    let read = |&(index, primitive, pose, needs_tangents)| {
        primitive::mesh(document, primitive, pose, needs_tangents)
            .map_err(|cause| format!("mesh {index}: {cause}"))
    };
    // Collected whole, so that the first fault in the file is the one reported.
    let meshes =
        distinct.par_iter().map(read).collect::<Vec<_>>().into_iter().collect::<Parsed<_>>()?;
    let places = merge_equal(meshes, &mut scene.meshes);
    parts.iter_mut().flatten().for_each(|(mesh, _)| *mesh = places[*mesh as usize]);
    Ok(parts)
}

/// Exporters often write a copy of a mesh for each use. Keeps one of each, and says where each went.
fn merge_equal(meshes: Vec<Mesh>, kept: &mut Vec<Mesh>) -> Vec<u32> {
    let size = |mesh: &Mesh| (mesh.positions.len(), mesh.indices.len());
    let mut alike = HashMap::<_, u32>::new();
    meshes.iter().for_each(|mesh| *alike.entry(size(mesh)).or_default() += 1);
    let key = |mesh: &Mesh| (size(mesh), (alike[&size(mesh)] > 1).then(|| mesh.fingerprint()));
    let keys: Vec<_> = meshes.par_iter().map(key).collect();
    let mut known = Default::default();
    keys.into_iter()
        .zip(meshes)
        .map(|(key, mesh)| super::soup::intern(&mut known, kept, key, mesh))
        .collect()
}
