use std::f32::consts::PI;

use pyrolith_assets::{Lens, LightKind, Projection};

use super::*;
use crate::support::*;

#[test]
fn a_model_stands_upright_in_metres() {
    for (axis, x, y) in [
        ("Y_UP", [0.01, 0.0, 0.0], [0.0, 0.01, 0.0]),
        ("Z_UP", [0.01, 0.0, 0.0], [0.0, 0.0, -0.01]),
        ("X_UP", [0.0, 0.01, 0.0], [-0.01, 0.0, 0.0]),
    ] {
        let asset = format!(r#"<asset><unit meter="0.01"/><up_axis> {axis} </up_axis></asset>"#);
        let model = drawn(&(asset + &triangle()), "").load();
        assert_corners(&posed(&model, None), &[[0.0; 3], x, y], 1e-7);
    }
}

#[test]
fn the_last_transform_of_a_stack_acts_first() {
    let stack = "<translate>5 0 0</translate><rotate>0 0 2 90</rotate><scale>2 3 1</scale>";
    let turned = [[5.0, 0.0, 0.0], [5.0, 2.0, 0.0], [2.0, 0.0, 0.0]];
    for (stack, expected) in [
        (stack, turned),
        ("<matrix>0 -3 0 5 2 0 0 0 0 0 1 0 0 0 0 1</matrix>", turned),
        (
            "<lookat>4 0 0 0 0 0 0 1 0</lookat>",
            [[4.0, 0.0, 0.0], [4.0, 0.0, -1.0], [4.0, 1.0, 0.0]],
        ),
        ("<skew>45 0 1 0 1 0 0</skew>", [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]]),
        ("<rotate>0 0 0 0</rotate>", CORNERS),
    ] {
        assert_corners(&posed(&drawn(&triangle(), stack).load(), None), &expected, 1e-5);
    }
}

#[test]
fn instances_share_their_geometry() {
    let library =
        format!(r#"{}<library_nodes><node id="a b">{DRAW}</node></library_nodes>"#, triangle());
    let copy = |z| {
        format!(r##"<node><translate>0 0 {z}</translate><instance_node url="#a%20b"/></node>"##)
    };
    let model = dae(&library, &(copy(1) + &copy(2))).load();
    let expected = [1.0, 2.0].map(|z| CORNERS.map(|[x, y, _]| [x, y, z]));
    assert_corners(&posed(&model, None), expected.as_flattened(), 0.0);
    let parts = Vec::from_iter(primitives(&model));
    assert_eq!(parts[0].geometry, parts[1].geometry);
}

#[test]
fn a_library_with_no_scene_shows_its_geometries() {
    let model = Folder::of("a.dae", format!("<COLLADA>{}</COLLADA>", triangle())).load();
    assert_corners(&posed(&model, None), &CORNERS, 0.0);
}

#[test]
fn a_camera_has_its_vertical_angle_and_its_distances_in_metres() {
    let lens = |optics: &str| {
        let camera = format!(
            r#"<asset><unit meter="0.5"/></asset><library_cameras><camera id="c"><optics>
            <technique_common>{optics}</technique_common></optics></camera></library_cameras>"#
        );
        drawn(&(camera + &triangle()), r##"<instance_camera url="#c"/>"##).load().cameras()[0].lens
    };
    let common = "<aspect_ratio>2</aspect_ratio><znear>1</znear><zfar>8</zfar>";
    let wide = lens(&format!("<perspective><xfov>90</xfov>{common}</perspective>"));
    let Projection::Perspective { fov_y, .. } = wide.projection else { panic!("{wide:?}") };
    assert!(((fov_y / 2.0).tan() - 0.5).abs() < 1e-6 && wide.near == 0.5);
    let parallel = lens(&format!("<orthographic><xmag>12</xmag>{common}</orthographic>"));
    assert_eq!(parallel, Lens::orthographic(3.0, 0.5, 4.0));
}

#[test]
fn a_light_of_colour_one_makes_a_white_surface_white() {
    let light = |tool, kind: &str, terms| {
        let library = format!(
            r#"{}{}<library_lights><light id="l"><technique_common><{kind}><color>1 .5 0</color>
            {terms}</{kind}></technique_common></light></library_lights>"#,
            exported_by(tool),
            triangle()
        );
        let lamp = r##"<node><translate>.5 .5 10</translate><instance_light url="#l"/></node>"##;
        drawn(&library, lamp).load().nodes().iter().find_map(|node| node.light).unwrap()
    };
    let falling =
        "<constant_attenuation>0</constant_attenuation><linear_attenuation>1</linear_attenuation>";
    for (tool, kind, terms, intensity) in [
        ("", "directional", "", PI),
        ("", "point", "", 100.0 * PI),
        ("", "point", falling, 10.0 * PI),
        ("Blender 3.6.0", "point", "", 0.25 / PI),
    ] {
        let light = light(tool, kind, terms);
        assert!((light.intensity / intensity - 1.0).abs() < 1e-5, "{light:?}");
        assert_eq!(light.color.to_array(), [1.0, 0.5, 0.0]);
    }
    let spot = light("", "spot", "<falloff_angle>60</falloff_angle>").kind;
    assert!(
        matches!(spot, LightKind::Spot { outer_angle, .. } if (outer_angle - PI / 6.0).abs() < 1e-6)
    );
}
