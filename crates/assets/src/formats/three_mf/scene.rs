//! Makes a node for each build item, and for each of its components and volumes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::meshes::{Body, BodyBuilder};
use super::package::{ObjectKey, Package};
use super::part::{Object, Reference};
use super::slicers::{ObjectSettings, Role, Settings};
use super::surfaces::{Materials, Surface};
use crate::Node;
use crate::formats::builder::{ModelBuilder, PRIMITIVE_BYTES};
use crate::loading::{LoadContext, Result, broken, collect_in_order};

/// An object, or the build, while its components are placed.
struct Visit<'a> {
    key: Option<ObjectKey>,
    node: usize,
    filament: usize,
    settings: Option<&'a ObjectSettings>,
    components: std::slice::Iter<'a, Reference>,
    /// How many components of each id have been placed.
    counts: HashMap<u32, usize>,
}

/// A node that is to draw some triangles of an object.
struct Drawing {
    node: usize,
    filament: usize,
}

struct Scene<'a, 'b> {
    package: &'a Package,
    loading: &'a LoadContext<'a>,
    builder: &'a mut ModelBuilder<'b>,
    /// The nodes that draw each object's triangles, from a first one to an end.
    drawings: BTreeMap<(ObjectKey, usize, usize), Vec<Drawing>>,
}

pub(super) fn place(
    package: &Package,
    builder: &mut ModelBuilder,
    loading: &LoadContext,
) -> Result<()> {
    let root = &package.parts[Package::ROOT];
    let outermost;
    let mut items = &root.items;
    if items.is_empty() && !root.objects.is_empty() {
        loading.warn("its build has no items, so all of its objects are drawn".into());
        outermost = root.outermost_objects();
        items = &outermost;
    }
    let mut scene = Scene { package, loading, builder, drawings: BTreeMap::new() };
    scene.expand(items)?;
    scene.draw()
}

impl<'a> Scene<'a, '_> {
    /// Walks the components depth first, with no recursion, since they can chain without bound.
    fn expand(&mut self, items: &'a [Reference]) -> Result<()> {
        let mut path = vec![Visit {
            key: None,
            node: ModelBuilder::ROOT,
            filament: 1,
            settings: None,
            components: items.iter(),
            counts: HashMap::new(),
        }];
        let mut on_path = HashSet::new();
        while let Some(visit) = path.last_mut() {
            let Some(reference) = visit.components.next() else {
                on_path.remove(&visit.key);
                path.pop();
                continue;
            };
            // A component that is not drawn adds no node, and must not be free.
            let bytes = size_of::<Visit>() + reference.path.as_ref().map_or(0, String::len);
            self.loading.reserve(1, bytes, "component")?;
            if let Some(inner) = self.enter(visit, reference)? {
                if !on_path.insert(inner.key) {
                    let id = reference.id;
                    return Err(broken!("the object {id} is its own component, which is a cycle"));
                }
                path.push(inner);
            }
        }
        Ok(())
    }

    /// Adds the node of an item or a component, unless it is not printed.
    fn enter(&mut self, outer: &mut Visit<'a>, reference: &Reference) -> Result<Option<Visit<'a>>> {
        let Package { parts, project, .. } = self.package;
        let outer_part = outer.key.map_or(Package::ROOT, |(part, _)| part);
        let (key @ (part, id), object) = self.package.resolve(outer_part, reference)?;
        let as_part = outer.settings_of_part(id);
        let settings = project.objects.get(&id).filter(|_| part == Package::ROOT);
        let stated = as_part.into_iter().chain(settings.map(|settings| &settings.own));
        let name = stated.clone().find_map(|one| one.name.as_ref()).or(object.name.as_ref());
        let role = as_part.map_or(Role::Printed, |settings| settings.role);
        if object.is_modifier || !self.is_printed(role) {
            return Ok(None);
        }
        if object.is_other && as_part.is_none() {
            self.loading.warn(format!("the object {id} has the type \"other\", and is not drawn"));
            return Ok(None);
        }
        let unit = parts[part].metres_per_unit / parts[outer_part].metres_per_unit;
        let transform = reference.transform * DAffine3::from_scale(DVec3::splat(unit));
        let node = Node { name: name.cloned(), parent: Some(outer.node), ..Node::default() };
        let node = self.builder.add_node_at(node, transform)?;
        let filament = stated.filter_map(|one| one.filament).next().unwrap_or(outer.filament);
        let volumes = settings.map_or(&[][..], |settings| &settings.volumes);
        self.add_volumes(key, object, volumes, Drawing { node, filament })?;
        let components = object.components.iter();
        Ok(Some(Visit {
            key: Some(key),
            node,
            filament,
            settings,
            components,
            counts: HashMap::new(),
        }))
    }

    fn is_printed(&self, role: Role) -> bool {
        if role == Role::Negative {
            self.loading.warn("its negative volumes are not cut out of the others".into());
        }
        role == Role::Printed
    }

    /// Notes what draws an object's triangles. Several volumes get a node each.
    fn add_volumes(
        &mut self,
        key: ObjectKey,
        object: &Object,
        volumes: &[(Range<usize>, Settings)],
        outer: Drawing,
    ) -> Result<()> {
        let count = object.triangles.len();
        let whole = [(0..count, Settings::default())];
        self.loading.reserve(volumes.len(), size_of::<Settings>(), "volumes")?;
        let fits = volumes.iter().all(|(range, _)| range.start <= range.end && range.end <= count);
        if !fits && count > 0 {
            self.loading
                .warn("the volumes of an object do not fit its mesh, and were ignored".into());
        }
        let volumes = if fits && !volumes.is_empty() { volumes } else { &whole };
        for (range, settings) in volumes {
            if range.is_empty() || !self.is_printed(settings.role) {
                continue;
            }
            let mut node = outer.node;
            if volumes.len() > 1 || object.origin != DVec3::ZERO {
                let name = settings.name.as_ref().or(self.builder.model.nodes[node].name.as_ref());
                let child = Node { name: name.cloned(), parent: Some(node), ..Node::default() };
                node =
                    self.builder.add_node_at(child, DAffine3::from_translation(object.origin))?;
            }
            let drawing = Drawing { node, filament: settings.filament.unwrap_or(outer.filament) };
            self.drawings.entry((key, range.start, range.end)).or_default().push(drawing);
        }
        Ok(())
    }

    /// Builds each body once, in parallel, and gives it to its nodes.
    fn draw(self) -> Result<()> {
        let Self { package, loading, builder, drawings } = self;
        let materials = Materials::new(&package.project.filaments);
        loading.add_work(drawings.keys().map(|(_, first, end)| (end - first) as u64).sum());
        let build =
            |(&((index, id), first, end), _): (&(ObjectKey, usize, usize), _)| -> Result<Body> {
                let part = &package.parts[index];
                let body = BodyBuilder::new((index, &part.properties), &materials, loading);
                let body = body.build(&part.objects[&id], first..end)?;
                loading.advance((end - first) as u64);
                Ok(body)
            };
        let bodies = collect_in_order(drawings.par_iter().map(build))?;
        let root = (Package::ROOT, &package.parts[Package::ROOT].properties);
        for (body, drawings) in bodies.iter().zip(drawings.values()) {
            builder.model.lacks_materials |= body.lacks_materials;
            let mut meshes = HashMap::new();
            for &Drawing { node, filament } in drawings {
                let inherited =
                    materials.get(root, &Surface::Filament(filament).into(), loading)?;
                let mesh = meshes.entry(filament).or_insert_with(|| body.mesh(&inherited));
                loading.reserve(mesh.primitives().len(), PRIMITIVE_BYTES, "primitives")?;
                builder.model.nodes[node].mesh =
                    Some(mesh.clone()).filter(|one| !one.primitives().is_empty());
            }
        }
        Ok(())
    }
}

impl<'a> Visit<'a> {
    /// The slicer's settings for the next component that has this id.
    fn settings_of_part(&mut self, id: u32) -> Option<&'a Settings> {
        let all = self.settings?.parts.get(&id)?;
        let count = self.counts.entry(id).or_default();
        *count += 1;
        all.get(*count - 1).or(all.last())
    }
}
