//! Normals, colours and texture coordinates, and their form as the simplifier's weighted values.

use glam::{DVec2, Vec2, Vec3, Vec4};

/// A unit of change in a normal or a colour over some length counts as this share of that length.
const NORMAL_WEIGHT: f32 = 0.15;
const COLOR_WEIGHT: f32 = 0.5;

#[derive(Clone, Copy)]
pub struct VertexAttributes {
    pub normal: Vec3,
    pub uvs: [Vec2; 2],
    pub color: [u8; 4],
    /// See [`encode_tangent`]. It follows its vertex, and does not guide the simplifier.
    pub tangent: [i8; 4],
}

/// A unit tangent and the sign of its bitangent, as signed normalised bytes.
pub fn encode_tangent(tangent: Vec4) -> [i8; 4] {
    (tangent * 127.0).round().to_array().map(|value| value as i8)
}

/// Which fields of [`VertexAttributes`] are in use.
#[derive(Clone, Copy, Default)]
pub struct AttributeSet {
    pub has_normals: bool,
    pub has_uvs: [bool; 2],
    pub has_colors: bool,
}

impl AttributeSet {
    pub fn merge(self, other: Self) -> Self {
        Self {
            has_normals: self.has_normals || other.has_normals,
            has_uvs: [0, 1].map(|set| self.has_uvs[set] || other.has_uvs[set]),
            has_colors: self.has_colors || other.has_colors,
        }
    }
}

pub struct WeightedAttributes {
    /// As many for each vertex as there are weights.
    pub values: Vec<f32>,
    pub weights: Vec<f32>,
    set: AttributeSet,
    /// The origin and unit of each set of texture coordinates.
    uv_frames: [Option<(DVec2, f64)>; 2],
}

impl WeightedAttributes {
    pub fn new(vertices: &[VertexAttributes], set: AttributeSet, triangles: &[[u32; 3]]) -> Self {
        let uv_frames = [0, 1].map(|index| {
            set.has_uvs[index].then(|| {
                let uvs: Vec<DVec2> = vertices.iter().map(|v| v.uvs[index].as_dvec2()).collect();
                (uvs[0], compute_uv_unit(&uvs, triangles))
            })
        });
        let mut weights = Vec::new();
        weights.extend(set.has_normals.then_some([NORMAL_WEIGHT; 3]).iter().flatten());
        weights.extend(set.has_colors.then_some([COLOR_WEIGHT; 4]).iter().flatten());
        weights.extend(uv_frames.iter().flatten().flat_map(|_| [1.0; 2]));

        let mut values = Vec::with_capacity(weights.len() * vertices.len());
        for vertex in vertices {
            if set.has_normals {
                values.extend(vertex.normal.to_array());
            }
            if set.has_colors {
                values.extend(vertex.color.map(|channel| f32::from(channel) / 255.0));
            }
            for (uv, frame) in vertex.uvs.iter().zip(uv_frames) {
                if let Some((origin, unit)) = frame {
                    values.extend(((uv.as_dvec2() - origin) / unit).as_vec2().to_array());
                }
            }
        }
        Self { values, weights, set, uv_frames }
    }

    /// `original`, updated with the values that the simplifier has left for the vertex at `index`.
    pub fn read_vertex(&self, index: usize, original: VertexAttributes) -> VertexAttributes {
        let mut values = self.values[index * self.weights.len()..].iter().copied();
        let mut next = || values.next().unwrap_or_default();
        let mut vertex = original;
        if self.set.has_normals {
            vertex.normal = Vec3::new(next(), next(), next()).normalize_or(original.normal);
        }
        if self.set.has_colors {
            vertex.color = original.color.map(|_| (next() * 255.0).round() as u8);
        }
        for (uv, frame) in vertex.uvs.iter_mut().zip(self.uv_frames) {
            if let Some((origin, unit)) = frame {
                let fitted = (Vec2::new(next(), next()).as_dvec2() * unit + origin).as_vec2();
                *uv = if fitted.is_finite() { fitted } else { *uv };
            }
        }
        vertex
    }
}

/// The width, in texture space, of the dozen triangles around an edge, which is what meshopt
/// multiplies an attribute's error by. In this unit, a texture that slides counts like a surface
/// that moves as far.
fn compute_uv_unit(uvs: &[DVec2], triangles: &[[u32; 3]]) -> f64 {
    let compute_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|vertex| uvs[vertex as usize]);
        (b - a).perp_dot(c - a).abs() / 2.0
    };
    let area = triangles.iter().map(compute_area).sum::<f64>() * 12.0 / triangles.len() as f64;
    // Values far above 64 would lose the quadrics to rounding.
    let range = uvs.iter().map(|uv| (uv - uvs[0]).abs().max_element()).fold(0.0, f64::max);
    area.sqrt().max(range / 64.0).max(f64::MIN_POSITIVE)
}
