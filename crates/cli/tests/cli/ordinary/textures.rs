//! Where textures and environments are, and what their values mean.

use pyrolith::glam::Vec3;
use pyrolith::{HdrImage, Image};
use serde_json::json;

use super::support::*;

/// A Radiance file of plain rows, with three mantissas and an exponent in each pixel.
fn radiance(header: &str, resolution: &str, pixels: &[[u8; 4]]) -> Vec<u8> {
    [format!("#?RADIANCE\n{header}\n{resolution}\n").as_bytes(), pixels.as_flattened()].concat()
}

/// A cube whose coordinates are `uv(face)`, with the base colour of the image `uri`.
fn textured_cube(uri: &str, uv: impl Fn(usize) -> [f32; 2]) -> Gltf {
    (Polygons::cube().gltf().with("/images/0/uri", uri.into()).with("/textures/0/source", 0.into()))
        .with("/materials/0/pbrMetallicRoughness/baseColorTexture/index", 0.into())
        .with_floats(
            &attribute("TEXCOORD_0"),
            &Vec::from_iter((0..36).map(|corner| uv(corner / 6))),
        )
}

#[test]
fn a_float_texture_is_linear_and_keeps_its_range() {
    picture("exr-texture/model.obj", "").has_color([0.305, 0.156, 0.080]).warns(&[]);

    let folder = Folder::new();
    folder.write("t.hdr", radiance("", "-Y 1 +X 1", &[[128, 64, 32, 128]]));
    folder.picture_of_gltf(&textured_cube("t.hdr", |_| [0.5; 2]), "").has_color([0.5, 0.25, 0.125]);
    HdrImage::from_fn([2, 2], |_, _| [40.0, 1e-3, 0.0, 1.0]).save(folder.path("t.exr")).unwrap();
    folder.picture_of_gltf(&textured_cube("t.exr", |_| [0.5; 2]), "").has_color([1.0, 0.0, 0.0]);
    write_square(&folder, "", "Kd 0 0 0\nmap_Ke t.exr");
    folder
        .run(&format!("render own.obj -o x.exr --size 9x9 --env none --exposure 0 {QUICK}"))
        .exits(0, "");
    let [red, green, ..] = HdrImage::load(folder.path("x.exr")).unwrap().pixel(4, 4);
    assert!((red / 40.0 - 1.0).abs() < 0.01 && (green / 1e-3 - 1.0).abs() < 0.01, "{red} {green}");
}

#[test]
fn textures_are_found_in_their_usual_folders() {
    let gazebo =
        picture("texture-folders/gazebo/meshes/model.obj", "").warns(&["was taken for it"]);
    assert!(gazebo.share(&gazebo.base_colors, |color| color.min_element() > 0.7) < 0.5);

    let folder = Folder::new();
    folder.write_image("Textures/t.png", BRICK_CODES);
    let cube = textured_cube("C:/work/T.PNG", |_| [0.5; 2]);
    folder.picture_of_gltf(&cube, "").has_color(BRICK).warns(&["was taken for it"]);
    folder.write_image("images/t.png", [0; 3]);
    folder.picture_of_gltf(&cube, "").warns(&["could be any of"]);
    folder.write_image("images/head/t.png", BRICK_CODES);
    folder.picture_of_gltf(&textured_cube("head/t.png", |_| [0.5; 2]), "").has_color(BRICK);
}

#[test]
fn each_udim_tile_has_its_own_image() {
    let side = |picture: &Picture, normal: Vec3| {
        let mut all = picture.normals.iter().zip(&picture.base_colors);
        *all.find(|(own, _)| own.dot(normal) > 0.99).unwrap().1
    };
    let cube = picture("udim/model.obj", "").warns(&[]);
    assert!(side(&cube, Vec3::Z).abs_diff_eq(Vec3::new(0.716, 0.021, 0.021), 0.01));
    assert!(side(&cube, Vec3::X).abs_diff_eq(Vec3::new(0.021, 0.578, 0.021), 0.01));

    let folder = Folder::new();
    folder.write_image("t_1001.png", [255, 0, 0]);
    folder.write_image("t_1013.png", [0, 0, 255]);
    let tiles = |face| {
        if face == 1 {
            [2.5, -0.5]
        } else if face == 3 {
            [1.5, 0.5]
        } else {
            [0.5; 2]
        }
    };
    let cube = folder
        .picture_of_gltf(&textured_cube("t_%3CUDIM%3E.png", tiles), "")
        .warns(&["t_1002.png"]);
    assert_eq!([side(&cube, Vec3::Z), side(&cube, Vec3::X)], [Vec3::X, Vec3::Z]);
    folder.run("render own.gltf -o t_1013.png").exits(2, "t_1013.png");
}

#[test]
fn a_ktx2_texture_of_two_channels_has_green_in_its_second() {
    picture("ktx2-red-green/ktx2.gltf", "").looks_like(&picture("ktx2-red-green/png.gltf", ""));

    let folder = Folder::new();
    let [compressed, plain] = ["rg.ktx2", "rg.png"].map(|name| {
        folder.write(name, std::fs::read(case("ktx2-red-green").join(name)).unwrap());
        write_square(&folder, "", &format!("map_Kd {name}"));
        folder.picture("own.obj", "")
    });
    let color = plain.covered(&plain.base_colors).next().unwrap();
    compressed.has_color((*color).into()).warns(&[]);
}

#[test]
fn a_normal_map_turns_and_mirrors_with_its_texture() {
    #[track_caller]
    fn assert_leans(picture: Picture, expected: [u8; 3]) {
        let pixel = picture.image.pixel(80, 60);
        assert!((0..3).all(|channel| pixel[channel].abs_diff(expected[channel]) <= 1), "{pixel:?}");
    }
    const NORMALS: &str = "--debug-view normals";
    assert_leans(picture("normal-map-transform/turned.gltf", NORMALS), [37, 128, 218]);

    // The map leans towards its own right. glTF's turn takes +v, which runs down the square, to +u.
    let folder = Folder::new();
    folder.write("n.png", std::fs::read(case("normal-map-transform/n.png")).unwrap());
    let mut gltf = case_json("normal-map-transform/turned.gltf");
    gltf["materials"][0]["normalTexture"]["extensions"]["KHR_texture_transform"] =
        json!({"rotation": std::f32::consts::FRAC_PI_2, "scale": [3, 2]});
    folder.write("own.gltf", gltf.to_string());
    assert_leans(folder.picture("own.gltf", NORMALS), [128, 37, 218]);
    write_square(&folder, "", "norm -s -1 1 n.png");
    assert_leans(folder.picture("own.obj", NORMALS), [37, 128, 218]);
}

#[test]
fn deep_height_maps_give_one_normal_for_a_smooth_ramp() {
    #[track_caller]
    fn assert_is_even(picture: Picture) {
        let reds = Vec::from_iter(picture.covered(picture.image.pixels()).map(|pixel| pixel[0]));
        let (least, most) = (reds.iter().min().unwrap(), reds.iter().max().unwrap());
        assert!(most - least <= 1 && *most < 127, "{least} to {most}");
    }
    assert_is_even(picture("height-16-bit/b.obj", "--debug-view normals"));

    let folder = Folder::new();
    folder.write("b.obj", case_text("height-16-bit/b.obj"));
    folder.write("b.mtl", "newmtl a\nmap_Bump -bm 200 h.exr\n");
    let ramp =
        HdrImage::from_fn([256, 4], |x, _| Vec3::splat(0.5 + 4e-4 * x as f32).extend(1.0).into());
    ramp.save(folder.path("h.exr")).unwrap();
    assert_is_even(folder.picture("b.obj", "--debug-view normals"));
}

#[test]
fn a_16_bit_image_survives_being_saved() {
    let (folder, deep) = (Folder::new(), Image::load(case("height-16-bit/h16.png")).unwrap());
    deep.save(folder.path("copy.png")).unwrap();
    let shallow = Image::from_fn(deep.size(), |x, y| deep.pixel(x, y));
    assert!(Image::load(folder.path("copy.png")).unwrap() == deep && shallow != deep);
}

#[test]
fn an_environment_is_read_as_its_header_says() {
    let first = |name: &str| {
        Vec3::from_slice(&HdrImage::load(case("environments").join(name)).unwrap().pixel(0, 0))
    };
    assert!(
        first("aces.exr").abs_diff_eq(first("rec709.exr"), 0.01),
        "{} {}",
        first("aces.exr"),
        first("rec709.exr")
    );
    assert_eq!([first("exposure-8.hdr") * 8.0, first("bottom-up.hdr")], [first("plain.hdr"); 2]);
    let grey = first("luminance.exr");
    assert!(grey.x > 0.0 && grey == Vec3::splat(grey.x));

    let folder = Folder::new();
    let read = |header: &str, resolution: &str| {
        folder.write(
            "own.hdr",
            radiance(header, resolution, &[1, 2, 3, 4, 5, 6].map(|own| [16 * own, 0, 0, 132])),
        );
        let image = HdrImage::load(folder.path("own.hdr")).unwrap();
        (image.size(), Vec::from_iter(image.pixels().iter().map(|pixel| pixel[0])))
    };
    assert_eq!(read("", "+Y 2 -X 3"), ([3, 2], vec![6.0, 5.0, 4.0, 3.0, 2.0, 1.0]));
    assert_eq!(read("", "+X 3 +Y 2"), ([3, 2], vec![2.0, 4.0, 6.0, 1.0, 3.0, 5.0]));
    assert_eq!(read("EXPOSURE=2\nEXPOSURE= 4e0\nCOLORCORR=0.5 1 1\n", "-Y 2 +X 3").1[3], 1.0);
    // ITU-R BT.2087 gives 1.6605 for the red of Rec. 2020.
    let wide = read("PRIMARIES=.708 .292 .170 .797 .131 .046 .3127 .3290\n", "-Y 2 +X 3").1[0];
    assert!((wide - 1.6605).abs() < 1e-3, "{wide}");
}
