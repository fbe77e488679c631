//! Removes entities in a way that can be undone.

use std::sync::{Arc, Weak};

use crate::{Entity, Error, Scene};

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
        self.models_synced_at = None;
        self.set_parent(root, parent.filter(|&parent| self.contains(parent))).map(|()| root)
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
