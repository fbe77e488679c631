//! What an output may replace, and what must go with it.

use serde_json::json;

use crate::support::*;

#[test]
fn no_output_replaces_a_file_that_the_model_names_but_does_not_use() {
    let folder = Folder::new();
    folder.write("m.obj", TRIANGLE);
    let texture = || std::fs::read(folder.path("texture.png")).unwrap();
    let before = texture();
    for naming in ["disp", "map_Ka -s 2 2", "decal", "newmtl unused\nmap_Kd"] {
        folder.write("m.mtl", format!("newmtl m\n{naming} texture.png\n"));
        folder.run("render m.obj --size 8x8 -o texture.png").exits(2, "overwrite the input");
        folder.batch("m.obj -o out --contact-sheet texture.png").exits(2, "overwrite the input");
    }
    let mut model = folder.json("model.gltf");
    model["materials"][0] = json!({});
    folder.write("model.gltf", model.to_string());
    folder.run("render model.gltf --size 8x8 -o texture.png").exits(2, "overwrite the input");
    assert_eq!(texture(), before);
}

#[test]
fn convert_replaces_a_scene_that_differs_only_by_force() {
    let folder = Folder::new();
    for _ in ["new", "the same again"] {
        folder.run("convert model.gltf -o scene.json").exits(0, "");
    }
    let (plain, mut labelled) = (folder.text("scene.json"), folder.json("scene.json"));
    labelled["entities"][0]["class"] = json!(7);
    folder.write("scene.json", labelled.to_string());
    folder.run("convert model.gltf -o scene.json").exits(2, "--force");
    assert_eq!(folder.json("scene.json"), labelled);
    folder.run("convert model.gltf -o scene.json --force").exits(0, "");
    assert_eq!(folder.text("scene.json"), plain);
}

#[test]
fn ground_truth_goes_with_the_picture_that_it_described() {
    let folder = Folder::new();
    folder.write("out/x.normal.npy", "mine");
    let render = |options: &str| {
        folder
            .run(&format!("render model.gltf -o out/x.png --size 8x8 {QUICK} {options}"))
            .exits(0, "");
        folder
            .tree("out")
            .keys()
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(render("--aov depth,id"), "x.depth.npy x.id.npy x.meta.json x.normal.npy x.png");
    assert_eq!(render("--aov id"), "x.id.npy x.meta.json x.normal.npy x.png");
    assert_eq!(render(""), "x.normal.npy x.png");
}
