use super::{assert_near, assert_refused, cameras, forward, load, load_with, respelled};
use crate::{
    Result,
    scene::{Camera, LoadedScene, Projection},
};

const BALL: &str = "[[objects]]\nsculpt.triangles = 8\n[[paths]]\n";
const LOG: &str =
    "time,x,y,z,yaw,pitch,fov\n0,1.5,2,-3,90,0,60\n1,2.5,2,-3,0,45,60\n4,9,9,9,0,0,40\n";

fn logged(log: impl AsRef<[u8]>) -> Result<LoadedScene> {
    let text = format!("{BALL}file = 'log.csv'");
    load_with(&[("a.toml", text.as_bytes()), ("log.csv", log.as_ref())])
}

#[test]
fn an_orbit_holds_a_mesh_of_any_size_in_any_image() {
    for (size, offset) in [(1e-4, 0.0), (1.0, 0.0), (3.0, 9000.0), (1e6, 0.0)] {
        let (a, b) = (offset, offset + size);
        let loaded =
            load("a.obj", format!("v {a} {a} {a}\nv {b} {a} {b}\nv {a} {b} {b}\nf 1 2 3")).unwrap();
        assert_eq!(loaded.paths[0].frames(), 60);
        for aspect in [0.4, 1.0, 2.0] {
            for camera in loaded.paths[0].cameras(12, aspect) {
                let project = |&point| camera.clip_from_world(aspect).project_point3(point);
                let points = Vec::from_iter(loaded.scene.meshes[0].positions.iter().map(project));
                assert!(
                    points.iter().all(|p| p.abs().max_element() < 1.01 && p.z > 0.0),
                    "{points:?}"
                );
                assert!(points.iter().any(|p| p.truncate().length() > 0.25), "{points:?}");
            }
        }
    }
}

#[test]
fn an_orbit_starts_in_front_of_a_sheet() {
    for (face, side) in [("1 2 3", -1.0), ("3 2 1", 1.0)] {
        let loaded = load("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 0 1\nf {face}")).unwrap();
        assert!(cameras(&loaded)[0].position.y * side > 0.0);
    }
}

#[test]
fn a_spline_passes_through_its_keys_and_jumps_at_a_cut() {
    let key =
        |x, z, cut| format!("{{ position = [{x}, 0, {z}], target = [{x}, 0, -99], cut = {cut} }}");
    let keys =
        [key(0, 0, false), key(2, 0, false), key(2, 2, false), key(50, 0, true), key(52, 0, false)];
    let cameras =
        cameras(&load("a.toml", format!("{BALL}frames = 7\nkeys = [{}]", keys.join(","))).unwrap());
    for (frame, x) in [(0, 0.0), (2, 2.0), (4, 50.0), (5, 51.0), (6, 52.0)] {
        assert_near(cameras[frame].position, [x, 0.0, 0.0]);
    }
    assert_near(cameras[1].position, [1.125, 0.0, -0.125]);
    assert_near(forward(&cameras[3]), [0.0, 0.0, -1.0]);
}

#[test]
fn a_log_gives_a_frame_for_each_row_and_is_resampled_by_time() {
    let loaded = logged(LOG).unwrap();
    let own = cameras(&loaded);
    assert_near(own[1].position, [2.5, 2.0, -3.0]);
    assert_near(forward(&own[0]), [-1.0, 0.0, 0.0]);
    assert_near(forward(&own[1]), [0.0, 0.707, -0.707]);
    assert!(
        matches!(own[2].projection, Projection::Perspective { yfov, .. } if (yfov - 0.698).abs() < 1e-3)
    );
    assert_eq!(loaded.paths[0].cameras(2, 1.0), [own[0], own[2]]);
    assert_near(loaded.paths[0].cameras(9, 1.0)[1].position, [2.0, 2.0, -3.0]);
}

#[test]
fn a_column_that_would_have_changed_the_view_is_not_passed_over() {
    for (right, wrong) in [("pitch", "ptich"), ("pitch", "head_pitch"), ("fov", "hfov")] {
        let error = logged(LOG.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.contains(&format!("the column `{wrong}`")), "{error}");
    }
}

#[test]
fn a_log_reads_the_same_however_it_is_saved() {
    let expected = cameras(&logged(LOG).unwrap());
    let others = [
        LOG.replace(',', ";").replace('.', ","),
        LOG.replace(',', "\t"),
        LOG.replace("fov", "fov,note").replace("45,60", "45,60,\"two\n1,2,3 lines\""),
        LOG.replace(',', "  "),
        LOG.replace(',', " , ").to_uppercase(),
        LOG.replace('\n', "\r"),
        LOG.replace('\n', ",,\n,,,\n"),
        LOG.replace('-', "−"),
        LOG.replace("1.5", "\"1,5\"").replace("2.5", "\"2,5\""),
        format!("Playtest № 3, \"docks\n\n# {LOG}# end"),
        LOG.replace("time,x,y,z,yaw", "Time (s),Camera.Pos.X,Camera.Pos.Y,Camera.Pos.Z,yaw_deg"),
        LOG.replace("yaw", "Rotation.Yaw").replace("pitch", "pitch_angle"),
        LOG.lines().map(|row| format!("\"é, \"\"b\"\"\",{row}\n")).collect(),
    ];
    for bytes in respelled(LOG).into_iter().chain(others.map(String::into_bytes)) {
        assert_eq!(
            cameras(&logged(&bytes).unwrap()),
            expected,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn every_way_of_aiming_gives_the_same_view() {
    for (names, values) in [
        ("qw,qx,qy,qz", "1,0,1,0"),
        ("target_x,target_y,target_z", "-4,2,3"),
        ("Forward X,Forward Y,Forward Z", "-1,0,0"),
        ("yaw [rad]", "1.5708"),
    ] {
        let [camera]: [Camera; 1] =
            cameras(&logged(format!("px,py,pz,{names}\n1,2,3,{values}")).unwrap())
                .try_into()
                .unwrap();
        assert_near(forward(&camera), [-1.0, 0.0, 0.0]);
        assert_near(camera.rotation * glam::Vec3::Y, [0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_doubtful_log_is_refused_with_its_line_and_cause() {
    for (log, cause) in [
        ("1,2,3,4\n", "no header row"),
        ("x,y,z\n1,2,3", "line 1: no columns say where"),
        ("x,y,z,X,yaw\n", "two columns mean"),
        ("x,y,z,yaw\n", "no rows"),
        ("x,y,z,yaw\n\n1,NaN,3,4", "line 3: column `y`: `NaN` is not a finite"),
        ("x,y,z,yaw\n1,2,3,4\n#REF!,2,3,4", "line 3: column `x`: `#REF!` is not a number"),
        ("x,y,z,yaw\n1,2", "line 2: column `z`: the cell is empty"),
        ("x,y,z,yaw\n1,5,2,5,3,5,90", "decimal commas"),
        ("x;y;z;yaw\n1.234;0,5;0;0", "thousands"),
        ("x,y,z,yaw,fov\n0,0,0,0,1.05", "radians"),
        ("t,x,y,z,yaw\n2,0,0,0,0\n1,0,0,0,0", "line 3: the time goes backwards"),
    ] {
        assert_refused(logged(log), &["log.csv: ", cause]);
    }
}
