//! 3MF packages, checked against the specifications' arithmetic.

mod bad_input;
mod properties;
mod scene;
mod slicers;

use std::io::{Cursor, Write};

use pyrolith_assets::Model;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Folder, primitives};

const ROOT: &str = "3D/3dmodel.model";
const RELATIONSHIPS: &str = r#"<Relationships><Relationship Target="/3D/3dmodel.model"
    Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;
const ITEM: &str = r#"<item objectid="1"/>"#;

fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn package(root: &str, others: &[(&str, &[u8])]) -> Folder {
    let usual = [("_rels/.rels", RELATIONSHIPS.as_bytes()), (ROOT, root.as_bytes())];
    Folder::of("a.3mf", archive(&[&usual, others].concat()))
}

/// A model part in metres.
fn part(resources: &str, items: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><model unit="meter" requiredextensions="p"
        xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
        xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"
        xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06">
        <resources>{resources}</resources><build>{items}</build></model>"#
    )
}

/// An object with a triangle for each of `triangles`, which are its further attributes. The corners
/// are (0, 0), (1, 0) and (0, 1), and z is the triangle's index.
fn object(attributes: &str, triangles: &[&str]) -> String {
    let (mut vertices, mut faces) = (String::new(), String::new());
    for (z, more) in triangles.iter().enumerate() {
        for (x, y) in [(0, 0), (1, 0), (0, 1)] {
            vertices += &format!(r#"<vertex x="{x}" y="{y}" z="{z}"/>"#);
        }
        let [a, b, c] = [0, 1, 2].map(|corner| 3 * z + corner);
        faces += &format!(r#"<triangle v1="{a}" v2="{b}" v3="{c}" {more}/>"#);
    }
    format!(
        "<object {attributes}><mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles></mesh></object>"
    )
}

fn triangle() -> String {
    object(r#"id="1""#, &[""])
}

fn assembly(id: usize, components: &str) -> String {
    format!(r#"<object id="{id}"><components>{components}</components></object>"#)
}

/// The base colour of each primitive's material.
fn colors(model: &Model) -> Vec<[f32; 4]> {
    primitives(model).map(|part| part.material.get().base_color.to_array()).collect()
}
