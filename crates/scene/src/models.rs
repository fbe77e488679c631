//! Turns a model's nodes into entities, and keeps them in step with the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use pyrolith_assets::{Handle, Mesh, Model, Transform, edit_count};

use crate::hierarchy::Placement;
use crate::player::Played;
use crate::properties::State;
use crate::{Entity, EntityId, MorphWeights, Name, Property, Scene, Skin};

/// The entities that stand for one copy of a model. It is a component of their root.
#[derive(Clone, Debug)]
pub struct ModelInstance {
    pub(crate) root: Entity,
    pub(crate) model: Handle<Model>,
    pub(crate) nodes: Arc<[Entity]>,
}

impl ModelInstance {
    /// The entity above all others, which moves the copy as a whole.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The model.
    pub fn model(&self) -> &Handle<Model> {
        &self.model
    }

    /// The entity for each of the model's [nodes](Model::nodes). Some may have been despawned.
    pub fn nodes(&self) -> &[Entity] {
        &self.nodes
    }
}

/// The component of a root that says what its nodes were made from, and so which of their
/// properties are overrides.
#[derive(Clone)]
pub(crate) struct Built {
    pub instance: ModelInstance,
    pub model: Arc<Model>,
    /// By index, the entities that stand in for nodes which the model lacks for now.
    pub stand_ins: BTreeMap<usize, Entity>,
}

/// The component of a stand-in that holds its overrides until its node exists.
#[derive(Clone, Default)]
pub(crate) struct Waiting(pub Vec<Property>);

impl Built {
    /// The entity of each node and stand-in, with its index.
    pub fn entities(&self) -> impl Iterator<Item = (usize, Entity)> {
        let stand_ins = self.stand_ins.iter().map(|(&index, &entity)| (index, entity));
        self.instance.nodes.iter().copied().enumerate().chain(stand_ins)
    }

    /// The state of a node with no overrides, as it was last posed.
    pub fn baseline(&self, scene: &Scene, index: usize) -> State {
        let mut state = self.at_rest(scene, index);
        if let Some(pose) =
            scene.get::<Played>(self.instance.root).and_then(|p| p.poses.get(&index).cloned())
        {
            state.take_pose(pose);
        }
        state
    }

    pub fn at_rest(&self, scene: &Scene, index: usize) -> State {
        let ModelInstance { root, nodes, .. } = &self.instance;
        let Some(node) = self.model.nodes().get(index) else {
            return State { parent: Some(*root), ..State::default() };
        };
        let mut transform = node.transform;
        if node.parent.is_none() {
            transform.translation += self.shift(scene);
        }
        State {
            parent: Some(node.parent.map_or(*root, |parent| nodes[parent])),
            transform,
            is_hidden: !node.visible,
            name: node.name.clone().map(Name),
            mesh: node.mesh.clone(),
            light: node.light,
            lens: node.camera.map(|camera| self.model.cameras()[camera].lens),
            morph_weights: Some(MorphWeights(node.morph_weights.clone()))
                .filter(|w| !w.0.is_empty()),
            skin: node.skin.as_ref().map(|skeleton| {
                let joints = skeleton.joints.iter().map(|&joint| nodes[joint]).collect();
                Skin::new(joints, skeleton.inverse_bind_matrices.clone())
            }),
            ..State::default()
        }
    }

    /// How the entity of a node differs from that node.
    pub fn overrides(&self, scene: &Scene, index: usize, entity: Entity) -> Vec<Property> {
        let mut overrides = scene.cloned::<Waiting>(entity).unwrap_or_default().0;
        overrides.extend(State::of(scene, entity).changes_from(&self.baseline(scene, index)));
        overrides
    }

    /// The state of the root of a copy that nothing was done to.
    pub fn root_baseline(&self) -> State {
        State { mesh: self.model.is_placeholder().then(Mesh::placeholder), ..State::default() }
    }

    fn shift(&self, scene: &Scene) -> Vec3 {
        let origin = self.model.origin();
        if origin == DVec3::ZERO { Vec3::ZERO } else { (origin - scene.origin()).as_vec3() }
    }
}

impl Scene {
    /// Adds a copy of a model. Copies share their geometry, materials and images.
    ///
    /// If the model is still loading or is reloaded, [`update`](Self::update) brings the copy up to
    /// date, and keeps what was changed in it. A model in survey coordinates lands where they put
    /// it, as seen from the scene's [origin](Self::origin).
    pub fn spawn_model(
        &mut self,
        model: impl Into<Handle<Model>>,
        transform: Transform,
    ) -> ModelInstance {
        let root = self.spawn(transform).id();
        self.instantiate(root, model.into())
    }

    /// The root of the copy of a model that `entity` is or lies below.
    pub fn model_root(&self, entity: Entity) -> Option<Entity> {
        self.lineage(entity).find(|&entity| self.get::<Built>(entity).is_some())
    }

    pub(crate) fn instantiate(&mut self, root: Entity, model: Handle<Model>) -> ModelInstance {
        let instance = ModelInstance { root, model, nodes: Arc::default() };
        self.rebuild(Built { instance, model: Arc::default(), stand_ins: BTreeMap::new() })
    }

    pub(crate) fn follow_models(&mut self) {
        let edits = Some(edit_count());
        if std::mem::replace(&mut self.models_current_at, edits) == edits {
            return;
        }
        let mut outdated = Vec::new();
        self.for_each::<Built>(|_, built| {
            if !Arc::ptr_eq(&built.model, &built.instance.model.get()) {
                outdated.push(built.clone());
            }
        });
        for built in outdated {
            if self.contains(built.instance.root) {
                self.rebuild(built);
            }
        }
    }

    /// The entity for a node of the copy at `root`, or a stand-in if its model has no such node.
    /// Also says which of the two it is.
    pub(crate) fn node_or_stand_in(
        &mut self,
        root: Entity,
        id: EntityId,
    ) -> Option<(Entity, bool)> {
        let index = id.node? as usize;
        if let Some(&entity) = self.get::<Built>(root)?.instance.nodes.get(index) {
            return Some((entity, true));
        }
        let entity = self.spawn_as(id, Transform::IDENTITY);
        self.set_parent(entity, Some(root)).ok()?;
        self.get_mut::<Built>(root)?.stand_ins.insert(index, entity);
        Some((entity, false))
    }

    /// Makes a copy that was built as `old` follow the present value of its model.
    fn rebuild(&mut self, old: Built) -> ModelInstance {
        let (root, model) = (old.instance.root, old.instance.model.get());
        let root_id = self.id(root).expect("the root is in the scene");
        if !model.nodes().is_empty() && self.origin.is_none() {
            self.origin = Some(if self.entity_count() == 1 { model.origin() } else { DVec3::ZERO });
        }
        let known: BTreeMap<_, _> = old.entities().collect();
        let alive = known.iter().filter(|(_, entity)| self.contains(**entity));
        let overrides: Vec<_> = alive
            .map(|(&index, &entity)| (index, entity, old.overrides(self, index, entity)))
            .collect();
        // The next update poses it anew.
        self.remove::<Played>(root);

        let entity_for =
            |index| known.get(&index).copied().unwrap_or_else(|| Entity(self.world.spawn(())));
        let nodes: Arc<[_]> = (0..model.nodes().len()).map(entity_for).collect();
        let stand_ins =
            known.range(nodes.len()..).map(|(&index, &entity)| (index, entity)).collect();
        let instance = ModelInstance { nodes, ..old.instance.clone() };
        let mut built = Built { instance: instance.clone(), model, stand_ins };

        let mut parts = hecs::EntityBuilder::new();
        let mut orphans = Vec::new();
        for (index, &entity) in
            instance.nodes.iter().enumerate().filter(|(i, _)| !known.contains_key(i))
        {
            let state = built.at_rest(self, index);
            let State { parent, transform, is_hidden, .. } = state;
            state.add_components(parts.add(Placement::new(root_id.of_node(index), transform)));
            self.world.insert(entity.0, parts.build()).expect("the entity was just spawned");
            self.set_visible(entity, !is_hidden).expect("the entity was just spawned");
            if self.set_parent(entity, parent).is_err() {
                orphans.push(entity);
            }
        }
        self.reapply(&built, overrides);
        // Their parents were despawned, and would have taken them along.
        orphans.into_iter().for_each(|orphan| _ = self.despawn(orphan));
        built
            .stand_ins
            .retain(|_, &mut entity| !(self.is_blank(entity) && self.despawn(entity).is_ok()));

        if self.cloned::<Mesh>(root) == old.root_baseline().mesh {
            _ = self.set_property(root, Property::Mesh(built.root_baseline().mesh));
        }
        self.world.insert(root.0, (instance.clone(), built)).expect("the root is in the scene");
        instance
    }

    /// Gives entities from before a rebuild the state of their new nodes, with their overrides.
    fn reapply(&mut self, built: &Built, overrides: Vec<(usize, Entity, Vec<Property>)>) {
        let mut changes = Vec::new();
        for (index, entity, overrides) in overrides {
            let mut state = built.at_rest(self, index);
            self.remove::<Waiting>(entity);
            if index < built.model.nodes().len() {
                overrides.into_iter().for_each(|property| state.set(property));
            } else if !overrides.is_empty() {
                _ = self.insert(entity, Waiting(overrides));
            }
            let parent = state.parent.filter(|&parent| !self.contains(parent));
            state.parent = parent.map_or(state.parent, |_| Some(built.instance.root));
            let differences = state.changes_from(&State::of(self, entity));
            changes.extend(differences.into_iter().map(|property| (entity, property)));
        }
        // A parent that would now make a cycle leaves its child at the top, where it can be seen.
        _ = self.set_properties(changes);
    }

    fn is_blank(&self, entity: Entity) -> bool {
        let has_components = self.world.entity(entity.0).is_ok_and(|parts| parts.len() > 1);
        !has_components && self.children(entity).is_empty()
    }
}
