//! OBJ, PLY and STL.

use super::{area, assert_near, assert_refused, load, load_with, png, respelled, triangles};
use glam::{Vec2, Vec3};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

const OBJ: &str = "# a square\nv 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 0\nv 9 9 9\nf 1 2 \\\n -3 -2\n";
const PLY: &str = "ply\nformat ascii 1.0\ncomment é\nelement vertex 4\nproperty float x\nproperty float y\n\
    property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n1.5 0 0\n1.5 1 0\n0 1 0\n4 0 1 2 3\n";
const STL: &str = "solid vertex é\nfacet normal nan 0 0\nouter loop\nvertex 0 0 0\nvertex 1.5 0 0\n\
    vertex 1.5 1 0\nendloop\nendfacet\nendsolid a\nsolid b\nfacet normal 0 0 1\nouter loop\nvertex -0 0 0\n\
    vertex 1.5 1 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid b\n";
const SQUARE: [[f32; 3]; 4] = [[0.0; 3], [1.5, 0.0, 0.0], [1.5, 1.0, 0.0], [0.0, 1.0, 0.0]];

fn binary_ply(format: &str, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let header = &PLY[..PLY.find("0 0 0").unwrap()];
    let mut bytes = header.replace("ascii", format).replace('\n', "\r\n").into_bytes();
    bytes.extend(SQUARE.as_flattened().iter().flat_map(|value| word(value.to_bits())));
    bytes.extend([4].into_iter().chain((0..4).flat_map(word)));
    bytes
}

fn binary_stl(claimed: u32) -> Vec<u8> {
    let facet = |corners: [usize; 3]| {
        [&[0; 12], bytemuck::bytes_of(&corners.map(|c| SQUARE[c])), &[0; 2]].concat()
    };
    let header = format!("{:80}", "solid, but binary");
    [header.as_bytes(), &claimed.to_le_bytes(), &facet([0, 1, 2]), &facet([0, 2, 3])].concat()
}

#[test]
fn one_square_is_one_mesh_in_every_format_and_spelling() {
    let mut files = vec![
        ("a.ply", binary_ply("binary_little_endian", u32::to_le_bytes)),
        ("a.ply", binary_ply("binary_big_endian", u32::to_be_bytes)),
        ("a.STL", binary_stl(2)),
        ("a.stl", binary_stl(0)),
    ];
    for (name, text) in [("ä b.obj", OBJ), ("a.ply", PLY), ("a.stl", STL)] {
        let others = [
            text.to_uppercase(),
            text.replace(' ', "\t "),
            text.replace('\n', "\r"),
            text.replace("1.5", "1,5"),
        ];
        files.extend(
            respelled(text).into_iter().chain(others.map(Into::into)).map(|bytes| (name, bytes)),
        );
    }
    for (name, bytes) in files {
        let scene = load(name, &bytes).unwrap().scene;
        assert_eq!(
            scene.meshes[0].positions,
            SQUARE.map(Vec3::from),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
        assert_eq!(scene.meshes[0].indices, [0, 1, 2, 0, 2, 3]);
        assert!(scene.meshes[0].normals.is_empty());
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_cause() {
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 3].to_vec();
    let lfs = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    let little = || binary_ply("binary_little_endian", u32::to_le_bytes);
    for (name, bytes, cause) in [
        ("a.obj", Vec::new(), "empty"),
        ("a.obj", lfs.into(), "git lfs pull"),
        ("a.obj", OBJ.replace("1.5 1", "nan 1").into(), "line 4: `nan` is not a finite"),
        ("a.obj", OBJ.replace("1.5 1", "1e30 1").into(), "from the origin"),
        ("a.obj", OBJ.replace("-3", "6").into(), "line 7: vertex index 6 is out of range"),
        ("a.obj", OBJ.replace("-3", "-6").into(), "out of range"),
        ("a.obj", OBJ.replace("-3", "0").into(), "start at 1"),
        ("a.obj", OBJ.replace(' ', ",").into(), "spaces or tabs"),
        ("a.obj", format!("{OBJ}f 1 2").into(), "cut short"),
        ("a.obj", format!("{OBJ}vn 0 0 1\nf 1//1 2//1 3/").into(), "cut short"),
        ("a.obj", format!("{OBJ}v 1 2 0.").into(), "cut short"),
        ("a.obj", format!("{OBJ}f{}", " 1".repeat(70_000)).into(), "corners in one polygon"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n".into(), "no triangles"),
        ("a.ply", OBJ.into(), "not a PLY file"),
        ("a.ply", PLY.replace("1.5 1", "nan 1").into(), "NaN"),
        (
            "a.ply",
            PLY.replace("2 3", "2 4").into(),
            "line 15: face 1 of 1: vertex index 4 is out of range",
        ),
        ("a.ply", PLY.replace("face 1", "face 99999999999").into(), "cut short"),
        ("a.ply", cut(little()), "cut short"),
        ("a.stl", STL.replace("endsolid b", "").into(), "cut short"),
        ("a.stl", cut(binary_stl(2)), "claims 2 triangles, but it holds 1"),
        ("a.stl", binary_stl(u32::MAX), "cut short"),
    ] {
        assert_refused(load(name, bytes), &[name, cause]);
    }
}

#[test]
#[cfg(unix)]
fn a_huge_file_is_refused_from_its_header_alone() {
    let folder = tempfile::tempdir().unwrap();
    let ply = |faces: &str| PLY.replace("face 1", faces).into_bytes();
    for (name, head, length, cause) in [
        ("a.stl", binary_stl(300_000_000), 15_000_000_084, "limit of 200000000"),
        ("a.stl", binary_stl(199_000_000), 9 << 30, "cut short"),
        ("a.ply", ply("face 200000001"), 15 << 30, "limit of 200000000"),
        ("a.ply", ply("face 99999999999"), 15 << 30, "cut short"),
        ("a.glb", b"glTF\x02\0\0\0\xff\xff\xff\xff".into(), 3 << 30, "cut short"),
        ("a.obj", OBJ.into(), 17 << 30, "bytes in one file"),
    ] {
        // The rest of the file is a hole, which takes no room on the disk.
        let path = folder.path().join(name);
        std::fs::write(&path, head).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        assert_refused(super::select(path).unwrap()[0].load(), &[name, cause]);
    }
}

#[test]
fn a_texture_that_claims_more_than_it_can_hold_is_not_decoded() {
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(8, 8).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let mut jpeg = jpeg.into_inner();
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..][..4].copy_from_slice(&[0x3f, 0, 0x3f, 0]);
    let obj = format!("mtllib a.mtl\nusemtl m\n{OBJ}");
    let files = [("a.obj", obj.as_bytes()), ("a.mtl", b"newmtl m\nmap_Kd a.jpg"), ("a.jpg", &jpeg)];
    assert_refused(load_with(&files), &["claims 16128x16128 texels"]);
}

#[test]
fn obj_materials_colours_and_textures_reach_the_scene() {
    let obj =
        b"mtllib My Lib.mtl\nv 0 0 0 1 0 0\nv 1 0 0 0 0.5 0\nv 0 1 0\nvt 0.25 0.25\nvn 0 0 2\n\
        usemtl Material #1\nf 1/1/1 2/1/1 3/1/1\nusemtl Material #2\nf 3 2 1\nl 1 2\n";
    let mtl = b"newmtl Material #1\nKd 1 0.5 0\nmap_Kd -s 2 2 1 -clamp on C:\\art\\My Wood.PNG\n\
        newmtl Material #2\nd 0.5\n";
    let loaded =
        load_with(&[("a.obj", obj), ("my lib.mtl", mtl), ("my wood.png", &png(2, 1))]).unwrap();
    let (mesh, materials) = (&loaded.scene.meshes[0], &loaded.scene.materials);
    assert_eq!(mesh.colors, [[255, 0, 0, 255], [0, 128, 0, 255], [255; 4]]);
    assert_eq!((mesh.uvs[0][0], mesh.normals[0]), (Vec2::new(0.25, 0.75), Vec3::Z));
    assert_near(materials[0].base_color.truncate(), [1.0, 0.5, 0.0]);
    let texture = materials[0].base_color_texture.unwrap();
    assert_eq!(texture.texture_from_uv.transform_point2(mesh.uvs[0][0]), Vec2::splat(0.5));
    assert_eq!((loaded.scene.images.len(), materials[1].base_color_texture), (1, None));
    assert_eq!(loaded.notes.len(), 1, "{:?}", loaded.notes);
}

#[test]
fn a_missing_library_is_a_note_and_a_huge_texture_an_error() {
    let obj = format!("mtllib a.mtl\nusemtl m\n{OBJ}");
    assert!(load("a.obj", &obj).unwrap().notes[0].contains("`a.mtl`: no such file"));
    let files = [
        ("a.obj", obj.as_bytes()),
        ("a.mtl", b"newmtl m\nmap_Kd a.png"),
        ("a.png", &png(20_000, 1)),
    ];
    assert_refused(load_with(&files), &["a.png", "limit of 16384"]);
}

#[test]
fn ply_strips_keep_their_winding() {
    let text = PLY.replace("face", "tristrips").replace("4 0 1 2 3", "8 0 1 3 2 -1 0 1 2");
    let scene = load("a.ply", text).unwrap().scene;
    assert_eq!(scene.triangles(), 3);
    assert!(triangles(&scene.meshes[0]).all(|[a, b, c]| (b - a).cross(c - a).z > 0.0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Bars of whole heights make a concave outline with many corners in line.
    #[test]
    fn a_polygon_is_covered_exactly_by_n_minus_2_triangles(bars in vec(1..4_u8, 1..9), start: usize, flip: bool) {
        let tops = (0_u8..).zip(&bars).flat_map(|(x, &height)| [(x, height), (x + 1, height)]);
        let mut outline = Vec::from_iter([(0, 0)].into_iter().chain(tops).chain([(bars.len() as u8, 0)]));
        outline.dedup();
        let count = outline.len();
        outline.rotate_left(start % count);
        if flip {
            outline.reverse();
        }
        let vertices: String = outline.iter().map(|(x, y)| format!("v {x} {y} 5\n")).collect();
        let face: String = (1..=count).map(|index| format!(" {index}")).collect();
        let scene = load("a.obj", format!("{vertices}f{face}")).unwrap().scene;
        prop_assert_eq!(scene.triangles() as usize, count - 2);
        prop_assert_eq!(area(&scene), f32::from(bars.iter().sum::<u8>()));
        let side = if flip { 1.0 } else { -1.0 };
        prop_assert!(triangles(&scene.meshes[0]).all(|[a, b, c]| (b - a).cross(c - a).z * side >= 0.0));
    }
}

#[test]
fn a_missing_or_unreadable_texture_or_an_unreadable_library_is_refused() {
    let obj = format!("mtllib a.mtl\nusemtl m\n{OBJ}");
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
    let (obj, mtl) = (("a.obj", obj.as_bytes()), ("a.mtl", &b"newmtl m\nmap_Kd a.png"[..]));
    assert_refused(load_with(&[obj, mtl]), &["a.obj", "`a.png`: no such file"]);
    assert_refused(load_with(&[obj, ("a.mtl", pointer)]), &["a.mtl", "LFS"]);
    for (bytes, cause) in [(&pointer[..], "LFS"), (b"text", "not PNG"), (&png(64, 64)[..60], "")] {
        assert_refused(load_with(&[obj, mtl, ("a.png", bytes)]), &["a.obj", "`a.png`", cause]);
    }
}
