//! Copies of a model that loads late or is reloaded.

use glam::Vec3;
use pyrolith_assets::{Assets, Light, Mesh, Transform};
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

    let text =
        folder.text("arm.gltf").replace("[1, 0, 0]", "[2.5, 0, 0]").replace("lower", "forearm");
    std::fs::write(folder.path("arm.gltf"), text).unwrap();
    assert_eq!(assets.reload_changed(), 1);
    scene.update(0.0);
    let places = [&plain, &changed].map(|copy| {
        scene.transform(scene.find_below(copy.root(), "forearm").unwrap()).unwrap().translation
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
