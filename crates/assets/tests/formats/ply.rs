//! PLY, as text and as binary.

use glam::{DVec3, Vec2, Vec3, Vec4};
use pyrolith_assets::{Slot, Topology};

use crate::support::*;

const VERTICES: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const COLORS: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";
const CORNERS: [[f32; 3]; 4] = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]];

/// `extra` gives what follows each vertex's position.
fn text_with(header: &str, extra: impl Fn([f32; 3]) -> String, rest: &str) -> String {
    let rows = CORNERS.map(|[x, y, z]| format!("{x} {y} {z} {}\n", extra([x, y, z]))).concat();
    format!("ply\nformat ascii 1.0\n{VERTICES}{header}end_header\n{rows}{rest}")
}

pub fn text() -> String {
    text_with(&format!("{COLORS}{FACE}"), |_| "255 0 0".into(), "4 0 1 2 3\n")
}

pub fn binary(name: &str, order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let header =
        format!("ply\nformat binary_{name}_endian 1.0\n{VERTICES}{COLORS}{FACE}end_header\n");
    let mut bytes = header.into_bytes();
    for corner in CORNERS {
        bytes.extend(corner.map(f32::to_bits).map(order).as_flattened().iter().chain(&[255, 0, 0]));
    }
    bytes.push(4);
    bytes.extend((0..4).flat_map(order));
    bytes
}

fn ply(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::of("a.ply", bytes)
}

#[test]
fn every_spelling_gives_the_same_red_square() {
    let square = geometry(&ply(text()).load());
    let area: Vec3 = triangles(&square).map(|[a, b, c]| (b - a).cross(c - a) / 2.0).sum();
    assert_eq!((area, square.vertices().colors[0]), (Vec3::Z, Vec4::new(1.0, 0.0, 0.0, 1.0)));
    let floats = format!("{}{FACE}", COLORS.replace("uchar", "float"));
    for bytes in [
        binary("little", u32::to_le_bytes),
        binary("big", u32::to_be_bytes),
        text().replace('\n', "\r\n").into(),
        format!("\u{FEFF}{}", text()).into(),
        text().replace("float", "float64").replace("vertex_indices", "vertex_index").into(),
        text().replace("element face", "comment größe\nobj_info 1\nelement face").into(),
        text_with(&floats, |_| "1 0 0".into(), "4 0 1 2 3").into(),
        text_with(&floats, |_| "255 0 0".into(), "4 0 1 2 3").into(),
    ] {
        assert_twins(&ply(bytes), &ply(text()), &[]);
    }
}

#[test]
fn vertices_alone_are_points_and_edges_are_lines() {
    let topology = |text: String| geometry(&ply(text).load()).topology();
    assert_eq!(topology(text_with(COLORS, |_| "0 9 0".into(), "")), Topology::Points);
    let edge = "element edge 1\nproperty int vertex1\nproperty int vertex2\n";
    assert_eq!(topology(text_with(edge, |_| String::new(), "0 2")), Topology::Lines);
}

#[test]
fn texture_coordinates_lie_on_vertices_or_corners_with_v_up() {
    let comment = "comment TextureFile a.png\n";
    let on_vertices = format!("{comment}property float s\nproperty float t\n{FACE}");
    let on_corners = format!("{comment}{FACE}property list uchar float texcoord\n");
    for text in [
        text_with(&on_vertices, |[x, y, _]| format!("{x} {y}"), "4 0 1 2 3"),
        text_with(&on_corners, |_| String::new(), "4 0 1 2 3 8 0 0 1 0 1 1 0 1"),
    ] {
        let model = ply(text).with_image("a.png", &[BLUE]).load();
        assert_eq!(pixels(&model, Slot::BaseColor).unwrap(), [BLUE]);
        let vertices = geometry(&model).vertices().clone();
        let expected = vertices.positions.iter().map(|point| Vec2::new(point.x, 1.0 - point.y));
        assert_eq!(vertices.uv_sets[0], Vec::from_iter(expected));
    }
}

#[test]
fn survey_coordinates_keep_their_millimetres() {
    let rows = "5000000.001 0 0\n5000000.002 0 0\n5000000.003 1 0\n5000000.004 1 0\n";
    let header = VERTICES.replace("float", "double");
    let model = ply(format!("ply\nformat ascii 1.0\n{header}end_header\n{rows}")).load();
    let lowest = model.origin() + geometry(&model).bounds().min.as_dvec3();
    assert!(lowest.abs_diff_eq(DVec3::X * 5_000_000.001, 1e-6), "{lowest}");
}

#[test]
fn a_broken_file_is_refused_with_the_place() {
    for (clean, odd, cause) in [
        ("4 0 1 2 3", "4 0 1 2 4", "the index 4 is beyond the 4 vertices"),
        ("4 0 1 2 3", "4 0 1 2 -1", "the index -1"),
        ("4 0 1 2 3\n", "", "truncated"),
        ("vertex 4", "vertex 4000000000", "4000000000"),
        ("1 1 0", "1 nan 0", "a position that is not finite"),
        ("float x", "real x", "line 4"),
        ("float z", "float w", "lack x, y or z"),
        ("end_header", "", "truncated inside its header"),
    ] {
        ply(text().replace(clean, odd)).assert_refused(cause);
    }
    let whole = binary("little", u32::to_le_bytes);
    ply(&whole[..whole.len() - 1]).assert_refused("truncated");
}

#[test]
fn packed_colours_equal_separate_ones() {
    let packed =
        text_with(&format!("property uint rgb\n{FACE}"), |_| "16711680".into(), "4 0 1 2 3\n");
    assert_twins(&ply(packed), &ply(text()), &[]);
}
