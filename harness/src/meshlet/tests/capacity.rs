//! Queues, dispatch limits and bindings at and past their ends.

use super::rig::*;
use super::shapes::*;
use crate::error::Error;
use crate::meshlet::MeshletRenderer;
use crate::meshlet::resources::queues::Capacities;
use crate::scene::{Material, Scene};
use crate::worker::{Workload, WorkloadDescriptor};
use glam::{Vec2, vec3};

/// A meshlet for each of the first `count` pixels of an image `width` wide.
fn specks(count: u32, width: u32) -> Scene {
    let places = (0..count).map(|i| at(vec3((i % width) as f32, (i / width) as f32, 0.0), 1.0));
    Scene::default().with(wall(Vec2::ZERO, Vec2::ONE, 0.0), Material::default(), places)
}

/// `rig`, with queues that start at `QUEUE` items and bindings of at most `BYTES`.
fn cramped<const QUEUE: u64, const BYTES: u64>(rig: Rig) -> Rig {
    let subject = WorkloadDescriptor {
        build: |setup| {
            Ok(Box::new(MeshletRenderer::within(setup, BYTES, |most| {
                Capacities(most.0.map(|items| items.min(QUEUE)))
            })?))
        },
        ..rig.subject
    };
    Rig { subject, ..rig }
}

#[test]
fn queues_one_below_at_and_above_their_capacity_lose_nothing() {
    for rig in Rig::meshlet_paths().into_iter().map(cramped::<128, { 1 << 27 }>) {
        for count in [127, 128, 129] {
            assert_eq!(
                covered(&rig.lap(&specks(count, 160), &[pixel_camera(160, 120)]).images[&0]),
                count as usize,
                "{rig}"
            );
        }
    }
}

#[test]
fn every_queue_grows_from_one_item_until_the_lap_is_whole() {
    let (scene, cameras) = yard();
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("lod.error=0.05 shadow.cascades=2 shadow.size=100");
        let (roomy, grown) = (
            rig.lap(&scene, &cameras),
            cramped::<1, { 1 << 27 }>(rig.clone()).lap(&scene, &cameras),
        );
        assert_eq!((grown.hashes, grown.counters), (roomy.hashes, roomy.counters), "{rig}");
    }
}

#[test]
fn more_meshlets_than_one_dispatch_axis_holds_are_all_drawn_and_then_forgotten() {
    let whole = pixel_camera(280, 250);
    let corner =
        crate::scene::Camera { position: whole.position - vec3(270.0, 249.0, 0.0), ..whole };
    for count in [65_535, 65_536, 70_000] {
        let scene = specks(count, 280);
        for rig in Rig::meshlet_paths()
            .into_iter()
            .filter(|rig| count == 70_000 || rig.settings.text("raster.path") == Some("compute"))
        {
            let rig = rig.set("size=280x250");
            let plan = crate::worker::ValidationPlan { images: vec![0, 1], ..Default::default() };
            let lap = rig.open(&scene).unwrap().validate_frames(&[whole, corner], &plan).unwrap();
            assert_eq!(lap.counters["visible_meshlets"][0], u64::from(count), "{rig}");
            assert_eq!(
                [0, 1].map(|frame| covered(&lap.images[&frame])),
                [count as usize, 10],
                "{rig}"
            );
        }
    }
}

#[test]
fn an_identity_wider_than_half_a_word_still_finds_its_triangle() {
    // 17 bits of instance, 9 or more of meshlet and 8 of triangle.
    let scene =
        specks(70_000, 280).with(rock(40), paint(1.0, 0.0, 0.0), [at(vec3(-500.0, 0.0, 0.0), 1.0)]);
    let only =
        Scene::default().with(rock(40), paint(1.0, 0.0, 0.0), [at(vec3(-500.0, 0.0, 0.0), 1.0)]);
    let camera = [look(vec3(-500.0, 0.0, 3.0), vec3(-500.0, 0.0, 0.0))];
    for rig in Rig::meshlet_paths() {
        let rig = rig.set("meshlet.vertices=8 meshlet.triangles=256");
        let hashes = |scene| {
            rig.open(scene).unwrap().validate_frames(&camera, &Default::default()).unwrap().hashes
        };
        assert_eq!(hashes(&scene), hashes(&only), "{rig}");
    }
}

#[test]
fn geometry_larger_than_a_binding_is_paged() {
    let mut mesh = rock(100);
    mesh.uvs[1] = mesh.uvs[0].clone();
    let (scene, camera) = (alone(mesh), [look(vec3(0.0, 0.0, 2.5), vec3(0.0, 0.0, 0.0))]);
    for rig in Rig::all_paths() {
        let rig = rig.set("size=64x64 lod.error=0");
        assert_eq!(
            cramped::<1024, { 1 << 17 }>(rig.clone()).lap(&scene, &camera).hashes,
            rig.lap(&scene, &camera).hashes,
            "{rig}"
        );
    }
}

#[test]
fn what_cannot_fit_is_refused_with_its_size() {
    let rig = cramped::<1024, { 1 << 20 }>(Rig::new());
    let Error::Unsupported(message) = rig.refusal(&specks(40_000, 160)) else { panic!() };
    assert!(
        message.contains("2.4 MiB for `instances`") && message.contains("allows 1.0 MiB"),
        "{message}"
    );

    let crowd = Scene::default().with(
        rock(40),
        Material::default(),
        vec![at(vec3(0.0, 0.0, 0.0), 1.0); 10_000],
    );
    let lap =
        rig.set("lod.error=0").raw_lap(&crowd, &[look(vec3(0.0, 0.0, 1e4), vec3(0.0, 0.0, 0.0))]);
    assert!(lap.unwrap_err().to_string().contains("MiB for `candidates`"));
}

#[test]
fn a_setting_that_the_adapter_cannot_honour_is_refused_and_auto_says_what_it_chose() {
    let needs = crate::worker::Needs::default();
    let bare = Rig { gpu: crate::gpu::Gpu::open(None, needs, false).unwrap(), ..Rig::new() };
    for setting in [
        "raster.path=compute",
        "raster.path=hybrid",
        "raster.path=mesh",
        "raster.path=multi-draw",
        "cull.append=subgroup",
    ] {
        let error = bare.clone().set(setting).refusal(&Scene::default());
        assert!(
            matches!(&error, Error::Unsupported(message) if message.contains(setting)),
            "{error}"
        );
    }
    assert!(MeshletRenderer::needs().required.is_empty());
    let chosen = |rig: &Rig| rig.open(&Scene::default()).unwrap().describe().chosen[0].1.clone();
    assert_eq!([chosen(&bare), chosen(&Rig::new())], ["indirect", "compute"]);
}
