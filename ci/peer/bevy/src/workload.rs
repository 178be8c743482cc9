//! Reads a GLB into meshes, instances and a camera path.

use std::{collections::HashMap, path::Path};

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use gltf::animation::{Interpolation, util::ReadOutputs};

use crate::Result;

pub struct Workload {
    /// One for each primitive that the scene uses.
    pub meshes: Vec<Mesh>,
    /// An index into `meshes`, and a world transform.
    pub instances: Vec<(usize, Transform)>,
    pub yfov: f32,
    pub znear: f32,
    /// The camera's world transform at each keyframe.
    pub path: Vec<Transform>,
}

pub fn load(file: &Path) -> Result<Workload> {
    let gltf = gltf::Gltf::from_slice(&std::fs::read(file)?)?;
    let blob = gltf.blob.as_deref().ok_or("no binary chunk: not a GLB")?;
    if gltf.buffers().len() != 1 {
        return Err("only the GLB's own buffer is supported".into());
    }
    let scene = gltf.default_scene().or_else(|| gltf.scenes().next()).ok_or("no scene")?;

    let mut meshes = Vec::new();
    let mut mesh_ids = HashMap::new();
    let mut instances = Vec::new();
    let mut camera = None;
    let mut seen = vec![false; gltf.nodes().len()];
    let mut queue: std::collections::VecDeque<_> =
        scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    while let Some((node, parent)) = queue.pop_front() {
        if std::mem::replace(&mut seen[node.index()], true) {
            return Err("the scene's nodes do not form a tree".into());
        }
        let world = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        if let Some(mesh) = node.mesh() {
            for primitive in mesh.primitives() {
                let id = *mesh_ids.entry((mesh.index(), primitive.index())).or_insert(meshes.len());
                if id == meshes.len() {
                    meshes.push(read_primitive(&primitive, blob)?);
                }
                instances.push((id, Transform::from_matrix(world)));
            }
        }
        if let Some(found) = node.camera()
            && let gltf::camera::Projection::Perspective(lens) = found.projection()
        {
            camera.get_or_insert((node.clone(), parent, lens.yfov(), lens.znear()));
        }
        queue.extend(node.children().map(|child| (child, world)));
    }

    if instances.is_empty() {
        return Err("the scene has no meshes".into());
    }
    let (node, parent, yfov, znear) = camera.ok_or("the scene has no perspective camera")?;
    Ok(Workload { meshes, instances, yfov, znear, path: read_path(&gltf, blob, &node, parent)? })
}

/// Builds a mesh with exactly the attributes that Bevy's bake accepts.
fn read_primitive(primitive: &gltf::Primitive, blob: &[u8]) -> Result<Mesh> {
    if primitive.mode() != gltf::mesh::Mode::Triangles {
        return Err("only triangle lists are supported".into());
    }
    let reader = primitive.reader(|_| Some(blob));
    let positions: Vec<_> = reader.read_positions().ok_or("no positions")?.collect();
    let count = positions.len();
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..count as u32).collect(),
    };
    if indices.is_empty()
        || !indices.len().is_multiple_of(3)
        || indices.iter().any(|&i| i as usize >= count)
    {
        return Err("a primitive's indices are not whole triangles of its vertices".into());
    }
    let uvs = match reader.read_tex_coords(0) {
        Some(uvs) => uvs.into_f32().collect(),
        None => vec![[0.0; 2]; count],
    };
    let normals: Option<Vec<_>> = reader.read_normals().map(Iterator::collect);
    if uvs.len() != count || normals.as_ref().is_some_and(|n| n.len() != count) {
        return Err("a primitive's attributes differ in length".into());
    }

    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::all())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices));
    Ok(match normals {
        Some(normals) => mesh.with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals),
        None => mesh.with_computed_smooth_normals(),
    })
}

/// One pose for each keyframe, whatever its time. A camera that is not animated has one pose.
fn read_path(
    gltf: &gltf::Document,
    blob: &[u8],
    camera: &gltf::Node,
    parent: Mat4,
) -> Result<Vec<Transform>> {
    let (translation, rotation, _) = camera.transform().decomposed();
    let (mut translations, mut rotations) = (vec![translation], vec![rotation]);
    for animation in gltf.animations() {
        for channel in animation.channels() {
            if channel.target().node().index() != camera.index() {
                continue;
            }
            if channel.sampler().interpolation() == Interpolation::CubicSpline {
                return Err("cubic spline camera animation is not supported".into());
            }
            match channel.reader(|_| Some(blob)).read_outputs() {
                Some(ReadOutputs::Translations(keys)) => translations = keys.collect(),
                Some(ReadOutputs::Rotations(keys)) => rotations = keys.into_f32().collect(),
                Some(_) => {}
                None => return Err("the camera's animation cannot be read".into()),
            }
        }
    }

    let counts = [translations.len(), rotations.len()];
    let keyframes = counts[0].max(counts[1]);
    if counts.iter().any(|&n| n == 0 || (n != 1 && n != keyframes)) {
        return Err("the camera's translation and rotation keyframes do not pair up".into());
    }
    Ok((0..keyframes)
        .map(|k| {
            let local = Mat4::from_rotation_translation(
                Quat::from_array(rotations[k % counts[1]]).normalize(),
                Vec3::from(translations[k % counts[0]]),
            );
            Transform::from_matrix(parent * local).with_scale(Vec3::ONE)
        })
        .collect())
}
