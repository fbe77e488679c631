//! Turns a model's nodes into entities, and keeps them in step with the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use pyrolith_assets::internal::{ModelExt, NodeMatch, edit_count};
use pyrolith_assets::{Mesh, Model, Transform};

use crate::hierarchy::Placement;
use crate::labels::ReservedLabels;
use crate::model_instance::{ModelBinding, PendingOverrides};
use crate::player::AppliedPose;
use crate::properties::PropertySet;
use crate::{Entity, EntityId, ModelInstance, Name, Property, Scene};

impl Scene {
    pub(crate) fn sync_models(&mut self) {
        let edits = Some(edit_count());
        if std::mem::replace(&mut self.models_synced_at, edits) == edits {
            return;
        }
        let mut outdated = Vec::new();
        self.for_each::<ModelBinding>(|_, binding| {
            if !Arc::ptr_eq(&binding.model, &binding.instance.model.get()) {
                outdated.push(binding.clone());
            }
        });
        // New nodes take their labels in this order.
        outdated.sort_by_key(|binding| self.id(binding.instance.root));
        for binding in outdated {
            if self.contains(binding.instance.root) {
                let root = self.rebuild(binding, None).root;
                for warning in self.missing_clip_warnings(root).iter() {
                    tracing::warn!("{warning}");
                }
            }
        }
        self.sync_instance_materials();
    }

    /// The entity for a node of the copy at `root`, with true. If the model has no such node, a
    /// stand-in with false.
    pub(crate) fn node_or_stand_in(
        &mut self,
        root: Entity,
        id: EntityId,
    ) -> Option<(Entity, bool)> {
        let key = id.node? as usize;
        if let Some(binding) = self.get::<ModelBinding>(root) {
            if let Some(index) = binding.index_of(key) {
                return Some((binding.instance.nodes[index], true));
            }
            if let Some(&stand_in) = binding.stand_ins.get(&key) {
                return Some((stand_in, false));
            }
        }
        let entity = self.spawn_as(id, Transform::IDENTITY);
        self.set_parent(entity, Some(root)).ok()?;
        self.get_mut::<ModelBinding>(root)?.stand_ins.insert(key, entity);
        Some((entity, false))
    }

    /// Rebuilds the copy that `old` describes from its model's present value, and keeps its
    /// overrides. `matched` gives the keys of a copy that is read from a file.
    pub(crate) fn rebuild(
        &mut self,
        old: ModelBinding,
        matched: Option<Arc<NodeMatch>>,
    ) -> ModelInstance {
        let root = old.instance.root;
        let model = old.instance.model.get();
        let root_id = self.id(root).expect("the root is in the scene");
        if !model.nodes().is_empty() && self.origin.is_none() {
            self.origin = Some(if self.entity_count() == 1 { model.origin() } else { DVec3::ZERO });
        }
        self.may_have_placeholders |= model.is_placeholder();
        let known: BTreeMap<_, _> = old.entities().collect();
        let alive = known.iter().filter(|(_, entity)| self.contains(**entity));
        let overrides: Vec<_> =
            alive.map(|(&key, &entity)| (key, entity, old.overrides(self, key, entity))).collect();
        let pivots = old.pivots_in_use(self);
        // The next update poses the copy again.
        self.remove::<AppliedPose>(root);

        let mut binding = old.clone();
        let followed = || Arc::new(old.table().follow(model.node_table()));
        binding.matched = matched.or_else(|| (!old.table().is_empty()).then(followed));
        binding.matched.take_if(|matched| matched.is_identity());
        binding.model = model;
        self.remap_clips(&old, &mut binding);
        let keys: Vec<_> =
            (0..binding.model.nodes().len()).map(|index| binding.key_of(index)).collect();
        let entity_for =
            |key| known.get(key).copied().unwrap_or_else(|| Entity(self.world.spawn(())));
        binding.set_nodes(keys.iter().map(entity_for).collect());
        let lacking = known.iter().filter(|(key, _)| binding.index_of(**key).is_none());
        binding.stand_ins = lacking.map(|(&key, &entity)| (key, entity)).collect();

        let mut reserved = self.world.remove_one::<ReservedLabels>(root.0).unwrap_or_default();
        if known.is_empty() {
            self.reserve_entities(&binding.model);
        }
        let mut parts = hecs::EntityBuilder::new();
        let mut children = Vec::new();
        let mut orphans = Vec::new();
        for (index, &key) in keys.iter().enumerate().filter(|(_, key)| !known.contains_key(key)) {
            let entity = binding.instance.nodes[index];
            let state = binding.rest_state(self, index);
            let PropertySet { parent, transform, is_hidden, .. } = state;
            let mut placement = Placement::new(root_id.of_node(key), transform);
            placement.label = reserved.0.remove(&key).unwrap_or(0);
            if state.mesh.is_some() && placement.label == 0 {
                placement.label = self.next_label();
            }
            placement.shown = !is_hidden;
            placement.visible = !is_hidden;
            if let Some(parent) = parent
                && self.place_below(&mut placement, parent).is_ok()
            {
                children.push((parent, placement.id, entity));
            } else {
                orphans.push(entity);
            }
            state.add_components(parts.add(placement));
            self.world.insert(entity.0, parts.build()).expect("the entity was just spawned");
            self.record(entity);
        }
        self.adopt(children);
        self.reapply(&binding, overrides);
        // The orphans' parents were despawned, and would have taken them along.

        for orphan in orphans {
            _ = self.despawn(orphan);
        }
        for (key, entity) in binding.stand_ins.clone() {
            if let Some(label) = self.label_if_empty(entity) {
                _ = self.despawn(entity);
                binding.stand_ins.remove(&key);
                if label != 0 {
                    reserved.0.insert(key, label);
                }
            }
        }

        if self.cloned::<Mesh>(root) == old.root_baseline().mesh {
            self.set_root_mesh(root, binding.root_baseline().mesh);
        }
        let instance = binding.instance.clone();
        self.world.insert(root.0, (instance.clone(), binding)).expect("the root is in the scene");
        if !reserved.0.is_empty() {
            _ = self.world.insert_one(root.0, reserved);
        }
        if !known.is_empty() {
            self.rebase_overrides(root, &pivots, |_, _| None);
        }
        self.create_instance_materials(root);
        instance
    }

    /// Reserves storage for a model's entities, which growing step by step would copy several
    /// times.
    fn reserve_entities(&mut self, model: &Model) {
        let meshed = || model.nodes().iter().filter(|node| node.mesh.is_some());
        let named = meshed().filter(|node| node.name.is_some()).count();
        self.world.reserve::<(Placement, Mesh, Name)>(named as u32);
        self.world.reserve::<(Placement, Mesh)>((meshed().count() - named) as u32);
    }

    /// Sets or removes the root's placeholder mesh. It takes no label, since no still shows it.
    fn set_root_mesh(&mut self, root: Entity, placeholder: Option<Mesh>) {
        match placeholder {
            Some(mesh) => _ = self.world.insert_one(root.0, mesh),
            None => _ = self.world.remove_one::<Mesh>(root.0),
        }
        self.record(root);
    }

    /// Gives the entities that outlast a rebuild the properties of their new nodes, with their
    /// overrides.
    fn reapply(&mut self, binding: &ModelBinding, overrides: Vec<(usize, Entity, Vec<Property>)>) {
        let mut changes = Vec::new();
        for (key, entity, overrides) in overrides {
            if !overrides.is_empty()
                && let Some(override_warning) = binding.override_warning(key)
            {
                tracing::warn!("{override_warning}");
            }
            let mut state = binding.baseline(self, key);
            self.remove::<PendingOverrides>(entity);
            if binding.index_of(key).is_some() {
                for property in overrides {
                    state.set(binding.remap_override(key, property));
                }
            } else if !overrides.is_empty() {
                _ = self.insert(entity, PendingOverrides(overrides));
            }
            if state.parent.is_some_and(|parent| !self.contains(parent)) {
                state.parent = Some(binding.instance.root);
            }
            let differences = state.changes_from(&PropertySet::of(self, entity));
            changes.extend(differences.into_iter().map(|property| (entity, property)));
        }
        // A parent that would now make a cycle leaves its child at the top, where it can be seen.
        _ = self.set_properties(changes);
    }

    /// An entity's label, if the entity exists and has no components and no children.
    fn label_if_empty(&self, entity: Entity) -> Option<u32> {
        let label = self.get::<Placement>(entity)?.label;
        let has_components = self.world.entity(entity.0).is_ok_and(|parts| parts.len() > 1);
        (!has_components && self.children(entity).is_empty()).then_some(label)
    }
}
