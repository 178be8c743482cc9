//! Drawn triangles and pixels, by object.

use super::rig::*;
use super::shapes::*;
use crate::worker::ViewRequest;
use glam::{Vec3, vec2};

#[test]
fn triangles_and_pixels_are_attributed_to_their_objects() {
    let square = || sheet(4, |uv| (uv * 20.0).extend(0.0));
    let copies = [at(Vec3::ZERO, 1.0), at(Vec3::Y * 40.0, 1.0), at(Vec3::X * 900.0, 1.0)];
    let scene = alone(wall(vec2(100.0, 0.0), vec2(160.0, 60.0), 0.0)).with(
        square(),
        paint(1.0, 0.0, 0.0),
        copies,
    );
    let camera = pixel_camera(160, 120);
    let pixels = [[130, 100], [10, 110], [10, 70], [80, 10], [160, 0]];
    for rig in Rig::all_paths().into_iter().map(|rig| rig.set("lod.error=0")) {
        let mut session = rig.open(&scene).unwrap();
        session
            .render_view(
                &[camera],
                &ViewRequest { frame_index: 0, view: "shaded".into(), frozen_frame: None },
            )
            .unwrap();
        let workload = &session.workload;
        let copy_count = if rig.settings.text("raster.path") == Some("direct") { 3 } else { 2 };
        assert_eq!(workload.read_drawn_triangles(&rig.gpu), Ok(vec![2, 32 * copy_count]), "{rig}");
        let expected = vec![Some(0), Some(1), Some(1), None, None];
        assert_eq!(workload.read_object_indices(&rig.gpu, &pixels), Ok(expected), "{rig}");
        assert_eq!(workload.get_meshlet_counts()[0], 1, "{rig}");

        let image = rig.view(&scene, camera, "instances");
        let [wall, first, second, background] = [0, 1, 2, 3].map(|i| image[pixels[i].into()]);
        assert!(first == second && wall != first && wall != background, "{rig}");
    }
}
