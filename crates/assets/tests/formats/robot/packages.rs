//! The files that a URDF names, and how far it may reach for them.

use pyrolith_assets::LoadOptions;

use super::*;
use crate::support::*;

fn manifest(name: &str) -> String {
    format!("<package><name>{name}</name></package>")
}

/// A workspace in which the packages `arm` and `hand` were downloaded under other names.
fn workspace(name: &str) -> Folder {
    Folder::of("src/arm-main/urdf/robots/a.urdf", one_visual(&mesh(name)))
        .with("src/arm-main/package.xml", manifest("arm"))
        .with("src/arm-main/data/a b.obj", TRIANGLE)
        .with("src/hand-1.0/package.xml", manifest("hand"))
        .with("src/hand-1.0/h.obj", TRIANGLE)
        .with("src/leg/package.xml", manifest("leg"))
        .with("src/leg/l.obj", TRIANGLE)
        .with("src/private/p.obj", TRIANGLE)
        .with("vendor/share/far/f.obj", TRIANGLE)
}

#[test]
fn a_robot_reaches_its_package_and_those_beside_it() {
    let names = [
        "package://arm/data/a b.obj",
        "package://arm/data/a%20b.obj",
        r"package://arm\data\a b.obj",
        "package://renamed/data/a b.obj",
        "../../data/a b.obj",
        "package://hand/h.obj",
        "model://leg/l.obj",
        "file://$(find leg)/l.obj",
    ];
    for name in names {
        let model = workspace(name).load();
        assert_eq!((model.triangle_count(), model.warnings()), (1, &[][..]), "{name}");
    }
}

#[test]
fn what_is_in_no_package_beside_its_own_is_out_of_reach() {
    for name in ["package://private/p.obj", "../../../private/p.obj"] {
        assert_warns(&workspace(name).load(), &["lies outside", "no geometry"]);
    }
    let folder = workspace("");
    let address = format!("file://{}", folder.path("src/private/p.obj").display());
    let folder = folder.with("src/arm-main/urdf/robots/a.urdf", one_visual(&mesh(&address)));
    assert_warns(&folder.load(), &["lies outside", "no geometry"]);
}

#[test]
fn an_asset_root_replaces_the_bound_and_is_searched() {
    for (name, triangles) in [("package://far/f.obj", 1), ("package://leg/l.obj", 0)] {
        let folder = workspace(name);
        let model = folder.load_with(&LoadOptions::default().asset_root(folder.path("vendor")));
        assert_eq!(model.unwrap().triangle_count(), triangles);
    }
}

#[test]
fn exports_with_no_manifest_find_their_meshes() {
    let cases = [
        ("urdf/a.urdf", "package://export/meshes/t.obj", "meshes/t.obj"),
        ("urdf/a.urdf", "meshes/t.obj", "meshes/t.obj"),
        ("a.urdf", "package://meshes/t.obj", "meshes/t.obj"),
        ("a.urdf", "package:///t.obj", "t.obj"),
        ("a.urdf", "package://assets/t.obj", "assets/t.obj"),
    ];
    for (path, name, file) in cases {
        let model = Folder::of(path, one_visual(&mesh(name))).with(file, TRIANGLE).load();
        assert_eq!((model.triangle_count(), model.warnings()), (1, &[][..]), "{name}");
    }
    let other_case = Folder::of("urdf/a.urdf", one_visual(&mesh("package://export/meshes/T.OBJ")));
    assert_warns(&other_case.with("meshes/t.obj", TRIANGLE).load(), &["was taken for it"]);
}

#[test]
fn a_mesh_that_is_missing_or_broken_is_a_warning_that_names_it() {
    let visuals = ["package://p/absent.stl", "broken.obj", "a.urdf", "t.obj"].map(mesh);
    let model = Folder::of("a.urdf", one_visual(&visuals.join("</visual><visual>")))
        .with("broken.obj", "v 0 0 0\nf 1 2 3")
        .with("t.obj", TRIANGLE)
        .load();
    assert_warns(&model, &["absent.stl", "broken.obj", "is an XML file"]);
    assert_eq!(model.nodes().iter().filter(|node| node.mesh.is_some()).count(), 1);
}
