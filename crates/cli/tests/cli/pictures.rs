//! The options that pose a model, light it, and choose the picture's format.

use pyrolith::{HdrImage, Image};
use serde_json::{Value, json};

use crate::support::*;

const AHEAD: &str = "--size 8x8 --samples 1 --eye 0.25,0.25,1 --target 0.25,0.25,0 --fov 5";

/// The usual model, with a green variant, and an animation that takes the first triangle away.
fn folder_with_variant_and_animation() -> Folder {
    let folder = Folder::new();
    let mut model: Value =
        serde_json::from_slice(&std::fs::read(folder.path("model.gltf")).unwrap()).unwrap();
    let mut push = |list: &str, item| model[list].as_array_mut().unwrap().push(item);
    push("materials", json!({"emissiveFactor": [0, 1, 0]}));
    push("buffers", json!({"byteLength": 32, "uri": "keys.bin"}));
    push("bufferViews", json!({"buffer": 1, "byteLength": 32}));
    push(
        "accessors",
        json!({"bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR"}),
    );
    push(
        "accessors",
        json!({"bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}),
    );
    let variants = |content| json!({"KHR_materials_variants": content});
    model["extensions"] = variants(json!({"variants": [{"name": "green"}]}));
    model["meshes"][0]["primitives"][0]["extensions"] =
        variants(json!({"mappings": [{"material": 1, "variants": [0]}]}));
    model["animations"] = json!([{
        "name": "leave",
        "samplers": [{"input": 1, "output": 2}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }]);
    folder.write("model.gltf", model.to_string());
    let keys = [0f32, 2.0, 0.0, 0.0, 0.0, 0.0, 50.0, 0.0];
    folder.write("keys.bin", keys.map(f32::to_le_bytes).as_flattened());
    folder
}

#[test]
fn variants_and_animations_are_chosen_by_name_or_index() {
    let folder = folder_with_variant_and_animation();
    let shown = |options: &str| {
        let fixed = format!("{AHEAD} --env none --tonemap linear --background transparent");
        folder.render("model.gltf", &format!("{fixed} {options}")).pixel(4, 4)
    };
    assert_eq!(shown("--animation leave"), [255, 0, 0, 255]);
    assert_eq!([shown("--variant green"), shown("--variant 0")], [[0, 255, 0, 255]; 2]);
    assert_eq!([shown("--time 1")[3], shown("--time 9 --animation 0")[3]], [0; 2]);
    folder.run("render model.gltf -o out.png --variant red").exits(1, r#"It has: 0 "green""#);
    folder.run("render model.gltf -o out.png --animation 1").exits(1, r#"It has: 0 "leave""#);

    let framed = folder.render(
        "model.gltf",
        "--size 400x400 --samples 1 --time 0.1 --azimuth 0 --background transparent",
    );
    assert!(
        (0..100).any(|y| (0..400).any(|x| framed.pixel(x, y)[3] > 0)),
        "the pose is not in view"
    );
    let report = folder.run("info model.gltf --json").json();
    assert_eq!(report["animations"], json!([{"index": 0, "name": "leave", "duration_s": 2.0}]));
    assert_eq!(report["variants"], json!(["green"]));
}

#[test]
fn exr_holds_exposed_linear_light_and_jpeg_the_same_picture_as_png() {
    let folder = Folder::new();
    HdrImage::from_fn([8, 4], |_, _| [0.25, 3.0, 0.5, 1.0]).save(folder.path("sky.exr")).unwrap();
    let sky = "render model.gltf --size 8x8 --camera 1 --env sky.exr --exposure 1 --validate";
    for name in ["out.exr", "out.png", "out.JPG"] {
        folder.run(&format!("{sky} -o {name}")).exits(0, "");
    }
    let linear = HdrImage::load(folder.path("out.exr")).unwrap().pixel(3, 3);
    assert!(linear.iter().zip([0.5, 6.0, 1.0, 1.0]).all(|(a, b)| (a / b - 1.0).abs() < 2e-3));
    assert!(std::fs::read(folder.path("out.JPG")).unwrap().starts_with(&[0xFF, 0xD8]));
    let [png, jpeg] = ["out.png", "out.JPG"].map(|name| Image::load(folder.path(name)).unwrap());
    assert_eq!(agreement(&png, &jpeg, 3), 1.0);

    folder.run(&format!("{sky} -o sky.exr")).exits(2, "would overwrite the input");
    folder.run("render -o out.png --env gone.hdr").exits(1, "cannot read \"gone.hdr\"");
    folder.run("render -o out.png --size 16385x4").exits(1, "from 1 to 16384");
}

#[test]
fn the_ground_adds_a_shadow_to_a_transparent_background() {
    let folder = Folder::new();
    let shaded = |options: &str| {
        let fixed = "--size 96x96 --samples 1 --azimuth 60 --elevation 40 --background transparent";
        share(&folder.render("model.gltf", &format!("{fixed} {options}")), |p| {
            (20..255).contains(&p[3])
        })
    };
    assert!(shaded("--ground") > 0.005);
    assert_eq!([shaded(""), shaded("--ground --shadows off --ao off")], [0.0; 2]);
}

#[test]
fn only_verbose_may_come_before_a_command() {
    let folder = Folder::new();
    folder.run("-v info model.gltf").exits(0, "");
    folder.run("--size 4x4 render -o out.png").exits(2, "after 'render'");
}

#[test]
fn the_sky_has_a_sun_and_options_that_would_do_nothing_are_refused() {
    let folder = Folder::new();
    let brightest = |options: &str| {
        let towards_x = "--size 9x9 --samples 1 --eye 5,5,5 --target 6,6,5 --fov 2 --env sky";
        folder.run(&format!("render model.gltf -o out.exr {towards_x} {options}")).exits(0, "");
        HdrImage::load(folder.path("out.exr")).unwrap().pixel(4, 4)[1]
    };
    let sun = brightest("--sun 90,45 --exposure -8");
    assert!(sun > 100.0 && brightest("--sun -90,45 --exposure -8") < 0.01);
    let turned = brightest("--sun -30,45 --env-rotation 120 --env-intensity 0.5 --exposure -8");
    assert!((turned / sun - 0.5).abs() < 0.01);

    for (options, message) in [
        ("--sun 0,10", "Add --env sky"),
        ("--env sky --sun 0,91", "an elevation from -90 to 90"),
        ("--fog-height 2", "Give its density with --fog"),
        ("--render-scale 2", "from 0.25 to 1"),
        ("--point-size 0", "auto, or a number from 1 to 64"),
    ] {
        folder.run(&format!("render model.gltf -o out.png {options}")).exits(2, message);
    }
}

/// The mean is that of Mitsuba 3 with the same camera, a lamp that shines downwards, and 12 bounces.
#[test]
fn the_cornell_box_is_clean_and_as_bright_as_in_mitsuba() {
    let Some(model) = pyrolith_testing::test_asset("scenes/cornell-box/CornellBox-Original.obj")
    else {
        return;
    };
    let folder = Folder::new();
    let [first, second] = [0, 1].map(|seed| {
        let view = "--eye 0,1,2.5 --target 0,1,0 --fov 40 --env none --size 48x48 --exposure 0";
        let options =
            format!("render -o out.exr {view} --integrator path --samples 128 --noise-seed {seed}");
        run(folder.command(&options).arg(&model)).exits(0, "");
        // The lamp is in the top rows.
        let image = HdrImage::load(folder.path("out.exr")).unwrap();
        Vec::from_iter(image.pixels()[6 * 48..].iter().flat_map(|pixel| pixel[..3].to_vec()))
    });
    let mean = first.iter().sum::<f32>() / first.len() as f32;
    // The difference of two pictures has twice the variance of one.
    let squares: f32 = first.iter().zip(&second).map(|(a, b)| (a - b).powi(2)).sum();
    assert!((squares / (2 * first.len()) as f32).sqrt() < 0.09 * mean);
    assert!((mean / 0.07438 - 1.0).abs() < 0.02, "{mean}");
}
