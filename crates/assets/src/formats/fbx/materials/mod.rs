//! Converts the materials that nodes use, and fits each to the meshes that it lies on.

mod conversion;
mod opacity;
mod pbr;
mod phong;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::conversion::{Conversion, used_textures};
use self::opacity::Coverages;
use super::FbxFile;
use super::meshes::Surface;
use super::textures::{self, Textures};
use crate::formats::builder::PRIMITIVE_BYTES;
use crate::formats::surface::{self, TexturePacker};
use crate::loading::{Result, collect_in_order};
use crate::repairs::udim::{self, Tile};
use crate::{AssetId, Handle, Material, Mesh, Node, Slot};

/// A material of the file, as one mesh needs it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Fitting {
    /// The material's index, if the faces have one.
    material: Option<usize>,
    /// The mesh's own index for each of the [names](Materials::uv_names) that the material uses.
    uv_sets: BTreeMap<u32, u32>,
    has_colors: bool,
}

pub(super) struct Materials<'a> {
    file: FbxFile<'a>,
    /// The names of the UV sets that textures ask for, sorted.
    uv_names: Vec<String>,
    converted: BTreeMap<usize, Material>,
    fitted: BTreeMap<Fitting, Handle<Material>>,
    /// The meshes so far, by their surface and their materials.
    meshes: BTreeMap<(u32, Vec<usize>), Mesh>,
}

/// The index of the material in each slot of a node's mesh.
pub(super) fn of_node(node: &ufbx::Node) -> Vec<usize> {
    let helped =
        node.parent.as_deref().filter(|_| node.is_scale_helper && node.materials.is_empty());
    let materials = &helped.unwrap_or(node).materials;
    materials.iter().map(|material| material.element.typed_id as usize).collect()
}

impl<'a> Materials<'a> {
    pub fn read(file: FbxFile<'a>) -> Result<Self> {
        let uv_names = file.scene.textures.iter().map(|texture| texture.uv_set.to_string());
        let uv_names = Vec::from_iter(BTreeSet::from_iter(uv_names));
        let used = BTreeSet::from_iter((&file.scene.nodes).into_iter().flat_map(of_node));
        let wanted = Vec::from_iter(used.iter().map(|&index| (index, None)));
        let converted = used.into_iter().zip(convert(file, &wanted, &uv_names)?).collect();
        Ok(Self { file, uv_names, converted, fitted: BTreeMap::new(), meshes: BTreeMap::new() })
    }

    pub fn is_textured(&self, material: usize) -> bool {
        self.converted[&material].textures.contains_key(&Slot::BaseColor)
    }

    /// The one of a mesh's `uv_sets` that a material needs tangents for.
    pub fn tangent_uv_set(&self, material: usize, uv_sets: &FxHashMap<String, u32>) -> Option<u32> {
        surface::tangent_uv_set(&self.converted[&material]).map(|name| self.uv_set(name, uv_sets))
    }

    /// A name that the mesh lacks, such as `default`, means its first set.
    fn uv_set(&self, name: u32, uv_sets: &FxHashMap<String, u32>) -> u32 {
        self.uv_names.get(name as usize).and_then(|name| uv_sets.get(name)).copied().unwrap_or(0)
    }

    /// A surface in the materials of one of its instances.
    pub fn mesh(&mut self, id: u32, surface: &Surface, slots: Vec<usize>) -> Result<Mesh> {
        self.file.loading.reserve(surface.submeshes.0.len(), PRIMITIVE_BYTES, "primitives")?;
        let key = (id, slots);
        if let Some(mesh) = self.meshes.get(&key) {
            return Ok(mesh.clone());
        }
        let slots = &key.1;
        let mesh = surface.submeshes.with_materials(|slot| {
            self.fit(slots.get(slot as usize).or(slots.first()).copied(), surface)
        });
        self.meshes.insert(key, mesh.clone());
        Ok(mesh)
    }

    fn fit(&mut self, material: Option<usize>, surface: &Surface) -> Handle<Material> {
        let converted = material.map(|index| &self.converted[&index]);
        let names = converted.iter().flat_map(|it| it.textures.values()).map(|it| it.uv_set);
        let uv_sets = names.map(|name| (name, self.uv_set(name, &surface.uv_sets))).collect();
        let fitting = Fitting { material, uv_sets, has_colors: surface.has_colors };
        let fit = |fitting: &Fitting| match converted {
            Some(converted) => fitting.apply(converted.clone()).into(),
            None => surface::plain_material(fitting.has_colors).into(),
        };
        self.fitted.entry(fitting).or_insert_with_key(fit).clone()
    }

    /// Gives the faces in each UDIM tile a material with that tile's images.
    pub fn split_by_tiles(&self, nodes: &mut [Node]) -> Result<()> {
        let scene = self.file.scene;
        let tiled_textures = Vec::from_iter((&scene.textures).into_iter().map(textures::is_tiled));
        let is_tiled = |&index: &usize| {
            let used = used_textures(&scene.materials[index]);
            used.iter().any(|texture| tiled_textures[texture.element.typed_id as usize])
        };
        let tiled = BTreeSet::from_iter(self.converted.keys().copied().filter(is_tiled));
        let fittings = self.fitted.iter().filter_map(|(fitting, handle)| {
            Some((handle.id(), (fitting.material.filter(|index| tiled.contains(index))?, fitting)))
        });
        let fittings: BTreeMap<AssetId, _> = fittings.collect();
        udim::split(nodes, &fittings, |wanted| {
            let keys =
                Vec::from_iter(wanted.iter().map(|&(&(index, _), tile)| (index, Some(tile))));
            let converted = wanted.iter().zip(convert(self.file, &keys, &self.uv_names)?);
            Ok(converted.map(|(((_, fitting), _), material)| fitting.apply(material)).collect())
        })
    }
}

impl Fitting {
    fn apply(&self, mut material: Material) -> Material {
        for texture in material.textures.values_mut() {
            texture.uv_set = self.uv_sets.get(&texture.uv_set).copied().unwrap_or(0);
        }
        // A grey beside vertex colours is the exporter's default, and would only darken them.
        let color = material.base_color.truncate();
        if self.has_colors && color.max_element() - color.min_element() < 0.01 {
            material.base_color = Vec3::ONE.extend(material.base_color.w);
        }
        material
    }
}

/// Converts materials in parallel, each for a UDIM tile or for none.
fn convert(
    file: FbxFile,
    wanted: &[(usize, Option<Tile>)],
    uv_names: &[String],
) -> Result<Vec<Material>> {
    let keys = wanted.iter().flat_map(|&(index, tile)| {
        let used = used_textures(&file.scene.materials[index]);
        used.into_iter().map(move |texture| (texture.element.typed_id as usize, tile))
    });
    let textures = &Textures::read(file, &keys.collect(), uv_names)?;
    let (packer, coverages) = (&TexturePacker::new(file.loading), &Coverages::default());
    collect_in_order(wanted.par_iter().map(|&(index, tile)| {
        let source = &file.scene.materials[index];
        let material = Material::dielectric(Vec3::ONE, 1.0).with_double_sided(true);
        Conversion { file, source, tile, textures, packer, coverages, material }.run()
    }))
}
