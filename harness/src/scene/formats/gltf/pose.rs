//! The rest pose of a node's mesh: its default morph weights, then its skin.

use super::{accessor::Accessor, document::Document, json::item, nodes::Placed};
use crate::scene::{error::Parsed, model::Mesh};
use glam::{DAffine3, DMat4, Mat3, Mat4, Vec3, Vec4};

/// How a node deforms its mesh. Nodes with equal poses share the deformed mesh.
#[derive(Clone, Default, PartialEq)]
pub struct Pose {
    /// A weight for each morph target; empty if all are 0.
    pub morph_weights: Vec<f32>,
    /// Each joint's matrix, relative to the instance's transform; empty if none deforms the mesh.
    pub joint_matrices: Vec<Mat4>,
}

impl Pose {
    /// The pose of node `index`, and the transform that places the posed mesh.
    pub fn read(document: &Document, placed: &[Placed], index: usize) -> Parsed<(Self, DAffine3)> {
        let (root, world) = (&document.root, placed[index].world);
        let node = &root.nodes[index];
        let mesh = item(&root.meshes, node.mesh.unwrap_or_default(), "mesh")?;
        let weights = node.weights.as_deref().unwrap_or(&mesh.weights);
        let is_morphed = weights.iter().any(|&weight| weight != 0.0);
        let mut pose = Self::default();
        pose.morph_weights.extend(weights.iter().filter(|_| is_morphed));
        let is_skinned = mesh.primitives.iter().any(|p| p.attributes.contains_key("JOINTS_0"));
        let Some(skin) = node.skin.filter(|_| is_skinned) else { return Ok((pose, world)) };

        // The joints alone place a skinned mesh: glTF ignores its node's transform.
        let matrices = read_joint_matrices(document, placed, skin)?;
        let first = *matrices.first().ok_or(format!("skin {skin} has no joints"))?;
        let transform = match first {
            _ if is_nearly_equal(first, world) => world,
            _ if first.inverse().is_finite() => first,
            _ => DAffine3::IDENTITY,
        };
        if !matrices.iter().all(|&matrix| is_nearly_equal(matrix, transform)) {
            // Rounding lets the copies of a character in different places share one mesh.
            let round = |value: f64| {
                ((value * f64::from(1 << 30)).round() / f64::from(1 << 30)) as f32 + 0.0
            };
            let inverse = transform.inverse();
            let to_relative = |&matrix| DMat4::from(inverse * matrix).to_cols_array().map(round);
            pose.joint_matrices
                .extend(matrices.iter().map(to_relative).map(|m| Mat4::from_cols_array(&m)));
        }
        Ok((pose, transform))
    }

    /// Equal for equal poses.
    pub fn get_key(&self) -> [Vec<u32>; 2] {
        [
            bytemuck::cast_slice(&self.morph_weights).to_vec(),
            bytemuck::cast_slice(&self.joint_matrices).to_vec(),
        ]
    }

    /// Skins `mesh`. `influences` holds each set of joint indices and weights, for each vertex.
    pub fn apply_skin(&self, mesh: &mut Mesh, influences: &[[Vec<Vec4>; 2]]) -> Parsed<()> {
        for vertex in 0..mesh.positions.len() {
            let (mut sum, mut total_weight) = (Mat4::ZERO, 0.0);
            for [joints, weights] in influences {
                let pairs = joints[vertex].to_array().into_iter().zip(weights[vertex].to_array());
                for (joint, weight) in pairs.filter(|&(_, weight)| weight != 0.0) {
                    sum += *item(&self.joint_matrices, joint as usize, "joint")? * weight;
                    total_weight += weight;
                }
            }
            if total_weight == 0.0 {
                continue;
            }
            let matrix = sum / total_weight;
            let linear = Mat3::from_mat4(matrix);
            mesh.positions[vertex] = linear * mesh.positions[vertex] + matrix.w_axis.truncate();
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis];
                let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                *normal = cofactors * *normal * linear.determinant().signum();
            }
            if let Some(tangent) = mesh.tangents.get_mut(vertex) {
                *tangent = (linear * Vec3::from_slice(tangent.as_ref())).extend(tangent.w);
            }
        }
        Ok(())
    }
}

/// For each joint of the skin, its world transform times its inverse bind matrix.
fn read_joint_matrices(
    document: &Document,
    placed: &[Placed],
    index: usize,
) -> Parsed<Vec<DAffine3>> {
    let skin = item(&document.root.skins, index, "skin")?;
    let binds = skin.inverse_bind_matrices.map(|index| Accessor::open(document, index, &[16]));
    let binds = binds.transpose()?;
    if let Some(binds) = binds.as_ref().filter(|binds| binds.count < skin.joints.len()) {
        let (bind_count, joint_count) = (binds.count, skin.joints.len());
        return Err(format!(
            "skin {index} has {bind_count} inverse bind matrices for {joint_count} joints"
        ));
    }
    let compute_matrix = |(joint, &node): (usize, &usize)| {
        let bind = binds.as_ref().map_or(DMat4::IDENTITY, |binds| {
            DMat4::from_cols_array(&binds.get(joint).map(f64::from))
        });
        let matrix = item(placed, node, "node")?.world * DAffine3::from_mat4(bind);
        match matrix.is_finite() {
            true => Ok(matrix),
            false => Err(format!(
                "joint {joint} of skin {index} has a NaN or an infinity in its transform"
            )),
        }
    };
    skin.joints.iter().enumerate().map(compute_matrix).collect()
}

/// Whether two transforms differ only by the rounding of single-precision bind matrices.
fn is_nearly_equal(a: DAffine3, b: DAffine3) -> bool {
    (b.inverse() * a).abs_diff_eq(DAffine3::IDENTITY, 1e-5)
}
