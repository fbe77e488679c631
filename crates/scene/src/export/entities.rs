//! Describes each entity as a node.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use pyrolith_assets::internal::{Export, ExportCamera, ExportNode, ExportPrimitive, ExportSkin};
use pyrolith_assets::{Lens, Light, Mesh, Status, Transform};
use rustc_hash::FxHashMap;

use crate::model_instance::ModelBinding;
use crate::{Billboard, Camera, Entity, MorphWeights, Name, Scene, Skin, SwitchedOff, Text, Tint};

pub(super) struct Exporter<'a> {
    pub scene: &'a Scene,
    pub export: Export,
    /// The index of each entity's node.
    pub nodes: FxHashMap<Entity, usize>,
    /// The copies of models, in the order of their ids.
    pub copies: Vec<ModelBinding>,
    pub warnings: BTreeSet<&'static str>,
}

impl<'a> Exporter<'a> {
    pub fn new(scene: &'a Scene, view: Option<&Camera>) -> Self {
        let entities: Vec<_> =
            scene.roots().into_iter().flat_map(|root| scene.subtree(root)).collect();
        let roots = scene.entities_with::<ModelBinding>();
        let mut exporter = Self {
            scene,
            export: Export::default(),
            nodes: entities.iter().copied().zip(0..).collect(),
            copies: roots.into_iter().filter_map(|root| scene.cloned(root)).collect(),
            warnings: BTreeSet::new(),
        };
        for &entity in &entities {
            exporter.add_node(entity);
        }
        exporter.add_skins(&entities);
        if let Some(view) = view.filter(|view| view.is_valid()) {
            exporter.add_view(view);
        }
        exporter.add_cameras();
        exporter
    }

    fn add_node(&mut self, entity: Entity) {
        let scene = self.scene;
        let parent = scene.parent(entity).map(|parent| self.nodes[&parent]);
        let inherited_tint = parent.and_then(|parent| self.export.nodes[parent].tint);
        let own_tint = scene.cloned::<Tint>(entity).map(|tint| tint.0);
        let mesh = scene.shown_mesh(entity);
        let primitives = mesh.iter().flat_map(Mesh::primitives).cloned();
        let mut light = scene.cloned::<Light>(entity);
        if light.take_if(|_| scene.get::<SwitchedOff>(entity).is_some()).is_some() {
            self.warnings.insert("a light that is switched off was left out");
        }
        if scene.get::<Text>(entity).is_some() {
            self.warnings.insert("glTF has no text, so that was left out");
        }
        if scene.get::<Billboard>(entity).is_some() {
            self.warnings.insert("glTF has no billboards, so those no longer turn to the camera");
        }
        self.export.nodes.push(ExportNode {
            name: scene.cloned::<Name>(entity).map(|name| name.0),
            parent,
            transform: scene.transform(entity).unwrap_or_default(),
            is_hidden: !scene.is_visible(entity),
            primitives: primitives
                .map(|primitive| ExportPrimitive { primitive, variants: Vec::new() })
                .collect(),
            tint: inherited_tint.into_iter().chain(own_tint).reduce(|a: Vec3, b| a * b),
            morph_weights: scene.cloned::<MorphWeights>(entity).unwrap_or_default().0,
            light,
            ..ExportNode::default()
        });
    }

    fn add_skins(&mut self, entities: &[Entity]) {
        let mut shared = FxHashMap::default();
        for (node, &entity) in entities.iter().enumerate() {
            let Some(skin) = self.scene.get::<Skin>(entity) else { continue };
            let address = skin.joints.as_ptr().addr();
            let index = shared.get(&address).copied().unwrap_or_else(|| {
                // A despawned joint leaves its vertices with the mesh, so such a skin is not shared.
                let joint = |(joint, &matrix)| match self.nodes.get(joint) {
                    Some(&joint) => (joint, matrix),
                    None => (node, Affine3A::IDENTITY),
                };
                let joints = skin.joints.iter().zip(skin.inverse_bind_matrices.iter()).map(joint);
                let index = self.export.skins.len();
                self.export.skins.push(ExportSkin(joints.collect()));
                if skin.joints.iter().all(|joint| self.nodes.contains_key(joint)) {
                    shared.insert(address, index);
                }
                index
            });
            self.export.nodes[node].skin = Some(index);
        }
    }

    fn add_view(&mut self, view: &Camera) {
        let name = Some(String::from("View"));
        self.export.nodes.push(ExportNode {
            name: name.clone(),
            transform: Transform::at(view.position).with_rotation(view.rotation),
            camera: Some(self.export.cameras.len()),
            ..ExportNode::default()
        });
        self.export.cameras.push(ExportCamera { name, lens: view.lens });
    }

    /// Adds the cameras of each model in its own order, and then the others, as a scene numbers them.
    fn add_cameras(&mut self) {
        let mut cameras = Vec::new();
        for copy in &self.copies {
            let nodes = copy.model.nodes().iter().zip(copy.instance.nodes());
            let mut own: Vec<_> =
                nodes.filter_map(|(node, &at)| Some((node.camera?, at))).collect();
            own.sort_by_key(|&(index, _)| index);
            let name = |index: usize| copy.model.cameras()[index].name.clone();
            cameras.extend(own.into_iter().map(|(index, entity)| (entity, name(index))));
        }
        cameras.extend(self.scene.entities_with::<Lens>().into_iter().map(|entity| (entity, None)));
        for (entity, name) in cameras {
            let Some(Camera { lens, .. }) = self.scene.camera(entity) else { continue };
            let node = &mut self.export.nodes[self.nodes[&entity]];
            if !lens.is_valid() {
                self.warnings.insert("a camera with an impossible lens was left out");
            } else if node.camera.is_none() {
                node.camera = Some(self.export.cameras.len());
                self.export.cameras.push(ExportCamera { name, lens });
            }
        }
    }

    pub fn warn_of_models(&mut self) {
        for copy in &self.copies {
            if copy.instance.model.status() == Status::Loading {
                self.warnings.insert("a model that is still loading was left out");
            }
            if copy.model.scenes().len() > 1 {
                self.warnings.insert("a model has several scenes, and only the shown one was kept");
            }
        }
    }
}
