//! Colours on vertices and faces.

use super::support::*;

const RGBA: [&str; 4] = ["uchar red", "uchar green", "uchar blue", "uchar alpha"];
const PINK: [f32; 3] = [0.8, 0.2, 0.2];

#[test]
fn a_scan_with_a_texture_and_vertex_colours_shows_the_texture_alone() {
    picture("obj-colour-twice/model.obj", "")
        .has_color([0.305, 0.157, 0.081])
        .warns(&["colours were ignored"]);
    picture("obj-colour-twice/black-color0.glb", "").has_color([0.0; 3]).warns(&["all black"]);

    let folder = Folder::new();
    write_square(&folder, "", "map_Kd t.png");
    let painted = folder.text("own.obj").replace(" 0\nv", " 0 200 60 30\nv");
    folder.write(
        "own.obj",
        painted.replace("vt 0 0 200 60 30", "vt 0 0").replace("vt 1 0 200 60 30", "vt 1 0"),
    );
    // Without the texture, the colours are all that there is.
    folder.picture("own.obj", "").has_color(BRICK.map(|channel| 0.8 * channel));
    folder.write_image("t.png", BRICK_CODES);
    folder.picture("own.obj", "").has_color(BRICK).warns(&["colours were ignored", "run to 255"]);
}

#[test]
fn an_alpha_that_holds_data_is_not_an_opacity() {
    let alphas = |picture: &Picture, alpha: u8| {
        picture.share(picture.image.pixels(), |own| own[3].abs_diff(alpha) <= 1)
    };
    assert_eq!(
        alphas(&picture("ply-alpha/alpha1.ply", "").covers(BALL).warns(&["drawn opaque"]), 255),
        1.0
    );

    let folder = Folder::new();
    let confidences =
        Polygons::ball(12).ply(&RGBA, |vertex| format!("200 60 30 {}", 40 + vertex * 37 % 216));
    assert_eq!(
        alphas(&folder.picture_of("own.ply", confidences).warns(&["drawn opaque"]), 255),
        1.0
    );
    let labels =
        Polygons::cube().ply(&RGBA, |vertex| format!("200 60 30 {}", 30 + vertex % 4 * 30));
    assert_eq!(alphas(&folder.picture_of("own.ply", labels).warns(&["drawn opaque"]), 255), 1.0);
    // The eye looks through two walls.
    let glass = Polygons::cube().ply(&RGBA, |_| "200 60 30 128".into());
    assert!(alphas(&folder.picture_of("own.ply", glass).warns(&[]), 192) > 0.99);
    write_square(&folder, "", "Kd 1 0 0\nd 0");
    assert_eq!(alphas(&folder.picture("own.obj", "").warns(&["taken to mean opaque"]), 255), 1.0);
}

#[test]
fn zbrush_polypaint_is_vertex_colour() {
    picture("zbrush-polypaint/cube.obj", "").covers(CUBE).has_color(BRICK).warns(&[]);

    let (folder, cube) = (Folder::new(), Polygons::cube().obj());
    let line = |count| format!("#MRGB {}\r\n", "00C83C1E".repeat(count));
    folder
        .picture_of("own.obj", format!("{}{cube}{}", line(5), line(3)))
        .has_color(BRICK)
        .warns(&[]);
    folder
        .picture_of("own.obj", cube + &line(5))
        .has_color([0.5; 3])
        .warns(&["5 colours for 8 vertices"]);
}

#[test]
fn colours_that_lack_their_normalization_get_it() {
    picture("colour-not-normalized/bytes.glb", "").has_color(PINK).warns(&["not normalized"]);

    let (folder, cube, pointer) = (Folder::new(), Polygons::cube().gltf(), attribute("COLOR_0"));
    let words = cube.clone().with_accessor(&pointer, 5123, &[[52428u16, 13107, 13107, 65535]; 36]);
    for gltf in [words, cube.with_floats(&pointer, &[[204.0, 51.0, 51.0]; 36])] {
        folder.picture_of_gltf(&gltf, "").has_color(PINK).warns(&["not normalized"]);
    }
}

#[test]
fn a_long_attribute_is_cut_and_a_short_one_dropped() {
    picture("attribute-count/long-colours.glb", "")
        .covers(CUBE)
        .has_color(PINK)
        .warns(&["more values"]);

    let cube = Polygons::cube().gltf().with_floats(&attribute("COLOR_0"), &[PINK; 36]);
    let short = cube
        .with_floats(&attribute("NORMAL"), &[[0.0, -1.0, 0.0]; 35])
        .with_floats(&attribute("TEXCOORD_0"), &[[0.0; 2]]);
    let picture = Folder::new()
        .picture_of_gltf(&short, "")
        .warns(&["NORMAL has fewer", "TEXCOORD_0 has fewer"]);
    assert_eq!(picture.covers(CUBE).has_color(PINK).share_facing_away(), 0.0);
}

#[test]
fn meshlab_colours_stl_facets_that_it_marks_as_having_none() {
    picture("meshlab-stl/ball.stl", "").has_color([0.717, 0.283, 0.0]).warns(&["which were used"]);

    let (folder, cube, header) = (Folder::new(), Polygons::cube(), b"COLOR=\xc8\x3c\x1e\xff");
    let blue_but_behind =
        cube.binary_stl(header, |facet| 0x8000 | if facet == 0 { 31 } else { 31 << 10 });
    folder.picture_of("own.stl", blue_but_behind).has_color([0.0, 0.0, 1.0]);
    folder.picture_of("own.stl", cube.binary_stl(header, |_| 0xFFFF)).has_color(BRICK).warns(&[]);
}

#[test]
fn morph_targets_move_colours_and_texture_coordinates() {
    let folder = Folder::new();
    let halves = pyrolith::Image::from_fn([64, 1], |x, _| {
        if x < 32 { [255, 0, 255, 255] } else { [255, 255, 0, 255] }
    });
    folder.write("t.png", halves.to_png());
    let target = |name: &str| format!("/meshes/0/primitives/0/targets/0/{name}");
    let gltf = (Polygons::cube().gltf().with("/images/0/uri", "t.png".into()))
        .with("/textures/0/source", 0.into())
        .with(
            "/materials/0/pbrMetallicRoughness/baseColorTexture",
            serde_json::json!({"index": 0, "texCoord": 1}),
        )
        .with_floats(&attribute("COLOR_0"), &[[1.0; 3]; 36])
        .with_floats(&attribute("TEXCOORD_0"), &[[0.25; 2]; 36])
        .with_floats(&attribute("TEXCOORD_1"), &[[0.25; 2]; 36])
        .with_floats(&target("COLOR_0"), &[[-0.8, -0.4, 0.0]; 36])
        .with_floats(&target("TEXCOORD_1"), &[[1.0, 0.0]; 36]);
    folder.picture_of_gltf(&gltf, "").warns(&[]).has_color([1.0, 0.0, 1.0]);
    folder
        .picture_of_gltf(&gltf.with("/nodes/0/weights/0", 0.5.into()), "")
        .has_color([0.6, 0.8, 0.0]);
}
