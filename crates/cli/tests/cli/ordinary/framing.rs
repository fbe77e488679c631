//! What the default camera shows.

use serde_json::json;

use super::support::*;

const OUTLIERS: &str = "far from the rest";

#[test]
fn what_draws_nothing_does_not_count() {
    for name in ["far-strays/degenerate-face.obj", "far-strays/zero-scale.glb"] {
        picture(name, "").covers(BALL).warns(&[]);
    }
    let (folder, cube) = (Folder::new(), Polygons::cube());
    let collinear = cube.clone().with_face(&[[0.0; 3], [3.0, 0.0, 0.0], [9.0, 0.0, 0.0]]);
    folder.picture_of("own.stl", collinear.text_stl()).covers(CUBE).warns(&[]);
    let clear =
        json!({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}});
    let boxed = (cube
        .gltf()
        .with("/materials/1", clear)
        .with("/nodes/1", json!({"mesh": 1, "translation": [0, 40, 0]})))
    .with("/meshes/1/primitives/0", json!({"attributes": {"POSITION": 0}, "material": 1}));
    folder.picture_of_gltf(&boxed, "").covers(CUBE).warns(&[]);
}

#[test]
fn a_few_strays_do_not_set_the_size_and_normalize_agrees() {
    picture("far-strays/speck.obj", "").covers(BALL).warns(&[OUTLIERS]);
    picture("far-strays/outliers.ply", "").covers_over(1000).warns(&[OUTLIERS]);
    let normalized = picture("far-strays/speck.obj", "--normalize").covers(BALL);
    assert!((normalized.meta["world_from_file"][0][0].as_f64().unwrap() - 0.5).abs() < 1e-6);

    let (folder, cube) = (Folder::new(), Polygons::cube());
    let speck = |x: f32| [[x, 0.0, 0.0], [x, 0.01, 0.0], [x, 0.0, 0.01]];
    let scattered = cube.clone().with_face(&speck(-12.0)).with_face(&speck(-3e4));
    folder.picture_of("own.stl", scattered.text_stl()).covers(CUBE).warns(&[OUTLIERS]);
    let far_node = json!({"mesh": 0, "translation": [0, -700, 0], "scale": [0.02, 0.02, 0.02]});
    folder
        .picture_of_gltf(&cube.gltf().with("/nodes/1", far_node), "")
        .covers(CUBE)
        .warns(&[OUTLIERS]);
    let stray = json!({"mesh": 0, "translation": [400, 0, 0], "scale": [0.4, 0.4, 0.4]});
    folder
        .picture_of_gltf(&cube.gltf().with("/nodes/1", stray), "")
        .covers(CUBE)
        .warns(&[OUTLIERS]);
    for stroke in ["v 900 0 0\np -1", "v 900 0 0\nl 1 -1"] {
        folder.picture_of("own.obj", cube.obj() + stroke).covers(CUBE).warns(&[OUTLIERS]);
    }
    let mut spiked = Polygons::ball(12);
    spiked.positions[160] = [-500.0, -300.0, -900.0];
    folder.picture_of("own.obj", spiked.obj()).covers_over(3000).warns(&[OUTLIERS]);
}

#[test]
fn what_belongs_to_the_subject_stays_in_view() {
    let (folder, cube) = (Folder::new(), Polygons::cube());
    let longest_side = |gltf: Gltf| {
        let picture = folder.picture_of_gltf(&gltf, "--normalize").warns(&[]);
        picture.meta["world_from_file"][0][0].as_f64().unwrap().recip().round()
    };
    assert_eq!(
        longest_side(cube.gltf().with("/nodes/1", json!({"mesh": 0, "translation": [99, 0, 0]}))),
        100.0
    );
    let mast = json!({"mesh": 0, "translation": [0, 5, 0], "scale": [0.001, 9, 0.001]});
    assert_eq!(longest_side(cube.gltf().with("/nodes/1", mast)), 10.0);
    let room = json!({"mesh": 0, "scale": [50, 20, 50]});
    assert_eq!(longest_side(cube.gltf().with("/nodes/1", room)), 50.0);
    let plate = json!({"mesh": 0, "translation": [0, -0.7, 0], "scale": [80, 1, 60]});
    assert_eq!(longest_side(cube.gltf().with("/nodes/1", plate)), 80.0);
}

#[test]
fn a_part_that_flies_off_stays_in_a_sequence() {
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    let thrown = (Polygons::cube().gltf().with("/animations/0/channels/0", channel))
        .with("/nodes/1", json!({"mesh": 0, "scale": [0.1, 0.1, 0.1]}))
        .with_floats("/animations/0/samplers/0/input", &[[0.0], [1.0]])
        .with_floats("/animations/0/samplers/0/output", &[[1.0, 0.0, 0.0], [6.0, 0.0, 0.0]]);
    let folder = Folder::new();
    thrown.write(&folder.path("own.gltf"));
    folder
        .run(&format!(
            "render own.gltf -o x.png --size 160x120 --fps 1 --frames 2 --aov id {QUICK}"
        ))
        .exits(0, "");
    assert!(folder.array::<u32>("x_001.id.npy").contains(&2));
}

#[test]
fn a_vast_ground_is_left_out_and_an_upright_plane_is_reported() {
    let grounded = picture("far-strays/ground.glb", "").warns(&["ground plane"]);
    assert!(grounded.ids.iter().filter(|&&id| id == 1).count().abs_diff(BALL) < 30);

    let (folder, corners) =
        (Folder::new(), [[-90.0, -90.0], [-90.0, 90.0], [90.0, 90.0], [90.0, -90.0]]);
    let z_up = Polygons::cube().with_face(&corners.map(|[x, y]| [x, y, -0.5]));
    folder.picture_of("own.obj", z_up.obj()).warns(&["dwarfs the rest, which looks small"]);
    let upright = folder.picture("own.obj", "--up-axis z --normalize").warns(&["ground plane"]);
    assert!((upright.meta["world_from_file"][0][0].as_f64().unwrap() - 1.0).abs() < 1e-4);

    let mut tiled = Polygons::cube();
    for [x, z] in (0..1600).map(|tile| [tile % 40, tile / 40].map(|own| own as f32 * 2.0 - 40.0)) {
        tiled = tiled.with_face(
            &[[0.0, 0.0], [0.0, 2.0], [2.0, 2.0], [2.0, 0.0]].map(|[u, v]| [x + u, -0.5, z + v]),
        );
    }
    folder.write("own.stl", tiled.binary_stl(b"", |_| 0));
    let scan = folder.picture("own.stl", "--normalize").warns(&["ground plane"]);
    assert!(scan.meta["world_from_file"][0][0].as_f64().unwrap() > 0.9);
}

/// The unit ball, and `around` as a second node with these properties.
fn ball_within(around: &Polygons, mut node: serde_json::Value) -> Gltf {
    node["mesh"] = 1.into();
    let corners: Vec<_> = around.triangles().flatten().collect();
    (Polygons::ball(24).gltf().with("/nodes/1", node))
        .with("/meshes/1/primitives/0", json!({"material": 1}))
        .with("/materials/1", json!({"doubleSided": true, "emissiveFactor": [0.2, 0.4, 0.8]}))
        .with_floats("/meshes/1/primitives/0/attributes/POSITION", &corners)
}

/// A floor 60 units wide under the unit ball, and a wall that faces it from `distance`.
fn studio(distance: f32) -> Polygons {
    let square = [[-30.0, 0.0], [-30.0, 1.0], [30.0, 1.0], [30.0, 0.0]];
    Polygons { positions: Vec::new(), faces: Vec::new() }
        .with_face(&square.map(|[x, t]| [x, -1.0, 60.0 * t - distance]))
        .with_face(&square.map(|[x, t]| [-x, 30.0 * t - 1.0, -distance]))
}

#[test]
fn a_sky_dome_or_far_walls_are_left_out() {
    let (folder, sphere) = (Folder::new(), Polygons::ball(12));
    let mut hemisphere = sphere.clone().reversed();
    hemisphere.faces.truncate(144);
    let vast = json!({"scale": [500, 500, 500], "translation": [40, 0, 9]});
    let turned = json!({"scale": [90, 90, 90], "rotation": [0.2, 0.4, 0.4, 0.8]});
    for (around, node) in [
        (sphere.clone().reversed(), vast.clone()),
        (sphere, vast.clone()),
        (hemisphere, vast),
        (Polygons::cube().reversed(), turned),
        (studio(25.0), json!({})),
    ] {
        let framed = folder.picture_of_gltf(&ball_within(&around, node), "").warns(&["sky dome"]);
        let ball = framed.ids.iter().filter(|&&id| id == 1).count();
        assert!(ball.abs_diff(BALL) < BALL / 20, "{ball}");
    }
    let mut sky = Polygons::ball(12).reversed();
    sky.positions.iter_mut().for_each(|position| *position = position.map(|own| 70.0 * own));
    let faces = sky.obj_faces(|number| (number + 8).to_string());
    folder.write("own.obj", Polygons::cube().obj() + "o sky\n" + &sky.obj_vertices("v") + &faces);
    let normalized = folder.picture("own.obj", "--normalize").warns(&["sky dome"]);
    assert!((normalized.meta["world_from_file"][0][0].as_f64().unwrap() - 1.0).abs() < 1e-4);
}

#[test]
fn a_dome_that_was_left_out_does_not_make_the_subject_its_ground() {
    let corners: Vec<_> = Polygons::cube().triangles().flatten().collect();
    let plate = json!({"mesh": 2, "translation": [0, -2, 0], "scale": [80, 2, 60]});
    let gltf = ball_within(&Polygons::ball(12).reversed(), json!({"scale": [5e3, 5e3, 5e3]}))
        .with("/nodes/2", plate)
        .with_floats("/meshes/2/primitives/0/attributes/POSITION", &corners);
    let normalized = Folder::new().picture_of_gltf(&gltf, "--normalize").warns(&["sky dome"]);
    assert_eq!(normalized.meta["world_from_file"][0][0].as_f64().unwrap().recip().round(), 80.0);
}

#[test]
fn a_room_or_a_solid_that_may_be_the_subject_is_kept() {
    let folder = Folder::new();
    let width = |around: Polygons, scale: f32, warnings: &[&str]| {
        let gltf = ball_within(&around, json!({"scale": [scale, scale, scale]}));
        let picture = folder.picture_of_gltf(&gltf, "--normalize").warns(warnings);
        picture.meta["world_from_file"][0][0].as_f64().unwrap().recip().round()
    };
    assert_eq!(width(studio(3.0), 1.0, &["dwarfs the rest, which looks small"]), 60.0);
    let door = [[0.3, 0.0, 0.0], [0.3, 0.4, 0.0], [0.3, 0.0, 0.2]];
    assert_eq!(width(Polygons::cube().reversed().with_face(&door), 100.0, &[]), 100.0);
    assert_eq!(width(Polygons::ball(32), 50.0, &[]), 100.0);
}

#[test]
fn a_camera_of_the_file_that_sees_nothing_is_passed_over() {
    for name in ["file-camera/away.glb", "file-camera/tiny.glb"] {
        picture(name, "").covers(BALL).warns(&["passed over"]);
        assert!(picture(name, "--camera 0").warns(&[]).pixels() <= 4);
    }
    let (folder, lens) = (Folder::new(), json!({"perspective": {"yfov": 1, "znear": 0.01}}));
    let inside = Polygons::cube()
        .gltf()
        .with("/cameras", json!([lens, lens]))
        .with("/nodes/1/camera", 0.into());
    folder.picture_of_gltf(&inside, "").covers(CUBE).warns(&["passed over"]);
    let beside = (inside.clone().with("/nodes/0/rotation", json!([0, 0.3827, 0, 0.9239]))).with(
        "/nodes/1",
        json!({"camera": 0, "translation": [0.5, 0, 0.5], "rotation": [0, -0.9239, 0, 0.3827]}),
    );
    folder.picture_of_gltf(&beside, "").covers_over(3000).warns(&["passed over"]);
    let second = inside.clone().with("/nodes/2", json!({"camera": 1, "translation": [0, 0, 9]}));
    folder
        .picture_of_gltf(&second, "")
        .warns(&["passed over"])
        .looks_like(&folder.picture("own.gltf", "--camera 1"));

    // The camera backs out of the cube later, so a sequence keeps it.
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    let moving = (inside.with("/animations/0/channels/0", channel))
        .with_floats("/animations/0/samplers/0/input", &[[0.0], [1.0]])
        .with_floats("/animations/0/samplers/0/output", &[[0.0; 3], [0.0, 0.0, 9.0]]);
    moving.write(&folder.path("own.gltf"));
    let outcome =
        folder.run(&format!("render own.gltf -o s.png --size 8x8 --fps 2 {QUICK}")).exits(0, "");
    assert!(!outcome.stderr.contains("passed over"));
    assert_eq!(folder.json("s.transforms.json")["frames"][1]["transform_matrix"][2][3], 4.5);
}

#[test]
fn a_model_that_is_blank_at_rest_says_why() {
    let (folder, growing) = (Folder::new(), "blank-at-rest/grows-from-zero.glb");
    picture(growing, "").covers(0).warns(&["--time"]);
    let grown = picture(growing, "--time 1 --normalize").covers(BALL).warns(&[]);
    assert!(grown.meta["world_from_file"][0][0].as_f64().is_some_and(|scale| scale != 1.0));
    folder.try_picture(case("blank-at-rest/collinear.obj"), "").exits(1, "has any area");

    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/0/extensions/KHR_node_visibility/visible"}});
    let hidden = (Polygons::cube()
        .gltf()
        .with("/nodes/0/extensions/KHR_node_visibility/visible", false.into()))
    .with(
        "/animations/0/channels/0",
        json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}}),
    )
    .with_floats("/animations/0/samplers/0/input", &[[0.0], [1.0]])
    .with_floats("/animations/0/samplers/0/output", &[[0.0], [1.0]]);
    folder.picture_of_gltf(&hidden, "").covers(0).warns(&["--time"]);
    folder.picture("own.gltf", "--time 1").covers(CUBE).warns(&[]);
    let on_line = [0.0, 0.37, 1.0].map(|along| [0.3, 0.7, 0.11].map(|step| 100.0 + along * step));
    for corners in [[[1.0; 3]; 3], on_line] {
        let face = Polygons { positions: corners.into(), faces: vec![vec![0, 1, 2]] };
        folder.write("own.stl", face.binary_stl(b"", |_| 0));
        folder.try_picture("own.stl", "").exits(1, "has any area");
    }
}
