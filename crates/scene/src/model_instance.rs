//! Copies of models, and how each differs from its model.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use pyrolith_assets::internal::{ModelExt, NodeMatch, NodeTable};
use pyrolith_assets::{Handle, Mesh, Model, Transform};

use crate::clip_names::ClipNames;
use crate::pivots::Pivots;
use crate::player::AppliedPose;
use crate::properties::PropertySet;
use crate::{Entity, MorphWeights, Name, Property, Scene, Skin};

/// The entities that stand for one copy of a model. It is a component of their root.
#[derive(Clone, Debug)]
pub struct ModelInstance {
    pub(crate) root: Entity,
    pub(crate) model: Handle<Model>,
    pub(crate) nodes: Arc<[Entity]>,
}

impl ModelInstance {
    /// The entity above all of the copy's nodes, which moves the copy as a whole.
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

/// The component of a root that binds its entities to a model's nodes. Whatever differs from those
/// nodes is an override.
///
/// A node goes by its key, which is the second part of its entity's id. That is its index in the
/// model until the model's order changes.
#[derive(Clone)]
pub(crate) struct ModelBinding {
    pub instance: ModelInstance,
    pub model: Arc<Model>,
    /// The map between keys and nodes, or `None` while each key is the index of its node.
    pub matched: Option<Arc<NodeMatch>>,
    /// The entities that stand in for nodes which the model has lost, by key.
    pub stand_ins: BTreeMap<usize, Entity>,
    /// The point of the model's file that lies at the root, if the model is in survey coordinates.
    /// `None` stands for the scene's origin.
    pub pivot: Option<DVec3>,
    /// The pivots of the nodes that the model has lost.
    pub missing_node_pivots: Pivots,
    /// The names of the player's clips that the model has lost, by indices past the model's last
    /// clip.
    pub missing_clips: ClipNames,
    /// The skins by the address of their skeletons, since many nodes can share a large one.
    skins: Arc<HashMap<usize, Skin>>,
}

/// The component of a stand-in that holds its overrides until its node exists.
#[derive(Clone, Default)]
pub(crate) struct PendingOverrides(pub Vec<Property>);

impl ModelBinding {
    /// A copy at `root` that has no nodes yet.
    pub fn empty(root: Entity, model: Handle<Model>, pivot: Option<DVec3>) -> Self {
        Self {
            instance: ModelInstance { root, model, nodes: Arc::default() },
            model: Arc::default(),
            matched: None,
            stand_ins: BTreeMap::new(),
            pivot,
            missing_node_pivots: None,
            missing_clips: ClipNames::new(),
            skins: Arc::default(),
        }
    }

    /// Sets the entity of each of the model's nodes, and binds the skins to those entities.
    pub fn set_nodes(&mut self, nodes: Arc<[Entity]>) {
        let mut skins = HashMap::new();
        for skeleton in self.model.nodes().iter().flat_map(|node| &node.skin) {
            skins.entry(Arc::as_ptr(skeleton).addr()).or_insert_with(|| {
                let joints = skeleton.joints.iter().map(|&joint| nodes[joint]).collect();
                Skin::new(joints, skeleton.inverse_bind_matrices.clone())
            });
        }
        if !skins.is_empty() || !self.skins.is_empty() {
            self.skins = skins.into();
        }
        self.instance.nodes = nodes;
    }

    /// The model's file, unless a placeholder stands in for it.
    pub fn loaded_path(&self) -> Option<&Path> {
        if self.model.is_placeholder() { None } else { Some(self.model.source()?.path()) }
    }

    /// The path of names of each key.
    pub fn table(&self) -> &Arc<NodeTable> {
        self.matched.as_ref().map_or(self.model.node_table(), |matched| &matched.table)
    }

    pub fn key_of(&self, index: usize) -> usize {
        self.matched.as_ref().map_or(index, |matched| matched.keys[index] as usize)
    }

    /// The index of the node with this key, if the model has it.
    pub fn index_of(&self, key: usize) -> Option<usize> {
        match &self.matched {
            Some(matched) => Some((*matched.nodes.get(key)?)? as usize),
            None => (key < self.model.nodes().len()).then_some(key),
        }
    }

    /// The entity of each node and stand-in, with its key.
    pub fn entities(&self) -> impl Iterator<Item = (usize, Entity)> {
        let nodes = self.instance.nodes.iter().enumerate();
        let stand_ins = self.stand_ins.iter().map(|(&key, &entity)| (key, entity));
        nodes.map(|(index, &entity)| (self.key_of(index), entity)).chain(stand_ins)
    }

    /// The properties of a node or a stand-in with no overrides, as it was last posed.
    pub fn baseline(&self, scene: &Scene, key: usize) -> PropertySet {
        let Some(index) = self.index_of(key) else {
            return PropertySet { parent: Some(self.instance.root), ..PropertySet::default() };
        };
        let mut state = self.rest_state(scene, index);
        if let Some(pose) =
            scene.get::<AppliedPose>(self.instance.root).and_then(|p| p.poses.get(&index).cloned())
        {
            state.take_pose(pose);
        }
        state
    }

    pub fn rest_state(&self, scene: &Scene, index: usize) -> PropertySet {
        let ModelInstance { root, nodes, .. } = &self.instance;
        let node = &self.model.nodes()[index];
        let mut transform = node.transform;
        transform.translation += self.shift(scene, index);
        PropertySet {
            parent: Some(node.parent.map_or(*root, |parent| nodes[parent])),
            transform,
            is_hidden: !node.visible,
            name: node.name.clone().map(Name),
            mesh: node.mesh.clone(),
            light: node.light,
            lens: node.camera.map(|camera| self.model.cameras()[camera].lens),
            morph_weights: MorphWeights::non_empty(node.morph_weights.clone()),
            skin: node
                .skin
                .as_ref()
                .map(|skeleton| self.skins[&Arc::as_ptr(skeleton).addr()].clone()),
            ..PropertySet::default()
        }
    }

    /// How the entity of a node differs from that node.
    pub fn overrides(&self, scene: &Scene, key: usize, entity: Entity) -> Vec<Property> {
        let mut overrides = scene.cloned::<PendingOverrides>(entity).unwrap_or_default().0;
        overrides.extend(PropertySet::of(scene, entity).changes_from(&self.baseline(scene, key)));
        overrides
    }

    /// Remaps an override that was made before the model last changed to the present order of its
    /// primitives.
    pub fn remap_override(&self, key: usize, mut property: Property) -> Property {
        if let (Some(matched), Property::MaterialOverride(Some(all))) =
            (&self.matched, &mut property)
        {
            let earlier = std::mem::take(&mut all.by_primitive).into_iter();
            all.by_primitive = earlier
                .map(|(index, material)| (matched.primitive(key, index), material))
                .collect();
        }
        property
    }

    /// A warning if the overrides of the node with this key are unused, or may be on the wrong
    /// node.
    pub fn override_warning(&self, key: usize) -> Option<String> {
        let path = self.loaded_path()?;
        let node =
            || self.table().describe(key).map_or(key.to_string(), |names| format!("{names:?}"));
        if self.index_of(key).is_none() {
            return Some(format!(
                "{path:?} has no node {}, so the changes to it are kept and do nothing. Give the node its name again",
                node()
            ));
        }
        self.matched.as_ref()?.guesses.binary_search(&(key as u32)).is_ok().then(|| {
            format!(
                "{path:?} has changed several nodes called {}, so the changes to one may have gone to another. Check them, and name them apart",
                node()
            )
        })
    }

    /// The properties of a copy's root with no overrides.
    pub fn root_baseline(&self) -> PropertySet {
        PropertySet {
            mesh: self.model.is_placeholder().then(Mesh::placeholder),
            ..PropertySet::default()
        }
    }

    /// The offset to a node's translation that puts a model in survey coordinates in its place.
    pub fn shift(&self, scene: &Scene, index: usize) -> Vec3 {
        let origin = self.model.origin();
        if origin == DVec3::ZERO || self.model.nodes()[index].parent.is_some() {
            return Vec3::ZERO;
        }
        (origin - self.pivot.unwrap_or(scene.origin())).as_vec3()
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
        self.rebuild(ModelBinding::empty(root, model.into(), None), None)
    }

    /// The root of the copy of a model that `entity` is or lies below.
    pub fn model_root(&self, entity: Entity) -> Option<Entity> {
        self.lineage(entity).find(|&entity| self.get::<ModelBinding>(entity).is_some())
    }
}
