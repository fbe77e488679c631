//! Reads the arrays of geometric prims, and later builds geometry from them.

mod curves;
mod mesh;
mod motion;
mod primvar;
mod shapes;

use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

pub(super) use self::primvar::Primvar;
pub(super) use self::shapes::Shape;
use super::inherited::Inherited;
use super::keys::Keys;
use super::stage::Prim;
use crate::formats::surface::subdivision::{SubdivisionRules, subdivide};
use crate::formats::surface::{PolygonMesh, Submeshes, WeldedMesh};
use crate::loading::{LoadContext, LoadError, Result};
use crate::repairs::attributes;
use crate::{Topology, Vertices};

const CURVE_TYPES: [&str; 4] = ["BasisCurves", "HermiteCurves", "NurbsCurves", "Points"];

pub(super) fn is_gprim(type_name: &str) -> bool {
    type_name == "Mesh" || CURVE_TYPES.contains(&type_name) || shapes::TYPES.contains(&type_name)
}

/// What the material of one slot needs of the vertices.
#[derive(Hash)]
pub(super) struct Paint<'a> {
    pub color: Option<Primvar<'a>>,
    pub opacity: Option<Primvar<'a>>,
    pub tangent_uv_set: Option<u32>,
}

/// All that a geometry is made from.
pub(super) struct Recipe<'a> {
    pub prim: Prim<'a>,
    normals: Primvar<'a>,
    pub slots: Vec<Paint<'a>>,
    /// The subsets that have the slots after the first.
    pub subsets: Vec<Prim<'a>>,
    pub uv_sets: Vec<Primvar<'a>>,
    /// The joint indices and weights.
    pub influences: Option<[Primvar<'a>; 2]>,
    pub blend_shapes: Vec<Prim<'a>>,
}

impl<'a> Recipe<'a> {
    pub fn new(prim: Prim<'a>, inherited: &Inherited) -> Self {
        let normals =
            inherited.primvar(prim, "normals").unwrap_or(Primvar::new(prim, "normals".into()));
        let (slots, subsets, uv_sets, influences, blend_shapes) = Default::default();
        Self { prim, normals, slots, subsets, uv_sets, influences, blend_shapes }
    }

    /// A number that recipes share if they give the same geometry.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        match Shape::of(self.prim) {
            Some(shape) => shape.form().hash(&mut hasher),
            None => (self.prim.fingerprint(), &self.normals, &self.uv_sets).hash(&mut hasher),
        }
        (&self.slots, &self.influences).hash(&mut hasher);
        self.subsets
            .iter()
            .chain(&self.blend_shapes)
            .for_each(|prim| prim.fingerprint().hash(&mut hasher));
        hasher.finish()
    }

    /// Reads each array once. The keys are those of the morph targets that moving points become.
    pub fn read(&self) -> Result<(Source, Vec<Keys>)> {
        let varying = self.slots.iter().flat_map(|slot| [&slot.color, &slot.opacity]).flatten();
        varying.chain(&self.uv_sets).for_each(Primvar::warn_if_animated);
        let (elements, keys) = match Shape::of(self.prim) {
            Some(shape) => (shapes::read(self, &shape)?, Vec::new()),
            None if self.prim.type_name() == "Mesh" => mesh::read(self)?,
            None => curves::read(self)?,
        };
        let tangent_uv_sets = self.slots.iter().map(|slot| slot.tangent_uv_set).collect();
        Ok((Source { name: self.prim.path().into(), elements, tangent_uv_sets }, keys))
    }
}

/// The arrays of one geometry, which no longer depend on the stage.
pub(super) struct Source {
    name: String,
    elements: Elements,
    tangent_uv_sets: Vec<Option<u32>>,
}

enum Elements {
    Polygons(PolygonMesh, Smoothing),
    Strokes(Topology, Vertices, Vec<u32>),
}

enum Smoothing {
    /// The mesh has its own normals, or is flat.
    None,
    Normals,
    Subdivision(SubdivisionRules),
}

/// Builds each source. One that is broken is a warning, is left empty, and is added to `failures`.
pub(super) fn build_all(
    sources: Vec<Source>,
    failures: &mut Vec<LoadError>,
    loading: &LoadContext,
) -> Result<Vec<Submeshes>> {
    let is_surface = |source: &&Source| {
        matches!(source.elements, Elements::Polygons(_, Smoothing::Subdivision(_)))
    };
    let surface_count = sources.iter().filter(is_surface).count();
    loading.add_work(sources.len() as u64);
    let built = sources.into_par_iter().map(|source| source.build(surface_count, loading));
    let built: Vec<_> = built.inspect(|_| loading.advance(1)).collect();
    let or_empty = |outcome: Result<Submeshes>| {
        outcome.or_else(|error| {
            loading.warn(format!("{}; it was left out", error.clone().into_warning()?));
            failures.push(error);
            Ok(Submeshes::default())
        })
    };
    built.into_iter().map(or_empty).collect()
}

impl Source {
    fn build(self, surface_count: usize, loading: &LoadContext) -> Result<Submeshes> {
        let Self { name, elements, tangent_uv_sets } = self;
        match elements {
            Elements::Polygons(mut mesh, smoothing) => {
                if let Smoothing::Subdivision(rules) = smoothing {
                    mesh = subdivide(
                        mesh,
                        &SubdivisionRules { surface_count, ..rules },
                        &name,
                        loading,
                    )?;
                } else if matches!(smoothing, Smoothing::Normals) || !mesh.morph_targets.is_empty()
                {
                    mesh.check(&name, loading)?;
                    if let Smoothing::Normals = smoothing {
                        mesh.smooth_normals();
                    }
                    motion::turn_normals(&mut mesh, loading)?;
                }
                mesh.into_submeshes(&name, |slot| tangent_uv_sets[slot as usize], loading)
            }
            Elements::Strokes(_, _, indices) if indices.is_empty() => Ok(Submeshes::default()),
            Elements::Strokes(topology, mut vertices, mut indices) => {
                let corners = if topology == Topology::Lines { 2 } else { 1 };
                attributes::clear_non_finite(&mut vertices, &mut indices, corners, loading);
                let welded = WeldedMesh::new(topology, vertices, indices, Vec::new(), loading);
                Ok(Submeshes(vec![(
                    0,
                    welded.into_geometry(None).map_err(|error| error.at(&name))?.into(),
                )]))
            }
        }
    }
}
