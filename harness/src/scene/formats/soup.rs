//! Polygons whose corners pick each attribute from its own list, and the meshes made of them.

use super::{
    mesh::{finished, unstyled},
    polygon::Cutter,
};
use crate::scene::{
    asset::Asset,
    error::Parsed,
    limits,
    model::{Mesh, Scene},
};
use glam::{Vec2, Vec3};
use std::hash::Hash;

/// Hashing is most of the cost of welding, and the standard hasher is several times slower.
pub type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

/// In place of an index: the corner has no such attribute.
pub const NONE: u32 = u32::MAX;

/// Indices of a position, a texture coordinate, a normal and a colour.
pub type Corner = [u32; 4];

/// The lists that corners index.
#[derive(Default)]
pub struct Pools {
    pub positions: Vec<Vec3>,
    pub uvs: Pool<Vec2>,
    pub normals: Pool<Vec3>,
    pub colors: Pool<[u8; 4]>,
}

#[derive(Default)]
pub struct Pool<T> {
    pub values: Vec<T>,
    /// Whether there is a value for each position, which corners then need not index.
    pub per_position: bool,
}

impl<T: Copy> Pool<T> {
    fn gather(&self, vertices: &[Corner], channel: usize, absent: T) -> Vec<T> {
        let channel = if self.per_position { 0 } else { channel };
        if self.values.is_empty() || vertices.iter().all(|vertex| vertex[channel] == NONE) {
            return Vec::new();
        }
        vertices
            .iter()
            .map(|v| self.values.get(v[channel] as usize).copied().unwrap_or(absent))
            .collect()
    }
}

/// The polygons of one mesh.
#[derive(Default)]
pub struct Faces {
    /// Each ends at the last corner that has its attribute, so that an unused one costs nothing.
    channels: [Vec<u32>; 4],
    /// Runs of polygons: how many corners each has, and how many polygons there are.
    runs: Vec<(usize, usize)>,
    triangles: usize,
}

impl Faces {
    /// There are at least three `corners`.
    pub fn push(&mut self, corners: &[Corner]) -> Parsed<()> {
        self.triangles += corners.len() - 2;
        limits::CORNERS.check(corners.len())?;
        limits::TRIANGLES.check(self.triangles)?;
        let [positions, others @ ..] = &mut self.channels;
        for corner in corners {
            for (channel, &index) in others.iter_mut().zip(&corner[1..]) {
                if index != NONE {
                    channel.resize(positions.len(), NONE);
                    channel.push(index);
                }
            }
            positions.push(corner[0]);
        }
        match self.runs.last_mut() {
            Some((size, count)) if *size == corners.len() => *count += 1,
            _ => self.runs.push((corners.len(), 1)),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    fn corner(&self, index: usize) -> Corner {
        let at = |channel: usize| self.channels[channel].get(index).copied().unwrap_or(NONE);
        [at(0), at(1), at(2), at(3)]
    }
}

/// Turns polygons into meshes, with one vertex for each distinct corner.
pub struct Welder<'a> {
    pools: &'a Pools,
    cutter: Cutter,
    /// For each position, the first vertex made of it. Most have no other.
    first: Vec<u32>,
}

impl<'a> Welder<'a> {
    pub fn new(pools: &'a Pools) -> Self {
        Self { pools, cutter: Cutter::default(), first: vec![NONE; pools.positions.len()] }
    }

    /// Every position index of `faces` is in range.
    pub fn mesh(&mut self, faces: Faces) -> Parsed<Mesh> {
        let Self { pools, cutter, first } = self;
        let (mut vertices, mut later) = (Vec::<Corner>::new(), HashMap::<Corner, u32>::default());
        let mut indices = Vec::with_capacity(faces.triangles * 3);
        let mut emit = |index: usize| {
            let (corner, next) = (faces.corner(index), vertices.len() as u32);
            let slot = &mut first[corner[0] as usize];
            *slot = (*slot).min(next);
            let vertex = match vertices.get(*slot as usize) {
                Some(known) if *known != corner => *later.entry(corner).or_insert(next),
                _ => *slot,
            };
            if vertex == next {
                vertices.push(corner);
            }
            indices.push(vertex);
        };
        let mut start = 0;
        for size in faces.runs.iter().flat_map(|&(size, count)| std::iter::repeat_n(size, count)) {
            let points =
                faces.channels[0][start..][..size].iter().map(|&p| pools.positions[p as usize]);
            let corners = if size == 3 { &[0, 1, 2] } else { cutter.cut(points) };
            corners.iter().for_each(|&corner| emit(start + corner as usize));
            start += size;
        }
        drop((faces, later));
        vertices.iter().for_each(|vertex| first[vertex[0] as usize] = NONE);
        finished(Mesh {
            positions: vertices.iter().map(|vertex| pools.positions[vertex[0] as usize]).collect(),
            uvs: [pools.uvs.gather(&vertices, 1, Vec2::ZERO), Vec::new()],
            normals: pools.normals.gather(&vertices, 2, Vec3::ZERO),
            colors: pools.colors.gather(&vertices, 3, [255; 4]),
            tangents: Vec::new(),
            indices,
        })
    }
}

/// The index of `value` in `values`, to which it is added unless its `key` is `known`.
pub fn intern<K: Hash + Eq, T>(
    known: &mut HashMap<K, u32>,
    values: &mut Vec<T>,
    key: K,
    value: T,
) -> u32 {
    *known.entry(key).or_insert_with(|| {
        values.push(value);
        values.len() as u32 - 1
    })
}

/// An asset of the one mesh that `faces` make, if there are any.
pub fn single_mesh(pools: &Pools, faces: Faces) -> Parsed<Asset> {
    let mut scene = Scene::default();
    if !faces.is_empty() {
        let mesh = Welder::new(pools).mesh(faces)?;
        let material = scene.add_material(unstyled(&mesh));
        let mesh = scene.add_mesh(mesh);
        let object = scene.add_object("");
        scene.place(object, mesh, material, glam::Affine3::IDENTITY);
    }
    Ok(scene.into())
}
