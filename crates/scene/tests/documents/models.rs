//! Copies of a model that loads late or is reloaded.

use glam::Vec3;
use pyrolith_assets::{Assets, Light, Material, Mesh, Transform};
use pyrolith_scene::*;

use crate::support::*;

#[test]
fn a_reloaded_model_changes_all_that_was_not_overridden() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    let [plain, changed] =
        [(); 2].map(|()| scene.spawn_model(folder.arm(&assets), Transform::IDENTITY));
    let &[_, lower, bulb] = changed.nodes() else { panic!() };
    scene.set_transform(lower, Transform::at([7.0; 3])).unwrap();
    scene.despawn(bulb).unwrap();
    let ring = scene.spawn(Transform::IDENTITY).id();
    scene.set_parent(ring, Some(lower)).unwrap();

    let text = folder.text("arm.gltf").replace("[1, 0, 0]", "[2.5, 0, 0]");
    std::fs::write(folder.path("arm.gltf"), text).unwrap();
    assert_eq!(assets.reload_changed(), 1);
    scene.update(0.0);
    let places = [&plain, &changed].map(|copy| {
        scene.transform(scene.find_below(copy.root(), "lower").unwrap()).unwrap().translation
    });
    assert_eq!(places, [Vec3::X * 2.5, Vec3::splat(7.0)]);
    assert_eq!((scene.parent(ring), scene.entities_with::<Light>().len()), (Some(lower), 1));
}

#[test]
fn overrides_wait_for_a_model_that_was_missing() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    let nodes = scene.spawn_model(folder.arm(&Assets::new()), Transform::IDENTITY).nodes().to_vec();
    scene.insert(nodes[1], Tint(Vec3::X)).unwrap();
    scene.remove::<Mesh>(nodes[0]);
    scene.despawn(nodes[2]).unwrap();
    folder.save(&scene, "a.json");

    std::fs::rename(folder.path("arm.gltf"), folder.path("away")).unwrap();
    let mut late = Document::open(folder.path("a.json"), &assets).unwrap().scene;
    std::fs::rename(folder.path("away"), folder.path("arm.gltf")).unwrap();
    assets.reload_changed();
    late.update(0.0);
    assert_eq!(describe(&late), describe(&scene));
}

#[test]
fn what_is_taken_comes_back_with_the_same_entities_and_components() {
    struct Secret(u8);
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let nodes = scene.spawn_model(folder.arm(&Assets::new()), Transform::IDENTITY).nodes().to_vec();
    scene.insert(nodes[2], Secret(7)).unwrap();
    let (before, removed) = (describe(&scene), scene.take(nodes[1]).unwrap());
    assert!(
        !scene.contains(nodes[2])
            && scene.insert(nodes[2], Secret(0)).is_err()
            && scene.entity_count() == 2
    );
    let other = scene.spawn(Transform::IDENTITY).id();
    assert_eq!(scene.restore(removed), Ok(nodes[1]));
    scene.despawn(other).unwrap();
    assert_eq!((describe(&scene), scene.get::<Secret>(nodes[2]).unwrap().0), (before, 7));
}

/// Writes `chair.obj`, with a triangle for each part that is as high as the part's name is long.
fn export(folder: &Folder, parts: &[&str]) {
    let part =
        |name: &&str| format!("o {name}\nv 0 0 0\nv 1 0 0\nv 0 {} 0\nf -3 -2 -1\n", name.len());
    std::fs::write(folder.path("chair.obj"), parts.iter().map(part).collect::<String>()).unwrap();
}

#[test]
fn overrides_follow_the_names_of_nodes_in_a_file_and_in_a_reload() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    export(&folder, &["leg", "seat", "backrest"]);
    scene.spawn_model(assets.load(folder.path("chair.obj")).unwrap(), Transform::IDENTITY);
    let [leg, seat, back] = ["leg", "seat", "backrest"].map(|name| scene.find(name).unwrap());
    scene.set_transform(leg, Transform::at([5.0; 3])).unwrap();
    scene.insert(seat, MaterialOverride::new(Material::default().with_emissive([1.0; 3]))).unwrap();
    scene.despawn(back).unwrap();
    folder.save(&scene, "a.json");
    let before = describe(&scene);

    export(&folder, &["backrest", "seat", "leg", "arm"]);
    assets.reload_changed();
    scene.update(0.0);
    let opened = folder.open("a.json").unwrap();
    assert_eq!(opened.warnings, [""; 0]);
    for mut scene in [scene, opened.scene] {
        scene.despawn(scene.find("arm").unwrap()).unwrap();
        assert_eq!(describe(&scene), before);
    }
}

#[test]
fn a_version_1_file_follows_names_once_it_has_been_saved_again() {
    let folder = Folder::new();
    export(&folder, &["leg", "seat"]);
    let entities = r#"{"id": "1", "model": {"path": "chair.obj"}}, {"id": "1/1", "class": 7}"#;
    std::fs::write(folder.path("a.json"), format!(r#"{{"version": 1, "entities": [{entities}]}}"#))
        .unwrap();
    folder.save(&folder.open("a.json").unwrap().scene, "a.json");
    export(&folder, &["seat", "leg"]);
    let scene = folder.open("a.json").unwrap().scene;
    assert_eq!(["leg", "seat"].map(|name| scene.class(scene.find(name).unwrap()).0), [0, 7]);
}

#[test]
fn a_label_never_changes_or_passes_to_another_entity() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let add = |scene: &mut Scene| scene.spawn(Transform::IDENTITY).with(Mesh::placeholder()).id();
    let ids = |scene: &Scene| scene.labels().iter().map(|label| label.id).collect::<Vec<_>>();
    let [first, _, third] = [(); 3].map(|()| add(&mut scene));
    scene.despawn(first).and_then(|()| scene.despawn(third)).unwrap();
    folder.save(&scene, "a.json");
    for mut scene in [scene, folder.open("a.json").unwrap().scene] {
        add(&mut scene);
        assert_eq!(ids(&scene), [2, 4]);
    }
}
