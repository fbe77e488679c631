//! Metering.

use pyrolith::HdrImage;
use serde_json::{Value, json};

use super::support::*;

fn exposure(picture: &Picture) -> f64 {
    picture.meta["exposure"].as_f64().unwrap()
}

fn white_share(picture: &Picture) -> f32 {
    picture.share(picture.image.pixels(), |pixel| pixel[..3].iter().all(|&level| level >= 245))
}

/// A cube of that albedo, with a light before its front.
fn lit_cube(albedo: f32, light: Value) -> Gltf {
    let lamp =
        json!({"translation": [2, 3, 5], "extensions": {"KHR_lights_punctual": {"light": 0}}});
    (Polygons::cube()
        .gltf()
        .with("/nodes/1", lamp)
        .with("/extensions/KHR_lights_punctual/lights/0", light))
    .with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([albedo, albedo, albedo, 1]))
}

fn sun(lux: f32) -> Value {
    json!({"type": "directional", "intensity": lux})
}

#[test]
fn lights_in_physical_units_are_metered_with_a_notice() {
    let metered = picture("blender-lights/sun-683.glb", "").warns(&["would be white"]);
    assert!(white_share(&metered) < 0.05 && exposure(&metered) < -6.0);
    let given = picture("blender-lights/sun-683.glb", "--exposure 0").warns(&[]);
    assert!(white_share(&given) > 0.5 && exposure(&given) == 0.0);

    let folder = Folder::new();
    let lamp = lit_cube(0.8, json!({"type": "point", "intensity": 54351}));
    let metered = folder.picture_of_gltf(&lamp, "").warns(&["would be white"]);
    assert!(white_share(&metered) < 0.05);
    assert!(metered.share(metered.image.pixels(), |pixel| pixel[0] > 100) > 0.9);
    folder.picture("own.gltf", "--exposure auto").warns(&[]).looks_like(&metered);
    folder.picture("own.gltf", &format!("--exposure {}", exposure(&metered))).looks_like(&metered);
    folder.run("convert own.gltf -o own.json").exits(0, "");
    folder.picture("own.json", "").looks_like(&metered);
}

#[test]
fn tinted_glass_does_not_hold_the_exposure_down() {
    let glass = (Polygons::cube().gltf())
        .with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([1, 0, 0, 1]))
        .with("/materials/0/pbrMetallicRoughness/metallicFactor", json!(0))
        .with("/materials/0/extensions/KHR_materials_transmission/transmissionFactor", json!(1));
    let folder = Folder::new();
    let [bright, dim] = ["1", "0.0625"].map(|intensity| {
        let options = format!("--exposure auto --env-intensity {intensity}");
        exposure(&folder.picture_of_gltf(&glass, &options))
    });
    assert!((dim - bright - 4.0).abs() <= 0.25, "{bright} and {dim}");
}

#[test]
fn a_colour_that_is_washed_out_is_metered_too() {
    let red = lit_cube(0.8, sun(68.0))
        .with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.8, 0.02, 0.02, 1]));
    let [red, green, ..] =
        Folder::new().picture_of_gltf(&red, "").warns(&["would be white"]).image.pixel(70, 70);
    assert!(red > 150 && green < 60, "{red} {green}");
}

/// A surface that faces E lux has the light E / π times its albedo, so the meter takes E to π.
#[test]
fn the_meter_follows_the_light_at_any_strength_and_not_the_albedo() {
    let folder = Folder::new();
    for (albedo, stops) in [(0.9, -30), (0.3, -30), (0.5, 9), (0.5, 30)] {
        let cube = lit_cube(albedo, sun(std::f32::consts::PI * 2f32.powi(-stops)));
        let found =
            exposure(&folder.picture_of_gltf(&cube, "--env none --azimuth 0 --elevation 0"));
        assert!((found - f64::from(stops)).abs() <= 0.25, "{found} for {stops}");
    }
}

#[test]
fn a_picture_that_is_fine_keeps_its_exposure() {
    let folder = Folder::new();
    let white = HdrImage::from_fn([8, 4], |_, _| [1.0; 4]);
    white.save(folder.path("white.exr")).unwrap();
    let views = [
        (lit_cube(0.5, sun(4.2)), ""),
        (lit_cube(1.0, sun(0.0)), "--env white.exr --tonemap linear"),
        (lit_cube(0.0, sun(0.0)), "--env white.exr"),
        (lit_cube(0.5, sun(0.0)), "--env none"),
        (lit_cube(0.5, sun(3.0)), "--env none --azimuth 70"),
    ];
    let glow = json!({"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 50}}});
    let lamp = (lit_cube(0.8, sun(0.0)).with("/materials/1", glow))
        .with("/meshes/1/primitives/0", json!({"attributes": {"POSITION": 0}, "material": 1}))
        .with(
            "/nodes/2",
            json!({"mesh": 1, "translation": [0, 0.85, 0], "scale": [0.7, 0.7, 0.7]}),
        );
    for (gltf, options) in views.into_iter().chain([(lamp, "")]) {
        assert_eq!(exposure(&folder.picture_of_gltf(&gltf, options).warns(&[])), 0.0, "{options}");
    }
}

#[test]
fn all_views_share_one_exposure_by_which_linear_light_can_be_undone() {
    let folder = Folder::new();
    lit_cube(0.5, sun(683.0)).write(&folder.path("own.gltf"));
    for (name, options) in [("metered", ""), ("plain", "--exposure 0")] {
        folder
            .run(&format!(
                "render own.gltf -o {name}.exr --size 9x9 --views 4 --azimuth 0 {QUICK} {options}"
            ))
            .exits(0, "");
    }
    let stops = folder.json("metered_000.meta.json")["exposure"].as_f64().unwrap() as f32;
    assert!(stops < -7.0 && !folder.path("plain_000.meta.json").exists());
    for view in 0..4 {
        assert_eq!(folder.json(&format!("metered_00{view}.meta.json"))["exposure"], stops);
        let [metered, plain] = ["metered", "plain"].map(|name| {
            HdrImage::load(folder.path(&format!("{name}_00{view}.exr"))).unwrap().pixel(4, 4)[0]
        });
        assert!((metered / stops.exp2() / plain - 1.0).abs() < 0.01, "{metered} {plain}");
    }
}

#[test]
fn a_scene_file_has_its_own_exposure_or_asks_for_metering() {
    let folder = Folder::new();
    lit_cube(0.5, sun(683.0)).write(&folder.path("own.gltf"));
    let with = |settings: Value| {
        let scene = json!({"version": 2, "settings": settings, "entities": [{"id": "1", "model": {"path": "own.gltf"}}]});
        exposure(&folder.picture_of("own.json", scene.to_string()).warns(&[]))
    };
    assert_eq!([with(json!({})), with(json!({"exposure": -2}))], [0.0, -2.0]);
    assert!(with(json!({"exposure": "auto"})) < -7.0);
}
