//! Where every mesh is at one moment, to measure motion by.

use std::collections::HashMap;

use glam::Affine3A;
use pyrolith_assets::Mesh;

use crate::{Entity, MorphWeights, Scene};

/// The place and pose of each mesh in a scene.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(HashMap<Entity, Stance>);

/// The place and pose of one entity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stance {
    /// Its [world transform](Scene::world_transform).
    pub world: Affine3A,
    /// Its [joint matrices](Scene::joint_matrices), if it has a skin.
    pub joints: Vec<Affine3A>,
    /// Its [`MorphWeights`], if it has any.
    pub weights: Vec<f32>,
}

impl Snapshot {
    /// How an entity stood, if it had a mesh.
    pub fn stance(&self, entity: Entity) -> Option<&Stance> {
        self.0.get(&entity)
    }
}

impl Scene {
    /// How every mesh stands now.
    pub fn snapshot(&self) -> Snapshot {
        let meshed = self.entities_with::<Mesh>().into_iter();
        Snapshot(meshed.filter_map(|entity| Some((entity, self.stance(entity)?))).collect())
    }

    /// How an entity stands now.
    pub fn stance(&self, entity: Entity) -> Option<Stance> {
        Some(Stance {
            world: self.world_transform(entity)?,
            joints: self.joint_matrices(entity).unwrap_or_default(),
            weights: self.cloned::<MorphWeights>(entity).unwrap_or_default().0,
        })
    }
}
