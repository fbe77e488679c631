//! Entities and their components.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use glam::DVec3;
use pyrolith_assets::{Bounds, Mesh, Transform};

use crate::changes::ChangeLog;
use crate::hierarchy::Placement;
use crate::{ChangeCursor, Changes, Error, MorphWeights, Skin};

/// A thing in a [`Scene`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(pub(crate) hecs::Entity);

impl Entity {
    /// A small number that no other live entity of its scene has, for indexing tables.
    pub fn index(self) -> usize {
        self.0.id() as usize
    }
}

/// Anything that can be attached to an entity.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

/// The component that names an entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(pub String);

/// Entities, each with a transform and any components.
///
/// A renderer draws the visible ones that have a [`Mesh`] or a [`Light`](pyrolith_assets::Light).
pub struct Scene {
    pub(crate) world: hecs::World,
    log: ChangeLog,
    pub(crate) origin: DVec3,
}

impl Default for Scene {
    fn default() -> Self {
        Self { world: hecs::World::new(), log: ChangeLog::new(), origin: DVec3::ZERO }
    }
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where the scene's zero lies in survey coordinates.
    ///
    /// A model that is spawned into an empty scene sets it to its own
    /// [origin](pyrolith_assets::Model::origin).
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Adds an entity with no parent.
    pub fn spawn(&mut self, transform: Transform) -> EntityMut<'_> {
        let entity = Entity(self.world.spawn((Placement::new(transform),)));
        self.record(entity);
        EntityMut { scene: self, entity }
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.world.contains(entity.0)
    }

    /// Every entity, in the order of their indices.
    pub fn entities(&self) -> Vec<Entity> {
        let mut entities: Vec<_> =
            self.world.iter().map(|entity| Entity(entity.entity())).collect();
        entities.sort_unstable_by_key(|entity| entity.index());
        entities
    }

    /// Attaches a component, in place of any other of its type.
    pub fn insert<T: Component>(&mut self, entity: Entity, component: T) -> Result<(), Error> {
        if let Some(&transform) = (&component as &dyn Any).downcast_ref::<Transform>() {
            return self.set_transform(entity, transform);
        }
        self.world.insert_one(entity.0, component).map_err(|_| Error::NoSuchEntity(entity))?;
        self.record(entity);
        Ok(())
    }

    /// Detaches a component.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.world.remove_one(entity.0).ok()?;
        self.record(entity);
        Some(component)
    }

    /// An entity's component. For its transform, see [`transform`](Self::transform).
    pub fn get<T: Component>(&self, entity: Entity) -> Option<impl Deref<Target = T> + use<'_, T>> {
        self.world.get::<&T>(entity.0).ok()
    }

    /// An entity's component, to change. The entity is logged as changed.
    pub fn get_mut<T: Component>(
        &mut self,
        entity: Entity,
    ) -> Option<impl DerefMut<Target = T> + use<'_, T>> {
        if self.world.satisfies::<&T>(entity.0) {
            self.record(entity);
        }
        self.world.get::<&mut T>(entity.0).ok()
    }

    /// Visits each entity that has a component of type `T`.
    pub fn for_each<T: Component>(&self, mut visit: impl FnMut(Entity, &T)) {
        for (entity, component) in &mut self.world.query::<(hecs::Entity, &T)>() {
            visit(Entity(entity), component);
        }
    }

    /// The tight box around every visible mesh as it is posed, in world space.
    pub fn bounds(&self) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        let mut meshes =
            self.world.query::<(&Placement, &Mesh, Option<&Skin>, Option<&MorphWeights>)>();
        for (placement, mesh, skin, weights) in
            meshes.iter().filter(|(placement, ..)| placement.visible)
        {
            let world_from_local = &placement.world_from_local;
            let joints = skin.map(|skin| skin.matrices(self, world_from_local)).unwrap_or_default();
            let weights = weights.map_or(&[][..], |weights| &weights.0);
            let is_rigid = joints.is_empty() && weights.iter().all(|&weight| weight == 0.0);
            for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry.get()) {
                if is_rigid {
                    geometry.extend_bounds(world_from_local, &mut bounds);
                } else {
                    let positions = geometry.posed_positions(world_from_local, weights, &joints);
                    bounds = bounds.union(Bounds::of(positions));
                }
            }
        }
        bounds
    }

    /// What changed since `cursor`, which is moved to the end of the log.
    pub fn changes_since(&self, cursor: &mut ChangeCursor) -> Changes<'_> {
        self.log.read(cursor)
    }

    pub(crate) fn record(&mut self, entity: Entity) {
        self.log.record(entity, self.world.len());
    }
}

/// An entity that was just spawned.
pub struct EntityMut<'a> {
    scene: &'a mut Scene,
    entity: Entity,
}

impl EntityMut<'_> {
    /// Attaches a component.
    pub fn with(self, component: impl Component) -> Self {
        self.scene.insert(self.entity, component).expect("the entity was just spawned");
        self
    }

    /// The entity.
    pub fn id(self) -> Entity {
        self.entity
    }
}
