//! Copies entities within a scene.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model_instance::{ModelBinding, PendingOverrides};
use crate::normalize::UnitScale;
use crate::player::AppliedPose;
use crate::properties::PropertySet;
use crate::{Entity, Error, Property, Scene};

impl Scene {
    /// Copies an entity and its descendants, as a sibling. The copies share the originals' assets,
    /// and have their built-in, [registered](Self::register) and unknown components.
    pub fn duplicate(&mut self, root: Entity) -> Result<Entity, Error> {
        let mut originals = self.subtree(root);
        originals.sort_by_key(|&entity| self.id(entity));
        let mut copies = HashMap::new();
        let mut new_roots = HashMap::<u64, crate::EntityId>::new();
        for &original in &originals {
            let old = self.id(original).ok_or(Error::NoSuchEntity(original))?;
            let id = match (old.node, new_roots.get(&old.number)) {
                (Some(node), Some(root)) => root.of_node(node as usize),
                _ => self.next_id(),
            };
            if self.get::<ModelBinding>(original).is_some() {
                new_roots.insert(old.number, id);
            }
            copies.insert(original, self.spawn_as(id, Default::default()));
        }
        let mut properties = Vec::new();
        for &original in &originals {
            let copy = copies[&original];
            let own = PropertySet::of(self, original).changes_from(&PropertySet::default());
            properties
                .extend(own.into_iter().map(|property| (copy, remap_entities(property, &copies))));
            self.copy_model_parts(original, copy, &copies);
            self.copy_registered(original, copy);
        }
        self.set_properties(properties)?;
        for original in &originals {
            self.create_instance_materials(copies[original]);
        }
        copies.get(&root).copied().ok_or(Error::NoSuchEntity(root))
    }

    fn copy_model_parts(
        &mut self,
        original: Entity,
        copy: Entity,
        copies: &HashMap<Entity, Entity>,
    ) {
        let mut parts = hecs::EntityBuilder::new();
        if let Some(mut binding) = self.cloned::<ModelBinding>(original) {
            // A node that was moved out from below the root is not copied, and counts as deleted.
            let copy_of = |node: &Entity| copies.get(node).copied().unwrap_or(Entity::DANGLING);
            binding.instance.root = copy;
            binding.set_nodes(binding.instance.nodes.iter().map(copy_of).collect());
            for entity in binding.stand_ins.values_mut() {
                *entity = copy_of(entity);
            }
            parts.add(binding.instance.clone()).add(binding);
        }
        if let Some(PendingOverrides(overrides)) = self.cloned(original) {
            parts.add(PendingOverrides(
                overrides.into_iter().map(|p| remap_entities(p, copies)).collect(),
            ));
        }
        if let Some(applied) = self.cloned::<AppliedPose>(original) {
            parts.add(applied);
        }
        if let Some(unit) = self.cloned::<UnitScale>(original) {
            parts.add(unit);
        }
        self.world.insert(copy.0, parts.build()).expect("the copy was just spawned");
    }
}

/// The same property, referring to the copies of any entities that were copied.
fn remap_entities(mut property: Property, copies: &HashMap<Entity, Entity>) -> Property {
    let entities = match &mut property {
        Property::Parent(parent) => parent.as_mut_slice(),
        Property::Skin(Some(skin)) => Arc::make_mut(&mut skin.joints),
        _ => &mut [],
    };
    for entity in entities.iter_mut() {
        *entity = copies.get(entity).copied().unwrap_or(*entity);
    }
    property
}
