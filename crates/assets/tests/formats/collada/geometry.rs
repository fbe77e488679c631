use glam::{DVec3, Vec3, Vec4};
use pyrolith_assets::{Model, Topology};

use super::*;
use crate::support::*;

const SQUARE: &str = "0 0 0 1 0 0 1 1 0 0 1 0";

#[test]
fn every_kind_of_primitive_covers_its_area_and_keeps_its_winding() {
    let concave = "2 1 0 1 1 0 1 2 0 0 2 0 0 0 0 2 0 0";
    let frame = "0 0 0 3 0 0 3 3 0 0 3 0 1 1 0 2 1 0 2 2 0 1 2 0";
    for (positions, kind, lists, area) in [
        (SQUARE, "triangles", "<p>0 1 2 <!-- next -->0 2 3</p>", 1.0),
        (SQUARE, "tristrips", "<p>0 1 3 2</p>", 1.0),
        (SQUARE, "trifans", "<p>0 1 2 3</p>", 1.0),
        (SQUARE, "polygons", "<p>0 1 2</p><p>0 2 3</p>", 1.0),
        (concave, "polylist", "<vcount>6</vcount><p>0 1 2 3 4 5</p>", 3.0),
        (frame, "polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 8.0),
    ] {
        let primitive = format!("<{kind}>{VERTEX}{lists}</{kind}>");
        let model = drawn(&mesh("g", positions, &primitive), "").load();
        let triangles = posed(&model, None);
        assert_eq!(vector_area(&triangles), Vec3::Z * area, "{kind}");
        assert!(triangles.iter().all(|&one| vector_area(&[one]).z >= 0.0), "{kind}");
        assert_warns(&model, &[]);
    }
}

#[test]
fn a_strip_of_lines_is_its_segments() {
    let file = |kind, list| {
        drawn(&mesh("g", SQUARE, &format!("<{kind}>{VERTEX}<p>{list}</p></{kind}>")), "")
    };
    assert_eq!(geometry(&file("lines", "0 1").load()).topology(), Topology::Lines);
    assert_twins(&file("linestrips", "0 1 2"), &file("lines", "0 1 1 2"), &[]);
}

#[test]
fn an_accessor_skips_its_offset_and_its_unnamed_params() {
    let odd = triangle()
        .replace("0 0 0 1 0 0 0 1 0", "7 7 0 9 0 0 9 1 9 0 0 9 0 9 1 0")
        .replace(r#"stride="3""#, r#"stride="5" offset="2""#)
        .replace(r#"<param name="Y"/>"#, r#"<param type="float"/><param name="Y"/>"#);
    assert_twins(&drawn(&odd, ""), &drawn(&triangle(), ""), &[]);
}

#[test]
fn inputs_may_be_in_the_vertices_or_have_indices_of_their_own() {
    let colors = r##"<input semantic="COLOR" source="#c" offset="1"/>"##;
    let own = source("c", "RGB", "0 0 1 1 0 0 .5 .5 .5")
        + &format!("<triangles>{VERTEX}{colors}<p>0 1 1 2 2 0</p></triangles>");
    let shared = source("c", "RGB", "1 0 0 .5 .5 .5 0 0 1")
        + &format!("<triangles>{VERTEX}<p>0 1 2</p></triangles>");
    let shared = mesh("g", SQUARE, &shared).replace("</vertices>", &format!("{colors}</vertices>"));
    assert_twins(&drawn(&shared, ""), &drawn(&mesh("g", SQUARE, &own), ""), &[]);
    let colors = geometry(&drawn(&shared, "").load()).vertices().colors.clone();
    let grey = Vec4::new(0.214, 0.214, 0.214, 1.0);
    assert!(colors.iter().any(|color| color.abs_diff_eq(grey, 1e-3)), "{colors:?}");
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let far = triangle().replace(
        "0 0 0 1 0 0 0 1 0",
        "500000.001 4000000 0 500001.001 4000000 0 500000.001 4000001.002 0",
    );
    let model = drawn(&format!("<asset><up_axis>Z_UP</up_axis></asset>{far}"), "").load();
    let offset = (model.origin() - DVec3::new(500_000.0, 0.0, -4_000_000.0)).as_vec3();
    let triangle = posed(&model, None)[0].map(|corner| corner + offset);
    assert_corners(
        &[triangle],
        &[[0.001, 0.0, 0.0], [1.001, 0.0, 0.0], [0.001, 0.0, -1.002]],
        1e-5,
    );
}

#[test]
fn text_is_read_as_other_programs_save_it() {
    let clean = drawn(&triangle().replace("0 0 0 1 0", "0 0 0 1.5 0"), "");
    let text = std::fs::read_to_string(clean.path("a.dae")).unwrap();
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
    assert_twins(&Folder::of("A.DAE", utf16), &clean, &[]);
    assert_twins(&Folder::of("a.dae", text.replace("1.5", "1,5")), &clean, &["decimal points"]);

    let two = format!("<triangles>{VERTEX}<p>0 1 2 0 2 3</p></triangles>");
    let model = drawn(&mesh("g", "0 0 0 1 0 0 1 1 0 -1.#IND 1 0", &two), "").load();
    assert_eq!(model.triangle_count(), 1);
    assert_warns(&model, &["not finite"]);
}

#[test]
fn the_samples_have_the_triangles_that_they_state() {
    for (name, triangles, clips) in [
        ("Cinema4D.dae", 756 + 528 + 12, 0),
        ("kwxport_test_vcolors.dae", 12, 0),
        ("teapot_instancenodes.DAE", 2 * 1024, 0),
        ("library_animation_clips.dae", 2 * 26, 2),
    ] {
        let Some(path) = pyrolith_testing::test_asset(&format!("collada/{name}")) else { return };
        let model = Model::load(path).unwrap();
        assert_eq!(
            (model.triangle_count(), model.animations().len()),
            (triangles, clips),
            "{name}"
        );
    }
}
