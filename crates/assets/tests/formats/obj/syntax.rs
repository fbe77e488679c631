//! Statements, and the ways to spell them.

use glam::{DVec3, Vec2, Vec3, Vec4};
use pyrolith_assets::{Slot, Topology};

use crate::support::*;

#[test]
fn line_ends_spacing_and_encodings_change_nothing() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
    }
    let spellings: [fn(&str) -> Vec<u8>; 14] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "\r\r\n").into(),
        |text| text.replace(' ', "\t").into(),
        |text| text.replace(' ', "   ").replace('\n', " \t\n\n  ").into(),
        |text| text.replace(' ', " \\\n").into(),
        |text| text.replace(' ', "\\ \r\n ").into(),
        |text| text.replace('\n', " # from C:\\models\\\n").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
        |text| text.replace('ü', "u\u{308}").into(),
    ];
    let model = format!(
        "mtllib tür.mtl\no Door\n{SQUARE}{ATTRIBUTES}usemtl grün\nf 1/1/1 2/2/1 3/3/1\n\
         usemtl weiß\ns 1\nf 1 3 4\n"
    );
    let library = "newmtl weiß\nKd 0 1 0\nnewmtl grün\nNs 20\nmap_Kd -s 2 3 grün.png\n";
    let folder = |model: Vec<u8>, library: Vec<u8>| {
        let folder = obj(model).with("tür.mtl", library);
        folder.with_image("grün.png", &[RED]).load()
    };
    let clean = folder(model.clone().into(), library.into());
    assert_warns(&clean, &[]);
    assert_eq!(clean.nodes()[0].name.as_deref(), Some("Door"));
    assert_eq!(pixels(&clean, Slot::BaseColor).unwrap(), [RED]);
    for (index, spell) in spellings.iter().enumerate() {
        let odd_model = folder(spell(&model), library.into());
        for odd in [odd_model, folder(model.clone().into(), spell(library))] {
            assert_eq!(contents(&odd), contents(&clean), "{index}: {:?}", odd.warnings());
        }
    }
}

#[test]
fn names_that_only_an_old_encoding_tells_apart_are_reported() {
    let folder = square("mtllib a.mtl\nf 1 2 3");
    let model = folder.with("a.mtl", b"newmtl gr\xFCn\nKd 1\nnewmtl gr\xF6n\nKd 0").load();
    assert_warns(&model, &["not UTF-8"]);
}

#[test]
fn a_model_and_its_materials_in_the_same_old_encoding_still_match() {
    let model = obj([SQUARE.as_bytes(), b"mtllib a.mtl\nusemtl gr\xFCn\nf 1 2 3\n"].concat());
    let folder = model.with("a.mtl", b"newmtl gr\xFCn\nmap_Kd a.png\nnewmtl rot\n");
    let model = folder.with_image("a.png", &[RED]).load();
    assert_eq!(pixels(&model, Slot::BaseColor).unwrap(), [RED]);
}

#[test]
fn odd_statements_equal_their_clean_twins() {
    for (odd, clean) in [
        ("f -4/-3/-1 -3/-2/-1 -2/-1/-1\nv 9 9 9\nvt 9 9\nvn 1 0 0", "f 1/1/1 2/2/1 3/3/1"),
        ("f -4 -3 -2\nv 2 2 0\nf -5 -4 -1", "v 2 2 0\nf 1 2 3\nf 1 2 5"),
        ("f 1 2 5\nv 2 2 0", "v 2 2 0\nf 1 2 5"),
        ("f 1/ 2// +3#comment", "f 1 2 3"),
        ("f 1 2 3 4", "f 1 2 3\nf 1 3 4"),
        ("v +2. .2E1 0e-3 1\nf 1 2 5", "v 2 2 0\nf 1 2 5"),
        ("vt 0.5\nvt 1 1 0\nf 1/1 2/4 3/5", "vt 0.5 0\nf 1/1 2/4 3/3"),
        ("l 1/1 2/2 3/3", "l 1/1 2/2\nl 2/2 3/3"),
        ("p 1 -3", "p 1\np 2"),
        ("s 1\ns off\nvp 0.5\ng\nusemtl (null)\nf 1 2 3", "f 1 2 3"),
    ] {
        assert_twins(&square(odd), &square(clean), &[]);
    }
    for end in ["\0", "\n\n\0\n", "\r\n\0\r\n"] {
        assert_twins(&obj(format!("{SQUARE}f 1 2 3{end}")), &square("f 1 2 3"), &[]);
    }
}

#[test]
fn what_is_dropped_or_guessed_is_a_warning() {
    for (odd, clean, warning) in [
        ("f 1/1/1 2/2/1 3/4/1", "f 1//1 2//1 3//1", "line 9, and any like it: a corner has no"),
        ("f 1/0 2/0 3/0", "f 1 2 3", "vt index"),
        ("f 1/1 2/2 3", "f 1 2 3", "vt index"),
        ("f 1/1/1 2/2/-2 3/3/1", "f 1/1 2/2 3/3", "vn index"),
        ("vn 0 0 0\nf 1//2 2//2 3//2", "f 1 2 3", "vn index"),
        ("f 1//1 3//1 2//1", "f 1//1 2//1 3//1", "turned over"),
        ("f 1 2\nf 1 2 3", "f 1 2 3", "too few corners"),
        ("f 1 2 3\n\x1A", "f 1 2 3", "is not supported"),
        ("curv 0 1 1 2\nf 1 2 3", "f 1 2 3", "\"curv\""),
        ("usemtl lost\nf 1 2 3", "f 1 2 3", "\"lost\" is not defined"),
        ("", "p 1 2 3 4", "no faces"),
        ("v 0,5 2 0\nf 1 2 5", "v 0.5 2 0\nf 1 2 5", "decimal points"),
        ("v nan 0 0\nf 1 2 5\nf 1 2 3", "f 1 2 3", "not finite"),
        ("vt 1e39 1\nf 1/4 2/2 3/3", "vt 0 1\nf 1/4 2/2 3/3", "not finite"),
        ("vn 0 0 -1.#IND\nf 1//2 2//2 3//2", "f 1 2 3", "not finite"),
    ] {
        assert_twins(&square(odd), &square(clean), &[warning]);
    }
    for empty in ["", "\u{FEFF}", "# nothing\n"] {
        assert_warns(&obj(empty).load(), &["no geometry"]);
    }
}

#[test]
fn each_face_keeps_the_attributes_that_it_has() {
    let model = square("f 1 2 3\nf 1/1 2/2 3/3\nf 1//1 2//1 3//1\nl 1 2\np 1").load();
    let kinds = primitives(&model).map(|part| {
        let geometry = part.geometry.get();
        (geometry.topology(), geometry.vertices().uv_sets.len(), geometry.vertices().normals.len())
    });
    let (face, line, point) = (Topology::Triangles, Topology::Lines, Topology::Points);
    let expected = [(face, 0, 0), (face, 1, 0), (face, 0, 3), (line, 0, 0), (point, 0, 0)];
    assert_eq!(Vec::from_iter(kinds), expected);
    let uvs = geometry(&square("f 1/1 2/2 3/3").load()).vertices().uv_sets[0].clone();
    assert_eq!(uvs, [Vec2::Y, Vec2::ONE, Vec2::X]);
}

#[test]
fn a_concave_polygon_keeps_its_area_and_winding_from_any_corner_in_any_plane() {
    let outline = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    for (axis, side) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let (across, up) = (Vec3::AXES[(axis + 1) % 3] * side, Vec3::AXES[(axis + 2) % 3]);
        let points = outline.map(|[x, y]| across * x as f32 + up * y as f32);
        let vertices = points.map(|Vec3 { x, y, z }| format!("v {x} {y} {z}\n")).concat();
        for first in 0..8 {
            let face: String = (0..8).map(|step| format!(" {}", (first + step) % 8 + 1)).collect();
            let geometry = geometry(&obj(format!("{vertices}f{face}")).load());
            let area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a)[axis] * side / 2.0;
            assert!(triangles(&geometry).all(|triangle| area(triangle) >= 0.0));
            assert_eq!(triangles(&geometry).map(area).sum::<f32>(), 7.0);
        }
    }
}

/// Outlines of over a thousand corners: stars, combs with level edges, and plates with a row of keyholes.
fn long_outline(kind: u64, random: &mut fastrand::Rng) -> Vec<Vec2> {
    let mut points = Vec::new();
    for step in 0..1200 {
        let (x, height) = (4.0 * step as f32, random.u8(4..9) as f32);
        match kind {
            0 => {
                points.push(Vec2::from_angle(step as f32 / 1200.0 * std::f32::consts::TAU) * height)
            }
            1 => points.extend([[x, height], [x + 4.0, height]].map(Vec2::from)),
            _ => {
                let hole =
                    [[0., 0.], [0., 2.], [-1., 3.], [0., height], [1., 3.], [0., 2.], [0., 0.]];
                points.extend(hole.map(|[across, up]| Vec2::new(x + across, -up)));
            }
        }
    }
    if kind > 0 {
        points.extend([[4800.0, 0.0], [4800.0, -9.0], [-4.0, -9.0], [-4.0, 0.0]].map(Vec2::from));
    }
    points
}

#[test]
fn a_long_concave_polygon_is_covered_exactly_however_it_lies() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..24 {
        let mut points = long_outline(round % 3, &mut random);
        let turn = [Vec2::X, Vec2::Y, -Vec2::X, Vec2::new(3.0, 4.0)][round as usize / 3 % 4];
        let mirror = Vec2::new(1.0, if round < 12 { 1.0 } else { -1.0 });
        points.iter_mut().for_each(|point| *point = turn.rotate(*point) * mirror);
        points.rotate_left(random.usize(..1200));
        let vertices: String =
            points.iter().map(|Vec2 { x, y }| format!("v {x} {y} 0\n")).collect();
        let face: String = (1..=points.len()).map(|corner| format!(" {corner}")).collect();
        let model = obj(format!("{vertices}f{face}")).load();
        assert_warns(&model, &[]);

        let edges = points.iter().zip(points.iter().cycle().skip(1));
        let whole: f64 = edges.map(|(a, b)| a.as_dvec2().perp_dot(b.as_dvec2())).sum();
        let share = |[a, b, c]: [Vec3; 3]| (b - a).as_dvec3().cross((c - a).as_dvec3()).z / whole;
        let shares: Vec<_> = triangles(&geometry(&model)).map(share).collect();
        assert!(shares.iter().all(|&share| share > -1e-9), "round {round}");
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-6, "round {round}");
    }
}

#[test]
fn a_long_polygon_that_crosses_itself_is_a_warning() {
    let mut random = fastrand::Rng::with_seed(2);
    for side in [3, 10, 1000] {
        let mut point = |_| format!("v {} {} 0\n", random.u32(..side), random.u32(..side));
        let vertices: String = (0..3000).map(&mut point).collect();
        let face: String = (1..=3000).map(|corner| format!(" {corner}")).collect();
        assert!(obj(format!("{vertices}f{face}")).load().warnings()[0].contains("crosses itself"));
    }
}

#[test]
fn only_faces_in_one_smoothing_group_share_normals() {
    for (second, expected) in [
        ("", Vec3::new(1.0, 0.0, 1.0).normalize()),
        ("g other", Vec3::new(1.0, 0.0, 1.0).normalize()),
        ("s 2", Vec3::Z),
        ("s off", Vec3::Z),
    ] {
        let model = square(&format!("v 0 0 1\ns 1\nf 1 2 4\n{second}\nf 1 4 5")).load();
        let normal = geometry(&model).vertices().normals[0];
        assert!(normal.abs_diff_eq(expected, 1e-5), "{second}: {normal}");
    }
}

#[test]
fn vertex_colours_are_srgb_from_0_to_1_or_255() {
    let colored = |color: &str| obj(format!("v 0 0 0\nv 1 0 0 {color}\nv 0 1 0\nf 1 2 3"));
    let model = colored("1 0.2 0").load();
    let colors = geometry(&model).vertices().colors.clone();
    assert_eq!([colors[0], colors[2], material(&model).base_color], [Vec4::ONE; 3]);
    assert!(colors[1].abs_diff_eq(Vec4::new(1.0, 0.0331, 0.0, 1.0), 1e-4));
    assert_twins(&colored("255 51 0"), &colored("1 0.2 0"), &["255"]);
}

#[test]
fn objects_and_groups_become_named_nodes() {
    let face = "\nf 1 2 3\n";
    let model = square(&["", "o a", "g b", "g unused\no c", "g b", "o a", ""].join(face)).load();
    let names = model.nodes().iter().map(|node| node.name.as_deref().unwrap_or("-"));
    assert_eq!(Vec::from_iter(names), ["-", "a", "b", "c", "b"]);
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let base = DVec3::new(2_600_000.123, 450.456, -5_200_000.789);
    // The second is longer than the sample that chooses the origin.
    for count in [3, 3000] {
        let point = |i: usize| base + DVec3::new(i as f64, (i % 2) as f64, 0.0) / 1000.0;
        let line = |DVec3 { x, y, z }| format!("v {x} {y} {z}\n");
        let vertices: String = (0..count).map(point).map(line).collect();
        let model = obj(format!("v 0 0 0\n{vertices}f -3 -2 -1")).load();
        for (i, position) in (count - 3..).zip(&geometry(&model).vertices().positions) {
            assert!((model.origin() + position.as_dvec3()).abs_diff_eq(point(i), 1e-6));
        }
    }
    assert_eq!(square("f 1 2 3").load().origin(), DVec3::ZERO);
}
