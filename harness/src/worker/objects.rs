//! The cost of each object of a scene.

use crate::scene::Scene;
use crate::schema::ObjectCost;

/// Lists the objects of `scene`. `meshlet_counts` is by mesh index, and each item of
/// `drawn_triangles` is one frame's counts by object index. Either may be empty.
pub fn list_object_costs(
    scene: &Scene,
    meshlet_counts: &[u64],
    drawn_triangles: &[Vec<u64>],
) -> Vec<ObjectCost> {
    let mut meshlets = vec![0; scene.objects.len()];
    let used_meshes: std::collections::HashSet<(u32, u32)> =
        scene.instances.iter().map(|instance| (instance.object, instance.mesh)).collect();
    for (object, mesh) in used_meshes {
        if let Some(total) = meshlets.get_mut(object as usize) {
            *total += meshlet_counts.get(mesh as usize).copied().unwrap_or(0);
        }
    }
    let get_cost = |index: usize| {
        let object = &scene.objects[index];
        let drawn: Option<u64> = drawn_triangles.iter().map(|frame| frame.get(index)).sum();
        ObjectCost {
            name: object.name.clone(),
            content_hash: object.content_hash.clone(),
            instances: object.instance_count,
            triangles: object.triangle_count,
            meshlets: (!meshlet_counts.is_empty()).then_some(meshlets[index]),
            texture_bytes: object.texture_bytes,
            drawn_triangles: drawn
                .filter(|_| !drawn_triangles.is_empty())
                .map(|total| (total as f64 / drawn_triangles.len() as f64).round()),
        }
    };
    (0..scene.objects.len()).map(get_cost).collect()
}
