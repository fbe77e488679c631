//! Clips and variants follow their names when a model is exported again.

use glam::Vec3;
use pyrolith_assets::{Assets, Mesh, Transform};
use pyrolith_scene::*;
use serde_json::{Value, json};

use crate::support::*;

/// Writes the arm with its clips and its variants "red" and "blue" in one order or the other.
fn export(folder: &Folder, is_reversed: bool) {
    let text = std::fs::read_to_string(version_1().join("arm.gltf")).unwrap();
    let mut arm: Value = serde_json::from_str(&text).unwrap();
    let mut variants = [("red", 1), ("blue", 2)];
    if is_reversed {
        variants.reverse();
        arm["animations"].as_array_mut().unwrap().reverse();
    }
    let plain = |color| json!({"pbrMetallicRoughness": {"baseColorFactor": color}});
    arm["materials"].as_array_mut().unwrap().extend([[1, 0, 0, 1], [0, 0, 1, 1]].map(plain));
    arm["extensions"]["KHR_materials_variants"] =
        json!({"variants": variants.map(|(name, _)| json!({"name": name}))});
    let mappings = [0, 1].map(|index| json!({"material": variants[index].1, "variants": [index]}));
    arm["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_materials_variants": {"mappings": mappings}});
    // The length differs too, so that a reload does not depend on the clock.
    let padding = if is_reversed { " " } else { "" };
    std::fs::write(folder.path("arm.gltf"), format!("{arm}{padding}")).unwrap();
}

fn rename(folder: &Folder, old: &str, new: &str) {
    std::fs::write(folder.path("arm.gltf"), folder.text("arm.gltf").replace(old, new)).unwrap();
}

/// Half way through "slide", the lower arm is at x = 2. At rest and in "turn" it is at 1.
fn lower_x(scene: &mut Scene) -> f32 {
    scene.update(0.0);
    let root = scene.entities_with::<AnimationPlayer>()[0];
    scene.transform(scene.find_below(root, "lower").unwrap()).unwrap().translation.x
}

fn sliding(folder: &Folder, assets: &Assets) -> Scene {
    export(folder, false);
    let mut scene = Scene::new();
    let root = scene.spawn_model(folder.arm(assets), Transform::IDENTITY).root();
    scene.insert(root, AnimationPlayer::paused_at(0, 0.5)).unwrap();
    assert_eq!(lower_x(&mut scene), 2.0);
    folder.save(&scene, "a.json");
    scene
}

#[test]
fn a_clip_follows_its_name_in_a_file_and_through_a_reload() {
    let (folder, assets) = (Folder::new(), Assets::new());
    let mut open = sliding(&folder, &assets);
    export(&folder, true);
    assert_eq!(assets.reload_changed(), 1);
    assert_eq!(lower_x(&mut open), 2.0);
    folder.save(&open, "b.json");
    for name in ["a.json", "b.json"] {
        let mut document = folder.open(name).unwrap();
        assert_eq!((lower_x(&mut document.scene), document.warnings), (2.0, vec![]));
    }
}

#[test]
fn a_clip_that_is_fading_out_follows_its_name() {
    let (folder, assets) = (Folder::new(), Assets::new());
    let mut scene = sliding(&folder, &assets);
    let root = scene.entities_with::<AnimationPlayer>()[0];
    scene.insert(root, AnimationPlayer::new(0)).unwrap();
    scene.get_mut::<AnimationPlayer>(root).unwrap().cross_fade(1, 1.0);
    scene.update(0.25);
    folder.save(&scene, "a.json");
    export(&folder, true);
    assert_eq!(lower_x(&mut folder.open("a.json").unwrap().scene), 1.0 + 0.75 * 0.5);
}

#[test]
fn a_clip_that_the_model_lacks_is_kept_with_a_warning() {
    let folder = Folder::new();
    sliding(&folder, &Assets::new());
    rename(&folder, "slide", "glide");
    let mut renamed = folder.open("a.json").unwrap();
    assert_eq!(lower_x(&mut renamed.scene), 1.0);
    assert!(matches!(&renamed.warnings[..], [only] if only.contains(r#"has no clip "slide""#)));
    folder.save(&renamed.scene, "a.json");

    std::fs::remove_file(folder.path("arm.gltf")).unwrap();
    folder.save(&folder.open("a.json").unwrap().scene, "a.json");
    export(&folder, true);
    assert_eq!(lower_x(&mut folder.open("a.json").unwrap().scene), 2.0);
}

#[test]
fn a_variant_follows_its_name_and_is_kept_while_the_model_lacks_it() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    export(&folder, false);
    let blue = folder.arm(&Assets::new()).get().with_variant(1).unwrap();
    // This mesh is saved as a reference into the variant.
    let borrowed = blue.nodes()[0].mesh.clone().unwrap();
    scene.spawn_model(blue, Transform::IDENTITY);
    let other = scene.spawn(Transform::IDENTITY).id();
    scene.insert(other, borrowed).unwrap();
    folder.save(&scene, "a.json");
    let colors = |scene: &Scene| {
        let color = |entity| {
            scene.get::<Mesh>(entity).unwrap().primitives()[0].material.get().base_color.truncate()
        };
        Vec::from_iter(scene.entities_with::<Mesh>().into_iter().map(color))
    };

    export(&folder, true);
    assert_eq!(colors(&folder.open("a.json").unwrap().scene), [Vec3::Z; 3]);

    rename(&folder, "blue", "navy");
    let renamed = folder.open("a.json").unwrap();
    assert_eq!(colors(&renamed.scene), [Vec3::ONE; 3]);
    assert!(renamed.warnings.iter().any(|own| own.contains(r#"has no variant "blue""#)));
    assert!(folder.save(&renamed.scene, "b.json").contains(r#""variant": "blue""#));

    std::fs::remove_file(folder.path("arm.gltf")).unwrap();
    folder.save(&folder.open("a.json").unwrap().scene, "a.json");
    export(&folder, true);
    assert_eq!(colors(&folder.open("a.json").unwrap().scene), [Vec3::Z; 3]);
}
