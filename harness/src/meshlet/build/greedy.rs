//! Grows meshlets along shared edges. It keeps a list of each meshlet's adjacent triangles and scores it
//! once for each new vertex, which is several times faster than meshopt's search for each triangle.

use super::Options;
use glam::{Vec3, Vec3A};

/// How much a narrow normal cone is preferred to a round meshlet.
pub const CONE_WEIGHT: f32 = 0.25;
/// Triangles with more vertices for each are mostly disconnected, and need meshopt's spatial search.
const MAX_VERTICES_PER_TRIANGLE: f32 = 0.8;
/// The number of a finished meshlet's adjacent triangles that may start a later meshlet.
const SEEDS_PER_MESHLET: usize = 4;
const NO_CORNER: u16 = u16::MAX;
/// In `Builder::corner_counts`.
const EMITTED: u8 = u8::MAX;

/// Calls `add_meshlet` with the vertices and triangles of each meshlet. Returns false, and does
/// nothing, if `triangles` share too few vertices.
pub fn build_meshlets(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
    options: &Options,
    mut add_meshlet: impl FnMut(&[u32], &[[u8; 3]]),
) -> bool {
    let mut live_counts = vec![0; positions.len()];
    triangles.as_flattened().iter().for_each(|&vertex| live_counts[vertex as usize] += 1);
    let vertex_count = live_counts.iter().filter(|&&count| count > 0).count();
    if vertex_count as f32 > MAX_VERTICES_PER_TRIANGLE * triangles.len() as f32 {
        return false;
    }
    let mut builder = Builder::new(positions, triangles, live_counts, options);
    while let Some(seed) = builder.choose_seed() {
        builder.add_triangle(seed);
        while let Some(triangle) = builder.choose_triangle() {
            builder.add_triangle(triangle);
        }
        add_meshlet(&builder.vertices, &builder.corners);
        builder.reset_meshlet();
    }
    true
}

struct Builder<'a> {
    triangles: &'a [[u32; 3]],
    options: &'a Options,
    /// The centroid and unit normal of each triangle.
    frames: Vec<(Vec3A, Vec3A)>,
    /// The triangles of vertex `v` are `adjacency[offsets[v]..offsets[v + 1]]`.
    adjacency: Vec<u32>,
    offsets: Vec<u32>,
    /// For each vertex, its triangles that are in no meshlet yet.
    live_counts: Vec<u32>,
    /// For each vertex, its index in the current meshlet, or [`NO_CORNER`].
    corner_indices: Vec<u16>,
    /// For each triangle, its vertices in the current meshlet, or [`EMITTED`].
    corner_counts: Vec<u8>,
    /// Includes every triangle that is in no meshlet yet.
    remaining: Vec<u32>,
    seeds: Vec<u32>,
    /// Meshlets advance from this corner of the box, which leaves few enclosed triangles.
    origin: Vec3A,
    expected_radius: f32,

    vertices: Vec<u32>,
    corners: Vec<[u8; 3]>,
    /// The triangles that have at least two vertices in the current meshlet.
    frontier: Vec<u32>,
    /// Those among them that have three.
    enclosed: Vec<u32>,
    centroid_sum: Vec3A,
    normal_sum: Vec3A,
}

impl<'a> Builder<'a> {
    fn new(
        positions: &[Vec3],
        triangles: &'a [[u32; 3]],
        live_counts: Vec<u32>,
        options: &'a Options,
    ) -> Self {
        let mut offsets = Vec::with_capacity(positions.len() + 1);
        let mut end = 0;
        offsets.extend(live_counts.iter().chain(&[0]).map(|count| {
            end += count;
            end
        }));
        let (mut adjacency, mut frames) =
            (vec![0; 3 * triangles.len()], Vec::with_capacity(triangles.len()));
        let (mut area, mut origin) = (0.0, Vec3A::MAX);
        for (corners, triangle) in triangles.iter().zip(0..) {
            for &vertex in corners {
                offsets[vertex as usize] -= 1;
                adjacency[offsets[vertex as usize] as usize] = triangle;
            }
            let [a, b, c] = corners.map(|vertex| Vec3A::from(positions[vertex as usize]));
            let (centroid, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a));
            let length = normal.length();
            (area, origin) = (area + length / 2.0, origin.min(centroid));
            frames.push((centroid, normal / length.max(f32::MIN_POSITIVE)));
        }
        let meshlet_area = area / triangles.len() as f32 * options.max_triangles as f32;
        Self {
            triangles,
            options,
            frames,
            adjacency,
            offsets,
            live_counts,
            corner_indices: vec![NO_CORNER; positions.len()],
            corner_counts: vec![0; triangles.len()],
            remaining: (0..triangles.len() as u32).collect(),
            seeds: Vec::new(),
            origin,
            expected_radius: (meshlet_area.sqrt() / 2.0).max(f32::MIN_POSITIVE),
            vertices: Vec::new(),
            corners: Vec::new(),
            frontier: Vec::new(),
            enclosed: Vec::new(),
            centroid_sum: Vec3A::ZERO,
            normal_sum: Vec3A::ZERO,
        }
    }

    fn add_triangle(&mut self, triangle: u32) {
        self.corner_counts[triangle as usize] = EMITTED;
        let corners =
            self.triangles[triangle as usize].map(|vertex| self.add_vertex(vertex as usize));
        self.corners.push(corners);
        let (centroid, normal) = self.frames[triangle as usize];
        (self.centroid_sum, self.normal_sum) =
            (self.centroid_sum + centroid, self.normal_sum + normal);
    }

    fn add_vertex(&mut self, vertex: usize) -> u8 {
        self.live_counts[vertex] -= 1;
        if self.corner_indices[vertex] == NO_CORNER {
            self.corner_indices[vertex] = self.vertices.len() as u16;
            self.vertices.push(vertex as u32);
            for &triangle in
                &self.adjacency[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
            {
                let count = &mut self.corner_counts[triangle as usize];
                *count = count.saturating_add(1);
                match *count {
                    2 => self.frontier.push(triangle),
                    3 => self.enclosed.push(triangle),
                    _ => {}
                }
            }
        }
        self.corner_indices[vertex] as u8
    }

    /// The next triangle of the current meshlet, if one fits.
    fn choose_triangle(&mut self) -> Option<u32> {
        let free_vertex_count = self.options.max_vertices - self.vertices.len();
        if self.corners.len() == self.options.max_triangles {
            return None;
        } else if !self.enclosed.is_empty() || free_vertex_count == 0 {
            return self.enclosed.pop();
        }
        let center = self.centroid_sum / self.corners.len() as f32;
        let axis = self.normal_sum.normalize_or_zero() * CONE_WEIGHT;
        let distance_weight = (1.0 - CONE_WEIGHT) / self.expected_radius;
        let (mut best, mut index) = (u64::MAX, 0);
        while let Some(&triangle) = self.frontier.get(index) {
            if self.corner_counts[triangle as usize] == EMITTED {
                self.frontier.swap_remove(index);
                continue;
            }
            // A triangle that would be left dangling costs a later meshlet more vertices, so it goes first.
            let [a, b, c] = self.triangles[triangle as usize].map(|v| self.live_counts[v as usize]);
            let is_dangling = (a == 1) | (b == 1) | (c == 1);
            let is_nearly_dangling = u8::from(a == 2) + u8::from(b == 2) + u8::from(c == 2) >= 2;
            let priority = u64::from(!is_dangling) * (1 + u64::from(!is_nearly_dangling));
            let (centroid, normal) = self.frames[triangle as usize];
            let score =
                (1.0 + centroid.distance(center) * distance_weight) * (1.0 - normal.dot(axis));
            best = best
                .min(priority << 62 | u64::from(score.abs().to_bits()) << 31 | u64::from(triangle));
            index += 1;
        }
        if best != u64::MAX {
            return Some(best as u32 & (u32::MAX >> 1));
        }
        (free_vertex_count >= 3).then(|| self.find_nearest_triangle(center)).flatten()
    }

    fn find_nearest_triangle(&mut self, point: Vec3A) -> Option<u32> {
        self.remaining.retain(|&triangle| self.corner_counts[triangle as usize] != EMITTED);
        let get_distance = |t: &u32| self.frames[*t as usize].0.distance_squared(point).to_bits();
        self.remaining.iter().copied().min_by_key(get_distance)
    }

    /// Orders the triangles that may start a meshlet: the most enclosed first, then those nearest `origin`.
    fn get_seed_key(&self, triangle: u32) -> (u32, u32, u32) {
        let live_count =
            self.triangles[triangle as usize].iter().map(|&v| self.live_counts[v as usize]).sum();
        (
            live_count,
            self.frames[triangle as usize].0.distance_squared(self.origin).to_bits(),
            triangle,
        )
    }

    fn choose_seed(&mut self) -> Option<u32> {
        self.seeds.retain(|&triangle| self.corner_counts[triangle as usize] != EMITTED);
        let seed = self.seeds.iter().copied().min_by_key(|&triangle| self.get_seed_key(triangle));
        seed.or_else(|| self.find_nearest_triangle(self.origin))
    }

    fn reset_meshlet(&mut self) {
        let live_triangles =
            self.frontier.iter().filter(|&&t| self.corner_counts[t as usize] != EMITTED);
        let mut keys: Vec<_> =
            live_triangles.map(|&triangle| self.get_seed_key(triangle)).collect();
        keys.sort_unstable();
        self.seeds.extend(keys.iter().take(SEEDS_PER_MESHLET).map(|key| key.2));
        for vertex in self.vertices.drain(..).map(|vertex| vertex as usize) {
            self.corner_indices[vertex] = NO_CORNER;
            if self.live_counts[vertex] > 0 {
                for &triangle in &self.adjacency
                    [self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
                {
                    let count = &mut self.corner_counts[triangle as usize];
                    *count = if *count == EMITTED { EMITTED } else { 0 };
                }
            }
        }
        self.corners.clear();
        self.frontier.clear();
        self.enclosed.clear();
        (self.centroid_sum, self.normal_sum) = (Vec3A::ZERO, Vec3A::ZERO);
    }
}
