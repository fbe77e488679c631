//! Turns a model's nodes into entities.

use pyrolith_assets::{Model, Transform};

use crate::{Entity, Name, Scene};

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
    pub fn spawn_model(&mut self, model: &Model, transform: Transform) -> ModelInstance {
        let root = self.spawn(transform).id();
        let mut nodes = Vec::with_capacity(model.nodes().len());
        for node in model.nodes() {
            let mut parts = hecs::EntityBuilder::new();
            node.name.clone().map(|name| parts.add(Name(name)));
            node.mesh.clone().map(|mesh| parts.add(mesh));
            node.light.map(|light| parts.add(light));
            node.camera.map(|camera| parts.add(model.cameras()[camera].1));

            let entity = self.spawn(node.transform).id();
            let parent = node.parent.map_or(root, |parent| nodes[parent]);
            self.world.insert(entity.0, parts.build()).expect("the entity was just spawned");
            self.set_parent(entity, Some(parent)).expect("a new leaf fits below any entity");
            nodes.push(entity);
        }
        ModelInstance { root, nodes }
    }
}
