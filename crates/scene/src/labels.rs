//! The numbers by which ground truth tells surfaces apart.

use std::collections::{BTreeMap, HashMap};

use pyrolith_assets::Mesh;

use crate::hierarchy::Placement;
use crate::{Entity, Scene};

/// The component that gives a class to an entity, and to its descendants that have none of their
/// own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class(pub u32);

/// What ground truth shows where an entity's mesh is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// The entity.
    pub entity: Entity,
    /// The entity's id in ground truth. Ids start at 1, since 0 is the background. An id is given
    /// with the entity's first mesh, is saved with the scene, and never changes or passes to
    /// another entity.
    pub id: u32,
    /// The entity's [class](Scene::class).
    pub class: u32,
}

/// The component of a model's root that keeps the labels of nodes which the model has lost, by key.
#[derive(Clone, Default)]
pub(crate) struct ReservedLabels(pub BTreeMap<usize, u32>);

impl Scene {
    /// An entity's class, or its nearest ancestor's, or else 0.
    pub fn class(&self, entity: Entity) -> Class {
        self.lineage(entity).find_map(|owner| self.cloned(owner)).unwrap_or_default()
    }

    /// A label for each entity that has a mesh, hidden or not, in the order of the labels' ids.
    pub fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::new();
        let mut inherited = HashMap::new();
        type Labelled<'a> = (hecs::Entity, &'a Placement, Option<&'a Class>);
        for (entity, placement, class) in &mut self.world.query::<Labelled>().with::<&Mesh>() {
            if placement.label != 0 {
                let class = class
                    .copied()
                    .unwrap_or_else(|| self.class_below(placement.parent, &mut inherited));
                labels.push(Label { entity: Entity(entity), id: placement.label, class: class.0 });
            }
        }
        labels.sort_unstable_by_key(|label| label.id);
        labels
    }

    pub(crate) fn next_label(&mut self) -> u32 {
        self.last_label = self.last_label.saturating_add(1);
        self.last_label
    }

    /// The class that `parent` passes down. `known` memoizes it, so that a deep hierarchy is
    /// climbed once.
    fn class_below(&self, parent: Option<Entity>, known: &mut HashMap<Entity, Class>) -> Class {
        let mut climbed = Vec::new();
        let mut class = Class::default();
        for ancestor in parent.into_iter().flat_map(|parent| self.lineage(parent)) {
            if let Some(found) = known.get(&ancestor).copied().or_else(|| self.cloned(ancestor)) {
                class = found;
                break;
            }
            climbed.push(ancestor);
        }
        known.extend(climbed.into_iter().map(|ancestor| (ancestor, class)));
        class
    }
}
