//! COLLADA files, checked against the specification's arithmetic.

mod animation;
mod bad_input;
mod geometry;
mod materials;
mod scene;

use crate::support::Folder;

const IDENTITY: &str = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";
const VERTEX: &str = r##"<input semantic="VERTEX" source="#v" offset="0"/>"##;
/// The corners of [`triangle`].
const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
const DRAW: &str = r##"<instance_geometry url="#g"/>"##;

/// A source whose values have one number for each letter of `params`.
fn source(id: &str, params: &str, numbers: &str) -> String {
    let stride = params.len();
    let params = String::from_iter(params.chars().map(|name| format!(r#"<param name="{name}"/>"#)));
    format!(
        r##"<source id="{id}"><float_array id="{id}-array">{numbers}</float_array><technique_common>
        <accessor source="#{id}-array" stride="{stride}">{params}</accessor></technique_common></source>"##
    )
}

fn matrices(id: &str, numbers: &str) -> String {
    let matrix = r#"stride="16"><param name="M" type="float4x4"/>"#;
    source(id, "M", numbers).replace(r#"stride="1"><param name="M"/>"#, matrix)
}

fn names(id: &str, names: &str) -> String {
    source(id, "N", names).replace("float_array", "Name_array")
}

fn mesh(id: &str, positions: &str, rest: &str) -> String {
    format!(
        r##"<library_geometries><geometry id="{id}"><mesh>{}
        <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{rest}
        </mesh></geometry></library_geometries>"##,
        source("p", "XYZ", positions)
    )
}

fn triangle() -> String {
    mesh(
        "g",
        "0 0 0 1 0 0 0 1 0",
        &format!(r#"<triangles count="1">{VERTEX}<p>0 1 2</p></triangles>"#),
    )
}

fn document(libraries: &str, nodes: &str) -> String {
    format!(
        r##"<?xml version="1.0"?>
        <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">{libraries}
        <library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
    )
}

fn dae(libraries: &str, nodes: &str) -> Folder {
    Folder::of("a.dae", document(libraries, nodes))
}

/// A file with one node, which has `contents` and draws the geometry.
fn drawn(libraries: &str, contents: &str) -> Folder {
    dae(libraries, &format!(r#"<node id="n">{contents}{DRAW}</node>"#))
}

fn exported_by(tool: &str) -> String {
    format!("<asset><contributor><authoring_tool>{tool}</authoring_tool></contributor></asset>")
}
