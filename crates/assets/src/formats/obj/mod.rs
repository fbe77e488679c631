//! Reads Wavefront OBJ.
//!
//! The text is read twice, in parallel blocks. The first time gathers the vertices. The second turns
//! each batch of faces straight into geometry, so the faces of a whole file are never in memory.

mod elements;
mod first_pass;
mod lamps;
mod mtl;
mod thickness;
mod vertex_colors;

use std::collections::HashMap;

use glam::Vec4;
use rayon::prelude::*;

use self::elements::{Part, PartGeometry};
use self::first_pass::FirstPass;
use self::mtl::MaterialLibrary;
use crate::files::OpenFile;
use crate::formats::surface;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::text::TextBlocks;
use crate::{Geometry, Handle, Mesh, Model, Node, Primitive, Summary};

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    let blocks = TextBlocks::new(file)?;
    let mut first_pass = FirstPass::take(&blocks, loading)?;
    let library = MaterialLibrary::read(loading, &first_pass)?;
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let wants_tangents = |material: u32| library.has_normal_map(material);
    let (materials, parts) = rayon::join(
        || library.materials(loading, !first_pass.pools.colors.is_empty()),
        || elements::read(&blocks, &first_pass, loading, &wants_tangents),
    );
    let mut parts = parts?;
    let materials = materials?;
    let position_count = std::mem::take(&mut first_pass.pools).positions.len();

    let mut unfinished: Vec<_> = parts.iter_mut().filter_map(Part::unsmoothed).collect();
    surface::smooth(&mut unfinished, position_count);
    let finish = |Part { group, material, shape }| {
        let mut geometry: Geometry = match shape {
            PartGeometry::Finished(geometry) => geometry,
            PartGeometry::Unsmoothed(welded) => {
                welded.into_geometry(wants_tangents(material).then_some(0))?
            }
        };
        // A scan has the same colours in both, and their product would be too dark.
        if library.has_color_map(material, &materials[material as usize].get())
            && !geometry.vertices().uv_sets.is_empty()
            && geometry.take_colors().iter().any(|&color| color != Vec4::ONE)
        {
            loading.warn(surface::COLORS_IGNORED.into());
        }
        Ok((group, Primitive::new(Handle::new(geometry), materials[material as usize].clone())))
    };
    let parts = collect_in_order(parts.into_par_iter().map(finish))?;
    let primitives: Vec<_> = parts.iter().map(|(_, primitive)| primitive).collect();
    thickness::set_glass_thickness(primitives.iter().copied());
    lamps::face_mounted_lamps_outwards(&primitives);

    let mut nodes = nodes(parts, &first_pass.group_names);
    library.split_tiles(&mut nodes, &materials, loading)?;
    let summary = Summary { meshes: nodes.len(), ..library.summary() };
    let lacks_materials = library.is_incomplete;
    Ok(Model { origin: first_pass.origin, nodes, summary, lacks_materials, ..Model::default() })
}

/// A node for each group, in the order in which the groups first have elements.
fn nodes(parts: Vec<(u32, Primitive)>, names: &[String]) -> Vec<Node> {
    let mut groups = Vec::new();
    let mut places = HashMap::new();
    for (group, primitive) in parts {
        let place = *places.entry(group).or_insert(groups.len());
        if place == groups.len() {
            groups.push((group, Vec::new()));
        }
        groups[place].1.push(primitive);
    }
    let node = |(group, primitives): (u32, Vec<_>)| Node {
        name: Some(names[group as usize].clone()).filter(|name| !name.is_empty()),
        mesh: Some(Mesh::from_iter(primitives)),
        ..Node::default()
    };
    groups.into_iter().map(node).collect()
}

/// A name without its trailing comment. Only a lone "#" starts one, since 3ds Max writes names such
/// as "Material #25".
fn name(rest: &[u8]) -> String {
    let text = String::from_utf8_lossy(rest);
    let words = text.split_ascii_whitespace().take_while(|&word| word != "#");
    words.collect::<Vec<_>>().join(" ")
}
