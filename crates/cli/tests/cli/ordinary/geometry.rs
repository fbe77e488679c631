//! Faces, normals, nodes and numbers that are not as a specification has them.

use pyrolith::Model;
use pyrolith::glam::Vec3;
use serde_json::json;

use super::support::*;

const TWINS: &str = "reversed twin";
const NOT_FINITE: &str = "not finite";

#[test]
fn of_doubled_faces_only_the_twin_that_faces_the_camera_is_drawn() {
    let ball = picture("doubled-faces/ball.obj", "")
        .covers(BALL)
        .has_color([0.8, 0.05, 0.05])
        .warns(&[TWINS]);
    assert!(ball.share_facing_away() < 0.01);
    let pane = picture("doubled-faces/pane.obj", "");
    assert_eq!(pane.share(pane.image.pixels(), |pixel| pixel[3].abs_diff(128) <= 1), 1.0);
    assert!(picture("doubled-faces/smooth.obj", "").share_facing_away() < 0.03);
}

/// A reversed quad is cut along its other diagonal, and the large ball is searched by a sample.
#[test]
fn twins_are_found_in_every_format_however_they_were_triangulated() {
    let (folder, cube) = (Folder::new(), Polygons::cube().reversed().doubled());
    let pictures = [
        folder.picture_of("own.stl", cube.text_stl()),
        folder.picture_of(
            "own.ply",
            Polygons::ball(48).reversed().doubled().ply(&[], |_| String::new()),
        ),
        folder.picture_of("own.obj", format!("s 1\n{}", Polygons::ball(12).doubled().obj())),
        folder.picture_of_gltf(&cube.gltf().with("/materials/0/doubleSided", true.into()), ""),
    ];
    for picture in pictures {
        assert!(picture.warns(&[TWINS]).covers_over(3000).share_facing_away() < 0.03);
    }
}

#[test]
fn twins_that_share_their_normals_keep_their_own_sides() {
    let (folder, ball) = (Folder::new(), Polygons::ball(12));
    let [outside, inside] =
        [ball.clone(), ball.clone().reversed()].map(|own| own.obj_faces(|n| format!("{n}//{n}")));
    let vertices = ball.obj_vertices("v") + &ball.obj_vertices("vn");
    folder.write("own.obj", format!("newmtl in\nKd 0 0 1\nnewmtl out\nKd 1 0 0\n{vertices}usemtl out\n{outside}usemtl in\n{inside}"));
    folder.picture("own.obj", "").has_color([1.0, 0.0, 0.0]);
    let from_inside =
        folder.picture("own.obj", "--eye 0,0,0 --target 0,0,-1").has_color([0.0, 0.0, 1.0]);
    assert_eq!(from_inside.share(&from_inside.normals, |normal| normal.z > 0.0), 1.0);
}

#[test]
fn faces_with_no_twin_stay_double_sided() {
    let mut sheet = Polygons { positions: Vec::new(), faces: Vec::new() };
    for [x, y] in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
        let square = [[x, y, 0.0], [x + 1.0, y, 0.0], [x + 1.0, y + 1.0, 0.0], [x, y + 1.0, 0.0]];
        sheet = sheet.with_face(&square).reversed();
    }
    let folder = Folder::new();
    let whole = folder.picture_of("own.obj", sheet.obj()).warns(&[]);
    sheet.faces.push(vec![0, 1, 2, 3]);
    sheet.faces.push(vec![3, 2, 1, 0]);
    folder.picture_of("own.obj", sheet.obj()).warns(&[TWINS]).covers(whole.pixels());

    let outer = [[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [2.0, 2.0, 0.0], [-2.0, 2.0, 0.0]];
    let mut framed =
        Polygons { positions: Vec::new(), faces: Vec::new() }.with_face(&outer).reversed();
    let backing = folder.picture_of("own.obj", framed.obj());
    framed.positions.extend(outer.map(|corner| corner.map(|own| 0.7 * own)));
    framed
        .faces
        .extend((0..4).map(|side| vec![side, (side + 1) % 4, 4 + (side + 1) % 4, 4 + side]));
    folder.picture_of("own.obj", framed.obj()).warns(&[]).covers(backing.pixels());
}

#[test]
fn twins_may_be_bent_quads_long_polygons_or_a_small_part() {
    let folder = Folder::new();
    let mut bent = Polygons::ball(8);
    for (index, position) in bent.positions.iter_mut().enumerate().skip(16).take(7 * 16) {
        *position =
            position.map(|own| own * if (index + index / 16) % 2 == 0 { 1.0 } else { 0.93 });
    }
    let rim: Vec<_> = (0..300)
        .map(|step| (step as f32 * 1.2).to_radians().sin_cos())
        .map(|(x, y)| [x, y, 0.0])
        .collect();
    let disc = Polygons { positions: Vec::new(), faces: Vec::new() }.with_face(&rim);
    for shape in [bent, disc] {
        let doubled = folder.picture_of("own.obj", shape.doubled().obj()).covers_over(3000);
        assert!(doubled.share_facing_away() < 0.03, "{}", doubled.share_facing_away());
    }
    let mut scan = Polygons::ball(100);
    let part = Polygons::ball(12).reversed();
    for face in &part.faces {
        for corners in [[0, 1, 2], [0, 2, 3], [2, 1, 0], [3, 2, 0]] {
            scan = scan.with_face(
                &corners.map(|i| part.positions[face[i]]).map(|[x, y, z]| [x + 2.0, y, z]),
            );
        }
    }
    assert!(folder.picture_of("own.stl", scan.binary_stl(b"", |_| 0)).share_facing_away() < 0.05);
}

#[test]
fn twins_may_be_in_other_meshes_that_are_copied_or_move_together() {
    let inside = Polygons::cube().reversed().gltf().with("/materials/0/doubleSided", true.into());
    let outside: Vec<_> = Polygons::cube().triangles().flatten().collect();
    let nodes = json!([
        {"children": [1, 2]}, {"mesh": 0}, {"children": [3]}, {"mesh": 1},
        {"children": [5, 6], "translation": [2, 0, 0]}, {"mesh": 1}, {"mesh": 0},
    ]);
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    let gltf = (inside.with("/nodes", nodes).with("/animations/0/channels/0", channel))
        .with_floats("/meshes/1/primitives/0/attributes/POSITION", &outside)
        .with_floats("/animations/0/samplers/0/input", &[[0.0], [1.0]])
        .with_floats("/animations/0/samplers/0/output", &[[0.0; 3], [1.0; 3]]);
    assert_eq!(Folder::new().picture_of_gltf(&gltf, "").warns(&[TWINS]).share_facing_away(), 0.0);
}

#[test]
fn numbers_that_are_not_finite_are_one_warning() {
    picture("not-finite/v.obj", "").covers(BALL).warns(&[NOT_FINITE]);
    picture("not-finite/vt.obj", "").covers(CUBE).warns(&[NOT_FINITE]);
    picture("not-finite/vn.obj", "").covers(CUBE).warns(&[NOT_FINITE]);
    let cloud = Model::load(case("not-finite/organised.ply")).unwrap();
    let points = cloud.nodes()[0].mesh.as_ref().unwrap().primitives()[0].geometry.get();
    assert_eq!((points.vertices().positions.len(), cloud.warnings().len()), (2571, 1));

    let (folder, nowhere) = (Folder::new(), [f32::NAN, 0.0, f32::INFINITY]);
    let cube = Polygons::cube().with_face(&[[9.0; 3], [0.0, 9.0, 0.0], nowhere, [9.0, 0.0, 0.0]]);
    let pictures = [
        folder.picture_of("own.obj", cube.obj().replace("NaN", "-1.#IND00")),
        folder.picture_of(
            "own.ply",
            cube.ply(&["float nx", "float ny", "float nz"], |_| "nan nan nan".into()),
        ),
        folder.picture_of("own.stl", cube.text_stl()),
        folder.picture_of("own.stl", cube.binary_stl(b"", |_| 0)),
        folder.picture_of_gltf(&cube.gltf(), ""),
    ];
    pictures.into_iter().for_each(|picture| _ = picture.covers(CUBE).warns(&[NOT_FINITE]));
    folder.write("own.obj", "v nan 0 0\nv 0 nan 0\nv 0 0 nan\nf 1 2 3\n");
    folder.try_picture("own.obj", "").exits(1, "a position that is not finite");
}

#[test]
fn zero_normals_give_flat_faces() {
    let ball =
        picture("zero-normals/zero-normals.glb", "").covers(BALL).warns(&["normals are zero"]);
    assert!(ball.share_facing_away() < 0.01);
    assert!(ball.share(&ball.normals, |normal| normal.x < -0.2) > 0.05);

    let (folder, cube) = (Folder::new(), Polygons::cube());
    let flat = folder.picture_of_gltf(&cube.gltf(), "");
    let mut normals = [[0.0; 3]; 36];
    normals[6..12].fill([1.0, 0.0, 0.0]);
    let partly = cube.gltf().with_floats(&attribute("NORMAL"), &normals);
    folder.picture_of_gltf(&partly, "").warns(&["normals are zero"]).looks_like(&flat);
}

#[test]
fn a_cloud_keeps_its_points_beside_a_few_edges() {
    picture("points-and-edges/one-edge.ply", "").covers_over(500);
    let cloud = Polygons::ball(24).obj_vertices("v");
    Folder::new()
        .picture_of("own.obj", cloud + "l 50 51\n")
        .covers_over(500)
        .warns(&["taken for points"]);
}

#[test]
fn sparse_points_can_be_seen_in_a_large_picture() {
    let (folder, pixels) = (Folder::new(), 1920 * 1080);
    let mut command = folder.command(&format!("render -o x.png --size 1920x1080 --aov id {QUICK}"));
    run(command.arg(case("sparse-points/plain-2048.ply"))).exits(0, "");
    let covered = folder.array::<u32>("x.id.npy").into_iter().filter(|&id| id != 0).count();
    assert!(covered > pixels / 50, "{covered} pixels");
}

#[test]
fn plain_and_compressed_splats_are_drawn_as_surfaces() {
    picture("splats/ball.ply", "").covers_over(3000).warns(&[]);
    picture("splats/compressed.ply", "").covers_over(3000).warns(&[]);
    let info = run(Folder::new().command("info --json").arg(case("splats/compressed.ply"))).json();
    assert_eq!(info["splats"], 256);
}

#[test]
fn points_and_lines_are_in_path_traced_pictures() {
    let [rasterized, traced] =
        ["", "--integrator path"].map(|options| picture("points-and-edges/one-edge.ply", options));
    traced.warns(&[]).covers_over(500).looks_like(&rasterized);
}

#[test]
fn a_matrix_keeps_its_shear() {
    picture("matrix-shear/leaning.glb", "").covers(3943);
    let (folder, mut leaning) = (Folder::new(), Polygons::cube());
    let info = run(folder.command("info --json").arg(case("matrix-shear/leaning.glb"))).json();
    let reach: [f32; 3] = serde_json::from_value(info["bounds"]["max"].clone()).unwrap();
    assert!(Vec3::from(reach).abs_diff_eq(Vec3::new(1.0, 0.5, 0.5), 1e-6));

    let parent =
        json!({"children": [0], "matrix": [1, 0, 0, 0, 0, 1, 0.5, 0, 0, 0, 1, 0, 0, 0, 0, 1]});
    let sheared = folder.picture_of_gltf(&leaning.gltf().with("/nodes/1", parent), "");
    leaning.positions.iter_mut().for_each(|[_, y, z]| *z += 0.5 * *y);
    sheared.looks_like(&folder.picture_of_gltf(&leaning.gltf(), ""));
}

#[test]
fn a_node_with_two_parents_is_drawn_twice_and_a_cycle_is_refused() {
    let shared =
        picture("shared-nodes/two-parents.glb", "").covers(7899).warns(&["more than once"]);
    assert_eq!(shared.meta["ids"].as_object().unwrap().len(), 2);

    // The shared node has a child, and an animation that must move both copies.
    let nodes = json!([
        {"mesh": 0}, {"children": [0], "translation": [0, 9, 0]},
        {"children": [1], "translation": [-0.8, 0, 0]}, {"children": [1], "translation": [0.8, 0, 0]},
    ]);
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    let gltf =
        (Polygons::cube().gltf().with("/nodes", nodes).with("/animations/0/channels/0", channel))
            .with_floats("/animations/0/samplers/0/input", &[[0.0]])
            .with_floats("/animations/0/samplers/0/output", &[[0.0; 3]]);
    let folder = Folder::new();
    folder.picture_of_gltf(&gltf, "--time 0").covers(7899);
    let all_listed = gltf.clone().with("/scenes/0/nodes", json!([0, 1, 2, 3]));
    folder
        .picture_of_gltf(&all_listed, "")
        .covers(7899)
        .warns(&["more than once", "both a root and a child"]);
    all_listed.with("/nodes/0/children", json!([2])).write(&folder.path("own.gltf"));
    folder.try_picture("own.gltf", "").exits(1, "its own ancestor");

    let doubling =
        (0..60).map(|node| json!({"children": [node + 1, node + 2]})).chain([json!({}), json!({})]);
    gltf.with("/nodes", doubling.collect()).write(&folder.path("own.gltf"));
    folder.run("info own.gltf").exits(1, "raise the limit expansion");
}

#[test]
fn an_avatar_of_vrm_0_faces_the_camera_and_keeps_its_coordinates() {
    let nose = |picture: Picture| picture.ids.iter().filter(|&&id| id == 2).count();
    assert!(nose(picture("vrm0-facing/avatar.vrm", "")) > 300);
    assert!(nose(picture("vrm0-facing/avatar.vrm", "--eye 0,0,-5")) > 300);

    let (folder, face) = (Folder::new(), [[0.0, 0.0, -2.0], [0.0, 1.0, -2.0], [1.0, 0.0, -2.0]]);
    let gltf = Polygons { positions: face.into(), faces: vec![vec![0, 1, 2]] }.gltf();
    folder.picture_of_gltf(&gltf.clone().with("/extensions/VRMC_vrm", json!({})), "").covers(0);
    let front =
        folder.picture_of_gltf(&gltf.with("/extensions/VRM", json!({})), "").covers_over(1000);
    let bounds = &folder.run("info own.gltf --json").json()["bounds"];
    assert_eq!((bounds["min"][2].as_f64(), bounds["max"][0].as_f64()), (Some(-2.0), Some(1.0)));
    folder.run("convert own.gltf -o own.json").exits(0, "");
    folder.picture("own.json", "").looks_like(&front);
}
