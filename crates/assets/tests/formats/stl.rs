//! STL, as text and as binary.

use glam::{Vec3, Vec4};

use crate::support::*;

const FACETS: [[[f32; 3]; 3]; 2] =
    [[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.]], [[0., 0., 0.], [1., 1., 0.], [0., 1., 0.5]]];

pub fn text() -> String {
    let facet = |corners: [[f32; 3]; 3]| {
        let vertices = corners.map(|[x, y, z]| format!("vertex {x:e} {y:e} {z:e}\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid\n{}endsolid\n", FACETS.map(facet).concat())
}

pub fn binary(header: &[u8], order: fn(u32) -> [u8; 4], attributes: [u16; 2]) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(order(2));
    for (corners, attribute) in FACETS.iter().zip(attributes) {
        let numbers = [0.0; 3].iter().chain(corners.as_flattened());
        bytes.extend(numbers.flat_map(|number: &f32| order(number.to_bits())));
        bytes.extend(attribute.to_le_bytes());
    }
    bytes
}

fn stl(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::of("a.STL", bytes)
}

#[test]
fn every_spelling_gives_the_same_triangles() {
    let found = Vec::from_iter(triangles(&geometry(&stl(text()).load())));
    assert_eq!(found, FACETS.map(|corners| corners.map(Vec3::from)));
    for bytes in [
        binary(b"", u32::to_le_bytes, [0; 2]),
        binary(b"", u32::to_be_bytes, [0; 2]),
        binary(b"solid made by SolidWorks", u32::to_le_bytes, [0; 2]),
        text().to_uppercase().into(),
        text().replace('\n', "\r\n\t").into(),
        text().replace('\n', " ").into(),
        text().replace("normal 0 0 0", "normal nan -nan(ind) 1.#QNAN").into(),
        format!("\u{FEFF}\n{}", text()).into(),
    ] {
        assert_twins(&stl(bytes), &stl(text()), &[]);
    }
}

#[test]
fn each_solid_is_a_named_node() {
    let solid = |name| text().replacen("solid", &format!("solid {name}"), 1);
    let model = stl(solid("left wheel") + &solid("axle")).load();
    let names = Vec::from_iter(model.nodes().iter().flat_map(|node| node.name.as_deref()));
    assert_eq!(names, ["left wheel", "axle"]);
}

#[test]
fn viscam_and_materialise_colour_facets_in_opposite_orders() {
    let colors = |header: &[u8], attributes| {
        let geometry = geometry(&stl(binary(header, u32::to_le_bytes, attributes)).load());
        Vec::from_iter(geometry.triangles().map(|[first, ..]| geometry.vertices().colors[first]))
    };
    let [red, green, blue] = [Vec4::X, Vec4::Y, Vec4::Z].map(|color| color + Vec4::W);
    assert_eq!(colors(b"", [0x801F, 0xFC00]), [blue, red]);
    assert_eq!(colors(b"COLOR=\0\xFF\0\xFF", [0x001F, 0x8000]), [red, green]);
}

#[test]
fn a_broken_file_is_refused_with_the_place() {
    let whole = binary(b"solid", u32::to_le_bytes, [0; 2]);
    let patched =
        |at: usize, word: u32| [&whole[..at], &word.to_le_bytes(), &whole[at + 4..]].concat();
    stl(&whole[..150]).assert_refused("it has 1 of 2 triangles");
    stl(patched(80, 0x7F00_0001)).assert_refused("it has 2 of 2130706433 triangles");
    assert_eq!(stl(patched(146, f32::NAN.to_bits())).load().triangle_count(), 1);
    stl("not a model").assert_refused("too short");
    stl(text().replacen("1e0", "one", 1)).assert_refused("line 5: \"one\"");
    stl(text().replacen("vertex 0e0 0e0 0e0\n", "", 1)).assert_refused("three vertices");
    stl(&text()[..56]).assert_refused("truncated");
    assert_twins(&stl(text().replace("endsolid", "")), &stl(text()), &["may be truncated"]);
}
