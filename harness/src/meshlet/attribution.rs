//! Maps what a frame drew to the scene's objects. Timed frames do none of this work.

use super::{counters::Queue, passes::Context, resources::ViewResources};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::meshlet::build::Baked;
use crate::scene::Scene;
use bytemuck::pod_collect_to_vec;
use wgpu::util::DeviceExt;

/// The bits of a visible-list item's first word that hold its instance.
const ITEM_INSTANCE_MASK: u32 = u32::MAX >> 1;

pub struct Attribution {
    /// Empty for a scene that was built without names.
    object_names: Vec<String>,
    instance_objects: Vec<u32>,
    /// By index into the meshlets of all meshes.
    meshlet_triangle_counts: Vec<u16>,
    /// For each mesh, over all levels.
    pub meshlet_counts: Vec<u64>,
    /// For each object, the triangles of level 0.
    pub source_triangle_counts: Vec<u64>,
}

impl Attribution {
    pub fn new(scene: &Scene, baked: &[Baked]) -> Self {
        let instance_objects: Vec<u32> = scene.instances.iter().map(|i| i.object).collect();
        let object_count = instance_objects.iter().max().map_or(0, |&last| last as usize + 1);
        let count_triangles =
            |mesh: &Baked| mesh.finest().iter().map(|m| u64::from(m.triangle_count)).sum();
        let mesh_triangle_counts: Vec<u64> = baked.iter().map(count_triangles).collect();
        let mut source_triangle_counts = vec![0; object_count];
        for instance in &scene.instances {
            source_triangle_counts[instance.object as usize] +=
                mesh_triangle_counts[instance.mesh as usize];
        }
        let meshlets = baked.iter().flat_map(|mesh| &mesh.meshlets);
        Self {
            object_names: scene.objects.iter().map(|object| object.name.clone()).collect(),
            instance_objects,
            meshlet_triangle_counts: meshlets.map(|meshlet| meshlet.triangle_count).collect(),
            meshlet_counts: baked.iter().map(|mesh| mesh.meshlets.len() as u64).collect(),
            source_triangle_counts,
        }
    }

    /// The name of the object that `instance` belongs to.
    pub fn get_instance_name(&self, instance: u64) -> String {
        let name = self.object_names.get(self.instance_objects[instance as usize] as usize);
        name.map_or_else(|| format!("instance {instance}"), |name| format!("`{name}`"))
    }

    /// Sums the last frame's visible-meshlet lists by object.
    pub fn read_drawn_triangles(&self, gpu: &Gpu, view: &ViewResources) -> Result<Vec<u64>> {
        let counts = &view.targets.counts;
        let words: Vec<u32> = pod_collect_to_vec(&gpu.read(counts, 0..counts.size())?);
        let mut totals = vec![0; self.source_triangle_counts.len()];
        for phase in 0..2 {
            for (name, list) in view.queues.named(phase) {
                let queue = match name {
                    "compute_list" => Queue::Compute,
                    "hardware_list" => Queue::Hardware,
                    "small_list" => Queue::Small,
                    _ => continue,
                };
                let length = u64::from(words[queue.word() + phase]);
                let length = length.min(view.queues.capacities.of(queue));
                if length == 0 {
                    continue;
                }
                let items: Vec<[u32; 2]> = pod_collect_to_vec(&gpu.read(list, 0..length * 8)?);
                for [instance, meshlet] in items {
                    let object = self.instance_objects[(instance & ITEM_INSTANCE_MASK) as usize];
                    totals[object as usize] +=
                        u64::from(self.meshlet_triangle_counts[meshlet as usize]);
                }
            }
        }
        Ok(totals)
    }

    /// The nearest object, opaque or transparent, at each of `pixels`.
    pub fn read_object_indices(
        &self,
        gpu: &Gpu,
        context: &Context,
        pixels: &[[u32; 2]],
    ) -> Result<Vec<Option<u32>>> {
        let (targets, layout) = (&context.view.targets, context.scene.word_layout);
        let bytes = gpu.read(&targets.visibility, 0..targets.visibility.size())?;
        let mut lists: Vec<u32> = Vec::new();
        let mut buffers =
            context.view.queues.named(0).filter(|_| context.scene.geometry.has_transparency());
        if let Some((_, buffer)) = buffers.find(|(name, _)| *name == "fragment_lists") {
            lists = pod_collect_to_vec(&gpu.read(buffer, 0..buffer.size())?);
        }
        let get_object = |&pixel: &[u32; 2]| {
            let is_inside = pixel[0] < targets.size.width && pixel[1] < targets.size.height;
            let start = is_inside.then(|| targets.word_range(pixel).start as usize)?;
            let mut word = u64::from_le_bytes(*bytes[start..].first_chunk()?);
            // transparency_lists.wgsl has the layout.
            let mut node = lists.get(1 + start / 8).map_or(0, |&head| head as usize);
            while node != 0 {
                word = word.max(u64::from(lists[node + 1]) << 32 | u64::from(lists[node]));
                node = lists[node + 2] as usize;
            }
            let (instance, _) = layout.unpack(word)?;
            self.instance_objects.get(instance as usize).copied()
        };
        Ok(pixels.iter().map(get_object).collect())
    }

    /// The `instance_labels` buffer with each instance's object index plus 1.
    pub fn upload_index_labels(&self, gpu: &Gpu) -> wgpu::Buffer {
        self.upload_labels(gpu, |object| object + 1)
    }

    /// The `instance_labels` buffer with a colour for each object, which depends on its name alone.
    pub fn upload_color_labels(&self, gpu: &Gpu) -> wgpu::Buffer {
        let get_color = |object: usize| {
            let name = self.object_names.get(object).cloned().unwrap_or(object.to_string());
            let hash = blake3::hash(name.as_bytes());
            let [r, g, b] = [0, 1, 2].map(|channel| 64 + hash.as_bytes()[channel] % 192);
            u32::from_le_bytes([r, g, b, u8::MAX])
        };
        let colors: Vec<u32> = (0..self.source_triangle_counts.len()).map(get_color).collect();
        self.upload_labels(gpu, |object| colors[object as usize])
    }

    fn upload_labels(&self, gpu: &Gpu, get_label: impl Fn(u32) -> u32) -> wgpu::Buffer {
        // The extra word keeps the buffer bindable in a scene without instances.
        let labels = self.instance_objects.iter().map(|&object| get_label(object)).chain([0]);
        gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("instance_labels"),
            contents: bytemuck::cast_slice(&Vec::from_iter(labels)),
            usage: wgpu::BufferUsages::STORAGE,
        })
    }
}
