//! Turns a model's nodes into entities.

use glam::DVec3;
use pyrolith_assets::{Model, Transform};

use crate::{Entity, MorphWeights, Name, Scene, Skin};

/// The entities that stand for one copy of a model.
#[derive(Clone, Debug)]
pub struct ModelInstance {
    root: Entity,
    nodes: Vec<Entity>,
}

impl ModelInstance {
    /// The entity above all others, which moves the copy as a whole.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The entity for each of the model's [nodes](Model::nodes).
    pub fn nodes(&self) -> &[Entity] {
        &self.nodes
    }
}

impl Scene {
    /// Adds a copy of a model. Copies share their geometry, materials and images.
    ///
    /// A model in survey coordinates lands where they put it, as seen from the scene's
    /// [origin](Self::origin).
    pub fn spawn_model(&mut self, model: &Model, transform: Transform) -> ModelInstance {
        if self.world.is_empty() {
            self.origin = model.origin();
        }
        let shift =
            if model.origin() == DVec3::ZERO { DVec3::ZERO } else { model.origin() - self.origin };
        let root = self.spawn(transform).id();
        let mut nodes = Vec::with_capacity(model.nodes().len());
        for node in model.nodes() {
            let mut parts = hecs::EntityBuilder::new();
            node.name.clone().map(|name| parts.add(Name(name)));
            node.mesh.clone().map(|mesh| parts.add(mesh));
            node.light.map(|light| parts.add(light));
            node.camera.map(|camera| parts.add(model.cameras()[camera].1));
            if !node.morph_weights.is_empty() {
                parts.add(MorphWeights(node.morph_weights.clone()));
            }

            let mut transform = node.transform;
            if node.parent.is_none() {
                transform.translation += shift.as_vec3();
            }
            let entity = self.spawn(transform).id();
            let parent = node.parent.map_or(root, |parent| nodes[parent]);
            self.world.insert(entity.0, parts.build()).expect("the entity was just spawned");
            if !node.visible {
                self.set_visible(entity, false).expect("the entity was just spawned");
            }
            self.set_parent(entity, Some(parent)).expect("a new leaf fits below any entity");
            nodes.push(entity);
        }
        // A joint can come after the mesh that it moves.
        for (node, &entity) in model.nodes().iter().zip(&nodes) {
            if let Some(skeleton) = &node.skin {
                let joints = skeleton.joints.iter().map(|&joint| nodes[joint]).collect();
                let skin = Skin::new(joints, skeleton.inverse_bind_matrices.clone());
                self.insert(entity, skin).expect("the entity was just spawned");
            }
        }
        ModelInstance { root, nodes }
    }
}
