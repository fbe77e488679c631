//! Keeps overrides in their places when a model in survey coordinates gets another origin.
//!
//! Such a model's nodes have [pivots](ModelExt::node_pivot), which a new export can
//! move. The transform of a node, and those of its children, count from its pivot.

use pyrolith_assets::internal::ModelExt;
use std::collections::{BTreeMap, HashMap};

use glam::DVec3;

use crate::model_instance::ModelBinding;
use crate::{Entity, Scene};

/// The pivots that overrides were made with, by key. A node that is not listed has its present
/// pivot. `None` means that all pivots were zero.
pub(crate) type Pivots = Option<BTreeMap<usize, DVec3>>;

impl ModelBinding {
    /// The pivots that the copy's overrides count from.
    pub fn pivots_in_use(&self, scene: &Scene) -> Pivots {
        if self.model.origin() == DVec3::ZERO && self.missing_node_pivots.is_none() {
            return None;
        }
        let zeros = || self.stand_ins.keys().map(|&key| (key, DVec3::ZERO)).collect();
        let mut pivots = self.missing_node_pivots.clone().unwrap_or_else(zeros);
        for (index, &entity) in self.instance.nodes.iter().enumerate() {
            if self.is_placed_by_user(scene, entity)
                || scene
                    .children(entity)
                    .into_iter()
                    .any(|child| self.is_placed_by_user(scene, child))
            {
                pivots.insert(self.key_of(index), self.model.node_pivot(index));
            }
        }
        Some(pivots)
    }

    /// Whether an entity's transform was set by the user, and not taken from one of this copy's
    /// nodes.
    fn is_placed_by_user(&self, scene: &Scene, entity: Entity) -> bool {
        let Some(id) = scene.id(entity) else { return false };
        let is_node = |&key: &usize| {
            self.index_of(key).is_some_and(|index| self.instance.nodes[index] == entity)
        };
        let baseline = id.node().filter(is_node).map(|key| self.baseline(scene, key).transform);
        baseline != scene.transform(entity)
    }
}

impl Scene {
    /// Rebases the transforms in the copy at `root` that were made with `earlier` pivots. `precise`
    /// gives an entity's translation in double precision, where that is known.
    pub(crate) fn rebase_overrides(
        &mut self,
        root: Entity,
        earlier: &Pivots,
        precise: impl Fn(&Self, Entity) -> Option<DVec3>,
    ) {
        let Some(binding) = self.get::<ModelBinding>(root) else { return };
        if earlier.is_none() && binding.model.origin() == DVec3::ZERO {
            return;
        }
        let mut shifts = HashMap::<Entity, DVec3>::new();
        for (index, &entity) in binding.instance.nodes.iter().enumerate() {
            let before =
                earlier.as_ref().map_or(Some(&DVec3::ZERO), |all| all.get(&binding.key_of(index)));
            let moved =
                before.map_or(DVec3::ZERO, |before| binding.model.node_pivot(index) - before);
            if moved == DVec3::ZERO {
                continue;
            }
            let Some(transform) = self.transform(entity) else { continue };
            if binding.is_placed_by_user(self, entity) {
                *shifts.entry(entity).or_default() += transform.matrix().matrix3.as_dmat3() * moved;
            }
            for child in self.children(entity) {
                if binding.is_placed_by_user(self, child) {
                    *shifts.entry(child).or_default() -= moved;
                }
            }
        }
        let is_lacking = |(key, _): &(&usize, &DVec3)| binding.index_of(**key).is_none();
        let kept = earlier
            .as_ref()
            .map(|all| all.iter().filter(is_lacking).map(|(&k, &p)| (k, p)).collect());
        drop(binding);
        self.get_mut::<ModelBinding>(root).expect("it was just there").missing_node_pivots = kept;
        for (entity, shift) in shifts {
            let known = precise(self, entity);
            _ = self.update_transform(entity, |local| {
                local.translation =
                    (known.unwrap_or(local.translation.as_dvec3()) + shift).as_vec3();
            });
        }
    }
}
