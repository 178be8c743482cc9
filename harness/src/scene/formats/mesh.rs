//! The steps that every reader applies to a mesh.

use crate::scene::{
    error::Parsed,
    model::{Material, Mesh, smooth_normals},
};
use glam::Vec3;

/// Checks a mesh's numbers and gives its normals unit length.
pub fn finished(mut mesh: Mesh) -> Parsed<Mesh> {
    let arrays: [(&str, &[f32]); 4] = [
        ("position", bytemuck::cast_slice(&mesh.positions)),
        ("normal", bytemuck::cast_slice(&mesh.normals)),
        ("texture coordinate", bytemuck::cast_slice(&mesh.uvs[0])),
        ("texture coordinate", bytemuck::cast_slice(&mesh.uvs[1])),
    ];
    for (name, values) in arrays {
        if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return Err(format!("a vertex's {name} is {value}, which is not a finite number"));
        }
    }
    mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    // Exporters write zero where they have no normal.
    let missing = mesh.normals.iter().filter(|&&normal| normal == Vec3::ZERO).count();
    if missing == mesh.normals.len() {
        mesh.normals = Vec::new();
    } else if missing > 0 {
        let pairs = mesh.normals.iter_mut().zip(smooth_normals(&mesh.positions, &mesh.indices));
        pairs.filter(|(own, _)| **own == Vec3::ZERO).for_each(|(own, smooth)| *own = smooth);
    }
    // Derivatives of the texture coordinates stand in for unusable tangents.
    let normalize = |t: &glam::Vec4| {
        Some(t.truncate().try_normalize()?.extend(if t.w < 0.0 { -1.0 } else { 1.0 }))
    };
    let tangents = mesh.tangents.iter().map(normalize).collect::<Option<_>>();
    mesh.tangents = tangents.filter(|_| !mesh.normals.is_empty()).unwrap_or_default();
    Ok(mesh)
}

/// The material of a mesh that has none: grey, unless that would dim its vertex colours.
pub fn unstyled(mesh: &Mesh) -> Material {
    let grey = Material::default();
    if mesh.colors.is_empty() { grey } else { Material { base_color: glam::Vec4::ONE, ..grey } }
}
