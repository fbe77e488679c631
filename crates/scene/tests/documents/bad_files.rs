//! Files that cannot be read, and scenes that cannot be written.

use pyrolith_assets::{Assets, LoadOptions, Transform};
use pyrolith_scene::*;

use crate::support::*;

#[test]
fn each_fault_is_named_with_its_place() {
    let folder = Folder::new();
    let entities = |list: &str| format!("{{\"version\": 1,\n\"entities\": [{list}]}}");
    for (text, expected) in [
        ("{\"version\": 1,\n  \"entities\": [,]}".into(), "line 2 column 16"),
        (
            r#"{"version": 7, "entities": "of another kind"}"#.into(),
            "version 7, and this program reads up to version 2",
        ),
        (r#"{"asset": {"version": "2.0"}}"#.into(), "missing field `version`"),
        (String::new(), "line 1 column 0"),
        (entities(r#"{"id": "1", "tnit": [1, 0, 0]}"#), "unknown field `tnit`"),
        (entities(r#"{"id": "one"}"#), "\"one\" is not an id"),
        (entities(r#"{"id": "1"}, {"id": "1"}"#), "\"1\": its id is used twice"),
        (entities(r#"{"id": "1", "parent": "2"}"#), "\"1\": there is no entity \"2\""),
        (entities(r#"{"id": "1", "parent": "2"}, {"id": "2", "parent": "1"}"#), "its own ancestor"),
        (
            entities(r#"{"id": "1", "material_override": {"all": {"key": "red"}}}"#),
            "no material \"red\"",
        ),
    ] {
        std::fs::write(folder.path("a.json"), text).unwrap();
        let message = folder.open("a.json").unwrap_err().to_string();
        assert!(message.contains("a.json") && message.contains(expected), "{expected}: {message}");
    }
}

#[test]
fn a_file_as_other_editors_save_it_gives_the_same_scene() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let root = scene.spawn_model(folder.arm(&Assets::new()), Transform::IDENTITY).root();
    scene.insert(root, Name("Tür".into())).unwrap();
    let text = format!(
        "\u{FEFF}{}",
        folder.save(&scene, "a.json").replace('\n', "\r\n").replace("arm.", r".\\arm.")
    );
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        std::fs::write(folder.path("b.JSON"), bytes).unwrap();
        assert_eq!(describe(&folder.open("b.JSON").unwrap().scene), describe(&scene));
    }
}

#[test]
fn a_scene_that_cannot_be_saved_leaves_the_file_as_it_was() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    let before = folder.save(&scene, "a.json");
    scene.spawn(Transform::at([f32::NAN; 3]));
    let error =
        scene.save(folder.path("a.json"), &Settings::default(), None).unwrap_err().to_string();
    assert!(error.contains("not finite") && error.contains("translation"), "{error}");
    assert_eq!(folder.text("a.json"), before);
}

#[test]
fn a_component_that_does_not_fit_its_type_is_kept() {
    let folder = Folder::new();
    let component = r#""health": {"points": "many", "serial": 123456789012345678901234567890}"#;
    std::fs::write(
        folder.path("a.json"),
        format!(r#"{{"version": 1, "entities": [{{"id": "4", "components": {{{component}}}}}]}}"#),
    )
    .unwrap();
    let mut scene = folder.open("a.json").unwrap().scene;
    assert!(scene.register::<Health>("health").unwrap_err().to_string().contains("entity 4"));
    assert!(folder.save(&scene, "a.json").contains(component));
}

#[test]
fn an_asset_root_confines_what_a_scene_names() {
    let (folder, mut scene) = (Folder::new(), Scene::new());
    scene.spawn_model(folder.arm(&Assets::new()), Transform::IDENTITY);
    std::fs::create_dir(folder.path("inner")).unwrap();
    folder.save(&scene, "inner/a.json");
    let assets = Assets::with_options(LoadOptions::default().asset_root(folder.path("inner")));
    let document = Document::open(folder.path("inner/a.json"), &assets).unwrap();
    assert!(
        document.warnings[0].contains("not inside the asset root")
            && document.scene.entity_count() == 1
    );
}
