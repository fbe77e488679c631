//! Animating or normalizing one copy of a model leaves the model and its other copies alone.

use glam::Vec3;
use pyrolith_assets::{Assets, Bounds, Handle, Material, Mesh, Model, Slot, Transform, shapes};
use pyrolith_scene::*;
use serde_json::{Value, json};

use crate::support::*;

/// Normalizing by these bounds scales by a quarter.
const FOUR_UNITS: Bounds = Bounds { min: Vec3::splat(-2.0), max: Vec3::splat(2.0) };

/// Makes the upper arm of glass with this attenuation distance, or twice that in its one variant.
/// The clip "slide" now also takes the glass's emission from (1, 0, 0) to (3, 0, 0).
fn export_glass(folder: &Folder, distance: f32) {
    let text = std::fs::read_to_string(version_1().join("arm.gltf")).unwrap();
    let mut arm: Value = serde_json::from_str(&text).unwrap();
    let volume = |distance| json!({"KHR_materials_volume": {"attenuationDistance": distance}});
    arm["materials"][0]["extensions"] = volume(distance);
    arm["materials"].as_array_mut().unwrap().push(json!({"extensions": volume(2.0 * distance)}));
    arm["extensions"]["KHR_materials_variants"] = json!({"variants": [{"name": "pale"}]});
    arm["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}});
    let channel = json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}});
    arm["animations"][0]["channels"].as_array_mut().unwrap().push(channel);
    std::fs::write(folder.path("arm.gltf"), arm.to_string()).unwrap();
}

fn glass_arm(folder: &Folder, assets: &Assets) -> Handle<Model> {
    export_glass(folder, 8.0);
    folder.arm(assets)
}

fn spawn(scene: &mut Scene, model: &Handle<Model>) -> Entity {
    scene.spawn_model(model, Transform::IDENTITY).root()
}

fn pose(scene: &mut Scene, root: Entity, seconds: f32) {
    scene.insert(root, AnimationPlayer::paused_at(0, seconds)).unwrap();
    scene.update(0.0);
}

fn glass(scene: &Scene, root: Entity) -> Handle<Material> {
    let mesh = scene.shown_mesh(scene.find_below(root, "upper").unwrap()).unwrap();
    mesh.primitives()[0].material.clone()
}

/// The red emission and the attenuation distance of a copy's glass.
fn values(scene: &Scene, root: Entity) -> (f32, f32) {
    let material = glass(scene, root).get();
    (material.emissive.x, material.attenuation_distance)
}

#[test]
fn a_node_keeps_the_materials_of_its_own_copy_under_another_parent() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    let model = glass_arm(&folder, &assets);
    let [small, plain] = [(); 2].map(|()| spawn(&mut scene, &model));
    scene.normalize(small, FOUR_UNITS).unwrap();
    let [of_small, of_plain] = [small, plain].map(|root| scene.find_below(root, "upper").unwrap());
    scene.set_parent(of_small, Some(plain)).unwrap();
    scene.set_parent(of_plain, Some(small)).unwrap();
    pose(&mut scene, small, 0.5);
    assert_eq!([plain, small].map(|root| values(&scene, root)), [(2.0, 2.0), (0.0, 8.0)]);
}

#[test]
fn copies_differ_and_the_cached_model_stays_as_it_was_loaded() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    let model = glass_arm(&folder, &assets);
    let [early, late, small, plain] = [(); 4].map(|()| spawn(&mut scene, &model));
    pose(&mut scene, early, 0.25);
    pose(&mut scene, late, 0.75);
    scene.normalize(small, FOUR_UNITS).unwrap();
    let twin = scene.duplicate(small).unwrap();
    pose(&mut scene, twin, 0.5);
    assert_eq!(
        [early, late, small, plain, twin].map(|root| values(&scene, root)),
        [(1.5, 8.0), (2.5, 8.0), (0.0, 2.0), (0.0, 8.0), (2.0, 2.0)]
    );

    let mut second = Scene::new();
    let root = spawn(&mut second, &folder.arm(&assets));
    let shared = glass(&second, root);
    assert_eq!((values(&second, root), shared.version()), ((0.0, 8.0), 0));
    assert_eq!(glass(&scene, plain), shared);
    let image =
        |material: Handle<Material>| material.get().textures[&Slot::BaseColor].image.clone();
    assert_eq!(image(glass(&scene, late)), image(shared.clone()));

    scene.remove::<AnimationPlayer>(early);
    scene.update(0.0);
    assert_eq!(glass(&scene, early), shared);
}

#[test]
fn a_renderer_hears_of_the_new_material_once_and_playing_keeps_its_handle() {
    let (folder, mut scene, mut cursor) = (Folder::new(), Scene::new(), ChangeCursor::default());
    let root = spawn(&mut scene, &glass_arm(&folder, &Assets::new()));
    let upper = scene.find("upper").unwrap();
    scene.insert(root, AnimationPlayer::new(0)).unwrap();
    let mut handles = Vec::new();
    for frame in 0..3 {
        scene.changes_since(&mut cursor);
        scene.update(0.25);
        assert_eq!(scene.edited_since(cursor).any(|entity| entity == upper), frame == 0);
        handles.push(glass(&scene, root));
    }
    assert_eq!(values(&scene, root), (2.5, 8.0));
    scene.get_mut::<AnimationPlayer>(root).unwrap().cross_fade(1, 0.0);
    scene.update(0.0);
    assert_eq!(values(&scene, root), (0.0, 8.0));
    assert!(handles.iter().all(|handle| *handle == glass(&scene, root)));
}

#[test]
fn the_values_are_no_overrides_and_survive_saving_a_reload_and_a_change_of_variant() {
    let (folder, assets, mut scene) = (Folder::new(), Assets::new(), Scene::new());
    let model = glass_arm(&folder, &assets);
    let root = spawn(&mut scene, &model);
    scene.normalize(root, FOUR_UNITS).unwrap();
    pose(&mut scene, root, 0.5);
    let file: Value = serde_json::from_str(&folder.save(&scene, "a.json")).unwrap();
    assert!(file.get("materials").is_none());
    for entity in file["entities"].as_array().unwrap() {
        assert!(entity.get("mesh").or(entity.get("material_override")).is_none(), "{entity}");
    }
    let opened = folder.open("a.json").unwrap().scene;
    assert_eq!(values(&opened, opened.roots()[0]), (2.0, 2.0));

    export_glass(&folder, 16.0);
    assert_eq!(assets.reload_changed(), 1);
    scene.update(0.0);
    assert_eq!(values(&scene, root), (2.0, 4.0));
    model.replace(model.get().with_variant(0).unwrap());
    scene.update(0.0);
    assert_eq!(values(&scene, root), (0.0, 8.0));
}

#[test]
fn an_edit_of_the_shared_material_reaches_a_normalized_copy_and_is_saved() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let root = spawn(&mut scene, &glass_arm(&folder, &Assets::new()));
    let shared = glass(&scene, root);
    scene.normalize(root, FOUR_UNITS).unwrap();
    shared.update(|material| material.attenuation_distance = 20.0);
    scene.update(0.0);
    assert_eq!(values(&scene, root), (0.0, 5.0));
    folder.save(&scene, "a.json");
    let opened = folder.open("a.json").unwrap().scene;
    assert_eq!(values(&opened, opened.roots()[0]), (0.0, 5.0));
}

#[test]
fn normalizing_leaves_the_other_users_of_a_material_made_in_memory_alone() {
    let mut material = Material::glass(Vec3::ONE, 0.0);
    material.attenuation_distance = 8.0;
    let (mesh, mut scene) = (Mesh::new(shapes::plane(1.0), material), Scene::new());
    let [small, plain] =
        [(); 2].map(|()| scene.spawn(Transform::IDENTITY).with(mesh.clone()).named("upper").id());
    scene.normalize(small, FOUR_UNITS).unwrap();
    assert_eq!([small, plain].map(|entity| values(&scene, entity).1), [2.0, 8.0]);
}
