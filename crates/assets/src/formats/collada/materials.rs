//! Binds materials to the parts of an instance.

use std::collections::{BTreeSet, HashMap};

use super::document::{Collada, Element, kind_of, name_of};
use super::effects::Effect;
use super::geometry::{Part, Shape};
use super::graph::Graph;
use super::images;
use super::shading::{self, Shading};
use super::sources::whole;
use crate::formats::builder::PRIMITIVE_BYTES;
use crate::formats::surface::{self, TexturePacker};
use crate::loading::Result;
use crate::text::quoted;
use crate::text::xml::ElementExt;
use crate::{Handle, Material};

pub(super) struct Materials<'s, 'a> {
    collada: &'s Collada<'a>,
    shadings: HashMap<Element<'a>, Shading<'a>>,
    /// Each material as it is bound: with a set of coordinates for each texture, and whether its
    /// geometry is double-sided.
    bound: HashMap<(Element<'a>, Vec<u32>, bool), Handle<Material>>,
    /// The materials of parts that have none, without vertex colours and with them.
    plain: [Handle<Material>; 2],
    /// Whether a part is bound to a material that is missing.
    pub is_incomplete: bool,
}

/// An `<instance_material>`.
struct Binding<'a> {
    url: &'a str,
    material: Option<Element<'a>>,
    /// The numbers of the sets of coordinates, by the names that textures know them by.
    sets: HashMap<&'a str, usize>,
}

fn instance_materials(instance: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    let inner = instance.children_named("bind_material").flat_map(|one| one.descendants());
    inner.filter(|&one| kind_of(one) == "instance_material")
}

impl<'s, 'a> Materials<'s, 'a> {
    /// Converts the materials that the scene uses, with their images.
    pub fn new(collada: &'s Collada<'a>, graph: &Graph<'a>, shapes: &[Shape<'a>]) -> Result<Self> {
        let instances = graph.nodes.iter().flat_map(|node| &node.meshes);
        let bindings = instances.flat_map(|instance| instance_materials(instance.element));
        let bound = bindings.filter_map(|binding| collada.follow(binding, "target", "material"));
        let parts = shapes.iter().flat_map(|shape| &shape.parts);
        let named = parts.filter_map(|part| collada.find("material", part.symbol, collada.root));
        let mut effects = Vec::new();
        for material in BTreeSet::from_iter(bound.chain(named)) {
            effects.extend(Effect::read(material, collada)?.map(|effect| (material, effect)));
        }
        let maps = effects.iter().flat_map(|(_, effect)| effect.maps.values());
        let pictures = images::read(BTreeSet::from_iter(maps.map(|map| map.image)), collada)?;
        let packer = TexturePacker::new(collada.loading);
        let mut shadings = HashMap::new();
        for (material, effect) in &effects {
            shadings.insert(*material, shading::convert(effect, &pictures, &packer, collada)?);
        }
        let plain = [false, true].map(|has_colors| surface::plain_material(has_colors).into());
        Ok(Self { collada, shadings, bound: HashMap::new(), plain, is_incomplete: false })
    }

    /// The material of each part of a shape, in one instance of it.
    pub fn bind(
        &mut self,
        instance: Element<'a>,
        shape: &Shape<'a>,
    ) -> Result<Vec<Handle<Material>>> {
        self.collada.loading.reserve(shape.parts.len(), PRIMITIVE_BYTES, "primitives")?;
        let symbol = |binding: Element<'a>| binding.attribute("symbol").unwrap_or_default();
        let bindings: HashMap<_, _> =
            instance_materials(instance).map(|one| (symbol(one), self.binding(one))).collect();
        let only = bindings.values().next().filter(|_| bindings.len() == 1);
        let mut materials = Vec::new();
        for part in &shape.parts {
            let symbol = part.symbol;
            self.collada.loading.reserve(symbol.len(), 1, "bytes in names of materials")?;
            let by_id = self.collada.find("material", symbol, self.collada.root);
            let by_id =
                by_id.map(|one| Binding { url: symbol, material: Some(one), sets: [].into() });
            // A part with no symbol has no material, unless there is no other use for the binding.
            let guess = only.filter(|_| !symbol.is_empty() || shape.parts.len() == 1);
            let binding = bindings.get(symbol).or(by_id.as_ref()).or(guess);
            let material = binding.and_then(|one| self.material(one, part, shape.is_double_sided));
            materials.push(material.unwrap_or(self.plain[usize::from(part.has_colors())].clone()));
        }
        Ok(materials)
    }

    fn binding(&self, element: Element<'a>) -> Binding<'a> {
        let inputs = element.children_named("bind_vertex_input");
        let set =
            |input: Element<'a>| Some((input.attribute("semantic")?, whole(input, "input_set")?));
        Binding {
            url: element.attribute("target").unwrap_or_default(),
            material: self.collada.follow(element, "target", "material"),
            sets: inputs.filter_map(set).collect(),
        }
    }

    fn material(
        &mut self,
        binding: &Binding<'a>,
        part: &Part,
        is_double_sided: bool,
    ) -> Option<Handle<Material>> {
        let found = binding.material.and_then(|one| Some((one, self.shadings.get(&one)?)));
        let Some((element, Shading { material, texcoords })) = found else {
            self.is_incomplete = true;
            let name = quoted(binding.material.map_or(binding.url, name_of).as_bytes());
            self.collada.warn(format!(
                "the material {name} is missing or has no common profile, and a plain one stands in"
            ));
            return None;
        };
        let index = |name| binding.sets.get(name).map_or(0, |&set| part.uv_set(set));
        let sets = texcoords.iter().map(|(_, name)| index(name)).collect();
        let bound = self.bound.entry((element, sets, is_double_sided));
        let handle = bound.or_insert_with_key(|(_, sets, _)| {
            let mut material = material.clone();
            material.double_sided |= is_double_sided;
            for (&(slot, _), &set) in texcoords.iter().zip(sets) {
                material.textures.entry(slot).and_modify(|texture| texture.uv_set = set);
            }
            material.into()
        });
        Some(handle.clone())
    }
}
