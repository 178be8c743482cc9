//! One glTF primitive as a mesh.

use super::{
    accessor::Accessor,
    document::Document,
    json::{Draco, Primitive, item},
    pose::Pose,
};
use crate::scene::{
    color::{srgb_from_linear, unorm},
    error::Parsed,
    formats::mesh::finished,
    limits,
    model::Mesh,
};
use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use glam::Vec4;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;
const ATTRIBUTES: [&str; 5] = ["POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0"];

/// Equal for primitives that read the same data in the same way.
pub fn identity(primitive: &Primitive) -> impl std::hash::Hash + Eq + use<> {
    let attributes = ATTRIBUTES.map(|name| primitive.attributes.get(name).copied());
    let draco = primitive.extensions.draco.as_ref().map(|draco| draco.buffer_view);
    (attributes, primitive.indices, primitive.mode.unwrap_or(TRIANGLES), draco)
}

/// How many triangles the JSON promises, or none for points and lines.
pub fn claimed_triangles(document: &Document, primitive: &Primitive) -> Parsed<Option<usize>> {
    let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(Some(0)) };
    let count =
        item(&document.root.accessors, primitive.indices.unwrap_or(positions), "accessor")?.count;
    match primitive.mode.unwrap_or(TRIANGLES) {
        TRIANGLES => Ok(Some(count / 3)),
        STRIP | FAN => Ok(Some(count.saturating_sub(2))),
        mode if mode < TRIANGLES => Ok(None),
        mode => Err(format!("{mode} is not a primitive mode")),
    }
}

/// The primitive in `pose`. It has positions, and claims at least one triangle.
pub fn mesh<'a>(
    document: &'a Document,
    primitive: &Primitive,
    pose: &Pose,
    needs_tangents: bool,
) -> Parsed<Mesh> {
    let draco = primitive.extensions.draco.as_ref();
    let unpacked = draco.map(|draco| unpack(document, draco)).transpose()?;
    let attribute = |name: &str, widths: &[usize]| {
        let index = *primitive.attributes.get(name)?;
        let Some((&id, mesh)) =
            draco.and_then(|draco| draco.attributes.get(name)).zip(unpacked.as_ref())
        else {
            return Some(Accessor::open(document, index, widths));
        };
        let values = mesh.attribute_by_unique_id(id).ok_or(format!("its Draco data has no {name}"));
        Some(item(&document.root.accessors, index, "accessor").and_then(|json| {
            let values = values?;
            Accessor::decoded(json, widths, |width| values.read_f32s(mesh.num_points(), width))
        }))
    };
    let positions = attribute("POSITION", &[3]).ok_or("it has no positions")??;
    let mut indices = match (&unpacked, primitive.indices) {
        (Some(mesh), _) => mesh.faces().iter().flatten().map(|point| point.0).collect(),
        (None, Some(index)) => {
            triangle_list(Accessor::open(document, index, &[1])?.integers()?, primitive)
        }
        (None, None) => triangle_list((0..positions.count as u32).collect(), primitive),
    };
    let used = renumber(&mut indices, positions.count)?;

    let check_count = |name: &str, values: Option<Parsed<Accessor<'a>>>| match values.transpose()? {
        Some(values) if values.count < positions.count => {
            Err(format!("it has {} of {name} for {} positions", values.count, positions.count))
        }
        values => Ok(values),
    };
    let read = |name: &str, widths: &[usize]| {
        let mut targets = Vec::new();
        for (target, &weight) in primitive.targets.iter().zip(&pose.morph_weights) {
            let index = target.get(name).filter(|_| weight != 0.0);
            let offsets = index.map(|&index| Accessor::open(document, index, &[3, 2, 4]));
            targets.extend(check_count(name, offsets)?.map(|offsets| (offsets, weight)));
        }
        let base = match name {
            "POSITION" => Some(positions.clone()),
            _ => check_count(name, attribute(name, widths))?,
        };
        Parsed::Ok(Attribute { base, targets, vertices: &used })
    };
    let encode_color = |[r, g, b, a]: [f32; 4]| {
        [srgb_from_linear(r), srgb_from_linear(g), srgb_from_linear(b), a].map(unorm)
    };
    let mut mesh = Mesh {
        positions: read("POSITION", &[3])?.gather(Into::into),
        normals: read("NORMAL", &[3])?.gather(Into::into),
        // assimp may write a third coordinate.
        uvs: [
            read("TEXCOORD_0", &[2, 3])?.gather(Into::into),
            read("TEXCOORD_1", &[2, 3])?.gather(Into::into),
        ],
        colors: read("COLOR_0", &[3, 4])?.gather(encode_color),
        tangents: Vec::new(),
        indices,
    };
    if needs_tangents {
        mesh.tangents = read("TANGENT", &[4, 3])?.gather(Into::into);
    }
    if !pose.joint_matrices.is_empty() {
        let mut influences = Vec::new();
        for set in 0.. {
            let read_set =
                |name| read(&format!("{name}_{set}"), &[4]).map(|a| a.gather(Vec4::from));
            let pair = [read_set("JOINTS")?, read_set("WEIGHTS")?];
            if pair.iter().any(Vec::is_empty) {
                break;
            }
            influences.push(pair);
        }
        pose.apply_skin(&mut mesh, &influences)?;
    }
    finished(mesh)
}

/// One attribute of the used `vertices`, with the offsets and weight of each morph target.
struct Attribute<'a> {
    base: Option<Accessor<'a>>,
    targets: Vec<(Accessor<'a>, f32)>,
    vertices: &'a [u32],
}

impl Attribute<'_> {
    /// Empty if the primitive lacks the attribute.
    fn gather<const N: usize, T>(&self, convert: impl Fn([f32; N]) -> T) -> Vec<T> {
        let Some(base) = &self.base else { return Vec::new() };
        let get_value = |&vertex: &u32| {
            let mut value = base.get::<N>(vertex as usize);
            for (offsets, weight) in &self.targets {
                let offset = offsets.get::<N>(vertex as usize).into_iter().take(offsets.width);
                value.iter_mut().zip(offset).for_each(|(value, offset)| *value += offset * weight);
            }
            convert(value)
        };
        self.vertices.iter().map(get_value).collect()
    }
}

fn unpack(document: &Document, draco: &Draco) -> Parsed<draco_core::Mesh> {
    let limits = DecodeLimits::default().with_max_faces(limits::TRIANGLES.most);
    let mut buffer = DecoderBuffer::new(document.view(draco.buffer_view)?.0).with_limits(limits);
    let mut mesh = draco_core::Mesh::new();
    let outcome = MeshDecoder::new().decode(&mut buffer, &mut mesh);
    outcome.map(|()| mesh).map_err(|error| format!("its Draco data is damaged: {error}"))
}

fn triangle_list(mut indices: Vec<u32>, primitive: &Primitive) -> Vec<u32> {
    let steps = 0..indices.len().saturating_sub(2);
    match primitive.mode {
        Some(STRIP) => {
            steps.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]).map(|i| indices[i]).collect()
        }
        Some(FAN) => steps.flat_map(|i| [i + 1, i + 2, 0]).map(|i| indices[i]).collect(),
        _ => {
            indices.truncate(indices.len() / 3 * 3);
            indices
        }
    }
}

/// The vertices that `indices` use, in order; `indices` then count those alone.
///
/// Its cost follows the indices, because many small primitives may share one large vertex list.
fn renumber(indices: &mut [u32], vertices: usize) -> Parsed<Vec<u32>> {
    let highest = *indices.iter().max().ok_or("it has no triangles")?;
    if highest as usize >= vertices {
        return Err(format!(
            "vertex index {highest} is out of range; it has {vertices}, counted from 0"
        ));
    }
    if highest as usize > 4 * indices.len() {
        let mut used = indices.to_vec();
        used.sort_unstable();
        used.dedup();
        indices.iter_mut().for_each(|index| *index = used.partition_point(|v| v < index) as u32);
        return Ok(used);
    }
    let mut places = vec![0; highest as usize + 1];
    indices.iter().for_each(|&index| places[index as usize] = 1);
    let used: Vec<u32> = (0..=highest).filter(|&vertex| places[vertex as usize] == 1).collect();
    if used.len() < places.len() {
        (0..).zip(&used).for_each(|(place, &vertex)| places[vertex as usize] = place);
        indices.iter_mut().for_each(|index| *index = places[*index as usize]);
    }
    Ok(used)
}
