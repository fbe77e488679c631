//! Pairs each geometric prim with its materials. Prims that come from the same specs share geometry.

use std::hash::Hash;

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::geometry::{Paint, Primvar, Recipe, Shape, Source};
use super::hierarchy::Walk;
use super::inherited::Inherited;
use super::items::Item;
use super::keys::Keys;
use super::shading::{Finish, Look};
use super::skel;
use super::stage::Prim;
use crate::loading::Result;

/// What exporters call the texture coordinates, where a material names none that the mesh has.
const USUAL_UV_NAMES: [&str; 7] = ["st", "st0", "st_0", "uv", "UVMap", "map1", "Texture_uv"];

/// The distinct geometries, materials and meshes, which items and each other know by their indices.
#[derive(Default)]
pub(super) struct Gprims {
    pub sources: Vec<Source>,
    pub finishes: Vec<Finish>,
    /// A source, and the finish of each of its slots.
    pub meshes: Vec<(usize, Vec<usize>)>,
    /// The index of each source by its recipe's fingerprint, with the keys of its moving points.
    source_indices: FxHashMap<u64, (usize, Vec<Keys>)>,
    finish_indices: FxHashMap<Finish, usize>,
    mesh_indices: FxHashMap<(usize, Vec<usize>), usize>,
}

fn intern<T: Clone + Eq + Hash>(
    all: &mut Vec<T>,
    indices: &mut FxHashMap<T, usize>,
    value: T,
) -> usize {
    *indices.entry(value).or_insert_with_key(|value| {
        all.push(value.clone());
        all.len() - 1
    })
}

impl<'a> Walk<'a> {
    /// Gives an item its mesh. A basic shape returns a child instead, which scales a shared one.
    pub fn gprim(
        &mut self,
        prim: Prim<'a>,
        inherited: &Inherited,
        item: &mut Item,
    ) -> Result<Vec<Item>> {
        let mut recipe = Recipe::new(prim, inherited);
        let mut looks = vec![self.looks.bound(prim, inherited)];
        for subset in prim.children().filter(|child| is_face_subset(*child)) {
            let look = self.looks.bound(subset, &inherited.below(subset)?);
            if look != looks[0] {
                looks.push(look);
                recipe.subsets.push(subset);
            }
        }
        // Without it usdview still draws both sides, so only a stated `false` culls.
        let is_double_sided = prim.get("doubleSided").unwrap_or(true);
        let mut finishes = Vec::new();
        for look in looks {
            let finish = Finish {
                is_double_sided,
                ..add_slot(&mut recipe, look, &self.looks.all[look], inherited)
            };
            finishes.push(intern(
                &mut self.gprims.finishes,
                &mut self.gprims.finish_indices,
                finish,
            ));
        }
        if recipe.uv_sets.is_empty() {
            recipe.uv_sets.extend(usual_uvs(prim, inherited));
        }
        let (mut skin, influences) = self.rigs.skin(prim, inherited)?.unzip();
        let blend_shapes = skel::blend_shapes(prim);
        skel::weigh(item, prim, &blend_shapes, inherited)?;
        recipe.influences = influences;
        recipe.blend_shapes = blend_shapes.into_iter().map(|(_, shape)| shape).collect();

        let (source, point_keys) = self.gprims.source(&recipe)?;
        item.morph_weights.resize(item.morph_weights.len() + point_keys.len(), 0.0);
        item.keys.extend(point_keys);
        let mesh = Some(intern(
            &mut self.gprims.meshes,
            &mut self.gprims.mesh_indices,
            (source, finishes),
        ));
        let Some(shape) = Shape::of(prim) else {
            (item.mesh, item.skin) = (mesh, skin.map(Into::into));
            return Ok(Vec::new());
        };
        let mut child = Item::new("", prim.stage.loading)?;
        child.place(prim, &shape.times(), |time| shape.fit(time))?;
        for matrix in skin.iter_mut().flat_map(|skin| &mut skin.inverse_bind_matrices) {
            *matrix *= child.transform.as_affine3a();
        }
        Ok(vec![Item { mesh, skin: skin.map(Into::into), ..child }])
    }
}

impl Gprims {
    fn source(&mut self, recipe: &Recipe) -> Result<(usize, Vec<Keys>)> {
        let fingerprint = recipe.fingerprint();
        if !self.source_indices.contains_key(&fingerprint) {
            let (source, keys) = recipe.read()?;
            self.source_indices.insert(fingerprint, (self.sources.len(), keys));
            self.sources.push(source);
        }
        Ok(self.source_indices[&fingerprint].clone())
    }
}

fn is_face_subset(prim: Prim) -> bool {
    prim.type_name() == "GeomSubset"
        && prim.is_defined()
        && prim.get::<String>("elementType").is_none_or(|element| element == "face")
}

/// Adds the primvars that a look reads to a recipe. A constant colour goes into the finish instead.
fn add_slot<'a>(
    recipe: &mut Recipe<'a>,
    index: usize,
    look: &Look,
    inherited: &Inherited,
) -> Finish {
    let prim = recipe.prim;
    let uv_sets = Vec::from_iter(look.uv_primvars.iter().map(|name| {
        let Some(primvar) = inherited.primvar(prim, name).or_else(|| usual_uvs(prim, inherited))
        else {
            return 0;
        };
        let known = recipe.uv_sets.iter().position(|set| set.name == primvar.name);
        known.unwrap_or_else(|| {
            recipe.uv_sets.push(primvar);
            recipe.uv_sets.len() - 1
        }) as u32
    }));
    let [color, opacity] = look.paint_primvars().map(|name| inherited.primvar(prim, name?));
    let instance_color =
        inherited.instance_color.filter(|_| look.paint_primvars()[0] == Some("displayColor"));
    let is_translucent = opacity
        .as_ref()
        .and_then(Primvar::flattened::<f32>)
        .is_some_and(|all| all.iter().any(|&a| a < 1.0));
    let constant = |primvar: &Primvar| match primvar.is_constant() {
        true => primvar.flattened::<Vec4>()?.first().copied(),
        false => Some(Vec4::ONE),
    };
    let finish = Finish {
        look: index,
        color: color
            .as_ref()
            .and_then(constant)
            .map(|c| Vec3::to_array(&c.truncate()).map(f32::to_bits))
            .or(instance_color),
        opacity: opacity.as_ref().and_then(constant).map(|opacity| opacity.x.to_bits()),
        is_translucent,
        is_double_sided: true,
        uv_sets,
    };
    recipe.slots.push(Paint {
        color: color.filter(|color| !color.is_constant()),
        opacity: opacity.filter(|opacity| is_translucent && !opacity.is_constant()),
        tangent_uv_set: look.normal_uv_primvar().map(|place| finish.uv_sets[place]),
    });
    finish
}

fn usual_uvs<'a>(prim: Prim<'a>, inherited: &Inherited) -> Option<Primvar<'a>> {
    let is_uv = |primvar: &Primvar| {
        primvar.metadata::<String>("typeName").is_some_and(|name| name.starts_with("texCoord2"))
    };
    let usual = USUAL_UV_NAMES.iter().find_map(|name| inherited.primvar(prim, name));
    usual.or_else(|| {
        inherited.primvar_names().filter_map(|name| inherited.primvar(prim, name)).find(is_uv)
    })
}
