//! Scene files on the command line.

use crate::support::*;

const VIEW: &str = "--size 64x48 --samples 2";

#[test]
fn a_converted_model_gives_its_own_picture_wherever_the_folder_goes() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    std::fs::create_dir(folder.path("scenes")).unwrap();
    folder.run("convert model.gltf -o scenes/a.json").exits(0, "");
    let views = [
        "",
        "--camera 1",
        "--camera close",
        "--normalize --azimuth 20",
        "--up-axis z --elevation 50 --debug-view normals",
    ];
    let own = views.map(|view| folder.render("model.gltf", &format!("{VIEW} {view}")));
    let bounds = folder.run("info model.gltf --json").json()["bounds"].clone();
    std::fs::rename(folder.path(""), elsewhere.path("moved")).unwrap();
    for (view, own) in views.into_iter().zip(own) {
        assert_eq!(
            elsewhere.render("moved/scenes/a.json", &format!("{VIEW} {view}")),
            own,
            "{view}"
        );
    }
    let info = elsewhere.run("info moved/scenes/a.json --json").json();
    assert_eq!((&info["bounds"], info["triangles"].as_u64()), (&bounds, Some(2)));
}

#[test]
fn a_scene_brings_its_settings_and_options_override_them() {
    let folder = Folder::new();
    folder.write("a.json", r#"{"version": 1, "settings": {"background": {"color": [1, 2, 3]}}, "entities": [{"id": "1", "model": {"path": "model.gltf"}}]}"#);
    assert_eq!(folder.render("a.json", &format!("{VIEW} --azimuth 0")).pixel(0, 0), [1, 2, 3, 255]);
    assert_eq!(
        folder.render("a.json", &format!("{VIEW} --azimuth 0 --background #040506")).pixel(0, 0),
        [4, 5, 6, 255]
    );

    folder.run("convert a.json -o a.json").exits(2, "would overwrite the input");
    folder.run("convert model.gltf -o a.obj").exits(2, "must end in .json");
    folder.write("a.json", r#"{"version": 3}"#);
    folder.run("info a.json").exits(1, "version 3");
}
