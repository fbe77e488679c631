//! UDIM textures, whose name stands for one image in each unit square of the coordinates.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;
use rayon::prelude::*;

use crate::loading::{LoadContext, Result, collect_in_order};
use crate::{AssetId, Geometry, Handle, Image, Material, Mesh, Node, Primitive, Slot};

/// The tokens for a tile's number, and below them those for its column and row.
const NUMBER_TOKENS: [&str; 5] = ["<UDIM>", "<udim>", "<Udim>", "{UDIM}", "%(UDIM)d"];
const CELL_TOKENS: [&str; 3] = ["<UVTILE>", "<uvtile>", "u<U>_v<V>"];
const COLUMNS: u32 = 10;
const ROWS: u32 = 100;

/// A unit square of the texture coordinates. Tiles count along u, and then up v.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tile(u32);

impl Tile {
    /// The first hundred tiles, which hold all but the largest sets.
    pub fn usual() -> impl Iterator<Item = Self> {
        (0..10 * COLUMNS).map(Self)
    }

    /// The tile that holds `uv`. The coordinates run down the image, and rows count upwards.
    fn at(uv: Vec2) -> Self {
        Self((uv.x as u32).min(COLUMNS - 1) + COLUMNS * ((1.0 - uv.y) as u32).min(ROWS - 1))
    }

    pub fn file_name(self, pattern: &str) -> String {
        let cell = format!("u{}_v{}", self.0 % COLUMNS + 1, self.0 / COLUMNS + 1);
        let number = (1001 + self.0).to_string();
        let name = CELL_TOKENS
            .iter()
            .fold(pattern.into(), |name: String, token| name.replace(token, &cell));
        NUMBER_TOKENS.iter().fold(name, |name, token| name.replace(token, &number))
    }
}

pub(crate) fn is_pattern(name: &str) -> bool {
    NUMBER_TOKENS.iter().chain(&CELL_TOKENS).any(|token| name.contains(token))
}

/// The image that a material holds for a pattern, until [`split_by_images`] puts the tiles in its
/// place.
pub(crate) fn placeholder() -> Handle<Image> {
    Image::from_fn([1, 1], |_, _| [255; 4]).into()
}

/// Splits each primitive whose material is `tiled` by the tiles that its triangles lie in. `make` is
/// given each such material's value with each of its tiles, and returns the material for that.
pub(crate) fn split<T>(
    nodes: &mut [Node],
    tiled: &BTreeMap<AssetId, T>,
    make: impl FnOnce(&[(&T, Tile)]) -> Result<Vec<Material>>,
) -> Result<()> {
    if tiled.is_empty() {
        return Ok(());
    }
    let mut parts = BTreeMap::new();
    let mut wanted = BTreeSet::new();
    let mut seen = BTreeSet::new();
    let meshes =
        nodes.iter().flat_map(|node| &node.mesh).filter(|mesh| seen.insert(mesh.address()));
    for Primitive { geometry, material } in meshes.flat_map(Mesh::primitives) {
        if tiled.contains_key(&material.id()) {
            let parts = parts.entry(geometry.id()).or_insert_with(|| by_tile(geometry));
            wanted.extend(parts.keys().map(|&tile| (material.id(), tile)));
        }
    }
    let made = make(&Vec::from_iter(wanted.iter().map(|(id, tile)| (&tiled[id], *tile))))?;
    let materials: BTreeMap<_, _> =
        wanted.into_iter().zip(made.into_iter().map(Handle::new)).collect();
    super::split_primitives(nodes, |Primitive { geometry, material }| {
        let part =
            |(&tile, part)| Some(Primitive::new(part, materials.get(&(material.id(), tile))?));
        parts.get(&geometry.id()).into_iter().flatten().filter_map(part).collect()
    });
    Ok(())
}

fn by_tile(handle: &Handle<Geometry>) -> BTreeMap<Tile, Handle<Geometry>> {
    let geometry = handle.get();
    let mut tiles = BTreeMap::<_, Vec<_>>::new();
    let uvs = geometry.vertices().uv_sets.first();
    for triangle in geometry.triangles() {
        let tile = uvs.map(|uvs| Tile::at(triangle.iter().map(|&i| uvs[i]).sum::<Vec2>() / 3.0));
        tiles.entry(tile.unwrap_or(Tile(0))).or_default().push(triangle.map(|i| i as u32));
    }
    let is_whole = tiles.len() == 1;
    let part = |(tile, triangles): (Tile, Vec<_>)| {
        let reclustered = || geometry.reclustered(geometry.vertices(), &triangles).into();
        (tile, if is_whole { handle.clone() } else { reclustered() })
    };
    tiles.into_iter().map(part).collect()
}

/// Splits by tiles, for a format whose materials use their images unconverted. `patterns` has the
/// name that each placeholder image stands for.
pub(crate) fn split_by_images(
    nodes: &mut [Node],
    materials: &[Handle<Material>],
    patterns: &BTreeMap<AssetId, String>,
    loading: &LoadContext,
) -> Result<()> {
    if patterns.is_empty() {
        return Ok(());
    }
    let tiled_slots = |material: &Material| -> Vec<(Slot, &String)> {
        let textures = material.textures.iter();
        textures
            .filter_map(|(&slot, texture)| Some((slot, patterns.get(&texture.image.id())?)))
            .collect()
    };
    let all = materials.iter().map(|material| (material.id(), material.get()));
    let tiled = all.filter(|(_, material)| !tiled_slots(material).is_empty()).collect();
    split(nodes, &tiled, |wanted| {
        let mut names = BTreeSet::new();
        for &(material, tile) in wanted {
            names.extend(tiled_slots(material).iter().map(|(_, pattern)| tile.file_name(pattern)));
        }
        for name in names.iter() {
            loading.count_file(loading.folder(), &[name]);
        }
        let read = |name: String| Ok((loading.texture(loading.folder(), &[&name])?, name));
        let images: BTreeMap<String, Option<Handle<Image>>> =
            collect_in_order(names.into_par_iter().map(read))?
                .into_iter()
                .map(|(i, n)| (n, i))
                .collect();
        let for_tile = |&(material, tile): &(&std::sync::Arc<Material>, Tile)| {
            let mut tile_material = Material::clone(material);
            for (slot, pattern) in tiled_slots(material) {
                let fallback = || slot.fallback().into();
                let image = images[&tile.file_name(pattern)].clone().unwrap_or_else(fallback);
                tile_material.textures.entry(slot).and_modify(|texture| texture.image = image);
            }
            tile_material
        };
        Ok(wanted.iter().map(for_tile).collect())
    })
}
