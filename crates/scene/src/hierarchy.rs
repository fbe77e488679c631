//! Parents, children, transforms and visibility. What is inherited is kept current on every change.

use glam::Affine3A;
use pyrolith_assets::Transform;

use crate::{Entity, Error, Scene};

/// The component that every entity has.
pub(crate) struct Placement {
    local: Transform,
    pub world_from_local: Affine3A,
    /// Its own setting, whatever its ancestors' are.
    pub shown: bool,
    /// Whether it and all of its ancestors are shown.
    pub visible: bool,
    /// Set only inside [`Scene::place_all`], until what it passes down is current again.
    stale: bool,
    parent: Option<Entity>,
    children: Vec<Entity>,
}

impl Placement {
    pub fn new(local: Transform) -> Self {
        Self {
            local,
            world_from_local: local.matrix(),
            shown: true,
            visible: true,
            stale: false,
            parent: None,
            children: Vec::new(),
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

    /// An entity's children, in the order in which they were attached.
    pub fn children(&self, entity: Entity) -> Vec<Entity> {
        self.get::<Placement>(entity)
            .map(|placement| placement.children.clone())
            .unwrap_or_default()
    }

    /// Moves an entity, and its descendants with it.
    pub fn set_transform(&mut self, entity: Entity, transform: Transform) -> Result<(), Error> {
        self.placement(entity)?.local = transform;
        self.propagate(entity)
    }

    /// Whether an entity exists, and neither it nor an ancestor is hidden.
    pub fn is_visible(&self, entity: Entity) -> bool {
        self.get::<Placement>(entity).is_some_and(|placement| placement.visible)
    }

    /// Shows or hides an entity's mesh and light. A hidden entity hides its descendants too.
    pub fn set_visible(&mut self, entity: Entity, visible: bool) -> Result<(), Error> {
        let was_shown = std::mem::replace(&mut self.placement(entity)?.shown, visible);
        if was_shown == visible { Ok(()) } else { self.propagate(entity) }
    }

    /// Moves and shows or hides many entities. If parents come first, none is visited twice.
    pub(crate) fn place_all(&mut self, places: &[(Entity, Transform, bool)]) -> Result<(), Error> {
        for &(entity, local, shown) in places {
            let placement = self.placement(entity)?;
            (placement.local, placement.shown, placement.stale) = (local, shown, true);
        }
        for &(entity, ..) in places {
            if self.placement(entity)?.stale {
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
            let mut lineage =
                std::iter::successors(Some(parent), |&e| self.parent(e).filter(|_| has_children));
            if lineage.any(|ancestor| ancestor == entity) {
                return Err(Error::Cycle(entity));
            }
        }
        self.detach(entity)?;
        if let Some(parent) = parent {
            self.placement(parent)?.children.push(entity);
        }
        self.placement(entity)?.parent = parent;
        self.propagate(entity)
    }

    /// Removes an entity and its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        self.detach(entity)?;
        let mut pending = vec![entity];
        while let Some(entity) = pending.pop() {
            pending.append(&mut self.placement(entity)?.children);
            self.world.despawn(entity.0).map_err(|_| Error::NoSuchEntity(entity))?;
            self.record(entity);
        }
        Ok(())
    }

    fn detach(&mut self, entity: Entity) -> Result<(), Error> {
        if let Some(parent) = self.placement(entity)?.parent.take() {
            self.placement(parent)?.children.retain(|&child| child != entity);
        }
        Ok(())
    }

    fn propagate(&mut self, root: Entity) -> Result<(), Error> {
        let parent = self.parent(root).and_then(|parent| self.get::<Placement>(parent));
        let above = parent.map_or((Affine3A::IDENTITY, true), |p| (p.world_from_local, p.visible));
        let mut pending = Vec::new();
        let mut next = Some((root, above));
        while let Some((entity, (world_from_parent, parent_visible))) = next {
            let placement = self.placement(entity)?;
            placement.world_from_local = world_from_parent * placement.local.matrix();
            placement.visible = parent_visible && placement.shown;
            placement.stale = false;
            let inherited = (placement.world_from_local, placement.visible);
            pending.extend(placement.children.iter().map(|&child| (child, inherited)));
            self.record(entity);
            next = pending.pop();
        }
        Ok(())
    }

    fn placement(&mut self, entity: Entity) -> Result<&mut Placement, Error> {
        self.world
            .query_one_mut::<&mut Placement>(entity.0)
            .map_err(|_| Error::NoSuchEntity(entity))
    }
}
