use super::*;
use crate::support::*;

#[test]
fn a_model_stands_upright_in_metres() {
    for (unit, metres) in [("", 1e-3), (r#"unit="micron""#, 1e-6), (r#"unit="inch""#, 0.0254)] {
        let lifted = r#"<item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 2"/>"#;
        let model =
            package(&part(&triangle(), lifted).replace(r#"unit="meter""#, unit), &[]).load();
        let expected = [[0.0, 2.0, 0.0], [1.0, 2.0, 0.0], [0.0, 2.0, -1.0]];
        assert_corners(
            &posed(&model, None),
            &expected.map(|p| p.map(|x| x * metres)),
            1e-5 * metres,
        );
        assert!(geometry(&model).vertices().normals.is_empty());
        assert_warns(&model, &[]);
    }
}

#[test]
fn components_turn_and_mirror_their_shared_mesh() {
    let components = r#"<component objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 0 0"/>
        <component objectid="1" transform="-1 0 0 0 1 0 0 0 1 0 0 0"/>"#;
    let item = r#"<item objectid="2" transform="2 0 0 0 2 0 0 0 2 0 0 0"/>"#;
    let model = package(&part(&(triangle() + &assembly(2, components)), item), &[]).load();
    let triangles = posed(&model, None);
    assert_corners(&triangles[..1], &[[10.0, 0.0, 0.0], [10.0, 0.0, -2.0], [8.0, 0.0, 0.0]], 1e-5);
    assert_corners(&triangles[1..], &[[0.0; 3], [-2.0, 0.0, 0.0], [0.0, 0.0, -2.0]], 1e-5);
    let parts = Vec::from_iter(primitives(&model));
    assert_eq!(parts[0].geometry, parts[1].geometry);
}

#[test]
fn an_item_may_be_in_another_part_with_its_own_ids_and_unit() {
    let other =
        part(&object(r#"id="1" name="a &amp; b""#, &[""]), "").replace("meter", "centimeter");
    let root =
        part(&object(r#"id="1""#, &["", ""]), r#"<item objectid="1" p:path="/3D/a%20b.model"/>"#);
    let model = package(&root, &[("3D/a b.model", other.as_bytes())]).load();
    assert_corners(&posed(&model, None), &[[0.0; 3], [0.01, 0.0, 0.0], [0.0, 0.0, -0.01]], 1e-7);
    assert_eq!(model.nodes()[1].name.as_deref(), Some("a & b"));
    assert_warns(&model, &[]);
}

#[test]
fn a_package_is_read_as_other_programs_save_it() {
    let root = part(&triangle(), ITEM);
    let clean = package(&root, &[]);
    assert_twins(&package(&format!("\u{feff}{}", root.replace('\n', "\r\n")), &[]), &clean, &[]);
    assert_twins(
        &package(&root.replace("x=\"1\"", "x=\"1,000\""), &[]),
        &clean,
        &["decimal points"],
    );
    assert_twins(&package(&part(&triangle(), ""), &[]), &clean, &["no items"]);
    let moved = RELATIONSHIPS.replace("/3D/3dmodel", "b");
    let moved = archive(&[("_rels/.rels", moved.as_bytes()), ("b.model", root.as_bytes())]);
    assert_twins(&Folder::of("A.3MF", moved), &clean, &[]);
    let bare = archive(&[("3D\\3DModel.model", root.as_bytes())]);
    assert_twins(&Folder::of("a.3mf", bare), &clean, &["names no model"]);
}

#[test]
fn supports_are_drawn_and_other_objects_are_not() {
    let objects =
        object(r#"id="1" type="support""#, &[""]) + &object(r#"id="2" type="other""#, &[""]);
    let model = package(&part(&objects, &format!(r#"{ITEM}<item objectid="2"/>"#)), &[]).load();
    assert_eq!(model.triangle_count(), 1);
    assert_warns(&model, &["the object 2 has the type \"other\""]);
}

#[test]
fn an_extension_that_is_not_read_is_an_error_only_if_it_is_required() {
    let beams = triangle().replace("</mesh>", "<b:beamlattice><b:beams/></b:beamlattice></mesh>");
    let namespace =
        r#"xmlns:b="http://schemas.microsoft.com/3dmanufacturing/beamlattice/2017/02" xmlns:m"#;
    let root = part(&beams, ITEM).replace("xmlns:m", namespace);
    assert_warns(&package(&root, &[]).load(), &["beam lattices"]);
    package(&root.replace("\"p\"", "\"p b\""), &[]).assert_refused("beamlattice/2017/02");
}

#[test]
fn the_samples_have_the_triangles_that_lib3mf_counts() {
    for (name, triangles) in [
        ("core/cube_gears", 25_692),
        ("material/multiprop-opaque", 12),
        ("material/pyramid_vertexcolor", 4),
        ("material/sphere_logo", 3032),
        ("production/box_prod", 12),
    ] {
        let Some(path) = pyrolith_testing::test_asset(&format!("3mf/{name}.3mf")) else { return };
        let model = Model::load(path).unwrap();
        assert_eq!(model.triangle_count(), triangles, "{name}");
        assert_warns(&model, &[]);
    }
}
