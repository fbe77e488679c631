//! Copying entities, and removing them in a way that can be undone.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use crate::models::{Built, Waiting};
use crate::normalize::Unit;
use crate::player::Played;
use crate::properties::State;
use crate::{Entity, Error, Property, Scene};

/// An entity and its descendants, taken out of their scene with all of their components.
pub struct Removed {
    root: Entity,
    parent: Option<Entity>,
    components: Vec<(Entity, hecs::EntityBuilder)>,
    _alive: Arc<()>,
}

impl std::fmt::Debug for Removed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Removed").field("root", &self.root).finish_non_exhaustive()
    }
}

/// The only component of a taken entity. It keeps the entity's id from reuse while its [`Removed`]
/// exists.
struct Reserved(Weak<()>);

impl Scene {
    /// As [`despawn`](Self::despawn), but [`restore`](Self::restore) can bring the same entities back.
    pub fn take(&mut self, root: Entity) -> Result<Removed, Error> {
        self.free_abandoned();
        let parent = self.parent(root);
        let alive = Arc::new(());
        self.set_parent(root, None)?;
        let subtree = self.subtree(root);
        let take = |entity: Entity| {
            let mut components = hecs::EntityBuilder::new();
            components.add_bundle(self.world.take(entity.0).expect("it was just listed"));
            self.world.spawn_at(entity.0, (Reserved(Arc::downgrade(&alive)),));
            self.record(entity);
            (entity, components)
        };
        let components = Vec::from_iter(subtree.into_iter().map(take));
        Ok(Removed { root, parent, components, _alive: alive })
    }

    /// Puts back what was [taken](Self::take) from this scene: below its parent, or at the top if
    /// that is gone. Returns its root.
    pub fn restore(&mut self, removed: Removed) -> Result<Entity, Error> {
        let Removed { root, parent, components, _alive: alive } = removed;
        if self
            .get::<Reserved>(root)
            .is_none_or(|reserved| !reserved.0.ptr_eq(&Arc::downgrade(&alive)))
        {
            return Err(Error::NoSuchEntity(root));
        }
        for (entity, mut components) in components {
            self.world.spawn_at(entity.0, components.build());
        }
        // The entity's model may have been reloaded in the meantime.
        self.models_current_at = None;
        self.set_parent(root, parent.filter(|&parent| self.contains(parent))).map(|()| root)
    }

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
            if self.get::<Built>(original).is_some() {
                new_roots.insert(old.number, id);
            }
            copies.insert(original, self.spawn_as(id, Default::default()));
        }
        let mut properties = Vec::new();
        for &original in &originals {
            let copy = copies[&original];
            let own = State::of(self, original).changes_from(&State::default());
            properties
                .extend(own.into_iter().map(|property| (copy, redirected(property, &copies))));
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
        if let Some(mut built) = self.cloned::<Built>(original) {
            // A node that was moved out from below the root is not copied, and counts as deleted.
            let copy_of = |node: &Entity| copies.get(node).copied().unwrap_or(Entity::GONE);
            built.instance.root = copy;
            built.set_nodes(built.instance.nodes.iter().map(copy_of).collect());
            for entity in built.stand_ins.values_mut() {
                *entity = copy_of(entity);
            }
            parts.add(built.instance.clone()).add(built);
        }
        if let Some(Waiting(overrides)) = self.cloned(original) {
            parts.add(Waiting(overrides.into_iter().map(|p| redirected(p, copies)).collect()));
        }
        if let Some(played) = self.cloned::<Played>(original) {
            parts.add(played);
        }
        if let Some(unit) = self.cloned::<Unit>(original) {
            parts.add(unit);
        }
        self.world.insert(copy.0, parts.build()).expect("the copy was just spawned");
    }

    fn free_abandoned(&mut self) {
        let mut abandoned = Vec::new();
        self.for_each::<Reserved>(|entity, reserved| {
            if reserved.0.strong_count() == 0 {
                abandoned.push(entity);
            }
        });
        for entity in abandoned {
            _ = self.world.despawn(entity.0);
        }
    }
}

/// The same property, referring to the copies of any entities that were copied.
fn redirected(mut property: Property, copies: &HashMap<Entity, Entity>) -> Property {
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
