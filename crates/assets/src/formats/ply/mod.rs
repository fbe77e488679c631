//! Reads PLY: meshes, edges, point clouds and Gaussian splats.

mod colors;
mod contents;
mod header;
mod rows;
mod splats;

use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use self::contents::{Contents, Faces};
use self::header::{Encoding, Header};
use self::rows::{Layout, Rows};
pub(super) use self::splats::write::encode as encode_splats;
use crate::files::OpenFile;
use crate::formats::SURPLUS_DATA;
use crate::formats::surface::{
    self, AttributePools, BATCH_FACES, Corner, Triangulator, UnweldedMesh,
};
use crate::geometry::point_batches;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::repairs::udim;
use crate::text::{self, Lines};
use crate::{Handle, Material, Mesh, Model, Node, Primitive, Slot, Summary, Texture, Topology};

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if let Some(model) = splats::read_in_place(loading, &file)? {
        return Ok(model);
    }
    let bytes = with_plain_header(file.into_bytes()?);
    let mut lines = Lines::new(bytes.trim_ascii_start(), 0);
    let header = Header::read(&mut lines)?;
    if splats::are_in(&header) {
        return splats::read_rows(&header, &lines, loading);
    }
    let mut contents = parse(loading, &header, &lines)?;
    drop(bytes);
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let has_uvs = !contents.uvs.is_empty() || !contents.faces.corner_uvs.is_empty();
    let is_textured = has_uvs && !contents.faces.ends.is_empty();
    let textures = textures(loading, if is_textured { &header.texture_files } else { &[] })?;
    if !is_textured && !header.texture_files.is_empty() {
        loading
            .warn("it has no faces with texture coordinates, so its texture was left out".into());
    }
    let (origin, positions) = take(&mut contents.positions).finish();
    let has_corner_uvs = !contents.faces.corner_uvs.is_empty();
    let has_face_colors = colors::prefers_faces(&contents, loading);
    let mut pools = AttributePools {
        positions,
        uvs: take(if has_corner_uvs { &mut contents.faces.corner_uvs } else { &mut contents.uvs }),
        normals: take(&mut contents.normals),
        colors: take(if has_face_colors {
            &mut contents.faces.colors
        } else {
            &mut contents.colors
        }),
    };
    if textures.iter().any(Option::is_some) {
        let colors = take(&mut pools.colors);
        if colors::vary(&colors) {
            loading.warn(surface::COLORS_IGNORED.into());
        }
    }
    // Writers that have no normals store zeros.
    if pools.normals.iter().filter(|&&normal| normal == Vec3::ZERO).count() * 2
        > pools.normals.len()
    {
        if !contents.faces.ends.is_empty() {
            loading.warn("most of its normals are zero, so its faces are flat".into());
        }
        pools.normals = Vec::new();
    }
    let alpha_mode = colors::linearize(
        &mut pools.colors,
        (!has_face_colors).then_some(&contents.faces),
        loading,
    );
    let patterns = (textures.iter().zip(&header.texture_files))
        .filter(|(_, name)| udim::is_pattern(name))
        .filter_map(|(texture, name)| Some((texture.as_ref()?.image.id(), name.clone())))
        .collect();
    let plain =
        Handle::new(surface::plain_material(!pools.colors.is_empty()).with_alpha_mode(alpha_mode));
    let textured =
        |texture| surface::plain_material(true).with_texture(Slot::BaseColor, texture).into();
    let materials: Vec<Option<Handle<Material>>> =
        textures.into_iter().map(|t| t.map(textured)).collect();

    // Faces with no texture share one geometry, whatever number they give.
    let untextured = materials.len() as u32;
    let is_unnamed = |&texture: &u32| texture >= untextured && texture != u32::MAX;
    if untextured > 0 && contents.faces.textures.iter().any(is_unnamed) {
        loading.warn("some faces have the number of a texture that it does not name".into());
    }
    for texture in contents.faces.textures.iter_mut() {
        *texture = untextured.min(*texture);
    }

    let mesher =
        Mesher { loading, pools: &pools, faces: &contents.faces, has_corner_uvs, has_face_colors };
    let batches = (0..contents.faces.ends.len()).into_par_iter().step_by(BATCH_FACES);
    let batches = collect_in_order(batches.map(|start| {
        let faces = start..contents.faces.ends.len().min(start + BATCH_FACES);
        let primitive = |(texture, unwelded): (u32, UnweldedMesh)| {
            let material = materials.get(texture as usize).cloned().flatten();
            Ok(Primitive::new(mesher.geometry(unwelded)?, material.unwrap_or(plain.clone())))
        };
        mesher.triangles(faces)?.into_iter().map(primitive).collect::<Result<Vec<_>>>()
    }))?;
    let mut parts: Vec<_> = batches.into_iter().flatten().collect();
    if !contents.edge_ends.is_empty() {
        let lines = mesher.lines_or_points(Topology::Lines, contents.edge_ends.iter().copied());
        parts.push(Primitive::new(mesher.geometry(lines)?, plain.clone()));
    }
    let geometries: Vec<_> = parts.iter().map(|part| part.geometry.get()).collect();
    let drawn: Vec<_> =
        geometries.iter().map(|geometry| (geometry.topology(), geometry.vertices())).collect();
    let loose = surface::loose_points(&pools.positions, &drawn, loading);
    let batches = point_batches(&pools.positions, &loose, BATCH_FACES);
    parts.extend(collect_in_order(batches.par_iter().map(|vertices| {
        let points = mesher.lines_or_points(Topology::Points, vertices.iter().copied());
        Ok(Primitive::new(mesher.geometry(points)?, plain.clone()))
    }))?);
    let summary = Summary { meshes: 1, materials: 0, textures: header.texture_files.len() };
    let mut nodes = vec![Node { mesh: Some(Mesh::from_iter(parts)), ..Node::default() }];
    let materials: Vec<_> = materials.into_iter().flatten().collect();
    udim::split_by_images(&mut nodes, &materials, &patterns, loading)?;
    Ok(Model { origin, nodes, summary, ..Model::default() })
}

/// A binary file starts with the signature, or with a mark that a text writer put before its header.
/// Any other file can only be text, and is decoded.
fn with_plain_header(mut bytes: Vec<u8>) -> Vec<u8> {
    if bytes.starts_with(text::UTF8_MARK) {
        bytes.drain(..text::UTF8_MARK.len());
    }
    let trimmed = bytes.trim_ascii_start();
    if trimmed.first_chunk::<3>().is_some_and(|start| start.eq_ignore_ascii_case(b"ply")) {
        return bytes;
    }
    text::decode(trimmed).into_owned().into_bytes()
}

fn parse(loading: &LoadContext, header: &Header, lines: &Lines) -> Result<Contents> {
    for name in header.texture_files.iter() {
        loading.note_reference(loading.folder(), &[name]);
    }
    let rows =
        header.elements.iter().map(|element| element.count as u64).fold(0, u64::saturating_add);
    loading.add_work(rows.saturating_add(rows / 2));
    let encoding = header.encoding()?;
    let read = |layout| {
        let mut rows = Rows::new(encoding, layout, lines);
        (Contents::read(header, &mut rows, loading), rows)
    };
    let (mut contents, mut rows) = read(Layout::OneOnEachLine);
    if contents.is_err() && encoding == Encoding::Text {
        // Rows that lack values can join into fewer whole ones, so wrapped rows must come out even.
        // The fault of a file is that of the layout which its first rows have.
        let (wrapped, its_rows) = read(Layout::Wrapped);
        let is_wrapped = match wrapped {
            Ok(_) => its_rows.is_finished(),
            Err(_) => rows.rows_read <= 1 && its_rows.rows_read > 2,
        };
        if is_wrapped {
            contents = wrapped;
            rows = its_rows;
        }
    }
    let contents = contents?;
    rows.number_format.check_commas(loading)?;
    if !rows.is_finished() {
        loading.warn(SURPLUS_DATA.into());
    }
    Ok(contents)
}

/// A UDIM pattern gets a placeholder, which its tiles replace later.
fn textures(loading: &LoadContext, names: &[String]) -> Result<Vec<Option<Texture>>> {
    for name in names.iter() {
        loading.count_file(loading.folder(), &[name]);
    }
    collect_in_order(names.par_iter().map(|name| {
        if udim::is_pattern(name) {
            return Ok(Some(Texture::new(udim::placeholder())));
        }
        Ok(loading.texture(loading.folder(), &[name])?.map(Texture::new))
    }))
}

struct Mesher<'a> {
    loading: &'a LoadContext<'a>,
    pools: &'a AttributePools,
    faces: &'a Faces,
    has_corner_uvs: bool,
    has_face_colors: bool,
}

impl Mesher<'_> {
    /// Triangulates a range of faces, into a mesh for each texture number.
    fn triangles(&self, range: Range<usize>) -> Result<BTreeMap<u32, UnweldedMesh>> {
        let Self { loading, pools, faces, .. } = self;
        let mut meshes = BTreeMap::new();
        let mut polygon = Vec::new();
        let mut triangulator = Triangulator::default();
        for face in range.clone() {
            let start = face.checked_sub(1).map_or(0, |before| faces.ends[before]);
            polygon.clear();
            polygon.extend((start..faces.ends[face]).map(|index| {
                let mut corner = Corner::at(faces.corner_vertices[index]);
                corner.uv = if self.has_corner_uvs { index as u32 } else { corner.uv };
                corner.color = if self.has_face_colors { face as u32 } else { corner.color };
                corner
            }));
            if polygon.len() < 3 {
                loading.warn("faces with fewer than three corners were dropped".into());
                continue;
            }
            let unwelded = (meshes.entry(faces.textures.get(face).copied().unwrap_or(0)))
                .or_insert_with(|| UnweldedMesh::new(Topology::Triangles, pools));
            (triangulator.add(&polygon, &pools.positions, loading, &mut unwelded.corners))
                .map_err(|error| error.at(format!("face {face}")))?;
        }
        loading.advance(range.len() as u64 / 2);
        Ok(meshes)
    }

    /// Makes lines or points. Coloured points drop their normals, so that a scan is not shaded
    /// twice.
    fn lines_or_points(
        &self,
        topology: Topology,
        vertices: impl Iterator<Item = u32>,
    ) -> UnweldedMesh {
        let color = |vertex| if self.has_face_colors { u32::MAX } else { vertex };
        UnweldedMesh {
            topology,
            has_uvs: false,
            has_normals: !self.pools.normals.is_empty() && self.pools.colors.is_empty(),
            corners: vertices
                .map(|vertex| Corner { color: color(vertex), ..Corner::at(vertex) })
                .collect(),
        }
    }

    fn geometry(&self, unwelded: UnweldedMesh) -> Result<crate::Geometry> {
        unwelded.weld(self.pools, self.loading).into_geometry(None)
    }
}
