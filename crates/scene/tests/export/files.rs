//! The file itself: its two formats, and what stops it from being written.

use pyrolith_assets::{Assets, Image, Material, Slot, Texture};
use pyrolith_scene::{Camera, Document, Environment, Scene};
use pyrolith_testing::gltf_errors;

use crate::support::*;

#[test]
fn a_text_file_needs_no_other_and_holds_the_saved_view() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.GLTF");
    let mut document = Document::default();
    let texture = Texture::new(Image::from_fn([1, 1], |_, _| [9; 4]));
    add(&mut document.scene, "part", Material::default().with_texture(Slot::BaseColor, texture));
    let view = Camera::looking_at([1.0, 2.0, 3.0], [0.0; 3]);
    document.camera = Some(view);
    assert_eq!(document.export(&path).unwrap(), [""; 0]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert_eq!(gltf_errors([&path]).unwrap_or_default(), "");

    let again = Document::open(&path, &Assets::new()).unwrap().scene;
    assert_same_shape(&document.scene, &again, 0.0);
    let read = again.camera(again.find("View").unwrap()).unwrap();
    assert_eq!((read.position, read.lens), (view.position, view.lens));
    assert!(read.forward().abs_diff_eq(view.forward(), 1e-6));

    (document.settings.environment, document.settings.exposure) = (Environment::None, 1.0);
    let warnings = document.export(&path).unwrap();
    assert!(warnings[0].contains("environment") && warnings[1].contains("settings"));
}

#[test]
fn another_extension_a_missing_folder_and_a_missing_model_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    let error =
        |scene: &Scene, name| scene.export(folder.path().join(name)).unwrap_err().to_string();
    assert!(error(&Scene::new(), "scene.obj").contains("must end in .glb, .gltf or .ply"));
    assert!(error(&Scene::new(), "nowhere/scene.glb").contains("cannot write"));

    let path = folder.path().join("scene.json");
    let text = r#"{"version": 1, "entities": [{"id": "1", "model": {"path": "gone.obj"}}]}"#;
    std::fs::write(&path, text).unwrap();
    let scene = Document::open(&path, &Assets::new()).unwrap().scene;
    assert!(error(&scene, "scene.glb").contains("gone.obj"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
