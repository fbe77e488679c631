//! Overrides in models that lie far from zero, whose origins a new export can move.

use glam::{DVec3, Vec3};
use pyrolith_assets::{Assets, Mesh, Transform, shapes};
use pyrolith_scene::*;
use serde_json::{Value, json};

use crate::support::*;

const FAR: f64 = 5_400_000.25;

/// Writes a model with a part at each `x`. In glTF they lie below a group, which may be animated.
fn export(folder: &Folder, name: &str, places: &[u8], z: f64, is_animated: bool) {
    let text = if name.ends_with("obj") {
        let part =
            |x: &u8| format!("o p{x}\nv {x} 0 {z}\nv {} 0 {z}\nv {x} 1 {z}\nf -3 -2 -1\n", x + 1);
        places.iter().map(part).collect()
    } else {
        let mut model: Value = serde_json::from_str(&folder.text("arm.gltf")).unwrap();
        let part = |x: &u8| json!({"name": format!("p{x}"), "mesh": 0, "translation": [x, 0, z]});
        let group = json!({"name": "group", "children": Vec::from_iter(1..=places.len())});
        model["nodes"] = std::iter::once(group).chain(places.iter().map(part)).collect();
        if !is_animated {
            model["animations"] = json!([]);
        }
        model.to_string()
    };
    std::fs::write(folder.path(name), text).unwrap();
}

/// The least corner of each named entity, in the survey's coordinates.
fn corners<const N: usize>(scene: &Scene, names: [&str; N]) -> [DVec3; N] {
    names.map(|name| scene.bounds_of(scene.find(name).unwrap()).min.as_dvec3() + scene.origin())
}

#[track_caller]
fn assert_close<const N: usize>(found: [DVec3; N], expected: [DVec3; N]) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b, 1e-3)),
        "{found:?} {expected:?}"
    );
}

#[test]
fn overrides_stay_in_place_when_an_export_moves_the_origin() {
    for name in ["site.obj", "site.gltf"] {
        let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
        export(&folder, name, &[10, 20, 30], FAR, false);
        let copy = scene.spawn_model(assets.load(folder.path(name)).unwrap(), Transform::IDENTITY);
        let part = scene.find("p20").unwrap();
        scene.update_transform(part, |own| own.scale = Vec3::splat(2.0)).unwrap();
        let prop = scene.spawn(Transform::at([1.0; 3])).named("prop").id();
        scene
            .insert(prop, Mesh::new(shapes::plane(1.0), pyrolith_assets::Material::default()))
            .unwrap();
        scene.set_parent(prop, Some(copy.nodes()[0])).unwrap();
        let names = ["p20", "p30", "prop"];
        let expected = corners(&scene, names);
        folder.save(&scene, "a.json");
        // It is also saved while the model is away.
        std::fs::remove_file(folder.path(name)).unwrap();
        folder.save(&folder.open("a.json").unwrap().scene, "b.json");

        export(&folder, name, &[200, 210, 220, 230, 30, 20, 10], FAR, false);
        assets.reload_changed();
        scene.update(0.0);
        assert!(scene.find("p200").is_some());
        assert_close(corners(&scene, names), expected);
        for file in ["a.json", "b.json"] {
            assert_close(corners(&folder.open(file).unwrap().scene, names), expected);
        }
    }
}

/// Version 1 gave an animated model no origin, so its overrides are in the file's coordinates.
#[test]
fn version_1_overrides_of_an_animated_model_keep_their_places() {
    for z in [2000.25, FAR] {
        let folder = Folder::new();
        export(&folder, "site.gltf", &[10, 20, 30], z, true);
        let entities = json!([
            {"id": "1", "model": {"path": "site.gltf"}},
            {"id": "1/0", "transform": {"translation": [0, 5, 0]}},
            {"id": "1/2", "transform": {"translation": [25, 0, z]}},
            {"id": "2", "name": "prop", "parent": "1/0", "transform": {"translation": [7, 0, z]}},
        ]);
        std::fs::write(
            folder.path("a.json"),
            json!({"version": 1, "entities": entities}).to_string(),
        )
        .unwrap();
        folder.save(&folder.open("a.json").unwrap().scene, "b.json");
        for scene in ["a.json", "b.json"].map(|file| folder.open(file).unwrap().scene) {
            let place =
                |name| scene.world_transform(scene.find(name).unwrap()).unwrap().translation;
            let places = ["p20", "p30", "prop"].map(|name| place(name).as_dvec3() + scene.origin());
            assert_close(places, [25.0, 30.0, 7.0].map(|x| DVec3::new(x, 5.0, z)));
        }
    }
}
