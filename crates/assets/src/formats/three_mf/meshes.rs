//! Turns an object's triangles into geometries, one for each material.

use std::ops::Range;

use glam::{Vec2, Vec4};
use rustc_hash::FxHashMap;

use super::layers::{Atlas, Layer};
use super::paint;
use super::part::Object;
use super::properties::Properties;
use super::surfaces::{Look, Materials, Surface};
use crate::formats::surface::{Attribute, PolygonMesh, Rate, Submeshes, plain_material};
use crate::loading::{LoadContext, Result};
use crate::{Handle, Material, Mesh, Slot};

/// Each flattened set of layers is a whole image. Further ones go into the atlas.
const MAX_FLATTENED: usize = 16;

/// Geometries whose triangles without properties still need a material.
pub(super) struct Body {
    submeshes: Submeshes,
    /// The material of each slot, unless it is inherited.
    materials: Vec<Option<Handle<Material>>>,
    /// Whether a triangle refers to properties that are missing.
    pub lacks_materials: bool,
}

impl Body {
    pub fn mesh(&self, inherited: &Handle<Material>) -> Mesh {
        let material =
            |slot: u32| self.materials[slot as usize].as_ref().unwrap_or(inherited).clone();
        self.submeshes.with_materials(material)
    }
}

pub(super) struct BodyBuilder<'a> {
    /// The index of the object's part, and its properties.
    part: (usize, &'a Properties),
    materials: &'a Materials<'a>,
    loading: &'a LoadContext<'a>,
    mesh: PolygonMesh,
    colors: Vec<Vec4>,
    uvs: Vec<Vec2>,
    slots: FxHashMap<Surface, u32>,
    slot_materials: Vec<Option<Handle<Material>>>,
    flattened_count: usize,
    /// The faces that go into the atlas, and their layers.
    atlas: (Vec<usize>, Vec<Vec<Layer<'a>>>),
    lacks_materials: bool,
}

impl<'a> BodyBuilder<'a> {
    pub fn new(
        part: (usize, &'a Properties),
        materials: &'a Materials<'a>,
        loading: &'a LoadContext<'a>,
    ) -> Self {
        Self {
            part,
            materials,
            loading,
            mesh: PolygonMesh::default(),
            colors: Vec::new(),
            uvs: Vec::new(),
            slots: FxHashMap::default(),
            slot_materials: Vec::new(),
            flattened_count: 0,
            atlas: Default::default(),
            lacks_materials: false,
        }
    }

    /// Builds a range of an object's triangles.
    pub fn build(mut self, object: &Object, triangles: Range<usize>) -> Result<Body> {
        let corners = object.triangles[triangles.clone()].as_flattened();
        let first = corners.iter().copied().min().unwrap_or(0);
        let end = corners.iter().max().map_or(0, |&last| last as usize + 1);
        let positions = &object.positions[first as usize..end];
        self.loading.reserve(positions.len() + triangles.len(), 16, "vertices and triangles")?;
        self.mesh.positions = positions.to_vec();
        for triangle in triangles {
            let corners = object.triangles[triangle].map(|corner| corner - first);
            if let Some(code) = object.paint.get(&triangle)
                && self.add_painted(corners, code)?
            {
                continue;
            }
            let assignment = object.assignments.get(triangle).copied().flatten().or(object.default);
            let look = assignment.map(|assignment| self.part.1.look(assignment));
            self.lacks_materials |= matches!(look, Some(None));
            self.add(corners, look.flatten().unwrap_or(Surface::Inherited.into()))?;
        }
        self.finish(object.name.as_deref().unwrap_or_default())
    }

    /// Adds the pieces of a painted triangle, and returns whether it could.
    fn add_painted(&mut self, corners: [u32; 3], code: &[u8]) -> Result<bool> {
        self.loading.reserve(code.len(), 160, "painted triangles")?;
        let triangle = corners.map(|corner| self.mesh.positions[corner as usize]);
        let pieces = paint::pieces(triangle, code).filter(|_| !self.materials.filaments.is_empty());
        let Some(pieces) = pieces else {
            let warning =
                "it has paint that is damaged or has no filament colours, and was left out";
            self.loading.warn(warning.into());
            return Ok(false);
        };
        for (piece, filament) in pieces {
            let next = self.mesh.positions.len() as u32;
            let is_whole = piece == triangle;
            self.mesh.positions.extend(piece.into_iter().filter(|_| !is_whole));
            let surface =
                if filament == 0 { Surface::Inherited } else { Surface::Filament(filament) };
            self.add(if is_whole { corners } else { [next, next + 1, next + 2] }, surface.into())?;
        }
        Ok(true)
    }

    fn add(&mut self, corners: [u32; 3], mut look: Look<'a>) -> Result<()> {
        if matches!(look.surface, Surface::Flattened { .. })
            && !self.slots.contains_key(&look.surface)
        {
            self.flattened_count += 1;
            if self.flattened_count > MAX_FLATTENED {
                look.surface = Surface::Atlas;
            }
        }
        let slot = self.slot(&look)?;
        let start = self.mesh.corners.len();
        if let Some(colors) = look.colors {
            self.colors.resize(start, Vec4::ONE);
            self.colors.extend(colors);
        }
        if let Some(uvs) = look.uvs {
            self.uvs.resize(start, Vec2::ZERO);
            self.uvs.extend(uvs);
        }
        if look.surface == Surface::Atlas {
            self.loading.reserve(look.layers.len(), 2 * size_of::<Layer>(), "layers")?;
            self.atlas.0.push(start / 3);
            self.atlas.1.push(look.layers);
        }
        self.mesh.corners.extend(corners);
        self.mesh.face_slots.push(slot);
        Ok(())
    }

    fn slot(&mut self, look: &Look) -> Result<u32> {
        if let Some(&slot) = self.slots.get(&look.surface) {
            return Ok(slot);
        }
        let slot = self.slot_materials.len() as u32;
        self.slot_materials.push(match look.surface {
            Surface::Inherited | Surface::Atlas => None,
            _ => Some(self.materials.get(self.part, look, self.loading)?),
        });
        self.slots.insert(look.surface.clone(), slot);
        Ok(slot)
    }

    fn bake_atlas(&mut self) -> Result<()> {
        let Some(&slot) = self.slots.get(&Surface::Atlas) else { return Ok(()) };
        let (faces, layers) = &self.atlas;
        let atlas = Atlas::new(layers);
        self.uvs.resize(self.mesh.corners.len(), Vec2::ZERO);
        for (cell, face) in (0..).zip(faces) {
            self.uvs[3 * face..][..3].copy_from_slice(&atlas.corners(cell));
        }
        let texture = atlas.bake(layers, self.loading)?;
        let material = plain_material(true).with_texture(Slot::BaseColor, texture);
        self.slot_materials[slot as usize] = Some(material.into());
        Ok(())
    }

    fn finish(mut self, name: &str) -> Result<Body> {
        self.bake_atlas()?;
        let Self { mut mesh, mut colors, mut uvs, lacks_materials, loading, .. } = self;
        if !colors.is_empty() {
            colors.resize(mesh.corners.len(), Vec4::ONE);
            mesh.colors = Some(Attribute::new(Rate::FaceVarying, colors));
        }
        if !uvs.is_empty() {
            uvs.resize(mesh.corners.len(), Vec2::ZERO);
            mesh.uv_sets.push(Attribute::new(Rate::FaceVarying, uvs));
        }
        if lacks_materials {
            loading.warn("some triangles name properties that are missing, and are plain".into());
        }
        let submeshes = mesh.into_submeshes(name, |_| None, loading)?;
        Ok(Body { submeshes, materials: self.slot_materials, lacks_materials })
    }
}
