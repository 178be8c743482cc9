//! Debugging views and frozen culling.

use super::rig::*;
use super::shapes::*;
use crate::meshlet::wgsl::DebugView;
use crate::worker::ViewRequest;
use glam::Vec3;
use std::collections::BTreeSet;
use strum::VariantNames;

#[test]
fn each_view_shows_something_of_its_own_and_shaded_is_the_frame() {
    let (scene, cameras) = yard();
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("shadow.cascades=2 shadow.size=64");
        let mut session = rig.open(&scene).unwrap();
        let mut render = |view: &str, freeze| {
            session
                .render_view(
                    &cameras,
                    &ViewRequest { frame_index: 2, view: view.into(), frozen_frame: freeze },
                )
                .unwrap()
        };
        let pictures: BTreeSet<_> =
            DebugView::VARIANTS.iter().map(|view| render(view, None).into_raw()).collect();
        assert_eq!(pictures.len(), DebugView::VARIANTS.len(), "{rig}");
        assert!(
            pictures.iter().all(|bytes| bytes.chunks(4).collect::<BTreeSet<_>>().len() > 2),
            "{rig}"
        );
        assert!(render("shaded", Some(2)) == render("shaded", None), "{rig}");
    }
}

#[test]
fn frozen_culling_lacks_the_side_that_its_camera_did_not_see() {
    let cameras = [look(Vec3::Z * 3.0, Vec3::ZERO), look(Vec3::NEG_Z * 3.0, Vec3::ZERO)];
    let mut session = Rig::new().set("lod.error=0").open(&alone(ball(96))).unwrap();
    let [frozen, live] = [Some(0), None].map(|freeze| {
        session
            .render_view(
                &cameras,
                &ViewRequest { frame_index: 1, view: "shaded".into(), frozen_frame: freeze },
            )
            .unwrap()
    });
    assert!(
        covered(&frozen) < covered(&live) * 2 / 3,
        "{} of {}",
        covered(&frozen),
        covered(&live)
    );
}

#[test]
fn an_unknown_view_gets_the_nearest_name() {
    let shot = ViewRequest { frame_index: 0, view: "normals".into(), frozen_frame: None };
    let error = Rig::new()
        .open(&alone(ball(8)))
        .unwrap()
        .render_view(&[look(Vec3::Z, Vec3::ZERO)], &shot)
        .unwrap_err();
    assert!(error.to_string().contains("did you mean `normal`?"), "{error}");
}
