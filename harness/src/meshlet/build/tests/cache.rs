//! The cache gives what a bake would, whatever has happened to its files.

use super::{options, shapes::*};
use crate::{
    meshlet::build::{
        Baked, Options,
        array::Array,
        bake_mesh,
        cache::{self, Cache},
        entry,
    },
    scene::{Mesh, Scene},
};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};
use tempfile::tempdir;

fn create_scene(meshes: &[Mesh]) -> Scene {
    Scene { meshes: meshes.to_vec(), ..Scene::default() }
}

fn bake_cached(directory: &Path, meshes: &[Mesh]) -> Vec<Baked> {
    Cache::new(Some(directory.into()), u64::MAX)
        .bake_scene(&create_scene(meshes), &Options::default())
}

fn list_files(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(directory).unwrap().map(|item| item.unwrap().path()).collect();
    paths.sort();
    paths
}

fn get_key(mesh: &Mesh) -> blake3::Hash {
    cache::list_jobs(&create_scene(std::slice::from_ref(mesh)), &Options::default())[0].key
}

fn get_path(directory: &Path, mesh: &Mesh, extension: &str) -> PathBuf {
    directory.join(format!("{}.{extension}", get_key(mesh)))
}

/// Stores something that no bake would give, to tell a load from a bake.
fn store_marker(directory: &Path, mesh: &Mesh) -> Vec<Baked> {
    let marker = vec![Baked { stuck_groups: 77, ..Baked::default() }];
    let file = File::create(get_path(directory, mesh, "bake")).unwrap();
    entry::write_entry(&file, &get_key(mesh), &marker).unwrap();
    marker
}

fn set_age(path: &Path, hours: u64) {
    let file = File::options().append(true).create(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
}

#[test]
fn cold_and_warm_results_are_the_bakes_in_the_scenes_order() {
    let directory = tempdir().unwrap();
    let meshes = [soup(200, 1), terrain(46), seamed_sphere(8), terrain(46), terrain(1)];
    let fresh: Vec<Baked> =
        meshes.iter().map(|mesh| bake_mesh(mesh, &Options::default())).collect();
    assert!(
        bake_cached(directory.path(), &meshes) == fresh
            && bake_cached(directory.path(), &meshes) == fresh
    );
    assert!(list_files(directory.path()).iter().all(|path| path.extension().unwrap() == "bake"));
}

#[test]
fn an_entry_serves_only_the_same_content_and_options() {
    let (directory, mesh) = (tempdir().unwrap(), seamed_sphere(9));
    let marker = store_marker(directory.path(), &mesh);
    assert_eq!(bake_cached(directory.path(), std::slice::from_ref(&mesh)), marker);

    let edits: [fn(&mut Mesh); 7] = [
        |mesh| mesh.positions[40].x += 1e-6,
        |mesh| mesh.normals[40] *= -1.0,
        |mesh| mesh.uvs[0][40].x += 1e-6,
        |mesh| mesh.tangents = vec![glam::Vec4::new(1.0, 0.0, 0.0, 1.0); mesh.positions.len()],
        |mesh| mesh.uvs.swap(0, 1),
        |mesh| mesh.colors = vec![[0; 4]; mesh.positions.len()],
        |mesh| mesh.indices.swap(100, 101),
    ];
    for edit in edits {
        let mut edited = mesh.clone();
        edit(&mut edited);
        assert!(bake_cached(directory.path(), &[edited]) != marker);
    }
    let cache = Cache::new(Some(directory.path().into()), u64::MAX);
    for other in
        "meshlet.vertices=63 meshlet.triangles=95 meshlet.builder=scan layout.vertices=local layout.compact=false"
            .split(' ')
    {
        assert!(cache.bake_scene(&create_scene(std::slice::from_ref(&mesh)), &options(other)) != marker, "{other}");
    }
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (directory, meshes) = (tempdir().unwrap(), [seamed_sphere(9)]);
    let baked = [bake_mesh(&meshes[0], &Options::default())];
    bake_cached(directory.path(), &meshes);
    let path = get_path(directory.path(), &meshes[0], "bake");
    let whole = fs::read(&path).unwrap();
    let offsets = (0..200).step_by(7).chain([whole.len() / 2, whole.len() - 1]);
    for offset in offsets {
        let mut flipped = whole.clone();
        flipped[offset] ^= 0x80;
        for damaged in [&flipped[..], &whole[..offset]] {
            fs::write(&path, damaged).unwrap();
            assert!(bake_cached(directory.path(), &meshes) == baked);
            assert!(fs::read(&path).unwrap() == whole);
        }
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let (directory, meshes) = (tempdir().unwrap(), [terrain(12)]);
    let fresh = [bake_mesh(&meshes[0], &Options::default())];
    fs::write(directory.path().join("file"), "").unwrap();
    assert!(bake_cached(&directory.path().join("file/cache"), &meshes) == fresh);

    fs::create_dir(get_path(directory.path(), &meshes[0], "bake")).unwrap();
    assert!(bake_cached(directory.path(), &meshes) == fresh);
    assert_eq!(list_files(directory.path()).len(), 2, "the part-written entry stayed");
}

#[test]
fn a_second_baker_waits_for_the_firsts_entry() {
    let (directory, mesh) = (tempdir().unwrap(), terrain(12));
    let lock = File::create(get_path(directory.path(), &mesh, "lock")).unwrap();
    lock.lock().unwrap();
    thread::scope(|scope| {
        let second = scope.spawn(|| bake_cached(directory.path(), std::slice::from_ref(&mesh)));
        thread::sleep(Duration::from_millis(200));
        let marker = store_marker(directory.path(), &mesh);
        drop(lock);
        assert_eq!(second.join().unwrap(), marker);
    });
}

#[test]
fn small_meshes_share_files_and_one_change_rebuilds_few() {
    let directory = tempdir().unwrap();
    let mut meshes: Vec<Mesh> = (0..600).map(|seed| soup(16, seed)).collect();
    bake_cached(directory.path(), &meshes);
    let before = list_files(directory.path()).len();
    assert!((3..25).contains(&before), "{before} files");
    meshes.insert(10, soup(16, 1000));
    bake_cached(directory.path(), &meshes);
    assert!(list_files(directory.path()).len() <= before + 2);
}

#[test]
fn the_least_recently_used_entries_and_leftovers_go_and_nothing_else() {
    let directory = tempdir().unwrap();
    let [used, unused, new] = [0.0, 1.0, 2.0].map(|x| [moved(&terrain(12), |p| p.with_x(p.x + x))]);
    let entry = |meshes: &[Mesh; 1]| get_path(directory.path(), &meshes[0], "bake");
    for (meshes, hours) in [(&used, 9), (&unused, 5)] {
        bake_cached(directory.path(), meshes);
        set_age(&entry(meshes), hours);
    }
    bake_cached(directory.path(), &used);
    let foreign = directory.path().join("notes.bake");
    set_age(&foreign, 99);
    set_age(&get_path(directory.path(), &used[0], "x.part"), 2);
    set_age(&get_path(directory.path(), &used[0], "lock"), 2);

    let limit = fs::metadata(entry(&used)).unwrap().len() * 5 / 2;
    Cache::new(Some(directory.path().into()), limit)
        .bake_scene(&create_scene(&new), &Options::default());
    let mut kept = vec![entry(&used), entry(&new), foreign];
    kept.sort();
    assert_eq!(list_files(directory.path()), kept);
}

#[test]
fn eviction_spares_the_scene_in_use_and_entries_that_are_still_mapped() {
    let directory = tempdir().unwrap();
    let cache = Cache::new(Some(directory.path().into()), 1);
    let bake = |meshes: &[Mesh]| cache.bake_scene(&create_scene(meshes), &Options::default());
    let (large, small) = ([terrain(46), terrain(47)], [terrain(12)]);
    let large_bakes = bake(&large);
    assert!(large_bakes.iter().all(|baked| matches!(baked.vertices, Array::Mapped(..))));
    bake(&small);
    assert_eq!(list_files(directory.path()).len(), 3);
    drop(large_bakes);
    bake(&[terrain(13)]);
    assert!(large.iter().all(|mesh| !get_path(directory.path(), mesh, "bake").exists()));
    assert!(get_path(directory.path(), &terrain(13), "bake").exists());
}

#[test]
fn an_interrupted_bake_resumes_with_its_finished_entries() {
    let (directory, meshes) = (tempdir().unwrap(), [terrain(46), terrain(47)]);
    let marker = store_marker(directory.path(), &meshes[1]);
    for extension in ["lock", "x.part"] {
        fs::write(get_path(directory.path(), &meshes[0], extension), "left by a killed process")
            .unwrap();
    }
    let bakes = bake_cached(directory.path(), &meshes);
    assert!(bakes[0] == bake_mesh(&meshes[0], &Options::default()) && bakes[1] == marker[0]);
}

#[test]
fn batches_stay_within_their_size_unless_one_item_exceeds_it() {
    let batches: Vec<&[u64]> =
        cache::split_into_batches(&[15, 7, 6, 4, 3, 3, 3, 2], 10, |&size| size).collect();
    assert_eq!(batches, [&[15][..], &[7], &[6, 4], &[3, 3, 3], &[2]]);
}
