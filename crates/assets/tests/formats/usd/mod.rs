//! USD. The Python tests compare transforms, points and skins with Pixar's library.

mod bad_input;
mod composition;
mod geometry;
mod materials;

use std::io::{Cursor, Write};

use openusd::usdc::CrateWriter;
use pyrolith_assets::{Model, Node};
use zip::write::SimpleFileOptions;

use crate::support::*;

/// The attributes of a unit square that faces +Z.
const QUAD: &str = "point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]\n";

/// A layer in metres, whose default prim is `A`.
fn layer(prims: &str) -> String {
    format!("#usda 1.0\n(metersPerUnit = 1; defaultPrim = 'A')\n{}", prims.replace("QUAD", QUAD))
}

fn stage(prims: &str) -> Folder {
    Folder::of("a.usda", layer(prims))
}

fn as_crate(text: &str) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    CrateWriter::write(&openusd::usda::parse(text).unwrap(), &mut file).unwrap();
    file.into_inner()
}

fn package(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn node<'a>(model: &'a Model, name: &str) -> &'a Node {
    model.nodes().iter().find(|node| node.name.as_deref() == Some(name)).unwrap()
}

/// The names of the nodes that have a mesh.
fn drawn(model: &Model) -> Vec<&str> {
    let nodes = model.nodes().iter().filter(|node| node.mesh.is_some());
    nodes.filter_map(|node| node.name.as_deref()).collect()
}
