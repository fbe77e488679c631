//! How the command describes, stands up and frames a file of splats.

use pyrolith::glam::{DMat4, DVec3};
use pyrolith_testing::test_asset;
use serde_json::json;

use crate::support::{Folder, QUICK};

/// Writes `cloud.ply`: round splats with a standard deviation of 1, at two corners of a box.
fn two_splats(offset: DVec3) -> Folder {
    let mut text = String::from("ply\nformat ascii 1.0\nelement vertex 2\n");
    let names =
        "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
    text.extend(names.split(' ').map(|name| format!("property double {name}\n")));
    text += "end_header\n";
    for DVec3 { x, y, z } in [offset + DVec3::new(1.0, 2.0, 3.0), offset + 5.0] {
        text += &format!("{x} {y} {z} 1 1 1 5 0 0 0 1 0 0 0\n");
    }
    let folder = Folder::new();
    folder.write("cloud.ply", text);
    folder
}

/// The position, the forward direction and the up direction of the camera that ground truth records.
fn camera(folder: &Folder, arguments: &str) -> [DVec3; 3] {
    let command = format!("render {arguments} --size 16x16 --aov depth -o x.png {QUICK}");
    let outcome = folder.run(&command).exits(0, "");
    assert!(!outcome.stderr.contains("framing"), "{}", outcome.stderr);
    let rows = serde_json::from_value(folder.json("x.meta.json")["world_from_camera"].take());
    let pose = DMat4::from_cols_array_2d(&rows.unwrap()).transpose();
    [pose.w_axis, pose.z_axis, -pose.y_axis].map(|column| column.truncate())
}

#[track_caller]
fn assert_close(found: [DVec3; 3], expected: [DVec3; 3]) {
    assert!((0..3).all(|i| found[i].abs_diff_eq(expected[i], 1e-4)), "{found:?}");
}

#[test]
fn info_and_cameras_keep_the_axes_of_the_file() {
    for offset in [DVec3::ZERO, DVec3::new(500_000.0, 4_000_000.0, 100.0)] {
        let folder = two_splats(offset);
        let info = folder.run("info cloud.ply --json").exits(0, "").json();
        let counts = ["splats", "sh_degree", "points", "triangles"].map(|key| &info[key]);
        assert_eq!(counts, [2, 0, 0, 0]);
        let [min, max] = [offset + DVec3::new(0.0, 1.0, 2.0), offset + 6.0];
        assert_eq!(info["bounds"], json!({"min": min.to_array(), "max": max.to_array()}));

        let eye = offset + DVec3::new(-20.0, 3.5, 4.0);
        let view = format!("cloud.ply --eye {},{},{}", eye.x, eye.y, eye.z);
        for (options, up) in [
            ("", DVec3::NEG_Y),
            ("--up 0,1,0", DVec3::Y),
            ("--up-axis y", DVec3::Y),
            ("--up-axis z", DVec3::Z),
        ] {
            assert_close(camera(&folder, &format!("{view} {options}")), [eye, DVec3::X, up]);
        }
    }
}

#[test]
fn an_orbit_and_a_scene_file_stand_upright() {
    let folder = two_splats(DVec3::ZERO);
    let orbit = "--azimuth 0 --elevation 0 --distance 10";
    for (options, up, front, upright_max) in [
        ("", DVec3::NEG_Y, DVec3::Z, [0.0, -1.0, 6.0]),
        ("--up-axis y", DVec3::Y, DVec3::Z, [6.0, 6.0, 6.0]),
        ("--up-axis z", DVec3::Z, DVec3::NEG_Y, [6.0, 6.0, -1.0]),
    ] {
        let eye = DVec3::new(3.0, 3.5, 4.0) + 10.0 * front;
        assert_close(camera(&folder, &format!("cloud.ply {orbit} {options}")), [eye, -front, up]);

        folder.run(&format!("convert cloud.ply {options} -o scene.json --force")).exits(0, "");
        assert!(folder.text("scene.json").contains("cloud.ply"));
        let mut info = folder.run("info scene.json --json").exits(0, "").json();
        let max: [f64; 3] = serde_json::from_value(info["bounds"]["max"].take()).unwrap();
        assert!(DVec3::from(max).abs_diff_eq(upright_max.into(), 1e-4), "{options}: {max:?}");
        assert_eq!(info["splats"], 2);
    }
}

#[test]
fn a_real_capture_is_framed_whole_with_no_warning() {
    let Some(path) = test_asset("splat/derived/guitar.ply") else { return };
    let folder = Folder::new();
    std::fs::copy(path, folder.path("guitar.ply")).unwrap();
    camera(&folder, "guitar.ply --normalize");
    // The guitar's centres reach from y = -4.29 to 0.09, so that length becomes about 1.
    let scale = folder.json("x.meta.json")["world_from_file"][1][1].as_f64().unwrap();
    assert!((4.3..4.6).contains(&scale.recip()), "{}", scale.recip());
}
