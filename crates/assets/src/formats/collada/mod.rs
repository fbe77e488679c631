//! Reads COLLADA 1.4 and 1.5.

mod asset;
mod channels;
mod clips;
mod controllers;
mod document;
mod effects;
mod geometry;
mod graph;
mod images;
mod joints;
mod materials;
mod optics;
mod primitives;
mod scene;
mod shading;
mod sources;
mod transforms;

use self::document::Collada;
use self::graph::Graph;
use crate::files::OpenFile;
use crate::formats::ModelBuilder;
use crate::loading::{LoadContext, Result, broken};
use crate::text::{self, xml};
use crate::{Model, Summary};

pub(super) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let bytes = file.into_bytes()?;
    let text = text::decode(&bytes);
    let tree = xml::parse(&text, loading)?;
    let root = tree.root_element();
    if !root.has_tag_name("COLLADA") {
        return Err(broken!("its root element is <{}>, and not <COLLADA>", root.tag_name().name()));
    }
    let collada = Collada::new(root, loading)?;
    images::note_references(&collada);
    let graph = Graph::read(&collada)?;
    if loading.wants_names_only() {
        return Ok(Model::default());
    }

    let upright = collada.asset.up_axis.rotation();
    let mut builder = ModelBuilder::new(loading, upright, collada.asset.metres_per_unit);
    let placements = scene::place(&collada, &graph, &mut builder)?;
    clips::add_all(&collada, &graph, &placements, &mut builder)?;
    collada.report_numbers()?;
    builder.model.summary = Summary {
        meshes: collada.all("geometry").len(),
        materials: collada.all("material").len(),
        textures: collada.all("image").len(),
    };
    Ok(builder.finish())
}
