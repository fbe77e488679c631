//! Entities and their components.

use std::any::{Any, TypeId};
use std::ops::{Deref, DerefMut};

use glam::DVec3;
use pyrolith_assets::{Mesh, Transform};

use crate::changes::ChangeLog;
use crate::custom_components::Registry;
use crate::hierarchy::Placement;
use crate::{ChangeCursor, Changes, DebugLine, EntityId, Error, Outlined, Tint};

/// An object in a [`Scene`]. To refer to one in saved data, use its [`EntityId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(pub(crate) hecs::Entity);

impl Entity {
    /// An entity that is in no scene.
    pub(crate) const DANGLING: Self = Self(hecs::Entity::DANGLING);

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
/// A renderer draws the visible ones that have a [`Mesh`], a
/// [`Light`](pyrolith_assets::Light) or a [`Text`](crate::Text).
#[derive(Default)]
pub struct Scene {
    pub(crate) world: hecs::World,
    pub(crate) log: ChangeLog,
    /// The scene's zero in survey coordinates. The first model that has nodes chooses it.
    pub(crate) origin: Option<DVec3>,
    pub(crate) last_number: u64,
    pub(crate) last_label: u32,
    /// Whether the scene's file had no labels and lacked a model, whose meshes would change the
    /// numbering.
    pub(crate) are_labels_provisional: bool,
    /// Whether the scene ever had an asset that could not be read.
    pub(crate) may_have_placeholders: bool,
    /// Whether any entity ever had a component that its descendants inherit.
    pub(crate) has_inherited_components: bool,
    /// Whether any copy of a model ever had materials of its own.
    pub(crate) has_instance_materials: bool,
    /// The count of asset edits at which the copies of models were last up to date.
    pub(crate) models_synced_at: Option<u64>,
    pub(crate) debug_lines: Vec<DebugLine>,
    pub(crate) registry: Registry,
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
        self.origin.unwrap_or_default()
    }

    /// Advances each [`AnimationPlayer`](crate::AnimationPlayer) by `seconds`, and brings the copies
    /// of models up to date that have loaded or reloaded, or whose own materials stem from edited ones.
    pub fn update(&mut self, seconds: f32) {
        self.sync_models();
        self.play(seconds);
    }

    /// Adds an entity with no parent.
    pub fn spawn(&mut self, transform: Transform) -> Spawned<'_> {
        let id = self.next_id();
        let entity = self.spawn_as(id, transform);
        Spawned { scene: self, entity }
    }

    /// Whether the entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.world.satisfies::<&Placement>(entity.0)
    }

    /// Attaches a component, in place of any other of its type.
    pub fn insert<T: Component>(&mut self, entity: Entity, component: T) -> Result<(), Error> {
        if let Some(&transform) = (&component as &dyn Any).downcast_ref::<Transform>() {
            return self.set_transform(entity, transform);
        }
        if self.placement(entity)?.label == 0 && TypeId::of::<T>() == TypeId::of::<Mesh>() {
            self.placement(entity)?.label = self.next_label();
        }
        self.world.insert_one(entity.0, component).map_err(|_| Error::NoSuchEntity(entity))?;
        self.record_change_of::<T>(entity);
        Ok(())
    }

    /// Detaches a component. A [`Transform`] is not a component, and stays.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.world.remove_one(entity.0).ok()?;
        self.record_change_of::<T>(entity);
        Some(component)
    }

    /// An entity's component, or its [`Transform`].
    pub fn get<T: Component>(&self, entity: Entity) -> Option<impl Deref<Target = T> + use<'_, T>> {
        if TypeId::of::<T>() != TypeId::of::<Transform>() {
            return self.world.get::<&T>(entity.0).ok();
        }
        Some(hecs::Ref::map(self.world.get::<&Placement>(entity.0).ok()?, |placement| {
            (&placement.local as &dyn Any).downcast_ref().expect("it is a transform")
        }))
    }

    /// An entity's component, to change. The entity is logged as changed. For its transform, see
    /// [`update_transform`](Self::update_transform).
    pub fn get_mut<T: Component>(
        &mut self,
        entity: Entity,
    ) -> Option<impl DerefMut<Target = T> + use<'_, T>> {
        if self.world.satisfies::<&T>(entity.0) {
            self.record_change_of::<T>(entity);
        }
        self.world.get::<&mut T>(entity.0).ok()
    }

    /// A copy of an entity's component, which leaves the scene free to change.
    pub fn cloned<T: Component + Clone>(&self, entity: Entity) -> Option<T> {
        self.get::<T>(entity).map(|component| component.clone())
    }

    /// What changed since `cursor`, which is moved to the end of the log.
    pub fn changes_since(&self, cursor: &mut ChangeCursor) -> Changes<'_> {
        self.log.read(cursor)
    }

    pub(crate) fn next_id(&mut self) -> EntityId {
        self.last_number += 1;
        EntityId { number: self.last_number, node: None }
    }

    pub(crate) fn spawn_as(&mut self, id: EntityId, transform: Transform) -> Entity {
        self.last_number = self.last_number.max(id.number);
        let entity = Entity(self.world.spawn((Placement::new(id, transform),)));
        self.record(entity);
        entity
    }

    pub(crate) fn record(&mut self, entity: Entity) {
        self.log.record(entity, false, self.world.len());
    }

    fn record_change_of<T: Component>(&mut self, entity: Entity) {
        if [TypeId::of::<Tint>(), TypeId::of::<Outlined>()].contains(&TypeId::of::<T>()) {
            self.has_inherited_components = true;
            for below in self.subtree(entity) {
                self.record(below);
            }
        } else {
            self.record(entity);
        }
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Scene({} entities)", self.entity_count())
    }
}

/// An entity that was just spawned.
#[derive(Debug)]
pub struct Spawned<'a> {
    scene: &'a mut Scene,
    entity: Entity,
}

impl Spawned<'_> {
    /// Attaches a component.
    pub fn with(self, component: impl Component) -> Self {
        self.scene.insert(self.entity, component).expect("the entity was just spawned");
        self
    }

    /// Attaches a [`Name`].
    pub fn named(self, name: impl Into<String>) -> Self {
        self.with(Name(name.into()))
    }

    /// The entity.
    pub fn id(self) -> Entity {
        self.entity
    }
}
