//! The node hierarchy: where each node stands, and whether it is in the scene.

use super::{
    accessor::Accessor,
    document::Document,
    json::{Instancing, Node, Root, item},
};
use crate::scene::{error::Parsed, limits};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

/// A node, with what it inherits.
#[derive(Clone, Copy, Default)]
pub struct Placed {
    pub parent: Option<usize>,
    pub world: DAffine3,
    pub in_scene: bool,
    pub hidden: bool,
    /// Whether an animation drives its transform, or that of a node above it.
    pub animated: bool,
    /// From 1; 0 until the node is reached.
    depth: u32,
}

/// An entry for each node.
pub fn place(root: &Root) -> Parsed<Vec<Placed>> {
    let mut placed =
        vec![Placed { in_scene: root.scenes.is_empty(), ..Placed::default() }; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            item(&root.nodes, child, "node")?;
            if placed[child].parent.replace(parent).is_some() {
                return Err(format!("node {child} is part of a cycle, or has two parents"));
            }
        }
    }
    if !root.scenes.is_empty() {
        for &node in &item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes {
            item(&root.nodes, node, "node")?;
            placed[node].in_scene = true;
        }
    }
    let targets = root
        .animations
        .iter()
        .flat_map(|animation| &animation.channels)
        .filter(|channel| channel.target.path != "weights");
    for node in targets.filter_map(|channel| channel.target.node).filter(|&n| n < root.nodes.len())
    {
        placed[node].animated = true;
    }

    let mut pending: Vec<usize> =
        (0..placed.len()).filter(|&n| placed[n].parent.is_none()).collect();
    while let Some(index) = pending.pop() {
        let (node, own) = (&root.nodes[index], placed[index]);
        let above = own.parent.map_or(Placed::default(), |parent| placed[parent]);
        limits::NODE_DEPTH.check(above.depth + 1)?;
        placed[index] = Placed {
            parent: own.parent,
            world: above.world * local(node),
            in_scene: above.in_scene || own.in_scene,
            hidden: above.hidden
                || node.extensions.as_ref().is_some_and(|e| e.visibility.visible == Some(false)),
            animated: above.animated || own.animated,
            depth: above.depth + 1,
        };
        pending.extend(&node.children);
    }
    match placed.iter().position(|node| node.depth == 0) {
        Some(node) => Err(format!("node {node} is part of a cycle, or hangs from one")),
        None => Ok(placed),
    }
}

pub fn local(node: &Node) -> DAffine3 {
    match &node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
        None => compose(parts(node)),
    }
}

/// Translation, rotation and scale, when the node has no matrix.
pub fn parts(node: &Node) -> [DVec4; 3] {
    let (rotation, scale) =
        (node.rotation.map_or(DVec4::W, DVec4::from), node.scale.unwrap_or([1.0; 3]));
    [DVec3::from(node.translation).extend(0.0), rotation, DVec3::from(scale).extend(0.0)]
}

fn compose([translation, rotation, scale]: [DVec4; 3]) -> DAffine3 {
    // Other viewers use a quaternion as it is written, so only a plainly wrong one is mended.
    let wrong = (rotation.length_squared() - 1.0).abs() > 0.01;
    let rotation = DQuat::from_vec4(if wrong { rotation.normalize_or(DVec4::W) } else { rotation });
    DAffine3::from_scale_rotation_translation(scale.truncate(), rotation, translation.truncate())
}

/// How many copies `EXT_mesh_gpu_instancing` makes of a node's mesh.
pub fn copy_count(root: &Root, node: &Node) -> Parsed<usize> {
    let first = instancing(node).and_then(|instancing| instancing.attributes.values().next());
    first.map_or(Ok(1), |&accessor| Ok(item(&root.accessors, accessor, "accessor")?.count))
}

fn instancing(node: &Node) -> Option<&Instancing> {
    node.extensions.as_ref()?.instancing.as_ref()
}

/// Calls `place` with each copy's transform relative to the node, or once with none if the node has no copies.
pub fn for_each_copy(
    document: &Document,
    node: &Node,
    mut place: impl FnMut(Option<DAffine3>),
) -> Parsed<()> {
    let Some(instancing) = instancing(node) else {
        place(None);
        return Ok(());
    };
    let count = copy_count(&document.root, node)?;
    let open = |name: &str, width| {
        let accessor =
            instancing.attributes.get(name).map(|&index| Accessor::open(document, index, &[width]));
        match accessor.transpose()? {
            Some(values) if values.count != count => {
                Err(format!("it has {} of {name} for {count} instances", values.count))
            }
            values => Ok(values),
        }
    };
    let accessors = [open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?];
    for copy in 0..count {
        let mut values = parts(&Node::default());
        for (value, accessor) in values.iter_mut().zip(&accessors) {
            *value =
                accessor.as_ref().map_or(*value, |values| values.get(copy).map(f64::from).into());
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(format!("instance {copy} has a NaN or an infinity in its transform"));
        }
        place(Some(compose(values)));
    }
    Ok(())
}
