//! Parents, children, transforms and visibility. Every change propagates to the descendants at
//! once.

use std::collections::BTreeMap;

use glam::Affine3A;
use pyrolith_assets::Transform;

use rayon::prelude::*;

use crate::{Component, Entity, EntityId, Error, Scene};

/// The component that every entity has: its identity and its place in the hierarchy.
pub(crate) struct Placement {
    pub id: EntityId,
    /// The id that ground truth shows for the entity's mesh. It is 0 until there is a mesh, and
    /// then never changes.
    pub label: u32,
    pub local: Transform,
    pub world_from_local: Affine3A,
    /// The entity's own visibility, whatever its ancestors' is.
    pub shown: bool,
    /// Whether the entity and all of its ancestors are visible.
    pub visible: bool,
    /// Set only inside [`Scene::place_all`], until the entity's change has been propagated.
    is_dirty: bool,
    pub parent: Option<Entity>,
    children: Children,
}

/// An entity's children by id. The box keeps a leaf small, and most entities are leaves.
#[derive(Default)]
#[expect(clippy::box_collection)]
struct Children(Option<Box<BTreeMap<EntityId, Entity>>>);

impl Children {
    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = Entity> {
        self.0.iter().flat_map(|all| all.values().copied())
    }

    fn insert(&mut self, id: EntityId, child: Entity) {
        self.0.get_or_insert_default().insert(id, child);
    }

    fn remove(&mut self, id: EntityId) {
        if let Some(all) = &mut self.0 {
            all.remove(&id);
            if all.is_empty() {
                self.0 = None;
            }
        }
    }
}

impl Placement {
    pub fn new(id: EntityId, local: Transform) -> Self {
        Self {
            id,
            label: 0,
            local,
            world_from_local: local.matrix(),
            shown: true,
            visible: true,
            is_dirty: false,
            parent: None,
            children: Children::default(),
        }
    }
}

impl Scene {
    /// An entity's place relative to its parent.
    pub fn transform(&self, entity: Entity) -> Option<Transform> {
        Some(self.get::<Placement>(entity)?.local)
    }

    /// An entity's place in the world.
    pub fn world_transform(&self, entity: Entity) -> Option<Affine3A> {
        Some(self.get::<Placement>(entity)?.world_from_local)
    }

    /// An entity's parent.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.get::<Placement>(entity)?.parent
    }

    /// An entity's children, in the order of their ids.
    pub fn children(&self, entity: Entity) -> Vec<Entity> {
        let children = |placement: &Placement| placement.children.iter().collect();
        self.get::<Placement>(entity).as_deref().map(children).unwrap_or_default()
    }

    /// An entity and its descendants, each before its children.
    pub fn subtree(&self, root: Entity) -> Vec<Entity> {
        let mut found = Vec::new();
        let mut pending = vec![root];
        while let Some(entity) = pending.pop() {
            if let Some(placement) = self.get::<Placement>(entity) {
                found.push(entity);
                pending.extend(placement.children.iter().rev());
            }
        }
        found
    }

    /// An entity and its ancestors, from itself upwards.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
    }

    /// Changes an entity's transform in place.
    pub fn update_transform(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Transform),
    ) -> Result<(), Error> {
        let placement = self.placement(entity)?;
        change(&mut placement.local);
        if !placement.children.is_empty() {
            return self.propagate_change(entity, true);
        }
        // Most things that move are leaves, which need no walk.
        let local = placement.local.matrix();
        match placement.parent {
            None => placement.world_from_local = local,
            Some(parent) => {
                let above = self.placement(parent)?.world_from_local;
                self.placement(entity)?.world_from_local = above * local;
            }
        }
        self.log.record(entity, true, self.world.len());
        Ok(())
    }

    /// Changes the transform of every entity that has a component of type `T`, on all cores. This
    /// is the fast way to move thousands of entities, above all if they have no parent and no
    /// children.
    pub fn update_transforms<T: Component>(&mut self, change: impl Fn(&T, &mut Transform) + Sync) {
        const BATCH: u32 = 4096;
        let query = self.world.query_mut::<(hecs::Entity, &T, &mut Placement)>();
        let batches: Vec<_> = query.into_iter_batched(BATCH).collect();
        let moved = batches.into_par_iter().map(|batch| {
            let mut lone = Vec::with_capacity(BATCH as usize);
            let mut related = Vec::new();
            for (entity, component, placement) in batch {
                change(component, &mut placement.local);
                placement.world_from_local = placement.local.matrix();
                let is_lone = placement.parent.is_none() && placement.children.is_empty();
                let list = if is_lone { &mut lone } else { &mut related };
                list.push(Entity(entity));
            }
            (lone, related)
        });
        for (lone, related) in moved.collect::<Vec<_>>() {
            self.log.record_moves(&lone, self.world.len());
            for entity in related {
                _ = self.propagate_change(entity, true);
            }
        }
    }

    /// Moves an entity, and its descendants with it.
    #[inline]
    pub fn set_transform(&mut self, entity: Entity, transform: Transform) -> Result<(), Error> {
        self.update_transform(entity, |local| *local = transform)
    }

    /// Whether an entity exists, and neither it nor an ancestor is hidden.
    pub fn is_visible_in_world(&self, entity: Entity) -> bool {
        self.get::<Placement>(entity).is_some_and(|placement| placement.visible)
    }

    /// Whether an entity is set to be visible, whatever its ancestors are.
    pub fn is_visible(&self, entity: Entity) -> bool {
        self.get::<Placement>(entity).is_some_and(|placement| placement.shown)
    }

    /// Shows or hides an entity's mesh, light and text. A hidden entity hides its descendants too.
    pub fn set_visible(&mut self, entity: Entity, visible: bool) -> Result<(), Error> {
        let was_shown = std::mem::replace(&mut self.placement(entity)?.shown, visible);
        if was_shown == visible { Ok(()) } else { self.propagate(entity) }
    }

    /// Moves and shows or hides many entities. If parents come first, none is visited twice.
    pub(crate) fn place_all(&mut self, places: &[(Entity, Transform, bool)]) -> Result<(), Error> {
        for &(entity, local, shown) in places {
            let placement = self.placement(entity)?;
            placement.local = local;
            placement.shown = shown;
            placement.is_dirty = true;
        }
        for &(entity, ..) in places {
            if self.placement(entity)?.is_dirty {
                self.propagate(entity)?;
            }
        }
        Ok(())
    }

    /// Puts an entity below another, or at the top. It keeps its relative transform.
    pub fn set_parent(&mut self, entity: Entity, parent: Option<Entity>) -> Result<(), Error> {
        let has_children = !self.placement(entity)?.children.is_empty();
        if let Some(parent) = parent {
            self.placement(parent)?;
            // A leaf is nobody's ancestor, which keeps building a deep chain linear.
            let is_cycle = if has_children {
                self.lineage(parent).any(|ancestor| ancestor == entity)
            } else {
                parent == entity
            };
            if is_cycle {
                return Err(Error::Cycle(entity));
            }
        }
        self.detach(entity)?;
        if let Some(parent) = parent {
            let id = self.placement(entity)?.id;
            self.placement(parent)?.children.insert(id, entity);
        }
        self.placement(entity)?.parent = parent;
        self.propagate(entity)
    }

    /// Gives a new leaf's `placement` its parent, world transform and visibility.
    /// [`adopt`](Self::adopt) then adds the leaf to the parent's children.
    pub(crate) fn place_below(
        &mut self,
        placement: &mut Placement,
        parent: Entity,
    ) -> Result<(), Error> {
        let above = self.placement(parent)?;
        placement.world_from_local = above.world_from_local * placement.world_from_local;
        placement.visible = above.visible && placement.shown;
        placement.parent = Some(parent);
        Ok(())
    }

    /// Adds [placed](Self::place_below) children, each given as its parent, id and entity. A map is
    /// built many times faster from all of its entries than from one at a time.
    pub(crate) fn adopt(&mut self, mut children: Vec<(Entity, EntityId, Entity)>) {
        children.sort_by_key(|&(parent, ..)| parent);
        for siblings in children.chunk_by(|a, b| a.0 == b.0) {
            let entries = siblings.iter().map(|&(_, id, child)| (id, child));
            match &mut self.placement(siblings[0].0).expect("it placed them").children.0 {
                Some(all) => all.extend(entries),
                none => *none = Some(Box::new(entries.collect())),
            }
        }
    }

    /// Removes an entity and its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        self.detach(entity)?;
        for entity in self.subtree(entity) {
            self.world.despawn(entity.0).map_err(|_| Error::NoSuchEntity(entity))?;
            self.record(entity);
        }
        Ok(())
    }

    fn detach(&mut self, entity: Entity) -> Result<(), Error> {
        let placement = self.placement(entity)?;
        if let (id, Some(parent)) = (placement.id, placement.parent.take()) {
            self.placement(parent)?.children.remove(id);
        }
        Ok(())
    }

    fn propagate(&mut self, root: Entity) -> Result<(), Error> {
        self.propagate_change(root, false)
    }

    fn propagate_change(&mut self, root: Entity, is_move: bool) -> Result<(), Error> {
        let parent = self.parent(root).and_then(|parent| self.get::<Placement>(parent));
        let above = parent.map_or((Affine3A::IDENTITY, true), |p| (p.world_from_local, p.visible));
        let mut pending = Vec::new();
        let mut next = Some((root, above));
        while let Some((entity, (world_from_parent, parent_visible))) = next {
            let placement = self.placement(entity)?;
            placement.world_from_local = world_from_parent * placement.local.matrix();
            placement.visible = parent_visible && placement.shown;
            placement.is_dirty = false;
            let inherited = (placement.world_from_local, placement.visible);
            pending.extend(placement.children.iter().map(|child| (child, inherited)));
            self.log.record(entity, is_move, self.world.len());
            next = pending.pop();
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn placement(&mut self, entity: Entity) -> Result<&mut Placement, Error> {
        self.world
            .query_one_mut::<&mut Placement>(entity.0)
            .map_err(|_| Error::NoSuchEntity(entity))
    }
}
