//! The options for reading, and formats other than glTF.

use serde_json::json;

use crate::support::*;

const VIEW: &str = "--size 96x96 --samples 1 --background transparent";

/// A wedge of a few centimetres, with each vertex passed through `place`.
fn wedge(place: impl Fn([f64; 3]) -> [f64; 3]) -> String {
    let corners = [[0.0, 0.0, 0.0], [0.0625, 0.0, 0.0], [0.0, 0.125, 0.0], [0.0, 0.0, 0.03125]];
    let vertices = corners.map(place).map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat();
    vertices + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
}

#[test]
fn survey_coordinates_give_the_picture_of_the_same_model_near_zero() {
    let folder = Folder::new();
    folder.write("near.obj", wedge(|point| point));
    folder.write("far.OBJ", wedge(|[x, y, z]| [x + 6e6, y + 300.0, z - 4e6]));
    let near = folder.render("near.obj", &format!("{VIEW} --eye 0.2,0.1,0.2 --target 0,0.05,0"));
    let far = folder.render(
        "far.OBJ",
        &format!("{VIEW} --eye 6000000.2,300.1,-3999999.8 --target 6e6,300.05,-4e6"),
    );
    assert!(share(&near, |pixel| pixel[3] > 0) > 0.05 && agreement(&near, &far, 2) > 0.999);
    let bounds =
        json!({"min": [6e6, 300.0, -4e6], "max": [6_000_000.062_5, 300.125, -3_999_999.968_75]});
    assert_eq!(folder.run("info far.OBJ --json").json()["bounds"], bounds);
}

#[test]
fn a_model_with_z_up_is_stood_upright_with_its_camera() {
    let folder = Folder::new();
    folder.write("y.obj", wedge(|point| point));
    folder.write("z.obj", wedge(|[x, y, z]| [x, -z, y]));
    for (y, z) in
        [("", ""), ("--eye 0.2,0.1,0.3", "--eye 0.2,-0.3,0.1"), ("--normalize", "--normalize")]
    {
        let upright = folder.render("z.obj", &format!("{VIEW} --up-axis z {z}"));
        assert!(
            agreement(&folder.render("y.obj", &format!("{VIEW} {y}")), &upright, 3) > 0.995,
            "{z}"
        );
    }
}

#[test]
fn map_d_cuts_holes_in_a_surface_and_in_its_shadow() {
    let folder = Folder::new();
    let mask =
        pyrolith::Image::from_fn([64, 1], |x, _| if x < 32 { [0, 0, 0, 255] } else { [255; 4] });
    mask.save(folder.path("mask.png")).unwrap();
    folder.write("a.mtl", "newmtl cut\nKd 0.5\nmap_d -clamp on mask.png\nnewmtl whole\nKd 0.5\n");
    let roof = |material, left: f32| {
        let floor =
            "v -3 0 -3\nv -3 0 3\nv 3 0 3\nv 3 0 -3\nusemtl whole\nf 1 2 3 4\nvt 0 0\nvt 1 0";
        let roof = format!("v {left} 1 -1\nv {left} 1 1\nv 1 1 1\nv 1 1 -1\nusemtl {material}");
        folder.write("a.obj", format!("mtllib a.mtl\n{floor}\n{roof}\nf 5/1 6/1 7/2 8/2\n"));
        folder.render("a.obj", &format!("{VIEW} --elevation 35 --distance 5"))
    };
    let cut = roof("cut", -1.0);
    assert!(agreement(&cut, &roof("whole", 0.0), 4) > 0.997);
    assert!(agreement(&cut, &roof("whole", -1.0), 4) < 0.98);
}

#[test]
fn reading_can_be_confined_and_limited() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("inner")).unwrap();
    folder.run("info model.gltf --asset-root .").exits(0, "");
    folder.run("info model.gltf --asset-root inner").exits(1, "inside the asset root");
    folder.run("info model.gltf --limit image-pixels=3").exits(1, "raise the limit image-pixels");
    folder.run("info model.gltf --limit pixels=3").exits(2, "the limits are");
    folder.run("info model.gltf --scene 3").exits(1, "has no scene");
}
