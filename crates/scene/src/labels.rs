//! The numbers by which ground truth tells surfaces apart.

use pyrolith_assets::Mesh;

use crate::{Entity, Scene};

/// The component that puts an entity in a class, and with it those descendants that have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class(pub u32);

/// What ground truth shows where an entity's mesh is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// The entity.
    pub entity: Entity,
    /// From 1, since 0 is the background.
    pub id: u32,
    /// Its [class](Scene::class).
    pub class: u32,
}

impl Scene {
    /// An entity's class, or its nearest ancestor's, or else 0.
    pub fn class(&self, entity: Entity) -> Class {
        self.lineage(entity).find_map(|owner| self.cloned(owner)).unwrap_or_default()
    }

    /// A label for each entity that has a mesh, hidden or not, in the order of their ids. Despawning
    /// one renumbers those that follow it.
    pub fn labels(&self) -> Vec<Label> {
        let label = |(id, entity)| Label { entity, id, class: self.class(entity).0 };
        (1..).zip(self.entities_with::<Mesh>()).map(label).collect()
    }
}
