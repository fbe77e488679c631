//! Third-party sample models.

use std::path::{Path, PathBuf};

use pyrolith::Model;
use pyrolith::assets::LoadOptions;
use pyrolith_testing::test_asset;

use crate::support::*;

#[test]
fn both_rasterizers_and_the_checking_mode_show_the_same_sponza() {
    let Some(sponza) = test_asset("scenes/sponza/gltf/Sponza.gltf") else { return };
    let folder = Folder::new();
    let view = "--eye=-9,1.6,-0.3 --target=5,2.5,0 --fov 60 --size 960x540 --samples 1";
    let [compute, hardware, checked] =
        ["--raster compute", "--raster hardware", "--raster compute --check-graph"]
            .map(|options| folder.render(&sponza, &format!("{view} {options}")));

    assert!(agreement(&compute, &hardware, 8) >= 0.999, "{}", agreement(&compute, &hardware, 8));
    assert_eq!(compute, checked);
    let stands_out =
        |i: usize| move |p: [u8; 4]| (0..3).all(|j| j == i || p[i] > p[j].saturating_add(12));
    assert!(
        (0..3).all(|i| share(&compute, stands_out(i)) > 0.005),
        "a colour of curtain is missing"
    );
}

#[test]
fn compressed_models_look_like_their_plain_twins() {
    let folder = Folder::new();
    for (name, variant) in [
        ("Duck", "glTF-Draco"),
        ("Duck", "glTF-Quantized"),
        ("CesiumMan", "glTF-Draco"),
        ("MorphPrimitivesTest", "glTF-Draco"),
        ("AnimatedMorphCube", "glTF-Quantized"),
    ] {
        let Some(models) = test_asset(&format!("gltf/{name}")).map(|path| models_in(&path)) else {
            return;
        };
        let is_compressed = |path: &&PathBuf| path.parent().unwrap().ends_with(variant);
        let is_plain = |path: &&PathBuf| {
            ["glTF", "glTF-Binary"].iter().any(|plain| path.parent().unwrap().ends_with(plain))
        };
        let [compressed, plain] = [models.iter().find(is_compressed), models.iter().find(is_plain)]
            .map(|path| {
                folder.render(
                    path.unwrap(),
                    "--size 200x200 --samples 1 --time 0.7 --azimuth 30 --ao off",
                )
            });
        assert!(agreement(&compressed, &plain, 12) > 0.99, "{name} {variant}");
    }
}

#[test]
fn every_sample_loads_but_for_those_that_are_broken_or_no_meshes() {
    let Some(root) = test_asset("") else { return };
    let manifest = std::fs::read(root.join("conformance/manifest.json")).unwrap();
    let manifest: Vec<serde_json::Value> = serde_json::from_slice(&manifest).unwrap();
    // The conformance models share one folder of textures, outside their surroundings.
    let options = LoadOptions::default().asset_root(&root);
    for path in models_in(&root) {
        let entry = manifest.iter().find(|entry| path.ends_with(entry["model"].as_str().unwrap()));
        let is_broken = ["box-incomplete-positions.obj", "number_formats.obj"]
            .iter()
            .any(|name| path.ends_with(name));
        let loaded = Model::load_with(&path, &options).map(drop);
        if let Some(loadable) = entry.map_or(Some(!is_broken), |entry| entry["loadable"].as_bool())
        {
            assert_eq!(loaded.is_ok(), loadable, "{path:?}: {loaded:?}");
        }
    }
}

fn models_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_model = ["gltf", "glb", "obj", "stl", "ply"].iter().any(|&known| extension == known);
        return is_model.then(|| path.into()).into_iter().collect();
    };
    entries.flat_map(|entry| models_in(&entry.unwrap().path())).collect()
}

#[test]
fn the_cornell_box_is_lit_by_its_emitter_and_its_walls_bleed() {
    let Some(room) = test_asset("scenes/cornell-box/CornellBox-Original.obj") else { return };
    let view =
        "--integrator path --env none --eye 0,1,3.4 --target 0,1,0 --size 40x40 --samples 64";
    let folder = Folder::new();
    let [direct, whole] =
        ["--bounces 1", ""].map(|bounces| folder.render(&room, &format!("{view} {bounces}")));
    // The ceiling, beside the red wall and beside the green one.
    let [left, right] = [8, 31].map(|x| whole.pixel(x, 3));
    assert!(direct.pixel(8, 3)[0] < 3 && left[0] > 40, "{left:?}");
    assert!(left[0] > right[0] && left[1] < right[1], "{left:?} and {right:?}");
}
